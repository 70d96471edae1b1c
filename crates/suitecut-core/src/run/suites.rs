//! All the tests of a project, under their full names.

use crate::Result;
use crate::config::suites::full_name;
use crate::config::{Project, SuiteConfig};
use crate::ecosystem::{self, TestSuite};
use crate::model::TestCase;
use crate::runner::{Opening, Purpose, Report, RunOptions, TestResult};
use crate::store::Store;
use crate::store::facts::Settings;

/// Each suite, with a session that runs its tests without coverage.
pub struct Suites(Vec<(SuiteConfig, TestSuite)>);

impl Suites {
    /// Builds them too. Where the config has no runner, the one that made the store is taken.
    pub fn open(project: &Project, store: Option<&Store>, only_lists: bool) -> Result<Self> {
        let mut suites = Vec::new();
        for mut suite in project.suites() {
            if let Some(settings) = store.filter(|_| suite.runner.is_none()).map(Store::fact::<Settings>) {
                suite = settings?.map_or(suite.clone(), |settings| settings.applied_to(&suite));
            }
            let mut opened = TestSuite::open(&Opening { only_lists, ..Opening::new(&suite, Purpose::Run)? })?;
            opened.build().map_err(|error| error.in_suite(&suite.name))?;
            suites.push((suite, opened));
        }
        Ok(Self(suites))
    }

    pub fn list(&mut self) -> Result<Vec<TestCase>> {
        let mut all = Vec::new();
        for (SuiteConfig { name, .. }, suite) in &mut self.0 {
            let tests = suite.list().map_err(|error| error.in_suite(name))?;
            all.extend(tests.into_iter().map(|test| TestCase { name: full_name(name, &test.name), ..test }));
        }
        Ok(all)
    }

    /// For each suite by its name, the filter that makes its runner's own tool run the wanted ones of `tests`.
    pub fn filters(&self, tests: &[TestCase], is_wanted: impl Fn(&str) -> bool) -> Vec<(&str, Result<String>)> {
        let filter = |suite: &SuiteConfig| {
            ecosystem::filter(suite.runner()?, &suite.own_tests(tests), |test| is_wanted(&full_name(&suite.name, test)))
        };
        self.0
            .iter()
            .map(|(suite, _)| (&*suite.name, filter(suite).map_err(|error| error.in_suite(&suite.name))))
            .collect()
    }

    /// Runs tests of the latest list, one suite after another. An empty list never reaches a runner, to which it could
    /// mean "all".
    pub(crate) fn run(&self, tests: &[TestCase], options: RunOptions, report: Report<'_>) -> Result<()> {
        for (config @ SuiteConfig { name, .. }, suite) in &self.0 {
            let own = config.own_tests(tests);
            let report = |result: TestResult| report(TestResult { name: full_name(name, &result.name), ..result });
            if !own.is_empty() {
                suite.session.run(&own, options, &report).map_err(|error| error.in_suite(name))?;
            }
        }
        Ok(())
    }
}
