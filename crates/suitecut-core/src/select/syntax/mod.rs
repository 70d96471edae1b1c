//! A source file as a tree of definitions and statements, in words that are the same for every language.
//!
//! tree-sitter parses the file, and one module for each language says what its nodes are. Comments and layout leave no
//! trace but the line numbers.

mod builder;
mod c;
mod go;
mod python;
mod rust;

use std::ops::{Index, Range, RangeInclusive};

use super::files::Language;

/// A unit's place in its [`Outline`]. Units are numbered in source order, each before those inside it.
pub(super) type UnitId = usize;

/// The whole file.
pub(super) const ROOT: UnitId = 0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// Holds definitions: the file, a namespace, a class, an `impl`, an `#if`.
    Group,
    Function,
    /// A constant, a variable, a type or a macro.
    #[default]
    Item,
    /// Declares a function that is defined elsewhere.
    Prototype,
    Import,
    /// A Python docstring. It belongs to the definition that it opens.
    Docstring,
    /// Statements that run one after another. This and the roles below occur only inside a function.
    Block,
    Statement,
    /// A statement that may have no code of its own, and that holds for the rest of its block.
    Declaration,
    /// One arm of a `switch` or `match`. Its label decides which tests enter the other arms too.
    Case,
    /// Control can arrive here from anywhere in the function: a `goto` label, or a branch of an `#if`.
    Label,
    /// Holds for the whole function, wherever it stands: `global`, a nested item, a `#define`.
    Hoisted,
}

/// How far a change to a definition reaches, besides the code that uses its names.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Spread {
    #[default]
    Names,
    File,
    /// The file, and all that include or import it.
    Dependents,
    Everything,
}

/// What a language says about one of its nodes.
#[derive(Debug, Clone, Default)]
pub(super) struct Traits {
    pub(super) role: Role,
    /// What it defines or binds.
    pub(super) names: Vec<String>,
    pub(super) spread: Spread,
    /// No other translation unit can name it.
    pub(super) private: bool,
    /// A function whose result can reach a test that does not run it: the compiler evaluates it, or it is cached.
    pub(super) precomputed: bool,
    /// A Python function, in which an assignment anywhere makes a name local everywhere.
    pub(super) scope: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Token {
    bytes: Range<usize>,
    pub(super) line: u32,
}

#[derive(Debug, Clone)]
pub(super) struct Unit {
    pub(super) traits: Traits,
    pub(super) parent: UnitId,
    pub(super) children: Vec<UnitId>,
    /// One more than the id of the last unit inside it.
    end: UnitId,
    /// Those that belong to no child.
    pub(super) tokens: Vec<Token>,
    pub(super) lines: RangeInclusive<u32>,
    /// The last line before its first child.
    pub(super) head_end: u32,
    /// A hash of `tokens`.
    pub(super) own: u64,
    /// A hash of `tokens` and all children.
    pub(super) whole: u64,
}

impl Unit {
    pub(super) fn role(&self) -> Role {
        self.traits.role
    }

    /// Whether its children are a list that can grow, and not the fixed parts of a construct.
    pub(super) fn is_list(&self) -> bool {
        matches!(self.role(), Role::Group | Role::Block | Role::Case | Role::Label)
    }
}

pub(super) struct Outline {
    pub(super) language: Language,
    text: Vec<u8>,
    units: Vec<Unit>,
    /// How many places did not parse.
    pub(super) flaws: usize,
}

impl Outline {
    pub(super) fn new(language: Language, bytes: &[u8]) -> Self {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        match language {
            Language::C | Language::Cpp => {
                builder::build(language, &c::C { cpp: language == Language::Cpp }, c::prepare(bytes))
            }
            Language::Rust => builder::build(language, &rust::Rust, bytes.to_vec()),
            Language::Python => builder::build(language, &python::Python::new(bytes), bytes.to_vec()),
            Language::Go => builder::build(language, &go::Go::new(bytes), bytes.to_vec()),
        }
    }

    pub(super) fn text(&self, token: &Token) -> &[u8] {
        &self.text[token.bytes.clone()]
    }

    /// A unit and all that is inside it.
    pub(super) fn within(&self, unit: UnitId) -> Range<UnitId> {
        unit..self[unit].end
    }

    /// A unit and the definitions inside it, without what is inside a function.
    pub(super) fn definitions(&self, unit: UnitId) -> impl Iterator<Item = UnitId> + use<'_> {
        let next = |&it: &UnitId| Some(if self[it].role() == Role::Function { self[it].end } else { it + 1 });
        std::iter::successors(Some(unit), move |it| next(it).filter(|&next| next < self[unit].end))
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = UnitId> + use<'_> {
        self.definitions(ROOT).filter(|&unit| self[unit].role() == Role::Function)
    }

    /// The units around this one, innermost first.
    pub(super) fn around(&self, unit: UnitId) -> impl Iterator<Item = UnitId> {
        std::iter::successors(Some(unit), |&unit| (unit != ROOT).then(|| self[unit].parent)).skip(1)
    }

    /// The function that a unit is inside of. Nested functions count as statements.
    pub(super) fn function_around(&self, unit: UnitId) -> Option<UnitId> {
        self.around(unit).find(|&outer| self[outer].role() == Role::Function)
    }

    /// The texts of a unit's own tokens.
    pub(super) fn texts(&self, unit: UnitId) -> impl Iterator<Item = &[u8]> {
        self[unit].tokens.iter().map(|token| self.text(token))
    }

    pub(super) fn has_token(&self, unit: UnitId, text: &str) -> bool {
        self.texts(unit).any(|token| token == text.as_bytes())
    }
}

impl Index<UnitId> for Outline {
    type Output = Unit;

    fn index(&self, unit: UnitId) -> &Unit {
        &self.units[unit]
    }
}

/// Everything in a text that could be a name.
pub(super) fn words(text: &[u8]) -> impl Iterator<Item = &str> {
    let pieces = text.split(|&byte| byte.is_ascii() && !byte.is_ascii_alphanumeric() && byte != b'_');
    pieces.filter(|word| word.first().is_some_and(|first| !first.is_ascii_digit())).flat_map(str::from_utf8)
}
