//! What the workflows ask of each ecosystem.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::Metadata;
use std::path::Path;
use std::rc::Rc;

use crate::config::SuiteConfig;
use crate::fingerprint::Programs;
use crate::progress::Progress;
use crate::runner::{Problem, RunnerKind};
use crate::select::{Change, Origin, Reason, SelectionRules, Sources, Step};
use crate::site::{Site, Treatment};
use crate::store::facts::{Inputs, Settings};
use crate::store::snapshot::Snapshot;
use crate::store::{Store, StoreWriter};
use crate::switch::Switches;
use crate::syntax::Language;
use crate::{Error, Result};

/// A suite whose store is being compared with the project.
pub(crate) struct Inquiry<'a> {
    /// As it was measured.
    pub(crate) suite: &'a SuiteConfig,
    /// `None` for imported coverage.
    pub(crate) settings: Option<&'a Settings>,
    pub(crate) sources: &'a Sources<'a>,
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) aim: Aim,
    pub(crate) progress: &'a dyn Progress,
}

/// What a selection is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Aim {
    Show,
    /// Finding it must cost less than it saves.
    Run,
    /// The other tests are carried into a new store.
    Measure,
}

/// Where the mutants of a suite are built.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    /// In a copy under `.suitecut`.
    WorkFolder,
    /// In a copy outside the project, where the project's own runs cannot come upon its tests.
    Outside,
    /// In the copy that the suite's own build makes.
    OwnBuild,
}

/// A test can run code of any ecosystem, so all are asked, unless a method says that it is for the suite's own.
pub(crate) trait Ecosystem: SelectionRules {
    fn runners(&self) -> &'static [&'static RunnerKind];

    fn switches(&self) -> &'static [&'static dyn Switches];

    /// Whether its runners can work in the build that `[build]` describes.
    fn has_own_builds(&self) -> bool {
        false
    }

    /// For its own suites: what must be mended before one can be measured, in the order in which to mend it.
    fn problems(&self, suite: &SuiteConfig, kind: &RunnerKind) -> Result<Vec<Problem>> {
        Ok((kind.problems)(&suite.site.root, suite.runner()?))
    }

    /// Whether a folder that shows signs of one of its runners is only a part of a project further up.
    fn is_part_of_larger(&self, _root: &Path, _folder: &Path) -> bool {
        false
    }

    /// The folders that a workspace at this root names as its packages, relative to the root.
    fn members(&self, _root: &Path) -> Vec<String> {
        Vec::new()
    }

    /// Adds its own facts to the store of a suite that was just measured.
    fn record(&self, _suite: &SuiteConfig, _writer: &StoreWriter) -> Result<()> {
        Ok(())
    }

    /// Adds its own facts from one shard of a suite to those of the whole.
    fn merge_facts(&self, _shard: &Store, _whole: &StoreWriter) -> Result<()> {
        Ok(())
    }

    /// Brings generated sources up to date, before the project is compared with a store.
    fn generate_sources(&self, _inquiry: &Inquiry, _change: &mut Change) -> Result<()> {
        Ok(())
    }

    /// Adds to a change what only its tools can tell. [`SelectionRules::trace`] finds that as a version's evidence.
    fn examine(&self, _inquiry: &Inquiry, _change: &mut Change) -> Result<()> {
        Ok(())
    }

    /// What a copy of the project gets of a path that holds its installed packages. `None` for any other.
    fn treat_installed(&self, _path: &Path, _about: &Metadata) -> Option<Treatment> {
        None
    }

    /// For its own suites: makes the tests in a copy of the project load the copy's code, and find their packages.
    fn aim_at_copy(&self, _original: &SuiteConfig, _copy: &mut Site) -> Result<()> {
        Ok(())
    }

    /// For its own suites: gives a clone of the project a plain build of its own, which is configured like the user's.
    /// Without it, the project's own command would have no build to work in there.
    fn configure_like(&self, _original: &SuiteConfig, _clone: &SuiteConfig) -> Result<()> {
        Ok(())
    }

    /// Keeps what its tools would share between two clones in the clone or in `caches`, so that neither warms the other.
    fn keep_caches_apart(&self, _caches: &Path, _clone: &mut SuiteConfig) -> Result<()> {
        Ok(())
    }

    /// For its own suites. It may give the suite a build of its own, unless the user has named a command for this build.
    fn place_mutants(&self, _suite: &mut SuiteConfig, _has_build_command: bool) -> Result<Placement> {
        Ok(Placement::WorkFolder)
    }

    /// Sets the variables that keep its tools' files in `folder`, and have them report all errors at once.
    fn prepare_for_mutants(&self, _folder: &Path, _site: &mut Site) -> Result<()> {
        Ok(())
    }

    /// As [`super::stand_in`].
    fn stand_in(&self, _role: &str, _arguments: &[OsString]) -> Option<Result<u8>> {
        None
    }
}

