//! The file that a store is written in until it is whole, and the lock that keeps out a second writer.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{format, work_folder};
use crate::{Error, InFile, Result};

/// A writer that is killed while it starts a test leaves its lock with that child, until the child's `exec`.
const LOCK_GRACE: Duration = Duration::from_secs(2);

/// `STORE.partial`, held under `STORE.lock`. The system frees the lock however the process ends.
pub(super) struct Draft {
    target: PathBuf,
    /// Whether the partial file outlives a failed run, for the next one to resume.
    pub(super) keep: bool,
    _lock: File,
}

impl Draft {
    /// Takes the lock, and refuses to replace anything but a store that this release can read.
    pub(super) fn begin(target: &Path) -> Result<Self> {
        match fs::metadata(target) {
            Ok(found) if !found.is_file() => {
                return Err(Error::new("this is not a regular file")
                    .in_file(target)
                    .cure("Give the store a file name, such as suite.db."));
            }
            Ok(found) if found.len() > 0 => {
                format::check(target, "It was not replaced. Choose another name with -o, or remove the file.")?;
            }
            _ => {}
        }
        fs::create_dir_all(folder_of(target)).in_file(folder_of(target))?;
        work_folder::project_of(target).into_iter().for_each(work_folder::prepare);
        Ok(Self { target: target.to_owned(), keep: false, _lock: lock(target)? })
    }

    pub(super) fn path(&self) -> PathBuf {
        self.target.with_added_extension("partial")
    }

    /// Removes what an earlier run left. A stale journal would be played back into the new file.
    pub(super) fn clear(&self) -> Result<()> {
        for path in [self.target.with_added_extension("partial-journal"), self.path()] {
            match fs::remove_file(&path) {
                Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(error).in_file(path),
                _ => {}
            }
        }
        Ok(())
    }

    /// Puts the closed partial file in the place of the store, in one step that survives a loss of power.
    pub(super) fn publish(&mut self) -> Result<()> {
        File::open(self.path()).and_then(|file| file.sync_all()).in_file(self.path())?;
        fs::rename(self.path(), &self.target).in_file(&self.target)?;
        self.keep = false;
        // Some network file systems cannot sync a folder; the store is whole either way.
        let _ = File::open(folder_of(&self.target)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // Whatever cannot be removed now is harmless, and the next writer tries again.
        if !self.keep {
            let _ = self.clear();
        }
        let _ = fs::remove_file(self.target.with_added_extension("lock"));
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn lock(target: &Path) -> Result<File> {
    let path = target.with_added_extension("lock");
    let began = Instant::now();
    loop {
        let file = File::options().create(true).append(true).open(&path).in_file(&path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) if began.elapsed() < LOCK_GRACE => {
                std::thread::sleep(LOCK_GRACE / 100);
                continue;
            }
            Err(TryLockError::WouldBlock) => {
                return Err(Error::new("another suitecut is writing this store")
                    .in_file(target)
                    .cure("Wait until it ends, or write another store with -o."));
            }
            Err(TryLockError::Error(error)) => return Err(error).in_file(path),
        }
        // The last holder may have removed the file between our opening it and locking it.
        let locked = file.metadata().in_file(&path)?.ino();
        if fs::metadata(&path).is_ok_and(|current| current.ino() == locked) {
            return Ok(file);
        }
    }
}
