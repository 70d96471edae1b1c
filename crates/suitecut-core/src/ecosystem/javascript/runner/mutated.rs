//! A process of Jest or Vitest that stays, and runs one file of tests after another on mutants.
//!
//! The tool itself keeps the runs apart, as it does its files, so each loads the project's modules anew. The other tools
//! start anew for each file, and so do these for a mutant in code that runs as they start, such as a global set-up.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::exchange::{Event, Job, LOADING, Request, results};
use super::launcher::Launcher;
use crate::model::{Outcome, TestCase};
use crate::runner::adapter::{Adapter, Resident};
use crate::runner::{Mutation, TestResult, file_in_name};
use crate::site::Exit;
use crate::switch::{Marks, Setting, Switchboard};
use crate::{Error, Result};

/// Both tools keep something of each file that they have run.
const MOST_RUNS: usize = 200;
/// A file may take this many times as long to load as its first run took.
const LOADING_FACTOR: u32 = 10;

#[derive(Default)]
pub(super) struct Server {
    adapter: Option<Adapter>,
    runs: usize,
    /// What its start reaches.
    marks: Option<Marks>,
    first_times: HashMap<PathBuf, Duration>,
}

impl Resident for Server {
    /// A global set-up may hold a port or a database, which a second process could not share.
    const KEPT: usize = 1;
}

impl Server {
    pub(super) fn start_up(&mut self, launcher: &Launcher, root: &Path, board: &Switchboard) -> Result<&Marks> {
        if self.marks.is_none() && launcher.tool.has_plugins() {
            self.adapter = Some(start(launcher, root, board, Setting::Compare)?);
            self.marks = Some(board.marks()?);
        }
        Ok(self.marks.get_or_insert_default())
    }

    /// The file of the first test without a result runs next, with all its tests among `tests`.
    pub(super) fn run(
        &mut self,
        launcher: &Launcher,
        root: &Path,
        tests: &[&TestCase],
        mutation: Mutation,
    ) -> Result<Vec<TestResult>> {
        let mut ended = HashMap::new();
        let mut in_order = Vec::new();
        for test in tests {
            if !ended.contains_key(&test.name) {
                let file = file_in_name(&test.name);
                let names = tests.iter().map(|it| it.name.as_str()).filter(|name| file_in_name(name) == file).collect();
                let request =
                    Request { tests: names, files: Some([root.join(file)].into()), ..Request::new(Job::Serve, root) };
                ended.extend(self.run_file(launcher, &request, mutation)?);
            }
            let result: TestResult = ended.remove(&test.name).expect("each test of a file gets a result");
            let has_passed = result.outcome == Outcome::Passed;
            in_order.push(result);
            if !has_passed {
                break;
            }
        }
        Ok(in_order)
    }

    /// A test that the file no longer defines has failed.
    fn run_file(
        &mut self,
        launcher: &Launcher,
        request: &Request,
        Mutation { board, setting, timeout, .. }: Mutation,
    ) -> Result<HashMap<String, TestResult>> {
        let marks = self.start_up(launcher, request.root, board)?;
        let is_on_at_start = matches!(setting, Setting::Mutant { id, .. } if marks.changed.contains(id));
        let mut adapter = match self.adapter.take().filter(|it| it.finished.is_none() && self.runs < MOST_RUNS) {
            _ if !launcher.tool.has_plugins() => {
                board.set(setting)?;
                launcher.start(request, |folder, it| Ok(board.attach(it, folder)))?
            }
            Some(adapter) if !is_on_at_start => adapter,
            earlier => {
                drop(earlier);
                self.runs = if is_on_at_start { MOST_RUNS } else { 0 };
                start(launcher, request.root, board, if is_on_at_start { setting } else { Setting::Plain })?
            }
        };
        let file = request.files.iter().flatten().next().cloned().unwrap_or_default();
        let loading = self.first_times.get(&file).map_or(LOADING, |&time| LOADING_FACTOR * time);
        let began = Instant::now();
        if launcher.tool.has_plugins() {
            if board.custody.watch.is_some() {
                board.attach(launcher.marking(request.tests[0]), &adapter.folder).output()?;
            }
            board.set(setting)?;
            adapter.order(request)?;
        }
        let events = adapter.gather(loading, Some(timeout), is_ready)?;
        self.runs += 1;

        // Vitest reports its tests only at the end of their file.
        let has_died =
            adapter.finished.as_ref().is_some_and(|it| launcher.tool.has_plugins() || it.exit == Exit::TimedOut);
        let for_all = if has_died || board.read()?.ran_away {
            Some(adapter.cut_short())
        } else {
            self.first_times.entry(file).or_insert_with(|| began.elapsed());
            events.iter().any(|event| matches!(event, Event::Broken { .. })).then_some(Outcome::Failed)
        };
        self.adapter = Some(adapter);
        let results = results(&events, Outcome::Crashed);
        let seconds = began.elapsed().as_secs_f64();
        let result = |&name: &&str| {
            let outcome = for_all.or(results.get(name).map(|it| it.outcome)).unwrap_or(Outcome::Failed);
            (name.into(), TestResult { seconds, ..TestResult::untimed(name, outcome, "") })
        };
        Ok(request.tests.iter().map(result).collect())
    }
}

fn is_ready(event: &Event) -> bool {
    matches!(event, Event::Ready {})
}

/// The tool's config may load mutated code, which then keeps this setting.
fn start(launcher: &Launcher, root: &Path, board: &Switchboard, setting: Setting) -> Result<Adapter> {
    board.set(setting)?;
    let mut adapter = launcher.start(&Request::new(Job::Serve, root), |folder, it| Ok(board.attach(it, folder)))?;
    adapter.gather(Duration::ZERO, Some(LOADING), is_ready)?;
    if adapter.finished.is_some() && !matches!(setting, Setting::Mutant { .. }) {
        let cause = format!(
            "{} does not start in suitecut's copy of the project{}",
            launcher.tool.name(),
            adapter.last_words()
        );
        return Err(Error::new(cause).cure("Check that the tests run in a fresh copy of the project's folder."));
    }
    Ok(adapter)
}
