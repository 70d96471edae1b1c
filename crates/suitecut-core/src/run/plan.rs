//! What a `run` is asked to do.

use std::path::PathBuf;
use std::time::Duration;

use crate::change::Base;
use crate::store::facts::Shard;

/// Which tests to run.
#[derive(Debug, Clone, Default)]
pub enum Choice {
    #[default]
    All,
    /// Those in a file, one name a line.
    List(PathBuf),
    /// These, in this order.
    Named(Vec<String>),
    /// Those that a change can affect. `outputs` are the command's own files, which are no part of it.
    Changed { base: Base, outputs: Vec<PathBuf> },
}

/// The time limit for each test and the number of jobs come from the project's config, if it has them.
#[derive(Debug, Clone, Default)]
pub struct RunPlan {
    pub choice: Choice,
    /// Run every test, so that the choice can be checked.
    pub shadow: bool,
    /// For a change: also bring the store up to date. It goes with no shadow, shard or budget.
    pub update: bool,
    /// Run only one part of the chosen tests.
    pub shard: Option<Shard>,
    /// A store that all jobs share, whose times balance the shards.
    pub times: Option<PathBuf>,
    /// No test starts after this long.
    pub budget: Option<Duration>,
    /// Files and programs run in the order of the list. Under a budget and without a list, they keep the runner's.
    pub keep_order: bool,
}
