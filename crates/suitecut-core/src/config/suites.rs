//! A suite: its settings, and the names of its tests.

use std::collections::HashSet;

use super::build::BuildConfig;
use super::collect::CollectConfig;
use super::runner::RunnerConfig;
use super::select::SelectConfig;
use crate::model::TestCase;
use crate::paths::SourcesConfig;
use crate::site::Site;
use crate::{Error, Result};

pub(crate) const NAME: &str = "name";
/// Whether `[build]` is this suite's.
pub(crate) const OWN_BUILD: &str = "own_build";

/// One suite of a project, with the tables of the config as they hold for it.
#[derive(Debug, Clone)]
pub struct SuiteConfig {
    pub name: String,
    pub site: Site,
    pub runner: Option<RunnerConfig>,
    pub build: Option<BuildConfig>,
    pub collect: CollectConfig,
    pub sources: SourcesConfig,
    pub select: SelectConfig,
}

impl SuiteConfig {
    pub fn runner(&self) -> Result<&RunnerConfig> {
        self.runner.as_ref().ok_or_else(|| {
            Error::new("nothing says how to run the tests").cure(
                "Run `suitecut init` to recognise the project's runner, or `suitecut collect --tests FILE` with one \
                 `name<TAB>shell command` a line.",
            )
        })
    }

    /// Those of the project's tests that are this suite's, as its runner names them.
    pub(crate) fn own_tests(&self, tests: &[TestCase]) -> Vec<TestCase> {
        tests
            .iter()
            .filter_map(|test| Some(TestCase { name: name_in(&self.name, &test.name)?.into(), ..test.clone() }))
            .collect()
    }
}

impl SelectConfig {
    /// For one suite, whose own tests lack the suite's name.
    pub(super) fn for_suite(&self, suite: &str, all_suites: &[&str]) -> Self {
        let own = |patterns: &[String]| -> Vec<String> {
            let is_general = |pattern: &str| all_suites.iter().all(|other| name_in(other, pattern).is_none());
            let own = patterns.iter().filter_map(|it| name_in(suite, it).or(is_general(it).then_some(it)));
            own.map(String::from).collect()
        };
        Self {
            always: own(&self.always),
            map: self.map.iter().map(|(files, tests)| (files.clone(), own(tests))).collect(),
            ..self.clone()
        }
    }
}

/// The suite of a config with `[runner]` has the empty name, and its tests keep theirs.
pub(crate) fn full_name(suite: &str, test: &str) -> String {
    if suite.is_empty() { test.into() } else { format!("{suite}:{test}") }
}

/// What the runner of `suite` calls a test. `None` for a test of another suite.
pub(crate) fn name_in<'t>(suite: &str, full_name: &'t str) -> Option<&'t str> {
    if suite.is_empty() { Some(full_name) } else { full_name.strip_prefix(suite)?.strip_prefix(':') }
}

pub(super) fn names(tables: &[RunnerConfig]) -> Vec<&str> {
    tables.iter().map(|table| table.text(NAME).unwrap_or(table.kind())).collect()
}

pub(super) fn check(tables: &[RunnerConfig], has_runner: bool) -> Result<()> {
    let mut taken = HashSet::new();
    for (name, table) in names(tables).into_iter().zip(tables) {
        let is_plain = !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "-_.".contains(it));
        let error = if has_runner {
            Error::new("the config has both [runner] and [[suite]]").cure("Make the runner a [[suite]] too.")
        } else if !is_plain {
            Error::new(format!("`{name}` cannot name a suite")).cure("Use letters, digits, dots, `-` and `_`.")
        } else if !taken.insert(name) {
            Error::new(format!("two suites are named `{name}`")).cure("Give each a `name` of its own.")
        } else {
            continue;
        };
        return Err(table.blame("kind", table.blame(NAME, error)));
    }
    Ok(())
}
