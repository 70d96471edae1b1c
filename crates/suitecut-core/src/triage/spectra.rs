//! Ranks lines for the failures that no change explains.
//!
//! A line is suspect as far as failing tests run it and passing ones do not, by Ochiai's coefficient (Abreu, Zoeteweij and
//! van Gemund, 2007). Lines that always run together tie, and a mutant that mends the failing tests and breaks few others
//! tells them apart (Moon, Kim, Kim and Yoo, 2014).

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use itertools::Itertools;

use super::group::{Repair, Suspect};
use crate::Result;
use crate::config::Project;
use crate::coverage::test_code::may_hold_tests;
use crate::model::{FileId, Kind, Outcome, Point, PointSet};
use crate::mutate::{Conditions, Mending, Patient, try_mending};
use crate::progress::Progress;
use crate::source::diff::{LineMap, lines};
use crate::store::{Store, TestId};

const SHOWN_LINES: usize = 10;
/// Mutants are made on this many of the first lines of each group.
const REFINED_LINES: usize = 100;
const MOST_FAILING: usize = 20;
/// The sample of passing tests has between so many, and in between takes this long.
const PASSING: [usize; 2] = [20, 300];
const PASSING_SECONDS: f64 = 3.0;

pub(super) struct Spectra<'a> {
    store: &'a Store,
    /// Each passing test, with those of its lines that a failing one runs too.
    passing: Vec<(TestId, PointSet)>,
    /// Largest first.
    pub(super) groups: Vec<Ranking>,
}

/// Failing tests that run one suspect line.
pub(super) struct Ranking {
    pub(super) tests: Vec<TestId>,
    /// Likeliest first.
    lines: Vec<RankedLine>,
}

struct RankedLine {
    point: u32,
    failing: usize,
    score: f64,
    repair: Option<Repair>,
}

fn ochiai(failing_with: f64, failing: f64, passing_with: f64) -> f64 {
    failing_with / (failing * (failing_with + passing_with)).sqrt()
}

impl<'a> Spectra<'a> {
    /// A test of `failing` that runs no line of the product is in no group.
    pub(super) fn new(store: &'a Store, failing: &[TestId], has_failed: impl Fn(&str) -> bool) -> Result<Self> {
        let points = store.points(Kind::Line)?;
        let is_product = |it: &Point| !it.test_code && it.file.is_some_and(|it| !may_hold_tests(store.file_path(it)));
        let product: PointSet = (0..).zip(points).filter(|(_, point)| is_product(point)).map(|(id, _)| id).collect();
        let lines_of = |&test: &TestId| Ok((test, store.set(test, Kind::Line)?.unwrap_or_default() & &product));
        let mut left: Vec<(TestId, PointSet)> = failing.iter().map(lines_of).collect::<Result<_>>()?;
        left.retain(|(_, lines)| !lines.is_empty());
        let run = left.iter().fold(PointSet::new(), |all, (_, lines)| all | lines);
        let sets = (0..).zip(store.map_tests(Kind::Line, |set| set & &run)?);
        let has_passed = |id| store.test(id).outcome == Outcome::Passed && !has_failed(&store.test(id).name);
        let passing = Vec::from_iter(sets.filter_map(|(id, set)| Some((id, set?)).filter(|_| has_passed(id))));
        let passing_with = passing.iter().flat_map(|(_, lines)| lines).counts();

        let rank = |tests: &[(TestId, PointSet)]| {
            let line = |(point, failing): (u32, usize)| {
                let passing = passing_with.get(&point).copied().unwrap_or_default();
                RankedLine {
                    point,
                    failing,
                    score: ochiai(failing as f64, tests.len() as f64, passing as f64),
                    repair: None,
                }
            };
            let lines = tests.iter().flat_map(|(_, lines)| lines).counts().into_iter().map(line).collect();
            let mut ranking = Ranking { tests: tests.iter().map(|(test, _)| *test).collect(), lines };
            ranking.sort(store, points);
            ranking
        };
        let mut groups = Vec::new();
        while !left.is_empty() {
            // One fault is a simpler story than two, so a line that explains more tests may be half as suspect.
            let lines = rank(&left).lines;
            let widest = lines.iter().take_while(|it| it.score >= lines[0].score / 2.0).max_by_key(|it| it.failing);
            let point = widest.unwrap_or(&lines[0]).point;
            groups.push(rank(&Vec::from_iter(left.extract_if(.., |(_, lines)| lines.contains(point)))));
        }
        Ok(Self { store, passing, groups })
    }

