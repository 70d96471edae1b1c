"""Gives probed code to those who load the project's modules: `import`, `runpy`, `exec` and pytest.

Where that fails, the plain code runs, so that errors are Python's own, and `auditing.py` notices it.
"""

from __future__ import annotations

import _frozen_importlib_external as importing
import builtins
import sys

import suitecut_copies

from . import compiling, system
from .frameless import Frameless, partial
from .system import Real
from .tracer import tracer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

    from .frameless import Steps

# `compile` takes this flag over from its caller.
FUTURE_ANNOTATIONS = 0x1000000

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
        if system.is_copy(name):
            for copy, original in list(suitecut_copies.known.items()):
                tracer.recorder.note("copy", f"{copy}\n{original}")
            # A build may write other code into it.
            if system.read_file(name) != source:
                return None
        return compiling.probed(source, name, path, variant, rewrite and (lambda tree: rewrite(tree, source)))
    except Exception:
        return None


def compile_probed(source: Any, filename: Any, mode: str, *rest: Any, **keywords: Any) -> Steps:
    """Stands in for `compile` where the result is run at once, and never saved."""
    flags = rest[0] if rest else keywords.get("flags", 0)
    path = system.project_path(filename) if mode == "exec" and not flags else None
    if path is not None:
        try:
            return compiling.numbered(path, *compiling.with_probes(source, system.decoded(filename)))
        except Exception:
            pass
    return (yield partial(Real.compile, source, filename, mode, *rest, **keywords))


compile_with_probes = Frameless(Real.compile, compile_probed)


def exec_probed(*arguments: Any, **keywords: Any) -> Steps:
    """Stands in for `exec`, with which frameworks load a file of settings."""
    if arguments and type(arguments[0]) is compiling.CodeType:
        arguments = (probed_twin(arguments[0]) or arguments[0], *arguments[1:])
    return (yield partial(Real.exec, *arguments, **keywords))


def probed_twin(code: CodeType) -> CodeType | None:
    """The same code with probes, if it has none and is just what one of the project's files compiles to."""
    name, flags = code.co_filename, code.co_flags & FUTURE_ANNOTATIONS
    path = system.project_path(name) if name.endswith(".py") and not compiling.has_probes(code) else None
    if path is None:
        return None
    try:
        source = system.read_file(name)
        if Real.compile(source, name, "exec", flags, dont_inherit=True) != code:
            return None
        return compiling.numbered(path, *compiling.with_probes(source, name, flags=flags))
    except Exception:
        return None


def get_code(loader: Any, fullname: str) -> Steps:
    adapt_loaded_modules()
    name = loader.get_filename(fullname)
    plainly = partial(plain_get_code, loader, fullname)
    if type(loader).source_to_code is plain_source_to_code and type(loader).get_data is importing.FileLoader.get_data:
        return code_of(name) or (yield plainly)
    if system.project_path(name) is None:
        return (yield plainly)
    # This loader changes the code, as typeguard's does. Probes go into what it hands to the compiler.
    earlier = builtins.compile
    builtins.compile = compile_with_probes
    try:
        return (yield partial(loader.source_to_code, loader.get_data(name), name))
    finally:
        builtins.compile = earlier


def find_spec(finder: Any, fullname: str, target: Any = None) -> Steps:
    """A module that is not in one of the project's folders, or not installed, may be found there tomorrow."""
    spec = yield partial(plain_find_spec, finder, fullname, target)
    is_package_folder = finder.path.endswith("-packages")
    if spec is None and is_package_folder:
        for ending in ("", ".py", importing.EXTENSION_SUFFIXES[0]):
            tracer.recorder.note("sought", f"{finder.path}/{fullname}{ending}", shared=True)
    elif (spec is None or spec.loader is None) and finder.path.startswith(system.ROOT):
        stem = system.absolute(f"{finder.path}/{fullname.rpartition('.')[2]}")
        if system.is_in_project(stem):
            tracer.recorder.note("sought", f"{stem}.py", shared=True)
            tracer.recorder.note("sought", f"{stem}/__init__.py", shared=True)
    return spec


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


def adapt_django(cached: Any) -> None:
    """Django reads a template once. Each test that gets it from memory counts as reading it, and no other does."""
    plain = cached.Loader.get_template

    def get_template(*arguments: Any, **keywords: Any) -> Steps:
        template = yield partial(plain, *arguments, **keywords)
        if path := system.project_path(template.origin.name):
            for spelling in (path, system.source_of(system.absolute(template.origin.name))):
                tracer.recorder.note("opened", spelling)
        return template

    cached.Loader.get_template = Frameless(plain, get_template)


# Each is applied at the first import after its module has been loaded, and before `runpy` compiles a file.
adaptations: dict[str, Callable[[Any], None]] = {
    "_pytest.assertion.rewrite": adapt_pytest,
    "django.template.loaders.cached": adapt_django,
    "runpy": adapt_runpy,
}


def adapt_loaded_modules() -> None:
    for name in list(adaptations):
        module = sys.modules.get(name)
        if module is not None and not getattr(module.__spec__, "_initializing", False):
            adaptations.pop(name, lambda _: None)(module)


def install() -> None:
    importing.SourceFileLoader.get_code = Frameless(plain_get_code, get_code)  # type: ignore[method-assign]
    importing.FileFinder.find_spec = Frameless(plain_find_spec, find_spec)  # type: ignore[method-assign]
    # Each stand-in between two imports would count against the limit of recursion.
    vars(importing)["exec"] = Real.exec
    builtins.exec = Frameless(Real.exec, exec_probed)
    adapt_loaded_modules()
