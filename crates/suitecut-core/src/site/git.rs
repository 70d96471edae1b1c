//! What git knows, through the `git` command.

use crate::paths::relative_in;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::process::Invocation;
use crate::source::tree::{Content, Overlay};
use crate::{Error, Result};

/// Set inside git's own hooks. In a copy of the project they would lead to the user's repository.
const REDIRECTIONS: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

pub(crate) fn git(folder: &Path) -> Invocation {
    Invocation::new("git", folder).without(REDIRECTIONS).args(["-c", "core.hooksPath=/dev/null"])
}

pub(super) fn ask(root: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    git(root).args(arguments).output_bytes()
}

fn entries(listed: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(listed).split_terminator('\0').map(str::to_owned).collect()
}

/// The top of the repository, whose other folders are sources like the project's own. Without one it is `root`, and so
/// it is for a repository of a home folder's settings.
pub(crate) fn top(root: &Path) -> PathBuf {
    let top = root.ancestors().find(|folder| folder.join(".git").exists());
    top.filter(|top| top.parent().is_some() && std::env::home_dir().is_none_or(|home| home != *top))
        .unwrap_or(root)
        .into()
}

/// The files that git tracks under `root`. None without git.
pub(crate) fn tracked(root: &Path) -> Vec<String> {
    entries(&ask(root, &["ls-files", "-z"]).unwrap_or_default())
}

/// As [`tracked`], with the files of its submodules and with the folders of all.
pub(crate) fn tracked_with_folders(root: &Path) -> HashSet<PathBuf> {
    let files = entries(&ask(root, &["ls-files", "-z", "--recurse-submodules"]).unwrap_or_default());
    files.iter().flat_map(|file| Path::new(file).ancestors()).map(Path::to_owned).collect()
}

/// The files under `root` that git does not track, ignored or not. A folder without tracked files stands for all in it.
pub(crate) fn untracked(root: &Path) -> Result<Vec<String>> {
    Ok(entries(&ask(root, &["ls-files", "-z", "--others", "--directory"])?))
}

/// The commit that is checked out at `root`, if that lies in a git repository.
pub(crate) fn head(root: &Path) -> Option<String> {
    let commit = ask(root, &["rev-parse", "--verify", "HEAD"]).ok()?;
    Some(String::from_utf8_lossy(commit.trim_ascii()).into_owned())
}

/// The tracked files that differ between a revision and the working tree, as they were then, by their paths from `root`.
pub(crate) fn revision(root: &Path, name: &str) -> Result<Overlay> {
    let commit =
        ask(root, &["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]).map_err(|error| {
            let said = error.cause().lines().last().unwrap_or_default().trim();
            Error::new(format!("git does not know the revision `{name}` ({said})"))
                .cure("Run this in a git repository; in a shallow clone, fetch it first. Or leave out --since.")
        })?;
    let commit = String::from_utf8_lossy(commit.trim_ascii());
    let changed = ask(root, &["diff", "--name-status", "--no-renames", "--no-relative", "-z", &commit, "--"])?;
    let top = PathBuf::from(
        String::from_utf8_lossy(ask(root, &["rev-parse", "--show-toplevel"])?.trim_ascii_end()).into_owned(),
    );
    let then = |entry: &[String]| {
        let content = match entry[0].as_str() {
            "A" => Content::Absent,
            // A submodule has no blob.
            _ => ask(root, &["cat-file", "blob", &format!("{commit}:{}", entry[1])])
                .map_or(Content::Unknown, Content::Bytes),
        };
        let path = top.join(&entry[1]);
        (relative_in(&top, root, &path).unwrap_or(path).to_string_lossy().into_owned(), content)
    };
    Ok(entries(&changed).chunks_exact(2).map(then).collect())
}
