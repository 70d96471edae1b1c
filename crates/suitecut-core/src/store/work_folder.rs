//! Makes the folder `.suitecut`, which ignores itself in git.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use crate::paths::WORK_FOLDER;

/// Call it before anything is written there. Where it fails, so does that write, with a message of its own.
pub(crate) fn prepare(root: &Path) {
    let folder = root.join(WORK_FOLDER);
    let _ = fs::create_dir(&folder);
    // One that is there already may be the user's, who wants to commit the store.
    let _ = File::create_new(folder.join(".gitignore")).and_then(|mut file| file.write_all(b"*\n"));
}

/// The project in whose work folder a file lies, if it lies in one.
pub(super) fn project_of(file: &Path) -> Option<&Path> {
    file.ancestors().find(|folder| folder.ends_with(WORK_FOLDER))?.parent()
}
