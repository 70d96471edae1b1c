//! Rust. Expressions and statements are both switched by `if`. What stands inside a macro call is not parsed.

use std::path::Path;

use tree_sitter::Node;

use crate::switch::nodes::{ancestors, binary, children, field_text, is_field, text, with_board};
use crate::switch::{Arm, Facts, Form, Role, Runtime, Switch, Switches};

const RUNTIME: &str = include_str!("runtime/switch.rs");
const NUMBERS: [&str; 12] = ["u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize"];

pub(super) struct RustSwitches;

impl Switches for RustSwitches {
    fn facts(&self) -> Facts {
        Facts {
            numbers_are_signed: false,
            checks_overflow: true,
            ..Facts::new("rust", &["rs"], tree_sitter_rust::LANGUAGE)
        }
    }

    fn body<'t>(&self, node: Node<'t>) -> Option<Node<'t>> {
        node.child_by_field_name("body").filter(|_| node.kind() == "function_item")
    }

    fn is_off_limits(&self, node: Node<'_>, source: &str) -> bool {
        match node.kind() {
            "function_item" => {
                children(node).iter().any(|it| it.kind() == "function_modifiers" && text(*it, source).contains("const"))
            }
            // A borrowed constant lives for ever, and a borrowed `if` does not.
            "reference_expression" => node.child_by_field_name("value").is_some_and(|value| {
                value.kind().ends_with("_literal") || matches!(value.kind(), "array_expression" | "struct_expression")
            }),
            "const_item" | "static_item" | "const_block" | "enum_item" | "attribute_item" | "macro_invocation"
            | "macro_definition" | "type_arguments" | "array_type" | "field_identifier" => true,
            _ => {
                is_field(node, "field_expression", "field")
                    || is_field(node, "array_expression", "length")
                    || is_field(node, "field_initializer", "field")
                    || is_field(node, "let_declaration", "pattern")
                    || is_field(node, "let_condition", "pattern")
                    || node.parent().is_some_and(|it| it.kind() == "match_pattern" && it.child(0) == Some(node))
            }
        }
    }

    fn roles<'t>(&self, node: Node<'t>, source: &str) -> Vec<Role<'t>> {
        let condition = || node.child_by_field_name("condition").filter(|it| !it.kind().starts_with("let_"));
        let role = match node.kind() {
            "binary_expression" => binary(node),
            "if_expression" | "match_pattern" => condition().map(Role::Choice),
            "while_expression" => condition().map(Role::Loop),
            "integer_literal" | "float_literal" => Some(Role::Number),
            "boolean_literal" => Some(Role::Boolean),
            "expression_statement" if is_action(node, source) => Some(Role::Deletable),
            "return_expression" => children(node).first().and_then(|&value| returned(value, source)),
            "block" if is_field(node, "function_item", "body") => {
                let tail = children(node).pop().filter(|last| !text(*last, source).ends_with(';'));
                let tail = tail.filter(|last| !last.kind().ends_with("_item"));
                tail.and_then(|value| returned(value, source))
            }
            _ => None,
        };
        role.into_iter().collect()
    }

    fn has_effect(&self, node: Node<'_>, source: &str) -> bool {
        match node.kind() {
            "call_expression" => {
                let callee = field_text(node, "function", source);
                ![".len", ".is_empty", ".is_some", ".is_none"].iter().any(|method| callee.ends_with(method))
            }
            // Arithmetic takes its operands away unless they are numbers.
            "binary_expression" => {
                let is_arithmetic = !matches!(
                    field_text(node, "operator", source),
                    "<" | "<=" | ">" | ">=" | "==" | "!=" | "&&" | "||"
                );
                is_arithmetic && !children(node).iter().any(|operand| operand.kind() == "integer_literal")
            }
            kind => matches!(
                kind,
                "block" | "macro_invocation" | "try_expression" | "await_expression" | "match_expression"
            ),
        }
    }

    fn is_numeric_character(&self, node: Node<'_>, source: &str) -> bool {
        node.kind() == "char_literal" && text(node, source).starts_with('b')
    }

    fn switch(&self, site: Node<'_>, form: Form, arms: &[Arm<'_>]) -> Switch {
        let modules = ancestors(site).filter(|node| node.kind() == "mod_item").count();
        let switch = format!("self::{}suitecut_switch", "super::".repeat(modules));
        let arm = |Arm { id, text, compare_with }: &Arm<'_>| match compare_with {
            None => format!("\nif {switch}::on({id}) {{ {text} }} else"),
            Some(original) => format!(
                "\nif {switch}::on({id}) || {switch}::compares() && {switch}::note({id}, ({text}) != ({original})) \
                 {{ {text} }} else"
            ),
        };
        let arms = arms.iter().map(arm).collect();
        match form {
            Form::Statement => Switch { open: String::new(), arms, otherwise: "\n{ ".into(), close: " };".into() },
            _ => Switch { open: "(".into(), arms, otherwise: "\n{ ".into(), close: " })".into() },
        }
    }

    fn runtime(&self, _: Node<'_>, _: &str, _: &str, board: &Path) -> Runtime {
        Runtime { tail: format!("\nmod suitecut_switch {{\n{}}}\n", with_board(RUNTIME, board)), ..Runtime::default() }
    }
}

fn returned<'t>(value: Node<'t>, source: &str) -> Option<Role<'t>> {
    let function = ancestors(value).find(|it| matches!(it.kind(), "function_item" | "closure_expression"))?;
    let result = field_text(function, "return_type", source);
    let others: &[&str] = match result.split('<').next().unwrap_or_default() {
        _ if value.kind().ends_with("_literal") => return None,
        "bool" => &["true", "false"],
        "Option" => &["None"],
        "String" | "Vec" | "f32" | "f64" => &["Default::default()"],
        "&str" => &["\"\""],
        "Ordering" => &["Ordering::Equal"],
        "fmt::Result" => &["Ok(())"],
        name if name.ends_with("Result") && result.contains("<()") => &["Ok(())"],
        name if NUMBERS.contains(&name) => &["0"],
        _ => return None,
    };
    Some(Role::Returns { value, others })
}

/// Without an assignment to a variable, that variable may never be initialised.
fn is_action(statement: Node<'_>, source: &str) -> bool {
    let Some(&action) = children(statement).first() else { return false };
    match action.kind() {
        "call_expression" | "compound_assignment_expr" | "try_expression" | "await_expression" => true,
        "assignment_expression" => {
            let target = field_text(action, "left", source);
            let function = ancestors(statement).find(|it| it.kind() == "function_item");
            target.contains(['.', '[', '*'])
                || function.is_some_and(|it| text(it, source).contains(&format!("let mut {target} = ")))
        }
        _ => false,
    }
}
