"""Tells by their names what a module's decorators do to its functions."""

from __future__ import annotations

from .nodes import DEFINITIONS, ast, blocks, callee

CACHING_WORDS = ("cache", "memo", "lazy", "once", "singleton", "reify", "defaultdict")
# Numba and its kin translate a function's bytecode, and would refuse a probe.
COMPILERS = {"jit", "njit", "cfunc", "guvectorize", "vectorize", "stencil", "jitclass", "register_jitable"}


class Wrappers:
    """Finds both `@wrap` before a definition and `wrap(name)` in an assignment."""

    def __init__(self, module: ast.Module) -> None:
        self.called_on: dict[str, list[str]] = {}
        self.search(module.body)

    def search(self, block: list[ast.stmt]) -> None:
        for statement in block:
            value = getattr(statement, "value", None)
            if isinstance(value, ast.Call) and value.args and isinstance(value.args[0], (ast.Name, ast.Attribute)):
                # A method of a cache, such as `cache.get(name)`, wraps nothing, and its own name says so.
                self.called_on.setdefault(callee(value.args[0]), []).append(callee(value))
            for inner in blocks(statement):
                self.search(inner)

    def of(self, definition: ast.stmt) -> list[str]:
        if not isinstance(definition, DEFINITIONS):
            return []
        return [*map(callee, definition.decorator_list), *self.called_on.get(definition.name, ())]

    def cache_of(self, definition: ast.stmt) -> str | None:
        names = (name.lower() for name in self.of(definition))
        return next((name for name in names if any(word in name for word in CACHING_WORDS)), None)

    def compiles(self, definition: ast.stmt) -> bool:
        return not COMPILERS.isdisjoint(self.of(definition))
