//! Carrying tests from one store into another, whose points have other ids.

use super::{Store, StoreWriter, TestId};
use crate::Result;
use crate::model::{FileId, Kind, Observation, PerKind, Point, Recorder};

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
        let files: Vec<FileId> = from.files().iter().map(|file| to.catalogue().file(&file.path)).collect();
        Self::moving(from, to, |_, point| {
            Some(Point { file: point.file.map(|file| files[file.index()]), ..point.clone() })
        })
    }

    /// Carries each point to where `destination` puts it, with a `file` of the writer's catalogue, or leaves it behind.
    pub(crate) fn moving(
        from: &'a Store,
        to: &'a StoreWriter,
        mut destination: impl FnMut(Kind, &Point) -> Option<Point>,
    ) -> Result<Self> {
        let mut ids = PerKind::default();
        for kind in Kind::ALL {
            let placed = from.points(kind)?.iter().map(|point| destination(kind, point));
            ids[kind] = placed.map(|point| point.map(|point| to.catalogue().adopt(kind, &point))).collect();
        }
        Ok(Self { from, to, ids })
    }

    /// A test in the writer's ids, ready for [`StoreWriter::add`]. `recorder` is on the writer's catalogue.
    pub(crate) fn observation(&self, test: TestId, recorder: &mut Recorder) -> Result<Observation> {
        let mut observation = self.from.observation(test)?;
        for kind in Kind::ALL {
            let Some(hits) = &observation.profile[kind] else { continue };
            recorder.measure(kind);
            if hits.counts.is_none() {
                recorder.forget_counts(kind);
            }
            observation.noise[kind] =
                observation.noise[kind].iter().filter_map(|old| self.ids[kind][old as usize]).collect();
            for (old, count) in hits.iter() {
                if let Some(new) = self.ids[kind][old as usize] {
                    recorder.hit(kind, new, count);
                }
            }
        }
        observation.profile = recorder.finish();
        Ok(observation)
    }

    /// Carries the bytes or the digest of every file, under the same path.
    pub(crate) fn copy_sources(&self) -> Result<()> {
        for (id, file) in (0..).map(FileId).zip(self.from.files()) {
            match (self.from.source(id)?, file.digest) {
                (Some(bytes), _) => self.to.add_source(&file.path, &bytes)?,
                (None, Some(digest)) => self.to.add_source_digest(&file.path, digest)?,
                (None, None) => {}
            }
        }
        Ok(())
    }
}
