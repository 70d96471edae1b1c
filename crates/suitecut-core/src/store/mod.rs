//! The store: one SQLite file that holds one suite, measured on one version of the code.
//!
//! `schema.sql` is the format. A store is written under another name and renamed when it is whole, and never changes
//! after that, so readers need no lock. Sets, counts, calls, outputs and sources are read only on demand.

mod codec;
mod copy;
mod dictionary;
mod draft;
pub mod facts;
#[cfg(test)]
pub(crate) mod fixture;
mod format;
mod reader;
mod rows;
pub mod snapshot;
#[cfg(test)]
mod tests;
mod writer;

use std::num::NonZeroU32;

pub use copy::Copier;
pub use format::is_store;
pub use reader::Store;
pub use writer::StoreWriter;

use crate::model::{Criterion, Digest, Doubt, Kind, Outcome, PerKind};

/// The row of a value that is stored once, however many tests have it.
pub type BlobId = NonZeroU32;

/// A test's place in [`Store::tests`], which is also its rank by name.
pub type TestId = u32;

/// A test as the store lists it. The larger parts are ids to read through [`Store`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Test {
    pub name: String,
    pub outcome: Outcome,
    pub seconds: Option<f64>,
    pub exit_code: Option<i32>,
    pub command: Option<Box<str>>,
    pub doubts: Box<[Doubt]>,
    /// Two tests have the same id exactly when their call sequences are equal.
    pub calls: Option<BlobId>,
    pub output: Option<BlobId>,
    pub sets: PerKind<Option<BlobId>>,
    pub counts: PerKind<Option<BlobId>>,
}

impl Test {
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
    /// Set if [`Store::source`] has the bytes.
    pub text: Option<BlobId>,
}

/// The kinds whose counts are stored.
const COUNTED: [Kind; 2] = [Kind::Function, Kind::Line];
