//! Per-test coverage: readers, runners, a store, and the analyses behind the `suitecut` command.
//!
//! [`Suite`] is the way in. It and the types that it names are the library's whole promise: they keep working in
//! every later release.
//!
//! ```
//! use suitecut_core::{Criterion, MinimizeOptions, Suite};
//!
//! let suite = Suite::from_points(
//!     Criterion::Line,
//!     [("empty", vec!["a.c:1"]), ("one", vec!["a.c:1", "a.c:2"]), ("two", vec!["a.c:1", "a.c:2"])],
//! )?;
//! let found = suite.redundant()?;
//! assert_eq!((&*found.groups[0].keep, &*found.groups[0].redundant[0]), ("one", "two"));
//!
//! let cheapest = suite.minimize(&MinimizeOptions::default())?;
//! assert_eq!(cheapest.kept, ["one"]);
//! assert!(cheapest.optimal);
//! # Ok::<(), suitecut_core::Error>(())
//! ```

#[cfg(test)]
#[macro_use]
extern crate suitecut_harness;
#[cfg(test)]
use suitecut_harness::main;

mod coverage;
mod error;
mod fingerprint;
mod graph;
mod hashing;
mod hook;
mod locking;
#[warn(missing_docs)]
mod suite;
mod surroundings;
mod switch;

#[cfg(test)]
mod testing;

// The modules serve the `suitecut` binary. They are no part of the library's promise and change freely.
#[doc(hidden)]
pub mod analysis;
#[doc(hidden)]
pub mod bits;
#[doc(hidden)]
pub mod change;
#[doc(hidden)]
pub mod collect;
#[doc(hidden)]
pub mod config;
#[doc(hidden)]
pub mod ecosystem;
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
pub mod mutate;
#[doc(hidden)]
pub mod paths;
#[doc(hidden)]
pub mod progress;
#[doc(hidden)]
pub mod replay;
#[doc(hidden)]
pub mod run;
#[doc(hidden)]
pub mod runner;
#[doc(hidden)]
pub mod select;
#[doc(hidden)]
pub mod site;
#[doc(hidden)]
pub mod source;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod syntax;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod triage;

#[doc(hidden)]
pub use error::InFile;
pub use error::{Error, ErrorKind, Result};
pub use model::{Criterion, Outcome};
pub use suite::{Cluster, Clusters, Coefficients, Cover, Group, MinimizeOptions, Redundant, Suite};
