"""A pytest plugin that writes the tests that were collected, and those that failed, to the file $OUTCOMES."""

import json
import os
import signal
from pathlib import Path

import pytest

CPU_SECONDS = 2

collected: list[str] = []
failed: set[str] = set()


def pytest_collection_finish(session: pytest.Session) -> None:
    collected.extend(item.nodeid for item in session.items)


def pytest_runtest_setup() -> None:
    """An edit can make one test loop without end, which must not take the others with it."""
    signal.signal(signal.SIGPROF, lambda *_: pytest.fail("it ran out of time"))
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)


def pytest_runtest_logreport(report: pytest.TestReport | pytest.CollectReport) -> None:
    if report.failed:
        failed.add(report.nodeid)


def pytest_collectreport(report: pytest.CollectReport) -> None:
    pytest_runtest_logreport(report)


def pytest_sessionfinish() -> None:
    signal.setitimer(signal.ITIMER_PROF, 0)
    Path(os.environ["OUTCOMES"]).write_text(json.dumps({"collected": collected, "failed": sorted(failed)}))
