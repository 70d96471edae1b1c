"""Tells suitecut when each test starts, and how it ends. PYTEST_DONT_REWRITE"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest
from suitecut_link import exchange

if TYPE_CHECKING:
    from .measuring import Measuring

NAME: Any = pytest.StashKey()


def name_tests(items: list[Any]) -> None:
    namesakes: dict[str, int] = {}
    # Under `--dist loadgroup`, xdist appends the name of a test's group.
    is_grouped = bool(items) and getattr(items[0].config.option, "loadgroup", False)
    for item in items:
        name = item.nodeid if item.nodeid.isascii() else item.nodeid.encode(errors="replace").decode()
        if is_grouped and item.get_closest_marker("xdist_group"):
            name = name.rpartition("@")[0] or name
        number = namesakes[name] = namesakes.get(name, 0) + 1
        item.stash[NAME] = name if number == 1 else f"{name} ({number})"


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
                seconds=seconds(reports),
                output=printed + "".join(failures),
                scope=scope,
            )


def is_subtest(report: Any) -> bool:
    return hasattr(report, "context")


def seconds(reports: list[Any]) -> float:
    return float(sum([report.duration for report in reports if not is_subtest(report)]))


def outcome(reports: list[Any]) -> str:
    found = "unknown"
    for report in reports:
        if report.outcome == "failed":
            return "failed"
        if report.outcome == "skipped" and not is_subtest(report):
            found = "skipped"
        elif report.when == "call" and found == "unknown":
            found = "passed"
    return found
