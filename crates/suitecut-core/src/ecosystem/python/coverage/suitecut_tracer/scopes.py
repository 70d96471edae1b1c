"""The recorder of the leading process, which divides all work among scopes.

A *scope* has one owner: a test, the set-up of a fixture for several tests, or the import of a module. It is sent to
suitecut when it ends. The first scope is the shared one: its work can matter to tests that did not do it. A *fill* is a
part of a scope whose result may be kept for later scopes. If one of them can have used it, its work is shared as well.
"""

from __future__ import annotations

import sys
from _thread import RLock
from itertools import count
from json import dumps
from typing import Any

from . import children, system
from .extensions import Extensions
from .journal import Journal
from .keeping import Keepers, follow, owner_at
from .ledger import Nothing
from .tracer import tracer
from .work import Work

UNWATCHED = "watching_off"


class Scope:
    numbers = count()

    def __init__(self) -> None:
        self.number = next(Scope.numbers)
        self.work = Work()

    def send(self) -> None:
        """Sends what the scope has done since it was last sent."""
        work = self.work
        counts = work.counts.copy()
        fields = {"number": self.number, "probes": list(counts), "counts": list(counts.values())}
        fields.update(notes=list(work.notes), sections=list(work.sections), uses=list(work.uses))
        for part in (work.counts, work.notes, work.sections, work.uses):
            part.clear()
        system.send(dumps({"scope": fields}, ensure_ascii=False, separators=(",", ":")))


class Span:
    """A time during which work goes to one scope, or to one fill."""

    __slots__ = ("heirs", "is_pytests", "scope", "scopes", "site", "work")

    def __init__(self, scopes: Scopes, scope: Scope, work: Work, site: int | None = None) -> None:
        self.scopes = scopes
        self.scope = scope
        self.work = work
        self.site = site
        self.is_pytests = False
        # Who else gets the work when the span ends.
        self.heirs: set[Work] = set()

    def __enter__(self) -> None:
        self.scopes.open(self)

    def __exit__(self, *_: object) -> None:
        # A forked process leaves the blocks that its parent entered.
        if tracer.recorder is self.scopes:
            self.scopes.close(self)


