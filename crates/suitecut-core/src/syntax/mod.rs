//! A source file as a tree of definitions and statements, in words that are the same for every language.
//!
//! tree-sitter parses the file, and each ecosystem's [`Language`] says what its nodes are. Comments and layout leave no
//! trace but the line numbers.

mod builder;
pub(crate) mod edits;
mod grammar;
mod language;
mod languages;
mod nodes;
mod outline;
mod unit;
mod words;

pub(crate) use grammar::{Grammar, Shape, Text};
pub(crate) use language::Language;
pub use languages::Languages;
pub(crate) use nodes::{descendants, holds, lines, members, outermost, parse, visit};
pub(crate) use outline::Outline;
pub(crate) use unit::{ROOT, Role, Spread, UnitId};
pub(crate) use words::{contains_any, depths, is_listed, pattern, words};
