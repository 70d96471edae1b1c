//! What we and the adapters inside a runner tell each other.

use crate::site::git;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ecosystem::javascript::coverage::{Source, Stretch};
use crate::hashing::name_for;
use crate::model::Outcome;
use crate::paths::WORK_FOLDER;
use crate::runner::adapter::Files;
use crate::runner::{Tally, TestResult, Verdict};

pub(super) const ADAPTERS: Files = &[
    ("probed.cjs", include_str!("../coverage/probed.cjs")),
    ("probes.cjs", include_str!("../coverage/probes.cjs")),
    ("recorder.cjs", include_str!("../coverage/recorder.cjs")),
    ("tokens.cjs", include_str!("../coverage/tokens.cjs")),
    ("unprobed.cjs", include_str!("../coverage/unprobed.cjs")),
    ("variables.cjs", include_str!("../coverage/variables.cjs")),
    ("exchange.cjs", include_str!("exchange.cjs")),
    ("test-file.cjs", include_str!("test-file.cjs")),
    ("jest-filter.cjs", include_str!("jest-filter.cjs")),
    ("jest-in-turn.cjs", include_str!("jest-in-turn.cjs")),
    ("jest-packages.cjs", include_str!("jest-packages.cjs")),
    ("jest-runner.cjs", include_str!("jest-runner.cjs")),
    ("jest-sequencer.cjs", include_str!("jest-sequencer.cjs")),
    ("jest-server.cjs", include_str!("jest-server.cjs")),
    ("mocha.cjs", include_str!("mocha.cjs")),
    ("node-test.cjs", include_str!("node-test.cjs")),
    ("preload.cjs", include_str!("preload.cjs")),
    ("vitest-reporter.mjs", include_str!("vitest-reporter.mjs")),
    ("vitest-reporters.mjs", include_str!("vitest-reporters.mjs")),
    ("vitest-settings.mjs", include_str!("vitest-settings.mjs")),
    ("vitest-runner.mjs", include_str!("vitest-runner.mjs")),
    ("vitest-tasks.cjs", include_str!("vitest-tasks.cjs")),
];
static VERSION: LazyLock<String> = LazyLock::new(|| name_for(&ADAPTERS).unwrap_or_default());
/// The time to start and to load a file, on top of a test's own limit.
pub(super) const LOADING: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Job {
    /// Name the files of tests, and load none.
    Find,
    List,
    Measure,
    /// The project's own run. `attendance.rs` hears its events.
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
    /// The folder for scripts with probes, and the digest of the code that makes them.
    pub(super) cache: PathBuf,
    pub(super) version: &'static str,
    pub(super) tests: Vec<&'a str>,
    /// They run in this order, and not in the runner's own.
    pub(super) is_ordered: bool,
    /// The only files to load, unless all are.
    pub(super) files: Option<BTreeSet<PathBuf>>,
    /// The files whose tests are all to be listed and run.
    pub(super) whole_files: Vec<PathBuf>,
    /// In the project's own run, not every test is to run.
    pub(super) asks: bool,
    /// The tool's own coverage stays on, if it is.
    pub(super) keeps_coverage: bool,
    pub(super) spared_files: Vec<PathBuf>,
    /// They run in this order, after all others.
    pub(super) ranked_files: Vec<PathBuf>,
    /// No test starts later than this, in seconds since 1970.
    pub(super) deadline: Option<f64>,
    #[serde(skip)]
    pub(super) jobs: Option<usize>,
    #[serde(skip)]
    pub(super) timeout: Option<Duration>,
}

/// `test-file.cjs` writes these.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Event {
    Began {},
    Found {
        file: PathBuf,
    },
    /// A file of tests has hooks for those of other files, so it must always be loaded.
    Indispensable {
        file: PathBuf,
    },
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
    Ended(Verdict),
    Closed {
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
            cache: root.join(WORK_FOLDER).join("javascript"),
            version: &VERSION,
            tests: Vec::new(),
            is_ordered: job == Job::Serve,
            files: None,
            whole_files: Vec::new(),
            asks: false,
            keeps_coverage: false,
            spared_files: Vec::new(),
            ranked_files: Vec::new(),
            deadline: None,
            jobs: None,
            timeout: None,
        }
    }
}

/// The result of each test that began. One that did not end has the outcome `cut_short`.
pub(super) fn results(events: &[Event], cut_short: Outcome) -> HashMap<String, TestResult> {
    let mut tally = Tally::default();
    for event in events {
        match event {
            Event::Started { name } => tally.start(name.clone()),
            Event::Ended(verdict) => tally.end(verdict.clone()),
            _ => {}
        }
    }
    tally.finish(cut_short, "").into_iter().map(|result| (result.name.clone(), result)).collect()
}
