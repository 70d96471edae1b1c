//! Plain shell commands, one for each test, run from the project root.

use std::path::{Path, PathBuf};

use super::{Report, RunOptions, Runner, TestCase, run_each, tests_file};
use crate::collect::probe::Probe;
use crate::collect::process::Invocation;
use crate::{InFile, Result, text};

pub(super) struct Commands {
    root: PathBuf,
    file: PathBuf,
}

impl Commands {
    pub(super) fn new(root: &Path, file: &Path) -> Self {
        Self { root: root.into(), file: root.join(file) }
    }

    fn invocation(&self, test: &TestCase) -> Invocation {
        Invocation::shell(&test.command, &self.root)
    }
}

impl Runner for Commands {
    fn list(&self) -> Result<Vec<TestCase>> {
        tests_file::parse(&text::read(&self.file)?).in_file(&self.file)
    }

    fn measure(&self, batch: &[TestCase], probe: &mut Probe<'_>) -> Result<()> {
        batch.iter().try_for_each(|test| {
            let finished = probe.run(self.invocation(test))?;
            let observation = probe.observe(test, &finished)?;
            probe.report(observation)
        })
    }

    fn run(&self, tests: &[TestCase], options: RunOptions, report: Report<'_>) -> Result<()> {
        run_each(tests, options, report, |test| {
            let finished = self.invocation(test).timeout(options.timeout).run()?;
            Ok((finished.exit.outcome(), finished))
        })
    }
}
