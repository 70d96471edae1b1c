//! The projects' own test runners. A new one is a file or a folder here, and a line in `kinds.rs`.
//!
//! A [`RunnerKind`] recognises a project and says which keys its config has. It opens a `Runner`, which builds, lists,
//! measures and runs the tests. Workflows hold a runner as a [`TestSuite`], which adds what all runners share.

mod arguments;
mod automake;
mod cargo;
mod cases;
mod commands;
mod ctest;
mod filter;
mod go;
mod interface;
mod javascript;
mod kind;
mod kinds;
mod make;
mod meson;
mod native;
mod one_by_one;
mod pytest;
pub(crate) mod shard;
mod signs;
mod test_suite;
mod tests_file;
mod tools;

pub(crate) use interface::Next;
pub use interface::{Purpose, Report, RunOptions, TestResult};
pub(crate) use javascript::{FileServer, file_of_test};
pub(crate) use kind::{Draft, Evidence, Key};
pub use kind::{Problem, RunnerKind};
pub(crate) use kinds::keys_of;
pub use kinds::{KINDS, filter, filter_in_store, kind_of};
pub(crate) use pytest::{command as pytest_command, variables_for_copy};
pub use test_suite::{TestSuite, open};
