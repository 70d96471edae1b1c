//! A unit is one definition or statement of a parsed file.

use std::ops::{Range, RangeInclusive};

/// A unit's place in its outline. Units are numbered in source order, each before those inside it.
pub(crate) type UnitId = usize;

/// The whole file.
pub(crate) const ROOT: UnitId = 0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Role {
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
pub(crate) enum Spread {
    #[default]
    Names,
    File,
    /// The file, and all that include or import it.
    Dependents,
    Everything,
}

/// The properties of a unit that its language's grammar decides.
#[derive(Debug, Clone, Default)]
pub(crate) struct Traits {
    pub(crate) role: Role,
    /// What it defines or binds.
    pub(crate) names: Vec<String>,
    pub(crate) spread: Spread,
    /// No other translation unit can name it.
    pub(crate) private: bool,
    /// A function whose result can reach a test that does not run it, since the compiler evaluates it.
    pub(crate) precomputed: bool,
    /// A Python function, in which an assignment anywhere makes a name local everywhere.
    pub(crate) scope: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Token {
    pub(crate) bytes: Range<usize>,
    pub(crate) line: u32,
}

#[derive(Debug, Clone)]
pub(crate) struct Unit {
    pub(crate) traits: Traits,
    pub(crate) parent: UnitId,
    pub(crate) children: Vec<UnitId>,
    /// One more than the id of the last unit inside it.
    pub(super) end: UnitId,
    /// Its own tokens, which belong to none of its children.
    pub(crate) tokens: Vec<Token>,
    pub(crate) lines: RangeInclusive<u32>,
    /// The last line before its first child.
    pub(crate) head_end: u32,
    /// A hash of `tokens`.
    pub(crate) own: u64,
    /// A hash of `tokens` and all children.
    pub(crate) whole: u64,
}

impl Unit {
    pub(crate) fn role(&self) -> Role {
        self.traits.role
    }

    /// Whether its children are a list that can grow, and not the fixed parts of a construct.
    pub(crate) fn is_list(&self) -> bool {
        matches!(self.role(), Role::Group | Role::Block | Role::Case | Role::Label)
    }
}
