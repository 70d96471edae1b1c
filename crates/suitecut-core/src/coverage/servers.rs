//! Processes that outlive the test which started them, and so can work for later tests.
//!
//! A server that sleeps all through a test does nothing for it. One that runs meanwhile may have served it, with code
//! whose coverage nobody gets.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use crate::Result;
use crate::hook::{Access, Hook, Journal};
use crate::locking::lock;
use crate::text::text_of;

#[derive(Default)]
pub(super) struct Servers {
    all: Mutex<Vec<Server>>,
    /// Each test that has ended, and when.
    ended: Mutex<Vec<(String, Instant)>>,
}

/// What one test left running.
struct Server {
    /// The folder of that test's journal. `None` for a measured program that ran before any test did.
    folder: Option<PathBuf>,
    processes: Vec<u32>,
}

/// How far each server had got at one moment.
pub(super) struct Activity(Vec<String>);

/// What servers did during a test.
#[derive(Default)]
pub(super) struct Served {
    /// One may have run measured code.
    pub(super) with_code: bool,
    /// All that the others have done with paths since they began.
    pub(super) accesses: Vec<Access>,
}

impl Servers {
    /// Finds the measured programs under `root` that are running already, but for the tests of another suitecut.
    pub(super) fn running_in(root: &Path, hook: &Hook) -> Self {
        let mut processes = Vec::new();
        for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
            let Some(process) = entry.file_name().to_str().and_then(|name| name.parse().ok()) else { continue };
            let program = entry.path().join("exe");
            let is_ours = program.read_link().is_ok_and(|path| path.starts_with(root));
            if is_ours && hook.module(&program).is_some_and(|it| it.is_measured()) && !is_watched(process) {
                processes.push(process);
            }
        }
        Self { all: Mutex::new(vec![Server { folder: None, processes }]), ended: Mutex::default() }
    }

    pub(super) fn activity(&self) -> Activity {
        Activity(lock(&self.all).iter().map(Server::activity).collect())
    }

    /// What the servers did since `before`. Call it once for each test, when that has ended.
    pub(super) fn served(&self, test: &str, before: &Activity, hook: &Hook) -> Result<Served> {
        let mut served = Served::default();
        let mut all = lock(&self.all);
        lock(&self.ended).push((test.to_owned(), Instant::now()));
        for (index, server) in all.iter_mut().enumerate() {
            if before.0.get(index) == Some(&server.activity()) {
                continue;
            }
            let Some(folder) = &server.folder else {
                served.with_code = true;
                continue;
            };
            let journal = hook.read(folder, &[])?;
            server.processes = journal.living();
            served.with_code |= may_run_code(&journal);
            served.accesses.extend(journal.accesses().into_iter().flatten().cloned());
        }
        Ok(served)
    }

    /// Adds what a test left running. Returns the tests that it may have served while that test ran, since `began`.
    pub(super) fn add(&self, folder: &Path, journal: &Journal, began: Instant) -> Vec<String> {
        let mut all = lock(&self.all);
        all.push(Server { folder: Some(folder.to_owned()), processes: journal.living() });
        let ended = lock(&self.ended);
        let overlapped = ended.iter().filter(|(_, at)| *at >= began && may_run_code(journal));
        overlapped.map(|(test, _)| test.clone()).collect()
    }
}

fn may_run_code(journal: &Journal) -> bool {
    journal.is_blind() || journal.go_starts() > 0 || journal.modules().any(|(_, module)| module.is_measured())
}

/// Whether a process reports to a journal that still exists.
fn is_watched(process: u32) -> bool {
    let environment = fs::read(format!("/proc/{process}/environ")).unwrap_or_default();
    let environment = String::from_utf8_lossy(&environment);
    let mut variables = environment.split('\0').filter(|entry| entry.starts_with("SUITECUT_"));
    variables.any(|entry| entry.split_once("JOURNAL=").is_some_and(|(_, path)| Path::new(path).exists()))
}

impl Server {
    /// A text that changes whenever one of its threads runs: how often each was switched out, and its CPU time.
    fn activity(&self) -> String {
        let mut activity = String::new();
        let threads = self.processes.iter().flat_map(|process| fs::read_dir(format!("/proc/{process}/task")));
        for thread in threads.flatten().flatten() {
            let about = |name| text_of(thread.path().join(name));
            activity.extend(about("status").lines().filter(|line| line.contains("ctxt_switches")));
            // After the name in brackets, the twelfth and thirteenth fields are the times.
            activity.extend(about("stat").rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2));
        }
        activity
    }
}
