//! Where JavaScript keeps a result for later callers.

use std::ops::RangeInclusive;

use tree_sitter::Node;

use crate::ecosystem::javascript::syntax::{FUNCTIONS, parser_for};
use crate::syntax::{Text, descendants, lines, parse};

/// The lines on which a module may fill a cache: a test that runs one leaves results for the tests after it.
///
/// That is a write to something from outside the function, which the function also looks at first. All lines count in
/// a module that has a library wrap its functions.
pub(crate) fn cache_lines(source: &[u8]) -> Vec<RangeInclusive<u32>> {
    let tree = parse(source, parser_for(source));
    let text = Text(source);
    let mut found = Vec::new();
    for node in descendants(tree.root_node()) {
        let function = std::iter::successors(node.parent(), Node::parent).find(|it| FUNCTIONS.contains(&it.kind()));
        if let Some(target) = written(node, text) {
            let is_lazy =
                node.child_by_field_name("operator").is_some_and(|it| [&b"??="[..], b"||="].contains(&text.of(it)));
            if function.is_some_and(|it| !is_local(target, it, text) && (is_lazy || looks_at(it, target, text))) {
                found.push(lines(node));
            }
        } else if function.is_none() && wraps_in_a_cache(node, text) {
            let bodies = descendants(tree.root_node()).filter(|it| FUNCTIONS.contains(&it.kind()));
            found.extend(bodies.filter_map(|it| it.child_by_field_name("body")).map(lines));
        }
    }
    found
}

/// `x` for `x = …`, `x[key] = …` and `x.set(…)`.
fn written<'t>(node: Node<'t>, text: Text) -> Option<Node<'t>> {
    match node.kind() {
        "assignment_expression" | "augmented_assignment_expression" => {
            let left = node.child_by_field_name("left")?;
            if left.kind() == "subscript_expression" { left.child_by_field_name("object") } else { Some(left) }
        }
        "call_expression" => {
            let callee = node.child_by_field_name("function")?;
            callee.child_by_field_name("object").filter(|_| text.field(callee, "property") == ["set"])
        }
        _ => None,
    }
}

fn is_local(target: Node, function: Node, text: Text) -> bool {
    let Some(name) = text.words(target).next() else { return false };
    let declares = |node: Node| {
        ["variable_declarator", "required_parameter", "optional_parameter"].contains(&node.kind())
            && (text.field(node, "name").contains(&name) || text.field(node, "pattern").contains(&name))
    };
    descendants(function).any(declares)
}

/// Whether a function tests the target, or fetches from it.
fn looks_at(function: Node, target: Node, text: Text) -> bool {
    let mentions = |node: Node| memchr::memmem::find(text.of(node), text.of(target)).is_some();
    descendants(function).any(|node| match node.kind() {
        "if_statement" | "ternary_expression" => node.child_by_field_name("condition").is_some_and(mentions),
        "variable_declarator" => node.child_by_field_name("value").is_some_and(mentions),
        "binary_expression" => {
            let is_fallback = node.child_by_field_name("operator").is_some_and(|it| ["||", "??"].contains(&it.kind()));
            is_fallback && node.child_by_field_name("left").is_some_and(mentions)
        }
        _ => false,
    })
}

fn wraps_in_a_cache(node: Node, text: Text) -> bool {
    let callee = if node.kind() == "decorator" { Some(node) } else { node.child_by_field_name("function") };
    let says_so = |word: String| ["memo", "cache", "once", "lazy"].iter().any(|it| word.to_lowercase().contains(it));
    callee.is_some_and(|callee| text.words(callee).any(says_so))
}
