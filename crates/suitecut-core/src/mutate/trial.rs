//! Runs tests in the build with the mutants, and tells whether a run differs from the test's normal one.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use super::allowance::Allowance;
use super::cost::duration;
use super::journal::{Entry, Journal, Normal};
use super::own_copy::OwnCopy;
use super::population::Population;
use super::workshop::Workshop;
use crate::analysis::affected::Masks;
use crate::hashing::{Digest, digest};
use crate::hook::Screen;
use crate::locking::lock;
use crate::model::{Outcome, TestCase};
use crate::progress::Progress;
use crate::runner::{Mutation, TestResult};
use crate::site::Locks;
use crate::store::{Test, TestId};
use crate::switch::{Custody, MutantId, Reading, Setting, Switchboard};
use crate::{Error, Result};

/// A mutant may take this many times a test's usual steps and time, besides a fixed allowance.
const STEP_FACTOR: u64 = 10;
const TIME_FACTOR: f64 = 10.0;
const SPARE_SECONDS: f64 = 5.0;
const SPARE_CPU_SECONDS: f64 = 0.5;

static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// A test that can be tried.
pub(super) struct TriedTest {
    pub(super) id: TestId,
    /// Its full name.
    pub(super) name: String,
    /// The place of its suite's workshop among all.
    pub(super) workshop: usize,
    pub(super) case: TestCase,
    /// Whether the runner lists it in the copy.
    pub(super) is_listed: bool,
    /// How it ended when it was measured.
    pub(super) outcome: Outcome,
    pub(super) seconds: f64,
}

/// What all workers share.
pub(super) struct Shared<'a> {
    /// By rank.
    pub(super) tests: Vec<TriedTest>,
    pub(super) population: &'a Population,
    /// In the first copy, which all workers may use.
    pub(super) workshops: &'a [Workshop],
    /// Set if output is compared.
    pub(super) masks: Option<Masks>,
    pub(super) journal: Mutex<Journal>,
    pub(super) locks: Locks,
    /// The folders that every test may write in. The first is the experiment's own.
    pub(super) ours: Vec<PathBuf>,
    /// The tests' temporary folder, if mutants are confined.
    pub(super) temporary: Option<PathBuf>,
    /// Set if some of the mutants can be screened.
    pub(super) screen: Option<Arc<Screen>>,
    /// How many tests beyond the kept ones are tried on one mutant.
    pub(super) most_tries: usize,
    pub(super) deadline: Mutex<Option<Instant>>,
    pub(super) progress: &'a dyn Progress,
}

pub(super) struct Worker<'a> {
    pub(super) shared: &'a Shared<'a>,
    pub(super) board: Switchboard,
    pub(super) own_copy: Option<OwnCopy>,
    /// Whether any worker has one.
    pub(super) is_among_copies: bool,
}

/// One run of one test.
pub(super) struct Run {
    pub(super) result: TestResult,
    /// Of all the tests that ran together.
    pub(super) reading: Reading,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Difference {
    None,
    Output,
    Outcome,
}

impl TriedTest {
    pub(super) fn new(id: TestId, measured: &Test, workshop: usize, case: Option<TestCase>) -> Self {
        Self {
            id,
            name: measured.name.clone(),
            workshop,
            is_listed: case.is_some(),
            case: case.unwrap_or_default(),
            outcome: measured.outcome,
            seconds: measured.seconds.unwrap_or(0.0),
        }
    }
}

impl Shared<'_> {
    pub(super) fn is_out_of_time(&self) -> bool {
        self.time_left() == Some(Duration::ZERO)
    }

    pub(super) fn time_left(&self) -> Option<Duration> {
        lock(&self.deadline).map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// Lets `work` have only a share of the time that is left.
    pub(super) fn within_share<T>(&self, share: f64, work: impl FnOnce() -> T) -> T {
        let sooner = self.time_left().map(|left| Instant::now() + left.mul_f64(share));
        let deadline = std::mem::replace(&mut *lock(&self.deadline), sooner);
        let result = work();
        *lock(&self.deadline) = deadline;
        result
    }

    pub(super) fn record(&self, entry: Entry) -> Result<()> {
        lock(&self.journal).add(entry)
    }

    /// For runs that may have a mutant on.
    pub(super) fn custody(&self, allowance: &Allowance) -> Custody {
        let confinement = self.temporary.is_some().then(|| allowance.confinement(&self.ours));
        Custody {
            temporary: self.temporary.clone(),
            confinement,
            writes_counters: allowance.writes_counters,
            ..Custody::default()
        }
    }

    pub(super) fn allowance(&self, test: &TriedTest) -> Allowance {
        lock(&self.journal).memo.first_runs.get(&test.id).map(|run| run.allowance.clone()).unwrap_or_default()
    }

    pub(super) fn most_steps(&self, mutant: MutantId, usual_steps: u64) -> u64 {
        usual_steps.saturating_mul(STEP_FACTOR) + self.population.facts(mutant).spare_steps
    }

    pub(super) fn normal(&self, test: &TriedTest) -> Option<Normal> {
        lock(&self.journal).memo.normal(test.id)
    }

    pub(super) fn output(&self, run: &Run) -> Option<Digest> {
        let masks = self.masks.as_ref()?;
        Some(match std::str::from_utf8(&run.result.output) {
            Ok(text) => digest(masks.apply(text).as_bytes()),
            Err(_) => {
                digest(masks.apply(&String::from_iter(run.result.output.iter().copied().map(char::from))).as_bytes())
            }
        })
    }

    pub(super) fn difference(&self, normal: &Normal, run: &Run) -> Difference {
        let fails = normal.outcome == Outcome::Passed && run.result.outcome.is_failure();
        let ends_otherwise = run.result.outcome != normal.outcome || run.result.exit_code != normal.exit_code;
        if fails || run.reading.ran_away || (self.masks.is_some() && ends_otherwise) {
            Difference::Outcome
        } else if normal.output.is_some() && normal.output != self.output(run) {
            Difference::Output
        } else {
            Difference::None
        }
    }
}

impl<'a> Worker<'a> {
    pub(super) fn new(shared: &'a Shared<'a>, board: Switchboard) -> Self {
        Self { shared, board, own_copy: None, is_among_copies: false }
    }

