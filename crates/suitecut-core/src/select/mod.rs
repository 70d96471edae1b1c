//! The tests that a change can affect, from the store and the working tree alone.
//!
//! `snapshot` puts the sources into the store. `tree`, `git` and `patch` give the versions to compare them with, and
//! `diff` the files that differ. `syntax` and `edits` turn a changed source file into edits of statements and
//! definitions, `tracing` follows those to an `impact` on lines and files, and `selection` finds the tests that it hits.

mod carry;
pub mod diff;
mod edits;
mod failures;
mod files;
mod git;
mod impact;
pub mod patch;
mod reach;
mod request;
mod rules;
mod selection;
mod set_up;
mod snapshot;
mod sources;
mod syntax;
mod tracing;
mod tree;
mod visitors;

pub(crate) use carry::carry_over;
pub use failures::{last_failed, note_outcomes};
pub use request::{Base, Request, select};
pub use rules::SelectConfig;
pub use selection::{Selected, Selection};
pub(crate) use set_up::record_set_up;
pub(crate) use snapshot::SNAPSHOT_KEY;
pub use snapshot::{Measured, snapshot};
pub use visitors::{Visitors, visitors_of};

/// Compiles a pattern that is written in this module. It matches bytes, since sources come in any encoding.
fn pattern(text: &str) -> regex::bytes::Regex {
    regex::bytes::RegexBuilder::new(text).unicode(false).build().expect("the pattern is valid")
}
