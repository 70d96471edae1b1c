//! Keeps every program that we start from writing in one folder, whichever link or variable leads it there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::confinement::{Confinement, DEVICES};
use crate::locking::lock;

/// One for the whole process, so that no place that starts a program can forget it.
static PROTECTED: Mutex<Option<Protected>> = Mutex::new(None);

struct Protected {
    folder: PathBuf,
    /// If there are such, all other paths are protected too.
    only_writable: Option<BTreeSet<PathBuf>>,
}

/// The folder is protected until this is dropped.
pub(crate) struct Protection(());

impl Protection {
    /// `folder` is absolute, and has no links in it.
    pub(crate) fn of(folder: &Path) -> Self {
        *lock(&PROTECTED) = Some(Protected { folder: folder.into(), only_writable: None });
        Self(())
    }

    /// For code with faults in it. It can write only in `writable` and in the temporary folders that we make from now on,
    /// and can signal only what it starts.
    pub(crate) fn of_all_but(folder: &Path, writable: impl IntoIterator<Item = PathBuf>) -> Self {
        let real = writable.into_iter().flat_map(|path| path.canonicalize());
        let apart = real.filter(|path| !folder.starts_with(path) && !path.starts_with(folder));
        let only_writable = Some(apart.chain(DEVICES.map(PathBuf::from)).collect());
        *lock(&PROTECTED) = Some(Protected { folder: folder.into(), only_writable });
        Self(())
    }
}

impl Drop for Protection {
    fn drop(&mut self) {
        *lock(&PROTECTED) = None;
    }
}

/// Lets the programs write in a temporary folder that we have just made.
pub(super) fn admit(folder: &Path) {
    if let Some(Protected { only_writable: Some(writable), .. }) = &mut *lock(&PROTECTED) {
        writable.retain(|path| path.exists());
        writable.insert(folder.into());
    }
}

pub(super) fn present_confinement() -> Option<Confinement> {
    let protected = lock(&PROTECTED);
    let Protected { folder, only_writable } = protected.as_ref()?;
    let writable = only_writable.clone().unwrap_or_else(|| all_beside(folder));
    Some(Confinement { writable, ports: None, limits_signals: only_writable.is_some() })
}

/// Landlock can only allow, so this gives all that now lies beside the folder, and beside each folder above it.
fn all_beside(folder: &Path) -> BTreeSet<PathBuf> {
    let entries = folder.ancestors().skip(1).flat_map(std::fs::read_dir).flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| !folder.starts_with(path)).collect()
}
