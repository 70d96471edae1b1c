//! Follows a change through the measured code.
//!
//! `changes` sorts files, `definitions` handles edits, `uses` follows names and `dependents` follows includes and
//! imports. They share the state and the steps in `state`.

mod changes;
mod definitions;
mod dependents;
mod names;
mod state;
mod test_names;
mod uses;

pub(super) use state::Tracing;
