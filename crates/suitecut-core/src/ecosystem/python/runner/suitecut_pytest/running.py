"""The project's own run. It leaves out what suitecut spares, and reports the rest. All else is pytest's.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

import pytest
from suitecut_link import exchange
from suitecut_link.exchange import Real
from suitecut_link.outbox import Outbox

from . import identity
from .reporting import NAME, name_tests, outcome, report_collection, seconds

REQUEST = exchange.REQUEST


def plugins() -> list[object]:
    exchange.send("began")
    chosen: list[object] = [Sparing()] if REQUEST["asks"] else []
    return [Attending(), *chosen]


class Attending:
    """Under xdist each worker reports its own tests."""

    def __init__(self) -> None:
        self.run = str(os.getpid())
        self.outbox = Outbox(holds_back=not REQUEST["is_timed"])
        # Of the test that runs in this process, as JSON.
        self.name: str | None = None
        self.reports: list[Any] = []

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        options = config.option
        if (REQUEST["jobs"] or 1) > 1 and not hasattr(config, "workerinput"):
            if not hasattr(options, "numprocesses"):
                exchange.send("warning", message="pytest runs one test at a time, since pytest-xdist is not installed.")
            elif options.numprocesses is None:
                # The tests of a file may rely on each other.
                options.numprocesses, options.dist = (
                    REQUEST["jobs"],
                    "loadfile" if options.dist == "no" else options.dist,
                )
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Iterator[None]:
        result: Any = yield
        report_collection(collector, result.get_result())

    def pytest_collection_finish(self, session: Any) -> None:
        exchange.refuse_stale_copy()
        if not REQUEST["asks"]:
            name_tests(session.items)
            exchange.send("counted", tests=len(session.items))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        """The JSON is written by hand, since the encoder is slow beside a quick test."""
        name = self.name = Real.quote(item.stash.get(NAME, None) or item.nodeid)
        reports = self.reports = []
        result: Any = yield
        self.name = None
        if not reports or result.excinfo is not None:
            return
        ending, output = outcome(reports), ""
        if ending == "skipped" and any(report.when == "call" and hasattr(report, "wasxfail") for report in reports):
            self.outbox.send(f'{{"expected":{{"name":{name}}}}}')
        if ending == "failed":
            failures = [report.longreprtext for report in reports if report.failed]
            output = "".join([reports[-1].capstdout, reports[-1].capstderr, *failures])
        fields = f'"outcome":"{ending}","seconds":{seconds(reports):f},"output":{Real.quote(output)},"run":"{self.run}"'
        self.outbox.send(f'{{"ended":{{"name":{name},{fields}}}}}')

    def pytest_sessionfinish(self) -> None:
        """A test may have imported it only now."""
        exchange.refuse_stale_copy()

    def pytest_runtest_logstart(self) -> None:
        if self.name is not None:
            self.outbox.send(f'{{"started":{{"name":{self.name}}}}}')

    def pytest_runtest_logreport(self, report: Any) -> None:
        if self.name is not None:
            self.reports.append(report)


class Sparing:
    def __init__(self) -> None:
        self.files = set(REQUEST["spared_files"])

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        # pytest 7 would take `__init__.py` for its whole package.
        return True if str(collection_path) in self.files and collection_path.name != "__init__.py" else None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, config: Any, items: list[Any]) -> Iterator[None]:
        result: Any = yield
        if result.excinfo is not None:
            return
        name_tests(items)
        definitions = identity.definitions(items, str(config.rootpath))
        places = exchange.ask(
            [{"name": item.stash[NAME], "definition": text} for item, text in zip(items, definitions)]
        )
        if spared := sorted(set(range(len(items))).difference(places)):
            config.hook.pytest_deselected(items=[items[place] for place in spared])
        items[:] = [items[place] for place in places]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self) -> bool | None:
        """Once the time budget is spent, each test is passed over as if it had been dealt with."""
        return True if REQUEST["deadline"] and Real.time() > REQUEST["deadline"] else None

    def pytest_sessionfinish(self, session: Any) -> None:
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK
