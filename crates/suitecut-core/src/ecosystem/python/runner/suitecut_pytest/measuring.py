"""Makes this process the tracer's leader, and opens a scope for each test, shared fixture and file of tests."""

from __future__ import annotations

import atexit
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pytest
import suitecut_tracer
from suitecut_link import exchange
from suitecut_tracer.scopes import Scope, Scopes, Span
from suitecut_tracer.tracer import tracer


class Measuring:
    def __init__(self) -> None:
        if not tracer.ledgers:
            # Python was started without `site`, or with another `sitecustomize` first.
            suitecut_tracer.start()
        self.scopes = Scopes(exchange.REQUEST["is_watched"])
        # The project's own handlers are registered later, and so run earlier.
        atexit.register(self.pytest_unconfigure)
        self.files: dict[str, Scope] = {}
        # The shared fixtures that are set up now, by name. An overriding fixture has the name of the one it builds on.
        self.fixtures: defaultdict[str, dict[object, Scope]] = defaultdict(dict)
        self.teardowns: dict[object, Span] = {}

    def leads(self) -> bool:
        """pytest-forked runs each test in a process of its own."""
        return tracer.recorder is self.scopes

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Iterator[None]:
        module = collector.getparent(pytest.File)
        if module is None or type(module).__name__ in ("DoctestModule", "Package"):
            span = self.scopes.begin(Scope())
            yield
            self.scopes.end_search(span)
            return
        path, outer = str(module.path), self.scopes.collecting
        span = self.scopes.begin_file(path, self.files.setdefault(path, Scope()))
        yield
        self.scopes.end(span)
        self.scopes.collecting = outer

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Iterator[None]:
        yield
        self.scopes.begin_tests([self.files[path] for path in self.files.keys() - {str(item.path) for item in items}])

    def begin_test(self, item: Any) -> Span:
        span = self.scopes.begin(Scope())
        if file := self.files.get(str(item.path)):
            self.scopes.use(file)
        if item.get_closest_marker("hypothesis"):
            self.scopes.use(self.scopes.samples)
        return span

    def end_test(self, span: Span) -> int:
        self.scopes.end(span, is_test=True)
        return span.scope.number

    def use_fixtures(self, names: Any) -> None:
        for name in names:
            for fixture in self.fixtures[name].values():
                self.scopes.use(fixture)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        if fixturedef.scope == "function" or not self.leads():
            yield
            return
        scope = Scope()
        self.scopes.use(scope)
        span = self.scopes.begin(scope)
        self.use_fixtures(fixturedef.argnames)
        yield
        self.scopes.end(span)
        self.fixtures[fixturedef.argname][fixturedef] = scope
        # The last finalizer runs first. The tear-down belongs to no test, though pytest runs it within the last one.
        fixturedef.addfinalizer(lambda: self.begin_teardown(fixturedef))

    def begin_teardown(self, fixturedef: object) -> None:
        if self.leads():
            self.teardowns[fixturedef] = self.scopes.begin(self.scopes.shared)

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        if fixturedef in self.teardowns:
            self.scopes.end(self.teardowns.pop(fixturedef))
            self.fixtures[fixturedef.argname].pop(fixturedef, None)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: Any) -> Iterator[None]:
        # The request also knows the fixtures that the test asked for while it ran.
        self.use_fixtures(getattr(getattr(item, "_request", None) or item, "fixturenames", ()))
        yield

    def pytest_unconfigure(self) -> None:
        if self.leads():
            self.scopes.finish()
