//! Lists, measures and runs tests in pytest processes.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::session::{Ended, Event, Job, Request, Session};
use crate::coverage::python::{PythonTracer, Scope};
use crate::coverage::test_code::mark_test_file;
use crate::coverage::{CoverageSource, Meter, Recording};
use crate::model::{Observation, Outcome, Output, Profile, TestCase};
use crate::process::{Exit, Finished, Invocation, last_lines};
use crate::runner::interface::{Observed, Purpose, Report, RunOptions, Runner, TestResult};
use crate::{Error, Result};

/// Each process collects the whole suite first, which fewer tests than this would not repay.
const SMALLEST_BATCH: usize = 1000;

pub(super) struct Pytest {
    pytest: Invocation,
    /// Each test's node id and file.
    tests: Vec<(String, PathBuf)>,
}

/// What a job does with the events of its pytest processes.
trait Listener {
    fn ended(&mut self, test: &TestCase, ended: Ended, session: &Session) -> Result<()>;

    fn scope(&mut self, _scope: Scope) -> Result<()> {
        Ok(())
    }

    fn session_ended(&mut self, _session: &Session) -> Result<()> {
        Ok(())
    }
}

impl Pytest {
    pub(super) fn new(root: &Path, pytest: Invocation) -> Self {
        let pytest = pytest.args(["-p", "suitecut_pytest", "-p", "no:randomly"]).env("SUITECUT_ROOT", root);
        Self { pytest, tests: Vec::new() }
    }

    fn failure(&self, finished: &Finished) -> Error {
        let said = last_lines(&String::from_utf8_lossy(&finished.printed()));
        Error::new(format!("`{}` {} before it came to a test{said}", self.pytest, finished.exit))
            .cure("Check that `command` under [runner] starts pytest 7 or later, in the project's environment.")
    }

    /// Runs tests in one process, and starts another for the rest whenever a test crashes or hangs.
    fn drive(&self, job: Job, tests: &[TestCase], options: RunOptions, listener: &mut dyn Listener) -> Result<()> {
        let mut waiting: HashMap<&str, &TestCase> =
            tests.iter().map(|test| (&*self.tests[test.index].0, test)).collect();
        while !waiting.is_empty() && options.deadline.is_none_or(|deadline| Instant::now() < deadline) {
            let remaining =
                tests.iter().map(|test| &self.tests[test.index]).filter(|(id, _)| waiting.contains_key(&**id));
            let (ids, files) = remaining.map(|(id, file)| (id.as_str(), file.as_path())).unzip();
            let session = Session::new(&Request { job, tests: ids, files, deadline: options.deadline.map(unix_time) })?;

            let mut running = None::<(String, Instant)>;
            let waited_before = waiting.len();
            let mut end = |ended: Ended, listener: &mut dyn Listener| {
                waiting.remove(&*ended.name).map_or(Ok(()), |test| listener.ended(test, ended, &session))
            };
            let finished = session.run(&self.pytest, &mut |events| {
                for event in events {
                    match event {
                        Event::Started { name } => running = Some((name, Instant::now())),
                        Event::Finished(ended) => {
                            running = None;
                            end(ended, listener)?;
                        }
                        Event::Uncollected { name, output, .. } => {
                            end(unmeasured(name, Outcome::Failed, 0.0, output), listener)?
                        }
                        Event::Scope(scope) => listener.scope(scope)?,
                        Event::Listed { .. } => {}
                    }
                }
                Ok(running.as_ref().zip(options.timeout).is_none_or(|((_, since), limit)| since.elapsed() < limit))
            })?;
            if let Some((name, since)) = running {
                let outcome = if finished.exit == Exit::TimedOut { Outcome::Timeout } else { Outcome::Crashed };
                let output = last_lines(&String::from_utf8_lossy(&finished.printed()));
                end(unmeasured(name, outcome, since.elapsed().as_secs_f64(), output), listener)?;
            }
            listener.session_ended(&session)?;
            if waiting.len() == waited_before {
                // Tests whose ids differ on each collection are never found, and stay unreported.
                return if ended_well(&finished) { Ok(()) } else { Err(self.failure(&finished)) };
            }
        }
        Ok(())
    }
}

/// pytest exits with 5 if it had no test to run.
fn ended_well(finished: &Finished) -> bool {
    matches!(finished.exit, Exit::Code(0 | 5))
}

