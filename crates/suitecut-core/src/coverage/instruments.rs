//! What the threads that measure tests share: the hook, the readers, and room for each test's files.

use super::loading::Loading;
use super::surroundings::Surroundings;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::{Duration, SystemTime};

use rustix::fs::statvfs;

use super::gdb;
use super::leftovers::Leftovers;
use super::llvm_tools::Tools;
use super::servers::Servers;
use crate::formats::Readers;
use crate::hook::{Hook, hides_folder};
use crate::locking::lock;
use crate::model::{Catalogue, Flaw, Observation};
use crate::paths::Paths;
use crate::progress::Progress;
use crate::site::{Finished, Scratch, last_lines};
use crate::store::StoreWriter;
use crate::store::facts::{Baseline, Settings};
use crate::{Error, InFile, Result};

/// A folder in memory, where each test's few small files cost least.
const IN_MEMORY: &str = "/dev/shm";
/// Containers give that folder as little as 64 MiB.
const ROOM_IN_MEMORY: u64 = 1 << 30;
/// With less room than this, a test's files may have been cut short.
const LEAST_ROOM: u64 = 4 << 20;

pub(crate) struct Instruments<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) paths: &'a Paths,
    pub(crate) progress: &'a dyn Progress,
    /// No test started before this.
    pub(crate) began: SystemTime,
    /// The time limit for each test.
    pub(crate) timeout: Option<Duration>,
    pub(crate) surroundings: Surroundings<'a>,
    pub(crate) loading: Loading,
    pub(super) catalogue: &'a Catalogue,
    pub(super) readers: Readers<'a>,
    pub(super) hook: Option<Hook>,
    pub(super) servers: Servers,
    pub(super) leftovers: Mutex<Leftovers>,
    /// The tools for a program that clang or rustc built with source-based coverage.
    pub(super) llvm_tools: OnceLock<Result<Tools>>,
    /// Tests, and reasons to doubt them that a later test may bring to light.
    late_doubts: Mutex<BTreeSet<(String, Flaw)>>,
    scratch: Scratch,
    baseline: Mutex<Baseline>,
    folders: AtomicUsize,
    gdb: OnceLock<Result<()>>,
    /// The tests have their results, and run again only to be compared.
    pub(crate) is_repeating: bool,
    warned: Mutex<HashSet<&'static str>>,
}

impl<'a> Instruments<'a> {
    /// For tests that go into `writer`, which may hold those of an interrupted run.
    pub(crate) fn new(
        settings: &'a Settings,
        timeout: Option<Duration>,
        paths: &'a Paths,
        writer: &'a StoreWriter,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let in_memory = std::env::var_os("TMPDIR").is_none() && room(IN_MEMORY.as_ref()) >= Some(ROOM_IN_MEMORY);
        let parents: Vec<PathBuf> =
            in_memory.then(|| IN_MEMORY.into()).into_iter().chain([std::env::temp_dir()]).collect();
        let scratch = Scratch::new_in(&parents[0]).or_else(|_| Scratch::new_in(&std::env::temp_dir()));
        let scratch = scratch.map_err(|error| Error::new(error).cure("Set TMPDIR to a folder that you may write in."));
        paths.remember(writer.fact()?.unwrap_or_default());
        let hook = (settings.opened || settings.calls).then(|| Hook::install(&parents, settings.calls)).flatten();
        let began = SystemTime::now();
        Ok(Self {
            settings,
            paths,
            progress,
            timeout,
            surroundings: Surroundings::new(paths, writer.catalogue(), began),
            loading: Loading::default(),
            catalogue: writer.catalogue(),
            readers: Readers::new(paths, writer.catalogue(), progress),
            scratch: scratch.in_file(std::env::temp_dir())?,
            servers: hook.as_ref().map(|hook| Servers::running_in(paths.root(), hook)).unwrap_or_default(),
            leftovers: Mutex::new(Leftovers::load(paths.root(), began)),
            llvm_tools: OnceLock::new(),
            late_doubts: Mutex::default(),
            hook,
            began,
            baseline: Mutex::new(writer.fact()?.unwrap_or_default()),
            folders: AtomicUsize::new(0),
            gdb: OnceLock::new(),
            is_repeating: false,
            warned: Mutex::default(),
        })
    }

