"""The places outside a function that its statements read and write, such as `self.table` or a global variable."""

from __future__ import annotations

from . import nodes
from .nodes import ast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    # A variable, and the attributes that lead on from it.
    Place = tuple[str, ...]

# Stands for an attribute whose name is a value, as in `getattr`.
ANY = "*"
ADDING_METHODS = {"setdefault", "update", "append", "appendleft", "add", "extend", "insert", "set", "put"}
NEW_CONTAINERS = {"dict", "list", "set", "defaultdict", "OrderedDict", "deque", "Counter", "bytearray", "sorted"}
DISPLAYS = (ast.Dict, ast.List, ast.Set, ast.DictComp, ast.ListComp, ast.SetComp)


def place_of(node: Any) -> Place:
    """An item is known by its container. Empty for an expression that is no place."""
    kind = type(node)
    if kind is ast.Name:
        return (node.id,)
    if kind is ast.Subscript:
        return place_of(node.value)
    if kind is ast.Attribute:
        holder = place_of(node.value)
        is_end = not holder or holder[-1] == ANY or type(node.value) is ast.Subscript
        return holder if is_end else (*holder, ANY if node.attr == "__dict__" else node.attr)
    if kind is ast.Call:
        name = nodes.callee(node)
        if name == "globals":
            return ("globals", ANY)
        holder = place_of(node.args[0]) if node.args else ()
        if holder and name in ("vars", "getattr", "hasattr", "setattr", "__setattr__"):
            return (*holder, ANY)
        if holder and name == "type":
            return (*holder, "__class__")
    return ()


def overlap(read: Place, written: Place) -> bool:
    return len(read) >= len(written) and all(ANY in pair or pair[0] == pair[1] for pair in zip(read, written))


class Store:
    """A statement's writing to a place. The owner is the object that then holds the value, unless a variable does."""

    def __init__(self, place: Place, owner: Place) -> None:
        self.place = place
        self.owner = tuple(name for name in owner if name != ANY)


def targets_of(statement: Any) -> list[Any]:
    if type(statement) is ast.AnnAssign:
        return [statement.target] if statement.value else []
    targets = list(statement.targets) if type(statement) is ast.Assign else []
    for target in targets:
        targets += getattr(target, "elts", ())
    return targets


def stores_of(statement: Any, declared: set[str]) -> list[Store]:
    """`declared` has the function's `global` and `nonlocal` names."""
    stores = []
    for target in targets_of(statement):
        place = place_of(target)
        if type(target) is not ast.Name:
            stores.append(Store(place, place_of(target.value) if hasattr(target, "value") else ()))
        elif target.id in declared:
            stores.append(Store(place, ()))
    if type(statement) in (ast.Import, ast.ImportFrom):
        names = (alias.asname or alias.name for alias in statement.names)
        stores += [Store((name,), ()) for name in names if name in declared]
    for value in arms_of(getattr(statement, "value", None)):
        if type(value) is ast.NamedExpr and value.target.id in declared:
            stores.append(Store((value.target.id,), ()))
        elif type(value) is ast.Call and nodes.callee(value) in ("setattr", "__setattr__"):
            stores.append(Store(place_of(value), place_of(value)))
        elif type(value) is ast.Call and type(value.func) is ast.Attribute and value.func.attr in ADDING_METHODS:
            stores.append(Store(place_of(value.func.value), place_of(value.func.value)))
    return [store for store in stores if store.place]


def arms_of(value: Any) -> list[Any]:
    if type(value) is ast.BoolOp:
        return [arm for operand in value.values for arm in arms_of(operand)]
    return arms_of(value.body) + arms_of(value.orelse) if type(value) is ast.IfExp else [value]


def new_containers(statement: Any) -> list[str]:
    """The variables that this statement binds to a container which no earlier call can have filled."""
    value = getattr(statement, "value", None)
    if isinstance(value, DISPLAYS) or (type(value) is ast.Call and nodes.callee(value) in NEW_CONTAINERS):
        targets = targets_of(statement)
        if len(targets) == 1 and type(targets[0]) is ast.Name:
            return [targets[0].id]
    return []


def reads_of(statement: Any) -> list[Place]:
    """What a statement reads, apart from the blocks within it and from the container that it adds to."""
    head = getattr(statement, "test", None) or getattr(statement, "value", None)
    if head is None:
        return []
    found = nodes.descendants(head)
    if type(head) is ast.Call and nodes.callee(head) in {*ADDING_METHODS, "setattr", "__setattr__"} - {"setdefault"}:
        found = [node for argument in head.args[-1:] for node in nodes.descendants(argument)]
    return [place for place in map(place_of, found) if place]
