//! `cargo test` and cargo-nextest. A test is named as nextest names it: its program's id, a space, and its path.

mod cargo_run;
mod flags;
mod inputs;
mod keeping;
mod kinds;
mod nextest;
mod nextest_run;
mod programs;
mod report;
mod runner;
mod workspace;

pub(super) use kinds::{CARGO, NEXTEST};
pub(super) use programs::{Compiled, programs};
pub(super) use workspace::{DOCTESTS, target_folder, tools, wrapped};
