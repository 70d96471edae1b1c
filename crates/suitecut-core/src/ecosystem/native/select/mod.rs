//! Selection for C and C++.
//!
//! The compiler has resolved every macro, overload, template and constant, so where we can build, `by_objects` compares
//! what it made. `linking` finds the symbols that differ in each program, `difference` follows them to measured
//! functions, and `hits` finds the tests. In `narrowing`, a function selects by its edited statements if it compiles to
//! the old code once they are put back. Where we cannot build, `by_text` goes by files and includes.

mod by_objects;
mod by_text;
mod cause;
mod difference;
mod edited;
mod functions;
mod hits;
mod includes;
mod linking;
mod narrowing;
mod pairs;
mod registrations;
mod reverting;
mod steps;
#[cfg(test)]
mod tests;
mod trace;
mod used_files;
mod witnesses;

pub(crate) use by_objects::Compiled;

pub(crate) use registrations::Registrations;
pub(crate) use steps::NativeStep;
pub(super) use trace::trace;
pub(crate) use used_files::used_files;
