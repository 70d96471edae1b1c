"""Says what is installed for this interpreter, and what its compiler makes of some files. It imports none of them.

The arguments are the file for the answer, and the files to compile.
"""

from __future__ import annotations

import hashlib
import json
import os
import symtable
import sys
import warnings
from types import CodeType

CODE_FIELDS = (
    "co_argcount co_cellvars co_code co_exceptiontable co_flags co_freevars co_kwonlyargcount co_name co_names "
    "co_posonlyargcount co_varnames"
).split()


def fingerprint(code: CodeType, by_line: dict[int, str]) -> str:
    """A digest of a code object without its line table. Those of the functions in it are put into `by_line`."""
    constants = [fingerprint(it, by_line) if isinstance(it, CodeType) else ascii(it) for it in code.co_consts]
    fields = [getattr(code, field, None) for field in CODE_FIELDS]
    digest = hashlib.blake2b(ascii((fields, constants)).encode(), digest_size=16).hexdigest()
    if not code.co_name.startswith("<"):
        by_line[code.co_firstlineno] = digest
    return digest


def outer_names(table: symtable.SymbolTable, scopes: dict[int, dict[str, list[str]]]) -> set[str]:
    """The names that a scope takes from outside. The functions in it are put into `scopes`."""
    symbols = table.get_symbols()
    own = {symbol.get_name() for symbol in symbols if symbol.is_local() and not symbol.is_declared_global()}
    outer = {symbol.get_name() for symbol in symbols} - own
    for child in table.get_children():
        # A function sees past the class around it.
        outer |= outer_names(child, scopes) - (set() if isinstance(table, symtable.Class) else own)
    if isinstance(table, symtable.Function):
        # A lambda in a default lies on its function's line. Joining them can only make the function seem changed.
        scope = scopes.setdefault(table.get_lineno(), {"locals": [], "outer": []})
        scope["locals"] += own
        scope["outer"] += outer
    return outer


def compilation(path: str) -> dict[str, object]:
    with open(path, "rb") as file:
        source = file.read()
    functions: dict[int, str] = {}
    scopes: dict[int, dict[str, list[str]]] = {}
    try:
        whole = fingerprint(compile(source, "", "exec", dont_inherit=True, optimize=0), functions)
        outer_names(symtable.symtable(source, "", "exec"), scopes)  # type: ignore[arg-type, unused-ignore]
    except SyntaxError as error:
        return {"error": f"line {error.lineno}: {error.msg}"}
    except (ValueError, RecursionError, MemoryError) as error:
        return {"error": repr(error)}
    return {"whole": whole, "functions": functions, "scopes": scopes}


def is_editable(metadata: str) -> bool:
    try:
        with open(os.path.join(metadata, "direct_url.json"), "rb") as file:
            return bool(json.load(file)["dir_info"]["editable"])
    except (OSError, ValueError, KeyError):
        return False


def plugins(metadata: str) -> list[str]:
    """The entry points by which a package hooks into others. A package that is merely installed acts through these."""
    found, group = [], ""
    for line in lines_of(os.path.join(metadata, "entry_points.txt")):
        if line.startswith("["):
            group = line
        elif "=" in line and not group.endswith("_scripts]"):
            found.append(f"the entry point {group} {line}")
    return found


def lines_of(path: str) -> list[str]:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return [line.strip() for line in file]
    except OSError:
        return []


def standard_modules() -> list[str]:
    library = os.path.dirname(os.__file__)
    folders = filter(os.path.isdir, (library, os.path.join(library, "lib-dynload")))
    return [*sys.builtin_module_names, *(name.partition(".")[0] for folder in folders for name in os.listdir(folder))]


def describe(paths: list[str]) -> dict[str, object]:
    installed = ["Python " + sys.version.split()[0]]
    tools = installed.copy()
    editable: list[str] = []
    for folder in filter(os.path.isdir, sys.path):
        for entry in os.listdir(folder):
            name, extension = os.path.splitext(entry)
            if extension == ".pth" and not name.startswith("__editable__"):
                tools += [entry for line in lines_of(os.path.join(folder, entry)) if line.startswith("import")]
            elif extension in (".dist-info", ".egg-info") and "-" in name:
                tools += plugins(os.path.join(folder, entry))
                (editable if is_editable(os.path.join(folder, entry)) else installed).append(name)
    compilations = [compilation(path) for path in paths]
    packages = {"installed": installed, "tools": tools, "editable": editable, "standard": standard_modules()}
    return {**packages, "compilations": compilations}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with open(sys.argv[1], "w", encoding="ascii") as answer:
        answer.write(json.dumps(describe(sys.argv[2:])))
