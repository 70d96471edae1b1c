"""Lists, runs and measures the tests of any command that ends in unittest, such as Django's `manage.py test`.

unittest has no plugins. So this is loaded as Python starts, and waits in the methods that every runner goes through.
The first process to look for tests or to run them claims the job, and those that it starts are left alone.
"""

from __future__ import annotations

import os
import unittest
from typing import Any

from suitecut_link import exchange

from .jobs import Job, Listing, Running, Serving
from .results import follow_results
from .wrapping import around


class Claim:
    job: Job | None = None
    is_tried = False
    has_run = False


def job() -> Job | None:
    if not Claim.is_tried:
        Claim.is_tried = True
        try:
            os.close(os.open(f"{exchange.FOLDER}/claimed", os.O_CREAT | os.O_EXCL))
        except FileExistsError:
            return None
        Claim.job = new_job()
        follow_results(Claim.job)
    return Claim.job if Claim.job and Claim.job.process == os.getpid() and not Claim.has_run else None


def new_job() -> Job:
    if exchange.REQUEST["job"] == "measure":
        from .measuring import Measuring

        return Measuring()
    return {"list": Listing, "run": Running, "serve": Serving}[exchange.REQUEST["job"]]()


def find_tests(plain: Any, loader: Any, path: str, *rest: Any, **keywords: Any) -> Any:
    if (ours := job()) is None:
        return plain(loader, path, *rest, **keywords)
    return (None, False) if ours.spares(path) else ours.look_at(path, lambda: plain(loader, path, *rest, **keywords))


def load_module(plain: Any, loader: Any, module: Any, *rest: Any, **keywords: Any) -> Any:
    suite = plain(loader, module, *rest, **keywords)
    if ours := job():
        ours.found_in(getattr(module, "__file__", None), suite)
    return suite


def prepare(suite: Any) -> None:
    if ours := job():
        Claim.has_run = True
        ours.prepare(suite)


def run_by_runner(plain: Any, runner: Any, suite: Any) -> Any:
    """Django's suite for `--parallel` passes over the method below."""
    prepare(suite)
    return plain(runner, suite)


def run_suite(plain: Any, suite: Any, *rest: Any, **keywords: Any) -> Any:
    prepare(suite)
    return plain(suite, *rest, **keywords)


def install() -> None:
    if exchange.REQUEST["job"] == "run":
        exchange.send("began")
    around(unittest.TestLoader, "_find_test_path", find_tests)
    around(unittest.TestLoader, "loadTestsFromModule", load_module)
    around(unittest.TextTestRunner, "run", run_by_runner)
    around(unittest.TestSuite, "run", run_suite)
