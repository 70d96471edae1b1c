//! How likely each hunk is to make each test fail, before any is taken back.
//!
//! The figures only set the order of the trials. No cause is confirmed or ruled out by them.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::bench::{HunkSet, TestNo};
use super::classes::places;
use super::hunks::{Change, ChangedFile};
use super::report::Report;
use crate::Result;
use crate::coverage::test_code::may_hold_tests;
use crate::ecosystem::languages;
use crate::model::{FileId, Kind, Outcome, PointSet};
use crate::select::Sources;
use crate::source::diff::LineMap;
use crate::source::kinds::is_build_file;
use crate::store::{Store, TestId};
use crate::syntax::{ROOT, Role, words};

/// From this nearness on, a test counts as running a hunk.
pub(super) const NEAR: f64 = 0.02;
const FAR: f64 = 0.002;
/// For a test of which nothing was measured.
const UNKNOWN: f64 = 0.2;

/// All vectors are by hunk.
#[derive(Default)]
pub(super) struct Clues {
    /// For each failing test, how near it comes to each hunk, where 1 is for running its lines.
    pub(super) nearness: HashMap<TestNo, Vec<f64>>,
    /// How many passing tests run it.
    pub(super) passing: Vec<f64>,
    /// Less than 1 for a hunk that is seldom to blame.
    pub(super) bearing: Vec<f64>,
    /// The tests, failing or not, that are new or run changed lines.
    pub(super) touched: BTreeSet<TestNo>,
    /// The hunks that cannot be taken back.
    pub(super) fixed: HunkSet,
    /// For each new test, the hunks without which it may not exist.
    pub(super) defining: HashMap<TestNo, HunkSet>,
}

/// Where a hunk lies among the points of the store.
#[derive(Default)]
struct Footprint {
    /// Line points, each set with the nearness of a test that runs one. The nearest come first.
    rings: Vec<(PointSet, f64)>,
    /// The point for opening its file, if that is not measured code.
    opened: Option<u32>,
    otherwise: f64,
}

impl Clues {
    pub(super) fn gather(store: &Store, change: &Change, report: &Report, failing: &[TestNo]) -> Result<Self> {
        let sources = Sources::new(store, languages())?;
        let (mut footprints, mut bearing) = (Vec::new(), Vec::new());
        for own in Vec::from_iter(0..change.hunks.len()).chunk_by(|&a, &b| change.hunks[a].file == change.hunks[b].file)
        {
            let file = change.file_of(own[0]);
            let measured = MeasuredFile::find(&sources, file)?;
            let code = [0, 1].map(|side| lines_with_code(file, side));
            for hunk in own.iter().map(|&hunk| &change.hunks[hunk]) {
                footprints.push(match &measured {
                    Some(measured) => measured.footprint(hunk.new.start as u32, hunk.new.end as u32 + 1)?,
                    None => unmeasured(&sources, file),
                });
                let has_code = code
                    .iter()
                    .zip([&hunk.old, &hunk.new])
                    .any(|(code, lines)| code.as_ref().is_none_or(|code| code.range(lines.clone()).next().is_some()));
                let is_inert = !has_code && file.path == file.old_path;
                bearing.push(if is_inert {
                    0.001
                } else if may_hold_tests(&file.path) {
                    0.3
                } else {
                    1.0
                });
            }
        }

        let by_lines = store.map_tests(Kind::Line, |set| {
            let nearness = |it: &Footprint| {
                it.rings.iter().find(|ring| !ring.0.is_disjoint(&set)).map_or(it.otherwise, |ring| ring.1) as f32
            };
            (!set.is_empty()).then(|| footprints.iter().map(nearness).collect::<std::sync::Arc<[f32]>>())
        })?;
        let mut passing = vec![0.0; footprints.len()];
        for (_, id) in report.tests.iter().zip(&report.ids).filter(|(test, _)| test.outcome == Outcome::Passed) {
            let nearness = id.iter().flat_map(|&id| by_lines[id as usize].iter().flatten()).flat_map(|it| it.iter());
            passing.iter_mut().zip(nearness).for_each(|(sum, &nearness)| *sum += f64::from(nearness));
        }

        let fixed = (0..footprints.len()).filter(|&hunk| !change.file_of(hunk).is_known).collect();
        let runs_lines =
            |id: TestId| by_lines[id as usize].iter().flatten().any(|it| it.iter().any(|&near| near > 0.5));
        let touched = (0..report.ids.len()).filter(|&test| report.ids[test].is_none_or(runs_lines)).collect();
        let mut clues = Self { passing, bearing, touched, fixed, ..Self::default() };
        for &test in failing {
            let id = report.ids[test];
            let mut nearness = match id.and_then(|id| by_lines[id as usize].clone().flatten()) {
                Some(nearness) => nearness.iter().copied().map(f64::from).collect(),
                None => {
                    Vec::from_iter(footprints.iter().map(|it| if it.rings.is_empty() { it.otherwise } else { UNKNOWN }))
                }
            };
            let opened = id.map(|id| store.set(id, Kind::Opened)).transpose()?.flatten().unwrap_or_default();
            let named = places(&report.tests[test].message);
            for (hunk, nearness) in nearness.iter_mut().enumerate() {
                if footprints[hunk].opened.is_some_and(|point| opened.contains(point)) {
                    *nearness = 1.0;
                }
                *nearness = nearness.max(by_message(change, hunk, &named));
            }
            clues.nearness.insert(test, nearness);
            clues.defining.extend(id.is_none().then(|| (test, defining(change, report.name(test)))));
        }
        Ok(clues)
    }

