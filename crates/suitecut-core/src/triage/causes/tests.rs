//! The search against a model, beside its slow twin.

use super::super::bench::Trial;
use super::*;

const HUNKS: usize = 9;

/// Each test fails unless all its faults are taken back. Two hunks build only together.
struct Model {
    faults: Vec<HunkSet>,
    pair: [usize; 2],
    /// So many of the first tests also pass without hunk 0.
    bypassed: usize,
    runs: usize,
}

impl Model {
    fn passes(&self, hunks: &HunkSet, test: TestNo) -> Option<bool> {
        let passes = self.faults[test].is_subset(hunks) || (test < self.bypassed && hunks.contains(&0));
        (hunks.contains(&self.pair[0]) == hunks.contains(&self.pair[1])).then_some(passes)
    }

    /// The slow twin: the fewest hunks without which a test passes, of all their subsets.
    fn fewest(&self, test: TestNo) -> Option<HunkSet> {
        (0..HUNKS).powerset().map(HunkSet::from_iter).find(|hunks| self.passes(hunks, test) == Some(true))
    }
}

impl Bench for Model {
    fn without(&mut self, hunks: &HunkSet, tests: &[TestNo]) -> Result<Trial> {
        self.runs += 1;
        let with = |outcome| tests.iter().copied().filter(|&it| self.passes(hunks, it) == Some(outcome)).collect();
        Ok(Trial { passed: with(true), failed: with(false) })
    }

    fn in_order(&mut self, _: &[TestNo]) -> Result<Trial> {
        unreachable!("the order of tests plays no part here")
    }
}

fn search(model: &mut Model, nearness: impl FnMut(TestNo) -> (TestNo, Vec<f64>)) -> Findings {
    let open = Vec::from_iter(0..model.faults.len());
    let nearness = open.iter().copied().map(nearness).collect();
    let clues = Clues { nearness, passing: vec![5.0; HUNKS], bearing: vec![1.0; HUNKS], ..Clues::default() };
    let mut found = Findings { open, ..Findings::default() };
    Search::new(model, &clues, &Ties::none(HUNKS), &mut found).run().unwrap();
    found
}

#[test]
fn agrees_with_trying_every_subset_whatever_the_clues() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        // The last of these may be in no hunk.
        let faults = [random.usize(..HUNKS), random.usize(..HUNKS), random.usize(..=HUNKS)];
        let draw = |_| (0..random.usize(1..3)).map(|_| faults[random.usize(..3)]).collect();
        let mut model = Model { faults: (0..8).map(draw).collect(), pair: [2, 6], bypassed: 0, runs: 0 };
        let found = search(&mut model, |test| (test, (0..HUNKS).map(|_| 0.001 + random.f64().powi(6)).collect()));

        let all: HunkSet = found.causes.iter().flat_map(|cause| &cause.hunks).copied().collect();
        let needed: HunkSet = (0..8).filter_map(|test| model.fewest(test)).flatten().collect();
        assert_eq!(all, needed, "seed {seed}");
        for test in 0..8 {
            match (found.causes.iter().find(|cause| cause.tests.contains(&test)), model.fewest(test)) {
                (Some(cause), Some(fewest)) if cause.needs_others => assert!(fewest.is_subset(&all), "seed {seed}"),
                (Some(cause), Some(fewest)) => assert!(fewest.is_subset(&cause.hunks), "seed {seed}"),
                (None, None) => assert!(found.unexplained.contains(&test), "seed {seed}"),
                other => panic!("seed {seed}: {other:?}"),
            }
        }
    }
}

#[test]
fn a_hunk_that_only_gets_some_tests_round_the_fault_is_no_cause() {
    let mut model = Model { faults: vec![[4].into(); 5], pair: [2, 6], bypassed: 3, runs: 0 };
    let near = |test, hunk| [if test < 3 { 4.0 } else { 0.002 }, 0.1, 0.002][[0, 4].binary_search(&hunk).unwrap_or(2)];
    let mut found = search(&mut model, |test| (test, (0..HUNKS).map(|hunk| near(test, hunk)).collect()));
    found.causes[0].tests.sort();
    assert_eq!(found.causes, [Cause { hunks: [4].into(), tests: (0..5).collect(), needs_others: false }]);
}

#[test]
fn good_clues_take_one_run_for_each_cause() {
    let faults = Vec::from_iter([0, 0, 4, 4, 4, 8, 8].map(|hunk| HunkSet::from([hunk])));
    let mut model = Model { faults: faults.clone(), pair: [2, 6], bypassed: 0, runs: 0 };
    let near = |test: TestNo, hunk| if faults[test].contains(&hunk) { 1.0 } else { 0.002 };
    let found = search(&mut model, |test| (test, (0..HUNKS).map(|hunk| near(test, hunk)).collect()));
    assert_eq!((found.causes.len(), model.runs), (3, 3));
}
