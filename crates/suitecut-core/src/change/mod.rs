//! Finds out what has changed since a store was measured, and has `select` decide on the tests.
//!
//! All of a selection that reads the disk or runs a tool is here. `request` holds the steps in order.

mod carry;
mod compiled;
mod failures;
mod interpreter;
mod kills;
mod listing;
mod request;
mod set_up;
mod suites;

pub(crate) use carry::carry_over;
pub(crate) use compiled::record_fingerprints;
pub use failures::{last_failed, note_outcomes};
pub(crate) use interpreter::record_inputs;
pub use request::{Base, Request};
pub(crate) use set_up::record_set_up;
pub use suites::select;
