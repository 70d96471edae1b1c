//! The project's files: what kind each is, which belong to the project, and how two versions differ.
//!
//! `disk` reads files, `tree` is the version on disk, `patch` gives other versions, and `diff` compares two.

pub mod diff;
pub(crate) mod disk;

pub(crate) mod kinds;

pub mod patch;
pub(crate) mod tree;
