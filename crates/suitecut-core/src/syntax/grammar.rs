//! The interface by which a language classifies tree-sitter's nodes as definitions and statements.

use std::ops::Range;

use tree_sitter::Node;

use super::unit::{Role, Spread, Traits};
use super::words::words;

/// Describes the unit that a syntax node becomes in the outline.
#[derive(Default)]
pub(crate) struct Shape<'t> {
    pub(crate) traits: Traits,
    /// The nodes below it that are units themselves, in source order.
    pub(crate) inner: Vec<Node<'t>>,
}

impl<'t> Shape<'t> {
    pub(crate) fn new(role: Role) -> Self {
        Self { traits: Traits { role, ..Traits::default() }, inner: Vec::new() }
    }

    /// Something that is not understood, and so can affect any test.
    pub(crate) fn opaque() -> Self {
        Self::new(Role::Item).spread(Spread::Everything)
    }

    pub(crate) fn named(mut self, names: impl IntoIterator<Item = String>) -> Self {
        self.traits.names.extend(names);
        self
    }

    pub(crate) fn spread(mut self, spread: Spread) -> Self {
        self.traits.spread = self.traits.spread.max(spread);
        self
    }

    pub(crate) fn spread_if(self, condition: bool, spread: Spread) -> Self {
        if condition { self.spread(spread) } else { self }
    }

    pub(crate) fn holding(mut self, inner: impl IntoIterator<Item = Node<'t>>) -> Self {
        self.inner.extend(inner);
        self
    }

    pub(crate) fn with(mut self, change: impl FnOnce(&mut Traits)) -> Self {
        change(&mut self.traits);
        self
    }
}

/// Classifies the nodes of one language for the outline builder.
pub(crate) trait Grammar {
    fn parser(&self) -> tree_sitter::Language;

    /// The text as the parser should see it, with every line where it was.
    fn prepare(&self, bytes: &[u8]) -> Vec<u8> {
        bytes.to_vec()
    }

    /// Classifies a node outside any function.
    fn definition<'t>(&self, node: Node<'t>, text: Text) -> Shape<'t>;

    /// Classifies a node inside a function.
    fn statement<'t>(&self, node: Node<'t>, text: Text) -> Shape<'t>;

    /// Whether a comment means something to a compiler or a test runner.
    fn comment_matters(&self, _comment: Node, _text: Text) -> bool {
        false
    }

    /// Where the unit of a node starts, if before the node.
    fn start<'t>(&self, node: Node<'t>) -> Node<'t> {
        node
    }

    /// Splits a leaf into tokens, as ranges within it. `None` keeps it as one token.
    fn split(&self, _leaf: Node, _text: Text) -> Option<Vec<Range<usize>>> {
        None
    }

    /// Whether the language rejects a node that tree-sitter accepts.
    fn rejects(&self, _node: Node, _text: Text) -> bool {
        false
    }
}

/// The source of the tree.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a>(pub(crate) &'a [u8]);

impl<'a> Text<'a> {
    pub(crate) fn of(self, node: Node) -> &'a [u8] {
        &self.0[node.byte_range()]
    }

    pub(crate) fn words(self, node: Node) -> impl Iterator<Item = String> + use<'a> {
        words(self.of(node)).map(str::to_owned)
    }

    /// The words of a field of a node.
    pub(crate) fn field(self, node: Node, field: &str) -> Vec<String> {
        node.children_by_field_name(field, &mut node.walk()).flat_map(|child| self.words(child)).collect()
    }
}
