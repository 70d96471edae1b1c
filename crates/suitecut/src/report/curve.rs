//! Coverage against time, or against the number of tests: the proposed suite first, and a random order beside it.

use anyhow::Result;
use serde::Serialize;
use suitecut_core::analysis::order::{self, Step};
use suitecut_core::progress::Silent;
use suitecut_core::store::TestId;

use super::findings::Findings;
use crate::words::{counted, duration, number, percent};

/// Where the proposed suite costs less than this share of the whole, it would vanish on a linear axis.
const LEAST_LINEAR_SHARE: f64 = 0.03;
/// The chart's width and height in its own units. Steps closer than one unit are drawn as one.
const GRAIN: f64 = 1000.0;
const MOST_TICKS: f64 = 8.0;
/// Percentages of the whole suite's coverage.
const MILESTONES: [u64; 5] = [80, 90, 95, 99, 100];

/// Positions are percentages of the chart, from its top left.
pub(super) struct Curve {
    pub(super) proposed: String,
    pub(super) random: String,
    pub(super) ticks: Vec<(f64, String)>,
    pub(super) logarithmic: bool,
    /// Where the proposed suite ends.
    pub(super) mark: (f64, f64),
    pub(super) mark_label: String,
    /// What the random order has spent when it has the coverage of the proposed suite.
    pub(super) random_needs: String,
    pub(super) milestones: Vec<Milestone>,
    /// The steps of the proposed order, for the cursor.
    pub(super) readings: Vec<Reading>,
}

/// What each order has spent when it reaches a percentage of the coverage.
pub(super) struct Milestone {
    pub(super) percent: u64,
    pub(super) proposed: String,
    pub(super) random: String,
}

#[derive(Serialize)]
pub(super) struct Reading {
    x: f64,
    y: f64,
    text: String,
}

struct Axis {
    timed: bool,
    end: f64,
    /// The value at the left of a logarithmic axis.
    start: Option<f64>,
}

impl Curve {
    /// `None` where the proposed suite covers nothing.
    pub(super) fn new(findings: &Findings) -> Result<Option<Self>> {
        let matrix = &findings.matrix;
        // The tests that are not judged run in any suite, so both orders start with them.
        let unjudged: Vec<TestId> = matrix.not_judged().iter().map(|test| test.test).collect();
        let steps = |tests: &[&[TestId]]| order::curve(matrix, &[&unjudged, &tests.concat()[..]].concat());
        let mut judged: Vec<TestId> = findings.tests().filter(|&test| matrix.row_of(test).is_some()).collect();
        let (kept, dropped): (Vec<TestId>, Vec<TestId>) = judged.iter().partition(|&&test| findings.keeps(test));
        let kept = order::order(matrix, &kept, &[], &Silent)?.tests;
        fastrand::Rng::with_seed(0).shuffle(&mut judged);
        let proposed = steps(&[&kept]);
        let random = steps(&[&judged]);
        let Some((mark, whole)) = proposed.last().zip(random.last()).filter(|(mark, _)| mark.points > 0) else {
            return Ok(None);
        };

        let axis = Axis::new(findings.total_seconds().is_some(), mark, whole);
        let place =
            |step: &Step| (axis.place(axis.cost(step)), 100.0 - 100.0 * step.points as f64 / whole.points as f64);
        let level = random.iter().find(|step| step.points >= mark.points).unwrap_or(whole);
        let proposed_first = steps(&[&kept, &dropped]);
        let milestone = |percent| {
            let [proposed, random] = [&proposed_first, &random].map(|steps| {
                axis.describe(steps.iter().find(|step| 100 * step.points >= percent * whole.points).unwrap_or(whole))
            });
            Milestone { percent, proposed, random }
        };
        let reading = |step: &Step| {
            let (x, y) = place(step);
            let share = percent(step.points as f64, whole.points as f64);
            Reading { x, y, text: format!("{share} of the coverage after {}", axis.describe(step)) }
        };
        let unit = |step: &Step| (place(step).0 * GRAIN / 100.0).round();
        let distinct = proposed_first.chunk_by(|a, b| unit(a) == unit(b)).filter_map(<[_]>::last);
        Ok(Some(Self {
            milestones: MILESTONES.map(milestone).into(),
            readings: distinct.map(reading).collect(),
            proposed: staircase(proposed_first.iter().map(place)),
            random: staircase(random.iter().map(place)),
            ticks: axis.ticks(),
            logarithmic: axis.start.is_some(),
            mark: place(mark),
            mark_label: format!("{}: {}", mark_name(findings), axis.describe(mark)),
            random_needs: axis.describe(level),
        }))
    }
}

