"""Tells suitecut when each test starts, and how it ends."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

from . import exchange

if TYPE_CHECKING:
    from .measuring import Measuring

NAME: Any = pytest.StashKey()


def name_tests(items: list[Any]) -> None:
    namesakes: Counter[str] = Counter()
    for item in items:
        name = item.nodeid.encode(errors="replace").decode()
        # Under `--dist loadgroup`, xdist appends the name of a test's group.
        if getattr(item.config.option, "loadgroup", False) and item.get_closest_marker("xdist_group"):
            name = name.rpartition("@")[0] or name
        namesakes[name] += 1
        item.stash[NAME] = name if namesakes[name] == 1 else f"{name} ({namesakes[name]})"


def report_collection(collector: Any, report: Any) -> bool:
    """Says whether it failed. A module that cannot be collected stands in for its tests, as one test that fails."""
    if report.failed:
        exchange.send("broken", name=report.nodeid or ".", file=str(collector.path), output=report.longreprtext)
    return bool(report.failed)


class Reporting:
    def __init__(self, measuring: Measuring | None) -> None:
        self.measuring = measuring
        self.reports: list[Any] = []
        # A traceback holds addresses, which would make the output of a failing test differ on each mutant.
        self.adds_failures = exchange.REQUEST["job"] != "serve"

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.reports.append(report)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        name = item.stash.get(NAME, item.nodeid)
        reports = self.reports = []
        exchange.send("started", name=name)
        span = self.measuring and self.measuring.begin_test(item)
        result: Any = yield
        scope = self.measuring.end_test(span) if self.measuring and span else None
        if result.excinfo is None:
            printed = reports[-1].capstdout + reports[-1].capstderr if reports else ""
            failures = [report.longreprtext for report in reports if report.failed and self.adds_failures]
            exchange.send(
                "ended",
                name=name,
                outcome=outcome(reports),
                seconds=sum(report.duration for report in reports if not hasattr(report, "context")),
                output=printed + "".join(failures),
                scope=scope,
            )


def outcome(reports: list[Any]) -> str:
    if any(report.failed for report in reports):
        return "failed"
    # A skipped subtest has a context, and does not make its test a skipped one.
    if any(report.skipped and not hasattr(report, "context") for report in reports):
        return "skipped"
    return "passed" if any(report.when == "call" for report in reports) else "unknown"
