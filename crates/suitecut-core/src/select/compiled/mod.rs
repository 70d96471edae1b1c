//! Selection for the languages whose programs are made of crates or packages.
//!
//! Where the project can be built, `builds` compares what the compiler made. Otherwise `edits` has only the text.

mod builds;
mod edits;

pub(crate) use builds::{Builds, Stop};
pub(crate) use edits::{Edits, Grain, confining_function};