fn unmeasured(name: String, outcome: Outcome, seconds: f64, output: String) -> Ended {
    Ended { name, outcome, seconds, output, scope: None }
}

fn unix_time(instant: Instant) -> f64 {
    let time = SystemTime::now() + instant.saturating_duration_since(Instant::now());
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or(Duration::ZERO).as_secs_f64()
}

impl Runner for Pytest {
    fn build(&mut self, _: Purpose) -> Result<()> {
        Ok(())
    }

    fn list(&mut self) -> Result<Vec<TestCase>> {
        let mut cases = Vec::new();
        let mut tests = Vec::new();
        let mut seen = HashSet::new();
        let collect_only = self.pytest.clone().args(["--collect-only", "-qq"]);
        let finished = Session::new(&Request::default())?.run(&collect_only, &mut |events| {
            for event in events {
                let (name, file, command) = match event {
                    Event::Listed { name, file, text } => (name, file, text),
                    Event::Uncollected { name, file, .. } => (name, file, String::new()),
                    _ => continue,
                };
                if seen.insert(name.clone()) {
                    cases.push(TestCase { name: name.clone(), command, index: tests.len(), ..TestCase::default() });
                    tests.push((name, file));
                }
            }
            Ok(true)
        })?;
        // Exit code 1 with tests means that a module could not be collected, and that module is among them.
        if !(ended_well(&finished) || (finished.exit == Exit::Code(1) && !cases.is_empty())) {
            return Err(self.failure(&finished));
        }
        self.tests = tests;
        Ok(cases)
    }

    /// No file is split, since its tests may rely on each other.
    fn batches<'t>(&self, mut tests: &'t [TestCase], jobs: usize) -> Vec<&'t [TestCase]> {
        let size = tests.len().div_ceil(jobs.max(1)).max(SMALLEST_BATCH);
        let mut batches = Vec::new();
        while !tests.is_empty() {
            let file = |index: usize| &self.tests[tests[index].index].1;
            let end = (size..tests.len()).find(|&index| file(index) != file(index - 1)).unwrap_or(tests.len());
            batches.extend(tests.split_off(..end));
        }
        batches
    }

    fn measure(&self, batch: &[TestCase], meter: &mut Meter<'_>, observed: Observed<'_>) -> Result<()> {
        // A doctest has a text, and lies among the code under test.
        let files: HashSet<&PathBuf> =
            batch.iter().filter(|test| test.command.is_empty()).map(|test| &self.tests[test.index].1).collect();
        files.into_iter().for_each(|file| mark_test_file(file, &meter.recording));
        let options = RunOptions { jobs: 1, timeout: meter.timeout(), deadline: None };
        let mut measuring = Measuring { recording: &mut meter.recording, observed, tracer: PythonTracer::default() };
        self.drive(Job::Measure, batch, options, &mut measuring)
    }

    fn run(&self, tests: &[TestCase], options: RunOptions, mut report: Report<'_>) -> Result<()> {
        self.drive(Job::Run, tests, options, &mut report)
    }
}

impl Listener for Report<'_> {
    fn ended(&mut self, test: &TestCase, Ended { outcome, seconds, output, .. }: Ended, _: &Session) -> Result<()> {
        self(TestResult { name: test.name.clone(), outcome, seconds, output: output.into_bytes() });
        Ok(())
    }
}

struct Measuring<'m, 'r> {
    recording: &'m mut Recording<'r>,
    observed: Observed<'m>,
    tracer: PythonTracer,
}

impl Listener for Measuring<'_, '_> {
    fn ended(&mut self, test: &TestCase, ended: Ended, session: &Session) -> Result<()> {
        let mut profile = Profile::default();
        let mut doubts = Vec::new();
        if let Some(scope) = ended.scope {
            self.tracer.end_test(scope);
            doubts = self.tracer.read(session.folder(), ended.outcome, self.recording)?;
            profile = self.recording.recorder.finish();
        }
        (self.observed)(Observation {
            outcome: ended.outcome,
            seconds: Some(ended.seconds),
            command: Some(test.command.clone()),
            outputs: vec![Output::new(ended.output.as_bytes())],
            profile,
            doubts,
            ..Observation::named(&test.name)
        })
    }

    fn scope(&mut self, scope: Scope) -> Result<()> {
        self.tracer.add_scope(scope, self.recording)
    }

    fn session_ended(&mut self, session: &Session) -> Result<()> {
        std::mem::take(&mut self.tracer).finish(session.folder(), self.recording)
    }
}
