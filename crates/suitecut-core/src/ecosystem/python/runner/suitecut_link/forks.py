"""Runs each order in a fork, so that no mutant leaves anything behind for the next. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import builtins
import contextlib
import fcntl
import gc
import os
import signal
from collections.abc import Callable, Container
from typing import NoReturn

from . import exchange

# The place on the switchboard of the mutant that is on.
ACTIVE = 0
# The exit code of a server that got a request to collect, and none to run tests.
STARTS_ANEW = 86


def serve(run: Callable[[list[str]], list[str]]) -> NoReturn:
    """`run` is given the names of tests, runs them until one does not pass, and returns their outcomes."""
    # A fork would otherwise copy each page that the collector of garbage looks at.
    gc.freeze()
    while orders := exchange.wait_for_orders():
        if "tests" not in orders:
            os._exit(STARTS_ANEW)
        if fork_and_wait() is None:
            try:
                getattr(builtins, "_suitecut_attach", lambda: None)()
                names = [test["name"] for test in orders["tests"]]
                if run(names) == ["failed"]:
                    confirm(run, names[0])
            finally:
                os._exit(0)
        exchange.send("served")
        exchange.ring()
    os._exit(0)


def keep_start() -> None:
    """Returns in a fork. When that is asked to start anew, it returns in another, which saves loading the runner."""
    if not exchange.REQUEST["keeps_start"] or hasattr(builtins, "_suitecut_on"):
        return
    gc.freeze()
    while (status := fork_and_wait()) is not None:
        if not os.WIFEXITED(status) or os.WEXITSTATUS(status) != STARTS_ANEW:
            os._exit(1)
        exchange.REQUEST.update(exchange.read("request.json"))


def fork_and_wait() -> int | None:
    """None in the fork. Here, how it ended, once all that it started is gone too."""
    lifeline, held = os.pipe()
    if (fork := os.fork()) == 0:
        os.close(held)
        os.setpgid(0, 0)
        # If this process is killed, the end of the lifeline sends the fork's group a signal that ends it too.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        return None
    _, status = os.waitpid(fork, 0)
    with contextlib.suppress(OSError):
        os.killpg(fork, signal.SIGKILL)
    os.close(lifeline)
    os.close(held)
    return status


def confirm(run: Callable[[list[str]], list[str]], name: str) -> None:
    """Runs a test that has failed again, and then without the mutant. A fork costs as much as ten quick tests."""
    board = getattr(builtins, "_suitecut_header", None)
    if board and board[ACTIVE] and run([name]) == ["failed"]:
        board[ACTIVE] = 0
        run([name])


def run_until_failure(names: list[str], known: Container[str], run: Callable[[str, str], str]) -> list[str]:
    """`run` is given the name of a test and that of the next one, and returns the outcome."""
    outcomes = []
    for name, following in zip(names, [*names[1:], ""]):
        if not announce(name, name in known):
            break
        outcomes.append(run(name, following))
        if outcomes[-1] != "passed":
            break
    return outcomes


def announce(name: str, is_there: bool) -> bool:
    """Says whether the test can run. A mutant that breaks the import of its module has made it fail."""
    if not is_there:
        exchange.send("ended", name=name, outcome="failed", seconds=0, output="")
    # If the hook is watching, this tells it whose writes follow.
    with contextlib.suppress(ValueError):
        os.access(f"/suitecut-mark/{name}", os.F_OK)
    return is_there
