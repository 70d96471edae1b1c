"""The pytest plugin through which suitecut lists, runs and measures tests.

It reads `request.json` in the exchange folder and appends one line of JSON to `events.jsonl` for each thing that
happens. Tests are picked here and not on the command line, where one stale name stops the whole run.
"""

from __future__ import annotations

import builtins
import importlib
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from time import time
from typing import Any

import pytest
import suitecut_tracer as tracer

EXCHANGE = os.environ["SUITECUT_EXCHANGE"]
with open(os.path.join(EXCHANGE, "request.json"), encoding="utf-8") as request_file:
    REQUEST = json.load(request_file)
MEASURING = REQUEST["job"] == "measure"
WANTED_FILES = set(REQUEST["files"])

tracer.sink = os.open(os.path.join(EXCHANGE, "events.jsonl"), os.O_WRONLY | os.O_APPEND)
reports: list[Any] = []
# The shared fixtures that are set up now, by name. An overriding fixture has the name of the one that it builds on.
fixtures: defaultdict[str, dict[object, tracer.Scope]] = defaultdict(dict)
teardowns: dict[object, tracer.Scope] = {}


def note_import(name: str) -> None:
    while name and tracer.imports:
        if name in tracer.imports:
            tracer.stack[-1].uses.add(tracer.imports[name].number)
        name = name.rpartition(".")[0]


def follow_import_statements() -> None:
    """Only the first import of a module runs it, but every test that imports it relies on that run."""
    run_import = builtins.__import__

    def noting(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:  # noqa: A002
        __tracebackhide__ = True
        module = run_import(name, globals, locals, fromlist, level)
        if tracer.imports:
            full_name = getattr(module, "__name__", name) if level else name
            for member in fromlist or [""]:
                note_import(f"{full_name}.{member}")
        return module

    builtins.__import__ = noting


def follow_import_module() -> None:
    import_module = importlib.import_module

    def noting(name: str, package: str | None = None) -> Any:
        __tracebackhide__ = True
        module = import_module(name, package)
        note_import(getattr(module, "__name__", name))
        return module

    importlib.import_module = noting


if MEASURING:
    tracer.own_subprocesses(tracer.stack[0])
    follow_import_module()
    tracer.start()


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Iterator[None]:
    # pytest-cov would replace the tracer, and its thresholds mean nothing for a part of the suite.
    if hasattr(early_config.known_args_namespace, "no_cov"):
        early_config.known_args_namespace.no_cov = True
        args.append("--no-cov")
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    config.option.maxfail, config.option.continue_on_collection_errors = 0, True
    if hasattr(config.option, "numprocesses"):
        config.option.numprocesses, config.option.dist = 0, "no"
    yield


def pytest_ignore_collect(collection_path: Any) -> bool | None:
    # A measurement collects everything, so that what is imported before the first test is always the same.
    is_module = collection_path.suffix == ".py" and collection_path.name != "__init__.py"
    return True if REQUEST["job"] == "run" and is_module and str(collection_path) not in WANTED_FILES else None


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items: list[Any]) -> Iterator[None]:
    yield
    if REQUEST["job"] != "list":
        by_name = {item.nodeid: item for item in items}
        items[:] = [by_name[name] for name in REQUEST["tests"] if name in by_name]


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: Any) -> Iterator[None]:
    """A module that cannot be collected stands in for its tests, as one test that fails."""
    result: Any = yield
    if (report := result.get_result()).failed:
        name, output = report.nodeid or ".", plain(report.longreprtext)
        tracer.emit("uncollected", name=name, file=str(collector.path), output=output)


def plain(text: str) -> str:
    """The text without lone surrogates, which JSON readers refuse."""
    return text.encode(errors="replace").decode()


def pytest_collection_finish(session: Any) -> None:
    if REQUEST["job"] == "list":
        for item in session.items:
            # The text of a doctest is no code to anyone else.
            text = getattr(getattr(item, "dtest", None), "docstring", "")
            tracer.emit("listed", name=item.nodeid, file=str(item.path), text=plain(text))
    elif MEASURING:
        tracer.check_tracer()
        tracer.report(tracer.stack[0])
        follow_import_statements()


def begin(shared: bool) -> tracer.Scope:
    scope = tracer.enter(tracer.Scope(shared))
    tracer.own_subprocesses(scope)
    return scope


def end(scope: tracer.Scope) -> None:
    tracer.check_tracer()
    tracer.leave(scope)
    tracer.own_subprocesses(tracer.stack[-1])
    tracer.report(scope)


def use_fixtures(scope: tracer.Scope, names: Any) -> None:
    scope.uses.update(fixture.number for name in names for fixture in fixtures[name].values())


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Iterator[None]:
    if not MEASURING or fixturedef.scope == "function":
        yield
        return
    user = tracer.stack[-1]
    scope = begin(shared=False)
    user.uses.add(scope.number)
    use_fixtures(scope, fixturedef.argnames)
    yield
    end(scope)
    fixtures[fixturedef.argname][fixturedef] = scope
    # The last finalizer runs first. The tear-down belongs to no test, though pytest runs it within the last one.
    fixturedef.addfinalizer(lambda: teardowns.update({fixturedef: begin(shared=True)}))


def pytest_fixture_post_finalizer(fixturedef: Any) -> None:
    if fixturedef in teardowns:
        end(teardowns.pop(fixturedef))
        fixtures[fixturedef.argname].pop(fixturedef, None)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_teardown(item: Any) -> Iterator[None]:
    if MEASURING:
        # The request also knows the fixtures that the test asked for while it ran.
        use_fixtures(tracer.stack[-1], getattr(getattr(item, "_request", None) or item, "fixturenames", ()))
    yield


def pytest_runtest_logreport(report: Any) -> None:
    reports.append(report)


def outcome() -> str:
    if any(report.failed for report in reports):
        return "failed"
    # A skipped subtest has a context, and does not make its test a skipped one.
    if any(report.skipped and not hasattr(report, "context") for report in reports):
        return "skipped"
    return "passed" if any(report.when == "call" for report in reports) else "unknown"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: Any) -> Iterator[None]:
    if REQUEST["deadline"] and time() > REQUEST["deadline"]:
        pytest.exit("the time budget is spent", returncode=0)
    reports.clear()
    tracer.emit("started", name=item.nodeid)
    scope = begin(shared=False) if MEASURING else None
    result: Any = yield
    if scope:
        end(scope)
    if result.excinfo is None:
        printed = reports[-1].capstdout + reports[-1].capstderr if reports else ""
        output = printed + "".join(report.longreprtext for report in reports if report.failed)
        tracer.emit(
            "finished",
            name=item.nodeid,
            outcome=outcome(),
            seconds=sum(report.duration for report in reports if not hasattr(report, "context")),
            output=plain(output),
            scope=scope and scope.number,
        )


def pytest_unconfigure() -> None:
    if MEASURING:
        tracer.report(tracer.stack[0])
