//! Finds out what has changed since a store was measured, and has `select` decide on the tests.
//!
//! All of a selection that reads the disk or runs a tool is here. `request` holds the steps in order.

mod carry;
mod failures;
mod kills;
mod listing;
mod moves;
mod recall;
mod request;
mod surroundings;

pub(crate) use carry::Earlier;
pub use failures::{last_failed, note_outcomes};
pub(crate) use request::{Assessment, assess, part_for};
pub use request::{Base, Request, select};
