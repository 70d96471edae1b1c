"""Run inside gdb: records the calls of a test and of all its child processes, with a breakpoint on each function."""

import functools
import json
import os
from typing import Any

import gdb

FOLDER = os.environ["SUITECUT_GDB"]
SETTINGS = [
    "set breakpoint pending on",
    "set detach-on-fork off",
    "set schedule-multiple on",
    "set disable-randomization off",
    "set print inferior-events off",
    "set print thread-events off",
    "handle all nostop noprint pass",
    "handle SIGINT nostop noprint pass",
    "unset environment LINES",
    "unset environment COLUMNS",
    "set environment SHELL=" + os.environ["SUITECUT_SHELL"],
]

strands: "dict[tuple[int, int], list[str]]" = {}
exit_codes: "dict[int, int]" = {}


@functools.lru_cache(maxsize=None)
def is_measured(path: str) -> bool:
    """Shells and system libraries have functions named `main` or `error` too."""
    with open(path, "rb") as module:
        return b"GCOV_PREFIX_STRIP\0" in module.read()


class Call(gdb.Breakpoint):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__(function=name, qualified=True, internal=True)
        self.name = name

    def stop(self) -> bool:
        space, thread = gdb.current_progspace(), gdb.selected_thread()
        if is_measured(space.solib_name(gdb.newest_frame().pc()) or space.filename):
            strands.setdefault((thread.inferior.num, thread.num), []).append(self.name)
        return False


def live_thread() -> Any:
    return next((thread for inferior in gdb.inferiors() for thread in inferior.threads()), None)


for setting in SETTINGS:
    gdb.execute(setting)
with open(os.path.join(FOLDER, "functions.json")) as functions:
    for function in json.load(functions):
        Call(function)
gdb.events.exited.connect(lambda event: exit_codes.setdefault(event.inferior.num, getattr(event, "exit_code", 134)))

# gdb stops whenever any one process ends.
gdb.execute("run")
while live_thread():
    live_thread().switch()
    gdb.execute("continue")

with open(os.path.join(FOLDER, "calls.json"), "a") as calls:
    print(json.dumps([strands[key] for key in sorted(strands)]), file=calls)
gdb.execute(f"quit {exit_codes[1]}")
