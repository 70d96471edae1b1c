//! What git knows, through the `git` command.

use std::path::Path;
use std::process::Command;

use super::tree::{Content, Overlay};
use crate::{Error, Result};

fn git(root: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let output = Command::new("git").args(arguments).current_dir(root).output().map_err(|error| {
        Error::new(format!("cannot run git: {error}"))
            .cure("Install git, or leave out --since to compare with the store.")
    })?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(Error::new(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("git failed")))
}

fn entries(listed: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(listed).split_terminator('\0').map(str::to_owned).collect()
}

/// The files that git tracks under `root`. None without git.
pub(crate) fn tracked(root: &Path) -> Vec<String> {
    entries(&git(root, &["ls-files", "-z"]).unwrap_or_default())
}

/// As [`tracked`], with the files of its submodules.
pub(crate) fn tracked_with_submodules(root: &Path) -> Vec<String> {
    entries(&git(root, &["ls-files", "-z", "--recurse-submodules"]).unwrap_or_default())
}

/// The commit that is checked out at `root`, if that lies in a git repository.
pub(crate) fn head(root: &Path) -> Option<String> {
    let commit = git(root, &["rev-parse", "--verify", "HEAD"]).ok()?;
    Some(String::from_utf8_lossy(commit.trim_ascii()).into_owned())
}

/// The tracked files under `root` that differ between a revision and the working tree, as they were then.
pub(crate) fn revision(root: &Path, name: &str) -> Result<Overlay> {
    let commit =
        git(root, &["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]).map_err(|error| {
            Error::new(format!("git does not know the revision `{name}` ({})", error.cause()))
                .cure("Run this in a git repository; in a shallow clone, fetch it first. Or leave out --since.")
        })?;
    let commit = String::from_utf8_lossy(commit.trim_ascii());
    let changed = git(root, &["diff", "--name-status", "--no-renames", "--relative", "-z", &commit, "--"])?;
    let then = |entry: &[String]| {
        let content = match entry[0].as_str() {
            "A" => Content::Absent,
            // A submodule has no blob.
            _ => git(root, &["cat-file", "blob", &format!("{commit}:./{}", entry[1])])
                .map_or(Content::Unknown, Content::Bytes),
        };
        (entry[1].clone(), content)
    };
    Ok(entries(&changed).chunks_exact(2).map(then).collect())
}
