//! The tests that a change can affect. This is a decision from a store and a [`Change`]: it runs nothing.
//!
//! `tracing` follows each changed file to an [`Impact`] on lines, files and tests, and `selection` finds the tests that
//! the impact hits. The module `change` finds out what changed, and calls both.

mod decide;
mod impact;
mod input;
mod line_tests;
mod reach;
mod rules;
mod selection;
mod sources;
#[cfg(test)]
mod tests;
mod tracing;

pub(crate) use decide::impact_of;
pub(crate) use impact::Impact;
pub(crate) use input::{Change, NamedVersion, Numbering, Trust};
pub use line_tests::{LineTests, tests_of_line};
pub use selection::{Selected, Selection};
pub(crate) use sources::Sources;
