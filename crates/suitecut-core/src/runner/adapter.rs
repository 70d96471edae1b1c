//! A process that runs many tests, with a plugin of ours inside it.
//!
//! We talk through a folder. The plugin reads `request.json`, and appends each event to `events.jsonl` as a line of JSON.
//! If it waits for a further request, a byte in the pipe `orders` says that there is one, and the pipe's end that none
//! will come. Unlike standard input, the folder also reaches a process that a wrapper has started.
//!
//! In the project's own command, a process may hold events back in a file `*.outbox` that it maps, padded with zeros.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::locking::lock;
use crate::model::Outcome;
use crate::progress::Progress;
use crate::site::{
    Exit, Finished, Invocation, NAP, Running, json_values, last_lines, scratch_folder, walk, write_if_changed,
};
use crate::switch::{Custody, Switchboard};
use crate::{Error, InFile, Result};

/// We look for events at a twentieth of the time since the last one, within these limits.
const SHORTEST_NAP: Duration = Duration::from_micros(200);
const LONGEST_NAP: Duration = Duration::from_millis(10);
/// How long a process that got no tests may take to run its hooks and end, and how long one that did.
const FAREWELL: Duration = Duration::from_secs(30);
const GRACE: Duration = Duration::from_secs(1);

/// Files of ours, each with its path and its text.
pub(crate) type Files = &'static [(&'static str, &'static str)];

pub(crate) struct Adapter {
    pub(crate) folder: PathBuf,
    /// Set once the process has ended.
    pub(crate) finished: Option<Finished>,
    /// The plugin prints something once it has carried out an order, which wakes us.
    pub(crate) rings: bool,
    running: Option<Running>,
    orders: Option<File>,
    events: BufReader<File>,
    /// The start of a line that is still being written.
    line: Vec<u8>,
    last_news: Instant,
    farewell: Duration,
    _scratch: TempDir,
}

pub(crate) fn write_files(files: Files, folder: &Path) -> Result<()> {
    files.iter().try_for_each(|(name, text)| write_if_changed(&folder.join(name), text))
}

impl Adapter {
    /// Lays out a temporary folder of this name, with the plugin's files and the first request.
    pub(crate) fn new(name: &str, plugin: Files, request: &impl Serialize) -> Result<Self> {
        let scratch = scratch_folder()?;
        let folder = scratch.path().join(name);
        write_files(plugin, &folder)?;
        let [orders, events] = ["orders", "events.jsonl"].map(|name| folder.join(name));
        rustix::fs::mkfifoat(rustix::fs::CWD, &orders, 0o600.into()).map_err(Error::wrap).in_file(&orders)?;
        let adapter = Self {
            // Open for reading too, the pipe waits for no reader.
            orders: Some(File::options().read(true).write(true).open(&orders).in_file(&orders)?),
            events: BufReader::new(File::create_new(&events).in_file(&events)?),
            folder,
            finished: None,
            rings: false,
            running: None,
            line: Vec::new(),
            last_news: Instant::now(),
            farewell: FAREWELL,
            _scratch: scratch,
        };
        adapter.write_request(request).map(|()| adapter)
    }

    fn write_request(&self, request: &impl Serialize) -> Result<()> {
        let path = self.folder.join("request.json");
        // Some file systems write a file to disk at once if it was emptied.
        let _ = fs::remove_file(&path);
        fs::write(path, serde_json::to_vec(request).map_err(Error::wrap)?).in_file(&self.folder)
    }

    pub(crate) fn start(&mut self, program: &Invocation) -> Result<()> {
        program.start().map(|running| self.running = Some(running))
    }

    /// Gives a plugin that waits its next request.
    pub(crate) fn order(&mut self, request: &impl Serialize) -> Result<()> {
        self.write_request(request)?;
        (self.last_news, self.farewell) = (Instant::now(), GRACE);
        self.orders.iter_mut().try_for_each(|orders| orders.write_all(b"\n")).in_file(&self.folder)
    }

    /// The events of the next moment. Once the process has ended, they are all that are left.
    pub(crate) fn news<E: DeserializeOwned>(&mut self) -> Result<Vec<E>> {
        let shortest = if self.rings { LONGEST_NAP } else { SHORTEST_NAP };
        let nap = (self.last_news.elapsed() / 20).clamp(shortest, LONGEST_NAP);
        if self.running.as_mut().map_or(Ok(false), |running| running.has_ended_after(nap))? {
            self.stop()?;
        }
        self.read_events()
    }

    /// The same for a process that waits for no answer, so that we need not wake for each test.
    pub(crate) fn unhurried_news<E: DeserializeOwned>(&mut self) -> Result<Vec<E>> {
        if self.running.as_mut().map_or(Ok(false), |running| running.follow_for(NAP, |_, _| {}))? {
            self.stop()?;
        }
        self.read_events()
    }

