//! One pytest process with the plugin `suitecut_forks.py`, which says what they tell each other.

use std::path::Path;
use std::time::{Duration, Instant};

use serde::Deserialize;

use crate::model::{Outcome, TestCase};
use crate::process::{self, Invocation};
use crate::{Error, Result};

#[derive(Default, Deserialize)]
pub(super) struct Answer {
    pub(super) passed: usize,
    pub(super) outcome: Outcome,
    pub(super) output: String,
    pub(super) seconds: f64,
}

pub(super) struct Server {
    process: process::Server,
    pub(super) start_time: Duration,
}

impl Server {
    /// `None` if pytest ends, or runs out of time, before it has collected the tests.
    pub(super) fn start(pytest: &Invocation, log: &Path, timeout: Option<Duration>) -> Result<Option<Self>> {
        let began = Instant::now();
        let mut process = process::Server::start(pytest, log)?;
        let ready = process.receive(&mut || timeout.is_none_or(|timeout| began.elapsed() < timeout))?;
        Ok(ready.map(|_| Self { process, start_time: began.elapsed() }))
    }

    /// `None` if the server has ended.
    pub(super) fn ask(&mut self, tests: &[&TestCase], timeout: Duration) -> Result<Option<Answer>> {
        let names: Vec<&str> = tests.iter().map(|test| test.name.as_str()).collect();
        let request = serde_json::json!({ "tests": names, "seconds": timeout.as_secs_f64() });
        let answer = self.process.ask(&request, &mut || true)?;
        answer.map(|line| serde_json::from_slice(&line).map_err(Error::new)).transpose()
    }
}
