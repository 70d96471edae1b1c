//! Follows a change through the code of a compiled program, by the names that it spells.
//!
//! `changes` sorts files, `definitions` handles edits, `uses` follows names and `dependents` widens to whole files.
//! They share the `NameSearch` in `state`. Rust and Go are selected in this way.

mod changes;
mod definitions;
mod dependents;
mod state;
mod uses;

pub(crate) use changes::trace_by_names;
