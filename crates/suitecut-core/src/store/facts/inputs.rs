//! What a runner's tools read, besides what the tests open.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// The sources and manifests of its language count in any case. Without this, any file may matter to the build.
///
/// Each path stands for a file, or for a folder and all in it. The root is the empty path.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Inputs {
    /// The language that the runner measures.
    pub(crate) language: String,
    /// Any change to these can affect any test: a build step reads or runs them.
    pub(crate) read: BTreeSet<String>,
    /// The files that are no sources, and whose content the compiler puts into programs.
    pub(crate) embedded: BTreeSet<String>,
    /// The interpreter and each package that is installed for it, with its version.
    pub(crate) installed: BTreeSet<String>,
    /// What every test depends on, such as the compiler's version and the runner's plugins.
    pub(crate) tools: BTreeSet<String>,
    /// The packages that are installed as links to their sources.
    pub(crate) editable: BTreeSet<String>,
    /// The store tells which tests read a name without spelling it, as by reflection.
    pub(crate) sees_reads: bool,
}

impl Inputs {
    pub(crate) fn of_language(language: &str) -> Self {
        Self { language: language.to_owned(), ..Self::default() }
    }

    pub(crate) fn reads(&self, path: &str) -> bool {
        let ends = path.match_indices('/').map(|(slash, _)| slash).chain([0, path.len()]);
        ends.map(|end| &path[..end]).any(|start| self.read.contains(start))
    }

    /// Adds what another shard of the same suite knows.
    pub(crate) fn join(&mut self, other: Self) {
        self.language = other.language;
        self.sees_reads = other.sees_reads;
        self.read.extend(other.read);
        self.embedded.extend(other.embedded);
        self.installed.extend(other.installed);
        self.tools.extend(other.tools);
        self.editable.extend(other.editable);
    }
}
