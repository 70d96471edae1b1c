"""Records the line steps, calls and opened files of a project's Python code, scope by scope.

A scope is a stretch of work with one owner: a test, the set-up of a shared fixture, or the import of a module. A
scope that relies on the result of another "uses" it. Each finished scope is written as one line of JSON. This needs
only the standard library, so it also starts in the subprocesses of a test. Python 3.8 or later.
"""

from __future__ import annotations

import atexit
import itertools
import json
import linecache
import os
import re
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

ROOT = os.path.join(os.environ["SUITECUT_ROOT"], "")
HERE = os.path.dirname(__file__)
SUBPROCESSES = os.path.join(os.environ["SUITECUT_EXCHANGE"], "subprocesses")
SETTINGS = {name: os.environ[name] for name in ("SUITECUT_ROOT", "SUITECUT_EXCHANGE")}
OWNER = "SUITECUT_OWNER"

# A step is one integer: the file, the line before and the line reached. Line 0 is outside the function.
LINE_BITS = 24
CALL = (1 << LINE_BITS) - 1
FUNCTION, CACHED, MODULE, OTHER = range(4)
CO_OPTIMIZED = 1
CACHE_DECORATOR = re.compile(r"\s*@[\w.]*(cache(?!d_property)|memo)")
PYTHON = re.compile(r"(python|pypy)[\d.]*t?$")
CODE_FINDERS = {"importlib", "_frozen_importlib_external", "_pytest", "pluggy", "pkg_resources", "site"}
SOURCE_READERS = re.compile(r"<frozen |.*/(tokenize|linecache|_pytest/.*)\.py$")


class Scope:
    """What one stretch of work did. The work of a shared scope can matter to tests that do not use it."""

    numbers = itertools.count()

    def __init__(self, shared: bool) -> None:
        self.number = next(Scope.numbers)
        self.shared = shared
        self.steps: defaultdict[int, int] = defaultdict(int)
        self.opened: set[str] = set()
        self.uses: set[int] = set()
        self.tracer_lost = False
        self.cached: Scope | None = None


stack = [Scope(shared=True)]
steps = stack[0].steps
paths: list[str] = []
# For the `__file__` of a module: its part of a step, or -1 if it is not the project's.
file_bits: dict[str, int] = {}
# By id. Holding the code object keeps that id its own.
known_code: dict[int, tuple[int, int, CodeType]] = {}
imports: dict[str, Scope] = {}
sink = -1
in_subprocess = False
write = os.write


def emit(event: str, **fields: Any) -> None:
    data = (json.dumps({event: fields}) + "\n").encode()
    while data:
        data = data[write(sink, data) :]


def enter(scope: Scope) -> Scope:
    global steps
    stack.append(scope)
    steps = scope.steps
    return scope


def leave(scope: Scope) -> None:
    global steps
    # Threads can leave their scopes in any order.
    if scope in stack:
        stack.remove(scope)
    steps = stack[-1].steps


def report(scope: Scope) -> None:
    """Writes what the scope did since its last report."""
    if scope.cached:
        scope.uses.add(scope.cached.number)
        report(scope.cached)
    files: dict[str, dict[str, list[Any]]] = defaultdict(lambda: {"steps": [], "calls": []})
    for step, count in scope.steps.copy().items():
        file, before, line = files[paths[step >> 2 * LINE_BITS]], step >> LINE_BITS & CALL, step & CALL
        if before == CALL:
            file["calls"].append((line, count))
        else:
            file["steps"].append((before, line, count))
    opened, uses = list(scope.opened), list(scope.uses)
    scope.steps.clear()
    scope.opened.clear()
    emit(
        "scope", number=scope.number, shared=scope.shared, files=files, opened=opened, uses=uses, lost=scope.tracer_lost
    )


def is_in_project(path: str) -> bool:
    installed = "/site-packages/" in path[len(ROOT) - 1 :] or "/dist-packages/" in path[len(ROOT) - 1 :]
    return (path + "/").startswith(ROOT) and not installed and not path.startswith(HERE)


