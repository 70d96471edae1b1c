"""The one object that probed code knows."""

from __future__ import annotations

from _collections import defaultdict
from _weakref import ref

from .frameless import partial
from .ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ANCESTORS, NAME = vars(type)["__mro__"].__get__, vars(type)["__name__"].__get__


class Tracer:
    __slots__ = ("classes", "counts", "ledgers", "recorder")
    # A module may have given these names other meanings.
    id_of, type_of = id, type

    def __init__(self) -> None:
        # By probe.
        self.counts: Any = defaultdict(int)
        # By id, the classes whose methods have run for the recorder's present scope.
        self.classes: dict[int, object] = {}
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
        self.classes = {}

    def meet(self, subject: object) -> None:
        """A method runs for this object or class. None of the project's code may run here."""
        kind: Any = subject if issubclass(type(subject), type) else type(subject)
        if id(kind) not in self.classes:
            # A new class may get the id of one that is gone.
            self.classes[id(kind)] = ref(kind, partial(self.classes.pop, id(kind)))
            for ancestor in ANCESTORS(kind)[:-1]:
                self.recorder.note("class", NAME(ancestor))

    def __reduce__(self) -> Any:
        """cloudpickle sends a function's constants along. All processes number the probes alike."""
        return eval, ("__import__('suitecut_tracer').tracer.tracer",)


tracer = Tracer()
