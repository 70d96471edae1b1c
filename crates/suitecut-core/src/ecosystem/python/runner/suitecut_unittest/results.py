"""Hears how each test ends, from the class that all of unittest's results derive from."""

from __future__ import annotations

import os
import traceback
import unittest
from functools import partial
from typing import Any

from .jobs import Job
from .wrapping import around

OUTCOMES = {
    "addError": "failed",
    "addFailure": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "expected",
}


def described(details: tuple[Any, ...]) -> str:
    errors = [detail for detail in details if isinstance(detail, tuple) and len(detail) == 3]
    return "".join(line for error in errors for line in traceback.format_exception(*error))


def follow_results(job: Job) -> None:
    def hear(method: str, plain: Any, result: Any, test: Any, *details: Any, **keywords: Any) -> Any:
        if os.getpid() == job.process:
            if method == "startTest":
                job.started(test)
            elif method == "stopTest":
                job.stopped(test)
            elif method != "addSubTest":
                job.judged(test, OUTCOMES[method], described(details))
            elif text := described(details):
                job.judged(test, "failed", text)
        return plain(result, test, *details, **keywords)

    for method in ("startTest", "stopTest", "addSubTest", *OUTCOMES):
        around(unittest.TestResult, method, partial(hear, method))
