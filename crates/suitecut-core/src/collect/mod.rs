//! Running each test under coverage.

/// The `[collect]` table of the config.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CollectConfig {}

/// The `[runner]` table of the config.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunnerConfig {}