def number_file(name: str) -> int:
    path = os.path.realpath(name)
    file_bits[name] = -1
    if is_in_project(path) and os.path.isfile(path):
        paths.append(path)
        file_bits[name] = paths.index(path) << 2 * LINE_BITS
    return file_bits[name]


def describe(code: CodeType, module_file: str) -> tuple[int, int, CodeType]:
    # Bytecode that was cached in another copy of the project still names that copy.
    same_name = os.path.basename(code.co_filename) == os.path.basename(module_file)
    name = module_file if same_name else code.co_filename
    bits = file_bits[name] if name in file_bits else number_file(name)
    if code.co_name == "<module>":
        role = MODULE
    elif code.co_name.startswith("<") or not code.co_flags & CO_OPTIMIZED:
        role = OTHER
    else:
        lines = (linecache.getline(name, line) for line in itertools.count(code.co_firstlineno))
        decorators = itertools.takewhile(lambda line: line and not re.match(r"\s*(async\s+)?def\b", line), lines)
        role = CACHED if any(map(CACHE_DECORATOR.match, decorators)) else FUNCTION
    known_code[id(code)] = (bits, role, code)
    return bits, role, code


def scope_of_call(frame: FrameType, role: int) -> Scope | None:
    """Imports and cached functions run once and serve every later test, so they are not the current test's alone."""
    current = stack[-1]
    if in_subprocess or current is stack[0]:
        return None
    if role == CACHED:
        if current.shared:
            return None
        current.cached = current.cached or Scope(shared=True)
        return enter(current.cached)
    name = frame.f_globals.get("__name__", "__main__")
    if name == "__main__" or getattr(sys.modules.get(name), "__dict__", None) is not frame.f_globals:
        return None
    imports[name] = Scope(shared=True)
    current.uses.add(imports[name].number)
    return enter(imports[name])


def trace_call(frame: FrameType, _event: str, _argument: object) -> Callable[..., Any] | None:
    # Reading `f_code` raises an audit event, which is too slow for each call in each library.
    module_file = frame.f_globals.get("__file__") or frame.f_code.co_filename
    bits = file_bits.get(module_file)
    if (number_file(module_file) if bits is None else bits) < 0:
        return None
    code = frame.f_code
    bits, role, _ = known_code.get(id(code)) or describe(code, module_file)
    if bits < 0:
        return None
    scope = scope_of_call(frame, role) if role in (CACHED, MODULE) else None
    if role in (FUNCTION, CACHED):
        steps[bits | CALL << LINE_BITS | code.co_firstlineno] += 1
    before = bits | (frame.f_lineno or 0) << LINE_BITS

    def trace_line(frame: FrameType, event: str, _argument: object) -> Callable[..., Any] | None:
        nonlocal before
        if event == "line":
            line = frame.f_lineno or 0
            steps[before | line] += 1
            before = bits | line << LINE_BITS
        elif event == "return":
            # The end of a lambda or a comprehension is no way out of the statement around it.
            if role != OTHER:
                steps[before] += 1
            if scope:
                leave(scope)
                if role == MODULE:
                    report(scope)
        # This keeps the frame's tracer. Returning the function would tie it into a cycle for the garbage collector.
        return None

    return trace_line


def check_tracer() -> None:
    """A debugger or a RecursionError removes the tracer, and what ran since then is not known."""
    if sys.gettrace() is not trace_call:
        stack[-1].tracer_lost = True
        sys.settrace(trace_call)


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", "")).partition(".")[0]


def caller_outside(frame: FrameType | None, *packages: str) -> FrameType | None:
    """The first frame, from this one outwards, that belongs to none of these packages."""
    while frame is not None and package_of(frame) in packages:
        frame = frame.f_back
    return frame


def note_listing(name: object) -> None:
    """Python and pytest list folders to find code, which is followed by other means."""
    caller = caller_outside(sys._getframe(1).f_back, "pathlib", "glob", "os")
    if caller is not None and package_of(caller) not in CODE_FINDERS:
        note_opened("." if name is None else name, os.path.isdir)


