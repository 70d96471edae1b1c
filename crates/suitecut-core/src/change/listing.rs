//! Asks the runner for its tests again, as far as the change can have added, removed or broken any.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use crate::Result;
use crate::config::SuiteConfig;
use crate::ecosystem::{TestSuite, stored_tests};
use crate::model::{Kind, PointSet, TestCase};
use crate::runner::{News, Opening, Purpose};
use crate::select::{Impact, Loaders, Selection, Sources};
use crate::store::{Store, TestId, definition};

/// `is_by_file` says whether the runner finds the tests of a file by loading it.
pub(super) fn news(sources: &Sources, impact: &Impact, is_by_file: bool) -> Result<News> {
    if impact.relist || (!is_by_file && !impact.relist_files.is_empty()) {
        return Ok(News::Anywhere);
    }
    let files = if is_by_file { files_to_list(sources, impact)? } else { BTreeSet::new() };
    Ok(match () {
        () if files.is_empty() => News::Nowhere,
        // What concerns all files, such as a setting, may also make the runner find others.
        () if sources.tests_by_file().keys().all(|file| files.contains(file)) => News::Anywhere,
        () => News::InFiles(files),
    })
}

/// What ran while a file was loaded counts as run by all its tests, so a file of which one is spared lists the same.
fn files_to_list(sources: &Sources, impact: &Impact) -> Result<BTreeSet<String>> {
    let selection = Selection::new(sources.store, impact.clone(), None, Vec::new())?;
    let selected: HashSet<_> = selection.tests.iter().filter_map(|test| test.id).collect();
    let by_file = || sources.tests_by_file().iter();
    let whole = by_file().filter(|(_, tests)| tests.iter().all(|test| selected.contains(test)));
    let mut files: BTreeSet<String> = whole.map(|(file, _)| file).chain(&impact.relist_files).cloned().collect();
    for &(module, wanted) in &impact.reload {
        let lines: PointSet = sources.lines(module).all().iter().map(|point| point.1).collect();
        let runs_it = sources.store.map_tests(Kind::Line, |set| !set.is_disjoint(&lines))?;
        let loaders = by_file().filter(|(_, tests)| tests.iter().any(|&test| runs_it[test as usize] == Some(true)));
        // A file that is loaded anyway costs nothing.
        let is_loaded =
            |file: &String, tests: &[TestId]| files.contains(file) || tests.iter().any(|it| selected.contains(it));
        let loaders = loaders.sorted_by_key(|(file, tests)| (!is_loaded(file, tests), tests.len(), *file));
        files.extend(loaders.take(if wanted == Loaders::One { 1 } else { usize::MAX }).map(|(file, _)| file.clone()));
    }
    Ok(files)
}

/// Lists the tests in a session of their own.
pub(super) fn ask(suite: &SuiteConfig, store: &Store, news: &News) -> Result<Vec<TestCase>> {
    // Only `run` may touch the user's build.
    let purpose = if suite.build.is_some() { Purpose::Measure } else { Purpose::Run };
    let mut suite = TestSuite::open(&Opening { only_lists: true, ..Opening::new(suite, purpose)? })?;
    suite.build()?;
    match news {
        News::InFiles(files) => list_again(&mut suite, store, files),
        _ => suite.list(),
    }
}

/// The tests of these files as they are now, with the store's for all others.
pub(super) fn list_again(suite: &mut TestSuite, store: &Store, files: &BTreeSet<String>) -> Result<Vec<TestCase>> {
    let Some(mut tests) = suite.list_files(files)? else { return suite.list() };
    let names: HashSet<String> = tests.iter().map(|test| test.name.clone()).collect();
    let is_replaced =
        |test: &TestCase| names.contains(&test.name) || test.file.as_ref().is_some_and(|file| files.contains(file));
    tests.extend(stored_tests(store)?.into_iter().filter(|test| !is_replaced(test)));
    Ok(tests)
}

/// Gives each test its stored definition, if the present one differs only in the folders and ids of this job.
pub(super) fn as_measured(mut tests: Vec<TestCase>, store: &Store) -> Vec<TestCase> {
    for test in &mut tests {
        let stored = store.find(&test.name).and_then(|id| store.test(id).command.as_deref());
        if let Some(stored) = stored.filter(|stored| definition::is_same(stored, &test.command)) {
            test.command = stored.into();
        }
    }
    tests
}
