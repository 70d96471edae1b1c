"""The one object that probed code knows."""

from __future__ import annotations

from _collections import defaultdict

from .ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Tracer:
    __slots__ = ("counts", "ledgers", "recorder")

    def __init__(self) -> None:
        # By probe.
        self.counts: Any = defaultdict(int)
        # A `Ledger`, or in the leading process `Scopes`.
        self.recorder: Any = None
        # Those of the processes that this one was forked from, and its own.
        self.ledgers: list[Ledger] = []

    def keep_ledger(self, forked: bool) -> None:
        try:
            self.ledgers.append(Ledger(forked))
        except (OSError, ValueError):
            if not forked:
                raise
            self.ledgers[-1].admit_loss()
        self.recorder = self.ledgers[-1]
        self.counts = self.ledgers[-1].counts

    def __reduce__(self) -> Any:
        """cloudpickle sends a function's constants along. All processes number the probes alike."""
        return eval, ("__import__('suitecut_tracer').tracer.tracer",)


tracer = Tracer()