    /// The project must be as the store has measured it.
    pub(super) fn refine(&mut self, project: &Project, conditions: &Conditions, progress: &dyn Progress) -> Result<()> {
        let (store, points) = (self.store, self.store.points(Kind::Line)?);
        let mut random = fastrand::Rng::with_seed(0);
        let by_rank = self.groups.iter().flat_map(|group| group.lines.iter().take(REFINED_LINES).enumerate());
        let suspect = Vec::from_iter(by_rank.sorted_by_key(|(rank, _)| *rank).map(|(_, line)| line.point).unique());
        let wanted = PointSet::from_iter(&suspect);
        let mut passing = Vec::from_iter(self.passing.iter().filter(|it| !it.1.is_disjoint(&wanted)).map(|it| it.0));
        let all_passing = passing.len() as f64;
        random.shuffle(&mut passing);
        let sums = passing.iter().scan(0.0, |sum, &test| {
            *sum += store.test(test).seconds.unwrap_or_default();
            Some(*sum)
        });
        passing.truncate(sums.take_while(|sum| *sum <= PASSING_SECONDS).count().clamp(PASSING[0], PASSING[1]));
        let samples = self.groups.iter().map(|it| random.choose_multiple(it.tests.iter().copied(), MOST_FAILING));
        let samples = Vec::from_iter(samples);

        let patient = Patient { lines: suspect, failing: samples.concat(), passing };
        let mendings = try_mending(project, store, &patient, conditions, progress)?;
        let by_line = mendings.iter().into_group_map_by(|mending| mending.line);
        for (group, sample) in self.groups.iter_mut().zip(&samples) {
            let failing = group.tests.len() as f64;
            let judge = |it: &&Mending| {
                let mends = it.mended.iter().filter(|test| sample.contains(test)).count();
                let score = ochiai(failing * mends as f64 / sample.len() as f64, failing, it.broken * all_passing);
                (mends > 0).then(|| (score, Repair { change: it.mutant.change(), mends, of: sample.len() }))
            };
            for line in &mut group.lines {
                let mendings = by_line.get(&line.point).into_iter().flatten();
                if let Some((score, repair)) = mendings.filter_map(judge).max_by(|a, b| a.0.total_cmp(&b.0)) {
                    (line.score, line.repair) = (line.score + score, Some(repair));
                }
            }
            group.sort(store, points);
        }
        Ok(())
    }

    /// The first lines of a group that are still in the project at `root`.
    pub(super) fn suspects(&self, group: &Ranking, root: &Path) -> Result<Vec<Suspect>> {
        let points = self.store.points(Kind::Line)?;
        let mut texts: HashMap<FileId, (Vec<u8>, Option<LineMap>)> = HashMap::new();
        let mut ties = BTreeMap::new();
        for (rank, line) in (1..).zip(&group.lines) {
            ties.entry(line.score.to_bits()).or_insert([rank; 2])[1] = rank;
        }
        let mut suspects = Vec::new();
        for RankedLine { point, score, repair, .. } in &group.lines {
            let Point { file: Some(file), line: measured, .. } = points[*point as usize] else { continue };
            let path = self.store.file_path(file);
            let (text, map) = match texts.entry(file) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let now = std::fs::read(root.join(path)).unwrap_or_default();
                    let map = self.store.source(file)?.map(|then| LineMap::new(&then, &now));
                    new.insert((now, map))
                }
            };
            let Some(line) = map.as_ref().map_or(Some(measured), |map| map.new_line(measured)) else { continue };
            let may_quote = self.store.may_quote(file)?;
            let code = lines(text).nth((line as usize).saturating_sub(1)).filter(|_| may_quote);
            suspects.push(Suspect {
                file: path.into(),
                line,
                end_line: line,
                confirmed: false,
                code: Vec::from_iter(code.map(|code| format!(" {}", String::from_utf8_lossy(code)))),
                rank: Some(ties[&score.to_bits()].into_iter().map(|rank: u32| f64::from(rank)).sum::<f64>() / 2.0),
                repair: repair.clone().filter(|_| may_quote),
            });
            if suspects.len() == SHOWN_LINES {
                break;
            }
        }
        Ok(suspects)
    }
}

impl Ranking {
    fn sort(&mut self, store: &Store, points: &[Point]) {
        let place = |line: &RankedLine| {
            let point = &points[line.point as usize];
            (point.file.map(|file| store.file_path(file)), point.line)
        };
        self.lines.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| place(a).cmp(&place(b))));
    }
}
