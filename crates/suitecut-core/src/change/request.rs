//! One selection, from the request to the tests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::compiled::Compiler;
use super::{failures, interpreter, listing, set_up};
use crate::config::Project;
use crate::model::{FileId, TestCase};
use crate::paths::{Paths, glob_set};
use crate::progress::Progress;
use crate::select::Step;
use crate::select::{
    Build, Change, NamedVersion, NativeStep, Numbering, Origin, Reason, Selection, Sources, Trust, impact_of,
};
use crate::source::diff::{FileChange, changed_files};
use crate::source::patch::Diff;
use crate::source::tree::Overlay;
use crate::source::{git, kinds};
use crate::store::Store;
use crate::store::facts::{Part, Settings, Shard};
use crate::store::snapshot::{Snapshot, working_tree};
use crate::syntax::{Language, language_of};
use crate::{Error, Result, runner};

/// How the change is named. Whatever differs between the store and the working tree counts in any case.
#[derive(Debug, Clone, Default)]
pub enum Base {
    #[default]
    Store,
    /// A git revision.
    Since(String),
    /// A unified diff, which may or may not have been applied.
    Diff(PathBuf),
}

#[derive(Debug, Clone, Default)]
pub struct Request<'a> {
    pub base: Base,
    /// The tests that the runner lists now. Without them the runner is asked, if the change can add or remove any.
    pub tests: Option<&'a [TestCase]>,
    /// Files that the command itself writes, and that are no part of the change.
    pub outputs: Vec<PathBuf>,
}

/// The selection in one suite, with the files that differ between the store and the working tree.
pub(super) fn select_with_changes(
    project: &Project,
    store: &Store,
    request: &Request,
    progress: &dyn Progress,
) -> Result<(Selection, Vec<FileChange>)> {
    progress.start("Comparing the sources", None);
    let settings = store.fact::<Settings>()?;
    let sources = Sources::new(store)?;
    let snapshot: Snapshot = store.fact()?.unwrap_or_default();
    let mut change = compare(project, &sources, &snapshot, request, settings.as_ref(), progress)?;
    change.other_set_up = other_set_up(project, settings.as_ref(), &snapshot, &sources, &change)?;
    change.last_failed = failures::last_failed(project)?;

    let trust = trust(project, settings.as_ref(), &snapshot, &change)?;
    if let (Some(settings), Some(inputs), true) = (&settings, &snapshot.inputs, trust.is_interpreted()) {
        interpreter::ask(&runner::open(&settings.runner.config(), project)?, inputs, &mut change)?;
    }
    let mut impact = impact_of(&change, &sources, &project.config.select, &trust)?;
    impact.relist |= change.compiled.is_some();
    impact.warnings.iter().for_each(|warning| progress.warn(warning));
    let listed = match settings.filter(|_| request.tests.is_none()) {
        Some(settings) => listing::list(project, &settings, &sources, trust.lists_by_file(), &mut impact, progress)?,
        None => None,
    };
    progress.start("Selecting the tests", None);
    let paths = change.paths().into_iter().map(str::to_owned).collect();
    Ok((Selection::new(store, impact, request.tests.or(listed.as_deref()), paths)?, change.files))
}

/// The files in which the working tree, and the versions that the request names, differ from the store.
fn compare(
    project: &Project,
    sources: &Sources,
    snapshot: &Snapshot,
    request: &Request,
    settings: Option<&Settings>,
    progress: &dyn Progress,
) -> Result<Change> {
    let store = sources.store;
    let compiler = Compiler::of(project, store, settings)?;
    // The sources that the build generates are part of the tree.
    let built = compiler.as_ref().map(|compiler| compiler.build(Default::default(), progress)).transpose()?;
    let exempt = exempt(project, request, settings);
    let tree = working_tree(&project.root, store, snapshot, &exempt);
    let mut files = changed_files(store, &tree)?;
    // Plugins run git to label their reports, and git's files change all the time.
    let ignored = glob_set(&project.config.select.ignore)?;
    files.retain(|file| !(file.path().starts_with(".git/") && ignored.is_match(file.path())));
    check_fit(project, sources, &files, progress)?;
    let compiled = match compiler.as_ref().zip(built) {
        Some((compiler, built)) => Some(compiler.compare(&built, sources, &mut files, progress)?),
        None => None,
    };

    let mut named_versions = Vec::new();
    for (mut overlay, numbering) in other_versions(&project.root, &request.base)? {
        overlay
            .retain(|path, _| !exempt.contains(path) && !snapshot.products.contains(path) && !kinds::is_product(path));
        let paths: BTreeSet<String> = overlay.keys().cloned().collect();
        let is_named = |file: &FileChange| file.old.iter().chain(&file.new).any(|side| paths.contains(&side.path));
        let mut files = changed_files(store, &tree.with(overlay.clone()))?;
        let compiled = match compiler.as_ref().filter(|_| files.iter().any(is_named)) {
            Some(compiler) => compiler.compare_named(overlay, numbering, sources, &mut files, progress)?,
            None => None,
        };
        files.retain(is_named);
        named_versions.push(NamedVersion { paths, files, numbering, compiled });
    }
    Ok(Change { files, other_modes: tree.other_modes, compiled, named_versions, ..Change::default() })
}

