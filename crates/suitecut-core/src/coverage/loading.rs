//! What a file of tests makes other code do while it is loaded.
//!
//! Where all tests share a process, every file is loaded before the first test. A cache that is filled then serves the
//! tests of other files in any order, so a second order does not show it.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::Result;
use crate::locking::lock;
use crate::model::{Catalogue, Kind, PointSet, Profile};
use crate::store::StoreWriter;

/// By each file of tests, the lines of other files that ran while it was loaded.
#[derive(Default)]
pub(crate) struct Loading(Mutex<HashMap<String, PointSet>>);

impl Loading {
    /// `file` is spelled as its tests do.
    pub(crate) fn add(&self, file: &str, profile: &Profile, catalogue: &Catalogue) {
        let (Some(lines), own) = (&profile[Kind::Line], catalogue.file(file)) else { return };
        let foreign = catalogue.with_points(Kind::Line, |points| {
            PointSet::from_iter(lines.points.iter().filter(|&id| points[id as usize].file != Some(own)))
        });
        *lock(&self.0).entry(file.into()).or_default() |= foreign;
    }

    pub(crate) fn lines(&self) -> PointSet {
        lock(&self.0).values().fold(PointSet::new(), |all, lines| all | lines)
    }

    /// Marks as shared each such line that no test of another file runs again. It may have run once for all.
    pub(super) fn share_unrepeated(&self, writer: &StoreWriter) -> Result<()> {
        let mut unrepeated = self.lines();
        let (by_file, none) = (lock(&self.0), PointSet::new());
        // A line that the loading of every file runs counts for all tests already.
        let mut concerns_others = PointSet::new();
        for test in writer.tests() {
            if unrepeated.is_empty() {
                break;
            }
            let foreign = &unrepeated - test.file.as_deref().and_then(|file| by_file.get(file)).unwrap_or(&none);
            if let Some(hits) = writer.hits(&test.name, Kind::Line)? {
                unrepeated -= &foreign & hits.points;
            }
            concerns_others |= foreign;
        }
        (unrepeated & concerns_others).iter().for_each(|id| writer.catalogue().mark_shared(Kind::Line, id));
        Ok(())
    }
}
