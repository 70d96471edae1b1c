"""Run inside gdb: records the calls of a test and of all its child processes, with a breakpoint on each function."""

import contextlib
import functools
import json
import os
import signal
import threading
import time
from typing import Any

import gdb

FOLDER = os.environ["SUITECUT_GDB"]
SETTINGS = [
    "set breakpoint pending on",
    "set detach-on-fork off",
    # Otherwise gdb halts all processes when one ends, and waits for ever on one that is inside vfork.
    "set non-stop on",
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
halted: "dict[int, list[str]]" = {}
looked = threading.Semaphore(0)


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


def live_threads() -> "list[Any]":
    return [thread for inferior in gdb.inferiors() for thread in inferior.threads()]


def switches_if_halted(thread: Any) -> "list[str]":
    """The kernel's counts of context switches, which stand still for as long as a thread does."""
    with contextlib.suppress(OSError), open(f"/proc/{thread.ptid[1]}/status") as file:
        status = file.read()
        if "(tracing stop)" in status:
            return [line for line in status.splitlines() if "ctxt_switches" in line]
    return []


def wake_forgotten_threads() -> None:
    """While it handles a vfork, gdb can lose an event of another process, which it then takes to be running.

    A thread that has only just halted is not forgotten, and interrupting it can make gdb hang.
    """
    earlier = dict(halted)
    halted.clear()
    try:
        for thread in live_threads():
            switches = halted[thread.global_num] = switches_if_halted(thread)
            if thread.is_running() and switches and switches == earlier.get(thread.global_num):
                thread.switch()
                gdb.execute("interrupt")
                os.kill(os.getpid(), signal.SIGCHLD)  # makes gdb look at its pending events
    finally:
        looked.release()


def watch_for_stalls() -> None:
    # gdb's own thread must get the signals that tell it of its children.
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    while True:
        time.sleep(0.5)
        gdb.post_event(wake_forgotten_threads)
        looked.acquire()


for setting in SETTINGS:
    gdb.execute(setting)
with open(os.path.join(FOLDER, "functions.json")) as functions:
    for function in json.load(functions):
        Call(function)
gdb.events.exited.connect(lambda event: exit_codes.setdefault(event.inferior.num, getattr(event, "exit_code", 134)))

threading.Thread(target=watch_for_stalls, daemon=True).start()

# Each command returns when any one process ends or is interrupted.
gdb.execute("run")
while live_threads():
    live_threads()[0].switch()
    gdb.execute("continue -a")

with open(os.path.join(FOLDER, "calls.json"), "a") as calls:
    print(json.dumps([strands[key] for key in sorted(strands)]), file=calls)
# gdb's own way out crashes if the watcher posts an event meanwhile.
os._exit(exit_codes[1])
