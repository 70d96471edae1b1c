//! Mutants: small faults in the measured code, and the tests that notice them.
//!
//! `operators` finds the mutants of each file, and `schema` puts them all into one text, each behind a switch. Each
//! suite's `workshop` builds that text in a copy of the project. In an `experiment`, a `rehearsal` of each test
//! gives its `allowance`. Confined to that, it runs once to record what it can `reach`, and then
//! the `search` has a `judge` look for one witness of each mutant. Under a budget a `hunt` comes first. [`mutate`] stores the kills as a criterion,
//! and [`MeasuredLoss`] tries other mutants on a list. `mending` looks for those that make failing tests pass.

mod allowance;
mod blame;
mod compile;
mod cost;
mod diff;
mod experiment;
mod fair_sample;
mod first_run;
mod freshness;
mod hunt;
mod infection;
mod interval;
mod journal;
mod judge;
mod loss;
mod mending;
mod numbers;
mod operators;
mod own_copy;
mod population;
mod question;
mod reach;
mod rehearsal;
mod schema;
mod screening;
mod search;
mod shards;
mod stryker;
mod trial;
mod workflow;
mod workshop;

pub use cost::Budget;
pub use diff::diff;
pub use experiment::Conditions;
pub use fair_sample::FairSample;
pub use loss::{MeasuredLoss, Sample};
pub(crate) use mending::{Mending, Patient, try_mending};
pub use population::NotMutated;
pub use shards::{is_shard, merge, mutate_on_slurm, not_mutated, sample_if_stopped};
pub use stryker::stryker_report;
pub use workflow::{Plan, mutate};
