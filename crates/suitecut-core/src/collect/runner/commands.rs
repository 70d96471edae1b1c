//! Plain shell commands, one for each test, run from the project root.

use std::path::{Path, PathBuf};

use super::{Execute, Launch, Purpose, Report, RunOptions, Runner, RunnerConfig, TestCase, tests_file};
use crate::collect::probe::Probe;
use crate::collect::process::{Finished, Invocation};
use crate::model::Outcome;
use crate::{Error, InFile, Result, text};

pub(super) struct Commands {
    root: PathBuf,
    file: PathBuf,
}

impl Commands {
    pub(super) fn new(root: &Path, config: &RunnerConfig) -> Result<Self> {
        let file = config.tests.as_ref().ok_or_else(|| {
            Error::new("the runner `commands` has no file of tests")
                .cure("Set `tests = \"tests.tsv\"` under [runner], or pass --tests FILE.")
        })?;
        Ok(Self { root: root.into(), file: root.join(file) })
    }
}

impl Execute for Commands {
    fn execute(&self, test: &TestCase, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let finished = launch(Invocation::shell(&test.command, &self.root))?;
        Ok((finished.exit.outcome(), finished))
    }
}

impl Runner for Commands {
    fn list(&mut self, _: Purpose) -> Result<Vec<TestCase>> {
        tests_file::parse(&text::read(&self.file)?).in_file(&self.file)
    }

    fn measure(&self, batch: &[TestCase], probe: &mut Probe<'_>) -> Result<()> {
        batch.iter().try_for_each(|test| self.observe(test, probe).and_then(|observation| probe.report(observation)))
    }

    fn run(&self, tests: &[TestCase], options: RunOptions, report: Report<'_>) -> Result<()> {
        self.run_each(tests, options, report)
    }
}