/// The command's own files, and the list of tests, whose entries are compared one by one.
fn exempt(project: &Project, request: &Request, settings: Option<&Settings>) -> BTreeSet<String> {
    let diff = if let Base::Diff(path) = &request.base { Some(path.clone()) } else { None };
    let tests = settings.and_then(Settings::tests_file).map(|path| project.root.join(path));
    let within = |path: PathBuf| Some(path.canonicalize().ok()?.strip_prefix(&project.root).ok()?.to_str()?.to_owned());
    request.outputs.iter().cloned().chain(diff).chain(tests).filter_map(within).collect()
}

/// The versions that the request names, each with the side of a change from the store that is the newer one.
fn other_versions(root: &Path, base: &Base) -> Result<Vec<(Overlay, Numbering)>> {
    Ok(match base {
        Base::Store => Vec::new(),
        Base::Since(revision) => vec![(git::revision(root, revision)?, Numbering::Old)],
        Base::Diff(path) => Diff::read(path)?.sides(root)?.into_iter().zip([Numbering::Old, Numbering::New]).collect(),
    })
}

/// Refuses a store that cannot speak for this project.
fn check_fit(project: &Project, sources: &Sources, changes: &[FileChange], progress: &dyn Progress) -> Result<()> {
    let store = sources.store;
    let refuse = |cause: String, cure| Err(Error::new(cause).in_file(store.path()).cure(cure));
    if let Some(Shard { number, count }) = store.fact::<Part>()?.map(|part| part.shard) {
        let cause = format!("this store is only shard {number} of {count}");
        return Err(Error::incomplete(cause).in_file(store.path()).cure("Join the shards with `suitecut merge`."));
    }
    let measured = (0..).map(FileId).zip(store.files()).filter(|&(file, _)| sources.is_measured(file));
    let (kept, lacking): (Vec<_>, Vec<_>) = measured.partition(|(_, file)| file.digest.is_some());
    if kept.is_empty() {
        let cause = if lacking.is_empty() { "lines of source files" } else { "source of the measured files" };
        let cure = "Run `suitecut collect`, or run `suitecut import` in the project's root, with line coverage.";
        return refuse(format!("the store has no {cause}, so a change cannot be traced"), cure);
    }
    let is_lost = |change: &&FileChange| {
        change.new.is_none() && change.old.as_ref().is_some_and(|old| sources.is_measured(old.file))
    };
    if changes.iter().filter(is_lost).count() == kept.len() {
        let root = project.root.display();
        let example = &kept[0].1.path;
        let cause = format!("this store is of another project: {root} has none of its sources, such as {example}");
        return refuse(cause, "Run this in the root of the project that was measured, or run `suitecut collect` here.");
    }
    if store.fact::<Settings>()?.is_none() {
        progress.warn("this store took its sources at import. The selection holds only if those were what ran.");
    }
    Ok(())
}

fn trust(project: &Project, settings: Option<&Settings>, snapshot: &Snapshot, change: &Change) -> Result<Trust> {
    // Plain commands record only C and C++.
    let settings = settings.filter(|settings| settings.tests_file().is_none());
    let paths = settings.map(|settings| Paths::new(&project.root, &settings.sources)).transpose()?;
    let language = snapshot.inputs.as_ref().map(|inputs| inputs.language.clone());
    let complete = move |path: &str| {
        language.as_deref().is_none_or(|measured| language_of(path).map(Language::name) == Some(measured))
            && paths.as_ref().is_some_and(|paths| paths.resolve(path, None).is_some())
    };
    let build = match change.compiled {
        Some(_) => Build::Compared,
        None => snapshot.inputs.clone().map_or(Build::Unknown, Build::Reads),
    };
    Ok(Trust { complete: Box::new(complete), optimized: !snapshot.optimized.is_empty(), build })
}

fn other_set_up(
    project: &Project,
    settings: Option<&Settings>,
    snapshot: &Snapshot,
    sources: &Sources,
    change: &Change,
) -> Result<Vec<Reason>> {
    let mut reasons = Vec::new();
    if let Some(settings) = settings {
        if settings.tests_file().is_none()
            && project.config.runner.as_ref().map(Into::into).as_ref() != Some(&settings.runner)
        {
            reasons.push(Reason::new(Origin::SetUp, Step::OtherRunner));
        }
        if change.compiled.is_none() {
            reasons.extend(
                set_up::difference(&project.root, settings, snapshot, sources, &change.files)?
                    .map(|it| Reason::new(Origin::SetUp, it)),
            );
        }
    }
    if let Some(source) = snapshot.outdated.first() {
        reasons.push(Reason::new(Origin::SetUp, NativeStep::Outdated(source.clone())));
    }
    Ok(reasons)
}
