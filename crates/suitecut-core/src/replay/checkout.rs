//! A clone of the project's repository in which old commits can be checked out. The user's own is only read.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::config::CONFIG_FILE;
use crate::process::{Invocation, Scratch};
use crate::source::kinds::{is_product, is_tool_folder};
use crate::source::packages;
use crate::{Error, InFile, Result};

/// How git lists a submodule.
const SUBMODULE_MODE: &str = "160000 ";
/// Set inside git's own hooks. They would lead our commands to the user's repository.
const REDIRECTIONS: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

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

fn git(folder: &Path) -> Invocation {
    let env = Invocation::new("env", folder).args(REDIRECTIONS.into_iter().flat_map(|name| ["-u", name]));
    env.args(["git", "-c", "core.hooksPath=/dev/null"])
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

        let untracked = git(&original_top).args(["ls-files", "-z", "--others", "--directory"]).output()?;
        let tracked = git(&original_top).args(["ls-files", "-z", "--stage"]).output()?;
        let submodules =
            tracked.split('\0').filter_map(|entry| Some(entry.strip_prefix(SUBMODULE_MODE)?.split_once('\t')?.1));
        for path in untracked.split_terminator('\0').chain(submodules) {
            copy_untracked(&original_top, path.trim_end_matches('/'), &top)?;
        }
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

/// Copies what the history lacks and tests may need, such as generated files and data. Installed packages are linked
/// and not copied, and the products of builds are left out.
fn copy_untracked(from: &Path, path: &str, to: &Path) -> Result<()> {
    let mut entries = WalkDir::new(from.join(path)).follow_root_links(false).into_iter();
    while let Some(entry) = entries.next() {
        let entry = entry.map_err(Error::new).in_file(from.join(path))?;
        let source = entry.path();
        let inside = source.strip_prefix(from).unwrap_or(source);
        let target = to.join(inside);
        let is_folder = entry.file_type().is_dir();
        if is_folder && entry.file_name() == packages::FOLDER {
            entries.skip_current_dir();
            packages::link_into_copy(source, from, to)?;
            continue;
        }
        let is_packages = entry.file_name() == packages::FOLDER || source.join("pyvenv.cfg").is_file();
        if is_folder && (is_packages || is_tool_folder(source)) {
            entries.skip_current_dir();
        }
        let link = if is_packages { Some(source.to_owned()) } else { fs::read_link(source).ok() };
        let is_wanted = link.is_some() || (entry.file_type().is_file() && !is_product(&inside.to_string_lossy()));
        if !is_wanted {
            continue;
        }
        fs::create_dir_all(target.parent().unwrap_or(to)).in_file(&target)?;
        match link {
            Some(link) => std::os::unix::fs::symlink(link, &target).in_file(&target)?,
            None => fs::copy(source, &target).map(drop).in_file(source)?,
        }
    }
    Ok(())
}
