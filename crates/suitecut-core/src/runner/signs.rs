//! Looking through a project for the signs of a runner.

use std::path::{Path, PathBuf};

/// The files and folders down to a depth, by name, without hidden folders and those of package managers.
pub(super) fn walk(root: &Path, depth: usize) -> impl Iterator<Item = PathBuf> {
    let is_foreign = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() > 0 && (name.starts_with('.') || ["node_modules", "site-packages"].contains(&&*name))
    };
    let entries = walkdir::WalkDir::new(root).max_depth(depth).sort_by_file_name().into_iter();
    entries.filter_entry(move |entry| !is_foreign(entry)).flatten().map(walkdir::DirEntry::into_path)
}

/// A file's text; none if it cannot be read, since every caller only looks for signs.
pub(super) fn text_of(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
}

pub(super) fn quoted(word: impl AsRef<Path>) -> String {
    shlex::try_quote(&word.as_ref().to_string_lossy()).unwrap_or_default().into_owned()
}
