//! The commits to go through.

use std::path::Path;

use crate::site::git::git;
use crate::{Error, Result};

/// How git lists a submodule.
const SUBMODULE_MODE: &str = "160000 ";

pub(super) struct Commit {
    pub(super) id: String,
    pub(super) subject: String,
}

/// The last `count` commits on the first-parent line and the one before them, oldest first. There is at least one.
pub(super) fn history(root: &Path, count: usize) -> Result<Vec<Commit>> {
    let most = format!("--max-count={}", count.saturating_add(1).min(i32::MAX as usize));
    let log = git(root).args(["log", "--first-parent", "--no-show-signature", "--format=%H %s", &most]).output();
    let log = log.map_err(|error| error.cure("Run `suitecut replay` in a git repository that has commits."))?;
    let commit =
        |line: &str| line.split_once(' ').map(|(id, subject)| Commit { id: id.into(), subject: subject.into() });
    let commits: Vec<Commit> = log.lines().rev().filter_map(commit).collect();
    if commits.len() < 2 && count > 0 {
        return Err(Error::new("there is only one commit, so there is no change to replay")
            .cure("In a shallow clone, fetch more of the history with `git fetch --deepen=50`."));
    }
    Ok(commits)
}

impl Commit {
    /// A clone has each submodule as it is now, whatever the commit.
    pub(super) fn moves_a_submodule(&self, root: &Path) -> Result<bool> {
        let parent = format!("{}^", self.id);
        let changes = git(root).args(["diff-tree", "-r", "--raw", &parent, &self.id]).output()?;
        Ok(changes.lines().any(|line| line.starts_with(':') && line[1..].contains(SUBMODULE_MODE)))
    }
}
