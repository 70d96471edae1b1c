"""What a stretch of a run did."""

from __future__ import annotations

from collections import defaultdict


class Work:
    __slots__ = ("counts", "notes", "sections", "uses")

    def __init__(self) -> None:
        # By probe.
        self.counts: defaultdict[int, int] = defaultdict(int)
        # Pairs of a kind, such as "opened", and a text, such as a path.
        self.notes: set[tuple[str, str]] = set()
        # The sections of the hook's journal that were written meanwhile.
        self.sections: set[int] = set()
        # The numbers of the scopes on whose results it relies.
        self.uses: set[int] = set()

    def add(self, other: Work) -> None:
        counts = self.counts
        # A thread may still be counting there.
        for probe, count in other.counts.copy().items():
            counts[probe] += count
        self.notes |= other.notes
        self.sections |= other.sections
        self.uses |= other.uses

    def __bool__(self) -> bool:
        return bool(self.counts or self.notes or self.sections or self.uses)
