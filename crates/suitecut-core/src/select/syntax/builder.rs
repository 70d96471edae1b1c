//! Walks a tree-sitter tree once, and deals its tokens out to units.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use tree_sitter::{Node, Parser};

use super::{Outline, ROOT, Role, Spread, Token, Traits, Unit, UnitId, words};
use crate::select::files::Language;

/// Units nested deeper than this are not taken apart, which bounds every recursion over an outline.
const DEEPEST: usize = 120;

/// A node as a unit.
#[derive(Default)]
pub(super) struct Shape<'t> {
    pub(super) traits: Traits,
    /// The nodes below it that are units themselves, in source order.
    pub(super) inner: Vec<Node<'t>>,
}

impl<'t> Shape<'t> {
    pub(super) fn new(role: Role) -> Self {
        Self { traits: Traits { role, ..Traits::default() }, inner: Vec::new() }
    }

    /// Something that is not understood, and so can affect any test.
    pub(super) fn opaque() -> Self {
        Self::new(Role::Item).spread(Spread::Everything)
    }

    pub(super) fn named(mut self, names: impl IntoIterator<Item = String>) -> Self {
        self.traits.names.extend(names);
        self
    }

    pub(super) fn spread(mut self, spread: Spread) -> Self {
        self.traits.spread = self.traits.spread.max(spread);
        self
    }

    pub(super) fn spread_if(self, condition: bool, spread: Spread) -> Self {
        if condition { self.spread(spread) } else { self }
    }

    pub(super) fn holding(mut self, inner: impl IntoIterator<Item = Node<'t>>) -> Self {
        self.inner.extend(inner);
        self
    }

    pub(super) fn with(mut self, change: impl FnOnce(&mut Traits)) -> Self {
        change(&mut self.traits);
        self
    }
}

/// What the builder asks of a language.
pub(super) trait Grammar {
    fn parser(&self) -> tree_sitter::Language;

    /// A node outside any function.
    fn definition<'t>(&self, node: Node<'t>, text: Text) -> Shape<'t>;

    /// A node inside a function.
    fn statement<'t>(&self, node: Node<'t>, text: Text) -> Shape<'t>;

    /// Whether a comment means something to a compiler or a test runner.
    fn heeds(&self, _comment: Node, _text: Text) -> bool {
        false
    }

    /// Where the unit of a node starts, if before the node.
    fn start<'t>(&self, node: Node<'t>) -> Node<'t> {
        node
    }

    /// The tokens of a leaf, as ranges within it.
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
pub(super) struct Text<'a>(pub(super) &'a [u8]);

impl<'a> Text<'a> {
    pub(super) fn of(self, node: Node) -> &'a [u8] {
        &self.0[node.byte_range()]
    }

    pub(super) fn words(self, node: Node) -> impl Iterator<Item = String> + use<'a> {
        words(self.of(node)).map(str::to_owned)
    }

    /// The words of a field of a node.
    pub(super) fn field(self, node: Node, field: &str) -> Vec<String> {
        node.children_by_field_name(field, &mut node.walk()).flat_map(|child| self.words(child)).collect()
    }
}

/// The named children of a node, without comments.
pub(super) fn members(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra() || child.is_error()).collect()
}

