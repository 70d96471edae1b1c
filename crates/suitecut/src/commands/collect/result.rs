//! What `collect` and `merge` say of the store that they wrote.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use suitecut_core::analysis::dominant::dominant_test;
use suitecut_core::config::Project;
use suitecut_core::model::{Criterion, Kind, Outcome};
use suitecut_core::store::{Store, Test};

use crate::commands::show::describe;
use crate::summary::Summary;
use crate::words::{counted, number, printable, quoted};

/// Why no analysis will rely on a test, or on its call sequence.
fn trouble(test: &Test) -> Option<String> {
    match test.outcome {
        Outcome::Passed | Outcome::Unknown => {
            let bare = !Criterion::ALL.into_iter().any(|criterion| test.has(criterion));
            test.doubts.first().map(ToString::to_string).or(bare.then(|| "no coverage recorded".into()))
        }
        Outcome::Timeout => Some("timed out".into()),
        outcome => Some(outcome.to_string()),
    }
}

/// A store that was just written: its size, the tests in trouble, the noise, and where it lies.
pub(crate) fn describe_run(store: &Store, summary: &mut Summary) -> Result<()> {
    describe(store, summary)?;
    let mut by_reason: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (test, reason) in store.tests().iter().filter_map(|test| Some((test, trouble(test)?))) {
        by_reason.entry(reason).or_default().push(&test.name);
    }
    if !by_reason.is_empty() {
        let count: usize = by_reason.values().map(Vec::len).sum();
        let row = |(reason, names): (String, Vec<&str>)| [number(names.len()), reason, summary.few(names.into_iter())];
        let rows: Vec<_> = by_reason.into_iter().map(row).collect();
        summary.heading(format!("Will not be judged, and so never dropped: {}", counted(count, "test")));
        summary.list(&[">", "", ""], rows.into_iter());
    }
    summary.gap();
    if store.settings()?.iter().any(|settings| settings.repeat > 1) {
        let noisy = |kind| Ok(counted(store.points(kind)?.iter().filter(|point| point.noisy).count(), kind.name()));
        let noise = [Kind::Function, Kind::Line, Kind::Branch].map(noisy).into_iter().collect::<Result<Vec<_>>>()?;
        summary.line(format!("Varied between runs, and masked as noise: {}.", noise.join(", ")));
    }
    describe_dominant_test(store, summary)?;
    summary.line(format!("Stored in {}.", shown(store.path())));
    Ok(())
}

/// Says so if one test holds most of the suite, since suitecut can then save little.
pub(crate) fn describe_dominant_test(store: &Store, summary: &mut Summary) -> Result<()> {
    // A shard's tests are not the suite.
    let Some(dominant) = store.require_whole().ok().map(|()| dominant_test(store)).transpose()?.flatten() else {
        return Ok(());
    };
    summary.line(format!(
        "One test, {}, takes {:.0} % of the time and alone runs {:.0} % of the lines.",
        printable(&store.test(dominant.test).name),
        dominant.share_of_time * 100.0,
        dominant.share_of_lines * 100.0
    ));
    summary.line("If it is a program with many cases, see \"Cases inside one program\" in docs/runners.md.");
    Ok(())
}

pub(crate) fn suggest_analyses<'a>(store: &Store, project: &Project, summary: &'a mut Summary) -> &'a mut Summary {
    let input = if store.path() == project.default_store() { "".into() } else { format!(" {}", shown(store.path())) };
    let unstable_calls = |test: &Test| test.doubts.iter().any(|doubt| doubt.criterion == Some(Criterion::Calls));
    summary.next(format!("suitecut redundant{input}"), "the tests that repeat another");
    if store.tests().iter().any(unstable_calls) {
        let by = store.criteria().without(Criterion::Calls);
        summary.next(format!("suitecut redundant{input} --by {by}"), "also judges tests with unstable calls");
    }
    summary.next(format!("suitecut minimize{input}"), "the cheapest suite with the same coverage")
}

fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    quoted(&path.strip_prefix(here).unwrap_or(path).to_string_lossy()).into_owned()
}

#[derive(Serialize)]
pub(crate) struct Json<'a> {
    store: String,
    tests: usize,
    /// How many of them were not run now.
    reused: usize,
    outcomes: BTreeMap<&'static str, usize>,
    not_judged: BTreeMap<&'a str, String>,
}

impl<'a> Json<'a> {
    pub(crate) fn new(store: &'a Store, reused: usize) -> Self {
        let tests = store.tests();
        let mut outcomes = BTreeMap::new();
        tests.iter().for_each(|test| *outcomes.entry(test.outcome.name()).or_default() += 1);
        let not_judged = tests.iter().filter_map(|test| Some((test.name.as_str(), trouble(test)?))).collect();
        Self { store: store.path().to_string_lossy().into(), tests: tests.len(), reused, outcomes, not_judged }
    }
}
