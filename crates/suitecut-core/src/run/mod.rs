//! Running tests with the project's own runner, without coverage.

pub mod junit;
mod results;
mod workflow;

pub use results::{Results, Unrun};
pub use workflow::{Choice, Ran, RunPlan, execute, run, runner_config};
