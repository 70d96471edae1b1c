//! The settings of `collect`, and those of them that a store remembers.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::runner::{self, Runner, RunnerConfig};
use crate::Result;
use crate::config::{Config, Project};
use crate::paths::SourcesConfig;
use crate::store::Store;

/// CTest's default.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(1500);

/// The `[collect]` table of the config.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CollectConfig {
    pub timeout: Option<Timeout>,
    pub jobs: Option<NonZeroUsize>,
    pub repeat: Option<NonZeroU32>,
    pub calls: Option<bool>,
    pub opened: Option<bool>,
}

impl CollectConfig {
    /// How many tests run at once.
    pub fn jobs(&self) -> usize {
        self.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    /// The time limit for each test.
    pub fn timeout(&self) -> Option<Duration> {
        Some(self.timeout.map_or(DEFAULT_TIMEOUT, |timeout| timeout.0)).filter(|limit| !limit.is_zero())
    }
}

/// A time limit in seconds, where 0 means none.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct Timeout(pub Duration);

const NOT_SECONDS: &str = "a time-out is a number of seconds, such as 60 or 0.5, or 0 for none";

impl TryFrom<f64> for Timeout {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        Duration::try_from_secs_f64(seconds).map(Self).map_err(|_| NOT_SECONDS)
    }
}

impl FromStr for Timeout {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim_end_matches('s').parse::<f64>().map_err(|_| NOT_SECONDS)?.try_into()
    }
}

/// How a suite is run and what is recorded. Tests measured by different recipes cannot be compared.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub runner: RunnerConfig,
    pub sources: SourcesConfig,
    pub repeat: u32,
    pub calls: bool,
    pub opened: bool,
}

impl Recipe {
    pub(super) const KEY: &str = "recipe";

    pub fn new(runner: RunnerConfig, config: &Config) -> Self {
        let CollectConfig { repeat, calls, opened, .. } = config.collect;
        let (repeat, calls, opened) = (repeat.map_or(1, NonZeroU32::get), calls == Some(true), opened != Some(false));
        Self { runner, sources: config.sources.clone(), repeat, calls, opened }
    }

    /// `None` for a store that was imported.
    pub fn of(store: &Store) -> Result<Option<Self>> {
        Ok(store.meta(Self::KEY)?.flatten())
    }

    /// The file that lists the tests, where there is one.
    pub fn tests_file(&self) -> Option<&Path> {
        self.runner.tests.as_deref()
    }

    pub fn runner(&self, project: &Project) -> Result<Box<dyn Runner>> {
        runner::open(&self.runner, project)
    }

    /// Whether both record the same, wherever they take their tests from.
    pub(super) fn records_like(&self, other: &Self) -> bool {
        *self == Self { runner: self.runner.clone(), ..other.clone() }
    }
}
