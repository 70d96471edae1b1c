//! Watches the processes of a test or a build: which programs ran, which files they used, and whether each wrote its
//! coverage.
//!
//! The *hook* is a small C library, embedded in the binary and preloaded into each process. A program that is static or
//! written in Go passes it by, and runs under the *tracer* instead. Both append to a [`Journal`], which is *blind*
//! where some process ran out of their sight. The [`Screen`] is another such library, for mutants.

mod access;
mod calls;
mod fields;
mod journal;
mod library;
mod module;
mod preloaded;
mod processes;
mod records;
mod screen;
mod system_calls;

pub(crate) use access::{Access, How, Section, hides_folder};
pub(crate) use journal::Journal;
pub(crate) use library::Hook;
pub(crate) use module::Compiler;
pub(crate) use screen::{Screen, Screening};
