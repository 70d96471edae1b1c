//! What a selection is decided from, besides the store.

use std::collections::BTreeSet;

use crate::source::diff::FileChange;

/// All that differs from the measured version. Whatever takes a tool to find out is here as data.
#[derive(Default)]
pub(crate) struct Change {
    /// The files that differ between the store and the working tree.
    pub(crate) files: Vec<FileChange>,
    /// The files that became executable or ceased to be.
    pub(crate) other_modes: Vec<String>,
    pub(crate) named_versions: Vec<NamedVersion>,
    /// Why the store cannot speak for the present build or settings. Each of these selects every test.
    pub(crate) other_set_up: Vec<String>,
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
}
