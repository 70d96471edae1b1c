//! The cases inside one test program. A new framework is a file here, and a line in `splitter.rs`.

mod boost;
mod catch2;
mod doctest;
mod framework;
mod googletest;
mod splitter;
mod together;

pub(super) use self::framework::Case;

pub(super) use self::splitter::{
    LIST_CASES, RUN_CASE, SPLIT, Splitter, cases_by_command, is_googletest, programs_in, programs_named_for_tests,
};
pub(super) use self::together::{execute_together, filter_for, may_have_cases, results_of, without_colours};
pub(crate) use googletest::FILTER;
