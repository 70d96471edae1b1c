//! Questions about syntax nodes that all languages ask.

use std::path::Path;

use tree_sitter::Node;

use super::language::Role;

pub(crate) fn text<'s>(node: Node<'_>, source: &'s str) -> &'s str {
    &source[node.byte_range()]
}

/// The named children, without comments.
pub(crate) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

/// The nodes around this one, nearest first.
pub(crate) fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.parent(), Node::parent)
}

pub(crate) fn has_parent(node: Node<'_>, kinds: &[&str]) -> bool {
    node.parent().is_some_and(|parent| kinds.contains(&parent.kind()))
}

/// Whether the node is this field of a parent of this kind.
pub(crate) fn is_field(node: Node<'_>, kind: &str, field: &str) -> bool {
    node.parent().is_some_and(|parent| parent.kind() == kind && parent.child_by_field_name(field) == Some(node))
}

pub(crate) fn field_text<'s>(node: Node<'_>, field: &str, source: &'s str) -> &'s str {
    node.child_by_field_name(field).map_or("", |child| text(child, source))
}

/// The role of a node with the fields `left`, `operator` and `right`.
pub(crate) fn binary(node: Node<'_>) -> Option<Role<'_>> {
    let left = node.child_by_field_name("left")?;
    let operator = node.child_by_field_name("operator")?;
    let right = node.child_by_field_name("right")?;
    Some(Role::Binary { left, operator, right })
}

pub(crate) fn without_parentheses(mut node: Node<'_>) -> Node<'_> {
    while node.kind() == "parenthesized_expression"
        && let [inner] = children(node)[..]
    {
        node = inner;
    }
    node
}

/// Whether a name is spelled as constants and macros are.
pub(crate) fn is_capitalised(name: &str) -> bool {
    let is_allowed = |character: char| character.is_ascii_uppercase() || character.is_ascii_digit() || character == '_';
    name.len() > 1 && name.starts_with(|first: char| first.is_ascii_uppercase()) && name.chars().all(is_allowed)
}

/// A runtime's text with the path of the switchboard in it, as a string literal that all the languages read alike.
pub(crate) fn with_board(runtime: &str, board: &Path) -> String {
    let path = board.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    runtime.replace("@BOARD@", &path)
}
