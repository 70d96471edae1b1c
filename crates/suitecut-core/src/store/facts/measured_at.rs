//! When, and on which commit, a store's tests were measured.

use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::fact::Fact;
use crate::site::git;

/// When the measuring began, and the commit that was checked out. The working tree may have had changes beyond it.
/// A store of format 1 does not say.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MeasuredAt {
    unix_seconds: u32,
    commit: Option<String>,
}

impl Fact for MeasuredAt {
    const KEY: &'static str = "measured";
}

impl MeasuredAt {
    /// At `time`, on no known commit.
    pub fn at(time: SystemTime) -> Self {
        let seconds = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
        Self { unix_seconds: seconds.try_into().unwrap_or(u32::MAX), commit: None }
    }

    /// On the commit that is checked out at `root`, if that lies in a git repository.
    pub fn in_checkout(self, root: &Path) -> Self {
        Self { commit: git::head(root), ..self }
    }

    /// Of two stores together: the earlier time, and a commit only if both have the same.
    pub fn joined(self, other: &Self) -> Self {
        let commit = self.commit.filter(|ours| other.commit.as_ref() == Some(ours));
        Self { unix_seconds: self.unix_seconds.min(other.unix_seconds), commit }
    }

    pub fn time(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(self.unix_seconds.into())
    }

    /// Its full hash.
    pub fn commit(&self) -> Option<&str> {
        self.commit.as_deref()
    }
}