def note_opened(name: object, exists: Callable[[str], bool] = os.path.isfile) -> None:
    if isinstance(name, (str, bytes, os.PathLike)):
        try:
            path = os.path.abspath(os.fsdecode(name))
        except OSError:  # The test has removed its working folder.
            return
        if not path.endswith(".pyc") and is_in_project(path) and exists(path):
            stack[-1].opened.add(path)


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.listdir", "os.scandir", "sqlite3.connect", "sys.settrace", "os.exec"):
        return
    if event == "sys.settrace":
        if threading.current_thread() is threading.main_thread() and sys.gettrace() is not trace_call:
            stack[-1].tracer_lost = True
    elif event == "os.exec":
        if in_subprocess:
            report_subprocess()
    elif event == "sqlite3.connect":
        note_opened(arguments[0])
    elif event != "open":
        note_listing(arguments[0])
    elif arguments[2] & os.O_ACCMODE != os.O_WRONLY:
        caller = caller_outside(sys._getframe().f_back, "pathlib")
        as_code = caller is None or SOURCE_READERS.match(caller.f_code.co_filename)
        is_pytest_cache = caller is not None and caller.f_globals.get("__name__") == "_pytest.cacheprovider"
        if not (is_pytest_cache or as_code and str(arguments[0]).endswith(".py")):
            note_opened(arguments[0])


def own_subprocesses(scope: Scope) -> None:
    """Subprocesses that start from now on count toward this scope."""
    global owner
    owner = os.environ[OWNER] = str(scope.number)


owner = os.environ.get(OWNER, "0")


def open_subprocess_file(pid: int) -> int:
    """The file of a subprocess ends in a line break only once that process has reported."""
    os.makedirs(os.path.join(SUBPROCESSES, owner), exist_ok=True)
    return os.open(os.path.join(SUBPROCESSES, owner, str(pid)), os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def follow_popen() -> None:
    """Keeps the tracer in subprocesses that are given an environment of their own."""
    execute = subprocess.Popen._execute_child  # type: ignore[attr-defined]

    def execute_traced(self: Any, *arguments: Any) -> None:
        command, executable, _, _, _, folder, given, *rest = arguments
        is_text = isinstance(command, (str, bytes, os.PathLike))
        words = [os.fsdecode(word) for word in ([command] if is_text else command)]
        is_python = bool(words and PYTHON.match(os.path.basename(words[0])))
        environment = dict(os.environ if given is None else given)
        if is_python or OWNER in environment or "PYTHONPATH" in environment:
            others = [entry for entry in os.fspath(environment.get("PYTHONPATH", "")).split(os.pathsep) if entry]
            search = os.pathsep.join([HERE, *(entry for entry in others if entry != HERE)])
            given = {**environment, **SETTINGS, OWNER: owner, "PYTHONPATH": search}
        execute(self, command if is_text else words, executable, *arguments[2:6], given, *rest)
        if is_python:
            os.close(open_subprocess_file(self.pid))
        else:
            # What another kind of program opens is out of sight, but its arguments tell some of it.
            for word in words[0].split() if is_text else words:
                note_opened(os.path.join(os.fsdecode(folder or ""), word))

    subprocess.Popen._execute_child = execute_traced  # type: ignore[attr-defined]


def report_subprocess() -> None:
    global sink
    check_tracer()
    # Opened only now, since a daemon closes the descriptors that it inherits.
    sink = open_subprocess_file(os.getpid())
    report(stack[0])
    os.close(sink)


def become_subprocess() -> None:
    """From here on, all that this process does counts toward the scope that started it."""
    global in_subprocess, steps
    stack[:] = [Scope(shared=False)]
    steps = stack[0].steps
    marker = open_subprocess_file(os.getpid())
    write(marker, b" ")
    os.close(marker)
    if in_subprocess:
        return
    in_subprocess = True
    exit_now = os._exit

    def report_and_exit(status: int) -> None:
        try:
            report_subprocess()
        finally:
            exit_now(status)

    def report_and_die(number: int, _frame: object) -> None:
        report_subprocess()
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)

    atexit.register(report_subprocess)
    os._exit = report_and_exit  # type: ignore[assignment]
    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, report_and_die)


def start() -> None:
    sys.settrace(trace_call)
    threading.settrace(trace_call)
    sys.addaudithook(audit)
    os.register_at_fork(after_in_child=become_subprocess)
    follow_popen()
