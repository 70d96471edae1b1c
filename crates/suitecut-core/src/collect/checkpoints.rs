//! Takes the measured tests into the store, with the checkpoints that let an interrupted run resume.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, RwLock};

use crate::Result;
use crate::coverage::Instruments;
use crate::locking::lock;
use crate::model::{Kind, Observation, Outcome};
use crate::store::StoreWriter;

/// After this many passes without any coverage, the build probably lacks it.
const SUSPICIOUS_PASSES: usize = 25;

pub(super) struct Checkpoints<'a> {
    writer: &'a StoreWriter,
    instruments: &'a Instruments<'a>,
    saved: Mutex<BaselineSize>,
    /// Held to add a test, and alone for a checkpoint: no test is saved without its part of the baseline.
    saving: RwLock<()>,
    unsaved: AtomicBool,
    /// How many tests passed without coverage, until one has some.
    bare_passes: Mutex<Option<usize>>,
}

/// A baseline only grows, so its size says whether it must be saved again.
#[derive(Default, PartialEq)]
struct BaselineSize {
    /// How many of the catalogue's files it has seen.
    files: usize,
    objects: usize,
    outdated: usize,
}

impl<'a> Checkpoints<'a> {
    pub(super) fn new(writer: &'a StoreWriter, instruments: &'a Instruments<'a>) -> Self {
        Self {
            writer,
            instruments,
            saved: Mutex::default(),
            saving: RwLock::default(),
            unsaved: AtomicBool::new(false),
            bare_passes: Mutex::new((writer.test_count() == 0).then_some(0)),
        }
    }

    pub(super) fn add(&self, observation: Observation) -> Result<()> {
        self.watch_for_coverage(&observation);
        let _adding = self.saving.read().unwrap_or_else(PoisonError::into_inner);
        self.writer.replace(observation)?;
        self.unsaved.store(true, Ordering::Relaxed);
        self.instruments.progress.advance(1);
        Ok(())
    }

    fn watch_for_coverage(&self, observation: &Observation) {
        let mut passes = lock(&self.bare_passes);
        let passed = usize::from(observation.outcome == Outcome::Passed);
        *passes = passes.filter(|_| observation.profile[Kind::Line].is_none()).map(|passes| passes + passed);
        if *passes == Some(SUSPICIOUS_PASSES) {
            self.instruments.warn_once("bare", "no test has written any coverage so far. Is the build instrumented?");
        }
    }

    /// Makes the tests so far outlive the process.
    pub(super) fn save(&self) -> Result<()> {
        let _alone = self.saving.write().unwrap_or_else(PoisonError::into_inner);
        if !self.unsaved.swap(false, Ordering::Relaxed) {
            return Ok(());
        }
        self.save_baseline()?;
        self.writer.checkpoint()
    }

    /// Extends the baseline to every file that the tests have reached.
    pub(super) fn save_baseline(&self) -> Result<()> {
        let mut saved = lock(&self.saved);
        let mut baseline = self.instruments.baseline();
        let paths = self.writer.catalogue().paths();
        for path in &paths[saved.files..] {
            baseline.add_file(self.instruments.root(), path, self.instruments.began);
        }
        let size =
            BaselineSize { files: paths.len(), objects: baseline.objects.len(), outdated: baseline.outdated.len() };
        if size != *saved {
            self.writer.set_fact(&*baseline)?;
            self.writer.set_fact(&self.instruments.paths.elsewhere())?;
            *saved = size;
        }
        Ok(())
    }
}
