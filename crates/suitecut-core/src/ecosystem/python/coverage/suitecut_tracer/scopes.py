"""The recorder of the leading process, which divides all work among scopes.

A *scope* has one owner: a test, the set-up of a fixture for several tests, or the import of a module. It is sent to
suitecut when it ends. The first scope is the shared one: its work can matter to tests that did not do it.
"""

from __future__ import annotations

import sys
from _thread import RLock
from itertools import count
from json import dumps

from . import children, reading, system
from .extensions import Extensions
from .journal import Journal
from .ledger import Nothing
from .packages import Imports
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
    """A time during which work goes to one scope."""

    __slots__ = ("is_runners", "is_shared", "scope", "scopes", "work")

    def __init__(self, scopes: Scopes, scope: Scope) -> None:
        self.scopes = scopes
        self.scope = scope
        self.work = scope.work
        self.is_runners = False
        # The shared scope gets the work too when the span ends.
        self.is_shared = False

    def __enter__(self) -> None:
        self.scopes.open(self)

    def __exit__(self, *_: object) -> None:
        # A forked process leaves the blocks that its parent entered.
        if tracer.recorder is self.scopes:
            self.scopes.close(self)


class Scopes:
    def __init__(self, is_watched: bool) -> None:
        self.shared = Scope()
        self.spans = [Span(self, self.shared)]
        self.lock = RLock()
        self.children = children.Children()
        # The sources from which Hypothesis draws constants. They count for the tests that use it.
        self.samples = Scope()
        # The scopes of the modules that count for those who import them.
        self.imports: dict[str, Scope] = {}
        # While a file of tests is collected: its path and its scope.
        self.collecting: tuple[str, Scope] | None = None
        self.is_testing = False
        self.journal = Journal() if is_watched else None
        self.extensions = Extensions()
        imports = Imports(self)
        self.import_begins, self.import_ends = imports.begin, imports.end
        tracer.recorder = self
        self.count_for_innermost()

    def count_for_innermost(self) -> None:
        tracer.counts, tracer.classes = self.spans[-1].work.counts, {}

    def note(self, kind: str, text: str, shared: bool = False) -> None:
        if shared:
            self.shared.work.notes.add((kind, text))
        if kind != "sought":
            self.spans[-1].work.notes.add((kind, text))

    def use(self, scope: Scope) -> None:
        self.spans[-1].work.uses.add(scope.number)

    def sampled(self, path: str) -> None:
        self.samples.work.notes.add(("opened", path))
        if self.spans[-1].scope is not self.shared:
            self.use(self.samples)

    def spawning(self, is_by_project: bool) -> None:
        self.note("spawned", "project" if is_by_project else "library")
        # Without the hook, nothing tells whether a process ran the project's code unseen.
        if self.journal is None and self.spans[-1].scope is not self.shared:
            self.note("doubt", UNWATCHED)

    def loading_library(self) -> None:
        self.extensions.may_have_changed = True
        self.note("loading", "")

    def gather(self) -> None:
        """Gives what other processes and the hook have recorded to the innermost span."""
        work = self.spans[-1].work
        if self.journal is not None:
            self.extensions.write()
        owner = next((span for span in reversed(self.spans) if span.is_runners), None)
        self.children.read(work, owner, self.shared.work)
        if self.journal is not None and self.journal.has_grown():
            work.sections.add(self.journal.end_section())
        if tracer.ledgers[-1].memory[0]:
            tracer.ledgers[-1].memory[0] = 0
            work.notes.add(("doubt", children.LOST))

    def open(self, span: Span) -> None:
        with self.lock:
            self.gather()
            self.spans.append(span)
            self.count_for_innermost()

    def close(self, span: Span) -> None:
        with self.lock:
            if span not in self.spans:
                return
            self.gather()
            index = self.spans.index(span)
            del self.spans[index]
            self.count_for_innermost()
            # Threads and coroutines end their spans in any order, so the work of later ones may be this one's.
            for done in (span, *self.spans[index:]) if span.is_shared else ():
                if done.scope is not self.shared:
                    self.shared.work.add(done.work)
            if span.scope is not self.shared and not span.is_runners:
                span.scope.send()

    def begin(self, scope: Scope) -> Span:
        """Opens a span of the runner's: a test, a set-up or tear-down for several, or the search for tests."""
        span = Span(self, scope)
        span.is_runners = True
        self.open(span)
        return span

    def end(self, span: Span, is_test: bool = False) -> None:
        with self.lock:
            if span not in self.spans:
                return
            # What is still open, as in a thread or a coroutine, may finish for any later test.
            for unfinished in reversed(self.spans[self.spans.index(span) + 1 :]):
                unfinished.is_shared = True
                self.close(unfinished)
            self.close(span)
            if self.children.outlive(span, self.shared.work) and is_test:
                span.work.notes.add(("doubt", children.LEFT_RUNNING))
            for scope in (self.shared, self.samples):
                if scope.work:
                    scope.send()
            if span.scope is not self.shared:
                span.scope.send()

    def finish(self) -> None:
        with self.lock:
            self.gather()
            self.shared.send()
            self.samples.send()

    def importing(self) -> Span | Nothing:
        """A module runs once and serves every later test, unless it is run as a script or kept from `sys.modules`."""
        names = sys._getframe(1).f_globals
        reading.module_runs(self, sys._getframe(1))
        name = names.get("__name__", "__main__")
        if name == "__main__" or getattr(sys.modules.get(name), "__dict__", None) is not names:
            return Nothing()
        if self.collecting is not None and names.get("__file__") == self.collecting[0]:
            self.imports[name] = self.collecting[1]
            return Nothing()
        if not self.is_testing:
            return Span(self, self.shared)
        scope = self.imports[name] = Scope()
        self.use(scope)
        span = Span(self, scope)
        span.is_shared = True
        return span

    def imported(self, name: str) -> None:
        while name and self.imports:
            if name in self.imports:
                self.use(self.imports[name])
            name = name.rpartition(".")[0]

    def begin_file(self, path: str, scope: Scope) -> Span:
        """What a file of tests does at import, and what makes its parameters, counts for each test in it."""
        self.collecting = (path, scope)
        scope.work.notes.add(("collecting", path))
        return self.begin(scope)

    def end_search(self, span: Span) -> None:
        """A runner asks about each file of a folder, which matters to no test unless the project's own code does."""
        if not span.work.counts:
            self.note("searching", "")
        self.end(span)
        self.shared.work.uses.add(span.scope.number)

    def begin_tests(self, idle_files: list[Scope]) -> None:
        """Once a file without tests is edited it may have some, and nobody would list it."""
        self.shared.work.uses.update(scope.number for scope in idle_files)
        self.is_testing = True
        self.finish()
