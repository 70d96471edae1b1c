//! One selection, from the request to the tests.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::diff::{FileChange, Version, changed_files};
use super::impact::Impact;
use super::patch::Diff;
use super::rules::Rules;
use super::selection::Selection;
use super::snapshot::{Facts, SNAPSHOT_KEY};
use super::sources::Sources;
use super::tracing::{Side, Tracing, Trust};
use super::tree::{Overlay, Tree};
use super::{failures, git, set_up};
use crate::collect::runner::{Purpose, TestCase};
use crate::collect::{Recipe, Shard};
use crate::config::Project;
use crate::model::FileId;
use crate::paths::Paths;
use crate::progress::Progress;
use crate::store::Store;
use crate::{Error, ErrorKind, Result};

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

/// The tests that can fail because of the change.
pub fn select(project: &Project, store: &Store, request: &Request, progress: &dyn Progress) -> Result<Selection> {
    Ok(select_with_changes(project, store, request, progress)?.0)
}

/// Also gives the files that differ between the store and the working tree.
pub(super) fn select_with_changes(
    project: &Project,
    store: &Store,
    request: &Request,
    progress: &dyn Progress,
) -> Result<(Selection, Vec<FileChange>)> {
    progress.start("Comparing the sources", None);
    let (recipe, sources) = (Recipe::of(store)?, Sources::new(store)?);
    let facts: Facts = store.meta(SNAPSHOT_KEY)?.unwrap_or_default();
    let exempt = exempt(project, request, recipe.as_ref());
    let tree = Tree::read(&project.root, store, &facts, &exempt);
    let changes = changed_files(store, &tree)?;
    check_fit(project, &sources, &changes, progress)?;

    let rules = Rules::new(&project.config.select, store)?;
    let mut tracing = Tracing::new(&sources, &rules, trust(project, recipe.as_ref(), &facts)?);
    tracing.files_changed(&changes, |_| Side::New)?;
    tree.other_modes.iter().try_for_each(|path| tracing.mode_changed(path))?;
    let mut changed: BTreeSet<String> = changes.iter().map(|change| change.path().to_owned()).collect();
    let on_disk = changed.clone();
    for (mut overlay, side) in other_versions(&project.root, &request.base)? {
        overlay.retain(|path, _| {
            !exempt.contains(path) && !facts.products.contains(path) && !super::files::is_product(path)
        });
        let named: BTreeSet<String> = overlay.keys().cloned().collect();
        let mut changes = changed_files(store, &tree.with(overlay))?;
        changes.retain(|change| change.old.iter().chain(&change.new).any(|side| named.contains(&side.path)));
        // The store's line numbers are those of the working tree only in files that have not changed since.
        let side_of = |path: &str| if side == Side::Old && on_disk.contains(path) { Side::Neither } else { side };
        tracing.files_changed(&changes, side_of)?;
        changed.extend(named);
    }
    tracing.follow_names()?;

    let mut impact = tracing.impact;
    if let Some(recipe) = &recipe {
        check_recipe(project, recipe, &mut impact);
        let other_set_up = set_up::difference(&project.root, recipe, &facts, &sources, &changes)?;
        other_set_up.into_iter().for_each(|why| impact.select_everything(why));
    }
    if let Some(source) = facts.outdated.first() {
        impact
            .select_everything(format!("{source} was newer than its object when measured; rebuild, and collect again"));
    }
    add_standing(project, store, &rules, &mut impact, progress)?;
    let listed = list(project, recipe.as_ref(), request, &mut impact, progress)?;
    progress.start("Selecting the tests", None);
    Ok((Selection::new(store, impact, listed.as_deref(), Vec::from_iter(changed))?, changes))
}

/// The command's own files, and the list of tests, whose entries are compared one by one.
fn exempt(project: &Project, request: &Request, recipe: Option<&Recipe>) -> BTreeSet<String> {
    let diff = if let Base::Diff(path) = &request.base { Some(path.clone()) } else { None };
    let tests = recipe.and_then(Recipe::tests_file).map(|path| project.root.join(path));
    let within = |path: PathBuf| Some(path.canonicalize().ok()?.strip_prefix(&project.root).ok()?.to_str()?.to_owned());
    request.outputs.iter().cloned().chain(diff).chain(tests).filter_map(within).collect()
}

