//! How the tests of a store were run, and what was recorded of them.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::fact::Fact;
use crate::config::{Config, RunnerConfig, Setting};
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
    pub fn new(runner: &RunnerConfig, config: &Config) -> Self {
        Self {
            runner: runner.into(),
            sources: config.sources.clone(),
            repeat: config.collect.repeat.map_or(1, NonZeroU32::get),
            calls: config.collect.calls == Some(true),
            opened: config.collect.opened != Some(false),
        }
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
#[serde(from = "BTreeMap<String, Option<Setting>>")]
pub struct RunnerSettings(BTreeMap<String, Setting>);

/// Format 1 lists the keys that are not set too, as null or as an empty list.
impl From<BTreeMap<String, Option<Setting>>> for RunnerSettings {
    fn from(keys: BTreeMap<String, Option<Setting>>) -> Self {
        let present = keys.into_iter().filter_map(|(key, value)| Some((key, value?)));
        Self(present.filter(|(_, value)| *value != Setting::Words(Vec::new())).collect())
    }
}

impl From<&RunnerConfig> for RunnerSettings {
    fn from(config: &RunnerConfig) -> Self {
        let mut keys: BTreeMap<_, _> =
            config.settings().map(|(key, value)| (key.into(), Some(value.clone()))).collect();
        keys.insert("kind".into(), Some(Setting::Text(config.kind().into())));
        keys.into()
    }
}

impl RunnerSettings {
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
        let config = Config::parse("[runner]\ntests = 't.tsv'\nbuild = ''\nargs = []").unwrap().runner.unwrap();
        assert_eq!(serde_json::from_str::<RunnerSettings>(stored).unwrap(), RunnerSettings::from(&config));
    }
}
