"""A process's counts and notes, in a file that it shares with the leader. What is written there needs no flushing.

The file has a header, then notes as lines of text, then one counter for each probe. It is sparse.
"""

from __future__ import annotations

import marshal
import mmap
import sys
from itertools import compress

from . import reading, system
from .system import Real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = f"{system.EXCHANGE}/processes"
# It is as many bytes long as there are probes, in all processes together.
NUMBERING = f"{system.EXCHANGE}/numbering"
MOST_PROBES = 1 << 23
# The first byte says that something could not be recorded.
NOTES = 8
COUNTERS = 16 << 20
PAGE = 4096
BLANK = bytes(PAGE)


class Nothing:
    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        pass


class Ledger:
    """The recorder of a process that does not lead. It has no scopes: the leader knows whose turn it is."""

    def __init__(self, forked: bool) -> None:
        self.name = new_name(forked)
        path = f"{FOLDER}/{self.name}"
        descriptor = Real.open(path, system.WRITE | system.CREATE, 0o666)
        try:
            Real.ftruncate(descriptor, COUNTERS + 8 * MOST_PROBES)
            # `mmap` keeps a copy of the descriptor, which a test could notice. A ledger is never closed.
            copy = Real.open(path, system.READ)
            Real.close(copy)
            self.memory = mmap.mmap(descriptor, 0)
            if Real.fstat(copy).st_ino == Real.fstat(descriptor).st_ino:
                Real.close(copy)
        finally:
            Real.close(descriptor)
        # Reading ahead would fill megabytes with zeros.
        self.memory.madvise(mmap.MADV_RANDOM)
        self.memory.seek(NOTES)
        self.counts = memoryview(self.memory)[COUNTERS:].cast("Q")
        self.noted: set[tuple[str, str]] = set()

    def note(self, kind: str, text: str, shared: bool = False) -> None:
        if (kind, text) not in self.noted:
            self.noted.add((kind, text))
            line = marshal.dumps((kind, text)).hex().encode() + b"\n"
            if self.memory.tell() + len(line) < COUNTERS:
                self.memory.write(line)
            else:
                self.admit_loss()

    def admit_loss(self) -> None:
        self.memory[0] = 1

    def importing(self) -> Nothing:
        reading.module_runs(self, sys._getframe(1))
        return Nothing()

    def ignore(self, *_: object) -> None:
        pass

    spawning = loading_library = import_begins = import_ends = sampled = ignore


def new_name(forked: bool) -> str:
    """A process that runs another program keeps its id, and the system gives old ids out again."""
    return f"{Real.getpid()}.{'fork' if forked else 'start'}.{system.append(f'{FOLDER}.count', b'.')}"


class Reading:
    """What the leader has read of one ledger so far."""

    def __init__(self, name: str) -> None:
        self.path = f"{FOLDER}/{name}"
        process, origin, _ = name.split(".")
        self.process = int(process)
        self.forked = origin == "fork"
        self.notes_read = NOTES
        self.pages: dict[int, bytes] = {}
        self.lost = False

    def news(self) -> tuple[dict[int, int], list[Any]]:
        """The counts and notes since the last call."""
        descriptor = Real.open(self.path, system.READ)
        try:
            self.lost = Real.pread(descriptor, 1, 0) == b"\1"
            return self.new_counts(descriptor), self.new_notes(descriptor)
        finally:
            Real.close(descriptor)

    def new_counts(self, descriptor: int) -> dict[int, int]:
        counts = {}
        size = -(-8 * Real.stat(NUMBERING).st_size // PAGE) * PAGE
        data = Real.pread(descriptor, size, COUNTERS)
        for start in range(0, len(data), PAGE):
            page, earlier = data[start : start + PAGE], self.pages.get(start, BLANK)
            if page != earlier:
                self.pages[start] = page
                now, then = memoryview(page).cast("Q"), memoryview(earlier).cast("Q")
                for index in compress(range(len(now)), now):
                    if now[index] != then[index]:
                        counts[start // 8 + index] = max(now[index] - then[index], 1)
        return counts

    def new_notes(self, descriptor: int) -> list[Any]:
        notes: list[Any] = []
        while True:
            written = Real.pread(descriptor, 8 * PAGE, self.notes_read).partition(b"\0")[0]
            lines = written.split(b"\n")[:-1]
            if not lines:
                return notes
            self.notes_read += sum(len(line) + 1 for line in lines)
            notes += [marshal.loads(bytes.fromhex(line.decode())) for line in lines]
