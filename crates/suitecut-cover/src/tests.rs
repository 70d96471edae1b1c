//! The solver beside plain searches that share none of its code.

use std::time::Instant;

use fastrand::Rng;
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const ELEMENTS: usize = 14;

#[derive(Clone, Debug)]
struct Case {
    sets: Vec<Vec<u32>>,
    costs: Vec<u64>,
    demands: Vec<u32>,
}

impl Case {
    fn problem(&self) -> Problem<'_> {
        Problem::new(self.sets.iter().map(Vec::as_slice).collect(), self.costs.clone(), self.demands.clone()).unwrap()
    }

    fn cost(&self, chosen: &[u32]) -> u64 {
        chosen.iter().map(|&set| self.costs[set as usize]).sum()
    }

    fn count(&self, chosen: &[u32], element: usize) -> u32 {
        chosen.iter().filter(|&&set| self.sets[set as usize].contains(&(element as u32))).count() as u32
    }

    fn is_cover(&self, chosen: &[u32]) -> bool {
        let all: Vec<u32> = (0..self.sets.len() as u32).collect();
        (0..self.demands.len()).all(|it| self.count(chosen, it) >= self.demands[it].min(self.count(&all, it)))
    }

    fn worth(&self, chosen: &[u32], worths: &[u64]) -> u64 {
        (0..worths.len()).filter(|&it| self.demands[it] > 0 && self.count(chosen, it) > 0).map(|it| worths[it]).sum()
    }

    fn subsets(&self) -> impl Iterator<Item = Vec<u32>> {
        let count = self.sets.len() as u32;
        (0..1u32 << count).map(move |bits| (0..count).filter(|set| bits >> set & 1 == 1).collect())
    }

    /// Many small sets, which the reductions and the relaxation alone do not settle.
    fn hard(seed: u64, elements: u32, sets: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let costs = (0..sets).map(|_| rng.u64(20..30)).collect();
        let mut set = || {
            let mut set = rng.choose_multiple(0..elements, 4);
            set.sort_unstable();
            set
        };
        Case { sets: (0..sets).map(|_| set()).collect(), costs, demands: vec![1; elements as usize] }
    }

    /// The optimum of a case whose demands are all 1, by dynamic programming over sets of elements.
    fn optimum_by_table(&self) -> u64 {
        let masks: Vec<usize> = self.sets.iter().map(|set| set.iter().map(|element| 1 << element).sum()).collect();
        let all = masks.iter().fold(0, |all, mask| all | mask);
        let mut least = vec![0; all + 1];
        for open in 1..=all {
            let useful = masks.iter().zip(&self.costs).filter(|&(mask, _)| mask >> open.trailing_zeros() & 1 == 1);
            least[open] = useful.map(|(mask, cost)| cost + least[open & !mask]).min().unwrap_or(0);
        }
        least[all]
    }
}

