//! All the tests of a project, under their full names.

use crate::Result;
use crate::config::suites::full_name;
use crate::config::{Project, SuiteConfig};
use crate::ecosystem::{self, TestSuite};
use crate::model::TestCase;
use crate::runner::{Opening, Purpose};
use crate::store::Store;
use crate::store::facts::Settings;

/// Each suite, with a session that lists its tests.
pub struct Suites(Vec<(SuiteConfig, TestSuite)>);

/// Where the config has no runner, the one that made the store is taken.
pub(crate) fn configured(project: &Project, store: Option<&Store>) -> Result<Vec<SuiteConfig>> {
    let complete = |suite: SuiteConfig| {
        let settings = store.filter(|_| suite.runner.is_none()).map(Store::fact::<Settings>).transpose()?.flatten();
        Ok(settings.map_or(suite.clone(), |settings| settings.applied_to(&suite)))
    };
    project.suites().into_iter().map(complete).collect()
}

impl Suites {
    /// Builds them too.
    pub fn open(project: &Project, store: Option<&Store>) -> Result<Self> {
        let mut suites = Vec::new();
        for suite in configured(project, store)? {
            let mut opened = TestSuite::open(&Opening { only_lists: true, ..Opening::new(&suite, Purpose::Run)? })?;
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
}
