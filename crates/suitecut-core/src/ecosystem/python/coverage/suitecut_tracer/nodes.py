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
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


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
    return of_tracer("counts", at)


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


def of_tracer(name: str, at: dict[str, Any]) -> ast.expr:
    return ast.Attribute(ast.Constant(TRACER, **at), name, LOAD, **at)


def importing(body: list[ast.stmt]) -> ast.stmt:
    """`with tracer.recorder.importing(): body`"""
    at = before(body[0])
    call = ast.Call(ast.Attribute(of_tracer("recorder", at), "importing", LOAD, **at), [], [], **at)
    return ast.With([ast.withitem(call, None)], body, **at)


def meeting(method: Any) -> list[ast.stmt]:
    """`if id(type(self)) not in tracer.classes: tracer.meet(type(self))`, or the same for a class that it is given."""
    parameters = method.args.posonlyargs + method.args.args
    decorators = list(map(callee, method.decorator_list))
    if not parameters or "staticmethod" in decorators:
        return []
    at = before(method.body[preamble(method.body)])
    subject: ast.expr = ast.Name(parameters[0].arg, LOAD, **at)
    if parameters[0].arg == "self" and "classmethod" not in decorators:
        subject = ast.Call(of_tracer("type_of", at), [subject], [], **at)
    identity = ast.Call(of_tracer("id_of", at), [subject], [], **at)
    is_new = ast.Compare(identity, [ast.NotIn()], [of_tracer("classes", at)], **at)
    return [ast.If(is_new, [ast.Expr(ast.Call(of_tracer("meet", at), [subject], [], **at), **at)], [], **at)]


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


def callee(node: ast.expr) -> str:
    """The last name of a decorator or of what is called, with or without arguments."""
    while isinstance(node, ast.Call):
        node = node.func
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")
