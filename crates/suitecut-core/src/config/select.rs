//! The `[select]` table of the config.

use std::collections::BTreeMap;

use serde::Deserialize;

/// The `[select]` table of the config. It never hides what was measured.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SelectConfig {
    /// Globs of files that no test depends on.
    pub ignore: Vec<String>,
    /// Environment variables that no test depends on. A `*` at the end of a name stands for any text.
    pub ignore_variables: Vec<String>,
    /// Globs of the files from outside the project that no test depends on.
    pub ignore_outside: Vec<String>,
    /// Names or globs of tests that are always selected.
    pub always: Vec<String>,
    /// For a glob of files, the names or globs of the tests that depend on them.
    pub map: BTreeMap<String, Vec<String>>,
}
