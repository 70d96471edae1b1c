"""Makes a module's code with probes, keeps it for later runs, and gives its probes their numbers in this run."""

from __future__ import annotations

import _imp
import gc
import marshal
import sys

from . import ledger, nodes, system
from .nodes import ast
from .probes import Probes
from .system import Real
from .tracer import tracer
from .translators import Translated

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

    Rewrite = Callable[[ast.Module], object]
else:
    CodeType = type((lambda: None).__code__)

__all__ = ["CodeType", "has_probes", "numbered", "probed", "with_probes"]

# What the walk through a syntax tree may use, whatever limit a test has set.
DEPTH = 3000


def digest(data: bytes) -> str:
    return _imp.source_hash(0, data).hex()


def probed(source: bytes, name: str, path: str, variant: str = "", rewrite: Rewrite | None = None) -> CodeType:
    """`name` is what the code calls its file, and `path` where that lies. `variant` names the `rewrite`."""
    flavour = f"{sys.implementation.cache_tag} {sys.flags.optimize} {bool(variant)} {name}"
    entry = f"{system.CACHE}/{digest(flavour.encode(errors='replace'))}"
    stamp = f"{system.VERSION} {sys.version} {flavour} {variant} {digest(source)}"
    try:
        saved_stamp, saved = marshal.loads(system.read_file(entry))
        if saved_stamp == stamp:
            return numbered(path, *saved)
    except (OSError, EOFError, ValueError, TypeError):
        pass
    made = with_probes(source, name, rewrite)
    try:
        draft = f"{entry}.{Real.getpid()}.{id(made)}"
        system.append(draft, marshal.dumps((stamp, made)))
        Real.rename(draft, entry)
    except OSError:
        pass
    return numbered(path, *made)


def with_probes(source: Any, name: str, rewrite: Rewrite | None = None, flags: int = 0) -> tuple[CodeType, int, str]:
    """The code for a text or a syntax tree, the number of its probes, and their table."""
    limit, collects = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(limit + DEPTH)
    # The collector would go through the growing tree again and again.
    gc.disable()
    try:
        module: Any = Real.compile(source, name, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
        probes = Probes(Translated(module))
        probes.module(module)
        if rewrite:
            rewrite(module)
        return Real.compile(module, name, "exec", flags, dont_inherit=True), probes.count, probes.table()
    finally:
        sys.setrecursionlimit(limit)
        if collects:
            gc.enable()


def numbered(path: str, code: CodeType, count: int, table: str) -> CodeType:
    """The first process to load a module reserves numbers for its probes, and leaves the first in a link."""
    link = f"{system.EXCHANGE}/modules/{digest(f'{path} {table}'.encode(errors='replace'))}"
    try:
        first = int(Real.readlink(link))
    except FileNotFoundError:
        first = system.append(ledger.NUMBERING, bytes(count))
        system.send(f'{{"module":{{"path":{system.quoted(path)},"first":{first},"table":{table}}}}}')
        try:
            Real.symlink(str(first), link)
        except FileExistsError:
            pass
    if first + count > ledger.MOST_PROBES:
        raise OverflowError("there are too many probes")
    return bind(code, first - nodes.FIRST_PROBE, range(nodes.FIRST_PROBE, nodes.FIRST_PROBE + count))


def bind(code: CodeType, shift: int, probes: range) -> CodeType:
    constants = list(code.co_consts)
    for index, constant in enumerate(constants):
        kind = type(constant)
        if kind is int and constant in probes:
            constants[index] = constant + shift
        elif kind is CodeType:
            constants[index] = bind(constant, shift, probes)
        elif kind is str and constant == nodes.TRACER:
            constants[index] = tracer
    return code.replace(co_consts=tuple(constants))


def has_probes(code: CodeType) -> bool:
    return any(constant is tracer for constant in code.co_consts)
