//! Running tests with the project's own command, without coverage.

mod budget;
mod choice;
mod execution;
pub mod junit;
mod plan;
mod results;
mod suites;
mod update;
mod workflow;

pub use plan::{Choice, RunPlan};
pub use results::{Ran, Results, Unrun};
pub use suites::Suites;
pub use workflow::run;
