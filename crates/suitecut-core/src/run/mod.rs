//! Running tests with the project's own runner, without coverage.

pub mod junit;
mod results;
mod suites;
mod workflow;

pub use results::{Results, Unrun};
pub use suites::Suites;
pub(crate) use workflow::execute;
pub use workflow::{Choice, Ran, RunPlan, run};
