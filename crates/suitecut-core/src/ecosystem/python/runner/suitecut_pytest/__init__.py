"""The pytest plugin through which suitecut lists and runs tests, measured or not. PYTEST_DONT_REWRITE

To measure, it lists the tests, waits for its orders in the exchange folder, and then runs those that they name, so that
one collection serves both. In the project's own run it only leaves tests out. It appends a line of JSON to
`events.jsonl` for each thing that happens. Tests are picked here and not on the command line, where one stale name
stops the whole run.
"""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from typing import Any

import pytest
from suitecut_link import exchange

from .reporting import Reporting

JOB = exchange.REQUEST["job"]
plugins: list[object] = []
if JOB == "run":
    from . import running

    plugins += running.plugins()
else:
    from .picking import Picking

    plugins.append(Picking())
if JOB == "measure":
    from .measuring import Measuring

    measuring = Measuring()
    plugins += [measuring, Reporting(measuring)]
elif JOB == "serve":
    from .serving import Serving

    reporting = Reporting(None)
    plugins += [reporting, Serving(reporting)]


def pytest_addoption(pluginmanager: Any) -> None:
    """The first hook that pytest calls."""
    while plugins:
        pluginmanager.register(plugins.pop(0))


def threshold_of(options: Any) -> Any:
    """The share of coverage that pytest-cov would demand."""
    if options.cov_fail_under is not None:
        return options.cov_fail_under
    return import_module("coverage").Coverage(config_file=options.cov_config).get_option("report:fail_under")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Iterator[None]:
    if JOB == "serve":
        import_module("suitecut_link.forks").keep_start()
    options, coverage = early_config.known_args_namespace, exchange.REQUEST["coverage"]
    if getattr(options, "cov_source", None) and coverage != "as_set":
        if JOB == "run" and threshold_of(options):
            exchange.send("lifted")
        options.cov_fail_under = 0
        if coverage == "off":
            options.no_cov = True
            args.append("--no-cov")
    yield
