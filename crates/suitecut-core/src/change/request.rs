//! One selection, from the request to the tests.

use super::surroundings;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{failures, listing};
use crate::config::suites::name_in;
use crate::config::{Project, SuiteConfig};
use crate::ecosystem::{self, Aim, ECOSYSTEMS, Inquiry, TestSuite};
use crate::model::{FileId, Kind, PointSet, TestCase};
use crate::paths::{Paths, glob_set};
use crate::progress::Progress;
use crate::runner::{Memory, News};
use crate::select::{
    Build, Change, Impact, Numbering, Origin, Reason, Selection, Sources, Step, Trust, Version, impact_of,
};
use crate::site::git;
use crate::source::diff::{FileChange, changed_files};
use crate::source::kinds;
use crate::source::patch::Diff;
use crate::source::tree::Overlay;
use crate::store::facts::{Part, Settings, Shard};
use crate::store::snapshot::working_tree;
use crate::store::{Store, TestId};
use crate::{Error, Result};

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

/// What a change means for one suite, as far as that is known before any test is listed.
pub(crate) struct Assessment<'s> {
    /// As it was measured.
    suite: SuiteConfig,
    pub(crate) store: &'s Store,
    pub(super) impact: Impact,
    /// Every path that differs in any version.
    paths: Vec<String>,
    /// The files that differ between the store and the working tree.
    pub(super) files: Vec<FileChange>,
    pub(crate) news: News,
    /// As [`Change::leaves_listing_to_runner`].
    leaves_listing: bool,
    /// As [`Change::keeps_configuration`].
    pub(crate) keeps_configuration: bool,
}

/// The tests that can fail because of the change. Each suite is judged by what it measured itself.
pub fn select(project: &Project, store: &Store, request: &Request, progress: &dyn Progress) -> Result<Selection> {
    let measured = store.suites()?;
    let mut selections = Vec::new();
    for suite in project.suites() {
        let own_store = part_for(&suite, &measured, store)?;
        let select = || {
            let mut assessment = assess(&suite, own_store, request, Aim::Show, progress)?;
            if assessment.leaves_listing && request.tests.is_none() {
                progress.warn("new tests are not in the selection, since listing them takes the build. Run all tests.");
            }
            let given = request.tests.map(|tests| suite.own_tests(tests));
            let listed = if given.is_some() { given } else { assessment.list(progress)? };
            assessment.selection(listed.as_deref())
        };
        selections.push((suite.name.clone(), select().map_err(|error| error.in_suite(&suite.name))?));
    }
    Ok(Selection::of_suites(selections, store))
}

/// `measured` are the suites of `store`.
pub(crate) fn part_for<'m>(
    suite: &SuiteConfig,
    measured: &'m BTreeMap<String, Store>,
    store: &Store,
) -> Result<&'m Store> {
    measured.get(&suite.name).ok_or_else(|| {
        let cause = match &*suite.name {
            "" => "this store is of several suites, and the config has no [[suite]]".into(),
            name => format!("the suite `{name}` has not been measured"),
        };
        Error::new(cause).in_file(store.path()).cure("Run `suitecut collect`.")
    })
}

