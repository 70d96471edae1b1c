//! Listing what lies under a folder.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::Error;

/// What lies under a folder, in name order, but for the folders of version control and of package managers, and
/// those in which Bazel keeps what a test wrote itself.
pub(super) fn walk(folder: &Path) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> + use<> {
    let is_foreign = |entry: &DirEntry| {
        [".git", ".hg", ".svn", ".suitecut", "node_modules"].iter().any(|name| entry.file_name() == *name)
            || (["test.outputs", "_coverage"].iter().any(|name| entry.file_name() == *name)
                && entry.path().with_file_name("test.log").exists())
    };
    let walk = WalkDir::new(folder).min_depth(1).follow_links(true);
    let sorted = walk.sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
    // A link back to a parent leads to nothing new.
    let is_loop =
        |entry: &Result<DirEntry, walkdir::Error>| entry.as_ref().is_err_and(|it| it.loop_ancestor().is_some());
    sorted.into_iter().filter_entry(move |entry| !is_foreign(entry)).filter(move |entry| !is_loop(entry))
}

pub(super) fn walk_error(error: walkdir::Error) -> Error {
    let path = error.path().unwrap_or(Path::new("")).to_owned();
    error.into_io_error().map_or_else(|| Error::new("its links form a loop"), Error::from).in_file(path)
}
