//! JavaScript and TypeScript. An expression is switched by `?:`, and a deleted statement by an `if` before it.

use std::path::Path;

use tree_sitter::Node;
use tree_sitter_typescript::{LANGUAGE_TSX, LANGUAGE_TYPESCRIPT};

use super::syntax::FUNCTIONS;
use crate::switch::nodes::{ancestors, binary, children, field_text, is_field, text, with_board};
use crate::switch::{Arm, Facts, Form, Role, Runtime, Switch, Switches};

const RUNTIME: &str = include_str!("runtime/switch.cjs");
/// Compilers look for these calls, and need their arguments as they are written.
const COMPILED_CALLS: [&str; 5] = ["jest.mock", "vi.mock", "vi.hoisted", "import.meta.", "require.context"];

pub(super) struct Dialect {
    name: &'static str,
    extensions: &'static [&'static str],
    /// Without JSX, `<T>` is a cast.
    has_jsx: bool,
}

pub(super) const JAVASCRIPT: Dialect =
    Dialect { name: "javascript", extensions: &["js", "cjs", "mjs", "jsx"], has_jsx: true };
pub(super) const TYPESCRIPT: Dialect =
    Dialect { name: "typescript", extensions: &["ts", "cts", "mts"], has_jsx: false };
pub(super) const TSX: Dialect = Dialect { name: "typescript", extensions: &["tsx"], has_jsx: true };

impl Switches for Dialect {
    fn facts(&self) -> Facts {
        let grammar = if self.has_jsx { LANGUAGE_TSX } else { LANGUAGE_TYPESCRIPT };
        Facts { spare_steps: 1_000_000, catches_faults: true, ..Facts::new(self.name, self.extensions, grammar) }
    }

