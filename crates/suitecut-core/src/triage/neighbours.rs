//! Which earlier tests are likeliest to have spoiled one: those that the change touches, lie near it, or use the same rare names.

use std::collections::{HashMap, HashSet};

use super::bench::TestNo;
use super::clues::Clues;
use super::report::Report;
use crate::Result;
use crate::model::{FileId, Kind, PointSet};
use crate::source::diff::lines;
use crate::store::{Store, TestId};
use crate::syntax::words;

/// A name on more lines than this says nothing.
const MOST_LINES: u64 = 50;

/// The tests that ran before `victim`, each with a weight.
pub(super) fn weigh(store: &Store, report: &Report, clues: &Clues, victim: TestNo) -> Result<Vec<(TestNo, f64)>> {
    let earlier = report.before(victim);
    let shared = report.ids[victim].map(|id| shared_names(store, id)).transpose()?.unwrap_or_default();
    let home = |test| report.name(test).rsplit_once("::").map(|(home, _)| home);
    let neighbours = earlier.iter().filter(|&&test| home(test) == home(victim)).count() as f64;
    let touched = clues.touched.range(..victim).count() as f64;
    let weight = |test: TestNo| {
        let by_names = report.ids[test].and_then(|id| shared.get(id as usize).copied()).unwrap_or(0.0);
        let by_change = if clues.touched.contains(&test) { 2.0 / touched } else { 0.0 };
        let by_home = if home(test) == home(victim) { 0.5 / neighbours } else { 0.0 };
        0.3 / earlier.len() as f64 + by_home + by_names + by_change
    };
    Ok(earlier.iter().map(|&test| (test, weight(test))).collect())
}

/// For each test, how much it shares with `victim` of the names on the lines that they run. The sum is 1 at most.
fn shared_names(store: &Store, victim: TestId) -> Result<Vec<f64>> {
    let own = store.set(victim, Kind::Line)?.unwrap_or_default();
    let points = store.points(Kind::Line)?;
    let mut texts = HashMap::new();
    for file in points.iter().filter_map(|point| point.file).collect::<HashSet<FileId>>() {
        texts.insert(file, store.source(file)?.unwrap_or_default());
    }
    let texts: HashMap<_, Vec<&[u8]>> = texts.iter().map(|(file, text)| (*file, lines(text).collect())).collect();
    let mut holders: HashMap<&str, PointSet> = HashMap::new();
    for (id, point) in (0..).zip(points) {
        let line = point.file.and_then(|file| texts[&file].get((point.line as usize).checked_sub(1)?));
        line.into_iter().flat_map(|line| words(line)).for_each(|word| _ = holders.entry(word).or_default().insert(id));
    }
    let telling = Vec::from_iter(holders.into_values().filter(|it| it.len() <= MOST_LINES && !it.is_disjoint(&own)));
    let uses = store.map_tests(Kind::Line, |set| {
        PointSet::from_iter((0..).zip(&telling).filter(|(_, lines)| !lines.is_disjoint(&set)).map(|(name, _)| name))
    })?;
    let mut users = vec![0.0; telling.len()];
    uses.iter().flatten().flatten().for_each(|name| users[name as usize] += 1.0);
    let score = |names: &Option<PointSet>| names.iter().flatten().map(|name| f64::powi(users[name as usize], -2)).sum();
    let mut scores: Vec<f64> = uses.iter().map(score).collect();
    scores[victim as usize] = 0.0;
    let sum = scores.iter().sum::<f64>().max(0.1);
    Ok(scores.into_iter().map(|score| score / sum).collect())
}
