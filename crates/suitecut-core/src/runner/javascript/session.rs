//! One process of Jest or Vitest, and the folder through which it and our adapters talk.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::coverage::javascript::{RECORDER, Source, Stretch};
use crate::hook::{Hook, Journal};
use crate::model::Outcome;
use crate::process::{Finished, Invocation, json_values, scratch_folder};
use crate::{Error, InFile, Result};

const ADAPTERS: [(&str, &str); 5] = [
    RECORDER,
    ("test-file.cjs", include_str!("test-file.cjs")),
    ("jest-runner.cjs", include_str!("jest-runner.cjs")),
    ("vitest-reporter.mjs", include_str!("vitest-reporter.mjs")),
    ("vitest-runner.mjs", include_str!("vitest-runner.mjs")),
];
const EVENTS: &str = "events.jsonl";
/// The time to start and to load a file, on top of a test's own limit.
const LOADING: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tool {
    Jest,
    Vitest,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Job {
    List,
    Measure,
    Run,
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

pub(super) struct Session {
    pub(super) finished: Finished,
    pub(super) events: Vec<Event>,
    pub(super) journal: Option<Journal>,
    _exchange: TempDir,
}

impl Tool {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Jest => "jest",
            Self::Vitest => "vitest",
        }
    }

    /// Files come before the user's `args`, since an option of Jest's can take all the words after it.
    fn arguments(self, request: &Request<'_>, exchange: &Path) -> Vec<String> {
        let adapter = |name: &str| exchange.join(name).display().to_string();
        let mut words = match self {
            Self::Jest => vec![format!("--testRunner={}", adapter("jest-runner.cjs")), "--watchman=false".into()],
            Self::Vitest => {
                vec!["run".into(), format!("--reporter={}", adapter("vitest-reporter.mjs")), "--reporter=dot".into()]
            }
        };
        // A threshold of coverage cannot be met by a part of the suite, and the tool's counters would disturb ours.
        words.push(if self == Self::Jest { "--coverage=false" } else { "--coverage.enabled=false" }.into());
        words.push(match (self, request.jobs) {
            // The hook can tell the files of tests apart only while they run in turn.
            (Self::Vitest, 1) => "--no-file-parallelism".into(),
            (Self::Jest, 1) => "--runInBand".into(),
            (_, jobs) => format!("--maxWorkers={jobs}"),
        });
        if self == Self::Jest && !request.files.is_empty() {
            words.push("--runTestsByPath".into());
        }
        words.extend(request.files.iter().map(|file| file.display().to_string()));
        words
    }
}

impl Session {
    /// Runs the tool to its end, or until it has reported nothing for longer than a test may take.
    pub(super) fn run(
        tool: Tool,
        command: &Invocation,
        args: &[String],
        request: &Request<'_>,
        hook: Option<&Hook>,
    ) -> Result<Self> {
        let exchange = scratch_folder()?;
        // Vite loads no source from outside the project, but leaves packages to Node.js.
        let folder = &exchange.path().join("node_modules");
        fs::create_dir(folder).in_file(folder)?;
        let text = serde_json::to_string(request).map_err(Error::new)?;
        for (name, text) in ADAPTERS.into_iter().chain([("request.json", text.as_str()), (EVENTS, "")]) {
            fs::write(folder.join(name), text).in_file(folder)?;
        }
        let mut command = command.clone().args(tool.arguments(request, folder)).args(args);
        command = command.env("SUITECUT_EXCHANGE", folder).env("NO_COLOR", "1");
        if let Some(hook) = hook {
            hook.begin_large(folder)?;
            command = hook.watch(folder, command);
        }

        let path = folder.join(EVENTS);
        let mut last_size = 0;
        let mut last_news = Instant::now() + LOADING;
        let finished = command.run_watching(&mut || {
            let size = path.metadata().map_or(0, |file| file.len());
            if std::mem::replace(&mut last_size, size) != size {
                last_news = Instant::now();
            }
            request.timeout.is_none_or(|limit| last_news.elapsed() < limit)
        })?;
        let text = fs::read_to_string(&path).in_file(&path)?;
        // A process that is killed may leave half a line.
        let events = json_values(tool.name(), &text[..text.rfind('\n').unwrap_or(0)])?;
        let journal = hook.map(|hook| hook.read(folder, &[finished.process])).transpose()?;
        Ok(Self { finished, events, journal, _exchange: exchange })
    }
}
