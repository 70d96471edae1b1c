//! `minimize` and `verify` beside a search through every subset of a small suite.

use std::collections::BTreeSet;

use proptest::collection::{btree_set, vec};
use proptest::prelude::*;

use super::*;
use crate::Outcome;
use crate::analysis::verify::gaps;
use crate::model::Kind;
use crate::progress::Silent;
use crate::store::fixture;

#[derive(Debug, Clone)]
struct Sample {
    lines: BTreeSet<u32>,
    faults: BTreeSet<u32>,
    seconds: u64,
    /// 0 failed, 1 is to be kept, 2 is excluded, and any other is free.
    fate: u32,
}

impl Sample {
    fn is_judged(&self) -> bool {
        self.fate != 0 && !self.lines.is_empty()
    }
}

#[derive(Debug, Clone)]
struct Suite {
    tests: Vec<Sample>,
    depth: u32,
    keep_faults: bool,
}

fn suites() -> impl Strategy<Value = Suite> {
    let sample = (btree_set(0..6u32, 0..4), btree_set(0..3u32, 0..2), 1..5u64, 0..16u32)
        .prop_map(|(lines, faults, seconds, fate)| Sample { lines, faults, seconds, fate });
    (vec(sample, 1..10), 1..4u32, any::<bool>()).prop_map(|(tests, depth, keep_faults)| {
        let keep_faults = keep_faults && tests.iter().any(|test| !test.faults.is_empty());
        Suite { tests, depth, keep_faults }
    })
}

impl Suite {
    fn load(&self) -> (Store, Matrix) {
        let store = fixture::build(self.tests.len(), |test, recorder, observation| {
            let test = &self.tests[test];
            test.lines.iter().for_each(|line| recorder.named(Kind::Line, &line.to_string()));
            test.faults.iter().for_each(|fault| recorder.named(Kind::Fault, &fault.to_string()));
            observation.seconds = Some(test.seconds as f64);
            observation.outcome = if test.fate == 0 { Outcome::Failed } else { Outcome::Passed };
        });
        let matrix = Matrix::load(&store, Criterion::Line.into()).unwrap();
        (store, matrix)
    }

    fn ids(&self, wanted: impl Fn(&Sample) -> bool) -> Vec<TestId> {
        (0..self.tests.len() as TestId).filter(|&test| wanted(&self.tests[test as usize])).collect()
    }

    fn options(&self) -> Options {
        let [keep, exclude] = [1, 2].map(|fate| self.ids(|test| test.fate == fate));
        let goal = Goal { depth: self.depth, keep_faults: self.keep_faults, keep, exclude };
        Options { goal, time_limit: Duration::MAX, ..Options::default() }
    }

    /// Every list with the required tests and without the excluded ones.
    fn lists(&self) -> impl Iterator<Item = Vec<TestId>> {
        let required = self.ids(|test| test.fate == 1 || (!test.is_judged() && test.fate != 2));
        let usable = self.ids(|test| test.fate != 2);
        let lists = (0..1u32 << usable.len())
            .map(move |bits| (0..usable.len()).filter(|it| bits >> it & 1 == 1).map(|it| usable[it]).collect());
        lists.filter(move |list: &Vec<_>| required.iter().all(|test| list.contains(test)))
    }

    fn count(&self, list: &[TestId], has: impl Fn(&Sample) -> bool) -> u32 {
        self.ids(|test| test.is_judged() && has(test)).iter().filter(|test| list.contains(test)).count() as u32
    }

    fn is_met_by(&self, list: &[TestId]) -> bool {
        let usable = self.ids(|test| test.fate != 2);
        let enough =
            |most: u32, has: &dyn Fn(&Sample) -> bool| self.count(list, has) >= self.count(&usable, has).min(most);
        (0..6).all(|it| enough(self.depth, &|test| test.lines.contains(&it)))
            && (0..3).all(|it| enough(self.keep_faults.into(), &|test| test.faults.contains(&it)))
    }

    fn lines(&self, list: &[TestId]) -> usize {
        (0..6).filter(|line| self.count(list, |test| test.lines.contains(line)) > 0).count()
    }

