//! Python. An expression is switched by `a if on else b`, and a deleted statement by an `if` on its line.

use std::path::Path;

use tree_sitter::Node;

use crate::switch::nodes::{ancestors, binary, children, field_text, text, with_board};
use crate::switch::{Arm, Facts, Form, Role, Runtime, Switch, Switches};

const RUNTIME: &str = include_str!("runtime/switch.py");

pub(super) struct PythonSwitches;

impl Switches for PythonSwitches {
    fn facts(&self) -> Facts {
        let defaults = Facts::new("python", &["py"], tree_sitter_python::LANGUAGE);
        Facts {
            spare_steps: 1_000_000,
            truth: "True",
            falsehood: "False",
            empty_statement: "pass",
            catches_faults: true,
            ..defaults
        }
    }

    fn body<'t>(&self, node: Node<'t>) -> Option<Node<'t>> {
        node.child_by_field_name("body").filter(|_| matches!(node.kind(), "function_definition" | "lambda"))
    }

    fn is_off_limits(&self, node: Node<'_>, _: &str) -> bool {
        matches!(node.kind(), "string" | "type" | "case_pattern" | "assert_statement")
    }

    fn roles<'t>(&self, node: Node<'t>, source: &str) -> Vec<Role<'t>> {
        let role = match node.kind() {
            "comparison_operator" => return comparisons(node),
            "binary_operator" | "boolean_operator" => binary(node),
            "if_statement" | "elif_clause" => node.child_by_field_name("condition").map(Role::Choice),
            "conditional_expression" => children(node).get(1).copied().map(Role::Choice),
            "if_clause" => children(node).first().copied().map(Role::Choice),
            "while_statement" => node.child_by_field_name("condition").map(Role::Loop),
            "integer" | "float" => Some(Role::Number),
            "true" | "false" => Some(Role::Boolean),
            "expression_statement" if is_action(node, source) => Some(Role::Deletable),
            "raise_statement" | "break_statement" | "continue_statement" | "delete_statement" => Some(Role::Deletable),
            "return_statement" => match children(node).first() {
                None => Some(Role::Deletable),
                Some(value) if matches!(value.kind(), "none" | "true" | "false" | "integer") => None,
                Some(&value) => Some(Role::Returns { value, others: &["None"] }),
            },
            _ => None,
        };
        role.into_iter().collect()
    }

    fn has_effect(&self, node: Node<'_>, source: &str) -> bool {
        match node.kind() {
            "call" => {
                let callee = field_text(node, "function", source);
                let asks_text = callee.ends_with(".startswith") || callee.ends_with(".endswith");
                !asks_text && !["len", "isinstance", "callable", "abs"].contains(&callee)
            }
            kind => matches!(kind, "named_expression" | "await" | "yield" | "for_in_clause"),
        }
    }

    fn site<'t>(&self, node: Node<'t>, form: Form, source: &str) -> Option<(Node<'t>, Form)> {
        match form {
            Form::Statement => has_its_lines_alone(node, source).then_some((node, form)),
            // In `name = a or b`, more than the truth of `b` matters.
            Form::Condition if is_clause(node) && !is_tested(node) => Some((node, Form::Value)),
            _ => Some((node, form)),
        }
    }

    /// Any mutant compiles, so the arms stay on their line, and tracebacks keep their line numbers.
    fn switch(&self, _: Node<'_>, form: Form, arms: &[Arm<'_>]) -> Switch {
        let truth = if form == Form::Condition { "not " } else { "" };
        let arm = |Arm { id, text, compare_with }: &Arm<'_>| match (form, compare_with) {
            (Form::Statement, _) => format!("not _suitecut_on({id})"),
            (_, None) => format!("({text}) if _suitecut_on({id}) else "),
            (_, Some(original)) => format!(
                "({text}) if _suitecut_on({id}) or _suitecut_compares \
                 and _suitecut_note({id}, lambda: ({truth}({text}), {truth}({original}))) else "
            ),
        };
        let arms = arms.iter().map(arm).collect();
        match form {
            Form::Statement => Switch { open: "if ".into(), arms, otherwise: ": ".into(), close: String::new() },
            _ => Switch { open: "(".into(), arms, otherwise: "(".into(), close: "))".into() },
        }
    }

    /// The runtime lives in `builtins`, so that the module gains no names and needs no path to import from.
    fn runtime(&self, root: Node<'_>, source: &str, _: &str, board: &Path) -> Runtime {
        let must_lead = |statement: &Node<'_>| {
            statement.kind() == "future_import_statement"
                || (statement.kind() == "expression_statement"
                    && children(*statement).iter().all(|it| it.kind().ends_with("string")))
        };
        let first = children(root).into_iter().find(|statement| !must_lead(statement));
        let start = first.map_or(0, |statement| statement.start_byte());
        let runtime = serde_json::to_string(&with_board(RUNTIME, board)).expect("a text is JSON");
        Runtime {
            head: format!("hasattr(__import__('builtins'), '_suitecut_on') or exec({runtime}, {{}})\n"),
            head_offset: source[..start].rfind('\n').map_or(0, |line_break| line_break + 1),
            ..Runtime::default()
        }
    }
}

/// One role for each link of a chain such as `0 <= a < b`.
fn comparisons(node: Node<'_>) -> Vec<Role<'_>> {
    let operands = children(node);
    let operators: Vec<Node<'_>> = node.children_by_field_name("operators", &mut node.walk()).collect();
    let links = operands.windows(2).zip(operators);
    links.map(|(pair, operator)| Role::Binary { left: pair[0], operator, right: pair[1] }).collect()
}

fn is_clause(node: Node<'_>) -> bool {
    ancestors(node).find(|it| it.kind() != "parenthesized_expression").is_some_and(|it| it.kind() == "boolean_operator")
}

fn is_tested(clause: Node<'_>) -> bool {
    let user = ancestors(clause).find(|it| !matches!(it.kind(), "boolean_operator" | "parenthesized_expression"));
    user.is_some_and(|it| {
        matches!(it.kind(), "if_statement" | "elif_clause" | "while_statement" | "if_clause" | "not_operator")
    })
}

/// Without the first assignment to a name, any test that comes by fails, which shows nothing.
fn is_action(statement: Node<'_>, source: &str) -> bool {
    let Some(&action) = children(statement).first() else { return false };
    match action.kind() {
        "call" | "augmented_assignment" | "await" => true,
        "assignment" if action.child_by_field_name("right").is_some() => {
            let function = ancestors(statement).find(|it| it.kind() == "function_definition");
            let before = &source[function.map_or(0, |it| it.start_byte())..statement.start_byte()];
            let mut words = before.split(|character: char| !character.is_alphanumeric() && character != '_');
            action.child_by_field_name("left").is_some_and(|target| match target.kind() {
                "identifier" => words.any(|word| word == text(target, source)),
                kind => matches!(kind, "attribute" | "subscript"),
            })
        }
        _ => false,
    }
}

fn has_its_lines_alone(statement: Node<'_>, source: &str) -> bool {
    let before = source[..statement.start_byte()].trim_end_matches([' ', '\t']);
    let after = source[statement.end_byte()..].trim_start_matches([' ', '\t']);
    before.ends_with('\n') && !before.ends_with("\\\n") && !after.starts_with(';')
}
