//! One pytest process, and the folder through which it and the plugin in `plugin/` talk.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::collect::process::{Finished, Invocation};
use crate::collect::runner::{json_values, scratch_folder};
use crate::model::Outcome;
use crate::{InFile, Result};

const PLUGIN: [(&str, &str); 3] = [
    ("suitecut_pytest.py", include_str!("plugin/suitecut_pytest.py")),
    ("suitecut_tracer.py", include_str!("plugin/suitecut_tracer.py")),
    ("sitecustomize.py", include_str!("plugin/sitecustomize.py")),
];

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

/// What a stretch of work did; `plugin/suitecut_tracer.py` explains the terms.
#[derive(Deserialize)]
pub(super) struct Scope {
    pub(super) number: u32,
    pub(super) shared: bool,
    pub(super) files: BTreeMap<String, Trace>,
    pub(super) opened: Vec<PathBuf>,
    pub(super) uses: Vec<u32>,
    pub(super) lost: bool,
}

#[derive(Deserialize)]
pub(super) struct Trace {
    /// From a line, to a line, and how often.
    pub(super) steps: Vec<(u32, u32, u64)>,
    /// The first line of a function, and how often it was entered.
    pub(super) calls: Vec<(u32, u64)>,
}

pub(super) struct Session {
    exchange: TempDir,
}

impl Session {
    pub(super) fn new(request: &Request<'_>) -> Result<Self> {
        let exchange = scratch_folder()?;
        let request = serde_json::to_string(request).expect("names and paths came from JSON");
        for (name, text) in PLUGIN.into_iter().chain([("request.json", request.as_str()), ("events.jsonl", "")]) {
            fs::write(exchange.path().join(name), text).in_file(exchange.path())?;
        }
        Ok(Self { exchange })
    }

    /// Where each subprocess leaves its file, in a folder named after the scope that started it.
    pub(super) fn subprocesses(&self) -> PathBuf {
        self.exchange.path().join("subprocesses")
    }

    /// Runs pytest, and gives the events to `take` as they come, and none if there is no news. `false` stops pytest.
    pub(super) fn run(
        &self,
        pytest: &Invocation,
        take: &mut dyn FnMut(Vec<Event>) -> Result<bool>,
    ) -> Result<Finished> {
        let mut search = OsString::from(self.exchange.path());
        search.extend(pytest.variable("PYTHONPATH").iter().flat_map(|others| [":".as_ref(), others.as_os_str()]));
        let pytest = pytest.clone().env("PYTHONPATH", search).env("SUITECUT_EXCHANGE", self.exchange.path());

        let path = self.exchange.path().join("events.jsonl");
        let (mut events, mut line) = (BufReader::new(File::open(&path).in_file(&path)?), String::new());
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
