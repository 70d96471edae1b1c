//! pytest and unittest, with many tests in one process. A test is named as pytest does, by its file, class and function.
//!
//! The plugins in `suitecut_pytest/` and `suitecut_unittest/` drive our own tracer, so the project installs nothing.

mod copies;
mod driver;
mod events;
mod framework;
mod interpreter;
mod measuring;
mod mutated;
mod own_command;
mod process;
mod pytest;
mod session;
mod signs;
pub(super) mod tox;
mod unittest;
pub(super) mod uv;

pub(crate) use interpreter::{command, describe, interpreter};
pub(super) use pytest::PYTEST;
pub(super) use unittest::UNITTEST;
