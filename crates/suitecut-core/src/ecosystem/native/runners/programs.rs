//! Test programs that the config names, for a build that does not list its tests.

use std::path::Path;

use super::harness::{Harness, Listed};
use crate::Result;
use crate::config::RunnerConfig;
use crate::coverage::Launch;
use crate::ecosystem::native::build::BuildDir;
use crate::model::{Outcome, TestCase};
use crate::site::{Finished, Invocation};

pub(crate) struct Programs(pub(crate) RunnerConfig);

impl Harness for Programs {
    type Start = Invocation;

    fn build(&self, _: &BuildDir) -> Result<()> {
        Ok(())
    }

    fn list(&self, dir: &BuildDir, _: bool) -> Result<Vec<Listed<Invocation>>> {
        let listed = |path: &String| {
            let program = dir.invocation(dir.source.join(path), "").args(self.0.words("args"));
            let test = TestCase { name: path.clone(), command: path.clone(), ..TestCase::default() };
            Listed { program: Some(program.clone()), ..Listed::new(test, program) }
        };
        Ok(self.0.words("programs").iter().map(listed).collect())
    }

    fn execute(&self, _: &BuildDir, program: &Invocation, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        launch(program.clone()).map(|finished| (finished.strict_outcome(), finished))
    }
}
