//! The runners that start a process for each test.

use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};

use super::interface::{Alone, Observed, Purpose, Report, RunOptions, Runner, TestResult};
use crate::Result;
use crate::build::Site;
use crate::coverage::{CoverageSource, Launch, Meter, Recording, discard_counters};
use crate::model::{Observation, Outcome, TestCase};
use crate::process::{Finished, Invocation, pool, scratch_folder};
use crate::store::facts::Inputs;

/// Such a runner only says how to run one test. That makes it a [`Runner`].
pub(super) trait OneByOne: Sync {
    /// As [`Runner::use_build`].
    fn use_build(&mut self, _site: &Site) {}

    /// As [`Runner::build`].
    fn build(&mut self, _purpose: Purpose) -> Result<()> {
        Ok(())
    }

    /// As [`Runner::list`].
    fn list(&mut self) -> Result<Vec<TestCase>>;

    /// As [`Runner::inputs`].
    fn inputs(&self) -> Result<Option<Inputs>> {
        Ok(None)
    }

    /// Runs a test through `launch`, and judges it. `scratch` is an empty folder for its files.
    fn execute(&self, test: &TestCase, scratch: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)>;

    /// Where the coverage of a test comes from, besides the counters of C and C++.
    fn sources(&self, _test: &TestCase) -> Vec<Box<dyn CoverageSource + '_>> {
        Vec::new()
    }

    /// Adds what only the runner knows of a test that was just measured.
    fn annotate(&self, _test: &TestCase, _scratch: &Path, _observation: &mut Observation, _recording: &Recording<'_>) {}
}

impl<R: OneByOne> Runner for R {
    fn use_build(&mut self, site: &Site) {
        OneByOne::use_build(self, site);
    }

    fn build(&mut self, purpose: Purpose) -> Result<()> {
        OneByOne::build(self, purpose)
    }

    fn list(&mut self) -> Result<Vec<TestCase>> {
        OneByOne::list(self)
    }

    fn inputs(&self) -> Result<Option<Inputs>> {
        OneByOne::inputs(self)
    }

    fn measure(&self, batch: &[TestCase], meter: &mut Meter<'_>, observed: Observed<'_>) -> Result<()> {
        for test in batch {
            let scratch = meter.new_folder()?;
            let mut observation =
                meter.observe(test, self.sources(test), |launch| self.execute(test, &scratch, launch))?;
            self.annotate(test, &scratch, &mut observation, &meter.recording);
            let _ = std::fs::remove_dir_all(&scratch);
            observed(observation)?;
        }
        Ok(())
    }

    fn run_one(&self, test: &TestCase, timeout: Duration, variables: &[(OsString, OsString)]) -> Result<Option<Alone>> {
        let scratch = scratch_folder()?;
        let mut launch = |mut invocation: Invocation| {
            invocation.env.extend_from_slice(variables);
            let timeout = invocation.timeout.map_or(timeout, |own| own.min(timeout));
            invocation.timeout(Some(timeout)).run()
        };
        let (outcome, finished) = self.execute(test, scratch.path(), &mut launch)?;
        let result =
            TestResult { name: test.name.clone(), outcome, seconds: finished.seconds, output: finished.printed() };
        Ok(Some((result, finished.exit.code())))
    }

    fn run(&self, tests: &[TestCase], options: RunOptions, report: Report<'_>) -> Result<()> {
        let work = |(): &mut (), batch: &[TestCase]| {
            for test in batch.iter().filter(|_| options.deadline.is_none_or(|deadline| Instant::now() < deadline)) {
                let scratch = scratch_folder()?;
                // A coverage build would otherwise add to the .gcda files in the build tree, and complain of old ones.
                let mut launch = |invocation: Invocation| {
                    let timeout = invocation.timeout.or(options.timeout);
                    discard_counters(invocation, scratch.path()).timeout(timeout).run()
                };
                let (outcome, finished) = self.execute(test, scratch.path(), &mut launch)?;
                let output = finished.printed();
                report(TestResult { name: test.name.clone(), outcome, seconds: finished.seconds, output });
            }
            Ok(())
        };
        pool::for_each(&tests.chunks(1).collect::<Vec<_>>(), options.jobs, || Ok(()), work)
    }
}
