"""Puts probes into the syntax tree of a module, and lists the lines, functions and branches that they stand for."""

from __future__ import annotations

from . import nodes
from .nodes import ast
from .translators import Translated

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NO_PROBE = -1
# The interpreter has nothing to run for these.
SILENT = (ast.Global, ast.Nonlocal)
LEAVES = {ast.Name, ast.Constant}
# Annotations, patterns and type parameters must stay as they are written.
EXPRESSION_FIELDS = (
    *("value", "func", "args", "keywords", "left", "right", "operand", "comparators", "values", "keys", "elts", "key"),
    *("elt", "slice", "lower", "upper", "step", "dims", "generators", "iter", "target", "targets", "exc", "cause"),
    *("items", "context_expr", "bases", "decorator_list", "defaults", "kw_defaults"),
)


class Probes:
    """`../table.rs` reads the table. An outcome's name holds no line number, so it outlasts an edit elsewhere."""

    def __init__(self, translated: Translated) -> None:
        self.translated = translated
        self.count = 0
        self.lines: list[list[int]] = []
        # A probe, a probe whose count is taken from it, a line, and the number of the outcome on that line.
        self.branches: list[list[int]] = []
        self.functions: list[str] = []
        self.conditions_by_line: dict[int, int] = {}
        self.namesakes: dict[str, int] = {}
        self.enclosing: list[str] = []
        self.is_in_class = False
        self.fields: dict[type, list[str]] = {}

    def table(self) -> str:
        functions = ",".join(self.functions)
        return f'{{"probes":{self.count},"lines":{self.lines},"branches":{self.branches},"functions":[{functions}]}}'

    def new(self, *lines: int) -> int:
        for line in lines:
            self.lines.append([self.count, line])
        self.count += 1
        return self.count - 1

    def decision(self, line: int, taken: int, passed: int, less: int = NO_PROBE, first_outcome: int = 0) -> None:
        self.branches += [[taken, NO_PROBE, line, first_outcome], [passed, less, line, first_outcome + 1]]

    def condition_outcomes(self, line: int, taken: int, passed: int, less: int = NO_PROBE) -> None:
        """The outcomes 0 and 1 of a line are its statement's."""
        self.conditions_by_line[line] = self.conditions_by_line.get(line, 0) + 1
        self.decision(line, taken, passed, less, 2 * self.conditions_by_line[line])

    def module(self, module: ast.Module) -> None:
        start = nodes.preamble(module.body)
        kept, rest = module.body[:start], module.body[start:]
        lines = [statement.lineno for statement in kept if not nodes.is_text(statement)]
        # An import must leave a trace, also that of an empty module.
        if not lines and all(map(is_silent, rest)):
            lines = [1]
        at = nodes.before(rest[0] if rest else ast.Pass(lineno=1))
        entry = nodes.count(self.new(*lines), at)
        if rest:
            self.block(rest, rest[0])
        module.body = [*kept, nodes.importing([entry, *rest])]

    def block(self, block: list[ast.stmt], parent: Any, start: int = 0) -> int:
        """Probes the statements from `start` on, and gives the probe that counts how often the block is entered."""
        statements = block[start:]
        del block[start:]
        entry = self.count
        if not statements or is_silent(statements[0]):
            block.append(nodes.count(self.new(), nodes.before(statements[0] if statements else parent)))
        for statement in statements:
            if not is_silent(statement):
                decorators = [decorator.lineno for decorator in getattr(statement, "decorator_list", ())]
                probe = self.new(*decorators, statement.lineno)
                block.append(nodes.count(probe, nodes.before(statement)))
                self.statement(statement, probe)
            block.append(statement)
        return entry

    def statement(self, node: Any, probe: int) -> None:
        kind = type(node)
        if kind is ast.Assert:
            # pytest words its messages after the expression.
            return
        if kind in (ast.If, ast.While):
            node.test = self.condition(node.test)
        elif kind.__name__ != "TypeAlias":
            self.children(node)
        if kind in (ast.If, ast.While, ast.For, ast.AsyncFor):
            entered = self.block(node.body, node)
            self.decision(node.lineno, entered, self.block(node.orelse, node))
            if kind is not ast.If:
                self.lines.append([entered, node.lineno])
        elif kind in nodes.DEFINITIONS:
            self.definition(node, probe)
        elif kind in (ast.With, ast.AsyncWith):
            self.block(node.body, node)
        elif hasattr(node, "handlers"):
            self.attempt(node)
        elif hasattr(node, "cases"):
            self.match(node)

    def definition(self, node: Any, probe: int) -> None:
        if node in self.translated:
            # Nobody sees who runs this code, so it counts as run where it is defined.
            self.lines += [[probe, line] for line in range(node.lineno + 1, node.end_lineno + 1)]
            return
        is_method, self.is_in_class = self.is_in_class, type(node) is ast.ClassDef
        self.enclosing.append(node.name)
        if type(node) is not ast.ClassDef:
            # Overloads, and the getter and setter of a property, share a name.
            name = ".".join(self.enclosing)
            self.namesakes[name] = self.namesakes.get(name, 0) + 1
            name += f"#{self.namesakes[name]}" if self.namesakes[name] > 1 else ""
            self.functions.append(f'[{self.count},"{name}",{nodes.first_line(node)},{node.end_lineno}]')
        self.block(node.body, node.body[0], nodes.preamble(node.body))
        self.enclosing.pop()
        if is_method and not self.is_in_class:
            start = nodes.preamble(node.body)
            node.body[start:start] = nodes.meeting(node)
        self.is_in_class = is_method

    def attempt(self, node: Any) -> None:
        self.block(node.body, node)
        for handler in node.handlers:
            if handler.type is None:
                self.lines.append([self.block(handler.body, handler), handler.lineno])
                continue
            tried = self.new(handler.lineno)
            handler.type = nodes.count_before(tried, self.expression(handler.type))
            entered = self.block(handler.body, handler)
            self.decision(handler.lineno, entered, tried, less=entered)
        for block in (node.orelse, node.finalbody):
            if block:
                self.block(block, node)

    def match(self, node: Any) -> None:
        """A pattern can hold no probe, so each case follows one of ours, which counts and never matches."""
        node.subject = self.expression(node.subject)
        cases = []
        for case in node.cases:
            line, at = case.pattern.lineno, nodes.before(case.pattern)
            tried = self.new(line)
            cases += [ast.match_case(ast.MatchAs(None, None, **at), nodes.counting(tried, at), [ast.Pass(**at)]), case]
            if case.guard:
                case.guard = self.condition(case.guard)
            entered = self.block(case.body, case.pattern)
            self.decision(line, entered, tried, less=entered)
        node.cases = cases

    def children(self, node: Any) -> None:
        kind = type(node)
        if kind not in self.fields:
            self.fields[kind] = [field for field in kind._fields if field in EXPRESSION_FIELDS]
        for field in self.fields[kind]:
            value = getattr(node, field)
            if type(value) is list:
                for index, child in enumerate(value):
                    if type(child) not in LEAVES and child is not None:
                        value[index] = self.expression(child)
            elif type(value) not in LEAVES and value is not None:
                setattr(node, field, self.expression(value))

    def expression(self, node: Any) -> Any:
        kind = type(node)
        if kind in LEAVES or kind is ast.arg:
            return node
        if kind is ast.BoolOp:
            return self.short_circuit(node)
        if kind is ast.IfExp:
            taken, passed = self.new(), self.new()
            self.condition_outcomes(node.test.lineno, taken, passed)
            node.test = self.condition(node.test)
            node.body = nodes.count_before(taken, self.expression(node.body))
            node.orelse = nodes.count_before(passed, self.expression(node.orelse))
            return node
        self.children(node)
        if kind is ast.comprehension:
            node.ifs = [self.operand(test) for test in node.ifs]
        elif kind is ast.Lambda:
            node.body = nodes.count_before(self.new(node.body.lineno), self.expression(node.body))
        elif kind is ast.GeneratorExp:
            # Like a lambda, it may run long after its statement.
            node.generators[0].ifs.insert(0, self.passing(node.elt))
        return node

    def passing(self, node: ast.expr) -> ast.expr:
        at = nodes.before(node)
        return ast.UnaryOp(nodes.NOT, nodes.counting(self.new(node.lineno), at), **at)

    def short_circuit(self, node: ast.BoolOp) -> ast.expr:
        """For an `and` or `or` whose value is used. An operand decided if it ended and the next one did not begin."""
        values = [self.expression(value) for value in node.values]
        for index in range(len(values) - 1):
            ended, went_on = self.new(), self.new()
            self.condition_outcomes(values[index].lineno, went_on, ended, less=went_on)
            values[index] = nodes.count_after(ended, values[index])
            values[index + 1] = nodes.count_before(went_on, values[index + 1])
        node.values = values
        return node

    def condition(self, node: ast.expr) -> ast.expr:
        """For an expression of which only the truth is used, and whose own outcomes are counted elsewhere."""
        if isinstance(node, ast.BoolOp):
            node.values = [self.operand(value) for value in node.values]
        elif is_negation(node):
            node.operand = self.condition(node.operand)  # type: ignore[attr-defined]
        else:
            node = self.expression(node)
        return node

    def operand(self, node: ast.expr) -> ast.expr:
        core: Any = node
        while is_negation(core):
            core = core.operand
        if isinstance(core, ast.BoolOp):
            return self.condition(node)
        if_true, if_false = self.new(), self.new()
        self.condition_outcomes(node.lineno, if_true, if_false)
        return nodes.count_truth(if_true, if_false, self.expression(node))


def is_negation(node: ast.expr) -> bool:
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)


def is_silent(statement: ast.stmt) -> bool:
    return isinstance(statement, SILENT) or nodes.is_text(statement)
