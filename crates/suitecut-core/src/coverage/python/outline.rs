//! The functions, statements and decisions of a Python file, which a tracer alone cannot tell.

use std::ops::RangeInclusive;

use tree_sitter::Node;

use crate::syntax::{descendants, lines, parse};

const DECISIONS: [&str; 6] =
    ["if_statement", "elif_clause", "while_statement", "for_statement", "case_clause", "except_clause"];
/// The interpreter has nothing to run for these.
const SILENT: [&str; 5] =
    ["comment", "global_statement", "nonlocal_statement", "decorated_definition", "line_continuation"];
/// The names of a decision's outcomes. They hold no line numbers, so they outlast an edit elsewhere.
pub(super) const OUTCOMES: [&str; 2] = ["0", "1"];

#[derive(Default)]
pub(super) struct Outline {
    pub(super) functions: Vec<Function>,
    /// In the order of their lines.
    pub(super) statements: Vec<Statement>,
}

pub(super) struct Function {
    /// With the classes and functions around it: `Parser.read.skip`.
    pub(super) name: String,
    /// From its first decorator, which is where the interpreter says that it starts.
    pub(super) lines: RangeInclusive<u32>,
}

pub(super) struct Statement {
    /// Without any block that it opens.
    pub(super) lines: RangeInclusive<u32>,
    /// For a decision, the block that it enters or passes over.
    pub(super) block: Option<RangeInclusive<u32>>,
}

impl Outline {
    pub(super) fn new(source: &[u8]) -> Self {
        let tree = parse(source, tree_sitter_python::LANGUAGE);
        let mut outline = Self::default();
        for node in descendants(tree.root_node()) {
            if ["module", "block", "decorated_definition"].contains(&node.kind()) {
                outline.statements.extend(node.named_children(&mut node.walk()).filter_map(statement));
            } else if ["elif_clause", "except_clause"].contains(&node.kind()) {
                outline.statements.extend(statement(node));
            } else if node.kind() == "function_definition" {
                outline.add_function(node, source);
            }
        }
        outline.statements.sort_by_key(|statement| (*statement.lines.start(), statement.block.is_none()));
        outline.statements.dedup_by_key(|statement| *statement.lines.start());
        outline
    }

    fn add_function(&mut self, node: Node<'_>, source: &[u8]) {
        let around = std::iter::successors(Some(node), Node::parent).filter(|it| it.kind().ends_with("_definition"));
        let names = around.filter_map(|it| it.child_by_field_name("name")?.utf8_text(source).ok());
        let path = names.map(String::from).reduce(|inner, outer| format!("{outer}.{inner}")).unwrap_or_default();
        // Overloads, and the getter and setter of a property, share a name.
        let namesakes = self.functions.iter().filter(|other| other.name.split('#').next() == Some(&path)).count();
        let name = if namesakes == 0 { path } else { format!("{path}#{}", namesakes + 1) };
        let whole = node.parent().filter(|parent| parent.kind() == "decorated_definition").unwrap_or(node);
        self.functions.push(Function { name, lines: lines(whole) });
    }

    pub(super) fn function_at(&self, first_line: u32) -> Option<&Function> {
        let index = self.functions.binary_search_by_key(&first_line, |function| *function.lines.start());
        self.functions.get(index.ok()?)
    }

    pub(super) fn statement_at(&self, line: u32) -> Option<&Statement> {
        let begun = self.statements.partition_point(|statement| *statement.lines.start() <= line);
        self.statements[..begun].last().filter(|statement| statement.lines.contains(&line))
    }

    /// The decision and its outcome that a step from one line to another shows, if any. Line 0 is the way out.
    pub(super) fn branch(&self, from: u32, to: u32) -> Option<(u32, &'static str)> {
        let Statement { lines, block } = self.statement_at(from).filter(|statement| !statement.lines.contains(&to))?;
        let block = block.as_ref()?;
        // A block on the decision's own line shows only if it leaves by `return` or `continue`.
        let entered = if block.start() == lines.end() { to < from } else { block.contains(&to) };
        Some((*lines.start(), OUTCOMES[usize::from(!entered)]))
    }
}

fn statement(node: Node<'_>) -> Option<Statement> {
    let is_docstring = node.kind() == "expression_statement" && node.named_child(0)?.kind() == "string";
    if is_docstring || SILENT.contains(&node.kind()) {
        return None;
    }
    let child = |kind| node.children(&mut node.walk()).find(|child| child.kind() == kind);
    let last = child(":").filter(|_| child("block").is_some()).unwrap_or(node);
    let block = child("block").filter(|_| DECISIONS.contains(&node.kind())).map(lines);
    Some(Statement { lines: *lines(node).start()..=*lines(last).end(), block })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "\
class Box:
    '''Holds one thing.'''
    @property
    def thing(self):
        if (self.a and
                self.b):
            return 1
        # Nothing fits.
        return 2
    @thing.setter
    def thing(self, value):
        def check(): pass
";

    #[test]
    fn names_functions_by_what_lies_around_them() {
        let functions: Vec<_> =
            Outline::new(SOURCE.as_bytes()).functions.into_iter().map(|it| (it.name, it.lines)).collect();
        let expected = [("Box.thing", 3..=9), ("Box.thing#2", 10..=12), ("Box.thing.check", 12..=12)];
        assert_eq!(functions, expected.map(|(name, lines)| (name.to_owned(), lines)));
    }

    #[test]
    fn only_a_step_out_of_a_decision_is_a_branch() {
        let outline = Outline::new(SOURCE.as_bytes());
        let branches = [(5, 6), (6, 7), (5, 9), (7, 0)].map(|(from, to)| outline.branch(from, to));
        assert_eq!(branches, [None, Some((5, "0")), Some((5, "1")), None]);
        assert!(outline.statement_at(2).is_none() && outline.statement_at(8).is_none());
    }
}