    /// The objects and files that the tests so far rest on.
    pub(crate) fn baseline(&self) -> MutexGuard<'_, Baseline> {
        lock(&self.baseline)
    }

    pub(crate) fn root(&self) -> &Path {
        self.paths.root()
    }

    /// Whether the hook is to record, and can see, what tests do with the project's files.
    pub(crate) fn watches_files(&self) -> bool {
        self.settings.opened && !hides_folder(self.root())
    }

    pub(super) fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Casts doubt on tests, whether or not they are stored already.
    pub(crate) fn doubt(&self, tests: Vec<String>, reason: Flaw) {
        lock(&self.late_doubts).extend(tests.into_iter().map(|test| (test, reason.clone())));
    }

    /// A runner has failed although none of these tests did, as for a hook or a stray error. Any of them may be to blame.
    pub(crate) fn run_failed(&self, runner: &'static str, tests: Vec<String>, finished: &Finished) {
        if self.is_repeating {
            return;
        }
        let said = last_lines(&String::from_utf8_lossy(&finished.printed()));
        self.warn_once(runner, &format!("{runner} {} although no test failed:{said}", finished.exit));
        self.doubt(tests, Flaw::RunFailed);
    }

    /// From now on tests run only to be compared, each for at most this long.
    pub(crate) fn repeat_within(&mut self, limit: Duration) {
        self.timeout = Some(self.timeout.map_or(limit, |own| own.min(limit)));
        self.is_repeating = true;
    }

    /// Once no test is running, adds what the tests have shown about each other.
    pub(crate) fn settle(&self, writer: &StoreWriter) -> Result<()> {
        for (test, reason) in std::mem::take(&mut *lock(&self.late_doubts)) {
            if writer.contains(&test) {
                writer.add(Observation { doubts: vec![reason.on_all()], ..Observation::named(test) })?;
            }
        }
        self.loading.share_unrepeated(writer)?;
        lock(&self.leftovers).save()
    }

    /// No folder is used twice, so what an escaped daemon writes late never counts for another test.
    pub(crate) fn new_folder(&self) -> Result<PathBuf> {
        let folder = self.scratch.path().join(self.folders.fetch_add(1, Ordering::Relaxed).to_string());
        std::fs::create_dir(&folder).in_file(&folder)?;
        Ok(folder)
    }

    /// A program on a full disk loses its coverage without a word.
    pub(super) fn check_room(&self) -> Result<()> {
        if room(self.scratch.path()).is_some_and(|room| room < LEAST_ROOM) {
            return Err(Error::new("the disk that takes each test's coverage is full")
                .in_file(self.scratch.path().parent().unwrap_or(self.root()))
                .cure("Free some space, or set TMPDIR to another folder, and run the command again."));
        }
        Ok(())
    }

    pub(super) fn check_gdb(&self) -> Result<()> {
        self.gdb.get_or_init(gdb::check).clone()?;
        let message = "recording calls through gdb, which is thousands of times slower than the hook. Build all \
                       measured code with -finstrument-functions, link it dynamically, and let tests keep LD_PRELOAD.";
        self.warn_once("gdb", message);
        Ok(())
    }

    pub(crate) fn warn_once(&self, subject: &'static str, message: &str) {
        if lock(&self.warned).insert(subject) {
            self.progress.warn(message);
        }
    }
}

fn room(folder: &Path) -> Option<u64> {
    // Some file systems report no size at all.
    statvfs(folder).ok().filter(|disk| disk.f_blocks > 0).map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}
