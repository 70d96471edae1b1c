//! The project's own command for its tests, as `run` starts it: once, with a filter and a reporter.
//!
//! Order, parallelism, environment and verdict are the runner's. We only say what it may leave out.

use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime};

use super::pick::Pick;
use super::session::{Opening, TestResult};
use crate::Result;
use crate::model::Outcome;
use crate::progress::Progress;
use crate::site::{Exit, Finished};

/// Linux allows 128 KiB for one argument.
pub(crate) const LONGEST_ARGUMENT: usize = 120_000;

/// How a kind of runner runs tests without coverage.
#[derive(Clone, Copy)]
pub(crate) struct OwnCommand {
    /// Builds what is needed, runs the order, and relays what the runner prints. The config's `build` has run.
    pub(crate) run: fn(&Opening, &Order) -> Result<Account>,
    /// It also runs the tests that nobody has listed. Otherwise they are listed first, whenever a change can add any.
    pub(crate) finds_new_tests: bool,
    /// It follows [`Pick::is_ranked`] and [`Order::deadline`]. Otherwise a budget is spent on one part after another.
    pub(crate) keeps_a_budget: bool,
    /// It compiles the project. So it is also given an empty pick after an edit to compiled code, which may not build.
    pub(crate) compiles: bool,
    /// Measuring goes through the same command, and so gives its verdict too.
    pub(crate) measures_alike: bool,
    /// Given a test's name, the part that it shares with the tests that must stay in its shard.
    pub(crate) shard_unit: fn(&str) -> &str,
}

impl OwnCommand {
    pub(crate) const fn compiled(run: fn(&Opening, &Order) -> Result<Account>) -> Self {
        Self {
            run,
            finds_new_tests: false,
            keeps_a_budget: false,
            compiles: true,
            measures_alike: false,
            shard_unit: |name| name,
        }
    }

    /// For a runner that loads files of tests, has a plugin of ours inside it, and names a test `file::title`.
    pub(crate) const fn with_plugin(run: fn(&Opening, &Order) -> Result<Account>) -> Self {
        Self {
            run,
            finds_new_tests: true,
            keeps_a_budget: true,
            compiles: false,
            measures_alike: true,
            shard_unit: file_in_name,
        }
    }
}

/// The path at the start of a name such as `file::title`.
pub(crate) fn file_in_name(test: &str) -> &str {
    test.split_once("::").map_or(test, |(file, _)| file)
}

/// What one start of the command is to do.
#[derive(Clone, Copy)]
pub(crate) struct Order<'a> {
    /// `None` for the whole suite, which gets no filter.
    pub(crate) pick: Option<&'a Pick>,
    /// Compiled code was edited, and nothing narrows the effect. So a list of tests that the build keeps may be stale.
    pub(crate) doubts_list: bool,
    /// These two are set only if the user has asked for them. Otherwise the runner's own settings hold.
    pub(crate) jobs: Option<usize>,
    /// For each test.
    pub(crate) timeout: Option<Duration>,
    /// No test starts after this.
    pub(crate) deadline: Option<Instant>,
    /// [`Progress::relay`] takes what the runner prints.
    pub(crate) progress: &'a dyn Progress,
}

impl Order<'_> {
    /// The deadline for a plugin, in seconds since 1970.
    pub(crate) fn unix_deadline(&self) -> Option<f64> {
        let time = SystemTime::now().checked_add(self.deadline?.saturating_duration_since(Instant::now()))?;
        Some(time.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs_f64())
    }
}

/// What the runner says of a run.
#[derive(Debug, Default)]
pub(crate) struct Account {
    /// Of the tests that it reported, in its order. A result under the name of a program speaks for those of its cases
    /// that have none.
    pub(crate) results: Vec<TestResult>,
    /// The wanted tests that it looked for, and that no longer exist. Any other without a result is lost.
    pub(crate) gone: Vec<String>,
    /// For each program that ended without a full report, how the names of its tests begin. None of them counts as gone.
    pub(crate) unfinished: Vec<String>,
    /// The spared tests that it ran because their names now mean something else.
    pub(crate) redefined: Vec<String>,
    /// The tests that count as skipped, although they ran and failed as they are meant to.
    pub(crate) failed_as_expected: Vec<String>,
    /// The verdict: what it printed, if it failed.
    pub(crate) failure: Option<Vec<u8>>,
}

impl Account {
    /// For a command whose exit code is its verdict.
    pub(crate) fn new(results: Vec<TestResult>, finished: &Finished) -> Self {
        Self { results, failure: (finished.exit != Exit::Code(0)).then(|| finished.printed()), ..Self::default() }
    }

    /// Adds that of a later start.
    pub(crate) fn join(&mut self, later: Self) {
        self.results.extend(later.results);
        self.gone.extend(later.gone);
        self.failed_as_expected.extend(later.failed_as_expected);
        self.unfinished.extend(later.unfinished);
        self.redefined.extend(later.redefined);
        self.failure = self.failure.take().or(later.failure);
    }

    /// Keeps one result for a test that ran several times. A failure in any run counts.
    pub(crate) fn without_repeats(self) -> Self {
        let mut places = HashMap::new();
        let mut results: Vec<TestResult> = Vec::new();
        for result in self.results {
            let place = *places.entry(result.name.clone()).or_insert(results.len());
            match results.get_mut(place) {
                Some(kept) if kept.outcome.is_failure() || result.outcome == Outcome::Skipped => {}
                Some(kept) => *kept = result,
                None => results.push(result),
            }
        }
        Self { results, ..self }
    }
}
