//! A clone of the project's repository in which old commits can be checked out. The user's own is only read.

use std::fs;
use std::path::{Path, PathBuf};

use crate::config::CONFIG_FILE;
use crate::ecosystem::treat_untracked;
use crate::site::git::git;
use crate::site::{Mirror, Replacements, Route, Scratch};
use crate::{Error, InFile, Result};

/// How git lists a submodule.
const SUBMODULE_MODE: &str = "160000 ";

pub(super) struct Commit {
    pub(super) id: String,
    pub(super) subject: String,
}

pub(super) struct Checkout {
    /// The user's project, and the same folder in the clone.
    original: PathBuf,
    pub(super) root: PathBuf,
    top: PathBuf,
    _scratch: Scratch,
}

/// The last `count` commits on the first-parent line and the one before them, oldest first.
pub(super) fn history(root: &Path, count: usize) -> Result<Vec<Commit>> {
    let most = format!("--max-count={}", count.saturating_add(1).min(i32::MAX as usize));
    let log = git(root).args(["log", "--first-parent", "--no-show-signature", "--format=%H %s", &most]).output();
    let log = log.map_err(|error| error.cure("Run `suitecut replay` in a git repository that has commits."))?;
    let commit =
        |line: &str| line.split_once(' ').map(|(id, subject)| Commit { id: id.into(), subject: subject.into() });
    let commits: Vec<Commit> = log.lines().rev().filter_map(commit).collect();
    if commits.len() < 2 {
        return Err(Error::new("there is only one commit, so there is no change to replay")
            .cure("In a shallow clone, fetch more of the history with `git fetch --deepen=50`."));
    }
    Ok(commits)
}

impl Checkout {
    pub(super) fn new(root: &Path) -> Result<Self> {
        let original_top = git(root).args(["rev-parse", "--show-toplevel"]).output()?;
        let original_top = Path::new(original_top.trim_end_matches('\n')).canonicalize().in_file(root)?;
        let scratch = Scratch::new_in(&std::env::temp_dir()).in_file(std::env::temp_dir())?;
        // Some builds and tests depend on the name of the top folder.
        let top = scratch.path().join(original_top.file_name().unwrap_or("project".as_ref()));
        git(root)
            .args(["clone", "--quiet", "--shared", "--no-checkout", "--"])
            .arg(&original_top)
            .arg(&top)
            .output()?;

        // Tests may need what the history lacks, such as generated files and data. The index tells the first checkout which of
        // the copied files to replace or remove.
        Mirror::default()
            .sync(&Route { from: &original_top, to: &top, untracked: &treat_untracked }, &Replacements::new())?;
        git(&top).args(["read-tree", "HEAD"]).output()?;
        let inside = root.strip_prefix(&original_top).unwrap_or(Path::new(""));
        Ok(Self { original: root.into(), root: top.join(inside).components().collect(), top, _scratch: scratch })
    }

    /// Checks a commit out, with the user's present config.
    pub(super) fn move_to(&self, commit: &Commit) -> Result<()> {
        git(&self.top).args(["checkout", "--quiet", "--force", "--detach", &commit.id]).output()?;
        let config = self.original.join(CONFIG_FILE);
        if config.exists() {
            fs::create_dir_all(&self.root).in_file(&self.root)?;
            fs::copy(&config, self.root.join(CONFIG_FILE)).in_file(&config)?;
        }
        Ok(())
    }

    /// Whether a commit moves a submodule. The clone has each submodule as it is now, whatever the commit.
    pub(super) fn moves_a_submodule(&self, commit: &Commit) -> Result<bool> {
        let parent = format!("{}^", commit.id);
        let changes = git(&self.top).args(["diff-tree", "-r", "--raw", &parent, &commit.id]).output()?;
        Ok(changes.lines().any(|line| line.starts_with(':') && line[1..].contains(SUBMODULE_MODE)))
    }
}