fn mark_name(findings: &Findings) -> &'static str {
    match &findings.cheapest {
        Some(cheapest) if cheapest.is_optimal() => "Optimum",
        Some(cheapest) if cheapest.extra == 0 => "Best found",
        _ => "Proposed",
    }
}

/// The points of an SVG polyline. A test's coverage counts only once it has finished.
fn staircase(places: impl Iterator<Item = (f64, f64)>) -> String {
    let mut corners = vec![(0, GRAIN as u32)];
    for (x, y) in places {
        let [x, y] = [x, y].map(|percent| (percent * GRAIN / 100.0).round() as u32);
        let level = corners[corners.len() - 1].1;
        corners.extend([(x, level), (x, y)]);
    }
    corners.dedup();
    corners.iter().map(|(x, y)| format!("{x},{y}")).collect::<Vec<_>>().join(" ")
}

impl Axis {
    fn new(timed: bool, mark: &Step, whole: &Step) -> Self {
        let linear = Self { timed, end: 0.0, start: None };
        let mark = linear.cost(mark);
        let end = linear.cost(whole);
        let least = if timed { 0.001 } else { 1.0 };
        let start = 10_f64.powf((mark / 30.0).log10().floor()).max(least);
        Self { timed, end, start: (mark < LEAST_LINEAR_SHARE * end && start < end).then_some(start) }
    }

    fn cost(&self, step: &Step) -> f64 {
        if self.timed { step.seconds } else { step.tests as f64 }
    }

    fn place(&self, cost: f64) -> f64 {
        100.0 * self.start.map_or(cost / self.end, |start| (cost / start).max(1.0).ln() / (self.end / start).ln())
    }

    fn describe(&self, step: &Step) -> String {
        let tests = counted(step.tests, "test");
        if self.timed { format!("{tests}, {}", duration(step.seconds)) } else { tests }
    }

    /// Powers of ten on a logarithmic axis, and else round multiples of the unit that suits the whole.
    fn ticks(&self) -> Vec<(f64, String)> {
        if let Some(start) = self.start {
            let powers =
                std::iter::successors(Some(start), |cost| Some(cost * 10.0)).take_while(|&cost| cost <= self.end);
            let label = |cost: f64| if self.timed { duration(cost) } else { number(cost.round() as u64) };
            return powers.map(|cost| (self.place(cost), label(cost))).collect();
        }
        let (unit, name) = match self.end {
            _ if !self.timed => (1.0, ""),
            ..5.0 => (0.001, " ms"),
            ..300.0 => (1.0, " s"),
            ..18_000.0 => (60.0, " min"),
            _ => (3600.0, " h"),
        };
        let end = self.end / unit;
        let mut steps = (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
        let step = steps.find(|&step| end / (step as f64) < MOST_TICKS).unwrap_or(u64::MAX);
        let values = (0..=end as u64 / step).map(|tick| tick * step);
        values.map(|value| (self.place(value as f64 * unit), number(value) + name)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_lie_where_their_values_do() {
        let ticks = Axis { timed: true, end: 1500.0, start: None }.ticks();
        assert_eq!((ticks.len(), &ticks[1]), (6, &(20.0, "5 min".into())));
        let ticks = Axis { timed: false, end: 10_000.0, start: Some(100.0) }.ticks();
        assert_eq!(ticks, [(0.0, "100".into()), (50.0, "1,000".into()), (100.0, "10,000".into())]);
    }

    #[test]
    fn coverage_rises_only_when_a_test_ends() {
        assert_eq!(staircase([(10.0, 50.0), (100.0, 0.0)].into_iter()), "0,1000 100,1000 100,500 1000,500 1000,0");
    }
}
