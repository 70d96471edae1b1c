//! What Python's own compiler says about one version of a file.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;

use crate::hashing::Digest;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Compilation {
    /// Why it does not compile.
    pub(crate) error: Option<String>,
    /// A digest of all its code, without line numbers.
    pub(crate) whole: Option<String>,
    /// The same for each function, by its first line.
    pub(crate) functions: HashMap<u32, String>,
    /// By the line of the keyword that defines the function.
    pub(crate) scopes: HashMap<u32, Scope>,
}

/// A function's part of the symbol table.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct Scope {
    pub(crate) locals: BTreeSet<String>,
    /// The names that it, or a scope inside it, takes from outside.
    pub(crate) outer: BTreeSet<String>,
}

impl Compilation {
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.whole.is_some() && self.whole == other.whole
    }
}

/// By the digest of each changed source.
pub(crate) type Compilations = HashMap<Digest, Compilation>;
