"""A pytest plugin that collects once, and then runs each request in a fork of itself.

Standard input is a socket. Each line that arrives is a request, {"tests": [...], "seconds": limit}. The answer is one
line that says how many of those tests passed in a row, and how the last one that ran ended. When the socket closes,
the fork and the server end.
"""

from __future__ import annotations

import builtins
import contextlib
import gc
import json
import os
import select
import signal
import time
from collections.abc import Iterator
from typing import Any, NoReturn

import pytest

MOST_OUTPUT = 1 << 20

channel = os.dup(0)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
reports: list[Any] = []


def send(file: int, message: dict[str, Any]) -> None:
    line = memoryview(json.dumps(message).encode() + b"\n")
    while line:
        line = line[os.write(file, line) :]


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Iterator[None]:
    if hasattr(early_config.known_args_namespace, "no_cov"):
        early_config.known_args_namespace.no_cov = True
        args.append("--no-cov")
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    config.option.maxfail = 0
    # Every other style parses each file in the traceback.
    config.option.tbstyle = "native"
    if hasattr(config.option, "numprocesses"):
        config.option.numprocesses = 0
        config.option.dist = "no"
    yield


def pytest_ignore_collect(collection_path: Any) -> bool | None:
    wanted = os.environ.get("SUITECUT_ONLY_MODULE")
    is_module = collection_path.suffix == ".py" and collection_path.name != "__init__.py"
    return True if wanted and is_module and collection_path.name != wanted else None


def pytest_runtest_logreport(report: Any) -> None:
    reports.append(report)


def outcome() -> str:
    if any(report.failed for report in reports):
        return "failed"
    # A skipped subtest has a context, and does not make its test a skipped one.
    return "skipped" if any(report.skipped and not hasattr(report, "context") for report in reports) else "passed"


def run_in_fork(session: Any, items: list[Any], results: int) -> NoReturn:
    """Runs tests until one does not pass, and writes a line for each."""
    try:
        os.setpgid(0, 0)
        os.close(channel)
        getattr(builtins, "_suitecut_attach", lambda: None)()
        if capture := session.config.pluginmanager.getplugin("capturemanager"):
            capture.read_global_capture()
        for place, item in enumerate(items):
            following = items[place + 1] if place + 1 < len(items) else None
            reports.clear()
            # A mutant that breaks the import of a test's module has made that test fail.
            if item is None:
                send(results, {"outcome": "failed", "output": ""})
                break
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            printed = reports[-1].capstdout + reports[-1].capstderr if reports and len(items) == 1 else ""
            send(results, {"outcome": outcome(), "output": printed[:MOST_OUTPUT].encode(errors="replace").decode()})
            if outcome() != "passed":
                break
    finally:
        os._exit(0)


def read_until_end(results: int, seconds: float) -> tuple[bytes, bool]:
    """What the fork wrote, and whether it ended in time. Each result gives the next test the whole limit."""
    written = bytearray()
    while (ready := select.select([results, channel], [], [], seconds)[0]) == [results]:
        if not (chunk := os.read(results, 1 << 16)):
            return bytes(written), True
        written += chunk
    return bytes(written), bool(ready)


def answer(session: Any, items: list[Any], seconds: float) -> dict[str, Any]:
    reading, writing = os.pipe()
    started = time.monotonic()
    fork = os.fork()
    if fork == 0:
        os.close(reading)
        run_in_fork(session, items, writing)
    os.close(writing)
    written, ended = read_until_end(reading, seconds)
    os.close(reading)
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(OSError):
            kill(fork, signal.SIGKILL)
    os.waitpid(fork, 0)

    results = [json.loads(line) for line in written.split(b"\n")[:-1]]
    passed = sum(result["outcome"] == "passed" for result in results)
    if passed == len(results) < len(items):
        results.append({"outcome": "crashed" if ended else "timeout", "output": ""})
    return {"passed": passed, "seconds": time.monotonic() - started, **results[-1]}


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> NoReturn:
    by_name = {item.nodeid: item for item in session.items}
    # A fork would otherwise copy each page that the collector of garbage looks at.
    gc.freeze()
    send(channel, {"collected": len(by_name)})
    with open(channel, "rb", closefd=False) as requests:
        for line in requests:
            request = json.loads(line)
            send(channel, answer(session, [by_name.get(name) for name in request["tests"]], request["seconds"]))
    os._exit(0)
