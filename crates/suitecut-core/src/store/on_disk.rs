//! The project around a store, which has the text that the store must not hold.

use std::path::{Path, PathBuf};

use super::work_folder;
use crate::config::CONFIG_FILE;
use crate::hashing::Digest;
use crate::paths::from_stored;
use crate::source::disk::DiskFile;

/// Where the project of a store may lie, the likeliest first.
pub(super) fn roots(store: &Path) -> Vec<PathBuf> {
    let here = std::env::current_dir().unwrap_or_default();
    let configured = here.ancestors().find(|folder| folder.join(CONFIG_FILE).exists());
    let around = work_folder::project_of(store).map(|root| here.join(root));
    around.into_iter().chain(configured.into_iter().chain(here.ancestors()).map(Path::to_owned)).collect()
}

/// The text of a file, if it is still as it was measured. The digest makes a wrong guess of the project harmless.
pub(super) fn text(store: &Path, path: &str, digest: Digest) -> Option<Vec<u8>> {
    let mut found = roots(store).into_iter().filter_map(|root| DiskFile::read(&root.join(from_stored(path))));
    found.find(|file| file.digest == digest)?.bytes
}
