//! Whether the old clustering or the new one finds the affected tests more cheaply (Subramaniam and Chundi, 2015, 5.1).

use serde::Serialize;

use super::affected::{Affected, Change};
use super::cluster::Clustering;
use super::rounding::is_below;
use crate::store::TestId;

/// How one clustering holds the affected tests.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Retrieval<T = TestId> {
    /// Of each cluster, and then of the ragbag unless it is empty.
    pub sizes: Vec<usize>,
    /// π_G: how many of them hold an affected test.
    pub effort: usize,
    /// π_R: how many would, on average, if tests were dealt at random into clusters of these sizes.
    pub random_effort: f64,
    /// π_R - π_G.
    pub saving: f64,
    /// The members of the clusters whose seed is affected, in name order, with the ids of the clustered version.
    pub retrieved: Vec<T>,
    /// The share of the affected tests that is retrieved, if there are any.
    pub recall: Option<f64>,
    /// The share of the retrieved tests that is affected, if there are any.
    pub precision: Option<f64>,
    /// The share of the revealing tests that is retrieved, if there are any.
    pub revealing_recall: Option<f64>,
    /// How many affected tests are in no cluster, for lack of coverage. They add to neither effort.
    #[serde(skip)]
    pub unclustered: usize,
}

/// The clustering that wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Winner {
    Old,
    New,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    /// How many tests are affected. With none, the verdicts rest on nothing.
    pub affected: usize,
    pub old: Retrieval,
    pub new: Retrieval,
    /// Unless the new clusters lack more of the affected tests, the lower effort wins, then the larger saving, then
    /// the old clustering.
    pub verdict: Winner,
    /// By the paper's formula, which prefers the smaller saving.
    pub verdict_as_printed: Winner,
}

pub fn compare(old: &Clustering, new: &Clustering, affected: &Affected) -> Comparison {
    let old = retrieve(old, affected, |test| test.old);
    let new = retrieve(new, affected, |test| test.new);
    let verdict = |new_wins_a_tie: bool| match new.effort < old.effort || (new.effort == old.effort && new_wins_a_tie) {
        true => Winner::New,
        false => Winner::Old,
    };
    // At equal effort the savings differ as the random efforts do, and those have no cancellation in them.
    let verdict_as_printed = verdict(is_below(new.random_effort, old.random_effort));
    // A test that now crashes leaves no coverage and joins no new cluster. That lowers the effort, and is no gain.
    let verdict = match new.unclustered > old.unclustered {
        true => Winner::Old,
        false => verdict(is_below(old.random_effort, new.random_effort)),
    };
    Comparison { affected: affected.chosen().count(), old, new, verdict, verdict_as_printed }
}

fn retrieve(clustering: &Clustering, affected: &Affected, id: fn(&Change) -> TestId) -> Retrieval {
    // Both versions number their tests in name order, so these are sorted.
    let chosen: Vec<TestId> = affected.chosen().map(id).collect();
    let revealing: Vec<TestId> = affected.tests.iter().filter(|test| test.revealing).map(id).collect();
    let count_in =
        |wanted: &[TestId], tests: &[TestId]| tests.iter().filter(|it| wanted.binary_search(it).is_ok()).count();

    let sizes: Vec<usize> = clustering.groups().map(<[_]>::len).collect();
    let held: Vec<usize> = clustering.groups().map(|members| count_in(&chosen, members)).collect();
    let effort = held.iter().filter(|&&held| held > 0).count();
    let clustered = held.iter().sum();
    let random_effort = random_effort(&sizes, clustered);

    let hit = clustering.clusters.iter().filter(|cluster| chosen.binary_search(&cluster.seed).is_ok());
    let mut retrieved: Vec<TestId> = hit.flat_map(|cluster| cluster.members.iter().copied()).collect();
    retrieved.sort_unstable();
    let share = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
    let found = count_in(&chosen, &retrieved);
    Retrieval {
        sizes,
        effort,
        random_effort,
        saving: random_effort - effort as f64,
        recall: share(found, chosen.len()),
        precision: share(found, retrieved.len()),
        revealing_recall: share(count_in(&revealing, &retrieved), revealing.len()),
        unclustered: chosen.len() - clustered,
        retrieved,
    }
}

