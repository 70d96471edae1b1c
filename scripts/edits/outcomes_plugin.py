"""A pytest plugin that writes the tests that were collected, and those that failed, to the file $OUTCOMES."""

import json
import os
from pathlib import Path

import pytest

collected: list[str] = []
failed: set[str] = set()


def pytest_collection_finish(session: pytest.Session) -> None:
    collected.extend(item.nodeid for item in session.items)


def pytest_runtest_logreport(report: pytest.TestReport | pytest.CollectReport) -> None:
    if report.failed:
        failed.add(report.nodeid)


def pytest_collectreport(report: pytest.CollectReport) -> None:
    pytest_runtest_logreport(report)


def pytest_sessionfinish() -> None:
    Path(os.environ["OUTCOMES"]).write_text(json.dumps({"collected": collected, "failed": sorted(failed)}))