/// The versions that the request names, each with the side of a change from the store that is the newer one.
fn other_versions(root: &Path, base: &Base) -> Result<Vec<(Overlay, Side)>> {
    Ok(match base {
        Base::Store => Vec::new(),
        Base::Since(revision) => vec![(git::revision(root, revision)?, Side::Old)],
        Base::Diff(path) => Diff::read(path)?.sides(root)?.into_iter().zip([Side::Old, Side::New]).collect(),
    })
}

/// Refuses a store that cannot speak for this project.
fn check_fit(project: &Project, sources: &Sources, changes: &[FileChange], progress: &dyn Progress) -> Result<()> {
    let store = sources.store;
    let refuse = |cause: String, cure| Err(Error::new(cause).in_file(store.path()).cure(cure));
    if let Some(Shard { number, count }) = Shard::of(store)? {
        let cause = format!("this store is only shard {number} of {count}");
        return Err(Error::incomplete(cause).in_file(store.path()).cure("Join the shards with `suitecut merge`."));
    }
    let measured = (0..).map(FileId).zip(Version::files(store)).filter(|&(file, _)| sources.is_measured(file));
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
        let (root, example) = (project.root.display(), &kept[0].1.path);
        let cause = format!("this store is of another project: {root} has none of its sources, such as {example}");
        return refuse(cause, "Run this in the root of the project that was measured, or run `suitecut collect` here.");
    }
    if Recipe::of(store)?.is_none() {
        progress.warn("this store took its sources at import. The selection holds only if those were what ran.");
    }
    Ok(())
}

fn trust(project: &Project, recipe: Option<&Recipe>, facts: &Facts) -> Result<Trust> {
    // Plain commands record only C and C++.
    let recipe = recipe.filter(|recipe| recipe.tests_file().is_none());
    let paths = recipe.map(|recipe| Paths::new(&project.root, &recipe.sources)).transpose()?;
    let complete = move |path: &str| paths.as_ref().is_some_and(|paths| paths.resolve(path, None).is_some());
    Ok(Trust { complete: Box::new(complete), optimized: !facts.optimized.is_empty() })
}

fn check_recipe(project: &Project, recipe: &Recipe, impact: &mut Impact) {
    if recipe.tests_file().is_none() && project.config.runner.as_ref() != Some(&recipe.runner) {
        impact.select_everything("the store was measured with other [runner] settings".into());
    }
}

/// The tests that are selected whatever the change.
fn add_standing(
    project: &Project,
    store: &Store,
    rules: &Rules,
    impact: &mut Impact,
    progress: &dyn Progress,
) -> Result<()> {
    for pattern in &project.config.select.always {
        let tests = rules.tests(pattern);
        if tests.is_empty() {
            progress.warn(&format!("`{pattern}` in [select] always names no measured test."));
        }
        impact.select_tests(tests, "the config always selects it".into());
    }
    let failed = failures::last_failed(project)?;
    impact.select_tests(failed.iter().filter_map(|name| store.find(name)), "it failed when it last ran".into());
    Ok(())
}

/// The runner's list, where it is at hand, cheap, or may differ from the store's.
fn list<'a>(
    project: &Project,
    recipe: Option<&Recipe>,
    request: &Request<'a>,
    impact: &mut Impact,
    progress: &dyn Progress,
) -> Result<Option<Cow<'a, [TestCase]>>> {
    let recipe = recipe.filter(|recipe| impact.relist || recipe.tests_file().is_some());
    let Some(recipe) = recipe.filter(|_| request.tests.is_none()) else { return Ok(request.tests.map(Cow::from)) };
    progress.start("Listing the tests", None);
    match recipe.runner(project).and_then(|mut runner| runner.list(Purpose::Run)) {
        Ok(tests) => Ok(Some(tests.into())),
        Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
        Err(error) => {
            progress.warn(&format!("new tests are not in the selection, since the tests cannot be listed: {error}"));
            impact.select_everything("the tests cannot be listed".into());
            Ok(None)
        }
    }
}
