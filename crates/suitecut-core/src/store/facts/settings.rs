//! How the tests of a store were run, and what was recorded of them.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::fact::Fact;
use crate::Result;
use crate::config::{RunnerConfig, Setting, SuiteConfig};
use crate::paths::SourcesConfig;

/// Tests that were measured under different settings cannot be compared. An imported store has none.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub runner: RunnerSettings,
    pub sources: SourcesConfig,
    pub repeat: u32,
    pub calls: bool,
    pub opened: bool,
}

impl Fact for Settings {
    const KEY: &'static str = "recipe";
}

impl Settings {
    pub(crate) fn of(suite: &SuiteConfig) -> Result<Self> {
        Ok(Self {
            runner: suite.runner()?.into(),
            sources: suite.sources.clone(),
            repeat: suite.collect.repeat.map_or(1, NonZeroU32::get),
            calls: suite.collect.calls == Some(true),
            opened: suite.collect.opened != Some(false),
        })
    }

    /// The suite, run and built as it was when it was measured.
    pub(crate) fn applied_to(&self, suite: &SuiteConfig) -> SuiteConfig {
        let mut suite = self.runner.applied_to(suite);
        suite.collect.calls = Some(self.calls);
        suite
    }

    /// The file that lists the tests, where there is one.
    pub fn tests_file(&self) -> Option<&Path> {
        match self.runner.0.get("tests") {
            Some(Setting::Text(path)) => Some(Path::new(path)),
            _ => None,
        }
    }

    /// Whether both record the same, wherever they take their tests from.
    pub(crate) fn records_like(&self, other: &Self) -> bool {
        *self == Self { runner: self.runner.clone(), ..other.clone() }
    }
}

/// The runner's kind and keys. Two configs that mean the same give equal settings, however they are spelled.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]

pub struct RunnerSettings(BTreeMap<String, Setting>);

impl From<&RunnerConfig> for RunnerSettings {
    fn from(config: &RunnerConfig) -> Self {
        let set = config.settings().filter(|(_, value)| **value != Setting::Words(Vec::new()));
        let kind = ("kind".into(), Setting::Text(config.kind().into()));
        Self(set.map(|(key, value)| (key.into(), value.clone())).chain([kind]).collect())
    }
}

impl RunnerSettings {
    /// The suite with this runner. `[build]` is only for the config's own: a file of tests on the command line names
    /// programs that the user has built.
    pub(crate) fn applied_to(&self, suite: &SuiteConfig) -> SuiteConfig {
        if suite.runner.as_ref().map(Self::from).as_ref() == Some(self) {
            return suite.clone();
        }
        SuiteConfig { runner: Some(self.config()), build: None, ..suite.clone() }
    }

    /// A config that runs the tests in the same way.
    pub fn config(&self) -> RunnerConfig {
        let mut config = RunnerConfig::default();
        for (key, value) in &self.0 {
            config.set(key, value.clone());
        }
        config
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_runner_of_a_format_1_store_equals_that_of_its_config() {
        let stored = r#"{"kind":"commands","tests":"t.tsv","folder":null,"programs":[],"build":"","skip":[]}"#;
        let upgraded =
            crate::store::migration::Version(1).upgrade_fact(Settings::KEY, format!(r#"{{"runner":{stored}}}"#).into());
        let upgraded: serde_json::Value = serde_json::from_slice(&upgraded.unwrap()).unwrap();
        let config =
            crate::config::Config::parse("[runner]\ntests = 't.tsv'\nbuild = ''\nargs = []").unwrap().runner.unwrap();
        assert_eq!(
            serde_json::from_value::<RunnerSettings>(upgraded["runner"].clone()).unwrap(),
            RunnerSettings::from(&config)
        );
    }
}
