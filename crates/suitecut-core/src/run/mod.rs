//! Running tests with the project's own command, without coverage.

mod budget;
mod choice;
mod execution;
pub mod junit;
mod last_run;
mod plan;
mod rerun;
mod results;
mod suites;
mod update;
mod workflow;

pub use last_run::Recording;
pub(crate) use last_run::{LastRun, Reported};
pub use plan::{Choice, RunPlan};
pub(crate) use rerun::{Manner, Rerun};
pub(crate) use results::is_session;
pub use results::{Ran, Results, Unrun};
pub use suites::Suites;
pub(crate) use suites::configured;
pub use workflow::run;