    /// The same for the project's own command. What it prints goes to `progress`, and what it leaves running stays.
    /// Each look costs CPU time, so we look often only if the plugin has `last_asked` a moment ago, and may soon wait again.
    pub(crate) fn relayed_news<E: DeserializeOwned>(
        &mut self,
        last_asked: Option<Instant>,
        progress: &dyn Progress,
    ) -> Result<Vec<E>> {
        let nap = last_asked.map_or(NAP, |time| (time.elapsed() / 50).clamp(LONGEST_NAP, NAP));
        let relay = |stream, printed: &[u8]| progress.relay(stream, printed);
        if self.running.as_mut().map_or(Ok(false), |running| running.follow_for(nap, relay))? {
            self.finished = self.running.take().map(|it| it.finish(Some(Duration::ZERO), true)).transpose()?;
            let mut events = self.read_events()?;
            events.extend(self.unsent_events()?);
            return Ok(events);
        }
        self.read_events()
    }

    /// The whole lines that ended processes have left in their outboxes.
    fn unsent_events<E: DeserializeOwned>(&self) -> Result<Vec<E>> {
        let mut events = Vec::new();
        let is_outbox = |path: &PathBuf| path.extension().is_some_and(|it| it == "outbox");
        for path in walk(&self.folder, 1).filter(is_outbox) {
            let bytes = fs::read(&path).in_file(&path)?;
            let written = &bytes[..memchr::memchr(0, &bytes).unwrap_or(bytes.len())];
            let lines = &written[..memchr::memrchr(b'\n', written).unwrap_or(0)];
            events.extend(json_values::<E>("the test runner", &String::from_utf8_lossy(lines))?);
        }
        Ok(events)
    }

    fn read_events<E: DeserializeOwned>(&mut self) -> Result<Vec<E>> {
        let mut news = Vec::new();
        while self.events.read_until(b'\n', &mut self.line).in_file(&self.folder)? > 0 && self.line.ends_with(b"\n") {
            news.extend(json_values::<E>(
                "the test runner",
                &String::from_utf8_lossy(&std::mem::take(&mut self.line)),
            )?);
            self.last_news = Instant::now();
        }
        Ok(news)
    }

    /// The events up to the last one, or to the end of the process. A process that is silent for `patience` is stopped
    /// as timed out. Its first event may take `loading` longer.
    pub(crate) fn gather<E: DeserializeOwned>(
        &mut self,
        loading: Duration,
        patience: Option<Duration>,
        is_last: impl Fn(&E) -> bool,
    ) -> Result<Vec<E>> {
        let mut events = Vec::new();
        loop {
            let allowed = patience.map(|limit| if events.is_empty() { limit.saturating_add(loading) } else { limit });
            if allowed.is_some_and(|allowed| self.last_news.elapsed() >= allowed) {
                self.stop()?;
            }
            let news = self.news()?;
            let is_over = self.finished.is_some() || news.iter().any(&is_last);
            events.extend(news);
            if is_over {
                return Ok(events);
            }
        }
    }

    /// Ends a process that still runs as timed out.
    pub(crate) fn stop(&mut self) -> Result<()> {
        if let Some(running) = self.running.take() {
            self.finished = Some(running.finish(Some(Duration::ZERO), false)?);
        }
        Ok(())
    }

    /// The outcome of a test that began and did not end.
    pub(crate) fn cut_short(&self) -> Outcome {
        if self.finished.as_ref().is_some_and(|it| it.exit == Exit::TimedOut) {
            Outcome::Timeout
        } else {
            Outcome::Crashed
        }
    }

    /// The end of what an ended process printed.
    pub(crate) fn last_words(&self) -> String {
        self.finished.iter().map(|finished| last_lines(&String::from_utf8_lossy(&finished.printed()))).collect()
    }
}

impl Drop for Adapter {
    fn drop(&mut self) {
        // The project's hooks may have things to clean up.
        self.orders = None;
        let _ = self.running.take().map(|running| running.finish(Some(self.farewell), false));
    }
}

/// For each switchboard, and so for each thread, the processes that stay from one mutant to the next.
///
/// A process keeps the custody that it started under, so tests that are allowed different things need different
/// processes. Those of the last `KEPT` custodies stay.
#[derive(Default)]
pub(crate) struct Residents<T>(Mutex<HashMap<PathBuf, Vec<(Custody, T)>>>);

/// What a runner keeps running for one board and one custody.
pub(crate) trait Resident: Default {
    /// How many may run side by side for one board.
    const KEPT: usize;
}

impl<T: Resident> Residents<T> {
    pub(crate) fn with<R>(&self, board: &Switchboard, work: impl FnOnce(&mut T) -> R) -> R {
        let mut all = lock(&self.0).remove(board.path()).unwrap_or_default();
        let fitting = all.iter().position(|(custody, _)| *custody == board.custody);
        let mut resident = fitting.map(|place| all.remove(place).1).unwrap_or_default();
        // A process that is not confined must be gone before a mutant is on.
        all.retain(|(custody, _)| custody.confinement.is_some());
        all.truncate(T::KEPT - 1);
        let result = work(&mut resident);
        all.insert(0, (board.custody.clone(), resident));
        lock(&self.0).insert(board.path().into(), all);
        result
    }
}
