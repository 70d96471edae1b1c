//! What `recorder.cjs` and `test-file.cjs` send of the code that ran.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Points {
    pub(super) lines: Vec<u32>,
    /// One for each of the lines.
    pub(super) counts: Vec<u64>,
    /// Each as its line and column.
    pub(super) branches: Vec<(u32, u32)>,
}

/// All the points of a file.
#[derive(Deserialize)]
pub(crate) struct Source {
    pub(super) file: PathBuf,
    #[serde(flatten)]
    pub(super) points: Points,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Stretch {
    /// The file of tests that was running.
    pub(crate) file: PathBuf,
    /// Names its section of the hook's journal.
    pub(super) mark: String,
    /// At the end of a file, for a tool that loads all other modules anew for each: those that it keeps.
    pub(super) kept: Option<Vec<PathBuf>>,
    /// Several if they ran side by side.
    pub(super) tests: Vec<String>,
    /// A test that was not started may have been running.
    pub(super) is_crowded: bool,
    /// If no test ran: those for which this code runs. `None` stands for all.
    pub(super) group: Option<HashSet<String>>,
    /// A function went on that had been called before the stretch.
    pub(super) resumed: bool,
    pub(super) ran: BTreeMap<PathBuf, Points>,
    /// The modules that were loaded.
    pub(super) loaded: Vec<PathBuf>,
    /// The sources that the thread of the tests read itself.
    pub(super) read_as_text: HashSet<PathBuf>,
}
