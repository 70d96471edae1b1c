//! The coverage of a shorter suite beside that of the whole, and exactly what it loses.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;
use suitecut_core::matrix::Matrix;
use suitecut_core::model::Kind;
use suitecut_core::store::{Store, TestId};

use crate::summary::Summary;
use crate::words::{counted, number};

/// The keys `coverage`, `lost` and `lost_points` of the JSON output, each by criterion, and `lost_noise`.
#[derive(Default, Serialize)]
pub(crate) struct Loss {
    coverage: BTreeMap<&'static str, Coverage>,
    lost: BTreeMap<&'static str, u64>,
    lost_points: BTreeMap<&'static str, Vec<String>>,
    /// Points that are masked as noise, and that only dropped tests ran.
    lost_noise: Vec<String>,
}

#[derive(Serialize)]
struct Coverage {
    before: u64,
    after: u64,
}

impl Loss {
    pub(crate) fn of(store: &Store, matrix: &Matrix, kept: impl IntoIterator<Item = TestId>) -> Result<Self> {
        let kept = Vec::from_iter(kept);
        let covered = matrix.covered(kept.iter().copied());
        let missed = (0..covered.len()).filter(|&column| !covered[column]).flat_map(|column| matrix.points_of(column));
        let mut loss = Self::default();
        let full = matrix.full_coverage();
        for kind in matrix.criteria().kinds() {
            let points = store.points(kind)?;
            let mut ids: Vec<u32> = missed.clone().filter(|point| point.0 == kind).map(|point| point.1).collect();
            ids.sort_unstable_by_key(|&id| {
                let point = &points[id as usize];
                (point.file.map(|file| store.file_path(file)), point.line, &point.name)
            });
            let before = full[kind];
            let lost = ids.len() as u64;
            let described = ids.into_iter().map(|id| store.describe(kind, id)).collect::<Result<_, _>>()?;
            loss.coverage.insert(kind.name(), Coverage { before, after: before - lost });
            loss.lost.insert(kind.name(), lost);
            loss.lost_points.insert(kind.name(), described);
            for id in store.noise_outside(kind, &kept)? {
                loss.lost_noise.push(store.describe(kind, id)?);
            }
        }
        loss.lost_noise.sort_unstable();
        Ok(loss)
    }

    /// The lost points of one kind, as people read them.
    pub(crate) fn points(&self, kind: Kind) -> &[String] {
        self.lost_points.get(kind.name()).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lost.values().all(|&lost| lost == 0)
    }

    pub(crate) fn describe(&self, summary: &mut Summary) {
        let row = |kind: Kind| {
            let Coverage { before, after } = *self.coverage.get(kind.name())?;
            let lost = summary.few(self.lost_points[kind.name()].iter().map(String::as_str));
            Some([kind.plural().to_owned(), number(before), number(after), number(before - after), lost])
        };
        let rows: Vec<_> = Kind::ALL.into_iter().filter_map(row).collect();
        if rows.is_empty() {
            return;
        }
        summary.heading(match self.lost.values().sum::<u64>() {
            0 if self.lost_noise.is_empty() => "No coverage is lost".to_owned(),
            0 => "No coverage is lost, but for points that are masked as noise".to_owned(),
            lost => format!("Coverage is lost: {}", counted(lost, "point")),
        });
        summary.table(&["", ">before", ">after", ">lost", ""], rows);
        if !self.lost_noise.is_empty() {
            let points = summary.few(self.lost_noise.iter().map(String::as_str));
            summary.line(format!("Masked as noise, and run by no kept test: {points}."));
            summary.line("If they matter, keep a test that `suitecut why FILE:LINE` names.");
        }
    }
}
