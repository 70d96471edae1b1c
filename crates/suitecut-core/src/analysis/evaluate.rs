//! Scores a list against the known faults, beside random tests and the additional greedy rule at the same size.
//!
//! APFD is that of Rothermel, Untch, Chu and Harrold (2001), in the form that Qu, Cohen and Woolf (2007) give for a
//! list that misses faults: `p - sum(position of first detection) / (tests × faults) + p / (2 × tests)`, where `p` is the
//! share of faults found. For a list that finds all, the two agree.

use fastrand::Rng;
use serde::Serialize;

use super::faults::Faults;
use super::goal::Cost;
use super::order::curve;
use super::set_cover::additional_greedy;
use crate::matrix::Matrix;
use crate::store::TestId;

const MOST_DRAWS: usize = 1_000;
const FEWEST_DRAWS: usize = 10;
/// The entries of the matrix that each baseline may visit.
const WORK: usize = 200_000_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Score {
    /// `None`, like `apfd`, if no faults are known.
    pub faults_found: Option<f64>,
    pub apfd: Option<f64>,
    /// The share of the suite's points, from 0 to 1.
    pub coverage: f64,
    /// `None` if the suite has no times.
    pub seconds: Option<f64>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Evaluation {
    /// The size of the list, and of each baseline.
    pub tests: usize,
    /// How many the whole suite detects.
    pub faults: usize,
    pub missed_faults: Vec<String>,
    pub list: Score,
    /// The mean of `random_draws` seeded draws.
    pub random: Score,
    pub random_draws: usize,
    pub additional_greedy: Score,
}

/// `list` must not be empty, and is taken in its order.
pub fn evaluate(matrix: &Matrix, faults: &Faults, list: &[TestId]) -> Evaluation {
    let all_points = matrix.columns().iter().map(|column| f64::from(column.weight())).sum();
    let scorer = Scorer { matrix, faults, all_points, has_times: matrix.tests().iter().any(|it| it.seconds.is_some()) };
    let detections = faults.names.iter().zip(faults.first_detections(list.iter().copied()));
    let mean_row = matrix.rows().total() / matrix.row_count().max(1);
    let random_draws = (WORK / (list.len() * mean_row + matrix.columns().len()).max(1)).clamp(FEWEST_DRAWS, MOST_DRAWS);
    Evaluation {
        tests: list.len(),
        faults: faults.names.len(),
        missed_faults: detections.filter(|(_, index)| index.is_none()).map(|(name, _)| name.clone()).collect(),
        list: scorer.score(list),
        random: scorer.mean_of_random(list.len(), random_draws),
        random_draws,
        additional_greedy: scorer.score(&greedy_baseline(matrix, list.len())),
    }
}

/// Additional greedy, which starts afresh whenever all is covered. Once its work is spent, the rest go by name.
fn greedy_baseline(matrix: &Matrix, size: usize) -> Vec<TestId> {
    let mut waiting: Vec<TestId> = (0..matrix.tests().len() as TestId).collect();
    let mut ordered = Vec::new();
    let nothing = vec![false; matrix.columns().len()];
    for _ in 0..(WORK / matrix.rows().total().max(1)).max(FEWEST_DRAWS) {
        let mut cover = additional_greedy(matrix, &waiting, Cost::Count, &nothing);
        ordered.extend_from_slice(&cover);
        cover.sort_unstable();
        waiting.retain(|test| cover.binary_search(test).is_err());
        if cover.is_empty() || ordered.len() >= size {
            break;
        }
    }
    ordered.into_iter().chain(waiting).take(size).collect()
}

struct Scorer<'a> {
    matrix: &'a Matrix,
    faults: &'a Faults,
    all_points: f64,
    has_times: bool,
}

impl Scorer<'_> {
    fn score(&self, list: &[TestId]) -> Score {
        let indexes: Vec<usize> = self.faults.first_detections(list.iter().copied()).into_iter().flatten().collect();
        let tests = list.len() as f64;
        let faults = self.faults.names.len() as f64;
        let earliness = indexes.iter().map(|&index| 1.0 - (index as f64 + 0.5) / tests).fold(0.0, |sum, it| sum + it);
        let end = curve(self.matrix, list).pop().unwrap_or_default();
        Score {
            faults_found: (faults > 0.0).then_some(indexes.len() as f64),
            apfd: (faults > 0.0).then_some(earliness / faults),
            coverage: end.points as f64 / self.all_points.max(1.0),
            seconds: self.has_times.then_some(end.seconds),
        }
    }

    fn mean_of_random(&self, size: usize, draws: usize) -> Score {
        let mut tests = Vec::from_iter(0..self.matrix.tests().len() as TestId);
        let mut rng = Rng::with_seed(1);
        let draw = |_| {
            for index in 0..size {
                let other = rng.u32(index as u32..tests.len() as u32);
                tests.swap(index, other as usize);
            }
            self.score(&tests[..size])
        };
        let scores: Vec<Score> = (0..draws).map(draw).collect();
        let mean = |of: fn(&Score) -> Option<f64>| Some(scores.iter().map(of).sum::<Option<f64>>()? / draws as f64);
        Score {
            faults_found: mean(|score| score.faults_found),
            apfd: mean(|score| score.apfd),
            coverage: mean(|score| Some(score.coverage)).unwrap_or_default(),
            seconds: mean(|score| score.seconds),
        }
    }
}
