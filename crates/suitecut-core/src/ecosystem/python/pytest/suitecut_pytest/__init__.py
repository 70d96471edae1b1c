"""The pytest plugin through which suitecut lists and runs tests, measured or not. PYTEST_DONT_REWRITE

It lists the tests, waits for its orders in the exchange folder, and then runs those that they name, so that one
collection serves both. It appends a line of JSON to `events.jsonl` for each thing that happens. Tests are picked here
and not on the command line, where one stale name stops the whole run.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pytest

from . import exchange
from .picking import Picking
from .reporting import Reporting

MEASURING = exchange.REQUEST["job"] == "measure"
plugins: list[object] = [Picking()]
if MEASURING:
    from .measuring import Measuring

    measuring = Measuring()
    plugins += [measuring, Reporting(measuring)]
elif exchange.REQUEST["job"] == "serve":
    from .serving import Serving

    reporting = Reporting(None)
    plugins += [reporting, Serving(reporting)]
else:
    plugins.append(Reporting(None))


def pytest_addoption(pluginmanager: Any) -> None:
    """The first hook that pytest calls."""
    while plugins:
        pluginmanager.register(plugins.pop(0))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Iterator[None]:
    # pytest-cov's thresholds mean nothing for a part of the suite, and it would only slow a measurement.
    options = early_config.known_args_namespace
    if getattr(options, "cov_source", None) and not options.no_cov:
        exchange.send("covering")
        if not exchange.REQUEST["keeps_coverage"]:
            options.no_cov = True
            args.append("--no-cov")
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    """Turns off what would drop, shuffle or hand away tests."""
    options = vars(config.option)
    overrides = {"maxfail": 0, "continue_on_collection_errors": True, "numprocesses": 0, "dist": "no", "tx": []}
    overrides.update(lf=False, failedfirst=False, newfirst=False, stepwise=False, randomly_reorganize=False)
    if MEASURING and options.get("randomly_seed") == "default":
        overrides["randomly_seed"] = 0
    options.update({name: value for name, value in overrides.items() if name in options})
    yield
