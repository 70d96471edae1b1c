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
pub(crate) use variable::{Variable, names_the_job};

use std::path::PathBuf;

/// What a runner's tools depend on as they build or start the tests, where the hook cannot see it.
#[derive(Clone, Default)]
pub(crate) struct Unseen {
    /// Names of variables. A `*` at the end stands for any text.
    pub(crate) variables: Vec<String>,
    /// Sources in the repository's other folders, which are compared like the project's own.
    pub(crate) sources: Vec<PathBuf>,
    /// Other files, by their absolute paths. A change to one selects every test.
    pub(crate) files: Vec<PathBuf>,
}

impl Unseen {
    pub(crate) fn variables(names: &[&str]) -> Self {
        Self { variables: names.iter().map(|&name| name.into()).collect(), ..Self::default() }
    }
}

/// What steers a C compiler that a language's own build may start.
pub(crate) const OF_C_COMPILERS: [&str; 9] =
    ["CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH", "PKG_CONFIG_*"];
