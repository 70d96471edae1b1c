//! Environment variables for every program that a piece of work starts, however deep in a runner.

use std::cell::RefCell;
use std::ffi::OsString;

thread_local! {
    static VARIABLES: RefCell<Vec<(OsString, OsString)>> = RefCell::default();
}

/// Each [`super::Invocation`] that `work` makes on this thread begins with these variables.
pub(crate) fn with_variables<T>(variables: Vec<(OsString, OsString)>, work: impl FnOnce() -> T) -> T {
    let outer = VARIABLES.replace(variables);
    let result = work();
    VARIABLES.set(outer);
    result
}

pub(super) fn current() -> Vec<(OsString, OsString)> {
    VARIABLES.with_borrow(Vec::clone)
}
