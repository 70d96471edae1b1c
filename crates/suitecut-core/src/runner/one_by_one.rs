//! The runners that start a process for each test.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::own_command::{Account, Order};
use super::session::{Lister, Mutation, Observed, Session, TestResult};
use crate::Result;
use crate::coverage::llvm::PROFILE_FILE;
use crate::coverage::{CoverageSource, Launch, Meter, Recording, discard_counters};
use crate::locking::lock;
use crate::model::{Kind, Observation, Outcome, TestCase};
use crate::progress::Stream;
use crate::site::{Finished, Invocation, pool, scratch_folder};

/// Such a runner only says how to run one test. That makes it a [`Session`].
pub(crate) trait OneByOne: Lister {
    /// Runs a test through `launch`, and judges it. `scratch` is an empty folder for its files.
    fn execute(&self, test: &TestCase, scratch: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)>;

    /// For a test that has failed alone, the earlier tests of its program, if it passes after those. `launch` measures nothing.
    fn needed_by(&self, _test: &TestCase, _launch: Launch<'_>) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Like [`execute`](Self::execute), in one process with the tests that it [needs](Self::needed_by).
    fn execute_with_needed(&self, test: &TestCase, scratch: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        self.execute(test, scratch, launch)
    }

    /// Where the coverage of a test comes from, besides the counters of C and C++.
    fn sources(&self, _test: &TestCase) -> Vec<Box<dyn CoverageSource + '_>> {
        Vec::new()
    }

    /// Adds what only the runner knows of a test that was just measured.
    fn annotate(&self, _test: &TestCase, _scratch: &Path, _observation: &mut Observation, _recording: &Recording<'_>) {}
}

/// The tests of each program that pass when it runs whole. One run answers for them all, so that those which always fail
/// cost little.
#[derive(Default)]
pub(crate) struct WholeRuns(Mutex<HashMap<usize, HashSet<String>>>);

impl WholeRuns {
    /// `run` gives the tests that pass, if the program has not run yet.
    pub(crate) fn passes(
        &self,
        program: usize,
        test: &str,
        run: impl FnOnce() -> Result<HashSet<String>>,
    ) -> Result<bool> {
        if let Some(passing) = lock(&self.0).get(&program) {
            return Ok(passing.contains(test));
        }
        let passing = run()?;
        Ok(lock(&self.0).entry(program).or_insert(passing).contains(test))
    }
}

impl<R: OneByOne> Session for R {
    fn measure(&self, batch: &[TestCase], meter: &mut Meter<'_>, observed: Observed<'_>) -> Result<()> {
        for test in batch {
            let scratch = meter.instruments.new_folder()?;
            let mut observation =
                meter.observe(test, self.sources(test), |launch| self.execute(test, &scratch, launch))?;
            let launch = &mut |program| {
                unmeasured(program, &scratch, meter.instruments.timeout).env(PROFILE_FILE, "/dev/null").run()
            };
            let needed =
                if observation.outcome == Outcome::Failed { self.needed_by(test, launch)? } else { Vec::new() };
            if !needed.is_empty() {
                needed.iter().for_each(|name| meter.recording.recorder.named(Kind::Needed, name));
                observation = meter
                    .observe(test, self.sources(test), |launch| self.execute_with_needed(test, &scratch, launch))?;
            }
            self.annotate(test, &scratch, &mut observation, &meter.recording);
            let _ = std::fs::remove_dir_all(&scratch);
            observed(observation)?;
        }
        Ok(())
    }

    fn run_mutated(
        &self,
        tests: &[&TestCase],
        Mutation { board, setting, timeout, cpu_seconds }: Mutation,
    ) -> Result<Vec<TestResult>> {
        let prepare = |invocation: Invocation, scratch: &Path| {
            let timeout = invocation.timeout.map_or(timeout, |own| own.min(timeout));
            // A build with coverage need not write it.
            let mut unwritten = ["GCOV_PREFIX", "GCOV_ERROR_FILE", PROFILE_FILE]
                .into_iter()
                .fold(invocation, |it, name| it.env(name, "/dev/null"));
            if board.custody.writes_counters {
                unwritten = discard_counters(unwritten, scratch);
            }
            board.attach(Invocation { cpu_seconds, ..unwritten }, scratch).timeout(Some(timeout))
        };
        board.set(setting)?;
        let mut results: Vec<TestResult> = Vec::new();
        while let Some(test) = tests.get(results.len())
            && results.last().is_none_or(|last| last.outcome == Outcome::Passed)
        {
            results.push(run_unmeasured(self, test, prepare)?);
        }
        Ok(results)
    }
}

/// For a suite that has no command of its own but one for each test. They run side by side.
pub(crate) fn run_one_by_one(mut runner: impl OneByOne, order: &Order) -> Result<Account> {
    runner.build()?;
    let mut tests = runner.list()?;
    if let Some(pick) = order.pick {
        tests.retain(|test| pick.takes(&test.name));
        if pick.is_ranked {
            let ranks: HashMap<&str, usize> = pick.wanted.iter().map(|test| test.name.as_str()).zip(0..).collect();
            tests.sort_by_key(|test| ranks.get(&*test.name).copied());
        }
    }
    let prepare = |program, scratch: &Path| unmeasured(program, scratch, order.timeout);
    let results = Mutex::new(HashMap::new());
    let work = |(): &mut (), batch: &[TestCase]| {
        for test in batch.iter().filter(|_| order.deadline.is_none_or(|deadline| Instant::now() < deadline)) {
            let result = run_unmeasured(&runner, test, prepare)?;
            if result.outcome.is_failure() {
                let heading = format!("{}: {}\n", result.outcome, result.name);
                order.progress.relay(Stream::Output, &[heading.as_bytes(), &result.output].concat());
            }
            order.progress.advance(1);
            lock(&results).insert(test.index, result);
        }
        Ok(())
    };
    order.progress.start("Running the tests", Some(tests.len() as u64));
    let jobs = order.jobs.or_else(|| Some(std::thread::available_parallelism().ok()?.get())).unwrap_or(1);
    pool::for_each(&tests.chunks(1).collect::<Vec<_>>(), jobs, || Ok(()), work)?;
    let results: Vec<TestResult> = tests.iter().filter_map(|test| lock(&results).remove(&test.index)).collect();
    let failure = results.iter().any(|result| result.outcome.is_failure()).then(Vec::new);
    Ok(Account { results, failure, ..Account::default() })
}

/// A coverage build would otherwise add to the .gcda files in the build tree, and complain of old ones.
fn unmeasured(program: Invocation, scratch: &Path, usual_limit: Option<Duration>) -> Invocation {
    let timeout = program.timeout.or(usual_limit);
    discard_counters(program, scratch).timeout(timeout)
}

fn run_unmeasured(
    runner: &impl OneByOne,
    test: &TestCase,
    prepare: impl Fn(Invocation, &Path) -> Invocation,
) -> Result<TestResult> {
    let scratch = scratch_folder()?;
    let (outcome, finished) = runner.execute(test, scratch.path(), &mut |it| prepare(it, scratch.path()).run())?;
    let result = TestResult::untimed(&test.name, outcome, finished.printed());
    Ok(TestResult { seconds: finished.seconds, exit_code: finished.exit.code(), ..result })
}
