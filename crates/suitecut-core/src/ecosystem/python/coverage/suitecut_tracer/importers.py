"""Only the first import of a module runs it, but every scope that imports it relies on that run."""

from __future__ import annotations

import builtins
import importlib
import sys
from typing import TYPE_CHECKING, Any

from .frameless import Frameless, caller, partial
from .packages import Imports
from .scopes import Scopes

if TYPE_CHECKING:
    from .frameless import Steps


def in_full(name: str, package: Any, level: int) -> str:
    if not level or not isinstance(package, str):
        return name
    return f"{package.rsplit('.', level - 1)[0]}.{name}".rstrip(".")


def follow(scopes: Scopes) -> None:
    imports = Imports(scopes)
    plain_import, plain_import_module = builtins.__import__, importlib.import_module

    def __import__(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Steps:
        full_name = in_full(str(name), globals.get("__package__") if type(globals) is dict else None, level)
        imports.begin(full_name)
        try:
            module = yield partial(plain_import, name, globals, locals, fromlist, level)
        finally:
            members = [member for it in fromlist or () if (member := f"{full_name}.{it}") in sys.modules]
            imports.end([full_name, *members], globals, locals is globals)
        if scopes.imports:
            full_name = getattr(module, "__name__", name) if level else name
            for member in fromlist or [""]:
                scopes.imported(f"{full_name}.{member}")
        return module

    def import_module(name: str, package: str | None = None) -> Steps:
        importer = getattr(caller(), "f_globals", None)
        full_name = in_full(str(name).lstrip("."), package, len(str(name)) - len(str(name).lstrip(".")))
        imports.begin(full_name)
        try:
            module = yield partial(plain_import_module, name, package)
        finally:
            imports.end([full_name], importer, is_at_top=False)
        scopes.imported(getattr(module, "__name__", name) if name.startswith(".") else name)
        return module

    builtins.__import__ = Frameless(plain_import, __import__)
    importlib.import_module = Frameless(plain_import_module, import_module)
