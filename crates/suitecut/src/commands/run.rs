//! `suitecut run`: run a selection with the project's own runner.

mod result;

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::ArgGroup;
use suitecut_core::Criterion;
use suitecut_core::analysis::order::order;
use suitecut_core::change::{self, Request};
use suitecut_core::collect::runner::{self, Purpose, RunOptions, Runner, TestCase, Verdict, junit};
use suitecut_core::collect::{Recipe, Timeout};
use suitecut_core::config::Project;
use suitecut_core::matrix::Matrix;
use suitecut_core::progress::Progress;
use suitecut_core::select::Selection;
use suitecut_core::store::{Store, TestId};
use suitecut_core::text::TestList;

use self::result::Results;
use super::select::{BaseArgs, StoreArgs, outputs};
use crate::console::Console;
use crate::{Exit, input};

const EXAMPLES: &str = "\
Examples:
  suitecut run --changed                        the tests that your edits can affect
  suitecut run --list smoke.txt --junit out.xml
  suitecut run --budget 5m                      the likeliest to fail first, for five minutes
  suitecut run --changed --shadow               run everything, and check the selection against it

The exit code is 1 if a test fails, and 3 if a test that was asked for did not run.";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("selection").args(["changed", "list"]))]
#[command(group = ArgGroup::new("base").args(["since", "diff"]).requires("changed").conflicts_with("list"))]
pub(crate) struct Args {
    /// Run the tests that the changes since the store was made can affect
    #[arg(long)]
    changed: bool,
    /// Run the tests in a file, one name a line
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    #[command(flatten)]
    base: BaseArgs,
    #[command(flatten)]
    store: StoreArgs,
    /// Run every test, and report the failures that the selection would have missed
    #[arg(long, requires = "selection", conflicts_with = "budget")]
    shadow: bool,
    /// Start no test after this long, such as 90s or 5m
    #[arg(long, value_name = "TIME", value_parser = budget)]
    budget: Option<Duration>,
    /// Keep the order of the list, or else the runner's own
    #[arg(long)]
    keep_order: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Stop a test after S seconds; 0 never does [default: 1500]
    #[arg(long, value_name = "S")]
    timeout: Option<Timeout>,
    /// How many tests run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

fn budget(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse::<Timeout>().map(|seconds| seconds.0).ok();
    let time = seconds.or_else(|| humantime::parse_duration(text).ok()).filter(|time| !time.is_zero());
    time.ok_or("a budget is a time above zero, such as 90s, 5m or 1h")
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let mut project = input::project()?;
    let settings = &mut project.config.collect;
    (settings.timeout, settings.jobs) = (args.timeout.or(settings.timeout), args.jobs.or(settings.jobs));
    args.junit.iter().try_for_each(|path| input::refuse_store(path))?;
    let store = if args.changed { Some(args.store.open(&project)?) } else { args.store.open_if_any(&project)? };

    console.supervise_children()?;
    console.start("Building and listing the tests", None);
    let mut runner = open_runner(&project, store.as_ref())?;
    let suite = runner.list(Purpose::Run)?;
    let (chosen, selection) = args.choose(&project, store.as_ref(), &suite, console)?;
    let queue = match &store {
        _ if args.shadow => suite.clone(),
        Some(store) if !args.keep_order && chosen.len() > 1 => likeliest_first(&chosen, store, &project, console)?,
        _ => chosen.iter().copied().cloned().collect(),
    };

    let settings = &project.config.collect;
    let deadline = args.budget.and_then(|budget| Instant::now().checked_add(budget));
    let options = RunOptions { jobs: settings.jobs(), timeout: settings.timeout(), deadline };
    let verdicts = execute(&*runner, &queue, options, console)?;
    let out_of_time = deadline.is_some_and(|deadline| Instant::now() >= deadline);
    let results = Results::new(&queue, &verdicts, out_of_time, &chosen, args.shadow);
    change::note_outcomes(&project, verdicts.iter().map(|verdict| (verdict.name.as_str(), verdict.outcome)))?;
    args.junit.iter().try_for_each(|path| junit::write(path, &verdicts, &results.unrun))?;

    if console.wants_json() {
        console.print_json(&results.json())?;
    } else {
        let mut summary = console.summary();
        results.describe(suite.len(), selection.as_ref(), &mut summary);
        console.print(&summary)?;
    }
    Ok(results.exit())
}

/// The config's runner, or else the one that made the store.
fn open_runner(project: &Project, store: Option<&Store>) -> Result<Box<dyn Runner>> {
    let recipe = store.map(Recipe::of).transpose()?.flatten();
    let config = project.config.runner.clone().or(recipe.map(|recipe| recipe.runner)).context(
        "nothing says how to run the tests\nRun `suitecut init`, or measure them with `suitecut collect --tests FILE`.",
    )?;
    Ok(runner::open(&config, project)?)
}

impl Args {
    /// The tests that the flags ask for: in the order of the list, or else of the runner.
    fn choose<'a>(
        &self,
        project: &Project,
        store: Option<&Store>,
        suite: &'a [TestCase],
        console: &Console,
    ) -> Result<(Vec<&'a TestCase>, Option<Selection>)> {
        if let Some(list) = &self.list {
            let names: Vec<&str> = suite.iter().map(|test| test.name.as_str()).collect();
            return Ok((TestList::read_known(list, &names)?.into_iter().map(|place| &suite[place]).collect(), None));
        }
        let Some(store) = store.filter(|_| self.changed) else { return Ok((suite.iter().collect(), None)) };
        let request = Request { base: self.base.base(), outputs: outputs(self.junit.clone()), tests: Some(suite) };
        let selection = change::select(project, store, &request, console)?;
        let selected: HashSet<&str> = selection.tests.iter().map(|test| test.name.as_str()).collect();
        Ok((suite.iter().filter(|test| selected.contains(test.name.as_str())).collect(), Some(selection)))
    }
}

/// The order of `suitecut order`, after the tests that the store does not know.
fn likeliest_first(tests: &[&TestCase], store: &Store, project: &Project, console: &Console) -> Result<Vec<TestCase>> {
    let known: Vec<TestId> = tests.iter().filter_map(|test| store.find(&test.name)).collect();
    let failed: Vec<TestId> = change::last_failed(project)?.iter().filter_map(|name| store.find(name)).collect();
    let matrix = Matrix::load(store, store.criteria().without(Criterion::Calls))?;
    let places: HashMap<TestId, usize> = order(&matrix, &known, &failed, console)?.tests.into_iter().zip(0..).collect();
    let mut ordered: Vec<TestCase> = tests.iter().copied().cloned().collect();
    ordered.sort_by_cached_key(|test| store.find(&test.name).map(|test| places[&test]));
    Ok(ordered)
}

/// The verdicts, in the order of the queue. An empty queue never reaches the runner, to which it could mean "all".
fn execute(runner: &dyn Runner, queue: &[TestCase], options: RunOptions, console: &Console) -> Result<Vec<Verdict>> {
    let verdicts = Mutex::new(HashMap::new());
    if !queue.is_empty() {
        console.start("Running the tests", Some(queue.len() as u64));
        runner.run(queue, options, &|mut verdict: Verdict| {
            if verdict.outcome.is_failure() {
                console.note(&format!("{}: {}", verdict.outcome, verdict.name));
            } else {
                verdict.output = Vec::new();
            }
            console.advance(1);
            verdicts.lock().unwrap_or_else(PoisonError::into_inner).insert(verdict.name.clone(), verdict);
        })?;
    }
    let mut verdicts = verdicts.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok(queue.iter().filter_map(|test| verdicts.remove(&test.name)).collect())
}
