//! All the tests of a project, whether it has one suite or several.

use crate::config::suites::{full_name, name_in};
use crate::config::{Project, RunnerConfig};
use crate::model::TestCase;
use crate::runner::{self, Next, Purpose, Report, RunOptions, TestResult, TestSuite};
use crate::store::Store;
use crate::store::facts::Settings;
use crate::{Error, Result};

/// Each suite has a name, unless it is the only one.
pub(crate) struct Suites(Vec<(Option<String>, TestSuite)>);

/// The config's only runner, or else the one that made the store.
pub fn runner_config(project: &Project, store: Option<&Store>) -> Result<RunnerConfig> {
    if !project.config.suite.is_empty() {
        return Err(Error::new("this works on one runner, and the config has several suites")
            .cure("`suitecut run --changed` runs the selection of all suites."));
    }
    let measured = store.map(Store::fact::<Settings>).transpose()?.flatten();
    let config = project.config.runner.clone().or(measured.map(|settings| settings.runner.config()));
    config.ok_or_else(|| {
        Error::new("nothing says how to run the tests")
            .cure("Run `suitecut init`, or measure them with `suitecut collect --tests FILE`.")
    })
}

impl Suites {
    pub(crate) fn open(project: &Project, store: Option<&Store>) -> Result<Self> {
        let mut suites = Vec::new();
        for (name, suite) in project.suites() {
            suites.push((Some(name.to_owned()), runner::open(&runner_config(&suite, None)?, &suite)?));
        }
        if suites.is_empty() {
            suites.push((None, runner::open(&runner_config(project, store)?, project)?));
        }
        for (_, suite) in &mut suites {
            suite.prepare(Next::Run { jobs_asked: project.config.collect.jobs.is_some() });
        }
        Ok(Self(suites))
    }

    pub(crate) fn build(&mut self) -> Result<()> {
        for (_, suite) in &mut self.0 {
            suite.build(Purpose::Run)?;
        }
        Ok(())
    }

    /// Every test, under its full name.
    pub(crate) fn list(&mut self) -> Result<Vec<TestCase>> {
        let mut all = Vec::new();
        for (name, suite) in &mut self.0 {
            let tests = suite.list()?.into_iter();
            match name {
                Some(name) => all.extend(tests.map(|test| TestCase { name: full_name(name, &test.name), ..test })),
                None => all.extend(tests),
            }
        }
        Ok(all)
    }

    /// Runs tests of the latest list, one suite after another.
    pub(crate) fn run(&self, tests: &[TestCase], options: RunOptions, report: Report<'_>) -> Result<()> {
        for (name, suite) in &self.0 {
            let Some(name) = name else { return suite.run(tests, options, report) };
            let own_test = |test: &TestCase| Some(TestCase { name: name_in(name, &test.name)?.into(), ..test.clone() });
            let own: Vec<TestCase> = tests.iter().filter_map(own_test).collect();
            let report_in_full =
                |result: TestResult| report(TestResult { name: full_name(name, &result.name), ..result });
            suite.run(&own, options, &report_in_full).map_err(|error| error.in_suite(name))?;
        }
        Ok(())
    }
}
