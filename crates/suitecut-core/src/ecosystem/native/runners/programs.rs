//! Test programs that the config names, for a build that does not list its tests.

use std::path::Path;

use super::harness::{Choice, Harness, Listed, relay};
use crate::Result;
use crate::config::RunnerConfig;
use crate::coverage::Launch;
use crate::ecosystem::native::build::BuildDir;
use crate::model::{Outcome, TestCase};
use crate::runner::{Account, Order, TestResult};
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

    fn run(&self, dir: &BuildDir, choice: Option<Choice<'_, Invocation>>, order: &Order) -> Result<Account> {
        match choice {
            Some(choice) => run_programs(choice.tests(), order),
            None => run_programs(self.list(dir, false)?.iter().map(|program| (program, None)), order),
        }
    }

    fn execute(&self, _: &BuildDir, program: &Invocation, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        launch(program.clone()).map(|finished| (finished.strict_outcome(), finished))
    }
}

/// No tool knows these programs, so each is its own command. They run in turn.
pub(super) fn run_programs<'a>(
    programs: impl Iterator<Item = (&'a Listed<Invocation>, Option<&'a str>)>,
    order: &Order,
) -> Result<Account> {
    let mut account = Account::default();
    for (Listed { test, start, .. }, filter) in programs {
        let finished = relay(&start.clone().args(filter).timeout(order.timeout), order)?;
        account.join(Account::new(vec![result_of(&test.name, finished.strict_outcome(), &finished)], &finished));
    }
    Ok(account)
}

pub(super) fn result_of(name: &str, outcome: Outcome, finished: &Finished) -> TestResult {
    let result = TestResult::untimed(name, outcome, finished.printed());
    TestResult { seconds: finished.seconds, exit_code: finished.exit.code(), ..result }
}
