//! Go. It has no `?:`, so a value is switched together with the comparison or the statement that holds it.

use std::ops::RangeInclusive;
use std::path::Path;

use tree_sitter::Node;

use crate::switch::nodes::{ancestors, binary, children, field_text, has_parent, is_field, text, with_board};
use crate::switch::{Arm, Facts, Form, Role, Runtime, Shortcut, Switch, Switches};

const RUNTIME: &str = include_str!("runtime/switch.go");
/// The statements that declare nothing, and so can move into the block of an `if`.
const MOVABLE: [&str; 10] = [
    "assignment_statement",
    "break_statement",
    "continue_statement",
    "dec_statement",
    "defer_statement",
    "expression_statement",
    "go_statement",
    "inc_statement",
    "return_statement",
    "send_statement",
];

pub(super) struct GoSwitches;

impl Switches for GoSwitches {
    fn facts(&self) -> Facts {
        Facts { numbers_are_signed: false, ..Facts::new("go", &["go"], tree_sitter_go::LANGUAGE) }
    }

    fn body<'t>(&self, node: Node<'t>) -> Option<Node<'t>> {
        let is_function = matches!(node.kind(), "function_declaration" | "method_declaration" | "func_literal");
        node.child_by_field_name("body").filter(|_| is_function)
    }

    fn is_off_limits(&self, node: Node<'_>, _: &str) -> bool {
        matches!(node.kind(), "const_declaration" | "type_declaration" | "array_type")
            || is_field(node, "keyed_element", "key")
    }

    fn roles<'t>(&self, node: Node<'t>, source: &str) -> Vec<Role<'t>> {
        let role = match node.kind() {
            "binary_expression" => binary(node),
            "if_statement" => node.child_by_field_name("condition").map(Role::Choice),
            "for_clause" => node.child_by_field_name("condition").map(Role::Loop),
            "for_statement" => {
                let head = children(node).first().copied();
                head.filter(|it| !matches!(it.kind(), "block" | "for_clause" | "range_clause")).map(Role::Loop)
            }
            "int_literal" | "float_literal" => Some(Role::Number),
            "true" | "false" => Some(Role::Boolean),
            "return_statement" => return self.returned(node, source),
            // A function may end in `panic` in the place of `return`.
            "expression_statement" if text(node, source).starts_with("panic(") => None,
            kind if MOVABLE.contains(&kind) && !text(node, source).starts_with("_ =") => Some(Role::Deletable),
            _ => None,
        };
        role.into_iter().collect()
    }

    fn has_effect(&self, node: Node<'_>, source: &str) -> bool {
        match node.kind() {
            "call_expression" => !matches!(field_text(node, "function", source), "len" | "cap"),
            "unary_expression" => field_text(node, "operator", source) == "<-",
            _ => false,
        }
    }

    fn site<'t>(&self, node: Node<'t>, form: Form, source: &str) -> Option<(Node<'t>, Form)> {
        if matches!(form, Form::Condition | Form::Truth) {
            return Some((node, form));
        }
        for around in std::iter::once(node).chain(ancestors(node)) {
            let compares = matches!(field_text(around, "operator", source), "<" | "<=" | ">" | ">=" | "==" | "!=");
            if compares || is_field(around, "if_statement", "condition") {
                return Some((around, Form::Truth));
            }
            if has_parent(around, &["statement_list", "block"]) {
                return MOVABLE.contains(&around.kind()).then_some((around, Form::Statement));
            }
        }
        None
    }

    fn switch(&self, _: Node<'_>, form: Form, arms: &[Arm<'_>]) -> Switch {
        let arm = |Arm { id, text, compare_with }: &Arm<'_>| match (form, compare_with) {
            (Form::Statement, _) => format!("\nif suitecutOn({id}) {{ {text} }} else"),
            (_, None) => format!("\nsuitecutOn({id}) && ({text}) || suitecutOff({id}) && ("),
            (_, Some(original)) => format!(
                "\n(suitecutOn({id}) || suitecutCompares() && suitecutNote({id}, ({text}) != ({original}))) \
                 && ({text}) || suitecutOff({id}) && ("
            ),
        };
        let close = ")".repeat(arms.len() + 1);
        let arms = arms.iter().map(arm).collect();
        match form {
            Form::Statement => Switch { open: String::new(), arms, otherwise: " {\n".into(), close: " }".into() },
            _ => Switch { open: "(".into(), arms, otherwise: "\n".into(), close },
        }
    }

    fn shortcut(&self, form: Form, text: &str, mutants: RangeInclusive<u32>) -> Option<Shortcut> {
        let ids = format!("{}, {}", mutants.start(), mutants.end());
        Some(match form {
            Form::Statement => Shortcut { arm: format!("if suitecutSkips({ids}) {{ {text} }} else"), close: "" },
            _ => Shortcut { arm: format!("suitecutSkips({ids}) && ({text}) || suitecutAsks({ids}) && ("), close: ")" },
        })
    }

    fn runtime(&self, root: Node<'_>, source: &str, _: &str, board: &Path) -> Runtime {
        let clause = children(root).into_iter().find(|node| node.kind() == "package_clause");
        let clause = clause.map_or("package main", |clause| text(clause, source));
        let runtime = with_board(RUNTIME, board).replace("package runtime", clause);
        Runtime { neighbour: Some(("suitecut_switch.go", runtime)), ..Runtime::default() }
    }
}

impl GoSwitches {
    /// Each returned value that has a plain type can become that type's zero.
    fn returned<'t>(&self, statement: Node<'t>, source: &str) -> Vec<Role<'t>> {
        let function = ancestors(statement).find(|node| self.body(*node).is_some());
        let types: Vec<&str> = match function.and_then(|it| it.child_by_field_name("result")) {
            Some(list) if list.kind() == "parameter_list" => {
                children(list).into_iter().map(|result| field_text(result, "type", source)).collect()
            }
            single => single.map(|it| text(it, source)).into_iter().collect(),
        };
        let values = children(statement).first().map(|list| children(*list)).unwrap_or_default();
        if values.len() != types.len() {
            return Vec::new();
        }
        let role = |(value, result): (Node<'t>, &str)| {
            let others: &[&str] = match result {
                _ if matches!(value.kind(), "int_literal" | "true" | "false") => return None,
                "bool" => &["true", "false"],
                "string" => &["\"\""],
                "int" | "int64" | "uint" | "uint64" | "float64" => &["0"],
                _ if result == "error" || ["*", "[]", "map["].iter().any(|it| result.starts_with(it)) => &["nil"],
                _ => return None,
            };
            Some(Role::Returns { value, others })
        };
        values.into_iter().zip(types).filter_map(role).collect()
    }
}