impl Inquiry<'_> {
    /// What the runner's tools read, if it measures this language.
    pub(super) fn inputs_for(&self, language: &Language) -> Option<&Inputs> {
        self.snapshot.inputs.as_ref().filter(|inputs| inputs.language == language.name)
    }
}

/// The first difference between the packages that were installed when the tests were measured, and those of now.
pub(super) fn other_packages(measured: &BTreeSet<String>, now: &BTreeSet<String>) -> Option<Reason> {
    let added = now.difference(measured).next().cloned().map(Step::Installed);
    Some(Reason::new(Origin::SetUp, added.or_else(|| measured.difference(now).next().cloned().map(Step::Uninstalled))?))
}

/// Compares [`Inputs::tools`], unless the store is of a release that did not record them.
pub(super) fn compare_tools(
    measured: &Inputs,
    now: impl FnOnce() -> Result<BTreeSet<String>>,
    change: &mut Change,
) -> Result<()> {
    if !measured.tools.is_empty() {
        change.other_set_up.extend(match now() {
            Ok(tools) => other_packages(&measured.tools, &tools),
            Err(error) => Some(unknown_packages(error)?),
        });
    }
    Ok(())
}

/// The changed files that are no sources, and yet show their whole effect in the programs.
pub(super) fn shown_by_programs(
    inquiry: &Inquiry,
    change: &Change,
    is_manifest: fn(&str) -> bool,
) -> Result<BTreeSet<String>> {
    let is_listed = |path: &str| inquiry.snapshot.inputs.as_ref().is_some_and(|it| it.embedded.contains(path));
    let mut shown = BTreeSet::new();
    for file in &change.working_tree.files {
        let (path, is_new) = (file.path(), file.old.is_none() && inquiry.sources.languages.of(file.path()).is_none());
        if is_manifest(path) || is_listed(path) || (is_new && inquiry.sources.index()?.is_compiled_in(path)) {
            shown.insert(path.to_owned());
        }
    }
    Ok(shown)
}

/// Compares the working tree's programs with the measured ones, if the store has those. `build` is given them.
///
/// Code that does not build selects every test, whose run then shows the compiler's errors.
pub(super) fn compare_programs<E: 'static>(
    inquiry: &Inquiry,
    change: &mut Change,
    explained: BTreeSet<String>,
    build: impl FnOnce(Programs) -> Result<Option<E>>,
) -> Result<()> {
    let Some(measured) = inquiry.sources.store.fact()? else { return Ok(()) };
    inquiry.progress.start("Comparing what was compiled", None);
    match build(measured) {
        Ok(None) => {}
        Ok(Some(evidence)) => {
            change.working_tree.explained = explained;
            change.working_tree.evidence.push(Rc::new(evidence));
        }
        Err(error) => {
            let cause = error.unless_interrupted()?.cause().into();
            change.other_set_up.push(Reason::new(Origin::Build, Step::Unbuilt(cause)));
        }
    }
    Ok(())
}

pub(super) fn unknown_packages(error: Error) -> Result<Reason> {
    Ok(Reason::new(Origin::SetUp, Step::UnknownPackages(error.unless_interrupted()?.cause().into())))
}
