//! One pytest process, and the folder through which it and our plugin talk.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::coverage::CoverageSource;
use crate::coverage::python::{PythonTracer, Scope};
use crate::model::Outcome;
use crate::process::{Finished, Invocation, json_values, scratch_folder};
use crate::{InFile, Result};

const PLUGIN: &str = include_str!("suitecut_pytest.py");

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Job {
    #[default]
    List,
    Measure,
    Run,
}

#[derive(Default, Serialize)]
pub(super) struct Request<'a> {
    pub(super) job: Job,
    pub(super) tests: Vec<&'a str>,
    /// The files of those tests.
    pub(super) files: BTreeSet<&'a Path>,
    /// No test starts later than this, in seconds since 1970.
    pub(super) deadline: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Event {
    Listed { name: String, file: PathBuf, text: String },
    Uncollected { name: String, file: PathBuf, output: String },
    Started { name: String },
    Finished(Ended),
    Scope(Scope),
}

#[derive(Deserialize)]
pub(super) struct Ended {
    pub(super) name: String,
    pub(super) outcome: Outcome,
    pub(super) seconds: f64,
    pub(super) output: String,
    /// What it ran, if that was measured.
    pub(super) scope: Option<u32>,
}

pub(super) struct Session {
    exchange: TempDir,
}

impl Session {
    pub(super) fn new(request: &Request<'_>) -> Result<Self> {
        let exchange = scratch_folder()?;
        let request = serde_json::to_string(request).expect("names and paths came from JSON");
        for (name, text) in [("suitecut_pytest.py", PLUGIN), ("request.json", request.as_str()), ("events.jsonl", "")] {
            fs::write(exchange.path().join(name), text).in_file(exchange.path())?;
        }
        Ok(Self { exchange })
    }

    pub(super) fn folder(&self) -> &Path {
        self.exchange.path()
    }

    /// Runs pytest, and gives the events to `take` as they come, and none if there is no news. `false` stops pytest.
    pub(super) fn run(
        &self,
        pytest: &Invocation,
        take: &mut dyn FnMut(Vec<Event>) -> Result<bool>,
    ) -> Result<Finished> {
        // The plugin needs the tracer's module for every job.
        let pytest = PythonTracer::default().attach(pytest.clone(), self.folder())?;

        let path = self.exchange.path().join("events.jsonl");
        let mut events = BufReader::new(File::open(&path).in_file(&path)?);
        let mut line = String::new();
        let mut poll = || {
            let mut news = Vec::new();
            while events.read_line(&mut line).in_file(&path)? > 0 && line.ends_with('\n') {
                news.extend(json_values::<Event>("the pytest plugin", &std::mem::take(&mut line))?);
            }
            take(news)
        };
        let mut go_on = Ok(true);
        let finished = pytest.run_watching(&mut || {
            if matches!(go_on, Ok(true)) {
                go_on = poll();
            }
            matches!(go_on, Ok(true))
        })?;
        go_on.and_then(|_| poll()).map(|_| finished)
    }
}
