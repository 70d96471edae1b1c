"""Finds the code that fills a cache or a lazy variable, and wraps it so that the recorder hears of it.

Such code runs in one test and serves later ones. A *fill* is the body of a function with a caching decorator, or the
stretch from where a function looks at a place outside itself to where, on some condition, it stores there.
"""

from __future__ import annotations

from . import nodes, places
from .nodes import ast
from .wrappers import Wrappers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .places import Place, Store

CONSTRUCTORS = ("__init__", "__post_init__")
# Python calls these until they have stored a value. The number is that of the parameter which then holds it.
FALLBACKS = {"__missing__": 0, "__getattr__": 0, "__get__": 1}
# Python compiles only 20 blocks within each other.
MOST_FILLS = 4


class Function:
    def __init__(self, node: Any) -> None:
        self.node = node
        self.statements = statements_in(node.body)
        self.declared: set[str] = set()
        self.globals: set[str] = set()
        fresh = {parameter.arg for parameter in (node.args.vararg, node.args.kwarg) if parameter}
        for statement in self.statements:
            if type(statement) in (ast.Global, ast.Nonlocal):
                self.declared.update(statement.names)
                self.globals.update(statement.names if type(statement) is ast.Global else ())
            fresh.update(places.new_containers(statement))
        fresh -= self.declared
        # By the statement that makes them.
        self.stores: dict[ast.stmt, list[Store]] = {}
        for statement in self.statements:
            stores = [store for store in places.stores_of(statement, self.declared) if store.place[0] not in fresh]
            if node.name in CONSTRUCTORS:
                stores = [store for store in stores if store.owner != ("self",)]
            if stores:
                self.stores[statement] = stores
        if self.stores:
            self.forget_what_is_restored()
        self.own_stores = [store for stores in self.stores.values() for store in stores]
        self.reads: dict[ast.stmt, list[Place]] = {}

    def forget_what_is_restored(self) -> None:
        """A place that is set again in a `finally`, or after a `yield`, was only lent."""
        late = {it for statement in self.statements for it in statements_in(getattr(statement, "finalbody", []))}
        if yields := [statement.lineno for statement in self.statements if is_yield(statement)]:
            late.update(statement for statement in self.stores if statement.lineno > max(yields))
        set_late = {store.place for it in self.stores if it in late for store in self.stores[it]}
        lent = set_late & {store.place for it in self.stores if it not in late for store in self.stores[it]}
        for stores in self.stores.values():
            stores[:] = [store for store in stores if store.place not in lent]

    def add_stores_of_callees(self, functions: dict[str, list[Function]]) -> None:
        """For `if not self.table: self.load()`."""
        for statement in self.statements:
            if type(statement) is ast.Expr and type(statement.value) is ast.Call:
                for callee in functions.get(nodes.callee(statement.value), ()):
                    self.stores.setdefault(statement, []).extend(callee.own_stores)

    def wrap_fills(self) -> None:
        by_place = {store.place: store for stores in self.stores.values() for store in stores}
        # Another function may ask whether a global is set.
        stores = [
            store
            for store in by_place.values()
            if self.is_global(store) or any(self.looks_at(statement, store.place) for statement in self.statements)
        ]
        body, start, site = self.node.body, nodes.preamble(self.node.body), self.node.lineno * MOST_FILLS
        if len(stores) <= MOST_FILLS or any(map(is_yield, self.statements)):
            for number, store in enumerate(stores):
                self.wrap(body, start, store, site + number)
            return
        rest = body[start:]
        for store in stores:
            self.announce_stores(rest, store, site)
            rest[:0] = consulting(store, rest[0])
        body[start:] = [nodes.within("fill", [ast.Constant(site, **nodes.before(rest[0]))], rest)]

    def is_global(self, store: Store) -> bool:
        return not store.owner and store.place[0] in self.globals

    def stores_to(self, statement: ast.stmt, place: Place) -> bool:
        return any(store.place == place for store in self.stores.get(statement, ()))

    def looks_at(self, statement: ast.stmt, place: Place) -> bool:
        if statement not in self.reads:
            self.reads[statement] = places.reads_of(statement)
        return any(places.overlap(read, place) for read in self.reads[statement])

    def wrap(self, block: list[ast.stmt], start: int, store: Store, site: int) -> None:
        """Wraps the least that lies between a look at the place and the last store to it."""
        within = {index: statements_in([block[index]]) for index in range(start, len(block))}
        storing = [index for index in within if any(self.stores_to(it, store.place) for it in within[index])]
        if not storing:
            return
        last = storing[-1]
        looking = (index for index in within if any(self.looks_at(it, store.place) for it in within[index]))
        first = next((index for index in looking if index <= last), None)
        if first is None:
            if self.is_global(store):
                self.wrap_stretch(block, start, last, store, site)
            return
        head: Any = block[first]
        if first < last or not nodes.blocks(head):
            if self.is_global(store) or any(map(is_conditional, statements_in(block[first : last + 1]))):
                # A test that only finds the value there should pay little, and share nothing.
                leaves = type(head) is ast.If and not head.orelse and type(head.body[-1]) is ast.Return
                self.wrap_stretch(block, first + (leaves and first not in storing), last, store, site)
                block[first:first] = consulting(store, head)
        elif self.looks_at(head, store.place) or hasattr(head, "handlers"):
            for inner in nodes.blocks(head):
                if inner is head.body and hasattr(head, "handlers"):
                    self.wrap(inner, 0, store, site)
                else:
                    self.wrap_stretch(inner, 0, len(inner) - 1, store, site)
            block[first:first] = consulting(store, head)
        else:
            for inner in nodes.blocks(head):
                self.wrap(inner, 0, store, site)

    def wrap_stretch(self, block: list[ast.stmt], first: int, last: int, store: Store, site: int) -> None:
        stretch = block[first : last + 1]
        if not any(self.stores_to(statement, store.place) for statement in statements_in(stretch)):
            return
        # While a generator waits, its caller's work would count as the fill's.
        for index in range(last, first - 1, -1):
            if any(map(is_yield, statements_in([block[index]]))):
                self.wrap_stretch(block, index + 1, last, store, site)
                for inner in nodes.blocks(block[index]):
                    self.wrap_stretch(inner, 0, len(inner) - 1, store, site)
                self.wrap_stretch(block, first, index - 1, store, site)
                return
        self.announce_stores(stretch, store, site)
        block[first : last + 1] = [nodes.within("fill", [ast.Constant(site, **nodes.before(stretch[0]))], stretch)]

    def announce_stores(self, block: list[ast.stmt], store: Store, site: int) -> None:
        for index, statement in reversed(list(enumerate(block))):
            if self.stores_to(statement, store.place):
                at = nodes.before(statement)
                block.insert(index, nodes.aside("keep", [ast.Constant(site, **at), *owner_of(store, at)], at))
            elif not isinstance(statement, nodes.DEFINITIONS):
                for inner in nodes.blocks(statement):
                    self.announce_stores(inner, store, site)

    def wrap_body(self, owner_at: int | None) -> None:
        """The result lasts as long as the parameter with this number, or else for good."""
        body, start = self.node.body, nodes.preamble(self.node.body)
        parameters = self.node.args.posonlyargs + self.node.args.args
        owner: list[ast.expr] = []
        if owner_at is not None and owner_at < len(parameters):
            owner = [ast.Name(parameters[owner_at].arg, nodes.LOAD, **nodes.before(self.node))]
        if body[start:]:
            body[start:] = [nodes.within("cached", owner, body[start:])]


