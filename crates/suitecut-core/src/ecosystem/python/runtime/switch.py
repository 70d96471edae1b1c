"""Switches mutants in Python; switch/board.rs describes the board."""

from __future__ import annotations

import builtins
import contextlib
import mmap
import os
import resource
from collections.abc import Callable
from os import _exit

ACTIVE, RECORDING, STEPS, MOST_STEPS, MOST_BYTES, ATTACHED, RAN_AWAY = range(7)
HEADER_BYTES = 64
COMPARING = 2

with open(os.environ.get("SUITECUT_BOARD", "@BOARD@"), "r+b") as file:
    board = memoryview(mmap.mmap(file.fileno(), 0))
header = board[:HEADER_BYTES].cast("Q")
marks = board[HEADER_BYTES:]


def attach() -> None:
    """A process that is forked for a test calls this again, since the board has been set anew."""
    header[ATTACHED] = 1
    vars(builtins)["_suitecut_compares"] = header[RECORDING] == COMPARING


def on(mutant: int) -> bool:
    header[STEPS] = steps = header[STEPS] + 1
    if steps > header[MOST_STEPS]:
        header[RAN_AWAY] = 1
        _exit(124)
    if header[RECORDING]:
        marks[2 * mutant] = 1
    return header[ACTIVE] == mutant


def note(mutant: int, evaluate: Callable[[], tuple[object, object]]) -> bool:
    if not marks[2 * mutant + 1]:
        try:
            mutated, original = evaluate()
            marks[2 * mutant + 1] = type(original) is not bool or mutated is not original
        except Exception:
            marks[2 * mutant + 1] = 1
    return False


for kind, limit in [
    (resource.RLIMIT_CORE, 0),
    (resource.RLIMIT_FSIZE, header[MOST_BYTES]),
    (resource.RLIMIT_DATA, header[MOST_BYTES]),
]:
    # A limit that is lower already stays.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(kind, (limit, limit))
attach()
vars(builtins).update(_suitecut_on=on, _suitecut_note=note, _suitecut_attach=attach, _suitecut_header=header)
