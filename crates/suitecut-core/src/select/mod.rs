//! The tests that a change can affect. This is a decision from a store and a [`Change`]: it runs nothing.
//!
//! `decide` takes each changed file to `files`, for those who read it as data, and then to the module for its kind of
//! language. They add to an [`Impact`] on lines, files and tests, and `selection` finds the tests that the impact hits.
//! The module `change` finds out what changed, and calls both.

mod compiled;
mod context;
mod decide;
mod file_pair;
mod files;
mod impact;
mod input;
mod javascript_steps;
mod line_tests;
mod loaded;
mod manifests;
mod packages;
mod python;
mod reach;
mod reason;
mod rules;
mod selection;
mod sources;
#[cfg(test)]
mod tests;
mod tracing;

pub(crate) use compiled::NativeStep;
pub(crate) use compiled::{Compiled, has_plain_lines, used_files};
pub(crate) use decide::impact_of;
pub(crate) use impact::Impact;
pub(crate) use input::{Build, Change, NamedVersion, Numbering, Trust};
pub use line_tests::{LineTests, tests_of_line};
pub(crate) use reason::Step;
pub use reason::{Origin, Reason};
pub use selection::{Selected, Selection};
pub(crate) use sources::Sources;
