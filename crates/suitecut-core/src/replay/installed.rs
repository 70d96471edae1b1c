//! Gives the clone its own installed packages, so that builds and tests can write to them as they did at the time.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use path_clean::PathClean;
use walkdir::{DirEntry, WalkDir};

use crate::site::{check_stop, moved, remove};
use crate::{InFile, Result};

/// The temporary folder may lie in memory, so more than this stays linked, and can only be read.
const MOST_BYTES: u64 = 2 << 30;
/// A script or a list of paths is never longer.
const LONGEST_TEXT: u64 = 1 << 20;

/// Replaces the clone's links to these paths of the project by copies. It does so for all or for none, since a package
/// that is linked would load the originals of the others. Returns whether it did.
pub(super) fn copy_installed(linked: &[PathBuf], project: &Path, clone: &Path) -> Result<bool> {
    let entries = || linked.iter().flat_map(WalkDir::new).flatten();
    if entries().flat_map(|entry| entry.metadata()).map(|about| about.len()).sum::<u64>() > MOST_BYTES {
        return Ok(false);
    }
    for entry in entries() {
        check_stop()?;
        let Ok(inside) = entry.path().strip_prefix(project) else { continue };
        let copy = clone.join(inside);
        if entry.depth() == 0 {
            remove(&copy)?;
        }
        match copy_entry(&entry, &copy, project, clone) {
            // What we cannot read, the user's tests cannot read either.
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {}
            copied => copied.in_file(entry.path())?,
        }
    }
    Ok(true)
}

fn copy_entry(entry: &DirEntry, copy: &Path, project: &Path, clone: &Path) -> std::io::Result<()> {
    let original = entry.path();
    // The folder of the packages can itself be a link to a place outside the project.
    let about = if entry.depth() == 0 { original.metadata() } else { original.symlink_metadata() }?;
    if about.is_dir() {
        return fs::create_dir(copy);
    }
    if about.is_symlink() {
        let target = original.with_file_name("").join(fs::read_link(original)?).clean();
        return symlink(target.strip_prefix(project).map_or(target.clone(), |inside| clone.join(inside)), copy);
    }
    if !about.is_file() {
        return Ok(());
    }
    // Installers write the project's path into scripts, and into the files behind an editable install.
    let text = (about.len() <= LONGEST_TEXT).then(|| fs::read_to_string(original).ok()).flatten();
    if let Some(text) = text.filter(|text| text.contains(&*project.to_string_lossy())) {
        fs::write(copy, moved(&text, project, clone))?;
        return fs::set_permissions(copy, about.permissions());
    }
    fs::copy(original, copy)?;
    // Compiled caches hold only while their sources keep their times.
    fs::File::open(copy)?.set_modified(about.modified()?)
}
