//! Builds an outline: walks a tree-sitter tree once, and assigns each token to its definition or statement.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use tree_sitter::Node;

use super::grammar::{Grammar, Shape, Text};
use super::language::Language;
use super::nodes::{parse, visit};
use super::outline::Outline;
use super::unit::{ROOT, Role, Token, Unit, UnitId};
use super::words::contains_any;

/// Units nested deeper than this are not taken apart, which bounds every recursion over an outline.
const DEEPEST: usize = 120;

impl Outline {
    pub(crate) fn new(language: &'static Language, bytes: &[u8]) -> Self {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let grammar = &*(language.grammar)(bytes);
        let text = grammar.prepare(bytes);
        let tree = parse(&text, grammar.parser());
        let line_ends = memchr::memchr_iter(b'\n', &text).collect();
        let mut builder = Builder { grammar, text: Text(&text), line_ends, units: Vec::new(), read: 0, flaws: 0 };
        let root = tree.root_node();
        let shape = if root.is_error() { Shape::opaque() } else { grammar.definition(root, builder.text) };
        builder.unit(root, shape, ROOT, 0, false);
        let Builder { units, flaws, .. } = builder;
        Self { language, text, units, flaws, is_renumbered: contains_any(bytes, language.line_directives) }
    }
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
        let id = self.units.len();
        let first = self.grammar.start(node);
        let Shape { traits, inner } = shape;
        let in_function = in_function || traits.role == Role::Function;
        let children = Vec::new();
        let tokens = Vec::new();
        let lines = 0..=0;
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

    /// Adds a leaf node to the tokens of a unit. Returns true for any other node, whose children are to be visited.
    fn read(&mut self, unit: UnitId, node: Node) -> bool {
        let kind = node.kind();
        let bytes = node.byte_range();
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
            None if is_comment && !self.grammar.comment_matters(node, self.text) => {}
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
            crate::source::diff::lines(&self.text.0[token.bytes.clone()]).for_each(|line| line.hash(&mut own));
        }
        let mut whole = own.clone();
        unit.children.iter().for_each(|&child| self.units[child].whole.hash(&mut whole));
        let first = self.line(start);
        let end_of = |token: &Token| self.line(token.bytes.end - 1);
        let last_child = unit.children.last().map(|&child| *self.units[child].lines.end());
        let last = unit.tokens.last().map(end_of).max(last_child).unwrap_or(first);
        let body = unit.children.first().map_or(u32::MAX, |&child| *self.units[child].lines.start());
        let head_end = unit.tokens.iter().take_while(|token| token.line <= body).last().map_or(first, end_of);
        let end = self.units.len();
        let unit = &mut self.units[id];
        unit.lines = first..=last;
        unit.head_end = head_end;
        unit.end = end;
        unit.own = own.finish();
        unit.whole = whole.finish();
    }
}
