use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::Criterion;
use crate::model::Kind;
use crate::progress::Silent;
use crate::store::fixture;

fn matrix_of(tests: &[Vec<u32>]) -> Matrix {
    Matrix::load(&fixture::of_lines(tests), Criterion::Line.into()).unwrap()
}

fn order_of_all(matrix: &Matrix) -> Order {
    order(matrix, &Vec::from_iter(0..matrix.tests().len() as TestId), &[], &Silent).unwrap()
}

/// The rule as it is stated, with nothing kept from one choice to the next.
fn plain_gain(matrix: &Matrix, before: &[TestId], test: TestId) -> f64 {
    let row = |test| matrix.row(matrix.row_of(test).unwrap());
    let pairs = row(test).iter().flat_map(|a| row(test).iter().filter(move |&b| b <= a).map(move |b| (a, b)));
    let runs = |(a, b)| before.iter().filter(|&&other| row(other).contains(a) && row(other).contains(b)).count();
    pairs.map(|pair| 0.5f64.powi(runs(pair) as i32)).sum()
}

proptest! {
    #![proptest_config(crate::testing::seeded(64))]

    #[test]
    fn a_smallest_cover_leads_and_each_later_test_gains_most(tests in vec(vec(1..9u32, 1..6), 1..11)) {
        let matrix = matrix_of(&tests);
        let Order { tests: ordered, covering, .. } = order_of_all(&matrix);
        let covers = |list: Vec<TestId>| matrix.coverage(list) == matrix.full_coverage();
        let subset = |bits: u32| (0..tests.len() as TestId).filter(|test| bits >> test & 1 == 1).collect();
        let smallest = (0..1u32 << tests.len()).filter(|&bits| covers(subset(bits))).map(u32::count_ones).min();
        prop_assert!(covers(ordered[..covering].to_vec()));
        prop_assert_eq!(Some(covering as u32), smallest);

        let distinct = &ordered[..matrix.row_count()];
        for index in covering..distinct.len() {
            let gain = |test| plain_gain(&matrix, &distinct[..index], test);
            prop_assert!(distinct[index..].iter().all(|&later| gain(later) <= gain(distinct[index])));
        }
        let mut sorted = ordered.clone();
        sorted.sort_unstable();
        prop_assert_eq!(sorted, Vec::from_iter(0..tests.len() as TestId));
    }
}

#[test]
fn of_equally_small_covers_the_widest_leads() {
    let matrix = matrix_of(&[vec![1, 2], vec![3, 4], vec![2, 3, 4], vec![3]]);
    assert_eq!(order_of_all(&matrix).tests[..2], [2, 0]);
}

#[test]
fn failures_lead_unknown_tests_follow_the_cover_and_skipped_ones_end() {
    let store = fixture::build(6, |test, recorder, observation| {
        if test != 2 {
            (0..=test.min(4)).for_each(|line| recorder.named(Kind::Line, &line.to_string()));
        }
        observation.outcome = [Outcome::Skipped, Outcome::Passed, Outcome::Crashed][[0, 1, 1, 1, 1, 2][test]];
    });
    let matrix = Matrix::load(&store, Criterion::Line.into()).unwrap();
    assert_eq!(order_of_all(&matrix).tests, [5, 4, 2, 3, 1, 0]);
    let subset = order(&matrix, &[0, 1, 3], &[4, 1], &Silent).unwrap();
    assert_eq!((subset.tests, subset.failed, subset.covering), (vec![1, 3, 0], 1, 2));
}

#[test]
fn a_suite_too_wide_for_all_pairs_is_still_ordered_by_them() {
    // Test `bit` runs the lines whose number has that bit, so that all lines differ. Then come a narrow and a wide test.
    let mut tests: Vec<Vec<u32>> = (0..12).map(|bit| (1..4096).filter(|line| line >> bit & 1 == 1).collect()).collect();
    tests.extend([(1..40).collect(), (1..400).collect(), (1..4096).collect()]);
    let ordered = order_of_all(&matrix_of(&tests)).tests;
    assert_eq!((ordered[0], &ordered[13..]), (14, &[13, 12][..]));
}

#[test]
fn the_curve_has_a_step_for_each_gain_and_for_the_end() {
    let steps = curve(&matrix_of(&[vec![1, 2], vec![2], vec![3], vec![1]]), &[0, 1, 2, 3]);
    assert_eq!(steps.iter().map(|step| (step.tests, step.points)).collect::<Vec<_>>(), [(1, 2), (3, 3), (4, 3)]);
}