    pub(super) fn runs_any(&self, test: TestNo, hunks: impl IntoIterator<Item = usize>) -> bool {
        hunks.into_iter().any(|hunk| self.nearness[&test][hunk] * self.bearing[hunk].min(1.0).sqrt() >= NEAR / 2.0)
    }

    /// For each hunk, how well it would explain the failures of `tests`: the square of Ochiai's coefficient, roughly.
    pub(super) fn suspicion(&self, tests: &[TestNo]) -> Vec<f64> {
        let of_hunk = |hunk: usize| {
            let failing: f64 = tests.iter().map(|test| self.nearness[test][hunk].min(1.0)).sum();
            let precision = failing / (failing + self.passing[hunk]);
            self.bearing[hunk] * (0.01 + precision * (failing / tests.len() as f64).sqrt())
        };
        (0..self.bearing.len()).map(of_hunk).collect()
    }

    /// Each hunk with its mean chance for these tests, likeliest first.
    pub(super) fn ranked(&self, tests: &[TestNo]) -> Vec<(usize, f64)> {
        let suspicion = self.suspicion(tests);
        let mut means = vec![0.0; suspicion.len()];
        for &test in tests {
            let chances = self.chances(test, &suspicion);
            means.iter_mut().zip(chances).for_each(|(mean, chance)| *mean += chance / tests.len() as f64);
        }
        means.into_iter().enumerate().sorted_by(|a, b| b.1.total_cmp(&a.1)).collect()
    }

    /// The chance of each hunk to be the cause of one test's failure. They add up to 1.
    pub(super) fn chances(&self, test: TestNo, suspicion: &[f64]) -> Vec<f64> {
        let weights =
            Vec::from_iter(self.nearness[&test].iter().zip(suspicion).map(|(near, suspicion)| near * suspicion));
        let sum: f64 = weights.iter().sum();
        weights.into_iter().map(|weight| weight / sum).collect()
    }
}

/// A changed file that has lines in the store.
struct MeasuredFile<'a> {
    sources: &'a Sources<'a>,
    id: FileId,
    /// From its measured text to the present one.
    map: LineMap,
    length: u32,
    functions: Vec<RangeInclusive<u32>>,
}

impl<'a> MeasuredFile<'a> {
    fn find(sources: &'a Sources<'a>, file: &ChangedFile) -> Result<Option<Self>> {
        let id = sources.id(&file.old_path).or(sources.id(&file.path)).filter(|&id| sources.is_measured(id));
        let Some((id, text)) = id.zip(id.map(|id| sources.store.source(id)).transpose()?.flatten()) else {
            return Ok(None);
        };
        let outline = sources.outline(id)?;
        let functions = outline.iter().flat_map(|it| it.functions().map(|unit| it[unit].lines.clone())).collect();
        let map = LineMap::new(&text, &file.lines[1].concat());
        Ok(Some(Self { sources, id, map, length: file.lines[1].len() as u32, functions }))
    }

