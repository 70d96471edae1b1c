//! Per-test coverage: readers, runners, a store, and the analyses behind the `suitecut` command.

mod error;
#[cfg(test)]
mod testing;

// The modules serve the `suitecut` binary. They are no part of the library's promise and change freely.
#[doc(hidden)]
pub mod analysis;
#[doc(hidden)]
pub mod bits;
#[doc(hidden)]
pub mod collect;
#[doc(hidden)]
pub mod config;
#[doc(hidden)]
pub mod export;
#[doc(hidden)]
pub mod formats;
#[doc(hidden)]
pub mod init;
#[doc(hidden)]
pub mod matrix;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod paths;
#[doc(hidden)]
pub mod progress;
#[doc(hidden)]
pub mod select;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod text;

#[doc(hidden)]
pub use error::InFile;
pub use error::{Error, ErrorKind, Result};
pub use model::{Criterion, Outcome};
