//! pytest, with many tests in one process. A test is named by its node id.
//!
//! The plugin in `suitecut_pytest/` drives our own tracer, so the project needs nothing but pytest.

mod copy;
mod driver;
mod events;
mod interpreter;
mod kind;
mod measuring;
mod runner;
mod session;

pub(crate) use copy::variables_for_copy;
pub(super) use kind::PYTEST;
pub(crate) use kind::command;
