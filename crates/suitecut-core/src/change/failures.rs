//! The tests that failed when they last ran. A store never changes, so this list lies beside it.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use crate::config::suites::name_in;
use crate::config::{Project, WORK_FOLDER};
use crate::model::Outcome;
use crate::{InFile, Result, text};

fn path(project: &Project) -> PathBuf {
    project.root.join(WORK_FOLDER).join("last-failed")
}

pub fn last_failed(project: &Project) -> Result<BTreeSet<String>> {
    let listed = if path(project).exists() { text::read(&path(project))? } else { String::new() };
    let own_name = |name| project.config.suite_name.as_ref().map_or(Some(name), |suite| name_in(suite, name));
    Ok(listed.lines().filter_map(own_name).map(str::to_owned).collect())
}

/// Keeps the tests that failed selected until they pass.
pub fn note_outcomes<'a>(project: &Project, outcomes: impl IntoIterator<Item = (&'a str, Outcome)>) -> Result<()> {
    let mut failed = last_failed(project)?;
    for (name, outcome) in outcomes {
        if outcome.is_failure() {
            failed.insert(name.to_owned());
        } else if outcome == Outcome::Passed {
            failed.remove(name);
        }
    }
    let folder = project.root.join(WORK_FOLDER);
    fs::create_dir_all(&folder).in_file(&folder)?;
    text::write_list(&path(project), failed.iter().map(String::as_str))
}
