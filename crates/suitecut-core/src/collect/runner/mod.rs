//! The one interface to test runners. A new runner is one file here and one arm of [`open`].

mod commands;
mod tests_file;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::pool;
use super::probe::Probe;
use super::process::Finished;
use crate::config::Project;
use crate::model::Outcome;
use crate::{Error, Result};

/// The `[runner]` table of the config. Paths are relative to the project root.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunnerConfig {
    pub kind: RunnerKind,
    /// For plain commands: the file with one `name<TAB>shell command` a line.
    pub tests: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunnerKind {
    #[default]
    Commands,
}

impl RunnerConfig {
    /// What `--tests FILE` stands for.
    pub fn commands(tests: PathBuf) -> Self {
        Self { kind: RunnerKind::Commands, tests: Some(tests) }
    }
}

/// A test as its runner lists it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TestCase {
    /// Unique in the suite.
    pub name: String,
    /// What defines the test. It is stored, and a change marks the test as edited, so it holds nothing that varies
    /// between builds or checkouts.
    pub command: String,
    /// Whatever else its runner needs to find it again, such as a binary or a package. Not stored.
    pub address: Vec<String>,
    /// It must not run beside any other test.
    pub serial: bool,
    /// It must not run beside a test that has one of these too.
    pub locks: Vec<String>,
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
pub struct Verdict {
    pub name: String,
    pub outcome: Outcome,
    pub seconds: f64,
    pub output: Vec<u8>,
}

/// Receives each verdict as its test ends, from any thread.
pub type Report<'a> = &'a (dyn Fn(Verdict) + Sync);

/// A test that fails is a result. An error means that the suite cannot be run at all.
pub trait Runner: Sync {
    /// Every test, in the runner's own order, which is the same on each call.
    fn list(&self) -> Result<Vec<TestCase>>;

    /// Splits tests into the units of [`Runner::measure`]. A runner whose start is dear makes about `jobs` of them.
    fn batches<'t>(&self, tests: &'t [TestCase], _jobs: usize) -> Vec<&'t [TestCase]> {
        tests.chunks(1).collect()
    }

    /// Runs a batch under coverage, and gives each test to [`Probe::report`] as it ends. A test that is not reported
    /// is stored as not measured. Batches run side by side, and one batch may be measured several times.
    fn measure(&self, batch: &[TestCase], probe: &mut Probe<'_>) -> Result<()>;

    /// Runs exactly these tests, of which there is at least one, without coverage and in this order where it can.
    /// It reports only tests that it saw run.
    fn run(&self, tests: &[TestCase], options: RunOptions, report: Report<'_>) -> Result<()>;
}

/// The runner that a config describes.
pub fn open(config: &RunnerConfig, project: &Project) -> Result<Box<dyn Runner>> {
    match config.kind {
        RunnerKind::Commands => {
            let tests = config.tests.as_ref().ok_or_else(|| {
                Error::new("the runner `commands` has no file of tests")
                    .cure("Set `tests = \"tests.tsv\"` under [runner], or pass --tests FILE.")
            })?;
            Ok(Box::new(commands::Commands::new(&project.root, tests)))
        }
    }
}

/// [`Runner::run`] for a runner that starts a process for each test.
fn run_each(
    tests: &[TestCase],
    options: RunOptions,
    report: Report<'_>,
    run_one: impl Fn(&TestCase) -> Result<(Outcome, Finished)> + Sync,
) -> Result<()> {
    let work = |(): &mut (), batch: &[TestCase]| {
        for test in batch.iter().filter(|_| options.deadline.is_none_or(|deadline| Instant::now() < deadline)) {
            let (outcome, finished) = run_one(test)?;
            report(Verdict { name: test.name.clone(), outcome, seconds: finished.seconds, output: finished.printed() });
        }
        Ok(())
    };
    pool::for_each(&tests.chunks(1).collect::<Vec<_>>(), options.jobs, || Ok(()), work)
}
