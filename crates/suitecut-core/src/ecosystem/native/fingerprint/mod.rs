//! A fingerprint of each function and each piece of data that a build made, and of how its programs are linked.
//!
//! `symbols` takes the fingerprints of an object. `of_build` does so for a whole build, and adds
//! what objects do not show: the options, the members taken from archives, and the files that tests use.

mod asserts;
mod calls;
mod files;
mod members;
mod of_build;
mod options;
mod prints;
mod symbols;
mod system;
#[cfg(test)]
mod tests;

pub(crate) use asserts::REPORTER;
pub(crate) use calls::{ByLine, references_by_line};
pub(crate) use of_build::{fingerprints, recompiled, symbols_of};
pub(crate) use prints::{Binding, Content, Fingerprints, Name, Object, Program, Symbol, Symbols, Usage};
