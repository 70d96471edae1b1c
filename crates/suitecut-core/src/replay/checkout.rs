//! A clone of the project's repository in which old commits can be checked out. The user's own is only read.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};

use super::installed::copy_installed;
use crate::config::CONFIG_FILE;
use crate::ecosystem::treat_untracked;
use crate::progress::Progress;
use crate::site::git::git;
use crate::site::{
    Mirror, Protection, Replacements, Route, Scratch, Site, Treatment, moved, remove, require_confinement,
};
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
    root: PathBuf,
    /// The tops of the two repositories.
    original_top: PathBuf,
    top: PathBuf,
    scratch: Scratch,
    _protection: Option<Protection>,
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
    /// Unless `unconfined`, no program that starts while it lives can write in the user's repository.
    pub(super) fn new(root: &Path, unconfined: bool, progress: &dyn Progress) -> Result<Self> {
        let original_top = git(root).args(["rev-parse", "--show-toplevel"]).output()?;
        let original_top = Path::new(original_top.trim_end_matches('\n')).canonicalize().in_file(root)?;
        if std::env::temp_dir().canonicalize().is_ok_and(|temporary| temporary.starts_with(&original_top)) {
            return Err(Error::new("the temporary folder lies in the project, in which `replay` writes nothing")
                .cure("Set TMPDIR to a folder outside it."));
        }
        if !unconfined {
            require_confinement("the tests of an old commit could write in your project")?;
        }
        let protection = (!unconfined).then(|| Protection::of(&original_top));
        let scratch = Scratch::new_in(&std::env::temp_dir()).in_file(std::env::temp_dir())?;
        // Some builds and tests depend on the name of the top folder.
        let top = scratch.path().join("clone").join(original_top.file_name().unwrap_or("project".as_ref()));
        git(root)
            .args(["clone", "--quiet", "--shared", "--no-checkout", "--"])
            .arg(&original_top)
            .arg(&top)
            .output()?;

        // Tests may need what the history lacks, such as generated files and data. The index tells the first checkout which of
        // the copied files to replace or remove.
        let linked = RefCell::new(Vec::new());
        let untracked = |path: &Path, about: &fs::Metadata| {
            let treatment = treat_untracked(path, about);
            linked.borrow_mut().extend((treatment == Treatment::Link).then(|| path.to_owned()));
            treatment
        };
        Mirror::default()
            .sync(&Route { from: &original_top, to: &top, untracked: &untracked }, &Replacements::new())?;
        if !copy_installed(&linked.take(), &original_top, &top)? {
            progress.warn("the installed packages are too large to copy, so the clone links to them.");
        }
        git(&top).args(["read-tree", "HEAD"]).output()?;
        let inside = root.strip_prefix(&original_top).unwrap_or(Path::new(""));
        let inside = top.join(inside).components().collect();
        Ok(Self { original: root.into(), root: inside, original_top, top, scratch, _protection: protection })
    }

    /// The clone as a place to run in. Each variable that leads into the project, as an activated environment's `PATH`
    /// does, leads into the clone.
    pub(super) fn site(&self) -> Result<Site> {
        let mut site = Site::at(&self.root);
        let top = self.original_top.to_string_lossy();
        for (name, value) in std::env::vars_os() {
            if let Some(value) = value.to_str().filter(|value| value.contains(&*top)) {
                site.env.push((name, moved(value, &self.original_top, &self.top).into()));
            }
        }
        // Nothing new can be made directly in a folder above the project, which the usual places for these may be.
        let mut own_folder = |variable: &str, name: &str| {
            let folder = self.scratch.path().join(name);
            site.set(variable, &folder);
            fs::create_dir(&folder).in_file(&folder)
        };
        own_folder("TMPDIR", "tmp")?;
        let has_cache = std::env::home_dir().is_some_and(|home| home.join(".cache").is_dir());
        if !has_cache && std::env::var_os("XDG_CACHE_HOME").is_none() {
            own_folder("XDG_CACHE_HOME", "cache")?;
        }
        Ok(site)
    }

    /// Checks a commit out, with the user's present config.
    pub(super) fn move_to(&self, commit: &Commit) -> Result<()> {
        git(&self.top).args(["checkout", "--quiet", "--force", "--detach", &commit.id]).output()?;
        let config = self.original.join(CONFIG_FILE);
        if config.exists() {
            fs::create_dir_all(&self.root).in_file(&self.root)?;
            // The commit may have a link there, which could lead to the user's own file.
            remove(&self.root.join(CONFIG_FILE))?;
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
