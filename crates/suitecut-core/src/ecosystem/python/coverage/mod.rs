//! Coverage of Python code, through a tracer of our own, so that the project needs to install nothing.
//!
//! `suitecut_tracer/` is the part that runs in Python. Its first file explains the terms.

mod accesses;
mod package;
mod packages;
mod reads;
mod scope;
mod table;
mod tracer;

pub(crate) use package::{SITECUSTOMIZE, install_tracer, search_first};
pub(crate) use reads::Read;
pub(crate) use scope::Scope;
pub(crate) use table::Module;
pub(crate) use tracer::PythonTracer;
