//! The `[collect]` table of the config.

use std::num::{NonZeroU32, NonZeroUsize};
use std::str::FromStr;
use std::time::Duration;

use serde::Deserialize;

/// CTest's default.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(1500);

/// The `[collect]` table of the config.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CollectConfig {
    pub timeout: Option<Timeout>,
    pub jobs: Option<NonZeroUsize>,
    /// Only `-j` sets this. The key `jobs` says what the tests can bear, which is no reason to slow the build.
    #[serde(skip)]
    pub build_jobs: Option<NonZeroUsize>,
    pub repeat: Option<NonZeroU32>,
    pub calls: Option<bool>,
    pub opened: Option<bool>,
}

impl CollectConfig {
    /// How many tests run at once.
    pub fn jobs(&self) -> usize {
        self.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    /// Takes the value of `-j`, if it was given.
    pub fn limit_jobs(&mut self, jobs: Option<NonZeroUsize>) {
        self.jobs = jobs.or(self.jobs);
        self.build_jobs = jobs;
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
