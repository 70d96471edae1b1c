"""What becomes of a suite that is about to run."""

from __future__ import annotations

import atexit
import os
import sys
import unittest
from collections.abc import Callable
from typing import Any

from suitecut_link import exchange, forks
from suitecut_link.exchange import REQUEST, Real

from .cases import Case, cases_in, keep_only, tests_in


class Job:
    def __init__(self) -> None:
        # A worker of a parallel run hands its results to this process, which hears them then.
        self.process = os.getpid()
        self.spared_files = set(REQUEST["spared_files"])
        self.only_files = None if REQUEST["files"] is None else set(REQUEST["files"])
        # By the id of a test, the file in which it was found. That need not be where its class is defined.
        self.files: dict[int, str] = {}
        # Held, so that no other object gets the id of a test.
        self.found: list[Any] = []
        # By the id of their tests, those that are to run.
        self.cases: dict[int, Case] = {}

    def spares(self, path: str) -> bool:
        is_left_out = self.only_files is not None and path.endswith(".py") and path not in self.only_files
        return is_left_out or path in self.spared_files

    def look_at(self, path: str, look: Callable[[], Any]) -> Any:
        suite, goes_on = look()
        self.found_in(path if path.endswith(".py") else f"{path}/__init__.py", suite)
        return suite, goes_on

    def found_in(self, path: str | None, suite: Any) -> None:
        for test in tests_in(suite) if path and suite else ():
            self.files.setdefault(id(test), str(path))
            self.found.append(test)

    def prepare(self, suite: Any) -> None:
        raise NotImplementedError

    def list_tests(self, suite: Any) -> dict[str, Case]:
        cases = cases_in(suite, self.files)
        exchange.send_listing([case.listed() for case in cases])
        return {case.name: case for case in cases}

    def take(self, cases: list[Case]) -> None:
        self.cases = {id(case.test): case for case in cases}
        self.found.clear()

    def started(self, test: Any) -> None:
        if case := self.cases.get(id(test)):
            case.outcome, case.began = "passed", Real.time()
            exchange.send("started", name=case.name)

    def judged(self, test: Any, outcome: str, output: str) -> None:
        if case := self.cases.get(id(test)):
            case.outcome, case.output = outcome if case.outcome != "failed" else "failed", case.output + output
        elif type(test).__name__ == "_ErrorHolder":
            # As in `setUpClass (shop.tests.Cart)`.
            step, _, group = test.id().rstrip(")").partition(" (")
            for case in self.cases.values():
                if step.startswith("setUp") and case.outcome == "unknown" and case.lies_in(group):
                    case.outcome, case.output = outcome, output
                    self.passed_over(case)

    def passed_over(self, case: Case) -> None:
        self.report(case)

    def stopped(self, test: Any) -> None:
        if case := self.cases.get(id(test)):
            self.report(case)

    def report(self, case: Case, scope: int | None = None) -> None:
        outcome = "skipped" if case.outcome == "expected" else case.outcome
        seconds = max(Real.time() - case.began, 0) if case.began else 0
        fields = {"outcome": outcome, "seconds": seconds, "output": case.output}
        exchange.send("ended", name=case.name, **fields, scope=scope, run="")


class Listing(Job):
    def prepare(self, suite: Any) -> None:
        self.list_tests(suite)
        keep_only(suite, set())


class Running(Job):
    def prepare(self, suite: Any) -> None:
        exchange.refuse_stale_copy()
        cases = cases_in(suite, self.files)
        if REQUEST["asks"]:
            places = set(exchange.ask([{"name": case.name, "definition": case.definition} for case in cases]))
            cases = [case for place, case in enumerate(cases) if place in places or case.is_module]
            keep_only(suite, {id(case.test) for case in cases})
            if not cases:
                # From version 3.12 on, unittest fails if it has run no test.
                vars(sys.modules["unittest.main"])["_NO_TESTS_EXITCODE"] = 0
        else:
            exchange.send("counted", tests=len(cases))
        self.take(cases)
        atexit.register(exchange.refuse_stale_copy)

    def report(self, case: Case, scope: int | None = None) -> None:
        if case.outcome == "expected":
            exchange.send("expected", name=case.name)
        super().report(case)


class Serving(Job):
    def prepare(self, suite: Any) -> None:
        by_name = self.list_tests(suite)

        def run(names: list[str]) -> list[str]:
            self.process = os.getpid()
            self.take([by_name[name] for name in names if name in by_name])
            result = unittest.TestResult()
            # Only the outermost suite tears its classes down.
            vars(result)["_testRunEntered"] = True

            def run_one(name: str, _: str) -> str:
                unittest.TestSuite([by_name[name].test]).run(result)
                return by_name[name].outcome

            return forks.run_until_failure(names, by_name, run_one)

        forks.serve(run)

    def judged(self, test: Any, outcome: str, output: str) -> None:
        """A traceback holds addresses, which would make the output differ on each mutant."""
        super().judged(test, outcome, "")
