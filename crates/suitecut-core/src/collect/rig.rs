//! What the threads of one `collect` share, and the checkpoints that let it resume.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError, RwLock};
use std::time::{Duration, SystemTime};

use rustix::fs::statvfs;

use super::baseline::Baseline;
use super::counters::Counters;
use super::hook::Hook;
use super::process::watchdog::Scratch;
use super::{Recipe, gdb, lock};
use crate::formats::Readers;
use crate::model::{Kind, Observation, Outcome};
use crate::paths::{Elsewhere, Paths};
use crate::progress::Progress;
use crate::store::StoreWriter;
use crate::{Error, InFile, Result};

/// A folder in memory, where each test's few small files cost least.
const IN_MEMORY: &str = "/dev/shm";
/// Containers give that folder as little as 64 MiB.
const ROOM_IN_MEMORY: u64 = 1 << 30;
/// With less room than this, a test's files may have been cut short.
const LEAST_ROOM: u64 = 4 << 20;
/// After this many passes without any coverage, the build probably lacks it.
const SUSPICIOUS_PASSES: usize = 25;

pub(super) const ELSEWHERE_KEY: &str = "elsewhere";

pub(super) struct Rig<'a> {
    pub(super) recipe: &'a Recipe,
    pub(super) timeout: Option<Duration>,
    pub(super) writer: &'a StoreWriter,
    pub(super) progress: &'a dyn Progress,
    pub(super) readers: Readers<'a>,
    pub(super) counters: Counters,
    pub(super) hook: Option<Hook>,
    pub(super) scratch: Scratch,
    pub(super) began: SystemTime,
    paths: &'a Paths,
    saved: Mutex<Saved>,
    /// Held to add a test, and alone for a checkpoint: no test is saved without its part of the baseline.
    saving: RwLock<()>,
    unsaved: AtomicBool,
    /// How many tests passed without coverage, until one has some.
    bare_passes: Mutex<Option<usize>>,
    folders: AtomicUsize,
    gdb: OnceLock<Result<()>>,
    warned: Mutex<HashSet<&'static str>>,
}

struct Saved {
    baseline: Baseline,
    /// How many of the catalogue's files the baseline has seen.
    files: usize,
    grown: bool,
}

impl<'a> Rig<'a> {
    pub(super) fn new(
        recipe: &'a Recipe,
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
        paths.remember(writer.meta::<Elsewhere>(ELSEWHERE_KEY)?.unwrap_or_default());
        let saved = Saved { baseline: writer.meta(Baseline::KEY)?.unwrap_or_default(), files: 0, grown: false };
        Ok(Self {
            recipe,
            timeout,
            writer,
            progress,
            readers: Readers::new(paths, writer.catalogue(), progress),
            counters: Counters::default(),
            scratch: scratch.in_file(std::env::temp_dir())?,
            hook: (recipe.opened || recipe.calls).then(|| Hook::install(&parents, recipe.calls)).flatten(),
            paths,
            began: SystemTime::now(),
            saved: Mutex::new(saved),
            saving: RwLock::default(),
            unsaved: AtomicBool::new(false),
            bare_passes: Mutex::new((writer.test_count() == 0).then_some(0)),
            folders: AtomicUsize::new(0),
            gdb: OnceLock::new(),
            warned: Mutex::default(),
        })
    }

    pub(super) fn root(&self) -> &Path {
        self.paths.root()
    }

    /// No folder is used twice, so what an escaped daemon writes late never counts for another test.
    pub(super) fn new_folder(&self) -> Result<PathBuf> {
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

    pub(super) fn warn_once(&self, subject: &'static str, message: &str) {
        if lock(&self.warned).insert(subject) {
            self.progress.warn(message);
        }
    }

    pub(super) fn rely_on_object(&self, gcno: &Path) {
        let mut saved = lock(&self.saved);
        saved.baseline.add_object(self.root(), gcno, self.began);
        saved.grown = true;
    }

    pub(super) fn note_outdated(&self, source: String) {
        let mut saved = lock(&self.saved);
        saved.grown |= saved.baseline.outdated.insert(source);
    }

    pub(super) fn add(&self, observation: Observation) -> Result<()> {
        self.watch_for_coverage(&observation);
        let _adding = self.saving.read().unwrap_or_else(PoisonError::into_inner);
        self.writer.replace(observation)?;
        self.unsaved.store(true, Ordering::Relaxed);
        self.progress.advance(1);
        Ok(())
    }

    fn watch_for_coverage(&self, observation: &Observation) {
        let mut passes = lock(&self.bare_passes);
        let passed = usize::from(observation.outcome == Outcome::Passed);
        *passes = passes.filter(|_| observation.profile[Kind::Line].is_none()).map(|passes| passes + passed);
        if *passes == Some(SUSPICIOUS_PASSES) {
            self.warn_once("bare", "no test has written any coverage so far. Is the build instrumented?");
        }
    }

    /// Makes the tests so far outlive the process.
    pub(super) fn checkpoint(&self) -> Result<()> {
        let _alone = self.saving.write().unwrap_or_else(PoisonError::into_inner);
        if !self.unsaved.swap(false, Ordering::Relaxed) {
            return Ok(());
        }
        self.save_baseline()?;
        self.writer.checkpoint()
    }

    /// Extends the baseline to every file that the tests have reached.
    pub(super) fn save_baseline(&self) -> Result<()> {
        let (mut saved, paths) = (lock(&self.saved), self.writer.catalogue().paths());
        let seen = std::mem::replace(&mut saved.files, paths.len());
        paths[seen..].iter().for_each(|path| saved.baseline.add_file(self.root(), path, self.began));
        if std::mem::take(&mut saved.grown) || seen < paths.len() {
            self.writer.set_meta(Baseline::KEY, &saved.baseline)?;
            self.writer.set_meta(ELSEWHERE_KEY, &self.paths.elsewhere())?;
        }
        Ok(())
    }
}

fn room(folder: &Path) -> Option<u64> {
    // Some file systems report no size at all.
    statvfs(folder).ok().filter(|disk| disk.f_blocks > 0).map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}
