"""Gives probed code to those who load the project's modules: `import`, `runpy`, pytest, and the interpreter itself.

Where that fails, the plain code runs, so that errors are Python's own, and `auditing.py` notices it.
"""

from __future__ import annotations

import _frozen_importlib_external as importing
import builtins
import sys

from . import compiling, system
from .system import Real
from .tracer import tracer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

plain_get_code = importing.SourceLoader.get_code
plain_source_to_code = importing.SourceLoader.source_to_code
plain_find_spec = importing.FileFinder.find_spec


def code_of(name: str, variant: str = "", rewrite: Any = None) -> CodeType | None:
    """The probed code of a file, if it is the project's."""
    path = system.project_path(name)
    if path is None:
        return None
    try:
        source = system.read_file(path)
        return compiling.probed(source, name, path, variant, rewrite and (lambda tree: rewrite(tree, source)))
    except Exception:
        return None


def compile_with_probes(source: Any, name: Any, mode: str, *rest: Any, **keywords: Any) -> Any:
    """Stands in for `compile` where the result is run at once, and never saved."""
    flags = rest[0] if rest else keywords.get("flags", 0)
    path = system.project_path(name) if mode == "exec" and not flags else None
    if path is not None:
        try:
            return compiling.numbered(path, *compiling.with_probes(source, system.decoded(name)))
        except Exception:
            pass
    return Real.compile(source, name, mode, *rest, **keywords)


@system.hidden
def get_code(loader: Any, module: str) -> Any:
    adapt_loaded_modules()
    name = loader.get_filename(module)
    if type(loader).source_to_code is plain_source_to_code and type(loader).get_data is importing.FileLoader.get_data:
        return code_of(name) or plain_get_code(loader, module)
    if system.project_path(name) is None:
        return plain_get_code(loader, module)
    # This loader changes the code, as typeguard's does. Probes go into what it hands to the compiler.
    earlier = builtins.compile
    builtins.compile = compile_with_probes  # type: ignore[assignment]
    try:
        return loader.source_to_code(loader.get_data(name), name)
    finally:
        builtins.compile = earlier


@system.hidden
def find_spec(finder: Any, module: str, target: Any = None) -> Any:
    """A module that is not in one of the project's folders, or not installed, may be found there tomorrow."""
    spec = plain_find_spec(finder, module, target)
    is_package_folder = finder.path.endswith("-packages")
    if spec is None and is_package_folder:
        for ending in ("", ".py", importing.EXTENSION_SUFFIXES[0]):
            tracer.recorder.note("sought", f"{finder.path}/{module}{ending}", shared=True)
    elif (spec is None or spec.loader is None) and finder.path.startswith(system.ROOT):
        stem = system.absolute(f"{finder.path}/{module.rpartition('.')[2]}")
        if system.is_in_project(stem):
            tracer.recorder.note("sought", f"{stem}.py", shared=True)
            tracer.recorder.note("sought", f"{stem}/__init__.py", shared=True)
    return spec


def run_script(name: str) -> None:
    """Runs `python script.py` in the place of the interpreter, which would compile it out of our reach."""
    code = code_of(name)
    if code is None:
        return
    main = vars(sys.modules["__main__"])
    main.update(__file__=name, __loader__=importing.SourceFileLoader("__main__", name))
    if sys.version_info < (3, 15):
        main["__cached__"] = None
    try:
        exec(code, main)
    except SystemExit:
        raise
    except BaseException as error:
        if error.__traceback__ is not None:
            error.__traceback__ = error.__traceback__.tb_next
        sys.excepthook(type(error), error, error.__traceback__)
        if isinstance(error, KeyboardInterrupt):
            die_of_interrupt()
        raise SystemExit(1) from None
    raise SystemExit


def die_of_interrupt() -> None:
    """As Python does when nothing catches the interrupt."""
    import _signal
    import atexit

    atexit._run_exitfuncs()
    sys.stdout.flush()
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    _signal.raise_signal(_signal.SIGINT)


def adapt_pytest(rewriting: Any) -> None:
    """pytest rewrites the assertions of test modules, and first asks for what it saved of that."""
    read_saved = rewriting._read_pyc

    def read_probed(path: Any, *rest: Any) -> Any:
        config = sys._getframe(1).f_locals["self"].config
        variant = f"{sys.modules['_pytest'].__version__} {config.getini('enable_assertion_pass_hook')}"
        code = code_of(str(path), variant, lambda tree, text: rewriting.rewrite_asserts(tree, text, str(path), config))
        return code or read_saved(path, *rest)

    rewriting._read_pyc = read_probed


def adapt_runpy(runpy: Any) -> None:
    runpy.compile = compile_with_probes


def adapt_functools(functools: Any) -> None:
    """For a cache that `memos.py` cannot tell by its name, or that is made in another module than its function."""
    make_cache = functools._lru_cache_wrapper

    def make_watched_cache(function: Any, *rest: Any) -> Any:
        @system.hidden
        def fill(*arguments: Any, **keywords: Any) -> Any:
            with tracer.recorder.cached():
                return function(*arguments, **keywords)

        return make_cache(fill if needs_watching(function) else function, *rest)

    # Only `lru_cache` gets to see this, since libraries ask whether something is an instance of the real class.
    names = {**vars(functools), "_lru_cache_wrapper": make_watched_cache}
    plain = functools.lru_cache
    functools.lru_cache = type(plain)(plain.__code__, names, plain.__name__, plain.__defaults__)
    functools.lru_cache.__doc__ = plain.__doc__


def needs_watching(function: Any) -> bool:
    """Whether a cached function is the project's and has no fill yet, or is cached by the project's code."""
    code = getattr(function, "__code__", None)
    if isinstance(code, compiling.CodeType) and compiling.has_probes(code):
        return "cached" not in code.co_names
    caller: Any = sys._getframe(2)
    while caller.f_globals.get("__name__") == "functools" and caller.f_back:
        caller = caller.f_back
    return compiling.has_probes(caller.f_code)


# Each is applied at the first import after its module has been loaded, and before `runpy` compiles a file.
adaptations: dict[str, Callable[[Any], None]] = {
    "_pytest.assertion.rewrite": adapt_pytest,
    "functools": adapt_functools,
    "runpy": adapt_runpy,
}


def adapt_loaded_modules() -> None:
    for name in list(adaptations):
        module = sys.modules.get(name)
        if module is not None and not getattr(module.__spec__, "_initializing", False):
            adaptations.pop(name, lambda _: None)(module)


def install() -> None:
    importing.SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]
    importing.FileFinder.find_spec = find_spec  # type: ignore[assignment, method-assign]
    adapt_loaded_modules()