    /// For the hunk between two lines of the present text.
    fn footprint(&self, above: u32, below: u32) -> Result<Footprint> {
        let above = (1..=above).rev().find_map(|line| self.map.old_line(line)).unwrap_or(0);
        let below = (below..=self.length).find_map(|line| self.map.old_line(line)).unwrap_or(u32::MAX);
        let lines = self.sources.lines(self.id);
        let points = |lines: &[(u32, u32)]| PointSet::from_iter(lines.iter().map(|line| line.1));
        let own = if below - above > 1 { lines.within(above + 1..=below - 1) } else { &[] };
        let function = self.functions.iter().find(|it| *it.start() <= above && below - 1 <= *it.end());
        let mut rings = vec![(points(own), 1.0)];
        let Some(function) = function.filter(|it| !lines.within((*it).clone()).is_empty()) else {
            // A constant, an import, a whole new function or the head of one can matter to any test.
            let begun = self.functions.iter().filter(|it| above < *it.start() && *it.start() < below);
            rings.push((begun.map(|it| points(lines.within(it.clone()))).fold(PointSet::new(), |a, b| a | b), 1.0));
            rings.push((points(lines.all()), 0.1));
            return Ok(Footprint { rings, opened: None, otherwise: NEAR });
        };
        let inside = lines.within(function.clone());
        if own.is_empty() {
            let next = inside.partition_point(|line| line.0 <= above);
            rings.push((points(&inside[next.saturating_sub(1)..inside.len().min(next + 1)]), 0.8));
        }
        rings.push((points(inside), if own.is_empty() { 0.2 } else { 0.03 }));
        let otherwise = if self.sources.is_any_shared(own)? { 0.1 } else { FAR };
        Ok(Footprint { rings, opened: None, otherwise })
    }
}

fn unmeasured(sources: &Sources, file: &ChangedFile) -> Footprint {
    let is_code = languages().is_code(&file.path) || is_build_file(&file.path);
    let uses = [&file.old_path, &file.path].into_iter().flat_map(|path| sources.uses(Kind::Opened, path));
    let opened = uses.map(|point| point.id).next();
    Footprint { rings: Vec::new(), opened, otherwise: if is_code { 0.1 } else { FAR } }
}

/// The lines of one version that hold more than comments and layout, from 0. `None` for a language that is not parsed.
fn lines_with_code(file: &ChangedFile, side: usize) -> Option<BTreeSet<usize>> {
    let outline = file.outline(side)?;
    let units = outline.within(ROOT).map(|unit| &outline[unit]).filter(|unit| unit.role() != Role::Docstring);
    let lines = units.flat_map(|unit| &unit.tokens).flat_map(|token| {
        let first = (token.line as usize).saturating_sub(1);
        first..=first + memchr::memchr_iter(b'\n', outline.text(token)).count()
    });
    Some(lines.collect())
}

/// A failure that names a line of the hunk, or one just after it, has come by there.
fn by_message(change: &Change, hunk: usize, named: &[(&str, u32)]) -> f64 {
    let (path, lines) = (&change.file_of(hunk).path, &change.hunks[hunk].new);
    let own = named.iter().filter(|(file, _)| file.ends_with(&**path) || path.ends_with(&format!("/{file}")));
    let nearness = |line: usize| match line.checked_sub(lines.start + 1) {
        Some(offset) if offset < lines.len() => 4.0,
        Some(offset) if offset < lines.len() + 5 => 1.5,
        _ => 0.0,
    };
    own.map(|&(_, line)| nearness(line as usize)).fold(0.0, f64::max)
}

fn defining(change: &Change, test: &str) -> HunkSet {
    let own_name = words(test.split('[').next().unwrap_or(test).as_bytes()).last();
    let names_it = |hunk| change.sides(hunk)[1].iter().flat_map(|line| words(line)).any(|word| Some(word) == own_name);
    (0..change.hunks.len()).filter(|&hunk| may_hold_tests(&change.file_of(hunk).path) || names_it(hunk)).collect()
}