    /// Its own copy, if the test runs there. One that needs something outside the copy must not run beside itself.
    pub(super) fn copy_for(&self, test: &TriedTest) -> Option<&OwnCopy> {
        let own = self.own_copy.as_ref().filter(|own| own.case(test.id).is_some())?;
        let is_bound = lock(&self.shared.journal).memo.bound.contains(test.id);
        (!is_bound && self.shared.allowance(test) == Allowance::default()).then_some(own)
    }

    /// Makes the next runs fit for a mutant.
    pub(super) fn confine_to(&mut self, test: &TriedTest) {
        let custody = self.shared.custody(&self.shared.allowance(test));
        self.board.custody = match self.copy_for(test) {
            Some(own) => own.adapt(custody),
            None => custody,
        };
    }

    /// Runs tests that fit one process, each with its normal run, while the mutant is on.
    pub(super) fn run_with(&self, mutant: MutantId, tests: &[&TriedTest], normals: &[Normal]) -> Result<Vec<Run>> {
        // The count of steps goes on from one test to the next.
        let most_steps = self.shared.most_steps(mutant, normals.iter().map(|normal| normal.steps).sum());
        let seconds = normals.iter().map(|normal| normal.seconds).fold(0.0, f64::max);
        let patient = self.mutation(Setting::Mutant { id: mutant, most_steps }, seconds);
        // This ends a loop that passes no switch long before the clock would, however busy the machine is.
        let cpu_seconds = (TIME_FACTOR * seconds * *CORES as f64 + SPARE_CPU_SECONDS).ceil();
        let runs = self.run(tests, Mutation { cpu_seconds: Some(cpu_seconds as u64), ..patient }, false)?;
        // A test may overlook that its program was killed.
        let may_hide_it = tests.len() == 1
            && runs[0].result.seconds * *CORES as f64 >= cpu_seconds
            && self.shared.difference(&normals[0], &runs[0]) == Difference::None;
        if may_hide_it { self.run(tests, patient, false) } else { Ok(runs) }
    }

    pub(super) fn mutation(&self, setting: Setting, usual_seconds: f64) -> Mutation<'_> {
        Mutation { board: &self.board, setting, timeout: duration(generous_time(usual_seconds)), cpu_seconds: None }
    }

    /// At least one run, as `Session::run_mutated` gives them. With `alone`, nothing else runs meanwhile.
    pub(super) fn run(&self, tests: &[&TriedTest], mutation: Mutation<'_>, alone: bool) -> Result<Vec<Run>> {
        let own = self.copy_for(tests[0]);
        let cases =
            Vec::from_iter(tests.iter().map(|test| own.and_then(|own| own.case(test.id)).unwrap_or(&test.case)));
        // In the copy that the workers share, a test never runs beside itself.
        let names = cases.iter().flat_map(|case| case.locks.iter().chain(own.is_none().then_some(&case.name)));
        let _turn = self.shared.locks.take(names.cloned().collect(), alone || cases.iter().any(|case| case.serial));
        let workshops = own.map_or(self.shared.workshops, OwnCopy::workshops);
        let results = workshops[tests[0].workshop].session().run_mutated(&cases, mutation)?;
        if results.is_empty() {
            return Err(Error::new("the runner did not run a test"));
        }
        let reading = self.board.read()?;
        // A test may pass although a process that it started ran away. One that did not pass is the likelier cause.
        let have_all_passed = results.iter().all(|result| result.outcome == Outcome::Passed);
        let run = |result: TestResult| {
            let ran_away = reading.ran_away && (have_all_passed || result.outcome != Outcome::Passed);
            Run { result, reading: Reading { ran_away, ..reading } }
        };
        Ok(results.into_iter().map(run).collect())
    }
}

pub(super) fn generous_time(usual_seconds: f64) -> f64 {
    TIME_FACTOR * usual_seconds + SPARE_SECONDS
}
