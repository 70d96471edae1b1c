//! C and C++. An expression is switched by `?:`, and a statement by `if`.

use std::ops::RangeInclusive;
use std::path::Path;

use tree_sitter::Node;

use crate::switch::nodes::{
    ancestors, binary, children, field_text, has_parent, is_capitalised, is_field, text, with_board,
    without_parentheses,
};
use crate::switch::{Arm, Facts, Form, Role, Runtime, Shortcut, Switch, Switches};
use crate::syntax::descendants;

pub(super) const C: Dialect = Dialect { is_cpp: false };
/// Headers too: what is safe in C++ is safe in C.
pub(super) const CPP: Dialect = Dialect { is_cpp: true };

const RUNTIME: &str = include_str!("runtime/switch.h");

/// Nodes whose content the compiler evaluates, or does not evaluate at all.
const CONSTANT: [&str; 21] = [
    "abstract_array_declarator",
    "alignas_qualifier",
    "alignof_expression",
    "array_declarator",
    "attribute_declaration",
    "attribute_specifier",
    "bitfield_clause",
    "concatenated_string",
    "decltype",
    "enumerator_list",
    "generic_expression",
    "gnu_asm_expression",
    "noexcept",
    "offsetof_expression",
    "parameter_list",
    "requires_clause",
    "sizeof_expression",
    "static_assert_declaration",
    "subscript_designator",
    "subscript_range_designator",
    "template_argument_list",
];

/// These stand only in functions. Where the grammar misreads a function's head, as it does with many macros and in the
/// old style, they are all that is left of that function.
const ONLY_IN_FUNCTIONS: [&str; 7] = [
    "compound_statement",
    "do_statement",
    "for_statement",
    "if_statement",
    "return_statement",
    "switch_statement",
    "while_statement",
];

pub(super) struct Dialect {
    is_cpp: bool,
}

impl Dialect {
    fn returned<'t>(&self, statement: Node<'t>, source: &str) -> Option<Role<'t>> {
        let value = without_parentheses(*children(statement).first()?);
        let function = ancestors(statement).find(|node| self.body(*node).is_some())?;
        let result = field_text(function, "type", source);
        let is_pointer = function.child_by_field_name("declarator").is_some_and(|it| it.kind() == "pointer_declarator");
        let is_primitive = function
            .child_by_field_name("type")
            .is_some_and(|it| matches!(it.kind(), "primitive_type" | "sized_type_specifier"));
        let is_literal = matches!(value.kind(), "number_literal" | "true" | "false" | "null");
        // In C++, 0 converts to many a class by way of a null pointer.
        if is_literal || (self.is_cpp && !is_pointer && !is_primitive) || (result == "void" && !is_pointer) {
            return None;
        }
        let others: &[&str] = if result == "bool" && !is_pointer { &["0", "1"] } else { &["0"] };
        Some(Role::Returns { value, others })
    }
}

impl Switches for Dialect {
    fn facts(&self) -> Facts {
        let cpp_extensions = &["cc", "cpp", "cxx", "c++", "C", "h", "hh", "hpp", "hxx", "ipp", "tpp", "inl"];
        let defaults = match self.is_cpp {
            true => Facts::new("cpp", cpp_extensions, tree_sitter_cpp::LANGUAGE),
            false => Facts::new("c", &["c"], tree_sitter_c::LANGUAGE),
        };
        Facts { truth: "1", falsehood: "0", all_values_are_ordered: !self.is_cpp, screens: true, ..defaults }
    }

