"""Tells suitecut when each test starts, and how it ends."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

from . import exchange
from .picking import DEADLINE, NAME

if TYPE_CHECKING:
    from .measuring import Measuring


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
        deadline = item.config.stash.get(DEADLINE, None)
        if deadline and exchange.Real.time() > deadline:
            pytest.exit("the time budget is spent", returncode=0)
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
                "finished",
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
