//! Which of the project's files go into the mirror: all but what the user's own builds and tools have left.

use std::collections::HashSet;
use std::fs::{File, Metadata};
use std::io::Read;
use std::path::{Path, PathBuf};

use globset::GlobSet;
use walkdir::WalkDir;

use crate::config::WORK_FOLDER;
use crate::source::git;

/// What no build reads, even where git tracks it.
const PRIVATE: [&str; 5] = [WORK_FOLDER, ".git", ".hg", ".svn", ".jj"];
/// A folder with one of these belongs to a build or to a tool.
const FOLDER_MARKS: [&str; 5] = ["CMakeCache.txt", "meson-private", "config.status", "CACHEDIR.TAG", "pyvenv.cfg"];
const LEFT_NAMES: [&str; 17] = [
    ".deps",
    ".dirstamp",
    ".libs",
    ".ninja_deps",
    ".ninja_log",
    "CMakeCache.txt",
    "CMakeFiles",
    "CTestTestfile.cmake",
    "__pycache__",
    "atconfig",
    "autom4te.cache",
    "config.cache",
    "config.log",
    "config.status",
    "stamp-h1",
    "test-suite.log",
    "testsuite.dir",
];
const LEFT_EXTENSIONS: [&str; 10] = ["o", "lo", "la", "gch", "pch", "gcda", "gcno", "gcov", "profraw", "trs"];
const COMPILED_HEADS: [&[u8]; 4] = [b"\x7fELF", b"!<arch>\n", b"!<thin>\n", b"\xcf\xfa\xed\xfe"];

/// Each file, link and folder to mirror, relative to the root, with parents first. `wanted` overrides our judgement.
pub(super) fn list(root: &Path, wanted: &GlobSet) -> Vec<(PathBuf, Metadata)> {
    let tracked = tracked(root);
    let mut found = Vec::new();
    let mut entries = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        // What we cannot read, the user's build cannot read either.
        let Ok(entry) = entry else { continue };
        let (Ok(inside), Ok(about)) = (entry.path().strip_prefix(root), entry.path().symlink_metadata()) else {
            continue;
        };
        let is_ordinary = about.is_dir() || about.is_file() || about.is_symlink();
        let is_private = PRIVATE.iter().any(|name| entry.file_name() == *name);
        let is_source =
            || tracked.contains(inside) || wanted.is_match(inside) || !is_left_over(root, entry.path(), &about);
        if is_ordinary && !is_private && is_source() {
            found.push((inside.to_owned(), about));
        } else if about.is_dir() {
            entries.skip_current_dir();
        }
    }
    found
}

/// Whether the user has compiled something among the sources.
pub(super) fn has_compiled_files(root: &Path, mut paths: impl Iterator<Item = PathBuf>) -> bool {
    let tracked = tracked(root);
    paths.any(|path| is_compiled(&path) && path.strip_prefix(root).is_ok_and(|inside| !tracked.contains(inside)))
}

/// The files that git tracks, and their folders. None without git.
fn tracked(root: &Path) -> HashSet<PathBuf> {
    let files = git::tracked_with_submodules(root);
    files.iter().flat_map(|file| Path::new(file).ancestors()).map(Path::to_owned).collect()
}

fn is_left_over(root: &Path, path: &Path, about: &Metadata) -> bool {
    if LEFT_NAMES.iter().any(|name| path.ends_with(name)) {
        return true;
    }
    if about.is_dir() {
        // A folder that a configure script of its own has built in still holds sources.
        return !path.join("configure").exists() && FOLDER_MARKS.iter().any(|mark| path.join(mark).exists());
    }
    let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    let is_log = extension == "log" && path.with_extension("trs").exists();
    let is_configured = || {
        !path.ends_with("configure") && path.with_added_extension("in").exists() && root.join("config.status").exists()
    };
    LEFT_EXTENSIONS.contains(&extension) || is_log || is_configured() || is_compiled(path)
}

/// It also knows the script that libtool leaves in the place of a program.
fn is_compiled(path: &Path) -> bool {
    let mut head = Vec::new();
    let is_read = path.is_file() && File::open(path).and_then(|file| file.take(256).read_to_end(&mut head)).is_ok();
    let is_libtool_script = memchr::memmem::find(&head, b" - temporary wrapper script for .libs/").is_some();
    is_read && (is_libtool_script || COMPILED_HEADS.iter().any(|magic| head.starts_with(magic)))
}
