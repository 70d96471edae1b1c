//! The old version and the new.

use std::path::{Path, PathBuf};

use crate::Result;

/// One of the two versions. Pairs of anything are indexed by it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Age {
    Old,
    New,
}

impl Age {
    pub(super) const BOTH: [Self; 2] = [Self::Old, Self::New];

    pub(super) fn name(self) -> &'static str {
        ["old", "new"][self as usize]
    }

    pub(super) fn of<T>(self, pair: &[T; 2]) -> &T {
        &pair[self as usize]
    }

    pub(super) fn folder(self, folders: &[Option<PathBuf>; 2]) -> Option<&Path> {
        self.of(folders).as_deref()
    }

    /// A pair of results, one for each version.
    pub(super) fn both<T>(mut make: impl FnMut(Self) -> Result<T>) -> Result<[T; 2]> {
        Ok([make(Self::Old)?, make(Self::New)?])
    }
}
