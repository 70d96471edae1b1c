"""Runs each order in a fork, so that no mutant leaves anything behind for the next. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import builtins
import contextlib
import fcntl
import gc
import os
import signal
from collections.abc import Callable
from typing import NoReturn

from . import exchange


def serve(run: Callable[[list[str]], None]) -> NoReturn:
    """`run` is given the names of tests, and runs them until one does not pass."""
    # A fork would otherwise copy each page that the collector of garbage looks at.
    gc.freeze()
    while orders := exchange.wait_for_orders():
        lifeline, held = os.pipe()
        if (fork := os.fork()) == 0:
            try:
                os.close(held)
                os.setpgid(0, 0)
                # If the server is killed, the end of the lifeline sends this group a signal that ends it too.
                fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
                fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
                getattr(builtins, "_suitecut_attach", lambda: None)()
                run([test["name"] for test in orders["tests"]])
            finally:
                os._exit(0)
        os.waitpid(fork, 0)
        with contextlib.suppress(OSError):
            os.killpg(fork, signal.SIGKILL)
        os.close(lifeline)
        os.close(held)
        exchange.send("served")
    os._exit(0)


def announce(name: str, is_there: bool) -> bool:
    """Says whether the test can run. A mutant that breaks the import of its module has made it fail."""
    if not is_there:
        exchange.send("ended", name=name, outcome="failed", seconds=0, output="")
    # If the hook is watching, this tells it whose writes follow.
    with contextlib.suppress(ValueError):
        os.access(f"/suitecut-mark/{name}", os.F_OK)
    return is_there
