//! Parsing with tree-sitter, and walks over its nodes.

use std::ops::RangeInclusive;

use tree_sitter::{Language, Node, Parser, Tree};

pub(crate) fn parse(source: &[u8], language: impl Into<Language>) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(&language.into()).expect("the grammar fits the parser");
    parser.parse(source, None).expect("a parser with a language and no time limit gives a tree")
}

/// A node and all its named descendants, parents first.
pub(crate) fn descendants(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut waiting = vec![root];
    std::iter::from_fn(move || {
        let node = waiting.pop()?;
        let first_child = waiting.len();
        waiting.extend(node.named_children(&mut node.walk()));
        waiting[first_child..].reverse();
        Some(node)
    })
}

pub(crate) fn lines(node: Node<'_>) -> RangeInclusive<u32> {
    node.start_position().row as u32 + 1..=node.end_position().row as u32 + 1
}

/// The named children of a node, without comments.
pub(crate) fn members(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra() || child.is_error()).collect()
}

/// The outermost nodes below `node` that are wanted, in source order.
pub(crate) fn outermost<'t>(node: Node<'t>, mut wanted: impl FnMut(Node<'t>) -> bool) -> Vec<Node<'t>> {
    let mut found = Vec::new();
    visit(node, |below| {
        let taken = below != node && wanted(below);
        found.extend(taken.then_some(below));
        !taken
    });
    found
}

/// Whether a node of one of these kinds is `node` or lies below it.
pub(crate) fn holds(node: Node, kinds: &[&str]) -> bool {
    kinds.contains(&node.kind()) || !outermost(node, |below| kinds.contains(&below.kind())).is_empty()
}

/// Visits `node` and what lies below it in source order, without recursion. `enter` says whether to go down.
pub(crate) fn visit<'t>(node: Node<'t>, mut enter: impl FnMut(Node<'t>) -> bool) {
    let mut cursor = node.walk();
    loop {
        if enter(cursor.node()) && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}