    fn body<'t>(&self, node: Node<'t>) -> Option<Node<'t>> {
        if is_function(node) {
            return node.child_by_field_name("body");
        }
        let is_code = |node: Node<'_>| ONLY_IN_FUNCTIONS.contains(&node.kind());
        (is_code(node) && !ancestors(node).any(|around| is_code(around) || is_function(around))).then_some(node)
    }

    fn is_off_limits(&self, node: Node<'_>, source: &str) -> bool {
        let says = |words: &[&str]| children(node).iter().any(|child| words.contains(&text(*child, source)));
        match node.kind() {
            "function_definition" => says(&["constexpr", "consteval"]),
            // In C++ a `const` number can be an array's size.
            "declaration" => {
                says(&["static", "constexpr", "constinit"])
                    || (self.is_cpp && says(&["const"]) && !reads_a_variable(node))
            }
            // A macro may paste or print its arguments.
            "call_expression" => {
                let callee = field_text(node, "function", source);
                is_capitalised(callee) || callee.to_lowercase().ends_with("assert") || callee.starts_with("__builtin_")
            }
            "condition_clause" => node.prev_sibling().is_some_and(|word| word.kind() == "constexpr"),
            kind => {
                CONSTANT.contains(&kind)
                    || is_field(node, "case_statement", "value")
                    || is_field(node, "preproc_if", "condition")
                    || is_field(node, "preproc_elif", "condition")
            }
        }
    }

    fn roles<'t>(&self, node: Node<'t>, source: &str) -> Vec<Role<'t>> {
        let role = match node.kind() {
            "binary_expression" => binary(node),
            "if_statement" | "conditional_expression" => condition(node)
                .filter(|it| !it.parent().is_some_and(|it| self.is_off_limits(it, source)))
                .map(Role::Choice),
            "while_statement" | "do_statement" | "for_statement" => condition(node).map(Role::Loop),
            "number_literal" => Some(Role::Number),
            "identifier" if !self.is_cpp && is_capitalised(text(node, source)) && is_read(node) => {
                Some(Role::NamedNumber)
            }
            "true" | "false" => Some(Role::Boolean),
            "expression_statement" if is_action(node, source) => Some(Role::Deletable),
            "break_statement" | "continue_statement" | "goto_statement" | "throw_statement" => Some(Role::Deletable),
            "return_statement" if children(node).is_empty() => Some(Role::Deletable),
            "return_statement" => self.returned(node, source),
            _ => None,
        };
        role.into_iter().collect()
    }

    fn has_effect(&self, node: Node<'_>, source: &str) -> bool {
        match node.kind() {
            "call_expression" => {
                let callee = field_text(node, "function", source);
                let asks_size = [".size", ".length", ".empty"].iter().any(|method| callee.ends_with(method));
                !asks_size && !["strlen", "strcmp", "strncmp", "memcmp", "abs", "fabs"].contains(&callee)
            }
            // C++ reads and writes streams with these.
            "binary_expression" => self.is_cpp && matches!(field_text(node, "operator", source), "<<" | ">>"),
            kind => matches!(
                kind,
                "assignment_expression"
                    | "update_expression"
                    | "compound_statement"
                    | "new_expression"
                    | "delete_expression"
                    | "co_await_expression"
            ),
        }
    }

    fn site<'t>(&self, node: Node<'t>, form: Form, source: &str) -> Option<(Node<'t>, Form)> {
        // `?:` would give a returned value another type.
        let returning = ancestors(node).find(|it| it.kind() != "parenthesized_expression");
        let (site, form) = match returning.filter(|it| form == Form::Value && it.kind() == "return_statement") {
            Some(statement) => (statement, Form::Statement),
            None => (node, form),
        };
        let has_directive = text(site, source).lines().any(|line| line.trim_start().starts_with('#'));
        // The last statement of `({ ... })` is its value, and a `for` has no room for an `if`.
        let is_special = form == Form::Statement
            && (site.parent().is_some_and(|block| has_parent(block, &["parenthesized_expression"]))
                || has_parent(site, &["init_statement"]));
        (!has_directive && !is_special).then_some((site, form))
    }

    fn switch(&self, _: Node<'_>, form: Form, arms: &[Arm<'_>]) -> Switch {
        let truth = if form == Form::Condition { "!!" } else { "" };
        let arm = |Arm { id, text, compare_with }: &Arm<'_>| match (form, compare_with) {
            (Form::Statement, _) => format!("\nif (suitecut_on({id})) {{ {text} }} else"),
            (_, None) => format!("\nsuitecut_on({id}) ? {truth}({text}) :"),
            (_, Some(original)) => format!(
                "\nsuitecut_on({id}) || (SUITECUT_COMPARES && suitecut_note({id}, !({text}) != !({original}))) \
                 ? {truth}({text}) :"
            ),
        };
        let arms = arms.iter().map(arm).collect();
        match form {
            Form::Statement => Switch { open: String::new(), arms, otherwise: "\n".into(), close: String::new() },
            _ => Switch { open: "(".into(), arms, otherwise: format!("\n{truth}("), close: "))".into() },
        }
    }

    fn shortcut(&self, form: Form, text: &str, mutants: RangeInclusive<u32>) -> Option<Shortcut> {
        let skips = format!("SUITECUT_SKIPS({}, {})", mutants.start(), mutants.end());
        let arm = match form {
            Form::Statement => format!("if ({skips}) {{ {text} }} else"),
            Form::Condition => format!("{skips} ? !!({text}) :"),
            Form::Truth | Form::Value => format!("{skips} ? ({text}) :"),
        };
        Some(Shortcut { arm, close: "" })
    }

    /// Warnings, which the project may treat as errors, are off in a system header. Only an included file can be
    /// one, so a file that is compiled includes itself.
    fn runtime(&self, _: Node<'_>, _: &str, path: &str, board: &Path) -> Runtime {
        let name = path.rsplit('/').next().unwrap_or(path);
        let runtime = with_board(RUNTIME, board);
        Runtime {
            head: format!(
                "#if __INCLUDE_LEVEL__ == 0\n#include \"{name}\"\n#else\n#pragma GCC system_header\n{runtime}"
            ),
            tail: "\n\n#endif\n".into(),
            ..Runtime::default()
        }
    }
}

fn is_function(node: Node<'_>) -> bool {
    matches!(node.kind(), "function_definition" | "lambda_expression")
}

fn condition(node: Node<'_>) -> Option<Node<'_>> {
    let mut condition = node.child_by_field_name("condition")?;
    if condition.kind() == "condition_clause" {
        condition = condition.child_by_field_name("value")?;
    }
    // `a ?: b` has its condition as a value.
    let is_tested = node.kind() != "conditional_expression" || node.child_by_field_name("consequence").is_some();
    (is_tested && condition.kind() != "declaration").then_some(condition)
}

fn reads_a_variable(declaration: Node<'_>) -> bool {
    descendants(declaration).any(|node| {
        let is_named_here =
            is_field(node, "init_declarator", "declarator") || is_field(node, "call_expression", "function");
        node.kind() == "field_expression" || (node.kind() == "identifier" && !is_named_here)
    })
}

/// Whether a name stands where a number could.
fn is_read(name: Node<'_>) -> bool {
    has_parent(name, &["binary_expression", "return_statement", "argument_list"])
        || is_field(name, "assignment_expression", "right")
        || is_field(name, "init_declarator", "value")
        || is_field(name, "subscript_expression", "index")
}

/// A macro may declare something, or open a block that another closes.
fn is_action(statement: Node<'_>, source: &str) -> bool {
    children(statement).first().is_some_and(|action| match action.kind() {
        "assignment_expression" | "update_expression" | "delete_expression" => true,
        "call_expression" => {
            let callee = field_text(*action, "function", source);
            !is_capitalised(callee) && !callee.ends_with("assert")
        }
        _ => false,
    })
}