def statements_in(block: list[ast.stmt]) -> list[Any]:
    """These statements and all within them that belong to the same function."""
    found = list(block)
    for statement in found:
        if not isinstance(statement, (*nodes.DEFINITIONS, nodes.Aside)):
            for inner in nodes.blocks(statement):
                found += inner
    return found


def is_yield(statement: ast.stmt) -> bool:
    return isinstance(getattr(statement, "value", None), (ast.Yield, ast.YieldFrom))


def is_conditional(statement: Any) -> bool:
    value = getattr(statement, "value", None)
    if type(value) is ast.Call:
        return nodes.callee(value) == "setdefault"
    is_ours = type(statement) is nodes.Aside
    return isinstance(statement, (ast.If, ast.Try, ast.While)) and not is_ours or type(value) in (ast.BoolOp, ast.IfExp)


def owner_of(store: Store, at: dict[str, Any]) -> list[ast.expr]:
    """The variable, and the names of attributes, which the recorder follows without running any property."""
    if store.owner in ((), ("globals",)):
        return []
    attributes: Any = store.owner[1:]
    return [ast.Name(store.owner[0], nodes.LOAD, **at), ast.Constant(attributes, **at)]


def consulting(store: Store, statement: ast.stmt) -> list[ast.stmt]:
    at = nodes.before(statement)
    owner = owner_of(store, at)
    return [nodes.aside("consult", owner, at)] if owner else []


def find_functions(block: list[ast.stmt], wrappers: Wrappers) -> list[Function]:
    functions = []
    for statement in statements_in(block):
        if isinstance(statement, nodes.DEFINITIONS) and not wrappers.compiles(statement):
            functions += [Function(statement)] if isinstance(statement, nodes.FUNCTIONS) else []
            functions += find_functions(statement.body, wrappers)
    return functions


def wrap_fills(module: ast.Module, wrappers: Wrappers) -> None:
    functions = find_functions(module.body, wrappers)
    storing: dict[str, list[Function]] = {}
    for function in functions:
        if function.own_stores:
            storing.setdefault(function.node.name, []).append(function)
    for function in functions:
        if cache := wrappers.cache_of(function.node):
            function.wrap_body(0 if "prop" in cache or "attr" in cache or cache == "reify" else None)
        elif function.node.name in FALLBACKS and function.own_stores:
            function.wrap_body(FALLBACKS[function.node.name] if function.node not in module.body else None)
        else:
            function.add_stores_of_callees(storing)
            function.wrap_fills()
