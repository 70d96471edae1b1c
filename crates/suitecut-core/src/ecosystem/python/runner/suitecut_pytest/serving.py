"""Collects once, and then runs tests on one mutant after another."""

from __future__ import annotations

from typing import Any, NoReturn

import pytest
from suitecut_link import exchange, forks

from .reporting import NAME, Reporting, outcome


class Serving:
    def __init__(self, reporting: Reporting) -> None:
        self.reporting = reporting

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> NoReturn:
        # Nobody reads why a test failed, and every other style parses each file in the traceback.
        session.config.option.tbstyle = "native"
        for item in session.items:
            item.repr_failure = lambda *_, **__: "failed"
            if not exchange.REQUEST["keeps_start"]:
                # An item remembers this, and each fork would otherwise look it up.
                _ = item.location
        by_name = {item.stash.get(NAME, item.nodeid): item for item in session.items}

        def run_one(name: str, following: str) -> str:
            by_name[name].ihook.pytest_runtest_protocol(item=by_name[name], nextitem=by_name.get(following))
            return outcome(self.reporting.reports)

        def run(names: list[str]) -> list[str]:
            if capture := session.config.pluginmanager.getplugin("capturemanager"):
                capture.read_global_capture()
            return forks.run_until_failure(names, by_name, run_one)

        forks.serve(run)
