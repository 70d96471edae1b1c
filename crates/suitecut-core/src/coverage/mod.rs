//! What the processes of a test ran.
//!
//! A [`CoverageSource`] is one way in which programs report their coverage. A [`Meter`] runs one test at a time with
//! the sources that its runner names, watches its processes through the preloaded hook, and makes an observation.

mod gcda;
mod gdb;
mod instruments;
mod leftovers;
pub(crate) mod llvm;
mod llvm_tools;
mod loading;
mod meter;
mod recording;
mod servers;
mod source;
mod surroundings;
pub(crate) mod test_code;
mod trial;

pub(crate) use gcda::{Objects, discard_counters};
pub(crate) use instruments::Instruments;
pub(crate) use meter::{Launch, Meter};
pub(crate) use recording::{Recording, python_source};
pub(crate) use source::CoverageSource;
