//! The tests that a change can affect. This is a decision from a store and a [`Change`]: it runs nothing.
//!
//! `decide` takes each changed file to `files`, for the tests that use it as data, and then to the [`SelectionRules`] of
//! its ecosystem. They add to an [`Impact`] on lines, files and tests, and `selection` finds the tests that the impact
//! hits. The module `change` finds out what changed, and calls both.

mod change;
mod compiled;
mod config;
mod context;
mod decide;
mod file_pair;
mod files;
mod impact;
mod line_tests;
mod manifests;
mod reach;
mod reason;
mod rules;
mod selection;
mod sources;
mod surroundings;

pub(crate) use change::{Build, Change, Numbering, Trust, Version};
pub(crate) use compiled::{Builds, Edits, Grain, Stop, confining_function};
pub(crate) use context::Context;
pub(crate) use decide::impact_of;
pub(crate) use file_pair::FilePair;
pub(crate) use impact::{Impact, Loaders, ReasonId, points_in};
pub use line_tests::{LineTests, tests_of_line};
pub(crate) use manifests::{differs_apart_from, differs_as_toml, manifest_texts};
pub(crate) use reach::{MOST_NARROWED_EDITS, Reach, Spans};
pub use reason::{Origin, Reason};
pub(crate) use reason::{Step, location};
pub(crate) use rules::{Edited, SelectionRules};
pub use selection::{Selected, Selection};
pub(crate) use sources::{Lines, Sources, defining_file, get_or_try_init};
