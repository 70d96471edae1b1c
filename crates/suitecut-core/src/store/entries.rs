//! Tests and files as a store lists them.

use std::num::NonZeroU32;

use crate::config::suites::name_in;
use crate::hashing::Digest;
use crate::model::{Criterion, Doubt, Kind, Outcome, PerKind};

/// The kinds whose counts are stored.
pub(super) const COUNTED: [Kind; 2] = [Kind::Function, Kind::Line];

/// The row of a value that is stored once, however many tests have it.
pub type BlobId = NonZeroU32;

/// A test's index in [`super::Store::tests`], which is also its rank by name.
pub type TestId = u32;

/// A test as the store lists it. The larger parts are ids to read through [`super::Store`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Test {
    /// The full name, which no other test has: `suite:name` for a test with a suite.
    pub name: String,
    /// Set where the project has several suites.
    pub suite: Option<Box<str>>,
    /// The file that defines it, where that is known.
    pub file: Option<Box<str>>,
    pub outcome: Outcome,
    pub seconds: Option<f64>,
    pub exit_code: Option<i32>,
    pub command: Option<Box<str>>,
    pub doubts: Box<[Doubt]>,
    /// Two tests have the same id exactly when their call sequences are equal.
    pub calls: Option<BlobId>,
    pub output: Option<BlobId>,
    /// What any of its runs reached.
    pub sets: PerKind<Option<BlobId>>,
    /// What every one of its runs reached, where that is less.
    pub steady_sets: PerKind<Option<BlobId>>,
    pub counts: PerKind<Option<BlobId>>,
}

impl Test {
    /// The name that its own runner knows it by.
    pub fn name_in_suite(&self) -> &str {
        self.suite.as_deref().and_then(|suite| name_in(suite, &self.name)).unwrap_or(&self.name)
    }

    /// The points that it can be relied on to reach.
    pub fn steady_set(&self, kind: Kind) -> Option<BlobId> {
        self.steady_sets[kind].or(self.sets[kind])
    }

    pub fn has(&self, criterion: Criterion) -> bool {
        criterion.kind().map_or(self.calls, |kind| self.sets[kind]).is_some()
    }
}

/// A file that was measured, opened by a test, or lay in the project at the time.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceFile {
    pub path: String,
    /// The [`crate::model::digest`] of its bytes, if the file was found.
    pub digest: Option<Digest>,
    /// Set if [`super::Store::source`] has the bytes.
    pub text: Option<BlobId>,
}
