//! Cover-coefficient clustering, C3 (Can and Ozkarahan, 1990), of tests (Subramaniam and Chundi, 2015).
//!
//! The coefficients give the number of clusters and a seed test for each. Every other test joins the seed that covers
//! it most. No step compares all pairs of tests, or of a test and a seed.

mod assign;
mod coefficients;
mod labels;
mod options;
mod seeds;
#[cfg(test)]
mod tests;

use coefficients::Coefficients;
pub(crate) use coefficients::coefficient;
pub use labels::labels;
pub use options::Options;

use super::rounding::TIE;
use crate::matrix::Matrix;
use crate::model::{Criteria, Criterion};
use crate::store::{Store, TestId};

/// The paper's ε.
const LARGEST_DEFAULT_EPSILON: f64 = 0.001;

#[derive(Debug, Clone, PartialEq)]
pub struct Cluster {
    pub seed: TestId,
    pub power: f64,
    /// c(seed, seed): how far the seed's points are its own.
    pub decoupling: f64,
    /// In name order, with the seed.
    pub members: Vec<TestId>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Clustering {
    /// The sum of all tests' decoupling.
    pub estimate: f64,
    pub epsilon: f64,
    /// By falling power.
    pub clusters: Vec<Cluster>,
    /// The tests that share no point with any seed.
    pub ragbag: Vec<TestId>,
    /// The candidates that were too like a stronger seed, by falling power.
    pub false_seeds: Vec<TestId>,
    /// The tests that [`Options::ignore_common`] left without a point. They are in no cluster.
    pub only_common: Vec<TestId>,
}

impl Clustering {
    /// The members of each cluster, then the ragbag unless it is empty.
    pub fn groups(&self) -> impl Iterator<Item = &[TestId]> {
        let clusters = self.clusters.iter().map(|cluster| &*cluster.members);
        clusters.chain([&*self.ragbag]).filter(|members| !members.is_empty())
    }

    /// At most `size` tests of each group: its seed, then tests spread evenly over its other profiles, then the rest.
    pub fn sample(&self, matrix: &Matrix, size: usize) -> Vec<TestId> {
        let mut sample = Vec::new();
        for (index, members) in self.groups().enumerate() {
            let first = self.clusters.get(index).map_or(members[0], |cluster| cluster.seed);
            let mut seen = std::collections::HashSet::from([matrix.row_of(first)]);
            let others = members.iter().filter(|&&test| test != first);
            let (distinct, repeats): (Vec<_>, Vec<_>) = others.partition(|&&test| seen.insert(matrix.row_of(test)));
            let wanted = size.saturating_sub(1).min(distinct.len());
            let spread = (0..wanted).map(|step| distinct[(2 * step + 1) * distinct.len() / (2 * wanted)]);
            sample.extend([first].into_iter().chain(spread).chain(repeats).take(size));
        }
        sample
    }
}

/// Lines, as in the paper, or else the finest points that the store has.
pub fn default_criteria(store: &Store) -> Criteria {
    let available = store.criteria();
    let preferred = [Criterion::Line, Criterion::Branch, Criterion::Function, Criterion::Requirement];
    preferred.into_iter().find(|&criterion| available.contains(criterion)).into_iter().collect()
}

pub fn cluster(matrix: &Matrix, options: &Options) -> Clustering {
    let coefficients = Coefficients::new(matrix, options);
    let tests = coefficients.rows().map(|row| matrix.tests_of(row).len()).sum::<usize>();
    let estimate = coefficients.estimate();
    let wanted = options.clusters.unwrap_or((estimate * (1.0 + TIE)).round() as usize).max(1);
    let epsilon = options.epsilon.unwrap_or(LARGEST_DEFAULT_EPSILON.min(1.0 / tests as f64));
    let (seeds, false_seeds) = seeds::choose(&coefficients, wanted, epsilon);
    let homes = assign::best_seeds(&coefficients, &seeds);

    let empty = |(&seed, &row)| Cluster {
        seed,
        power: coefficients.power(row),
        decoupling: coefficients.decoupling(row),
        members: Vec::new(),
    };
    let mut clusters: Vec<Cluster> = seeds.tests.iter().zip(&seeds.rows).map(empty).collect();
    // A seed stays in its own cluster even where a stronger seed covers it just as much.
    let own: hashbrown::HashMap<TestId, u32> = seeds.tests.iter().copied().zip(0..).collect();
    let mut ragbag = Vec::new();
    let mut only_common = Vec::new();
    for test in 0..matrix.tests().len() as TestId {
        let Some(row) = matrix.row_of(test) else { continue };
        match own.get(&test).copied().or(homes[row]) {
            Some(home) => clusters[home as usize].members.push(test),
            None if coefficients.size(row) == 0.0 => only_common.push(test),
            None => ragbag.push(test),
        }
    }
    Clustering { estimate, epsilon, clusters, ragbag, false_seeds, only_common }
}
