//! Test programs that the config names, for a build that does not list its tests.

use std::path::Path;

use super::harness::{Harness, Listed};
use crate::Result;
use crate::build::Site;
use crate::config::RunnerConfig;
use crate::coverage::Launch;
use crate::model::{Outcome, TestCase};
use crate::process::{Finished, Invocation};

pub(in crate::runner) struct Programs(pub(in crate::runner) RunnerConfig);

impl Harness for Programs {
    type Start = Invocation;

    fn build(&self, _: &Site) -> Result<()> {
        Ok(())
    }

    fn list(&self, site: &Site, _: bool) -> Result<Vec<Listed<Invocation>>> {
        let listed = |path: &String| {
            let program = site.invocation(site.source.join(path), "").args(self.0.words("args"));
            let test = TestCase { name: path.clone(), command: path.clone(), ..TestCase::default() };
            Listed { program: Some(program.clone()), ..Listed::new(test, program) }
        };
        Ok(self.0.words("programs").iter().map(listed).collect())
    }

    fn execute(&self, _: &Site, program: &Invocation, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        launch(program.clone()).map(|finished| (finished.strict_outcome(), finished))
    }
}
