//! What tests depend on besides the project's files: environment variables, and files from outside.
//!
//! Each becomes a point whose name holds a digest of its state. So shards, resumed runs and carried tests each keep the
//! state that they saw, and a store holds no variable's value.

mod job;
mod outside;
mod spelling;
mod variable;

pub(crate) use job::Job;
pub(crate) use outside::Outside;
pub(crate) use spelling::{Spelling, spelled_names};
pub(crate) use variable::Variable;

use std::path::PathBuf;

/// What a runner's tools depend on as they build or start the tests, where the hook cannot see it.
#[derive(Default)]
pub(crate) struct Unseen {
    /// Names of variables. A `*` at the end stands for any text.
    pub(crate) variables: Vec<String>,
    /// Sources in the repository's other folders, which are compared like the project's own.
    pub(crate) sources: Vec<PathBuf>,
    /// Other files, by their absolute paths. A change to one selects every test.
    pub(crate) files: Vec<PathBuf>,
}
