"""The tests of a suite, each named as pytest would: `file::Class::method`."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from suitecut_link import exchange


class Case:
    def __init__(self, test: Any, file: str | None) -> None:
        self.test = test
        kind = type(test)
        doctest = getattr(test, "_dt_test", None)
        self.is_doctest = doctest is not None
        self.file = os.path.abspath(file or getattr(sys.modules.get(kind.__module__), "__file__", None) or "/")
        method = getattr(test, "_testMethodName", "runTest")
        title = test.id() if method == "runTest" else f"{kind.__qualname__}::{method}"
        self.name = os.path.relpath(self.file, exchange.REQUEST["root"])
        # The loader makes a test of a module that cannot be imported, or that skips itself.
        self.is_module = kind.__module__ == "unittest.loader"
        self.name += "" if self.is_module else f"::{title}"
        owner = next((base for base in kind.__mro__ if method in vars(base)), kind)
        inherited = "" if owner is kind else f"{owner.__module__}:{owner.__qualname__}"
        self.definition = getattr(doctest, "docstring", None) or inherited
        self.outcome = "unknown"
        self.output = ""
        self.began = 0.0

    def listed(self) -> dict[str, Any]:
        fields = {"name": self.name, "file": self.file, "definition": self.definition}
        return {**fields, "position": self.name, "is_doctest": self.is_doctest}

    def lies_in(self, group: str) -> bool:
        """`group` is the dotted name of a class or a module."""
        kind = type(self.test)
        return group in (kind.__module__, f"{kind.__module__}.{kind.__qualname__}")


def members(suite: Any) -> list[Any] | None:
    """`None` for a test."""
    return getattr(suite, "subsuites", getattr(suite, "_tests", None))


def tests_in(suite: Any) -> Iterator[Any]:
    inner = members(suite)
    if inner is None:
        yield suite
    for member in inner or ():
        yield from tests_in(member)


def cases_in(suite: Any, files: dict[int, str]) -> list[Case]:
    cases = [Case(test, files.get(id(test))) for test in tests_in(suite)]
    namesakes: Counter[str] = Counter()
    for case in cases:
        namesakes[case.name] += 1
        case.name += f" ({namesakes[case.name]})" if namesakes[case.name] > 1 else ""
    return cases


def keep_only(suite: Any, kept: set[int]) -> bool:
    """Says whether anything is left. `kept` has the ids of tests."""
    inner = members(suite)
    if inner is None:
        return id(suite) in kept
    inner[:] = [member for member in inner if keep_only(member, kept)]
    return bool(inner)
