//! Coverage of Python code, through a tracer of our own, so that the project needs to install nothing.

mod outline;
mod scope;
mod tracer;

pub(crate) use scope::Scope;
pub(crate) use tracer::PythonTracer;