/// Yao's (1977) expected number of groups that `chosen` random tests fall into.
///
/// A group is missed with the chance C(m - size, k) / C(m, k). That is symmetric in `size` and `k`, so the shorter
/// product is taken and all groups cost O(m) together. Logarithms keep it accurate where it is close to 1.
fn random_effort(sizes: &[usize], chosen: usize) -> f64 {
    let tests: usize = sizes.iter().sum();
    let hit = |size: usize| {
        if size + chosen > tests {
            return 1.0;
        }
        let few = size.min(chosen);
        let many = size.max(chosen) as f64;
        -(0..few).map(|drawn| (-many / (tests - drawn) as f64).ln_1p()).sum::<f64>().exp_m1()
    };
    sizes.iter().fold(0.0, |sum, &size| sum + hit(size))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::analysis::cluster::Cluster;
    use crate::testing::seeded;

    /// Each cluster's first member is its seed.
    fn clustering(clusters: &[&[TestId]], ragbag: &[TestId]) -> Clustering {
        let cluster =
            |members: &&[TestId]| Cluster { seed: members[0], power: 0.0, decoupling: 0.0, members: members.to_vec() };
        let clusters = clusters.iter().map(cluster).collect();
        let ragbag = ragbag.to_vec();
        Clustering { estimate: 0.0, epsilon: 0.0, clusters, ragbag, false_seeds: Vec::new(), only_common: Vec::new() }
    }

    fn affected(tests: &[TestId]) -> Affected {
        let change = |&id: &TestId| Change {
            old: id,
            new: id,
            traversal: 1.0,
            revealing: id == tests[0],
            varying: false,
            missing: None,
            affected: true,
        };
        Affected {
            tests: tests.iter().map(change).collect(),
            no_set: None,
            only_old: Vec::new(),
            only_new: Vec::new(),
            changed_files: Vec::new(),
            unread_files: Vec::new(),
        }
    }

    #[test]
    fn only_an_affected_seed_retrieves_its_cluster_and_the_ragbag_costs_one() {
        let clustering = clustering(&[&[0, 1], &[2, 3, 4, 5]], &[6]);
        let old = compare(&clustering, &clustering, &affected(&[1, 2, 6, 7])).old;
        assert_eq!((old.sizes, old.effort, old.retrieved, old.unclustered), (vec![2, 4, 1], 3, vec![2, 3, 4, 5], 1));
        assert_eq!([old.recall, old.precision, old.revealing_recall], [Some(0.25), Some(0.25), Some(0.0)]);
    }

    #[test]
    fn the_verdicts_part_where_the_efforts_are_equal_or_a_test_has_left_the_clusters() {
        use Winner::{New, Old};
        let verdicts = |old, new| {
            let comparison = compare(old, new, &affected(&[0, 1]));
            (comparison.verdict, comparison.verdict_as_printed)
        };
        let [coarse, fine, split] =
            [&[&[0, 1, 2, 3][..]][..], &[&[0, 1], &[2, 3]], &[&[0, 2], &[1, 3]]].map(|it| clustering(it, &[]));
        assert_eq!([verdicts(&split, &coarse), verdicts(&coarse, &split)], [(New, New), (Old, Old)]);
        assert_eq!([verdicts(&coarse, &fine), verdicts(&fine, &coarse)], [(New, Old), (Old, New)]);
        assert_eq!(verdicts(&fine, &fine), (Old, Old));
        let without_test_1 = clustering(&[&[0, 2], &[3]], &[]);
        assert_eq!(verdicts(&split, &without_test_1), (Old, New));
    }

    #[test]
    fn random_effort_stays_accurate_at_a_million_tests() {
        assert!((random_effort(&vec![1; 1_000_000], 3) - 3.0).abs() < 1e-9);
        assert!((random_effort(&vec![2; 500_000], 500_000) - 500_000.0 * (1.0 - 249_999.5 / 999_999.0)).abs() < 1e-4);
        assert_eq!(random_effort(&[500_000, 500_000], 400_000), 2.0);
    }

    proptest! {
            #![proptest_config(seeded(25))]

            #[test]
            fn random_effort_agrees_with_random_trials(sizes in proptest::collection::vec(1..12usize, 1..7), share in 0.0..1.0) {
                const TRIALS: usize = 2000;
                let mut homes: Vec<usize> = sizes.iter().enumerate().flat_map(|(group, &size)| vec![group; size]).collect();
    let chosen = (share * homes.len() as f64) as usize;
    let mut random = fastrand::Rng::with_seed(1);
                let groups_hit = (0..TRIALS).map(|_| {
                    random.shuffle(&mut homes);
                    homes[..chosen].iter().fold(0u32, |groups, home| groups | 1 << home).count_ones()
                });
                let mean = f64::from(groups_hit.sum::<u32>()) / TRIALS as f64;
                prop_assert!((random_effort(&sizes, chosen) - mean).abs() < 0.06);
            }
        }
}