impl Assessment<'_> {
    pub(crate) fn spares_importers(&self) -> bool {
        !self.impact.reaches_importers
    }

    /// The tests as they are now. `None` if the store's list still holds, or no other can be had.
    pub(crate) fn list(&mut self, progress: &dyn Progress) -> Result<Option<Vec<TestCase>>> {
        if self.news == News::Nowhere || self.leaves_listing {
            return Ok(None);
        }
        progress.start("Listing the tests", None);
        match listing::ask(&self.suite, self.store, &self.news) {
            Ok(tests) => {
                self.news = News::Nowhere;
                Ok(Some(tests))
            }
            Err(error) if self.suite.build.is_some() => Err(error),
            Err(error) => {
                let error = error.unless_interrupted()?;
                progress
                    .warn(&format!("new tests are not in the selection, since the tests cannot be listed: {error}"));
                self.impact.select_everything(Reason::new(Origin::SetUp, Step::Unlisted));
                self.news = News::Anywhere;
                Ok(None)
            }
        }
    }

    /// The same, in a session that is built, and goes on to measure those that are not carried over.
    pub(crate) fn list_to_measure(&self, session: &mut TestSuite) -> Result<Vec<TestCase>> {
        let is_code = |file: &FileChange| ecosystem::languages().of(file.path()).is_some();
        let selection = self.selection(None)?;
        let mut files = match &self.news {
            News::Anywhere => return session.list(),
            News::InFiles(files) => files.clone(),
            News::Nowhere if self.files.iter().any(is_code) || !selection.tests.is_empty() => BTreeSet::new(),
            News::Nowhere => return ecosystem::stored_tests(self.store),
        };
        if session.session.memory() == Some(Memory::OfProcess) {
            // The process that lists them goes on to measure, and must load each changed module.
            let selected = Vec::from_iter(selection.tests.iter().filter_map(|test| test.id));
            let homes: Option<Vec<&str>> = selected.iter().map(|&test| self.store.test(test).file.as_deref()).collect();
            match homes {
                Some(homes) if self.run_each_changed_file(&selected)? => {
                    files.extend(homes.into_iter().map(String::from))
                }
                _ => return session.list(),
            }
        }
        listing::list_again(session, self.store, &files)
    }

    /// The changed files that have lines in the store.
    pub(super) fn measured_files(&self) -> Result<BTreeMap<FileId, PointSet>> {
        let changed: BTreeSet<FileId> =
            self.files.iter().filter_map(|change| Some(change.old.as_ref()?.file)).collect();
        let points = self.store.points(Kind::Line)?.iter().zip(0..);
        let points = points.filter_map(|(point, id)| Some((point.file.filter(|file| changed.contains(file))?, id)));
        Ok(points.into_grouping_map().collect::<PointSet>().into_iter().collect())
    }

    fn run_each_changed_file(&self, tests: &[TestId]) -> Result<bool> {
        let sets = Vec::from_iter(tests.iter().filter_map(|&test| self.store.test(test).sets[Kind::Line]).unique());
        let run = self
            .store
            .map_sets(Kind::Line, &sets, |_, set| set)?
            .into_iter()
            .fold(PointSet::new(), |all, set| all | set);
        // A file of tests is loaded to be listed.
        let is_listed = |file| matches!(&self.news, News::InFiles(files) if files.contains(self.store.file_path(file)));
        let has_tests =
            |file| self.store.tests().iter().any(|it| it.file.as_deref() == Some(self.store.file_path(file)));
        Ok(self
            .measured_files()?
            .into_iter()
            .all(|(file, lines)| !lines.is_disjoint(&run) || (is_listed(file) && has_tests(file))))
    }

    /// Without `listed`, it is made among the tests of the store.
    pub(crate) fn selection(&self, listed: Option<&[TestCase]>) -> Result<Selection> {
        let listed = listed.map(|tests| listing::as_measured(tests.to_vec(), self.store));
        Selection::new(self.store, self.impact.clone(), listed.as_deref(), self.paths.clone())
    }
}

pub(crate) fn assess<'s>(
    configured: &SuiteConfig,
    store: &'s Store,
    request: &Request,
    aim: Aim,
    progress: &dyn Progress,
) -> Result<Assessment<'s>> {
    progress.start("Comparing the sources", None);
    let settings = store.fact::<Settings>()?;
    let suite = &settings.as_ref().map_or(configured.clone(), |settings| settings.applied_to(configured));
    let sources = &Sources::new(store, ecosystem::languages())?;
    let snapshot = &store.fact()?.unwrap_or_default();
    let inquiry = Inquiry { suite, sources, snapshot, settings: settings.as_ref(), aim, progress };

    let mut change = Change::default();
    let is_other = |it: &Settings| configured.runner.as_ref().map(Into::into).as_ref() != Some(&it.runner);
    if settings.as_ref().is_some_and(|it| it.tests_file().is_none() && is_other(it)) {
        change.other_set_up.push(Reason::new(Origin::SetUp, Step::OtherRunner));
    }
    ECOSYSTEMS.iter().try_for_each(|ecosystem| ecosystem.generate_sources(&inquiry, &mut change))?;
    read_versions(&inquiry, request, &mut change)?;
    ECOSYSTEMS.iter().try_for_each(|ecosystem| ecosystem.examine(&inquiry, &mut change))?;
    surroundings::compare(suite, sources, &mut change)?;
    for version in &mut change.named {
        version.files = std::mem::take(&mut version.files).into_iter().filter(|file| version.names(file)).collect();
    }
    let failed = failures::last_failed(&suite.site.root)?;
    change.last_failed = failed.iter().filter_map(|name| name_in(&suite.name, name)).map(String::from).collect();

    let trust = trust(&inquiry, &change)?;
    let mut impact = impact_of(&change, sources, &suite.select, &trust, &ecosystem::selection_rules())?;
    let has_tests_file = settings.as_ref().is_some_and(|it| it.tests_file().is_some());
    let keeps_configuration = change.keeps_configuration;
    let leaves_listing = change.leaves_listing_to_runner && !has_tests_file;
    impact.relist |= has_tests_file || (leaves_listing && !impact.everything.is_empty());
    impact.warnings.iter().for_each(|warning| progress.warn(warning));
    let news = match settings {
        Some(_) => listing::news(sources, &impact, trust.lists_by_file(sources.languages))?,
        None => News::Nowhere,
    };
    let paths = change.paths().into_iter().map(str::to_owned).collect();
    Ok(Assessment {
        suite: suite.clone(),
        store,
        impact,
        paths,
        files: change.working_tree.files,
        news,
        leaves_listing,
        keeps_configuration,
    })
}

