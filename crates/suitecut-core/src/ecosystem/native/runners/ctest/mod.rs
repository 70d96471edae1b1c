//! The tests of a CMake build.
//!
//! A test that only has a folder, an environment and a time limit is started directly, because ctest reads the whole
//! suite on each start. Any other goes through ctest, together with its fixtures, so that ctest judges it.

mod filter;
mod kinds;
mod plan;
mod runner;

pub(super) use kinds::{CTEST, GOOGLETEST};