/// The outermost nodes below `node` that are wanted, in source order.
pub(super) fn outermost<'t>(node: Node<'t>, mut wanted: impl FnMut(Node<'t>) -> bool) -> Vec<Node<'t>> {
    let mut found = Vec::new();
    visit(node, |below| {
        let taken = below != node && wanted(below);
        found.extend(taken.then_some(below));
        !taken
    });
    found
}

/// Whether a node of one of these kinds is `node` or lies below it.
pub(super) fn holds(node: Node, kinds: &[&str]) -> bool {
    kinds.contains(&node.kind()) || !outermost(node, |below| kinds.contains(&below.kind())).is_empty()
}

/// Visits `node` and what lies below it in source order, without recursion. `enter` says whether to go down.
fn visit<'t>(node: Node<'t>, mut enter: impl FnMut(Node<'t>) -> bool) {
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

pub(super) fn build(language: Language, grammar: &dyn Grammar, text: Vec<u8>) -> Outline {
    let mut parser = Parser::new();
    parser.set_language(&grammar.parser()).expect("the grammars suit this version of tree-sitter");
    let tree = parser.parse(&text, None).expect("a parser with a language and no time limit gives a tree");
    let line_ends = memchr::memchr_iter(b'\n', &text).collect();
    let mut builder = Builder { grammar, text: Text(&text), line_ends, units: Vec::new(), read: 0, flaws: 0 };
    let root = tree.root_node();
    let shape = if root.is_error() { Shape::opaque() } else { grammar.definition(root, builder.text) };
    builder.unit(root, shape, ROOT, 0, false);
    let Builder { units, flaws, .. } = builder;
    Outline { language, text, units, flaws }
}

struct Builder<'a> {
    grammar: &'a dyn Grammar,
    text: Text<'a>,
    line_ends: Vec<usize>,
    units: Vec<Unit>,
    /// The end of the last token or comment.
    read: usize,
    flaws: usize,
}

impl Builder<'_> {
    fn unit(&mut self, node: Node, shape: Shape, parent: UnitId, depth: usize, in_function: bool) -> UnitId {
        let shape = match depth {
            DEEPEST.. if in_function => Shape::new(Role::Hoisted),
            DEEPEST.. => Shape::opaque(),
            _ => shape,
        };
        let (id, first, Shape { traits, inner }) = (self.units.len(), self.grammar.start(node), shape);
        let in_function = in_function || traits.role == Role::Function;
        let (children, tokens, lines) = (Vec::new(), Vec::new(), 0..=0);
        self.units.push(Unit { traits, parent, children, end: 0, tokens, lines, head_end: 0, own: 0, whole: 0 });
        for lead in std::iter::successors(Some(first), Node::next_sibling).take_while(|&lead| lead != node) {
            visit(lead, |below| self.read(id, below));
        }
        let mut own = DefaultHasher::new();
        let mut inner = inner.into_iter().map(|child| (self.grammar.start(child).start_byte(), child)).peekable();
        visit(node, |below| match inner.peek() {
            Some(&(_, child)) if below == child => {
                inner.next();
                let shape = match in_function {
                    true => self.grammar.statement(child, self.text),
                    false => self.grammar.definition(child, self.text),
                };
                let child = self.unit(child, shape, id, depth + 1, in_function);
                let unit = &mut self.units[id];
                unit.children.push(child);
                if !unit.is_list() {
                    unit.tokens.len().hash(&mut own);
                }
                false
            }
            // What leads up to the next child is that child's to read.
            Some(&(start, child)) if below.start_byte() >= start && below.end_byte() <= child.start_byte() => false,
            _ => self.read(id, below),
        });
        // `#define F(x)` and `#define F (x)` have the same tokens.
        node.kind_id().hash(&mut own);
        self.close(id, own, first.start_byte());
        id
    }

    /// Gives a leaf to a unit, or says to go below the node.
    fn read(&mut self, unit: UnitId, node: Node) -> bool {
        let (kind, bytes) = (node.kind(), node.byte_range());
        self.flaws += usize::from(node.is_error() || node.is_missing() || self.grammar.rejects(node, self.text));
        let is_comment = kind.ends_with("comment");
        let is_string = matches!(kind, "string" | "char_literal") || kind.ends_with("string_literal");
        if node.child_count() > 0 && !is_comment && !is_string {
            return true;
        }
        // A grammar may hide text between its leaves.
        self.push(unit, self.read.min(bytes.start)..bytes.start);
        self.read = bytes.end;
        match self.grammar.split(node, self.text) {
            Some(parts) => {
                parts.into_iter().for_each(|it| self.push(unit, bytes.start + it.start..bytes.start + it.end))
            }
            None if is_comment && !self.grammar.heeds(node, self.text) => {}
            None => self.push(unit, bytes),
        }
        false
    }

    fn push(&mut self, unit: UnitId, bytes: Range<usize>) {
        let text = &self.text.0[bytes.clone()];
        if !text.iter().all(|&byte| byte.is_ascii_whitespace() || byte == b'\\') {
            let start = bytes.end - text.trim_ascii_start().len();
            let token = Token { line: self.line(start), bytes: start..start + text.trim_ascii().len() };
            self.units[unit].tokens.push(token);
        }
    }

    fn line(&self, byte: usize) -> u32 {
        self.line_ends.partition_point(|&end| end < byte) as u32 + 1
    }

    fn close(&mut self, id: UnitId, mut own: DefaultHasher, start: usize) {
        let unit = &self.units[id];
        for token in &unit.tokens {
            // Within a string of several lines, compilers read CRLF as LF.
            crate::select::diff::lines(&self.text.0[token.bytes.clone()]).for_each(|line| line.hash(&mut own));
        }
        let mut whole = own.clone();
        unit.children.iter().for_each(|&child| self.units[child].whole.hash(&mut whole));
        let (first, end_of) = (self.line(start), |token: &Token| self.line(token.bytes.end - 1));
        let last_child = unit.children.last().map(|&child| *self.units[child].lines.end());
        let last = unit.tokens.last().map(end_of).max(last_child).unwrap_or(first);
        let body = unit.children.first().map_or(u32::MAX, |&child| *self.units[child].lines.start());
        let head_end = unit.tokens.iter().take_while(|token| token.line <= body).last().map_or(first, end_of);
        let (end, unit) = (self.units.len(), &mut self.units[id]);
        (unit.lines, unit.head_end, unit.end) = (first..=last, head_end, end);
        (unit.own, unit.whole) = (own.finish(), whole.finish());
    }
}
