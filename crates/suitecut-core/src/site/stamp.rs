//! Telling whether a file has changed, with or without reading it.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::hashing::{Digest, digest};

/// The coarsest clock that a file system dates files by.
const TICK: Duration = Duration::from_secs(2);

/// It includes the time of the last change to the inode, which no program can set back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(crate) size: u64,
    pub(super) modified: (i64, i64),
    pub(super) changed: (i64, i64),
    /// A link or a renamed folder can lead a path to another file that was written in the same tick.
    #[serde(default)]
    pub(super) inode: u64,
}

impl Stamp {
    pub(crate) fn new(file: &Metadata) -> Self {
        Self {
            size: file.size(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
            inode: file.ino(),
        }
    }

    pub(crate) fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::new)
    }

    pub(crate) fn digest(self) -> Digest {
        let Self { size, modified, changed, inode } = self;
        let numbers = [size as i64, modified.0, modified.1, changed.0, changed.1, inode as i64];
        digest(numbers.map(i64::to_le_bytes).as_flattened())
    }

    /// Whether the next change is sure to give another stamp.
    pub(crate) fn is_settled(self) -> bool {
        let changed = SystemTime::UNIX_EPOCH + Duration::from_secs(self.changed.0.max(0) as u64);
        changed.elapsed().is_ok_and(|age| age > TICK)
    }
}
