//! Looking through folders, and small changes to them.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::{InFile, Result};

/// The files and folders down to a depth, by name, without hidden folders and those of package managers.
pub(crate) fn walk(root: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let is_foreign = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() > 0 && (name.starts_with('.') || ["node_modules", "site-packages"].contains(&&*name))
    };
    let entries = walkdir::WalkDir::new(root).max_depth(depth).sort_by_file_name().into_iter();
    entries.filter_entry(move |entry| !is_foreign(entry)).flatten().map(walkdir::DirEntry::into_path)
}

/// Removes a file, a link or a whole folder, if there is one.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let removed = match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) => Err(error),
    };
    match removed {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(()),
        removed => removed.in_file(path),
    }
}

/// Replaces a file at one stroke, so that nobody reads half of it.
pub(crate) fn write_whole(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder).in_file(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder).in_file(folder)?.into_temp_path();
    fs::write(&draft, bytes).in_file(path)?;
    fs::set_permissions(&draft, fs::Permissions::from_mode(mode)).in_file(path)?;
    draft.persist(path).map_err(|failure| failure.error).in_file(path)
}

/// Makes a folder for a copy of `original`. It is closed to other users unless they can get into the original, since files often
/// rely on a folder above them for that. It is not always closed, since a test may change its user.
pub(crate) fn create_for_copy_of(original: &Path, folder: &Path) -> Result<()> {
    const OTHERS_ENTER: u32 = 0o001;
    const OTHERS_LIST: u32 = 0o004;
    let real = original.canonicalize().in_file(original)?;
    let allows =
        |folder: &Path, rights: u32| folder.metadata().is_ok_and(|it| it.permissions().mode() & rights == rights);
    let is_open = allows(&real, OTHERS_LIST) && real.ancestors().all(|above| allows(above, OTHERS_ENTER));
    fs::DirBuilder::new().mode(if is_open { 0o777 } else { 0o700 }).create(folder).in_file(folder)
}

/// Waits until no other process holds this lock. It lasts as long as the file that is returned.
pub(crate) fn lock(path: &Path) -> Result<fs::File> {
    let file = fs::File::create(path).in_file(path)?;
    file.lock().in_file(path)?;
    Ok(file)
}

/// Whether a folder is one of suitecut's own temporary ones.
pub(crate) fn is_scratch(folder: &Path) -> bool {
    let name = folder.file_name().and_then(|name| name.to_str()?.strip_prefix("suitecut-"));
    let is_temporary = |parent: &Path| {
        parent == Path::new("/dev/shm")
            || std::env::temp_dir().canonicalize().is_ok_and(|it| it == parent)
            || parent == std::env::temp_dir()
    };
    name.is_some_and(|name| name.len() == 6) && folder.parent().is_some_and(is_temporary)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folder_for_a_copy_is_as_open_as_the_way_to_the_original() {
        let scratch = tempfile::tempdir().unwrap();
        let path = |name| scratch.path().join(name);
        let mode = |name| path(name).metadata().unwrap().permissions().mode() & 0o777;
        fs::create_dir_all(path("home/project")).unwrap();
        fs::set_permissions(path("home"), fs::Permissions::from_mode(0o750)).unwrap();
        create_for_copy_of(&path("home/project"), &path("closed")).unwrap();
        create_for_copy_of(Path::new("/usr"), &path("open")).unwrap();
        assert_eq!([mode("closed"), mode("open")], [0o700, mode("home/project")]);
    }
}
