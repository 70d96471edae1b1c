"""The pieces of syntax that are put into a module."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from typing import Any
else:
    # `ast` would load much of the standard library into every subprocess.
    import _ast as ast

__all__ = ["ast"]

# Constants that stand for the tracer and for a module's first probe. `loading.bind` replaces them in the compiled code,
# so that a module gains no name.
TRACER = "\0suitecut's tracer"
FIRST_PROBE = 0x5C07 << 80
LOAD, STORE, ADD, OR, NOT = ast.Load(), ast.Store(), ast.Add(), ast.Or(), ast.Not()
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)


def first_line(node: Any) -> int:
    """The line at which a statement starts, with its decorators."""
    decorators = getattr(node, "decorator_list", None)
    return int(decorators[0].lineno if decorators else node.lineno)


def before(node: Any) -> dict[str, Any]:
    """An empty place on a node's first line, so that a debugger sees no further line."""
    line = first_line(node)
    return {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}


def around(node: Any) -> dict[str, Any]:
    return {name: getattr(node, name) for name in ("lineno", "end_lineno", "col_offset", "end_col_offset")}


def item(container: ast.expr, index: int, context: ast.expr_context, at: dict[str, Any]) -> ast.Subscript:
    key: Any = ast.Constant(index, **at)
    if sys.version_info < (3, 9):
        key = ast.Index(key)
    return ast.Subscript(container, key, context, **at)


def counts(at: dict[str, Any]) -> ast.expr:
    return ast.Attribute(ast.Constant(TRACER, **at), "counts", LOAD, **at)


def count(probe: int, at: dict[str, Any]) -> ast.stmt:
    """`tracer.counts[probe] += 1`. No probe calls Python code, so none meets the recursion limit."""
    return ast.AugAssign(item(counts(at), FIRST_PROBE + probe, STORE, at), ADD, ast.Constant(1, **at), **at)


def counting(probe: int, at: dict[str, Any]) -> ast.expr:
    """The same as an expression, whose value is None."""
    more = ast.BinOp(item(counts(at), FIRST_PROBE + probe, LOAD, at), ADD, ast.Constant(1, **at), **at)
    store = ast.Attribute(counts(at), "__setitem__", LOAD, **at)
    return ast.Call(store, [ast.Constant(FIRST_PROBE + probe, **at), more], [], **at)


def count_before(probe: int, value: ast.expr) -> ast.expr:
    return ast.BoolOp(OR, [counting(probe, before(value)), value], **around(value))


def count_after(probe: int, value: ast.expr) -> ast.expr:
    at = around(value)
    return item(ast.Tuple([value, counting(probe, at)], LOAD, **at), 0, LOAD, at)


def count_truth(if_true: int, if_false: int, test: ast.expr) -> ast.expr:
    """Only for a place where nothing but the truth of `test` matters."""
    at = around(test)
    return ast.IfExp(test, ast.UnaryOp(NOT, counting(if_true, at), **at), counting(if_false, at), **at)


def tell(method: str, arguments: list[ast.expr], at: dict[str, Any]) -> ast.expr:
    """`tracer.recorder.method(arguments)`"""
    recorder = ast.Attribute(ast.Constant(TRACER, **at), "recorder", LOAD, **at)
    return ast.Call(ast.Attribute(recorder, method, LOAD, **at), arguments, [], **at)


class Within(ast.With):
    """A `with` statement of ours, which is no line of the project."""


class Aside(ast.Try):
    """A statement of ours that needs no probes."""


def within(method: str, arguments: list[ast.expr], body: list[ast.stmt]) -> ast.stmt:
    at = before(body[0])
    return Within([ast.withitem(tell(method, arguments, at), None)], body, **at)


def aside(method: str, arguments: list[ast.expr], at: dict[str, Any]) -> ast.stmt:
    """A call that is left out if it names a variable that is not bound yet."""
    handler = ast.ExceptHandler(ast.Name("NameError", LOAD, **at), None, [ast.Pass(**at)], **at)
    return Aside([ast.Expr(tell(method, arguments, at), **at)], [handler], [], [], **at)


def is_text(statement: ast.stmt) -> bool:
    """A docstring, or another string by itself."""
    return type(statement) is ast.Expr and isinstance(getattr(statement.value, "value", None), str)


def preamble(body: list[ast.stmt]) -> int:
    """How many statements must stay first: a docstring, and imports from `__future__`."""
    length = 1 if body and is_text(body[0]) else 0
    while length < len(body) and getattr(body[length], "module", None) == "__future__":
        length += 1
    return length


def blocks(statement: Any) -> list[list[ast.stmt]]:
    """The lists of statements directly within a statement."""
    if not hasattr(statement, "body"):
        return [case.body for case in getattr(statement, "cases", ())]
    handlers = [handler.body for handler in getattr(statement, "handlers", ())]
    every = [statement.body, *handlers, getattr(statement, "orelse", []), getattr(statement, "finalbody", [])]
    return [block for block in every if block]


def descendants(root: ast.AST) -> list[Any]:
    """A node and all within it, except for what lies in functions and classes."""
    found: list[Any] = [root]
    for node in found:
        if not isinstance(node, DEFINITIONS):
            for field in node._fields:
                value = getattr(node, field, None)
                found.extend(it for it in (value if type(value) is list else [value]) if isinstance(it, ast.AST))
    return found


def callee(node: ast.expr) -> str:
    """The last name of a decorator or of what is called, with or without arguments."""
    while isinstance(node, ast.Call):
        node = node.func
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")
