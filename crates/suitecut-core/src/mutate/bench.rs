//! Where one worker runs tests on the built mutants.

use std::ffi::OsString;
use std::time::Duration;

use super::switchboard::{Marks, Reading, Setting, Switchboard, VARIABLE};
use crate::Result;
use crate::model::{Outcome, TestCase};
use crate::runner::TestSuite;

/// One run of one test.
pub(super) struct Run {
    pub(super) outcome: Outcome,
    pub(super) exit_code: Option<i32>,
    pub(super) output: Vec<u8>,
    pub(super) seconds: f64,
    pub(super) reading: Reading,
}

pub(super) trait Bench: Send {
    fn board(&self) -> &Switchboard;

    /// How many switches any test may pass beyond its usual number. They take about a tenth of a second.
    fn spare_steps(&self) -> u64;

    fn run(&mut self, test: &TestCase, setting: Setting, timeout: Duration) -> Result<Run>;

    /// Whether running many tests together costs less than running each.
    fn runs_groups(&self) -> bool {
        false
    }

    /// How many of the first tests of such a group pass. It may count too few.
    fn passing(&mut self, _tests: &[&TestCase], _setting: Setting, _timeout: Duration) -> Result<usize> {
        Ok(0)
    }

    /// What is reached once for all tests, and so shows in no single run.
    fn start_up(&mut self) -> Result<Marks> {
        Ok(Marks::default())
    }
}

/// Starts each test through the project's runner.
pub(super) struct RunnerBench<'a> {
    pub(super) suite: &'a TestSuite,
    pub(super) board: Switchboard,
    pub(super) variables: Vec<(OsString, OsString)>,
}

impl Bench for RunnerBench<'_> {
    fn board(&self) -> &Switchboard {
        &self.board
    }

    fn spare_steps(&self) -> u64 {
        10_000_000
    }

    fn run(&mut self, test: &TestCase, setting: Setting, timeout: Duration) -> Result<Run> {
        self.board.set(setting)?;
        // A build with coverage need not write it.
        let variables = [
            (VARIABLE, self.board.path().as_os_str()),
            ("GCOV_PREFIX", "/dev/null".as_ref()),
            ("GCOV_ERROR_FILE", "/dev/null".as_ref()),
            ("LLVM_PROFILE_FILE", "/dev/null".as_ref()),
        ];
        let variables = variables.map(|(name, value)| (OsString::from(name), OsString::from(value)));
        let (result, exit_code) = self.suite.run_one(test, timeout, &[&self.variables[..], &variables].concat())?;
        Ok(Run {
            outcome: result.outcome,
            exit_code,
            output: result.output,
            seconds: result.seconds,
            reading: self.board.read()?,
        })
    }
}
