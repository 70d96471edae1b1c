//! The inputs of a selection besides the store: what changed, and how far the measurement can be trusted.

use std::any::Any;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::reason::Reason;
use crate::source::diff::FileChange;
use crate::source::tree::Overlay;
use crate::store::facts::Inputs;
use crate::syntax::{Language, Languages};

/// All that differs from the measured version. Whatever takes a tool to find out is here as data.
#[derive(Default)]
pub(crate) struct Change {
    pub(crate) working_tree: Version,
    /// The versions that the user named by a revision or a diff.
    pub(crate) named: Vec<Version>,
    /// The files that became executable or ceased to be.
    pub(crate) other_modes: Vec<String>,
    /// How the present build or settings differ from the measured ones. Each of these selects every test.
    pub(crate) other_set_up: Vec<Reason>,
    /// The points of the variables that are set otherwise now, each with the name of one that is.
    pub(crate) variables: Vec<(u32, String)>,
    /// The points of the outside files that differ, each with its path.
    pub(crate) outside: Vec<(u32, String)>,
    /// How the list of installed packages differs. That selects the tests of which it is not known what they load.
    pub(crate) other_packages: Vec<Reason>,
    /// The tests are not to be listed, since that would take a build. The runner finds the new ones as it runs.
    pub(crate) leaves_listing_to_runner: bool,
    /// The build is known to take nothing from the changed files but what it compiles.
    pub(crate) keeps_configuration: bool,
    /// The tests that failed when they last ran.
    pub(crate) last_failed: BTreeSet<String>,
}

/// One version of the project, as far as it differs from the store.
#[derive(Default)]
pub(crate) struct Version {
    pub(crate) files: Vec<FileChange>,
    /// The files in which it differs from the working tree. `None` for the working tree itself.
    pub(crate) overlay: Option<Overlay>,
    pub(crate) numbering: Numbering,
    /// It was built, and the result is compared with the measured build.
    pub(crate) is_built: bool,
    /// The manifests and embedded files whose whole effect on programs shows in the evidence.
    pub(crate) explained: BTreeSet<String>,
    /// What ecosystems found out with their own tools, each in a type of its own.
    pub(crate) evidence: Vec<Rc<dyn Any>>,
}

impl Change {
    pub(crate) fn paths(&self) -> BTreeSet<&str> {
        let named = self.named.iter().flat_map(|version| version.overlay.iter().flatten()).map(|(path, _)| &**path);
        self.working_tree.files.iter().map(FileChange::path).chain(named).collect()
    }
}

impl Version {
    pub(crate) fn evidence<T: 'static>(&self) -> Option<&T> {
        self.evidence.iter().find_map(|it| it.downcast_ref())
    }

    pub(crate) fn take_evidence<T: 'static>(&mut self) -> Option<T> {
        let found = self.evidence.remove(self.evidence.iter().position(|it| it.is::<T>())?);
        Rc::into_inner(found.downcast().ok()?)
    }

    /// Whether the revision or the diff itself changes a file.
    pub(crate) fn names(&self, file: &FileChange) -> bool {
        self.overlay.iter().any(|overlay| file.old.iter().chain(&file.new).any(|it| overlay.contains_key(&it.path)))
    }

    /// Whether the working tree already holds what changed, as it does for `--since`.
    pub(crate) fn is_applied(&self) -> bool {
        self.overlay.is_none() || self.numbering == Numbering::Old
    }
}

/// The version of a changed file in whose line numbers untested lines are reported.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Numbering {
    Old,
    #[default]
    New,
    Neither,
}

/// How far the measurement can be relied on.
pub(crate) struct Trust {
    /// Whether the runner measured all that ran in this file. Imported coverage may leave any out.
    pub(crate) complete: Box<dyn Fn(&str) -> bool>,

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
    /// Whether the runner measures this language.
    pub(crate) fn measures(&self, language: &Language) -> bool {
        matches!(&self.build, Build::Reads(inputs) if inputs.language == language.name)
    }

    /// Whether nothing is built, and the runner lists the tests of a file by loading it.
    pub(crate) fn lists_by_file(&self, languages: &Languages) -> bool {
        languages.0.iter().any(|&language| language.is_script && self.measures(language))
    }
}
