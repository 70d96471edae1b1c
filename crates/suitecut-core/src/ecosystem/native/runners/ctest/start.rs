//! What is kept of a test in order to run it.

use std::collections::BTreeSet;

use crate::site::Invocation;

pub(super) struct Start {
    /// The places of the tests that must run with it, its own included.
    pub(super) company: BTreeSet<usize>,
    pub(super) way: Way,
}

/// How a test is measured.
pub(super) enum Way {
    /// With the exit code by which it says that it is skipped.
    Directly(Invocation, Option<i32>),
    ThroughCtest {
        name: String,
        ctest: Invocation,
    },
}
