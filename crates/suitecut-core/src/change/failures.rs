//! The tests that failed when they last ran. A store never changes, so this list lies beside it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::model::Outcome;
use crate::paths::WORK_FOLDER;
use crate::store::work_folder;
use crate::{Result, text};

fn path(root: &Path) -> PathBuf {
    root.join(WORK_FOLDER).join("last-failed")
}

pub fn last_failed(root: &Path) -> Result<BTreeSet<String>> {
    let listed = if path(root).exists() { text::read(&path(root))? } else { String::new() };

    Ok(listed.lines().map(str::to_owned).collect())
}

/// Keeps the tests that failed selected until they pass.
pub fn note_outcomes<'a>(root: &Path, outcomes: impl IntoIterator<Item = (&'a str, Outcome)>) -> Result<()> {
    let before = last_failed(root)?;
    let mut failed = before.clone();
    for (name, outcome) in outcomes {
        if outcome.is_failure() {
            failed.insert(name.to_owned());
        } else if outcome == Outcome::Passed {
            failed.remove(name);
        }
    }
    if failed == before {
        return Ok(());
    }
    work_folder::prepare(root);
    text::write_list(&path(root), failed.iter().map(String::as_str))
}
