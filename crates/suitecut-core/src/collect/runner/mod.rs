//! The one interface to test runners. A new runner is one file here and one arm of [`open`].

mod automake;
mod cargo;
mod commands;
mod config;
mod ctest;
mod go;
mod googletest;
pub mod junit;
mod pytest;
mod test_code;
mod tests_file;

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use globset::GlobSet;
use serde::de::DeserializeOwned;

pub(crate) use self::cargo::llvm::Tools as LlvmTools;
pub use self::config::{RunnerConfig, RunnerKind};
pub(crate) use self::googletest::is_googletest;
use super::pool;
use super::probe::Probe;
use super::process::{Finished, Invocation};
use crate::config::{CONFIG_FILE, Project};
use crate::model::{Observation, Outcome};
use crate::paths::glob_set;
use crate::{Error, InFile, Result};

/// A test as its runner lists it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TestCase {
    /// Unique in the suite.
    pub name: String,
    /// What defines the test. It is stored, and a change marks the test as edited, so it holds nothing that varies
    /// between builds or checkouts.
    pub command: String,
    /// Where its runner keeps whatever else it needs to start it, such as a program or a package.
    pub place: usize,
    /// It must not run beside any other test.
    pub serial: bool,
    /// It must not run beside a test that has one of these too.
    pub locks: Vec<String>,
}

/// What tests are listed for. Where suitecut makes the build, each purpose has its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Measure,
    Run,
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
    /// Brings the build up to date and gives every test, in an order that is the same on each call. The other
    /// methods take tests of the latest list.
    fn list(&mut self, purpose: Purpose) -> Result<Vec<TestCase>>;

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
    let (root, skip) = (&project.root, glob_set(&config.skip)?);
    config.check().in_file(root.join(CONFIG_FILE))?;
    let runner: Box<dyn Runner> = match config.kind {
        RunnerKind::Commands => Box::new(commands::Commands::new(root, config)?),
        RunnerKind::Automake => Box::new(automake::Automake::new(root, config, skip.clone())),
        RunnerKind::Googletest if !config.programs.is_empty() => Box::new(googletest::GoogleTest::new(root, config)),
        RunnerKind::Ctest | RunnerKind::Googletest => Box::new(ctest::CTest::new(root, config)),
        RunnerKind::Pytest => Box::new(pytest::Pytest::new(root, config)),
        RunnerKind::Cargo | RunnerKind::Nextest => Box::new(cargo::Cargo::new(root, config)),
        RunnerKind::Go => Box::new(go::Go::new(root, config)),
    };
    let build = config.build.as_deref().filter(|build| !build.is_empty()).map(|build| Invocation::shell(build, root));
    Ok(Box::new(Configured { runner, build, skip }))
}

/// A runner, with the settings that all runners share.
struct Configured {
    runner: Box<dyn Runner>,
    build: Option<Invocation>,
    skip: GlobSet,
}

impl Runner for Configured {
    fn list(&mut self, purpose: Purpose) -> Result<Vec<TestCase>> {
        self.build.iter().try_for_each(|step| build(step).map(drop))?;
        let mut tests = self.runner.list(purpose)?;
        number_namesakes(&mut tests);
        tests.retain(|test| !self.skip.is_match(&test.name));
        if tests.is_empty() {
            return Err(Error::new("the runner lists no tests")
                .cure("Check that the build has its tests turned on, and the table [runner] of suitecut.toml."));
        }
        Ok(tests)
    }

    fn batches<'t>(&self, tests: &'t [TestCase], jobs: usize) -> Vec<&'t [TestCase]> {
        self.runner.batches(tests, jobs)
    }

    fn measure(&self, batch: &[TestCase], probe: &mut Probe<'_>) -> Result<()> {
        self.runner.measure(batch, probe)
    }

    fn run(&self, tests: &[TestCase], options: RunOptions, report: Report<'_>) -> Result<()> {
        self.runner.run(tests, options, report)
    }
}

/// CTest, for one, lets tests of different folders share a name. The second becomes `name (2)`.
fn number_namesakes(tests: &mut [TestCase]) {
    let mut taken = HashSet::new();
    for test in tests {
        let numbered = (2..).map(|number| format!("{} ({number})", test.name));
        let free = std::iter::once(test.name.clone()).chain(numbered).find(|name| taken.insert(name.clone()));
        test.name = free.expect("the numbers never end");
    }
}

/// Runs a step of the build, and gives what it prints.
fn build(step: &Invocation) -> Result<String> {
    step.output().map_err(|error| error.cure("Mend the build, then run this command again."))
}

/// The number of compilers that a build may run at once.
fn build_jobs() -> String {
    std::thread::available_parallelism().map_or(1, usize::from).to_string()
}

/// Reads what a tool printed as one JSON value after another.
fn json_values<T: DeserializeOwned>(tool: &str, text: &str) -> Result<Vec<T>> {
    serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>().map_err(|error| {
        Error::new(format!("the JSON that {tool} wrote cannot be read: {error}"))
            .cure("docs/runners.md lists the versions that are known to work.")
    })
}

/// Starts a process of a test, with or without coverage.
type Launch<'a> = &'a mut dyn FnMut(Invocation) -> Result<Finished>;

/// Runs one test in a process of its own. It is given an empty folder for its files.
trait Execute: Sync {
    fn execute(&self, test: &TestCase, scratch: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)>;

    /// For coverage that the probe reads by itself.
    fn observe(&self, test: &TestCase, probe: &mut Probe<'_>) -> Result<Observation> {
        let scratch = probe.folder().to_owned();
        let (outcome, finished) = self.execute(test, &scratch, &mut |invocation| probe.run(invocation))?;
        Ok(Observation { outcome, ..probe.observe(test, &finished)? })
    }

    fn run_each(&self, tests: &[TestCase], options: RunOptions, report: Report<'_>) -> Result<()> {
        let work = |(): &mut (), batch: &[TestCase]| {
            for test in batch.iter().filter(|_| options.deadline.is_none_or(|deadline| Instant::now() < deadline)) {
                let scratch = scratch_folder()?;
                // A coverage build would otherwise add to the .gcda files in the build tree, and complain of old ones.
                let mut launch = |invocation: Invocation| {
                    let timeout = invocation.timeout.or(options.timeout);
                    invocation.env("GCOV_PREFIX", scratch.path()).timeout(timeout).run()
                };
                let (outcome, finished) = self.execute(test, scratch.path(), &mut launch)?;
                let output = finished.printed();
                report(Verdict { name: test.name.clone(), outcome, seconds: finished.seconds, output });
            }
            Ok(())
        };
        pool::for_each(&tests.chunks(1).collect::<Vec<_>>(), options.jobs, || Ok(()), work)
    }
}

fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("suitecut-").tempdir().in_file(std::env::temp_dir())
}

/// Shards on a farm share the build folder, so a file that is right already must stay untouched.
fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if std::fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, text)).in_file(path)
}

/// The outcome under a harness to which exit code 77 is a failure like any other.
fn strict_outcome(finished: &Finished) -> Outcome {
    match finished.exit.outcome() {
        Outcome::Skipped => Outcome::Failed,
        outcome => outcome,
    }
}
