//! What the user's own builds have left among the sources. None of it goes into the mirror.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use crate::site::git;
use crate::source::disk;
use crate::source::kinds::{self, is_tool_folder};
use crate::text;

/// What configuring makes, besides the products that any build has.
const CONFIGURED: [&str; 7] =
    ["CMakeCache.txt", "CTestTestfile.cmake", "atconfig", "config.cache", "config.status", "stamp-h1", "testsuite.dir"];

/// Whether the user has compiled something among the sources.
pub(super) fn has_compiled_files(root: &Path, mut paths: impl Iterator<Item = PathBuf>) -> bool {
    let tracked = git::tracked_with_folders(root);
    paths.any(|path| is_compiled(&path) && path.strip_prefix(root).is_ok_and(|inside| !tracked.contains(inside)))
}

pub(super) fn is_left_over(root: &Path, path: &Path, about: &Metadata) -> bool {
    if CONFIGURED.iter().any(|name| path.ends_with(name)) {
        return true;
    }
    if about.is_dir() {
        // A folder that a configure script of its own has built in still holds sources.
        return !path.join("configure").exists() && (is_tool_folder(path) || path.join("config.status").exists());
    }
    let is_configured = || {
        !path.ends_with("configure") && path.with_added_extension("in").exists() && root.join("config.status").exists()
    };
    !disk::belongs(root, &path.to_string_lossy()) || is_configured() || is_compiled(path)
}

/// It also knows the script that libtool leaves in the place of a program.
fn is_compiled(path: &Path) -> bool {
    let head = text::head(path, 256).unwrap_or_default();
    kinds::is_compiled(&head) || memchr::memmem::find(&head, b" - temporary wrapper script for .libs/").is_some()
}
