//! What we and the adapters inside Jest and Vitest tell each other.

use crate::site::git;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ecosystem::javascript::coverage::{RECORDER, Source, Stretch};
use crate::model::Outcome;
use crate::runner::adapter::Files;

pub(super) const ADAPTERS: Files = &[
    RECORDER,
    ("variables.cjs", include_str!("../coverage/variables.cjs")),
    ("exchange.cjs", include_str!("exchange.cjs")),
    ("test-file.cjs", include_str!("test-file.cjs")),
    ("jest-packages.cjs", include_str!("jest-packages.cjs")),
    ("jest-runner.cjs", include_str!("jest-runner.cjs")),
    ("jest-server.cjs", include_str!("jest-server.cjs")),
    ("vitest-reporter.mjs", include_str!("vitest-reporter.mjs")),
    ("vitest-runner.mjs", include_str!("vitest-runner.mjs")),
];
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
    /// Of the repository. The sources below it are measured.
    pub(super) top: PathBuf,
    /// In the order in which they are to run within each file.
    pub(super) tests: Vec<&'a str>,
    /// The files of those tests. Without any, all files.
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
    Listed {
        name: String,
        file: PathBuf,
    },
    Broken {
        file: PathBuf,
        output: String,
    },
    Started {
        name: String,
    },
    Ended {
        name: String,
        outcome: Outcome,
        seconds: f64,
        output: String,
    },
    Finished {
        file: PathBuf,
    },
    Source(Source),
    Stretch(Stretch),
    /// A server waits for its next request.
    Ready {},
}

impl<'a> Request<'a> {
    pub(super) fn new(job: Job, root: &'a Path) -> Self {
        Self {
            job,
            root,
            top: git::top(root),
            tests: Vec::new(),
            files: BTreeSet::new(),
            deadline: None,
            jobs: 1,
            timeout: None,
        }
    }
}

/// The path at the start of a test's name.
pub(super) fn file_of(test: &str) -> &str {
    test.split_once("::").map_or(test, |(file, _)| file)
}
