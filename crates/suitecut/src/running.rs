//! The flags that all commands share which run tests, here or on a farm.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::Result;
use suitecut_core::collect::slurm::{Farm, MOST_SHARDS};
use suitecut_core::config::{Project, Timeout};
use suitecut_core::site::Invocation;

use crate::words::time;

pub(crate) const FARM: &str = "On many machines";

/// Seconds, or a time with its unit.
pub(crate) fn time_above_zero(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse::<Timeout>().map(|seconds| seconds.0).ok();
    seconds.or_else(|| time(text)).filter(|time| !time.is_zero()).ok_or("give a time above zero, such as 90s, 5m or 1h")
}

#[derive(Debug, clap::Args)]
pub(crate) struct LimitArgs {
    /// Stop a test after S seconds; 0 never does [default: 1500; for `run`, the runner's own limit]
    #[arg(long, value_name = "S")]
    pub(crate) timeout: Option<Timeout>,
    /// How many tests run at once [default: one for each core; for `run`, as the runner is set]
    #[arg(short, long, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
}

impl LimitArgs {
    pub(crate) fn applied_to(&self, mut project: Project) -> Project {
        project.config.collect.timeout = self.timeout.or(project.config.collect.timeout);
        project.config.collect.limit_jobs(self.jobs);
        project
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct FarmArgs {
    /// Submit the shards to a scheduler, wait for them and merge them
    #[arg(long, value_name = "SCHEDULER", value_parser = ["slurm"], help_heading = FARM)]
    pub(crate) on: Option<String>,
    /// How many shards to submit [default: 16]
    #[arg(long, value_name = "N", requires = "on", help_heading = FARM)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_SHARDS)))]
    shards: Option<u32>,
    /// Options for sbatch
    #[arg(last = true, value_name = "SBATCH_OPTIONS", requires = "on", help_heading = FARM)]
    sbatch_options: Vec<String>,
}

impl FarmArgs {
    /// Its worker is this program, with the arguments that `command` adds.
    pub(crate) fn farm(
        &self,
        jobs: Option<NonZeroUsize>,
        command: impl FnOnce(Invocation) -> Invocation,
    ) -> Result<Farm> {
        let worker = command(Invocation::new(std::env::current_exe()?, std::env::current_dir()?));
        let sbatch_options = self.sbatch_options.clone();
        Ok(Farm { worker, shards: self.shards, jobs: jobs.map(NonZeroUsize::get), sbatch_options })
    }
}
