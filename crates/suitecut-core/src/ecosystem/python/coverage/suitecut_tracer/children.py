"""The leader's account of the other Python processes of a run, whoever started them."""

from __future__ import annotations

from . import ledger, system
from .system import Real
from .work import Work

LOST = "trace_lost"
LEFT_RUNNING = "left_interpreter"


def about(process: int, subject: str) -> bytes:
    try:
        return system.read_file(f"/proc/{process}/{subject}", 1 << 14)
    except OSError:
        return b""


def parent_of(process: int) -> int | None:
    """`None` if the process has ended."""
    fields = about(process, "stat").rpartition(b") ")[2].split()
    return int(fields[1]) if fields and fields[0] not in (b"Z", b"X") else None


def is_helper(process: int) -> bool:
    """These processes of `multiprocessing` outlive every test, and do nothing of their own for any."""
    command = about(process, "cmdline")
    return b".resource_tracker" in command or b"multiprocessing.forkserver" in command


class Child:
    def __init__(self, name: str, owner: object) -> None:
        self.reading = ledger.Reading(name)
        # The span in which it began, until that ends.
        self.owner: object | None = owner
        self.work = Work()


class Children:
    """A process's work counts for whichever scope is open. If it outlives its first scope, its work is shared too."""

    def __init__(self) -> None:
        self.living: dict[str, Child] = {}
        # Those that had no ledger yet when the scope that started them ended.
        self.slow: set[int] = set()

    def read(self, into: Work, owner: object, shared: Work) -> None:
        for name in Real.listdir(ledger.FOLDER):
            if name not in self.living:
                child = self.living[name] = Child(name, owner)
                if self.descends_from_slow(child.reading.process):
                    child.owner = None
        for name, child in list(self.living.items()):
            # Asked first, so that nothing can follow the last reading.
            is_over = parent_of(child.reading.process) is None or child.reading.process == Real.getpid()
            news = Work()
            counts, notes = child.reading.news()
            news.counts.update(counts)
            news.notes.update(notes, [("doubt", LOST)] if child.reading.lost else [])
            into.add(news)
            (shared if child.owner is None else child.work).add(news)
            if is_over:
                del self.living[name]
                Real.unlink(child.reading.path)

    def descends_from_slow(self, process: int | None) -> bool:
        while self.slow and process and process not in self.slow:
            process = parent_of(process)
        return process in self.slow

    def outlive(self, owner: object, shared: Work) -> bool:
        """Ends a span, and says whether it leaves a Python behind that may yet do work for it."""
        left = [child for child in self.living.values() if child.owner is owner]
        for child in left:
            child.owner = None
            shared.add(child.work)
        own = set(map(int, about(Real.getpid(), f"task/{Real.getpid()}/children").split()))
        earlier, self.slow = self.slow, own - {child.reading.process for child in self.living.values()}
        starting = [process for process in self.slow - earlier if b"python" in about(process, "cmdline")]
        working = [child.reading.forked or not is_helper(child.reading.process) for child in left]
        return any(working) or not all(map(is_helper, starting))
