//! Keeps every program that we start from writing in one folder, whichever link or variable leads it there.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::confinement::Confinement;
use crate::locking::lock;

/// One for the whole process, so that no place that starts a program can forget it.
static PROTECTED: Mutex<Option<PathBuf>> = Mutex::new(None);

/// The folder is protected until this is dropped.
pub(crate) struct Protection(());

impl Protection {
    /// `folder` is absolute, and has no links in it.
    pub(crate) fn of(folder: &Path) -> Self {
        *lock(&PROTECTED) = Some(folder.into());
        Self(())
    }
}

impl Drop for Protection {
    fn drop(&mut self) {
        *lock(&PROTECTED) = None;
    }
}

/// Landlock can only allow, so this allows all that now lies beside the folder, and beside each folder above it.
pub(super) fn present_confinement() -> Option<Confinement> {
    let protected = lock(&PROTECTED).clone()?;
    let entries = protected.ancestors().skip(1).flat_map(std::fs::read_dir).flatten().flatten();
    let writable = entries.map(|entry| entry.path()).filter(|path| !protected.starts_with(path)).collect();
    Some(Confinement { writable, ..Confinement::default() })
}
