//! Asks the runner for its tests again, as far as the change can have added, removed or broken any.

use std::collections::{BTreeSet, HashSet};

use crate::Result;
use crate::config::SuiteConfig;
use crate::ecosystem::{Inquiry, TestSuite};
use crate::model::TestCase;
use crate::runner::{Opening, Purpose};
use crate::select::{Impact, Origin, Reason, Selection, Sources, Step};
use crate::store::{Store, definition};

/// `None` if the store's list still holds, or no other can be had.
pub(super) fn list(inquiry: &Inquiry, is_by_file: bool, impact: &mut Impact) -> Result<Option<Vec<TestCase>>> {
    let Inquiry { suite, sources, settings: Some(settings), progress, .. } = inquiry else { return Ok(None) };
    let is_whole = impact.relist || settings.tests_file().is_some();
    let mut files = if is_by_file && !is_whole { files_to_list(sources, impact)? } else { impact.relist_files.clone() };
    if !is_whole && files.is_empty() {
        return Ok(None);
    }
    if is_whole || !is_by_file {
        files.clear();
    }
    progress.start("Listing the tests", None);
    match ask(suite, sources, &files) {
        Ok(tests) => Ok(Some(as_measured(tests, sources.store))),
        Err(error) if suite.build.is_some() => Err(error),
        Err(error) => {
            let error = error.unless_interrupted()?;
            progress.warn(&format!("new tests are not in the selection, since the tests cannot be listed: {error}"));
            impact.select_everything(Reason::new(Origin::SetUp, Step::Unlisted));
            Ok(None)
        }
    }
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

/// What ran while a file was collected counts as run by all its tests, so a file of which one is spared lists the same.
fn files_to_list(sources: &Sources, impact: &Impact) -> Result<BTreeSet<String>> {
    let selection = Selection::new(sources.store, impact.clone(), None, Vec::new())?;
    let selected: HashSet<_> = selection.tests.iter().filter_map(|test| test.id).collect();
    let whole = sources.tests_by_file().iter().filter(|(_, tests)| tests.iter().all(|test| selected.contains(test)));
    Ok(whole.map(|(file, _)| file.clone()).chain(impact.relist_files.iter().cloned()).collect())
}

/// The tests of these files as they are now, with the store's for all others. Without files, all tests as they are now.
fn ask(suite: &SuiteConfig, sources: &Sources, files: &BTreeSet<String>) -> Result<Vec<TestCase>> {
    // Only `run` may touch the user's build.
    let purpose = if suite.build.is_some() { Purpose::Measure } else { Purpose::Run };
    let mut suite = TestSuite::open(&Opening { only_lists: true, ..Opening::new(suite, purpose)? })?;
    let listed = if files.is_empty() { None } else { suite.list_files(files)? };
    let Some(mut tests) = listed else { return suite.build_and_list() };
    let replaced: HashSet<_> = files.iter().filter_map(|file| sources.tests_by_file().get(&**file)).flatten().collect();
    let names: HashSet<String> = tests.iter().map(|test| test.name.clone()).collect();
    for (id, test) in (0..).zip(sources.store.tests()) {
        if !replaced.contains(&id) && !names.contains(&test.name) {
            let command = test.command.as_deref().unwrap_or_default().to_owned();
            tests.push(TestCase { name: test.name.clone(), command, ..TestCase::default() });
        }
    }
    Ok(tests)
}
