//! pytest, with many tests in one process. A test is named by its node id.
//!
//! The plugin in `suitecut_pytest/` drives our own tracer, so the project needs nothing but pytest.

mod driver;
mod events;
mod interpreter;
mod kind;
mod measuring;
mod mutated;
mod own_command;
mod process;
mod session;
pub(super) mod tox;
pub(super) mod uv;

pub(crate) use interpreter::{command, describe, interpreter};
pub(super) use kind::PYTEST;