/// Finds the files in which the working tree, and the versions that the request names, differ from the store.
fn read_versions(inquiry: &Inquiry, request: &Request, change: &mut Change) -> Result<()> {
    let Inquiry { suite, sources: Sources { store, .. }, snapshot, .. } = inquiry;
    let root = &suite.site.root;
    let exempt = exempt(root, request, inquiry.settings);
    let tree = working_tree(root, store, snapshot, &exempt);
    let mut files = changed_files(*store, &tree)?;
    // Plugins run git to label their reports, and git's files change all the time.
    let ignored = glob_set(&suite.select.ignore)?;
    let is_ignored_of_git = |path: &str| path.starts_with(".git/") && ignored.is_match(path);
    files.retain(|file| !is_ignored_of_git(file.path().trim_start_matches("../")));
    check_fit(root, inquiry.sources, &files, inquiry.progress)?;
    change.working_tree.files = files;
    for (mut overlay, numbering) in other_versions(root, &request.base)? {
        overlay
            .retain(|path, _| !exempt.contains(path) && !snapshot.products.contains(path) && !kinds::is_product(path));
        // Of the repository's other folders, only what the tests were seen to use is the project's concern.
        overlay.retain(|path, _| !path.starts_with("../") || inquiry.sources.id(path).is_some());
        let files = changed_files(*store, &tree.with(overlay.clone()))?;
        change.named.push(Version { files, overlay: Some(overlay), numbering, ..Version::default() });
    }
    change.other_modes = tree.other_modes;
    Ok(())
}

/// The command's own files, and the list of tests, whose entries are compared one by one.
fn exempt(root: &Path, request: &Request, settings: Option<&Settings>) -> BTreeSet<String> {
    let diff = if let Base::Diff(path) = &request.base { Some(path.clone()) } else { None };
    let tests = settings.and_then(Settings::tests_file).map(|path| root.join(path));
    let within = |path: PathBuf| Some(path.canonicalize().ok()?.strip_prefix(root).ok()?.to_str()?.to_owned());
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
fn check_fit(root: &Path, sources: &Sources, changes: &[FileChange], progress: &dyn Progress) -> Result<()> {
    let store = sources.store;
    let refuse = |cause: String, cure| Err(Error::new(cause).in_file(store.path()).cure(cure));
    if let Some(Shard { number, count }) = store.fact::<Part>()?.map(|part| part.shard) {
        let cause = format!("this store is only shard {number} of {count}");
        return Err(Error::incomplete(cause).in_file(store.path()).cure("Join the shards with `suitecut merge`."));
    }
    let measured = (0..).map(FileId).zip(store.files()).filter(|&(file, _)| sources.is_measured(file));
    let (kept, lacking): (Vec<_>, Vec<_>) = measured.partition(|(_, file)| file.digest.is_some());
    // Line directives can name files that are not there.
    if kept.is_empty() && (lacking.is_empty() || store.fact::<Settings>()?.is_none()) {
        let cause = if lacking.is_empty() { "lines of source files" } else { "source of the measured files" };
        let cure = "Run `suitecut collect`, or run `suitecut import` in the project's root, with line coverage.";
        return refuse(format!("the store has no {cause}, so a change cannot be traced"), cure);
    }
    let is_lost = |change: &&FileChange| {
        change.new.is_none() && change.old.as_ref().is_some_and(|old| sources.is_measured(old.file))
    };
    if !kept.is_empty() && changes.iter().filter(is_lost).count() == kept.len() {
        let root = root.display();
        let example = &kept[0].1.path;
        let cause = format!("this store is of another project: {root} has none of its sources, such as {example}");
        return refuse(cause, "Run this in the root of the project that was measured, or run `suitecut collect` here.");
    }
    if store.fact::<Settings>()?.is_none() {
        progress.warn("this store took its sources at import. The selection holds only if those were what ran.");
    }
    Ok(())
}

fn trust(Inquiry { suite, snapshot, settings, .. }: &Inquiry, change: &Change) -> Result<Trust> {
    // Plain commands record only the programs that were built with coverage.
    let settings = settings.filter(|settings| settings.tests_file().is_none());
    let paths = settings.map(|settings| Paths::new(&suite.site.root, &settings.sources)).transpose()?;
    let language = snapshot.inputs.as_ref().map(|inputs| inputs.language.clone());
    let complete = move |path: &str| {
        language.as_deref().is_none_or(|measured| ecosystem::languages().of(path).map(|it| it.name) == Some(measured))
            && paths.as_ref().is_some_and(|paths| paths.resolve(path, None).is_some())
    };
    let build = if change.working_tree.is_built {
        Build::Compared
    } else {
        snapshot.inputs.clone().map_or(Build::Unknown, Build::Reads)
    };
    Ok(Trust { complete: Box::new(complete), build })
}
