//! Asks the runner for its tests again, as far as the change can have added, removed or broken any.

use std::collections::{BTreeSet, HashSet};

use super::interpreter::unless_interrupted;
use crate::Result;
use crate::config::Project;
use crate::model::TestCase;
use crate::progress::Progress;
use crate::runner::{self, Purpose, TestSuite};
use crate::select::Step;
use crate::select::{Impact, Origin, Reason, Selection, Sources};
use crate::store::facts::Settings;

/// `None` if the store's list still holds, or no other can be had.
pub(super) fn list(
    project: &Project,
    settings: &Settings,
    sources: &Sources,
    is_by_file: bool,
    impact: &mut Impact,
    progress: &dyn Progress,
) -> Result<Option<Vec<TestCase>>> {
    let is_whole = impact.relist || settings.tests_file().is_some();
    let mut files = if is_by_file && !is_whole { files_to_list(sources, impact)? } else { impact.relist_files.clone() };
    if !is_whole && files.is_empty() {
        return Ok(None);
    }
    if is_whole || !is_by_file {
        files.clear();
    }
    progress.start("Listing the tests", None);
    let listed = runner::open(&settings.runner.config(), project).and_then(|mut suite| {
        suite.variant.calls = settings.calls;
        ask(&mut suite, sources, &files)
    });
    match listed {
        Ok(tests) => Ok(Some(tests)),
        Err(error) if project.config.build.is_some() => Err(error),
        Err(error) => {
            let error = unless_interrupted(error)?;
            progress.warn(&format!("new tests are not in the selection, since the tests cannot be listed: {error}"));
            impact.select_everything(Reason::new(Origin::SetUp, Step::Unlisted));
            Ok(None)
        }
    }
}

/// What ran while a file was collected counts as run by all its tests, so a file of which one is spared lists the same.
fn files_to_list(sources: &Sources, impact: &Impact) -> Result<BTreeSet<String>> {
    let selection = Selection::new(sources.store, impact.clone(), None, Vec::new())?;
    let selected: HashSet<_> = selection.tests.iter().filter_map(|test| test.id).collect();
    let whole = sources.tests_by_file().iter().filter(|(_, tests)| tests.iter().all(|test| selected.contains(test)));
    Ok(whole.map(|(file, _)| file.clone()).chain(impact.relist_files.iter().cloned()).collect())
}

/// The tests of these files as they are now, with the store's for all others. Without files, all tests as they are now.
fn ask(suite: &mut TestSuite, sources: &Sources, files: &BTreeSet<String>) -> Result<Vec<TestCase>> {
    let listed = if files.is_empty() { None } else { suite.list_files(&Vec::from_iter(files.iter().cloned()))? };
    // A file that cannot be imported is listed as a test of its own. Then others may fail as well.
    let Some(mut tests) = listed.filter(|tests| tests.iter().all(|test| test.name.contains("::"))) else {
        // Only `run` may touch the user's build.
        let purpose = if suite.has_own_build() { Purpose::Measure } else { Purpose::Run };
        return suite.build_and_list(purpose);
    };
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
