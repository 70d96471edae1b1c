//! The runners that start a process for each test.

use std::path::Path;
use std::time::Instant;

use super::session::{Lister, Mutation, Observed, Report, RunOptions, Session, TestResult};
use crate::Result;
use crate::coverage::llvm::PROFILE_FILE;
use crate::coverage::{CoverageSource, Launch, Meter, Recording, discard_counters};
use crate::model::{Observation, Outcome, TestCase};
use crate::site::{Finished, Invocation, pool, scratch_folder};

/// Such a runner only says how to run one test. That makes it a [`Session`].
pub(crate) trait OneByOne: Lister {
    /// Runs a test through `launch`, and judges it. `scratch` is an empty folder for its files.
    fn execute(&self, test: &TestCase, scratch: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)>;

    /// Where the coverage of a test comes from, besides the counters of C and C++.
    fn sources(&self, _test: &TestCase) -> Vec<Box<dyn CoverageSource + '_>> {
        Vec::new()
    }

    /// Adds what only the runner knows of a test that was just measured.
    fn annotate(&self, _test: &TestCase, _scratch: &Path, _observation: &mut Observation, _recording: &Recording<'_>) {}
}

impl<R: OneByOne> Session for R {
    fn measure(&self, batch: &[TestCase], meter: &mut Meter<'_>, observed: Observed<'_>) -> Result<()> {
        for test in batch {
            let scratch = meter.instruments.new_folder()?;
            let mut observation =
                meter.observe(test, self.sources(test), |launch| self.execute(test, &scratch, launch))?;
            self.annotate(test, &scratch, &mut observation, &meter.recording);
            let _ = std::fs::remove_dir_all(&scratch);
            observed(observation)?;
        }
        Ok(())
    }

    fn run(&self, tests: &[TestCase], options: RunOptions, report: Report<'_>) -> Result<()> {
        // A coverage build would otherwise add to the .gcda files in the build tree, and complain of old ones.
        let prepare = |invocation: Invocation, scratch: &Path| {
            let timeout = invocation.timeout.or(options.timeout);
            discard_counters(invocation, scratch).timeout(timeout)
        };
        let work = |(): &mut (), batch: &[TestCase]| {
            let mut in_time =
                batch.iter().filter(|_| options.deadline.is_none_or(|deadline| Instant::now() < deadline));
            in_time.try_for_each(|test| run_unmeasured(self, test, prepare).map(report))
        };
        pool::for_each(&tests.chunks(1).collect::<Vec<_>>(), options.jobs, || Ok(()), work)
    }

    fn run_mutated(
        &self,
        tests: &[&TestCase],
        Mutation { board, setting, timeout }: Mutation,
    ) -> Result<Vec<TestResult>> {
        let prepare = |invocation: Invocation, scratch: &Path| {
            let timeout = invocation.timeout.map_or(timeout, |own| own.min(timeout));
            // A build with coverage need not write it.
            let unwritten = ["GCOV_PREFIX", "GCOV_ERROR_FILE", PROFILE_FILE]
                .into_iter()
                .fold(invocation, |it, name| it.env(name, "/dev/null"));
            board.attach(unwritten, scratch).timeout(Some(timeout))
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
