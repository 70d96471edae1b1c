//! The tests of a CMake build.
//!
//! `run` starts ctest once. For measuring, a test that only has a folder, an environment and a time limit is started
//! directly, because ctest reads the whole suite on each start. Any other goes through ctest, together with its fixtures.

mod command;
mod filter;
mod habits;
mod kinds;
mod plan;
mod report;
mod runner;
mod start;
mod steering;

pub(super) use kinds::{CTEST, GOOGLETEST};
