//! The interface by which a language says what can be mutated, and how to write a mutant behind a switch.

use std::ops::RangeInclusive;
use std::path::Path;

use tree_sitter::{Language, Node};

/// How a piece of code is used, which decides how it can be switched. A site of an earlier form holds those of the
/// later forms that span the same text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    Statement,
    /// Only its truth matters.
    Condition,
    /// An expression that compares, or joins conditions.
    Truth,
    Value,
}

/// What can be mutated in a node.
pub(crate) enum Role<'t> {
    Binary {
        left: Node<'t>,
        operator: Node<'t>,
        right: Node<'t>,
    },
    /// The node chooses by this condition.
    Choice(Node<'t>),
    /// The node repeats while this condition holds.
    Loop(Node<'t>),
    Number,
    /// A name for a number, where adding to it keeps its type.
    NamedNumber,
    /// `true` or `false`.
    Boolean,
    /// A statement that the program compiles without.
    Deletable,
    /// The node returns `value`, and could return one of `others`.
    Returns {
        value: Node<'t>,
        others: &'static [&'static str],
    },
}

/// The constants of a language: its files, its parser, and how it spells the values that mutants use.
pub(crate) struct Facts {
    /// The language's name in the mutation-testing report schema.
    pub(crate) name: &'static str,
    pub(crate) extensions: &'static [&'static str],
    pub(crate) grammar: Language,
    /// How many switches any test may pass beyond its usual number. They take about a tenth of a second.
    pub(crate) spare_steps: u64,
    pub(crate) truth: &'static str,
    pub(crate) falsehood: &'static str,
    pub(crate) empty_statement: &'static str,
    /// Whether `==` can become `<=` whatever its operands are.
    pub(crate) all_values_are_ordered: bool,
    /// Whether 0 can usually become -1.
    pub(crate) numbers_are_signed: bool,
    /// Whether its runtime survives an error in code that it evaluates only to compare.
    pub(crate) catches_faults: bool,
    /// Whether a sum that is too large ends the program.
    pub(crate) checks_overflow: bool,
    /// Whether its runtime can try many mutants in one run, as `hook::Screen` has it.
    pub(crate) screens: bool,
}

impl Facts {
    /// The defaults suit a compiled language that is spelled like Java.
    pub(crate) fn new(name: &'static str, extensions: &'static [&'static str], grammar: impl Into<Language>) -> Self {
        Self {
            name,
            extensions,
            grammar: grammar.into(),
            spare_steps: 10_000_000,
            truth: "true",
            falsehood: "false",
            empty_statement: ";",
            all_values_are_ordered: false,
            numbers_are_signed: true,
            catches_faults: false,
            checks_overflow: false,
            screens: false,
        }
    }
}

/// One mutant of a site.
pub(crate) struct Arm<'a> {
    pub(crate) id: u32,
    /// The site's text with the mutant in it.
    pub(crate) text: String,
    /// The site's own text, if both may be evaluated to see whether they differ.
    pub(crate) compare_with: Option<&'a str>,
}

/// The text around a site: `open`, the arms, `otherwise`, the site itself, and `close`.
pub(crate) struct Switch {
    pub(crate) open: String,
    pub(crate) arms: Vec<String>,
    pub(crate) otherwise: String,
    pub(crate) close: String,
}

/// A first arm with the site's plain text. It is taken, after one check, while none of the mutants in the site is on.
pub(crate) struct Shortcut {
    pub(crate) arm: String,
    /// Goes after the switch.
    pub(crate) close: &'static str,
}

/// What a file needs so that its switches work.
#[derive(Default)]
pub(crate) struct Runtime {
    /// Goes in at byte `head_offset`.
    pub(crate) head: String,
    pub(crate) head_offset: usize,
    pub(crate) tail: String,
    /// The name and text of a file to put beside it.
    pub(crate) neighbour: Option<(&'static str, String)>,
}

/// How the mutants of one language are found and written.
pub(crate) trait Switches: Sync {
    fn facts(&self) -> Facts;

    /// The body, if the node defines a function. Only bodies are mutated.
    fn body<'t>(&self, node: Node<'t>) -> Option<Node<'t>>;

    /// Whether nothing in the node may be mutated, as a rule because the compiler needs its value.
    fn is_off_limits(&self, node: Node<'_>, source: &str) -> bool;

    fn roles<'t>(&self, node: Node<'t>, source: &str) -> Vec<Role<'t>>;

    /// Whether evaluating the node itself once more can have an effect. Its children are asked in turn.
    fn has_effect(&self, node: Node<'_>, source: &str) -> bool;

    /// Whether the node is a character that one can add to.
    fn is_numeric_character(&self, node: Node<'_>, _source: &str) -> bool {
        matches!(node.kind(), "char_literal" | "rune_literal")
    }

    /// The nearest node around this one that can be switched, and in which form.
    fn site<'t>(&self, node: Node<'t>, form: Form, _source: &str) -> Option<(Node<'t>, Form)> {
        Some((node, form))
    }

    /// Each arm that can fail to compile starts a line, since errors are traced to mutants by their line.
    fn switch(&self, site: Node<'_>, form: Form, arms: &[Arm<'_>]) -> Switch;

    /// For a site that lies in no other. It pays where asking each switch costs more than the code itself.
    fn shortcut(&self, _form: Form, _text: &str, _mutants: RangeInclusive<u32>) -> Option<Shortcut> {
        None
    }

    /// `board` is the switchboard of a process whose environment names none.
    fn runtime(&self, root: Node<'_>, source: &str, path: &str, board: &Path) -> Runtime;
}
