//! A source file as a tree of definitions and statements, in words that are the same for every language.
//!
//! tree-sitter parses the file, and one module for each language says what its nodes are. Comments and layout leave no
//! trace but the line numbers. A new language implements [`Language`] in a file here, and gets a line in `languages`.

mod builder;
mod c;
mod compilation;
pub(crate) mod edits;
mod go;
mod grammar;
mod javascript;
mod javascript_caches;
mod language;
mod languages;
mod nodes;
mod outline;
mod python;
mod rust;
mod unit;
mod words;

pub(crate) use compilation::{Compilation, Scope};
pub(crate) use javascript::{FUNCTIONS as JAVASCRIPT_FUNCTIONS, json_members};
pub(crate) use javascript_caches::javascript_cache_lines;
pub(crate) use language::{Language, Linking};
pub(crate) use languages::{is_header, is_manifest, language_named, language_of, language_of_text, linking_of};
pub(crate) use nodes::{descendants, lines, parse};
pub(crate) use outline::Outline;
pub(crate) use unit::{ROOT, Role, Spread, UnitId};
pub(crate) use words::{pattern, words};
