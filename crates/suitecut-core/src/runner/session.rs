//! What a runner opens. It lists the tests, and runs given ones under coverage or with a mutant on.

use crate::surroundings::Unseen;
use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::Result;
use crate::config::{RunnerConfig, SuiteConfig};
use crate::coverage::Meter;
use crate::model::{Observation, Outcome, TestCase};
use crate::paths::BuildCopy;
use crate::site::Replacements;
use crate::store::facts::Inputs;
use crate::store::{Store, StoreWriter};
use crate::switch::{Marks, Setting, Switchboard};

/// What tests are built for. Where suitecut makes the build, each purpose has its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Measure,
    Run,
    Mutants,
}

/// What a session is opened with.
pub(crate) struct Opening<'a> {
    pub(crate) suite: &'a SuiteConfig,
    pub(crate) config: &'a RunnerConfig,
    pub(crate) purpose: Purpose,
    /// No test will run. Otherwise a runner whose start is slow may list and go on in one process.
    pub(crate) only_lists: bool,
    /// For mutants in a build of our own: the folder for that build, and the files that hold them.
    pub(crate) mutated: Option<(&'a Path, &'a Replacements)>,
}

impl<'a> Opening<'a> {
    pub(crate) fn new(suite: &'a SuiteConfig, purpose: Purpose) -> Result<Self> {
        Ok(Self { suite, config: suite.runner()?, purpose, only_lists: false, mutated: None })
    }
}

/// How tests are run on a build with mutants.
#[derive(Clone, Copy)]
pub(crate) struct Mutation<'a> {
    /// Each thread has a board of its own.
    pub(crate) board: &'a Switchboard,
    pub(crate) setting: Setting,
    /// For each test.
    pub(crate) timeout: Duration,
    /// For each process of a test that has processes of its own.
    pub(crate) cpu_seconds: Option<u64>,
}

/// How one test ended in a run without coverage.
#[derive(Debug, Clone)]
pub struct TestResult {
    pub name: String,
    pub outcome: Outcome,
    pub seconds: f64,
    pub output: Vec<u8>,
    /// Where it had a process of its own.
    pub exit_code: Option<i32>,
}

impl TestResult {
    /// For a test that has no time of its own.
    pub(crate) fn untimed(name: &str, outcome: Outcome, output: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), outcome, seconds: 0.0, output: output.into(), exit_code: None }
    }
}

/// Which of the tests that run in one process can leave state for each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Memory {
    /// The runner loads the project's code anew for each file of tests.
    OfFile,
    OfProcess,
}

impl Memory {
    pub(crate) fn joins(self, a: &TestCase, b: &TestCase) -> bool {
        self == Self::OfProcess || a.file == b.file
    }
}

/// Receives one run of a test under coverage.
pub(crate) type Observed<'a> = &'a mut dyn FnMut(Observation) -> Result<()>;

/// The part of a session that comes before any test runs.
pub(crate) trait Lister: Send + Sync {
    /// Brings the programs up to date.
    fn build(&mut self) -> Result<()> {
        Ok(())
    }

    /// Every test of the latest build, in an order that is the same on each call.
    fn list(&mut self) -> Result<Vec<TestCase>>;

    /// Like [`Lister::list`], for at least the tests in these files, which are relative to the project's root. `None`
    /// if only a whole listing can tell.
    fn list_files(&mut self, _files: &BTreeSet<String>) -> Result<Option<Vec<TestCase>>> {
        Ok(None)
    }

    /// One case for each file of tests, if [`Session::measure`] can list the tests of a file as it runs them.
    fn list_whole_files(&mut self) -> Result<Option<Vec<TestCase>>> {
        Ok(None)
    }

    /// When the measurement began, if the listing was part of it.
    fn began(&self) -> Option<SystemTime> {
        None
    }

    /// What the latest build read, if the runner can tell.
    fn inputs(&self) -> Result<Option<Inputs>> {
        Ok(None)
    }

    /// What the latest build, or the runner's own tool, depends on from outside the project.
    fn unseen(&self) -> Result<Unseen> {
        Ok(Unseen::default())
    }

    /// The copy of the project that the latest build was made in, if it was.
    fn build_copy(&self) -> Option<Box<dyn BuildCopy>> {
        None
    }

    /// Adds facts about that build to the store of the tests that ran on it. What has not changed since the `earlier`
    /// store may be taken from there.
    fn record_build(&self, _writer: &StoreWriter, _earlier: Option<&Store>) -> Result<()> {
        Ok(())
    }
}

/// Each method takes at least one test of the latest list, and runs them in the order given. They share a process
/// where the runner's tool allows it. A test that fails is a result, and an error means that the suite cannot be run.
pub(crate) trait Session: Lister {
    /// Splits tests into the units of [`Session::measure`]. A runner whose start is slow makes about `jobs` of them.
    fn batches<'t>(&self, tests: &'t [TestCase], _jobs: usize) -> Vec<&'t [TestCase]> {
        tests.chunks(1).collect()
    }

    /// Runs a batch under coverage, and gives each test to `observed` as it ends. A test that is not reported
    /// is stored as not measured. Batches run side by side, and one batch may be measured several times.
    fn measure(&self, batch: &[TestCase], meter: &mut Meter<'_>, observed: Observed<'_>) -> Result<()>;

    /// `None` if each test has a process of its own.
    fn memory(&self) -> Option<Memory> {
        None
    }

    /// Runs tests until one does not pass, or stops sooner if the rest need another process. If the first one fails on a mutant, a runner may save the starts that confirm
    /// this: it then adds the results of a second run with the mutant, and of one without.
    fn run_mutated(&self, tests: &[&TestCase], mutation: Mutation) -> Result<Vec<TestResult>>;

    /// Whether its process stays from one mutant to the next. Such a one finds tests by their names, with no listing,
    /// and runs many together at less cost than each alone.
    fn is_resident(&self) -> bool {
        false
    }

    /// The mutants that such a process reaches as it starts, and that so show in no test's run.
    fn start_up(&self, _board: &Switchboard) -> Result<Marks> {
        Ok(Marks::default())
    }
}
