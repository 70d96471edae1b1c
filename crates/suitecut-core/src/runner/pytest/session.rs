//! One pytest process, and the folder through which it and our plugin talk.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use tempfile::TempDir;

use super::events::{Event, Job, Listed, Orders, Request};
use crate::coverage::python::{Package, install_tracer};
use crate::hook::Hook;
use crate::process::{Exit, Finished, Invocation, json_values, last_lines, scratch_folder};
use crate::{Error, InFile, Result};

const PLUGIN: Package = Package(&[
    ("suitecut_pytest/__init__.py", include_str!("suitecut_pytest/__init__.py")),
    ("suitecut_pytest/exchange.py", include_str!("suitecut_pytest/exchange.py")),
    ("suitecut_pytest/identity.py", include_str!("suitecut_pytest/identity.py")),
    ("suitecut_pytest/measuring.py", include_str!("suitecut_pytest/measuring.py")),
    ("suitecut_pytest/picking.py", include_str!("suitecut_pytest/picking.py")),
    ("suitecut_pytest/reporting.py", include_str!("suitecut_pytest/reporting.py")),
]);
const EVENTS: &str = "events.jsonl";
const POLL: Duration = Duration::from_millis(10);
/// How long a process that gets no tests may take to run its hooks and end.
const FAREWELL: Duration = Duration::from_secs(30);

/// How pytest is started in a project.
pub(super) struct Launcher {
    pub(super) pytest: Invocation,
    pub(super) root: PathBuf,
    /// For measurements.
    pub(super) hook: Option<Hook>,
}

/// What a process has collected.
#[derive(Default)]
pub(super) struct Listing {
    pub(super) tests: Vec<Listed>,
    pub(super) is_covering: bool,
}

pub(super) struct Session {
    pub(super) job: Job,
    exchange: TempDir,
    events: BufReader<File>,
    /// The start of a line that is still being written.
    line: Vec<u8>,
    /// Those that came before the listing and are no part of it.
    held_back: Vec<Event>,
    has_orders: bool,
    stop: Arc<AtomicBool>,
    /// Until the process has ended.
    ending: Option<Receiver<Result<Finished>>>,
    finished: Option<Finished>,
}

impl Launcher {
    /// Starts pytest, and waits until it has collected its tests. It then waits for [`Session::order`].
    pub(super) fn collect(&self, mut request: Request) -> Result<(Session, Listing)> {
        let exchange = scratch_folder()?;
        let folder = exchange.path();
        request.is_watched = request.job == Job::Measure && self.hook.is_some();
        PLUGIN.write_into(folder)?;
        write_json(folder, "request.json", &request)?;
        File::create(folder.join(EVENTS)).in_file(folder)?;
        let pytest = Package::lend(folder, self.pytest.clone());
        let pytest = match request.job {
            Job::List => pytest.args(["--collect-only", "-qq"]),
            Job::Measure => install_tracer(pytest, &self.root, folder, self.hook.as_ref())?,
            Job::Run => pytest,
        };
        let mut session = Session::start(request.job, pytest, exchange)?;
        match session.read_listing()? {
            Some(listing) => Ok((session, listing)),
            None => Err(self.failure(session.finished.as_ref().expect("only its end stops the reading"))),
        }
    }

    pub(super) fn failure(&self, finished: &Finished) -> Error {
        Error::new(format!("`{}` {} before it came to a test{}", self.pytest, finished.exit, last_words(finished)))
            .cure("Check that `command` under [runner] starts pytest 7 or later, in the project's environment.")
    }
}

impl Session {
    fn start(job: Job, pytest: Invocation, exchange: TempDir) -> Result<Self> {
        let events = BufReader::new(File::open(exchange.path().join(EVENTS)).in_file(exchange.path())?);
        let stop = Arc::new(AtomicBool::new(false));
        let (sender, ending) = mpsc::channel();
        let stopped = Arc::clone(&stop);
        std::thread::spawn(move || sender.send(pytest.run_watching(&mut || !stopped.load(Ordering::Relaxed))));
        Ok(Self {
            job,
            exchange,
            events,
            line: Vec::new(),
            held_back: Vec::new(),
            has_orders: false,
            stop,
            ending: Some(ending),
            finished: None,
        })
    }

    pub(super) fn folder(&self) -> &Path {
        self.exchange.path()
    }

    /// `None` if the process ends first.
    fn read_listing(&mut self) -> Result<Option<Listing>> {
        let mut listing = Listing::default();
        let mut others = Vec::new();
        let mut is_complete = false;
        while !is_complete && self.finished.is_none() {
            for event in self.news()? {
                match event {
                    Event::Covering {} => listing.is_covering = true,
                    Event::Uncollected { name, file, output } => {
                        listing.tests.push(Listed { name, file, error: Some(output), ..Listed::default() });
                    }
                    Event::Listed { tests } => {
                        listing.tests.extend(tests);
                        is_complete = true;
                    }
                    other => others.push(other),
                }
            }
        }
        self.held_back = others;
        Ok(is_complete.then_some(listing))
    }

    pub(super) fn order(&mut self, orders: &Orders<'_>) -> Result<()> {
        self.has_orders = true;
        write_json(self.folder(), "orders.json", orders)
    }

    /// The events of the next moment. Once the process has ended, they are all that are left.
    pub(super) fn news(&mut self) -> Result<Vec<Event>> {
        self.wait(POLL)?;
        let mut news = std::mem::take(&mut self.held_back);
        while self.events.read_until(b'\n', &mut self.line).in_file(self.exchange.path())? > 0 {
            if self.line.ends_with(b"\n") {
                news.extend(json_values::<Event>("the pytest plugin", &String::from_utf8_lossy(&self.line))?);
                self.line.clear();
            }
        }
        Ok(news)
    }

    fn wait(&mut self, time: Duration) -> Result<()> {
        let Some(ending) = self.ending.take() else { return Ok(()) };
        match ending.recv_timeout(time) {
            Ok(finished) => self.finished = Some(finished?),
            Err(RecvTimeoutError::Timeout) => self.ending = Some(ending),
            Err(RecvTimeoutError::Disconnected) => return Err(Error::new("the thread that watched pytest has ended")),
        }
        Ok(())
    }

    /// Ends the process as timed out.
    pub(super) fn stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }

    pub(super) fn finished(&self) -> Option<&Finished> {
        self.finished.as_ref()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // The project's hooks may have things to clean up.
        if !self.has_orders && self.order(&Orders { tests: Vec::new(), deadline: None }).is_ok() {
            let _ = self.wait(FAREWELL);
        }
        self.stop();
        let _ = self.wait(FAREWELL);
    }
}

/// The reader never sees half a file.
fn write_json(folder: &Path, name: &str, value: &impl serde::Serialize) -> Result<()> {
    let text = serde_json::to_vec(value).map_err(Error::wrap)?;
    let draft = folder.join("draft.json");
    fs::write(&draft, text).and_then(|()| fs::rename(&draft, folder.join(name))).in_file(folder)
}

/// pytest exits with 5 if it had no test to run.
pub(super) fn ended_well(finished: &Finished) -> bool {
    matches!(finished.exit, Exit::Code(0 | 5))
}

pub(super) fn last_words(finished: &Finished) -> String {
    last_lines(&String::from_utf8_lossy(&finished.printed()))
}
