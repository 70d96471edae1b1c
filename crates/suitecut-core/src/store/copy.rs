//! Carrying tests from one store into another, whose points have other ids.

use std::path::Path;

use rayon::prelude::*;

use super::entries::{SourceFile, TestId};
use super::facts::{Fact, Share, Withheld};
use super::migration::NESTED_STORES;
use super::reader::Store;
use super::secrets;
use super::writer::StoreWriter;
use crate::Result;
use crate::config::suites::full_name;
use crate::model::{FileId, Hits, Kind, Observation, PerKind, Point, PointSet, Recorder};
use crate::progress::Progress;

/// Translates the tests of a store into the ids of a writer.
pub struct Copier<'a> {
    from: &'a Store,
    to: &'a StoreWriter,
    /// The new id of each old point, unless it was left behind.
    ids: PerKind<Vec<Option<u32>>>,
}

impl<'a> Copier<'a> {
    /// Carries every point as it is.
    pub fn new(from: &'a Store, to: &'a StoreWriter) -> Result<Self> {
        let files = file_ids(from, to);
        Self::moving(from, to, |_, point| Some(moved(point, &files)))
    }

    fn without_mutants(from: &'a Store, to: &'a StoreWriter) -> Result<Self> {
        let files = file_ids(from, to);
        Self::moving(from, to, |kind, point| (kind != Kind::Mutant).then(|| moved(point, &files)))
    }

    /// Carries each point to where `destination` puts it, with a `file` of the writer's catalogue, or leaves it behind.
    pub(crate) fn moving(
        from: &'a Store,
        to: &'a StoreWriter,
        mut destination: impl FnMut(Kind, &Point) -> Option<Point>,
    ) -> Result<Self> {
        let is_private = |file: &SourceFile| Ok(from.may_hold_secrets() && from.is_withheld(&file.path)?);
        let is_private: Vec<bool> = from.files().iter().map(is_private).collect::<Result<_>>()?;
        // The mutants of an earlier release quote any source.
        let mut destination = |kind, point: &Point| {
            let quotes_private = kind == Kind::Mutant && point.file.is_some_and(|file| is_private[file.index()]);
            if quotes_private { None } else { destination(kind, point) }
        };
        let mut ids = PerKind::default();
        for kind in Kind::ALL {
            // A blank point is one of another suite.
            let placed = from
                .points(kind)?
                .iter()
                .map(|point| (*point != Point::default()).then(|| destination(kind, point)).flatten());
            ids[kind] = placed.map(|point| point.map(|point| to.catalogue().adopt(kind, &point))).collect();
        }
        Ok(Self { from, to, ids })
    }

    /// A test in the writer's ids, ready for [`StoreWriter::add`]. `recorder` is on the writer's catalogue.
    pub(crate) fn observation(&self, test: TestId, recorder: &mut Recorder) -> Result<Observation> {
        let mut observation = self.from.observation(test)?;
        // Nobody knows any more which variables and files those tests had.
        observation.outputs.iter_mut().filter(|_| self.from.may_hold_secrets()).for_each(secrets::withhold);
        for kind in Kind::ALL {
            let Some(hits) = &observation.profile[kind] else { continue };
            recorder.measure(kind);
            if hits.counts.is_none() {
                recorder.forget_counts(kind);
            }
            for points in [&mut observation.noise[kind], &mut observation.inherited[kind]] {
                *points = points.iter().filter_map(|old| self.id(kind, old)).collect();
            }
            for (old, count) in hits.iter() {
                if let Some(new) = self.id(kind, old) {
                    recorder.hit(kind, new, count);
                }
            }
        }
        observation.profile = recorder.finish();
        Ok(observation)
    }

    /// The writer's id of a point, unless it was left behind.
    pub(crate) fn id(&self, kind: Kind, old: u32) -> Option<u32> {
        self.ids[kind][old as usize]
    }

    /// One of a test's sets, in the writer's ids.
    pub(crate) fn set(&self, test: TestId, kind: Kind) -> Result<PointSet> {
        Ok(self.from.set(test, kind)?.iter().flatten().filter_map(|old| self.id(kind, old)).collect())
    }

