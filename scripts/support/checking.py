"""What the checks of `collect` share."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .places import suitecut
from .running import ask


def enter_namespaces(*flags: str) -> None:
    """Starts this script again as the first process of new namespaces, so that all it starts ends with it."""
    if os.getpid() == 1:
        return
    if os.geteuid() != 0:
        raise SystemExit("This check needs root, to make namespaces.")
    os.environ["SUITECUT"] = str(suitecut())
    isolation = ["--pid", "--fork", "--kill-child", "--mount-proc", *flags]
    os.execvp("unshare", ["unshare", *isolation, sys.executable, *sys.orig_argv[1:]])


def expect(holds: object, failure: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {failure}")


def wait_until(holds: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        expect(time.monotonic() < deadline, f"waited in vain until {what}")
        time.sleep(0.1)


def profiles(store: Path) -> dict[str, Any]:
    """All that `show` says of each test, but for its time."""
    return {name: {**test, "seconds": None} for name, test in ask("show", store)["tests"].items()}
