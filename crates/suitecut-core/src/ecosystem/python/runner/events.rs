//! What we and the plugin tell each other.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::ecosystem::python::coverage::{Module, Scope};
use crate::model::Outcome;
use crate::runner::TestResult;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Job {
    #[default]
    List,
    Measure,
    /// The project's own run. `attendance.rs` hears its events.
    Run,
    /// Run each request in a fork, for mutants.
    Serve,
}

/// What the plugin must know before it collects the tests.
#[derive(Clone, Default, Serialize)]
pub(super) struct Request {
    pub(super) job: Job,
    pub(super) root: PathBuf,
    /// The only modules to collect.
    pub(super) files: Option<Vec<PathBuf>>,
    /// The hook is preloaded.
    pub(super) is_watched: bool,
    /// A server may be given this request again, with other files. It then starts anew, unless it has to end.
    pub(super) keeps_start: bool,
    pub(super) coverage: Coverage,
    #[serde(flatten)]
    pub(super) running: Running,
}

/// What becomes of pytest-cov. Its threshold means nothing for a part of the suite, and it would slow a measurement.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Coverage {
    #[default]
    Off,
    WithoutThreshold,
    AsSet,
}

/// For [`Job::Run`].
#[derive(Clone, Default, Serialize)]
pub(super) struct Running {
    /// Not every test is to run.
    pub(super) asks: bool,
    pub(super) spared_files: Vec<PathBuf>,
    pub(super) jobs: Option<usize>,
    /// Each test has a time limit, so its start must be told at once.
    pub(super) is_timed: bool,
    /// No test starts later than this, in seconds since 1970.
    pub(super) deadline: Option<f64>,
}

#[derive(Serialize)]
pub(super) struct Orders<'a> {
    pub(super) tests: Vec<&'a Listed>,
    /// They run in this order, and not in the runner's own.
    pub(super) is_ordered: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Listed {
    pub(super) name: String,
    pub(super) file: PathBuf,
    /// It changes when the name comes to mean another test.
    pub(super) definition: String,
    /// Its function and its place among that function's cases, by which another process finds it under another name.
    pub(super) position: String,
    pub(super) is_doctest: bool,
    /// For a module that stands in for its tests: why it cannot be collected.
    #[serde(skip)]
    pub(super) error: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Event {
    /// A module cannot be collected.
    Broken {
        name: String,
        file: PathBuf,
        output: String,
    },
    /// The plugin now waits for its orders.
    Listed {
        tests: Vec<Listed>,
        has_database: bool,
    },
    Started {
        name: String,
    },
    Ended(Ended),
    /// The plugin has ended the process, since its results would mislead.
    Refused {
        cause: String,
        cure: String,
    },
    /// A fork has ended.
    Served {},
    Module(Module),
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

impl Ended {
    pub(super) fn unmeasured(name: String, outcome: Outcome, seconds: f64, output: String) -> Self {
        Self { name, outcome, seconds, output, scope: None }
    }
}

impl From<Ended> for TestResult {
    fn from(Ended { name, outcome, seconds, output, .. }: Ended) -> Self {
        Self { name, outcome, seconds, output: output.into(), exit_code: None }
    }
}
