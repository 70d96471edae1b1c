"""Collects once, and then runs each order in a fork, so that no mutant leaves anything behind for the next."""

from __future__ import annotations

import builtins
import contextlib
import fcntl
import gc
import os
import signal
from typing import Any, NoReturn

import pytest

from . import exchange
from .reporting import NAME, Reporting, outcome


class Serving:
    def __init__(self, reporting: Reporting) -> None:
        self.reporting = reporting

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> NoReturn:
        # Every other style parses each file in the traceback.
        session.config.option.tbstyle = "native"
        by_name = {item.stash.get(NAME, item.nodeid): item for item in session.items}
        # A fork would otherwise copy each page that the collector of garbage looks at.
        gc.freeze()
        while orders := exchange.wait_for_orders():
            lifeline, held = os.pipe()
            if (fork := os.fork()) == 0:
                os.close(held)
                self.run(session, [(test["name"], by_name.get(test["name"])) for test in orders["tests"]], lifeline)
            os.waitpid(fork, 0)
            with contextlib.suppress(OSError):
                os.killpg(fork, signal.SIGKILL)
            os.close(lifeline)
            os.close(held)
            exchange.send("served")
        os._exit(0)

    def run(self, session: Any, tests: list[tuple[str, Any]], lifeline: int) -> NoReturn:
        """Runs tests until one does not pass."""
        try:
            os.setpgid(0, 0)
            # If the server is killed, the end of the lifeline sends this group a signal that ends it too.
            fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
            fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
            getattr(builtins, "_suitecut_attach", lambda: None)()
            if capture := session.config.pluginmanager.getplugin("capturemanager"):
                capture.read_global_capture()
            for (name, item), (_, following) in zip(tests, [*tests[1:], ("", None)]):
                # A mutant that breaks the import of a test's module has made that test fail.
                if item is None:
                    exchange.send("ended", name=name, outcome="failed", seconds=0, output="")
                    break
                # If the hook is watching, this tells it whose writes follow.
                with contextlib.suppress(ValueError):
                    os.access(f"/suitecut-mark/{name}", os.F_OK)
                item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
                if outcome(self.reporting.reports) != "passed":
                    break
        finally:
            os._exit(0)