    fn seconds(&self, list: &[TestId]) -> u64 {
        list.iter().map(|&test| self.tests[test as usize].seconds).sum()
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(96))]

    #[test]
    fn the_list_is_the_cheapest_and_its_certificate_holds(suite in suites()) {
let (store, matrix) = suite.load();
let options = suite.options();
        let optimum = suite.lists().filter(|list| suite.is_met_by(list)).map(|list| suite.seconds(&list)).min().unwrap();
        let found = minimize(&store, &matrix, &options, &Silent).unwrap();
        prop_assert!(suite.lists().any(|list| list == found.kept) && suite.is_met_by(&found.kept));
        prop_assert_eq!((found.cost, found.is_optimal()), (optimum * 1_000_000, true));

        prop_assert!(gaps(&store, &matrix, &options.goal, &found.kept).unwrap().is_empty());
        for index in 0..found.kept.len() {
            let mut shorter = found.kept.clone();
            shorter.remove(index);
            prop_assert!(!gaps(&store, &matrix, &options.goal, &shorter).unwrap().is_empty());
        }
        let certificate = found.certificate(&store, &matrix, &options.goal).unwrap();
        prop_assert_eq!(certificate.flaw(&store, &matrix, &found.kept).unwrap(), None);
        prop_assert_eq!(certificate.solver_bound, found.cost);
    }

    #[test]
    fn no_prices_prove_more_than_the_optimum(suite in suites(), factors in vec(0..5u64, 9)) {
let (store, matrix) = suite.load();
let options = suite.options();
        let found = minimize(&store, &matrix, &options, &Silent).unwrap();
        let mut forged = found.certificate(&store, &matrix, &options.goal).unwrap();
        forged.prices.iter_mut().zip(factors).for_each(|(it, factor)| it.price = it.price * factor / 2);
        prop_assert!(forged.proven_bound(&store, &matrix).unwrap().unwrap() <= found.cost);
    }

    #[test]
    fn a_budget_buys_the_most_lines(suite in suites(), seconds in 0..9u64) {
        let suite = Suite { keep_faults: false, ..suite };
        let (store, matrix) = suite.load();
        let most = suite.lists().filter(|list| suite.seconds(list) <= seconds).map(|list| suite.lines(&list)).max();
        let options = Options { budget: Some(Budget::Seconds(seconds as f64)), ..suite.options() };
        let kept = minimize(&store, &matrix, &options, &Silent).ok().map(|found| found.kept);
        prop_assert_eq!(kept.as_ref().map(|kept| suite.lines(kept)), most);
        prop_assert!(kept.is_none_or(|kept| suite.seconds(&kept) <= seconds));
    }

    #[test]
    fn the_last_list_breaks_ties_and_costs_nothing(suite in suites(), previous in btree_set(0..9u32, 1..6)) {
        let (store, matrix) = suite.load();
        let previous: Vec<TestId> = previous.into_iter().filter(|&test| (test as usize) < suite.tests.len()).collect();
        let merit = |list: &[TestId]| (list.len(), list.iter().filter(|test| !previous.contains(test)).count());
        let best = suite.lists().filter(|list| suite.is_met_by(list)).map(|list| merit(&list)).min().unwrap();
        let options = Options { cost: Some(Cost::Count), previous: previous.clone(), ..suite.options() };
        prop_assert_eq!(merit(&minimize(&store, &matrix, &options, &Silent).unwrap().kept), best);
    }

    #[test]
    fn a_margin_is_spent_and_not_exceeded(suite in suites()) {
        let (store, matrix) = suite.load();
        let options = Options { cost: Some(Cost::Count), margin: Some(1.5), ..suite.options() };
        let found = minimize(&store, &matrix, &options, &Silent).unwrap();
        prop_assert!(suite.lists().any(|list| list == found.kept) && suite.is_met_by(&found.kept));
        prop_assert_eq!(found.kept.len(), (found.lower_bound as usize * 3 / 2).min(suite.ids(|it| it.fate != 2).len()));
    }

    #[test]
    fn the_named_tests_cover_a_dropped_one(suite in suites()) {
        let (store, matrix) = suite.load();
        let kept = minimize(&store, &matrix, &Options::default(), &Silent).unwrap().kept;
        let coverers = Coverers::new(&matrix, &kept);
        for test in suite.ids(Sample::is_judged) {
            let named = coverers.of(test);
            prop_assert!(named.iter().all(|test| kept.contains(test)));
            prop_assert_eq!(suite.lines(&named), suite.lines(&[&named[..], &[test]].concat()));
        }
    }
}