class Scopes:
    def __init__(self, is_watched: bool) -> None:
        self.shared = Scope()
        self.spans = [self.span_of(self.shared)]
        self.lock = RLock()
        self.children = children.Children()
        self.keepers = Keepers(self.shared.work)
        # The scopes of the modules that count for those who import them.
        self.imports: dict[str, Scope] = {}
        # While a file of tests is collected: its path and its scope.
        self.collecting: tuple[str, Scope] | None = None
        self.is_testing = False
        self.journal = Journal() if is_watched else None
        self.extensions = Extensions()
        tracer.recorder = self
        tracer.counts = self.shared.work.counts

    def span_of(self, scope: Scope) -> Span:
        return Span(self, scope, scope.work)

    def note(self, kind: str, text: str, shared: bool = False) -> None:
        if shared:
            self.shared.work.notes.add((kind, text))
        if kind != "sought":
            self.spans[-1].work.notes.add((kind, text))

    def use(self, scope: Scope) -> None:
        self.spans[-1].work.uses.add(scope.number)

    def spawning(self) -> None:
        """Without the hook, nothing tells whether a process ran the project's code unseen."""
        if self.journal is None and self.spans[-1].scope is not self.shared:
            self.note("doubt", UNWATCHED)

    def loading_library(self) -> None:
        self.extensions.may_have_changed = True
        self.note("loading", "")

    def gather(self, thoroughly: bool) -> None:
        """Gives what other processes and the hook have recorded to the innermost span."""
        work = self.spans[-1].work
        if thoroughly and self.journal is not None:
            self.extensions.write()
        # Fills are many, and in most of them nothing happens outside this process.
        has_grown = self.journal is not None and self.journal.has_grown()
        if thoroughly or has_grown or self.children.living:
            owner = next((span for span in reversed(self.spans) if span.is_pytests), None)
            self.children.read(work, owner, self.shared.work)
        if self.journal is not None and self.journal.has_grown():
            work.sections.add(self.journal.end_section())
        if tracer.ledgers[-1].memory[0]:
            tracer.ledgers[-1].memory[0] = 0
            work.notes.add(("doubt", children.LOST))

    def open(self, span: Span) -> None:
        with self.lock:
            self.gather(thoroughly=span.site is None)
            self.spans.append(span)
            tracer.counts = span.work.counts

    def close(self, span: Span) -> None:
        with self.lock:
            if span not in self.spans:
                return
            self.gather(thoroughly=span.site is None)
            index = self.spans.index(span)
            del self.spans[index]
            tracer.counts = self.spans[-1].work.counts
            # Threads and coroutines end their spans in any order, so the work of later ones may be this one's.
            for heir in span.heirs:
                for done in (span, *self.spans[index:]):
                    if done.work is not heir:
                        heir.add(done.work)
            if span.work is not span.scope.work:
                self.spans[index - 1].work.add(span.work)
            elif span.scope is not self.shared and not span.is_pytests:
                span.scope.send()

    def begin(self, scope: Scope, is_test: bool = False) -> Span:
        """Opens a span of pytest's: a test, the set-up or tear-down of a fixture, or a collector."""
        with self.lock:
            if is_test:
                self.keepers.begin_test()
            span = self.span_of(scope)
            span.is_pytests = True
            self.open(span)
            return span

    def end(self, span: Span, is_test: bool = False) -> None:
        with self.lock:
            if span not in self.spans:
                return
            # What is still open, as in a thread or a coroutine, may finish for any later test.
            for unfinished in reversed(self.spans[self.spans.index(span) + 1 :]):
                unfinished.heirs.add(self.shared.work)
                self.close(unfinished)
            self.close(span)
            if self.children.outlive(span, self.shared.work) and is_test:
                span.work.notes.add(("doubt", children.LEFT_RUNNING))
            if self.shared.work:
                self.shared.send()
            if span.scope is not self.shared:
                span.scope.send()

    def finish(self) -> None:
        with self.lock:
            self.gather(thoroughly=True)
            self.shared.send()

    def importing(self) -> Span | Nothing:
        """A module runs once and serves every later test, unless it is run as a script or kept from `sys.modules`."""
        names = sys._getframe(1).f_globals
        name = names.get("__name__", "__main__")
        if name == "__main__" or getattr(sys.modules.get(name), "__dict__", None) is not names:
            return Nothing()
        if self.collecting is not None and names.get("__file__") == self.collecting[0]:
            self.imports[name] = self.collecting[1]
            return Nothing()
        if not self.is_testing:
            return self.span_of(self.shared)
        scope = self.imports[name] = Scope()
        self.use(scope)
        span = self.span_of(scope)
        span.heirs.add(self.shared.work)
        return span

    def imported(self, name: str) -> None:
        while name:
            if name in self.imports:
                self.use(self.imports[name])
            name = name.rpartition(".")[0]

    def fill(self, site: int | None = None) -> Span:
        return Span(self, self.spans[-1].scope, Work(), site)

    def cached(self, *owner: object) -> Span:
        """The fill of a function with a cache, or of a cached property of `owner`."""
        span = self.fill()
        if owner:
            kept = self.keepers.of(owner[0], span.scope)
            kept.has_property = True
            span.heirs.add(kept.work)
        else:
            span.heirs.add(self.shared.work)
        return span

    def keep(self, site: int, *place: Any) -> None:
        """A fill is about to store its result in a variable, or else in the object at `place`."""
        for span in self.spans:
            if span.site == site:
                heir = self.keepers.of(owner_at(follow(*place)), span.scope) if place else self.shared
                span.heirs.add(heir.work)

    def consult(self, variable: object, attributes: tuple[str, ...]) -> None:
        """Code is about to look whether an object holds a result."""
        for owner in follow(variable, attributes)[-2:] if attributes else (variable,):
            self.keepers.consult(owner, self.spans[-1].scope)
