//! The `[[suite]]` tables of the config, and the names of their tests.

use std::collections::HashSet;

use super::runner::RunnerConfig;
use crate::{Error, Result};

pub(crate) const NAME: &str = "name";
/// Whether `[build]` is this suite's.
pub(crate) const OWN_BUILD: &str = "own_build";

pub(crate) fn full_name(suite: &str, test: &str) -> String {
    format!("{suite}:{test}")
}

/// What the runner of `suite` calls a test. `None` for a test of another suite.
pub(crate) fn name_in<'t>(suite: &str, full_name: &'t str) -> Option<&'t str> {
    full_name.strip_prefix(suite)?.strip_prefix(':')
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
