//! What the runners of C and C++ share: the build that they work in, and the cases inside their programs.

mod harness;
mod programs;
mod runner;
pub(super) mod setup;

pub(super) use self::harness::{Harness, Listed};
pub(super) use self::programs::Programs;
pub(super) use self::runner::open;
