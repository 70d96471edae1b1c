//! Running tests with the project's own runner, without coverage.

pub mod junit;
mod results;
mod suites;
mod workflow;

pub use results::{Results, Unrun};
pub(crate) use suites::Suites;
pub use suites::runner_config;
pub(crate) use workflow::execute;
pub use workflow::{Choice, Ran, RunPlan, run};
