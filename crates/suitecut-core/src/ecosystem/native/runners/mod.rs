//! The runners of C and C++. Most are a `Harness`, which `session` makes a runner of.

mod automake;
mod building;
mod commands;
mod ctest;
mod harness;
mod make;
mod meson;
mod own_command;
mod programs;
mod session;
pub(super) mod setup;
mod tests_file;

use crate::runner::RunnerKind;

pub(super) const RUNNERS: &[&RunnerKind] =
    &[&ctest::CTEST, &ctest::GOOGLETEST, &meson::MESON, &automake::AUTOMAKE, &make::MAKE, &commands::COMMANDS];
