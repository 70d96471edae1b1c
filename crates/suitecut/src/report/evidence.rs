//! What some tests run, point by point: all that the script needs to show one test or to compare two.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use suitecut_core::analysis::minimize::Coverers;
use suitecut_core::model::{FileId, Kind, demangle};
use suitecut_core::store::TestId;

use super::findings::Findings;
use crate::markup::shown;

/// How many lines of source are kept on each side of a point.
const CONTEXT_LINES: u32 = 2;

#[derive(Serialize)]
pub(super) struct Evidence {
    /// In the order of their paths.
    files: Vec<String>,
    columns: Vec<Column>,
    /// Each holds the gaps between the places of its columns, which compress far better than the places do.
    rows: Vec<Vec<u32>>,
    profiles: BTreeMap<TestId, Profile>,
    #[serde(skip)]
    file_ids: Vec<FileId>,
}

/// Points that are run by the same tests.
#[derive(Serialize)]
struct Column {
    /// How many judged tests run it.
    tests: u32,
    /// How many kept tests do.
    kept: u32,
    points: Vec<Point>,
}

/// The kind, the place of the file, the line and the name.
#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Point(&'static str, Option<usize>, u32, String);

#[derive(Serialize)]
struct Profile {
    row: usize,
    /// The kept tests that together cover it.
    replacements: Vec<TestId>,
}

impl Evidence {
    /// `tests` must all be judged.
    pub(super) fn new(findings: &Findings, tests: &[TestId]) -> Result<Self> {
        let Findings { store, matrix, kept, .. } = findings;
        let rows = tests.iter().filter_map(|&test| matrix.row_of(test)).sorted_unstable().dedup().collect_vec();
        let covered = matrix.covered(tests.iter().copied());
        let used: Vec<u32> = (0..covered.len() as u32).filter(|&column| covered[column as usize]).collect();
        let file_ids = files_by_path(findings, &used)?;

        let kept_of = matrix.runners(kept.iter().copied());
        let column = |&column: &u32| {
            let column = column as usize;
            let points = matrix.points_of(column).iter().map(|&(kind, id)| Point::new(findings, &file_ids, kind, id));
            let mut points = points.collect::<Result<Vec<_>>>()?;
            points.sort_unstable();
            Ok(Column { tests: matrix.columns()[column].tests, kept: kept_of[column], points })
        };

        let coverers = Coverers::new(matrix, kept);
        let profile = |&test: &TestId| {
            let replacements = if findings.keeps(test) { Vec::new() } else { coverers.of(test) };
            let row = rows.binary_search(&matrix.row_of(test)?).ok()?;
            Some((test, Profile { row, replacements }))
        };
        Ok(Self {
            files: file_ids.iter().map(|&file| shown(store.file_path(file))).collect(),
            columns: used.par_iter().map(column).collect::<Result<_>>()?,
            rows: rows.par_iter().map(|&row| gaps(matrix.row(row), &used)).collect(),
            profiles: tests.par_iter().filter_map(profile).collect(),
            file_ids,
        })
    }

    /// For each file, its id and the lines that have a point.
    pub(super) fn lines(&self) -> Vec<(FileId, BTreeSet<u32>)> {
        let mut files: Vec<_> = self.file_ids.iter().map(|&file| (file, BTreeSet::new())).collect();
        for &Point(_, file, line, _) in self.columns.iter().flat_map(|column| &column.points) {
            if let Some(file) = file {
                files[file].1.insert(line);
            }
        }
        files
    }
}

impl Point {
    fn new(findings: &Findings, files: &[FileId], kind: Kind, id: u32) -> Result<Self> {
        let store = findings.store;
        let point = &store.points(kind)?[id as usize];
        let place = |file| files.partition_point(|&other| store.file_path(other) < store.file_path(file));
        let mutant = if kind == Kind::Mutant { findings.mutant_name(point)? } else { None };
        let name = mutant.map_or_else(|| demangle(&point.name), Into::into);
        Ok(Self(kind.name(), point.file.map(place), point.line, shown(&name)))
    }
}

/// A file's lines, of which only those near `wanted` keep their text: the page shows no others.
pub(super) fn excerpt(source: &[u8], wanted: &BTreeSet<u32>) -> Vec<String> {
    let is_near =
        |line: u32| wanted.range(line.saturating_sub(CONTEXT_LINES).max(1)..=line + CONTEXT_LINES).next().is_some();
    let text = String::from_utf8_lossy(source);
    (1..).zip(text.lines()).map(|(line, text)| if is_near(line) { text.to_owned() } else { String::new() }).collect()
}

fn files_by_path(findings: &Findings, columns: &[u32]) -> Result<Vec<FileId>> {
    let mut files = BTreeSet::new();
    for &(kind, id) in columns.iter().flat_map(|&column| findings.matrix.points_of(column as usize)) {
        files.extend(findings.store.points(kind)?[id as usize].file);
    }
    Ok(files.into_iter().sorted_unstable_by_key(|&file| findings.store.file_path(file)).collect())
}

fn gaps(row: &[u32], used: &[u32]) -> Vec<u32> {
    let places = row.iter().map(|column| used.partition_point(|other| other < column) as u32);
    places.scan(0, |last, place| Some(place - std::mem::replace(last, place))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_keeps_line_numbers_and_drops_distant_text() {
        let lines = excerpt(b"1\r\n2\n3\n4\n5\n6\n7\n", &BTreeSet::from([0, 4]));
        assert_eq!(lines, ["", "2", "3", "4", "5", "6", ""]);
    }
}