fn cases() -> impl Strategy<Value = Case> {
    let dearest = prop_oneof![Just(1), Just(9), Just(MAX_COST)];
    (dearest, 1..4u32).prop_flat_map(|(dearest, depth)| {
        let sets = vec((btree_set(0..ELEMENTS as u32, 0..8), 1..=dearest), 0..12);
        (sets, vec(0..=depth, ELEMENTS)).prop_map(|(sets, demands)| {
            let (sets, costs) = sets.into_iter().map(|(set, cost)| (Vec::from_iter(set), cost)).unzip();
            Case { sets, costs, demands }
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn the_cover_is_the_cheapest_and_no_bound_exceeds_it(case in cases()) {
        let optimum = case.subsets().filter(|sets| case.is_cover(sets)).map(|sets| case.cost(&sets)).min().unwrap();
        let solution = solve(&case.problem(), &Options::default());
        prop_assert!(case.is_cover(&solution.sets));
        prop_assert_eq!((case.cost(&solution.sets), solution.cost, solution.lower_bound), (optimum, optimum, optimum));
        prop_assert!(solution.certificate.bound(&case.problem()) <= optimum);

        let hurried = solve(&case.problem(), &Options { interrupt: Some(&|| true), ..Options::default() });
        prop_assert!(case.is_cover(&hurried.sets) && hurried.lower_bound <= optimum);
    }

    #[test]
    fn starting_from_the_rarest_elements_finds_the_same_optimum(case in cases()) {
        let problem = case.problem();
        let optimum = solve(&problem, &Options::default()).cost;
        let solution = crate::solve::solve_rarest_first(&problem, &Options::default());
        prop_assert!(case.is_cover(&solution.sets) && solution.certificate.bound(&problem) <= optimum);
        prop_assert_eq!((case.cost(&solution.sets), solution.lower_bound), (optimum, optimum));

        let hurried = crate::solve::solve_rarest_first(&problem, &Options { rounds: Some(0), ..Options::default() });
        prop_assert!(case.is_cover(&hurried.sets) && hurried.lower_bound <= optimum);
    }

    #[test]
    fn a_budget_buys_the_greatest_worth(case in cases(), worths in vec(0..9u64, ELEMENTS), tenths in 0..8u64) {
        let budget = case.costs.iter().sum::<u64>() * tenths / 20;
        let fitting = case.subsets().filter(|sets| case.cost(sets) <= budget);
        let most = fitting.map(|sets| case.worth(&sets, &worths)).max().unwrap();
        let start = solve(&case.problem(), &Options::default()).sets;
        let partial = maximize(&case.problem(), &worths, budget, &Options { start: &start, ..Options::default() });
        prop_assert!(partial.is_optimal && case.cost(&partial.sets) <= budget);
        prop_assert_eq!(case.worth(&partial.sets, &worths), most);
    }

    #[test]
    fn each_ranked_set_adds_most_per_cost(mut case in cases(), worths in vec(1..9u64, ELEMENTS)) {
        case.demands.fill(1);
        let ranked = rank(&case.problem(), &worths);
        prop_assert!(case.is_cover(&ranked));
        for (index, &chosen) in ranked.iter().enumerate() {
            let before = &ranked[..index];
            let gain = |set| case.worth(&[before, &[set]].concat(), &worths) - case.worth(before, &worths);
            let ratio = |set| gain(set) as f64 / case.cost(&[set]) as f64;
            prop_assert!((0..case.sets.len() as u32).all(|set| ratio(set) <= ratio(chosen)));
        }
    }
}

#[test]
fn branching_proves_what_the_certificate_cannot() {
    let mut branched = 0;
    for seed in 0..30 {
        let case = Case::hard(seed, 17, 45);
        let solution = solve(&case.problem(), &Options::default());
        assert_eq!((solution.cost, solution.is_optimal()), (case.optimum_by_table(), true), "seed {seed}");
        branched += usize::from(solution.certificate.bound(&case.problem()) < solution.cost);
    }
    assert!(branched > 10);
}

#[test]
fn the_tree_alone_finds_the_optimum() {
    for seed in 0..30 {
        let case = Case::hard(seed, 15, 60);
        let problem = case.problem();
        let relaxation = relaxation::Relaxation::new(&problem);
        let dual = dual::Dual::from_prices(&problem, &relaxation.prices);
        let mut best: Vec<u32> = problem.set_ids().collect();
        let mut tree = branch::Tree::new(&problem, &relaxation, &dual, case.cost(&best));
        let optimum = case.optimum_by_table();
        while tree.bound(case.cost(&best)) < case.cost(&best) {
            assert!(tree.bound(case.cost(&best)) <= optimum, "seed {seed}");
            tree.explore(&problem, &mut best, &mut effort::Stop::default().allow(1));
        }
        assert_eq!((case.is_cover(&best), case.cost(&best)), (true, optimum), "seed {seed}");
    }
}

#[test]
fn a_deadline_that_has_passed_still_gives_a_cover_and_a_bound() {
    let case = Case::hard(1, 200, 3_000);
    let solution = solve(&case.problem(), &Options { deadline: Some(Instant::now()), ..Options::default() });
    assert!(case.is_cover(&solution.sets));
    assert!((200 / 4 * 20..solution.cost).contains(&solution.lower_bound));
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let case = Case::hard(2, 100, 6_000);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| solve(&case.problem(), &Options { rounds: Some(2), ..Options::default() }))
    };
    assert_eq!(on(1), on(4));
}

#[test]
fn a_start_that_is_as_cheap_stays() {
    let problem = Problem::new(vec![&[0, 1], &[0, 1]], vec![1, 1], vec![1, 1]).unwrap();
    assert_eq!(solve(&problem, &Options::default()).sets, [0]);
    assert_eq!(solve(&problem, &Options { start: &[1], ..Options::default() }).sets, [1]);
}

#[test]
fn malformed_problems_are_refused() {
    let refusal = |set: &[u32], costs| Problem::new(vec![set], costs, vec![1, 1]).unwrap_err();
    assert_eq!(refusal(&[0], vec![]), ProblemError::CostCount { sets: 1, costs: 0 });
    assert_eq!(refusal(&[0], vec![0]), ProblemError::Cost(0));
    assert_eq!(refusal(&[1, 0], vec![1]), ProblemError::Elements(0));
    assert_eq!(refusal(&[2], vec![1]), ProblemError::Elements(0));
}
