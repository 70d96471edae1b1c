//! Lists, measures and runs tests in processes of Jest or Vitest.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use super::exchange::{Event, Job, Request};
use super::results::results;
use super::session::Session;
use super::tool::{Launcher, Tool};
use crate::coverage::Meter;
use crate::coverage::javascript::{Modules, Stretch};
use crate::hook::Hook;
use crate::model::{Observation, Outcome, Output, TestCase};
use crate::process::{Exit, Finished, Invocation, last_lines};
use crate::runner::interface::{Description, Observed, Purpose, Report, RunOptions, Runner, TestResult};
use crate::source::packages;
use crate::store::facts::Inputs;
use crate::{Error, Result};

/// A start of the tool costs as much as several files of tests.
const FEWEST_FILES_MEASURED: usize = 4;
/// Jest runs all files in one process. V8 keeps the counters of each, so that every further test is slower to measure.
const MOST_FILES_MEASURED: usize = 8;
/// The hook's journal must hold all that they read.
const MOST_FILES_WATCHED: usize = 30;
/// Their names must fit on a command line.
const MOST_FILES_RUN: usize = 2000;

pub(super) struct JavaScriptTests {
    root: PathBuf,
    launcher: Launcher,
    hook: Option<Hook>,
    /// The file of each test.
    files: Vec<PathBuf>,
}

impl JavaScriptTests {
    pub(super) fn new(root: &Path, launcher: Launcher) -> Self {
        Self { root: root.into(), launcher, hook: None, files: Vec::new() }
    }

    fn request<'a>(&'a self, job: Job, tests: &[&'a TestCase]) -> Request<'a> {
        Request {
            tests: tests.iter().map(|test| test.name.as_str()).collect(),
            files: tests.iter().map(|test| self.file(test)).collect(),
            ..Request::new(job, &self.root)
        }
    }

    fn start(&self, request: &Request<'_>) -> Result<Session> {
        let hook = self.hook.as_ref().filter(|_| request.job == Job::Measure);
        Session::run(&self.launcher, request, hook)
    }

    fn file(&self, test: &TestCase) -> &Path {
        &self.files[test.index]
    }

    fn relative(&self, file: &Path) -> String {
        file.strip_prefix(&self.root).unwrap_or(file).to_string_lossy().into_owned()
    }

    fn failure(&self, finished: &Finished) -> Error {
        let said = last_lines(&String::from_utf8_lossy(&finished.printed()));
        Error::new(format!("`{}` {}{said}", self.launcher.command, finished.exit))
            .cure("Check that the project's packages are installed, and that its tests start by hand.")
    }

    /// The result of each of `tests` that a session ran, or that failed with its file.
    fn results(&self, tests: &[&TestCase], session: &Session) -> HashMap<String, TestResult> {
        let cut_short = if session.finished.exit == Exit::TimedOut { Outcome::Timeout } else { Outcome::Crashed };
        let mut results = results(&session.events, cut_short);
        for event in &session.events {
            let Event::Broken { file, output } = event else { continue };
            for name in tests.iter().filter(|test| self.file(test) == file).map(|test| &test.name) {
                let output = output.clone().into_bytes();
                results.insert(
                    name.clone(),
                    TestResult { name: name.clone(), outcome: Outcome::Failed, seconds: 0.0, output },
                );
            }
        }
        results
    }

    /// Node.js, and the packages that the tests can load. It is empty if those lie elsewhere, as with Yarn's PnP.
    fn installed(&self) -> Result<BTreeSet<String>> {
        let folder = &self.launcher.command.folder;
        let mut installed = packages::installed(folder);
        if !installed.is_empty() {
            installed.insert(format!("Node.js {}", Invocation::new("node", folder).arg("--version").output()?.trim()));
        }
        Ok(installed)
    }

    /// Measures tests in one process, and gives those in the files that it never came to.
    fn measure_some<'t>(
        &self,
        tests: Vec<&'t TestCase>,
        meter: &mut Meter<'_>,
        observed: Observed<'_>,
    ) -> Result<Vec<&'t TestCase>> {
        let mut session = self.start(&Request { timeout: meter.timeout(), ..self.request(Job::Measure, &tests) })?;
        let mut results = self.results(&tests, &session);
        let mut sources = Vec::new();
        let mut stretches: HashMap<PathBuf, Vec<Stretch>> = HashMap::new();
        let mut finished = HashSet::new();
        for event in std::mem::take(&mut session.events) {
            match event {
                Event::Source(source) => sources.push(source),
                Event::Stretch(stretch) => stretches.entry(stretch.file.clone()).or_default().push(stretch),
                Event::Finished { file } => _ = finished.insert(file),
                _ => {}
            }
        }
        if results.is_empty() && session.finished.exit != Exit::Code(0) {
            return Err(self.failure(&session.finished));
        }

