//! pytest, with many tests in one process. A test is named by its node id.
//!
//! The plugin `suitecut_pytest.py` drives our own tracer, so the project needs nothing but pytest.

mod kind;
mod runner;
mod session;

pub(super) use kind::PYTEST;
pub(crate) use kind::command;
