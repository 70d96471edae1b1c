//! Selection for JavaScript and TypeScript.

mod edits;
mod manifests;
mod steps;

pub(crate) use edits::{entry_changed, file_changed};
pub(crate) use manifests::narrow;