    fn body<'t>(&self, node: Node<'t>) -> Option<Node<'t>> {
        node.child_by_field_name("body").filter(|_| FUNCTIONS.contains(&node.kind()))
    }

    fn is_off_limits(&self, node: Node<'_>, source: &str) -> bool {
        match node.kind() {
            "literal_type" | "enum_declaration" | "ambient_declaration" | "interface_declaration" => true,
            "call_expression" => COMPILED_CALLS.iter().any(|it| field_text(node, "function", source).starts_with(it)),
            // The name of a property.
            "number" => {
                node.parent().is_some_and(|it| ["key", "name"].iter().any(|key| is_field(node, it.kind(), key)))
            }
            _ => false,
        }
    }

    fn roles<'t>(&self, node: Node<'t>, source: &str) -> Vec<Role<'t>> {
        let condition = || node.child_by_field_name("condition").filter(|it| it.kind() != "empty_statement");
        let role = match node.kind() {
            "binary_expression" if field_text(node, "operator", source) != "in" => binary(node),
            "if_statement" | "ternary_expression" => condition().map(Role::Choice),
            "while_statement" | "do_statement" | "for_statement" => condition().map(Role::Loop),
            // A BigInt mixes with no other number.
            "number" if !text(node, source).ends_with('n') => Some(Role::Number),
            "true" | "false" => Some(Role::Boolean),
            "expression_statement" if is_action(node, source) => Some(Role::Deletable),
            "throw_statement" | "break_statement" | "continue_statement" => Some(Role::Deletable),
            "return_statement" => children(node).first().map_or(Some(Role::Deletable), |&value| returns(value)),
            _ => None,
        };
        let is_result = is_field(node, "arrow_function", "body") && node.kind() != "statement_block";
        role.into_iter().chain(returns(node).filter(|_| is_result)).collect()
    }

    fn has_effect(&self, node: Node<'_>, source: &str) -> bool {
        match node.kind() {
            "call_expression" => {
                let callee = field_text(node, "function", source);
                ![".startsWith", ".endsWith", ".includes", "Array.isArray"].iter().any(|it| callee.ends_with(it))
            }
            "unary_expression" => field_text(node, "operator", source) == "delete",
            kind => {
                kind.ends_with("assignment_expression")
                    || matches!(kind, "new_expression" | "update_expression" | "await_expression" | "yield_expression")
                    || matches!(kind, "spread_element" | "class")
            }
        }
    }

    fn site<'t>(&self, node: Node<'t>, form: Form, _: &str) -> Option<(Node<'t>, Form)> {
        // In `name = a || b`, more than the truth of `b` matters.
        Some((node, if form == Form::Condition && !is_tested(node) { Form::Value } else { form }))
    }

    /// Any mutant compiles, since no types are checked. So the arms stay on their line.
    fn switch(&self, site: Node<'_>, form: Form, arms: &[Arm<'_>]) -> Switch {
        let arm = |Arm { id, text, compare_with }: &Arm<'_>| match (form, compare_with) {
            (Form::Statement, _) => format!("if (suitecutSwitch().on({id})); else "),
            (_, None) => format!("suitecutSwitch().on({id}) ? ({text}) : "),
            (_, Some(original)) => format!(
                "suitecutSwitch().on({id}) || suitecutSwitch.compares \
                 && suitecutSwitch.note({id}, () => !({text}) !== !({original})) ? ({text}) : "
            ),
        };
        let arms = arms.iter().map(arm).collect();
        if form == Form::Statement {
            return Switch { open: String::new(), arms, otherwise: String::new(), close: String::new() };
        }
        // After a line without a semicolon, a bracket would begin a call.
        let mut starting_here = ancestors(site).take_while(|it| it.start_byte() == site.start_byte());
        let open =
            if starting_here.any(|it| it.kind() == "expression_statement") { "suitecutSwitch().same(" } else { "(" };
        Switch { open: open.into(), arms, otherwise: "(".into(), close: "))".into() }
    }

    /// A function is hoisted, so it is there even in a cycle of imports. As a string, the runtime is hidden from the
    /// project's compiler and from the module's own names.
    fn runtime(&self, _: Node<'_>, _: &str, _: &str, board: &Path) -> Runtime {
        let runtime = serde_json::to_string(&with_board(RUNTIME, board)).expect("a text is JSON");
        let tail = format!(
            "\nfunction suitecutSwitch() {{\n  \
             if (!suitecutSwitch.on) \
             globalThis.process.getBuiltinModule(\"node:vm\").compileFunction({runtime}, [\"exports\"])(suitecutSwitch);\n  \
             return suitecutSwitch;\n}}\nsuitecutSwitch();\n"
        );
        Runtime { tail, ..Runtime::default() }
    }
}

fn returns(value: Node<'_>) -> Option<Role<'_>> {
    let is_plain = matches!(value.kind(), "undefined" | "null" | "true" | "false" | "number");
    (!is_plain).then_some(Role::Returns { value, others: &["undefined"] })
}

/// Compilers put the fields of a class after the call of `super`, which must therefore stay.
fn is_action(statement: Node<'_>, source: &str) -> bool {
    let Some(&action) = children(statement).first() else { return false };
    match action.kind() {
        _ if is_field(statement, "for_statement", "initializer") => false,
        "call_expression" => field_text(action, "function", source) != "super",
        "unary_expression" => field_text(action, "operator", source) == "delete",
        kind => kind.ends_with("assignment_expression") || matches!(kind, "update_expression" | "await_expression"),
    }
}

/// Whether only the truth of an expression matters.
fn is_tested(clause: Node<'_>) -> bool {
    let has_operator = |node: Node<'_>, kinds: &[&str]| {
        node.child_by_field_name("operator").is_some_and(|it| kinds.contains(&it.kind()))
    };
    let joins = |node: &Node<'_>| node.kind() == "parenthesized_expression" || has_operator(*node, &["&&", "||"]);
    let whole = ancestors(clause).take_while(joins).last().unwrap_or(clause);
    whole.parent().is_some_and(|user| has_operator(user, &["!"]) || is_field(whole, user.kind(), "condition"))
}
