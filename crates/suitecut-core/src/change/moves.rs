//! Where the points of a store lie in the new version of the project.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::kills;
use crate::Result;
use crate::coverage::test_code::WHOLE_FILE;
use crate::ecosystem::languages;
use crate::model::{FileId, Kind, Point, PointSet};
use crate::source::diff::FileChange;
use crate::store::Store;
use crate::syntax::Outline;
use crate::syntax::edits::Comparison;

/// What became of a changed file.
struct Move<'a> {
    /// `None` if it was deleted.
    path: Option<&'a str>,
    /// `None` if its content is the same.
    lines: Option<HashMap<u32, u32>>,
    /// The old lines of the definitions that were edited.
    edited: Vec<RangeInclusive<u32>>,
}

impl<'a> Move<'a> {
    fn of(change: &'a FileChange) -> Self {
        let compare = || {
            let old = change.old.as_ref()?.bytes.as_ref()?;
            let new = change.new.as_ref()?.bytes.as_ref()?;
            let language = languages()
                .of_text(change.path(), &[old, new])
                .filter(|it| (it.has_plain_lines)(old) && (it.has_plain_lines)(new))?;
            let [old, new] = [old, new].map(|text| Outline::new(language, text));
            let comparison = Comparison::new(&old, &new);
            Some((comparison.moved_lines(), kills::edited_definitions(&comparison)))
        };
        let path = change.new.as_ref().map(|it| &*it.path);
        if change.old.as_ref().map(|it| it.digest) == change.new.as_ref().map(|it| it.digest) {
            return Self { path, lines: None, edited: Vec::new() };
        }
        let is_code = languages().of(change.path()).is_some();
        let (lines, edited) =
            compare().unwrap_or_else(|| (HashMap::new(), Vec::from_iter(is_code.then_some(WHOLE_FILE))));
        Self { path, lines: Some(lines), edited }
    }
}

pub(super) struct Moves<'a>(HashMap<FileId, Move<'a>>);

impl<'a> Moves<'a> {
    pub(super) fn of(changes: &'a [FileChange]) -> Self {
        Self(changes.par_iter().filter_map(|change| Some((change.old.as_ref()?.file, Move::of(change)))).collect())
    }

    /// The old lines of the definitions that were edited in each file.
    pub(super) fn edited(&self) -> HashMap<FileId, &[RangeInclusive<u32>]> {
        self.0.iter().map(|(&file, moved)| (file, &moved.edited[..])).collect()
    }

    /// The tests that have a point which lies nowhere in the new version.
    pub(super) fn stranded(&self, old: &'a Store) -> Result<PointSet> {
        let mut stranded = PointSet::new();
        for kind in [Kind::Line, Kind::Branch, Kind::Opened] {
            let points = (0..).zip(old.points(kind)?);
            let lost: PointSet =
                points.filter(|(_, point)| self.now(old, kind, point).is_none()).map(|it| it.0).collect();
            if !lost.is_empty() {
                let hit = old.map_tests(kind, |set| !set.is_disjoint(&lost))?;
                stranded.extend((0..).zip(hit).filter(|it| it.1 == Some(true)).map(|it| it.0));
            }
        }
        Ok(stranded)
    }

    /// Where a point lies in the new version, if it still does.
    pub(super) fn now(&self, old: &'a Store, kind: Kind, point: &Point) -> Option<(Option<&'a str>, Point)> {
        let Some(moved) = point.file.and_then(|file| self.0.get(&file)) else {
            return Some((point.file.map(|file| old.file_path(file)), point.clone()));
        };
        let renumber = |line| match &moved.lines {
            Some(lines) if line > 0 => lines.get(&line).copied(),
            _ => Some(line),
        };
        let line = match kind {
            // A function is known by its name, so it outlives a new layout of its head.
            Kind::Function => renumber(point.line).or_else(|| (point.line..=point.end_line).find_map(renumber))?,
            _ => renumber(point.line)?,
        };
        Some((Some(moved.path?), Point { line, end_line: renumber(point.end_line).unwrap_or(0), ..point.clone() }))
    }
}
