//! What trying mutants will cost, and how much the user is willing to spend.

use std::time::Duration;

use super::population::Population;
use crate::Result;
use crate::model::Kind;
use crate::store::Store;
use crate::switch::MutantId;

/// Of the tests that run a mutant's line, about this share is tried on it. Most mutants fall to their first test, and
/// the others need all the tests in which they change a value.
const TRIED_SHARE: f64 = 0.2;
const RUNS_FOR_A_KILL: f64 = 3.0;
const FIRST_RUNS: f64 = 2.0;
/// A first run has a process to itself, which the measured time of a test in a shared process leaves out.
const START_SECONDS: f64 = 0.01;
/// No run of a test costs less.
const LEAST_SECONDS: f64 = 0.002;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Budget {
    Time(Duration),
    /// As long as so many runs of the whole suite take.
    Runs(f64),
}

impl Budget {
    /// By the clock, for one of `shards` machines that each run `jobs` tests at once.
    pub(super) fn time(self, store: &Store, jobs: usize, shards: u32) -> Duration {
        match self {
            Self::Time(time) => time,
            Self::Runs(runs) => duration(runs * suite_seconds(store) / jobs as f64 / f64::from(shards)),
        }
    }
}

pub(super) fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
}

pub(super) fn suite_seconds(store: &Store) -> f64 {
    store.tests().iter().map(|test| seconds(test.seconds)).sum()
}

fn seconds(measured: Option<f64>) -> f64 {
    measured.unwrap_or(0.0).max(LEAST_SECONDS)
}

/// A guess at the seconds that one job takes to decide these mutants, without the build. Only coverage is known yet.
pub(super) fn estimate(store: &Store, population: &Population, mutants: &[MutantId]) -> Result<f64> {
    let mut on_point = vec![0_u32; store.points(Kind::Line)?.len()];
    let points = mutants.iter().filter_map(|&id| population.telling_points(id).min());
    points.for_each(|point| on_point[point as usize] += 1);
    let reached = store.map_tests(Kind::Line, |lines| lines.iter().map(|it| f64::from(on_point[it as usize])).sum())?;

    let (mut tests_seconds, mut pairs, mut pairs_seconds) = (0.0, 0.0, 0.0);
    for (test, reached) in store.tests().iter().zip(reached) {
        let Some(reached) = reached.filter(|&count: &f64| count > 0.0) else { continue };
        tests_seconds += seconds(test.seconds) + START_SECONDS;
        pairs += reached;
        pairs_seconds += reached * seconds(test.seconds);
    }
    let kills_seconds = f64::from(on_point.iter().sum::<u32>()) * pairs_seconds / pairs.max(1.0);
    Ok(FIRST_RUNS * tests_seconds + RUNS_FOR_A_KILL * kills_seconds + TRIED_SHARE * pairs_seconds)
}