    /// Carries the whole store: sources, facts, and each test as `amend` leaves it.
    pub(crate) fn copy_all(
        &self,
        progress: &dyn Progress,
        amend: impl Fn(TestId, &mut Observation) + Sync,
    ) -> Result<()> {
        self.copy_sources()?;
        self.copy_facts("")?;
        for (name, suite) in self.from.suites()?.iter().filter(|(name, _)| !name.is_empty()) {
            Copier::without_mutants(suite, self.to)?.copy_suite(name)?;
        }
        (0..self.from.tests().len() as TestId).into_par_iter().with_min_len(64).try_for_each_init(
            || Recorder::new(self.to.catalogue()),
            |recorder, test| {
                progress.check()?;
                let mut observation = self.observation(test, recorder)?;
                amend(test, &mut observation);
                self.to.add(observation)
            },
        )
    }

    /// Carries the sources and the facts of a store that becomes one of several suites, and notes its share.
    pub(super) fn copy_suite(&self, name: &str) -> Result<()> {
        self.copy_sources()?;
        self.copy_facts(name)?;
        let files = self.from.files().iter().map(|file| (self.to.catalogue().file(&file.path).0, file.digest));
        let mut share = Share { files: files.collect(), ..Share::default() };
        for kind in Kind::ALL.into_iter().filter(|&kind| kind != Kind::Mutant) {
            let points = self.ids[kind].iter().zip(self.from.points(kind)?);
            share.points.insert(
                kind.name().into(),
                points.filter_map(|(id, it)| Some(((*id)?, it.noisy, it.shared))).collect(),
            );
        }
        self.to.set_meta(&full_name(name, Share::KEY), &share)
    }

    /// Carries the store's own facts, and not those of its suites.
    fn copy_facts(&self, to_suite: &str) -> Result<()> {
        let is_own =
            |key: &&String| !key.contains(':') && !["complete", Share::KEY, NESTED_STORES].contains(&key.as_str());
        for key in self.from.meta_keys()?.iter().filter(is_own) {
            self.to.set_meta(&full_name(to_suite, key), &self.from.meta::<serde_json::Value>(key)?)?;
        }
        let withheld = self.from.withheld_sources()?;
        if withheld.0.is_empty() { Ok(()) } else { self.to.set_meta(&full_name(to_suite, Withheld::KEY), &withheld) }
    }

    /// Carries the bytes or the digest of every file, under the same path.
    fn copy_sources(&self) -> Result<()> {
        for (id, file) in (0..).map(FileId).zip(self.from.files()) {
            match (self.from.shareable_source(id)?, file.digest) {
                (Some(bytes), _) => self.to.add_source(&file.path, &bytes)?,
                (None, Some(digest)) => self.to.add_source_digest(&file.path, digest)?,
                (None, None) => {}
            }
        }
        Ok(())
    }
}

impl Store {
    /// Begins a copy at `to`, which may be this store's own path, with other mutants in the place of this store's. They
    /// lie in files of this store. `kills` has the indexes of those that each test kills, or `None` for a test that is
    /// newer than the mutants. The caller may set facts before it finishes the copy.
    pub fn with_mutants(
        &self,
        to: &Path,
        mutants: &[Point],
        kills: &[Option<PointSet>],
        progress: &dyn Progress,
    ) -> Result<StoreWriter> {
        let writer = StoreWriter::create(to)?;
        let copier = Copier::without_mutants(self, &writer)?;
        let files = file_ids(self, &writer);
        let ids: Vec<u32> =
            mutants.iter().map(|mutant| writer.catalogue().adopt(Kind::Mutant, &moved(mutant, &files))).collect();
        let hits =
            |killed: &PointSet| Hits { points: killed.iter().map(|index| ids[index as usize]).collect(), counts: None };
        copier.copy_all(progress, |test, observation| {
            observation.profile[Kind::Mutant] = kills[test as usize].as_ref().map(hits);
        })?;
        Ok(writer)
    }
}

fn file_ids(from: &Store, to: &StoreWriter) -> Vec<FileId> {
    from.files().iter().map(|file| to.catalogue().file(&file.path)).collect()
}

fn moved(point: &Point, files: &[FileId]) -> Point {
    Point { file: point.file.map(|file| files[file.index()]), ..point.clone() }
}
