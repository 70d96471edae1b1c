//! One `run`: build, list, choose, order and execute.

use itertools::Itertools;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::results::{Results, Unrun};
use super::suites::Suites;
use crate::Result;
use crate::analysis::order::order;
use crate::change::{self, Base, Request};
use crate::config::Project;
use crate::locking::lock;
use crate::matrix::Matrix;
use crate::model::{Criterion, TestCase};
use crate::progress::Progress;
use crate::runner::{Report, RunOptions, TestResult, shard};
use crate::select::Selection;
use crate::store::facts::Shard;
use crate::store::{Store, TestId};
use crate::text::TestList;

/// Which tests to run.
#[derive(Debug, Clone)]
pub enum Choice {
    All,
    /// Those in a file, one name a line.
    List(PathBuf),
    /// Those that a change can affect. `outputs` are the command's own files, which are no part of it.
    Changed {
        base: Base,
        outputs: Vec<PathBuf>,
    },
}

/// The time limit for each test and the number of jobs come from the project's config.
#[derive(Debug, Clone)]
pub struct RunPlan {
    pub choice: Choice,
    /// Run every test, so that the choice can be checked.
    pub shadow: bool,
    /// Run only one part of the chosen tests.
    pub shard: Option<Shard>,
    /// No test starts after this long.
    pub budget: Option<Duration>,
    /// Keep the order of the list, or else the runner's own.
    pub keep_order: bool,
}

pub struct Ran {
    /// How many tests the runner lists.
    pub suite_size: usize,
    /// The names of the tests that were chosen.
    pub chosen: Vec<String>,
    /// Where a change chose them.
    pub selection: Option<Selection>,
    pub results: Results,
}

/// Gives each result to `report` as its test ends.
pub fn run(
    project: &Project,
    store: Option<&Store>,
    plan: &RunPlan,
    progress: &dyn Progress,
    report: Report<'_>,
) -> Result<Ran> {
    progress.start("Building and listing the tests", None);
    let mut suite = Suites::open(project, store, false)?;
    let tests = suite.list()?;

    let (mut chosen, selection) = choose(&plan.choice, &tests, project, store, progress)?;
    if let Some(shard) = plan.shard {
        chosen = part_for(shard, chosen, selection.as_ref(), project, store)?;
    }
    let queue = match store {
        _ if plan.shadow => tests.clone(),
        Some(store) if !plan.keep_order && chosen.len() > 1 => likeliest_first(&chosen, store, project, progress)?,
        _ => chosen.clone(),
    };
    let options = RunOptions {
        jobs: project.config.collect.jobs(),
        timeout: project.config.collect.timeout(),
        deadline: plan.budget.and_then(|budget| Instant::now().checked_add(budget)),
    };
    let results = execute(&suite, &queue, options, progress, report)?;
    let of_tests = &results.ran[..queue.len() - results.unrun.len()];
    change::note_outcomes(&project.root, of_tests.iter().map(|result| (result.name.as_str(), result.outcome)))?;
    Ok(Ran { suite_size: tests.len(), chosen: chosen.into_iter().map(|test| test.name).collect(), selection, results })
}

/// The tests that are asked for: in the order of the list, or else of the runner.
fn choose(
    choice: &Choice,
    tests: &[TestCase],
    project: &Project,
    store: Option<&Store>,
    progress: &dyn Progress,
) -> Result<(Vec<TestCase>, Option<Selection>)> {
    match (choice, store) {
        (Choice::List(path), _) => {
            let names: Vec<&str> = tests.iter().map(|test| test.name.as_str()).collect();
            let listed = TestList::read_known(path, &names)?;
            Ok((listed.into_iter().map(|index| tests[index].clone()).collect(), None))
        }
        (Choice::Changed { base, outputs }, Some(store)) => {
            let request = Request { base: base.clone(), outputs: outputs.clone(), tests: Some(tests) };
            let selection = change::select(project, store, &request, progress)?;
            let selected: HashSet<&str> = selection.tests.iter().map(|test| test.name.as_str()).collect();
            let chosen = tests.iter().filter(|test| selected.contains(test.name.as_str())).cloned().collect();
            Ok((chosen, Some(selection)))
        }
        // Without a store, any test can be affected.
        (Choice::Changed { .. }, None) | (Choice::All, _) => Ok((tests.to_vec(), None)),
    }
}

/// The tests of one shard. Every job must split the same tests, so those that are selected only because they last failed
/// on this machine are kept out of the split, and run here.
fn part_for(
    shard: Shard,
    chosen: Vec<TestCase>,
    selection: Option<&Selection>,
    project: &Project,
    store: Option<&Store>,
) -> Result<Vec<TestCase>> {
    let failed = change::last_failed(&project.root)?;
    let is_local = |test: &TestCase| {
        let has_one_reason =
            |selection: &Selection| selection.find(&test.name).is_some_and(|it| selection.reasons(it).len() == 1);
        failed.contains(&test.name) && selection.is_some_and(has_one_reason)
    };
    let (mut ours, mut shared): (Vec<TestCase>, Vec<TestCase>) = chosen.into_iter().partition(is_local);
    shard::keep(shard, &mut shared, store)?;
    ours.append(&mut shared);
    Ok(ours)
}

/// The order of `suitecut order`, after the tests that the store does not know.
fn likeliest_first(
    tests: &[TestCase],
    store: &Store,
    project: &Project,
    progress: &dyn Progress,
) -> Result<Vec<TestCase>> {
    let known: Vec<TestId> = tests.iter().filter_map(|test| store.find(&test.name)).collect();
    let failed: Vec<TestId> = change::last_failed(&project.root)?.iter().filter_map(|name| store.find(name)).collect();
    let matrix = Matrix::load(store, store.criteria().without(Criterion::Calls))?;
    let ranks: HashMap<TestId, usize> = order(&matrix, &known, &failed, progress)?.tests.into_iter().zip(0..).collect();
    Ok(tests.iter().cloned().sorted_by_cached_key(|test| store.find(&test.name).map(|test| ranks[&test])).collect())
}

/// Runs tests of the suite's latest list, and accounts for each.
pub(crate) fn execute(
    suite: &Suites,
    queue: &[TestCase],
    options: RunOptions,
    progress: &dyn Progress,
    report: Report<'_>,
) -> Result<Results> {
    let reported = Mutex::new(HashMap::new());
    if !queue.is_empty() {
        progress.start("Running the tests", Some(queue.len() as u64));
    }
    suite.run(queue, options, &|mut result: TestResult| {
        if !result.outcome.is_failure() {
            result.output = Vec::new();
        }
        report(result.clone());
        progress.advance(1);
        lock(&reported).insert(result.name.clone(), result);
    })?;

    let out_of_time = options.deadline.is_some_and(|deadline| Instant::now() >= deadline);
    let reason = if out_of_time { Unrun::OverBudget } else { Unrun::Lost };
    let mut reported = lock(&reported);
    let mut results = Results::default();
    for test in queue {
        match reported.remove(&test.name) {
            Some(result) => results.ran.push(result),
            None => results.unrun.push((test.name.clone(), reason)),
        }
    }
    let of_no_test = reported.drain().map(|(_, it)| it).filter(|it| it.outcome.is_failure());
    results.ran.extend(of_no_test.sorted_by(|a, b| a.name.cmp(&b.name)));
    Ok(results)
}
