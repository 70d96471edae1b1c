//! The `[select]` table of the config.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::suites::name_in;

/// The `[select]` table of the config. It never hides what was measured.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SelectConfig {
    /// Globs of files that no test depends on.
    pub ignore: Vec<String>,
    /// Names or globs of tests that are always selected.
    pub always: Vec<String>,
    /// For a glob of files, the names or globs of the tests that depend on them.
    pub map: BTreeMap<String, Vec<String>>,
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
            ignore: self.ignore.clone(),
            always: own(&self.always),
            map: self.map.iter().map(|(files, tests)| (files.clone(), own(tests))).collect(),
        }
    }
}
