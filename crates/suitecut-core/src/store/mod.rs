//! The store: one SQLite file that holds the suites of a project, measured on one version of the code.
//!
//! `schema.sql` is the format. A store is written under another name and renamed when it is whole, and never changes
//! after that, so readers need no lock. Sets, counts, calls, outputs and sources are read only on demand.

mod blobs;
mod checksums;
mod codec;
mod copy;
pub(crate) mod definition;
mod dictionary;
mod draft;
mod entries;
pub mod facts;
#[cfg(test)]
pub(crate) mod fixture;
mod format;
pub(crate) mod ignored;
mod migration;
mod needs;
mod on_disk;
mod reader;
mod rows;
pub(crate) mod secrets;
pub mod snapshot;
mod state;
pub(crate) mod suites;
mod survey;
#[cfg(test)]
mod tests;
mod watched;
pub(crate) mod work_folder;
mod writer;

pub use copy::Copier;
pub use entries::{BlobId, SourceFile, Test, TestId};
pub use format::is_store;
pub use reader::Store;
pub use writer::StoreWriter;
