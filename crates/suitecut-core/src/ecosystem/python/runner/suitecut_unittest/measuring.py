"""Makes this process the tracer's leader, and opens a scope for each test, file, and set-up of a module or a class."""

from __future__ import annotations

import atexit
import unittest
from collections.abc import Callable
from typing import Any

from suitecut_link import exchange
from suitecut_tracer.scopes import Scope, Scopes, Span
from suitecut_tracer.tracer import tracer

from .cases import Case
from .jobs import Job
from .wrapping import around


class Measuring(Job):
    def __init__(self) -> None:
        super().__init__()
        self.scopes = Scopes(exchange.REQUEST["is_watched"])
        self.of_files: dict[str, Scope] = {}
        # By a class, or by the name of a module.
        self.of_set_ups: dict[object, Scope] = {}
        self.running: tuple[Case, Span] | None = None
        self.suite: Any = None
        atexit.register(self.finish)

    def finish(self) -> None:
        if tracer.recorder is self.scopes:
            self.scopes.finish()

    def look_at(self, path: str, look: Callable[[], Any]) -> Any:
        outer = self.scopes.collecting
        is_file = path.endswith(".py")
        scope = Scope()
        span = (
            self.scopes.begin_file(path, self.of_files.setdefault(path, scope)) if is_file else self.scopes.begin(scope)
        )
        try:
            return super().look_at(path, look)
        finally:
            (self.scopes.end if is_file else self.scopes.end_search)(span)
            self.scopes.collecting = outer

    def prepare(self, suite: Any) -> None:
        exchange.refuse_stale_copy()
        by_name = self.list_tests(suite)
        orders = exchange.wait_for_orders() or {"tests": []}
        wanted = dict.fromkeys(test["name"] for test in orders["tests"] if test["name"] in by_name)
        self.take([by_name[name] for name in (wanted if orders.get("is_ordered") else by_name) if name in wanted])
        # A suite for several processes becomes a plain one.
        suite.__class__ = unittest.TestSuite
        vars(suite).update(_tests=[case.test for case in self.cases.values()], _removed_tests=0)

        with_tests = {case.file for case in by_name.values()}
        self.scopes.begin_tests([scope for path, scope in self.of_files.items() if path not in with_tests])
        # A suite calls these before each test. Django's own set-up for a test lies outside what its result hears of.
        around(unittest.TestSuite, "_tearDownPreviousClass", self.tear_down)
        around(unittest.TestSuite, "_handleModuleFixture", self.set_up_module)
        around(unittest.TestSuite, "_handleClassSetUp", self.set_up_class)
        self.suite = suite

    def tear_down(self, plain: Any, suite: Any, *rest: Any) -> None:
        if suite is self.suite and self.running:
            (case, span), self.running = self.running, None
            self.scopes.end(span, is_test=True)
            self.report(case, span.scope.number)
        plain(suite, *rest)

    def set_up(self, key: object, is_due: bool, step: Callable[[], None]) -> None:
        span = self.scopes.begin(self.of_set_ups.setdefault(key, Scope())) if is_due else None
        step()
        if span:
            self.scopes.end(span)

    def set_up_module(self, plain: Any, suite: Any, test: Any, result: Any) -> None:
        module = type(test).__module__
        is_due = suite is self.suite and suite._get_previous_module(result) != module
        self.set_up(module, is_due, lambda: plain(suite, test, result))

    def set_up_class(self, plain: Any, suite: Any, test: Any, result: Any) -> None:
        is_due = suite is self.suite and getattr(result, "_previousTestClass", None) is not type(test)
        self.set_up(type(test), is_due, lambda: plain(suite, test, result))
        if suite is self.suite:
            case = self.cases[id(test)]
            self.running = (case, self.scopes.begin(Scope()))
            used = [self.of_files.get(case.file), *map(self.of_set_ups.get, (type(test), type(test).__module__))]
            if getattr(getattr(test, getattr(test, "_testMethodName", ""), None), "is_hypothesis_test", False):
                used.append(self.scopes.samples)
            for scope in filter(None, used):
                self.scopes.use(scope)

    def passed_over(self, case: Case) -> None:
        """It is reported with its scope, once the suite goes on."""

    def stopped(self, test: Any) -> None:
        """The same."""
