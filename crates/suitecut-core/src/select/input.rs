//! What a selection is decided from, besides the store.

use std::collections::{BTreeSet, HashMap};

use super::compiled::Compiled;
use super::reason::Reason;
use crate::hashing::Digest;
use crate::source::diff::FileChange;
use crate::store::facts::Inputs;
use crate::syntax::{Compilation, Linking, language_named};

/// What the project's interpreter makes of the changed sources, by their digests.
pub(crate) type Compilations = HashMap<Digest, Compilation>;

/// All that differs from the measured version. Whatever takes a tool to find out is here as data.
#[derive(Default)]
pub(crate) struct Change {
    /// The files that differ between the store and the working tree.
    pub(crate) files: Vec<FileChange>,
    /// The files that became executable or ceased to be.
    pub(crate) other_modes: Vec<String>,
    /// The measured build and that of the working tree, where we made both.
    pub(crate) compiled: Option<Compiled>,
    pub(crate) named_versions: Vec<NamedVersion>,
    /// Why the store cannot speak for the present build or settings. Each of these selects every test.
    pub(crate) other_set_up: Vec<Reason>,
    /// Why the project's own installed name or version is not the measured one.
    pub(crate) other_metadata: Option<Reason>,
    pub(crate) compilations: Compilations,
    /// The tests that failed when they last ran.
    pub(crate) last_failed: BTreeSet<String>,
}

/// A version that a revision or a diff names.
pub(crate) struct NamedVersion {
    /// The files in which it differs from the working tree.
    pub(crate) paths: BTreeSet<String>,
    /// Those of them in which it also differs from the store.
    pub(crate) files: Vec<FileChange>,
    pub(crate) numbering: Numbering,
    /// The measured build and that of this version, where we made both.
    pub(crate) compiled: Option<Compiled>,
}

impl Change {
    pub(crate) fn paths(&self) -> BTreeSet<&str> {
        let named = self.named_versions.iter().flat_map(|version| &version.paths).map(String::as_str);
        self.files.iter().map(FileChange::path).chain(named).collect()
    }
}

/// The version of a changed file in whose line numbers untested lines are reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbering {
    Old,
    New,
    Neither,
}

/// How far the measurement can be relied on.
pub(crate) struct Trust {
    /// Whether the runner measured all that ran in this file. Imported coverage may leave any out.
    pub(crate) complete: Box<dyn Fn(&str) -> bool>,
    /// The compiler may have inlined or folded a function before it counted its lines.
    pub(crate) optimized: bool,
    pub(crate) build: Build,
}

/// What is known of the files that the build reads.
pub(crate) enum Build {
    Unknown,
    /// The working tree was built, and the result is compared with the measured one.
    Compared,
    Reads(Inputs),
}

impl Trust {
    /// Whether nothing is built, and the runner lists the tests of a file by importing it.
    pub(crate) fn lists_by_file(&self) -> bool {
        self.linking() == Some(Linking::Imports)
    }

    /// Whether the tests run with packages that are installed for an interpreter.
    pub(crate) fn is_interpreted(&self) -> bool {
        matches!(self.linking(), Some(Linking::Imports | Linking::Loads))
    }

    /// Of the language that the runner measures.
    pub(super) fn linking(&self) -> Option<Linking> {
        let Build::Reads(inputs) = &self.build else { return None };
        language_named(&inputs.language).map(|language| language.linking())
    }
}
