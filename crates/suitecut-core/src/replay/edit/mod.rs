//! Seeded edits to any of a project's files.
//!
//! They are drawn without regard to coverage, since what coverage cannot see is what they are to find. Unlike mutants, they
//! are written into the files, lie outside functions too, and need not build.

mod change;
mod code;
mod draw;
mod plain;
mod word;

pub use change::{Edit, Place};
pub(super) use draw::draw;
