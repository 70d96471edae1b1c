//! What every runner can do: build, list, measure and run.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::time::{Duration, Instant, SystemTime};

use serde::Deserialize;

use crate::Result;
use crate::build::Site;
use crate::coverage::Meter;
use crate::model::{Observation, Outcome, TestCase};
use crate::store::facts::Inputs;
use crate::syntax::Compilation;

/// What tests are built for. Where suitecut makes the build, each purpose has its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Measure,
    Run,
}

/// What follows a listing. A runner whose start is dear can then list and go on in one process.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Next {
    Measure {
        watches_files: bool,
    },
    Run {
        /// The number of jobs is the user's own, and not the default.
        jobs_asked: bool,
    },
}

/// How a list is run without coverage.
#[derive(Debug, Clone, Copy)]
pub struct RunOptions {
    pub jobs: usize,
    /// For each test.
    pub timeout: Option<Duration>,
    /// No test starts after this.
    pub deadline: Option<Instant>,
}

/// How one test ended in a run without coverage.
#[derive(Debug, Clone)]
pub struct TestResult {
    pub name: String,
    pub outcome: Outcome,
    pub seconds: f64,
    pub output: Vec<u8>,
}

/// A test's result and exit code.
pub(crate) type Alone = (TestResult, Option<i32>);

/// Receives each result as its test ends, from any thread.
pub type Report<'a> = &'a (dyn Fn(TestResult) + Sync);

/// Receives one run of a test under coverage.
pub(crate) type Observed<'a> = &'a mut dyn FnMut(Observation) -> Result<()>;

/// What the interpreter of a project says about itself, and about some sources.
#[derive(Deserialize)]
pub(crate) struct Description {
    /// As in [`Inputs`].
    pub(crate) installed: BTreeSet<String>,
    pub(crate) editable: BTreeSet<String>,
    /// One for each source.
    pub(crate) compilations: Vec<Compilation>,
}

/// A test that fails is a result. An error means that the suite cannot be run at all.
pub(crate) trait Runner: Sync {
    /// Tells it to work in this build, which is up to date. The runners of C and C++ then build nothing themselves.
    fn use_build(&mut self, _site: &Site) {}

    /// Brings the programs up to date.
    fn build(&mut self, purpose: Purpose) -> Result<()>;

    /// Says what will be done with the next list.
    fn prepare(&mut self, _next: Next) {}

    /// When the measurement began, if the listing was part of it.
    fn began(&self) -> Option<SystemTime> {
        None
    }

    /// Every test of the latest build, in an order that is the same on each call. The other methods take tests of the
    /// latest list.
    fn list(&mut self) -> Result<Vec<TestCase>>;

    /// Like [`Runner::list`], for at least the tests in these files, which are relative to the project's root. `None`
    /// if the runner can only list them all.
    fn list_files(&mut self, _files: &[String]) -> Result<Option<Vec<TestCase>>> {
        Ok(None)
    }

    /// What the latest build read, if the runner can tell.
    fn inputs(&self) -> Result<Option<Inputs>> {
        Ok(None)
    }

    /// `None` unless the tests run in an interpreter that can be asked.
    fn describe(&self, _sources: &[&[u8]]) -> Result<Option<Description>> {
        Ok(None)
    }

    /// Splits tests into the units of [`Runner::measure`]. A runner whose start is dear makes about `jobs` of them.
    fn batches<'t>(&self, tests: &'t [TestCase], _jobs: usize) -> Vec<&'t [TestCase]> {
        tests.chunks(1).collect()
    }

    /// Runs a batch under coverage, and gives each test to `observed` as it ends. A test that is not reported
    /// is stored as not measured. Batches run side by side, and one batch may be measured several times.
    fn measure(&self, batch: &[TestCase], meter: &mut Meter<'_>, observed: Observed<'_>) -> Result<()>;

    /// Runs exactly these tests, of which there is at least one, without coverage and in this order where it can.
    /// It reports only tests that it saw run.
    fn run(&self, tests: &[TestCase], options: RunOptions, report: Report<'_>) -> Result<()>;

    /// Runs one test on this thread, with more environment variables, and gives its result and its exit code. `None`
    /// if this runner cannot start a test by itself.
    fn run_one(
        &self,
        _test: &TestCase,
        _timeout: Duration,
        _variables: &[(OsString, OsString)],
    ) -> Result<Option<Alone>> {
        Ok(None)
    }
}
