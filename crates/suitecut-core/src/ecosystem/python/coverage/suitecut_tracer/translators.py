"""Finds the functions that Numba and its kin translate from their bytecode. They would refuse a probe."""

from __future__ import annotations

from .nodes import DEFINITIONS, ast, blocks, callee

TRANSLATORS = {"jit", "njit", "cfunc", "guvectorize", "vectorize", "stencil", "jitclass", "register_jitable"}


class Translated:
    """Finds both `@jit` before a definition and `jit(name)` in an assignment."""

    def __init__(self, module: ast.Module) -> None:
        self.names: set[str] = set()
        self.search(module.body)

    def search(self, block: list[ast.stmt]) -> None:
        for statement in block:
            value = getattr(statement, "value", None)
            if isinstance(value, ast.Call) and value.args and callee(value) in TRANSLATORS:
                self.names.add(callee(value.args[0]))
            for inner in blocks(statement):
                self.search(inner)

    def __contains__(self, definition: ast.stmt) -> bool:
        if not isinstance(definition, DEFINITIONS):
            return False
        return definition.name in self.names or not TRANSLATORS.isdisjoint(map(callee, definition.decorator_list))
