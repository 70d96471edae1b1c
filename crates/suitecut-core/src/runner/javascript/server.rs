//! A process of Jest or Vitest that stays, and runs one file of tests after another.
//!
//! The tool itself keeps the runs apart, as it does its files, so each loads the project's modules anew.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::exchange::{Event, Exchange, Job, LOADING, Request};
use super::results::results;
use super::tool::{Launcher, Tool};
use crate::config::RunnerConfig;
use crate::model::Outcome;
use crate::process::{Server, last_lines};
use crate::text::text_of;
use crate::{Error, Result};

/// Both tools keep something of each file that they have run.
const MOST_RUNS: usize = 200;
/// A file may take this many times as long to load as its first run took.
const LOADING_FACTOR: u32 = 10;

pub(crate) struct FileServer {
    root: PathBuf,
    launcher: Launcher,
    process: Option<Server>,
    runs: usize,
    first_times: HashMap<PathBuf, Duration>,
    exchange: Exchange,
}

impl FileServer {
    /// Whether it can run the tests of this runner.
    pub(crate) fn serves(config: &RunnerConfig) -> bool {
        tool_of(config).is_some()
    }

    pub(crate) fn new(root: &Path, config: &RunnerConfig) -> Result<Self> {
        let tool = tool_of(config).ok_or_else(|| Error::new("this runner is neither Jest nor Vitest"))?;
        Ok(Self {
            root: root.into(),
            launcher: Launcher::new(tool, root, config),
            process: None,
            runs: 0,
            first_times: HashMap::new(),
            exchange: Exchange::new()?,
        })
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.process.is_some() && self.runs < MOST_RUNS
    }

    pub(crate) fn start(&mut self) -> Result<()> {
        self.process = None;
        let request = Request::new(Job::Serve, &self.root);
        self.exchange.put(&request)?;
        let log = self.exchange.folder.join("log");
        let mut process = Server::start(&self.launcher.invocation(&request, &self.exchange), &log)?;
        let began = Instant::now();
        if process.receive(&mut || began.elapsed() < LOADING)?.is_none() {
            let said = last_lines(&text_of(&log));
            let name = self.launcher.tool.name();
            return Err(Error::new(format!("{name} does not start in suitecut's copy of the project{said}"))
                .cure("Check that the tests run in a fresh copy of the project's folder."));
        }
        (self.process, self.runs) = (Some(process), 0);
        Ok(())
    }

    /// The outcome of each of these tests, which share a file. One that the file no longer defines has failed.
    pub(crate) fn run(&mut self, tests: &[&str], timeout: Duration) -> Result<Vec<Outcome>> {
        let file = self.root.join(tests.first().map_or("", |test| file_of(test)));
        self.exchange.put(&Request { tests: tests.to_vec(), ..Request::new(Job::Serve, &self.root) })?;
        let loading = self.first_times.get(&file).map_or(LOADING, |&time| LOADING_FACTOR * time);
        let mut is_lively = self.exchange.is_lively(loading, Some(timeout));
        let began = Instant::now();
        let process = self.process.as_mut().expect("the server is started before it is asked");
        let has_answered = process.ask(&file.to_string_lossy().into(), &mut is_lively)?.is_some();
        self.runs += 1;
        let events = self.exchange.events()?;
        if !has_answered {
            self.process = None;
            // Vitest reports its tests only at the end of their file.
            return Ok(vec![if is_lively() { Outcome::Crashed } else { Outcome::Timeout }; tests.len()]);
        }
        self.first_times.entry(file).or_insert_with(|| began.elapsed());
        let is_broken = events.iter().any(|event| matches!(event, Event::Broken { .. }));
        let results = results(&events, Outcome::Crashed);
        let outcome = |name: &&str| results.get(*name).filter(|_| !is_broken).map_or(Outcome::Failed, |it| it.outcome);
        Ok(tests.iter().map(outcome).collect())
    }
}

/// The path at the start of a test's name.
pub(crate) fn file_of(test: &str) -> &str {
    test.split_once("::").map_or(test, |(file, _)| file)
}

fn tool_of(config: &RunnerConfig) -> Option<Tool> {
    Tool::ALL.into_iter().find(|tool| tool.name() == config.kind())
}
