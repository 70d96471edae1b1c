//! Selection for JavaScript and TypeScript.

mod edits;
mod erasure;
mod leaks;
mod manifests;
mod names;
mod reflection;
mod registrations;
mod script;
mod search;
mod steps;

pub(crate) use edits::{entry_changed, files_changed};
pub(crate) use manifests::narrow;
