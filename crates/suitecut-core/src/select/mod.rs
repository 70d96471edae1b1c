//! The tests that a change can affect.

/// The `[select]` table of the config.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SelectConfig {}