        let modules = Modules::new(sources, &stretches, session.journal.as_ref(), &mut meter.recording);
        let mut unreached = Vec::new();
        for test in tests {
            let file = self.file(test);
            let Some(result) = results.remove(&test.name) else {
                unreached.extend((!finished.contains(file)).then_some(test));
                continue;
            };
            let of_file = stretches.get(file).map_or(&[][..], Vec::as_slice);
            observed(Observation {
                file: test.file.clone(),
                outcome: result.outcome,
                seconds: Some(result.seconds),
                command: Some(test.command.clone()),
                outputs: vec![Output::new(&result.output)],
                ..modules.observe(&test.name, of_file, &mut meter.recording)
            })?;
        }
        Ok(unreached)
    }
}

impl Runner for JavaScriptTests {
    fn build(&mut self, purpose: Purpose) -> Result<()> {
        if purpose == Purpose::Measure && self.hook.is_none() {
            self.hook = Hook::install(&[std::env::temp_dir()], false);
        }
        Ok(())
    }

    /// Loads every file of tests, and skips all that it finds. A file that cannot be loaded is a test of its own.
    fn list(&mut self) -> Result<Vec<TestCase>> {
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        let session = self.start(&Request { jobs, ..self.request(Job::List, &[]) })?;
        let mut listed = Vec::new();
        let mut is_any_broken = false;
        for event in session.events {
            match event {
                Event::Listed { name, file } => listed.push((file, name)),
                Event::Broken { file, .. } => {
                    is_any_broken = true;
                    listed.push((file.clone(), self.relative(&file)));
                }
                _ => {}
            }
        }
        if session.finished.exit != Exit::Code(0) && !is_any_broken {
            return Err(self.failure(&session.finished));
        }
        listed.sort_by(|a, b| a.0.cmp(&b.0));
        // Two of Jest's projects may run one file.
        let mut seen = HashSet::new();
        listed.retain(|(_, name)| seen.insert(name.clone()));
        self.files = listed.iter().map(|(file, _)| file.clone()).collect();
        let case = |(index, (file, name)): (usize, (PathBuf, String))| TestCase {
            name,
            index,
            file: Some(self.relative(&file)),
            ..TestCase::default()
        };
        Ok(listed.into_iter().enumerate().map(case).collect())
    }

    fn inputs(&self) -> Result<Option<Inputs>> {
        let scripts = self.relative(&self.launcher.command.folder.join(packages::MANIFEST));
        let read = BTreeSet::from_iter((!self.launcher.is_direct()).then_some(scripts));
        Ok(Some(Inputs { read, installed: self.installed()?, ..Inputs::of_language("JavaScript") }))
    }

    fn describe(&self, _: &[&[u8]]) -> Result<Option<Description>> {
        Ok(Some(Description { installed: self.installed()?, editable: BTreeSet::new(), compilations: Vec::new() }))
    }

    /// No file is split, since its tests share their modules.
    fn batches<'t>(&self, mut tests: &'t [TestCase], jobs: usize) -> Vec<&'t [TestCase]> {
        let sizes: Vec<usize> = tests.chunk_by(|a, b| self.file(a) == self.file(b)).map(<[_]>::len).collect();
        let most_files = if self.launcher.tool == Tool::Jest { MOST_FILES_MEASURED } else { MOST_FILES_WATCHED };
        let files_each = sizes.len().div_ceil(jobs.max(1)).clamp(FEWEST_FILES_MEASURED, most_files);
        sizes.chunks(files_each).filter_map(|files| tests.split_off(..files.iter().sum::<usize>())).collect()
    }

    /// After a test that crashes or hangs, another process takes the rest.
    fn measure(&self, batch: &[TestCase], meter: &mut Meter<'_>, observed: Observed<'_>) -> Result<()> {
        let mut waiting: Vec<&TestCase> = batch.iter().collect();
        loop {
            let before = waiting.len();
            waiting = self.measure_some(waiting, meter, observed)?;
            if waiting.is_empty() || waiting.len() == before {
                return Ok(());
            }
        }
    }

    fn run(&self, tests: &[TestCase], options: RunOptions, report: Report<'_>) -> Result<()> {
        let mut by_file: Vec<&TestCase> = tests.iter().collect();
        by_file.sort_by_key(|test| test.index);
        let files: Vec<&[&TestCase]> = by_file.chunk_by(|a, b| self.file(a) == self.file(b)).collect();
        for tests in files.chunks(MOST_FILES_RUN).map(<[_]>::concat) {
            let deadline = options.deadline.map(seconds_since_1970);
            let request =
                Request { deadline, jobs: options.jobs, timeout: options.timeout, ..self.request(Job::Run, &tests) };
            let session = self.start(&request)?;
            let results = self.results(&tests, &session);
            let is_explained = results.values().any(|result| result.outcome.is_failure());
            results.into_values().for_each(report);
            // An error after the last test, such as a rejection that nothing handled.
            if session.finished.exit != Exit::Code(0) && !is_explained {
                let name = format!("({} itself)", self.launcher.tool.name());
                report(TestResult { name, outcome: Outcome::Failed, seconds: 0.0, output: session.finished.printed() });
            }
        }
        Ok(())
    }
}

fn seconds_since_1970(instant: Instant) -> f64 {
    let time = SystemTime::now() + instant.saturating_duration_since(Instant::now());
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}
