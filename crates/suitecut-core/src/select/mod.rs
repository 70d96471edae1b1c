//! The tests that a change can affect.

pub mod diff;
mod files;
mod snapshot;

pub use snapshot::{Measured, SNAPSHOT_KEY, snapshot};

/// The `[select]` table of the config.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SelectConfig {}
