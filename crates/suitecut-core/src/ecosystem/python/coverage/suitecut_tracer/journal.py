"""Divides the journal of the preloaded hook into sections, which suitecut reads. They are numbered from 0."""

from __future__ import annotations

import mmap
import posix

from . import system
from .system import Real

# Where the hook sends the counters of C and C++, whichever process writes them.
COUNTERS = f"{system.EXCHANGE}/counters"
# The bytes that a mark takes in the journal, apart from its label.
RECORD = 24


class Journal:
    def __init__(self) -> None:
        descriptor = Real.open(f"{system.EXCHANGE}/journal", system.READ)
        try:
            # Its first word is the length of its records.
            self.header = memoryview(mmap.mmap(descriptor, 4, prot=mmap.PROT_READ)).cast("I")
        finally:
            Real.close(descriptor)
        self.length = -1
        self.section = 0

    def has_grown(self) -> bool:
        return self.header[0] != self.length

    def end_section(self) -> int:
        ended, self.section = self.section, self.section + 1
        try:
            Real.rename(COUNTERS, f"{COUNTERS}.{ended}")
        except OSError:
            pass
        # What other processes write meanwhile must not be taken for part of the mark.
        self.length = self.header[0] + RECORD + 8
        Real.access(f"/suitecut-mark/{self.section}", posix.F_OK)
        return ended
