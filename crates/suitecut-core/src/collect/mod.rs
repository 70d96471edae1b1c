//! Running each test under coverage.
//!
//! [`collect`] lists the tests through their runner, measures them on a pool of threads, and writes the observations
//! into a store. [`merge`] joins the stores of shards, which [`slurm`] can have made.

mod checkpoints;
mod ignored_text;
mod measure;
mod merge;
mod needs;
mod repeat;
mod second_order;
pub mod slurm;

mod unseen;
mod workflow;

pub(crate) use ignored_text::IgnoredText;
pub use merge::merge;

pub(crate) use workflow::collect_after;
pub use workflow::{Collected, Plan, collect};
