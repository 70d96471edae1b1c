//! Finds and reads the files of a project.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::SystemTime;

use super::kinds;
use crate::hashing::{Digest, digest, digest_file};

/// Of a larger file only the digest is taken.
const LARGEST_SOURCE: u64 = 64 << 20;

/// A file as it is on disk.
pub(crate) struct DiskFile {
    pub(crate) digest: Digest,
    pub(crate) bytes: Option<Vec<u8>>,
    pub(crate) executable: bool,
    pub(crate) modified: SystemTime,
}

impl DiskFile {
    /// `None` for anything that cannot be read as a file. A link to anything else stands for its target's name.
    pub(crate) fn read(path: &Path) -> Option<Self> {
        let Some(about) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else {
            let digest = digest(fs::read_link(path).ok()?.as_os_str().as_bytes());
            return Some(Self { digest, bytes: None, executable: false, modified: SystemTime::UNIX_EPOCH });
        };
        let bytes = (about.len() <= LARGEST_SOURCE).then(|| fs::read(path)).transpose().ok()?;
        let digest = bytes.as_ref().map_or_else(|| digest_file(path).ok(), |bytes| Some(digest(bytes)))?;
        Some(Self { bytes, ..Self::unread(&about, digest)? })
    }

    /// For a file whose digest is known by other means.
    pub(crate) fn unread(about: &fs::Metadata, digest: Digest) -> Option<Self> {
        let executable = about.permissions().mode() & 0o100 != 0;
        Some(Self { digest, bytes: None, executable, modified: about.modified().ok()? })
    }
}

/// The files under `root` but for the files of tools and what a `.gitignore` names.
pub(crate) fn walk(root: &Path) -> impl Iterator<Item = String> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.hidden(false).parents(false).ignore(false).require_git(false).current_dir(root);
    walk.filter_entry(|entry| {
        !(entry.file_type().is_some_and(|it| it.is_dir()) && kinds::is_tool_folder(entry.path()))
    });
    files_of(root, &walk)
}

/// The files under `root` whether git ignores them or not, but for those of tools, in hidden folders, or installed.
pub(crate) fn walk_with_ignored(root: &Path) -> impl Iterator<Item = String> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.standard_filters(false).filter_entry(|entry| {
        let is_hidden = entry.file_name().as_bytes().starts_with(b".");
        !(entry.file_type().is_some_and(|it| it.is_dir()) && (is_hidden || is_foreign(entry.path())))
    });
    files_of(root, &walk)
}

/// The files right in a folder of the project, whether git ignores them or not.
pub(crate) fn files_in(root: &Path, folder: &str) -> Vec<String> {
    let folder = if folder == "." { root.into() } else { root.join(folder) };
    if folder.ancestors().take_while(|it| !root.starts_with(it)).any(is_foreign) {
        return Vec::new();
    }
    files_of(root, ignore::WalkBuilder::new(folder).standard_filters(false).max_depth(Some(1))).collect()
}

fn is_foreign(folder: &Path) -> bool {
    kinds::is_tool_folder(folder) || kinds::holds_packages(folder)
}

fn files_of<'a>(root: &'a Path, walk: &ignore::WalkBuilder) -> impl Iterator<Item = String> + use<'a> {
    let entries =
        walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|it| it.is_file() || it.is_symlink()));
    let paths = entries.filter_map(move |entry| Some(below(root, entry.path())?.to_owned()));
    paths.filter(move |path| belongs(root, path))
}

/// `path` was made by joining names to `root`. So its bytes can be cut, which is much quicker than comparing components.
fn below<'p>(root: &Path, path: &'p Path) -> Option<&'p str> {
    let rest = path.as_os_str().as_bytes().strip_prefix(root.as_os_str().as_bytes())?;
    Some(str::from_utf8(rest).ok()?.trim_start_matches('/'))
}

/// Whether a file is the project's own, and not written by a tool.
pub(crate) fn belongs(root: &Path, path: &str) -> bool {
    let locks_a_store = path.strip_suffix(".lock").is_some_and(|store| root.join(format!("{store}.partial")).exists());
    let is_test_log = path.strip_suffix(".log").is_some_and(|test| root.join(format!("{test}.trs")).exists());
    !(kinds::is_product(path) || is_test_log || locks_a_store)
}
