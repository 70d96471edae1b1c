//! The folder that holds our adapters, and through which they and we talk.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::coverage::javascript::{RECORDER, Source, Stretch};
use crate::model::Outcome;
use crate::process::{json_values, scratch_folder};
use crate::source::packages;
use crate::{Error, InFile, Result};

const ADAPTERS: [(&str, &str); 8] = [
    RECORDER,
    ("exchange.cjs", include_str!("exchange.cjs")),
    ("test-file.cjs", include_str!("test-file.cjs")),
    ("jest-packages.cjs", include_str!("jest-packages.cjs")),
    ("jest-runner.cjs", include_str!("jest-runner.cjs")),
    ("jest-server.cjs", include_str!("jest-server.cjs")),
    ("vitest-reporter.mjs", include_str!("vitest-reporter.mjs")),
    ("vitest-runner.mjs", include_str!("vitest-runner.mjs")),
];
const EVENTS: &str = "events.jsonl";
/// The time to start and to load a file, on top of a test's own limit.
pub(super) const LOADING: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Job {
    List,
    Measure,
    Run,
    /// Run one file after another, as they are asked for.
    Serve,
}

#[derive(Serialize)]
pub(super) struct Request<'a> {
    pub(super) job: Job,
    pub(super) root: &'a Path,
    pub(super) tests: Vec<&'a str>,
    /// The files of those tests. Without any, all files.
    #[serde(skip)]
    pub(super) files: BTreeSet<&'a Path>,
    /// No test starts later than this, in seconds since 1970.
    pub(super) deadline: Option<f64>,
    #[serde(skip)]
    pub(super) jobs: usize,
    #[serde(skip)]
    pub(super) timeout: Option<Duration>,
}

/// `test-file.cjs` writes these.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Event {
    Listed { name: String, file: PathBuf },
    Broken { file: PathBuf, output: String },
    Started { name: String },
    Ended { name: String, outcome: Outcome, seconds: f64, output: String },
    Finished { file: PathBuf },
    Source(Source),
    Stretch(Stretch),
}

pub(super) struct Exchange {
    pub(super) folder: PathBuf,
    _scratch: TempDir,
}

impl<'a> Request<'a> {
    pub(super) fn new(job: Job, root: &'a Path) -> Self {
        Self { job, root, tests: Vec::new(), files: BTreeSet::new(), deadline: None, jobs: 1, timeout: None }
    }
}

impl Exchange {
    pub(super) fn new() -> Result<Self> {
        let scratch = scratch_folder()?;
        // Vite loads no source from outside the project, but leaves packages to Node.js.
        let folder = scratch.path().join(packages::FOLDER);
        fs::create_dir(&folder).in_file(&folder)?;
        for (name, text) in ADAPTERS {
            fs::write(folder.join(name), text).in_file(&folder)?;
        }
        Ok(Self { folder, _scratch: scratch })
    }

    /// Leaves a request for the adapters, and forgets the events so far.
    pub(super) fn put(&self, request: &Request<'_>) -> Result<()> {
        let text = serde_json::to_string(request).map_err(Error::new)?;
        fs::write(self.folder.join("request.json"), text).in_file(&self.folder)?;
        fs::write(self.folder.join(EVENTS), "").in_file(&self.folder)
    }

    /// Says whether the last event is more recent than `timeout`. The first may take `loading` longer.
    pub(super) fn is_lively(&self, loading: Duration, timeout: Option<Duration>) -> impl FnMut() -> bool + use<> {
        let path = self.folder.join(EVENTS);
        let mut last_size = 0;
        let mut last_news = Instant::now() + loading;
        move || {
            let size = path.metadata().map_or(0, |file| file.len());
            if std::mem::replace(&mut last_size, size) != size {
                last_news = Instant::now();
            }
            timeout.is_none_or(|limit| last_news.elapsed() < limit)
        }
    }

    pub(super) fn events(&self) -> Result<Vec<Event>> {
        let path = self.folder.join(EVENTS);
        let text = fs::read_to_string(&path).in_file(&path)?;
        // A process that is killed may leave half a line.
        json_values("the test runner", &text[..text.rfind('\n').unwrap_or(0)])
    }
}
