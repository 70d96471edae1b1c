use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::model::{Criterion, Flaw, Outcome};
use crate::store::{Store, fixture};

fn lines_of(store: &Store, matrix: &Matrix, test: TestId) -> BTreeSet<u32> {
    let columns = matrix.row_of(test).map_or(&[][..], |row| matrix.row(row));
    let points = columns.iter().flat_map(|&column| matrix.points_of(column as usize));
    points.map(|&(kind, id)| store.points(kind).unwrap()[id as usize].line).collect()
}

proptest! {
    #![proptest_config(crate::testing::seeded(64))]

    #[test]
    fn merging_loses_nothing_and_leaves_no_equal_rows_or_columns(tests in vec(vec(1..14u32, 0..9), 1..14)) {
        let store = fixture::of_lines(&tests);
        let matrix = Matrix::load(&store, Criterion::Line.into()).unwrap();
        let sets: Vec<BTreeSet<u32>> = tests.iter().map(|lines| lines.iter().copied().collect()).collect();
        for (test, set) in (0..).zip(&sets) {
            prop_assert_eq!(&lines_of(&store, &matrix, test), set);
        }
        let rows: BTreeSet<_> = sets.iter().filter(|set| !set.is_empty()).collect();
        let runners = |line| (0..sets.len()).filter(|&test| sets[test].contains(line)).collect::<Vec<_>>();
        let columns: BTreeSet<_> = sets.iter().flatten().map(runners).collect();
        let mut sizes: Vec<u32> = columns.iter().map(|tests| tests.len() as u32).collect();
        sizes.sort_by(|a, b| b.cmp(a));
        prop_assert_eq!(matrix.row_count(), rows.len());
        prop_assert_eq!(matrix.columns().iter().map(|column| column.tests).collect::<Vec<_>>(), sizes);
    }

    #[test]
    fn the_order_of_reading_changes_nothing(tests in vec(vec(1..14u32, 1..9), 1..10)) {
        let reversed: Vec<Vec<u32>> = tests.iter().map(|lines| lines.iter().rev().copied().collect()).collect();
        let [a, b] = [tests, reversed].map(|tests| Matrix::load(&fixture::of_lines(&tests), Criterion::Line.into()).unwrap());
        prop_assert_eq!((a.rows(), a.columns()), (b.rows(), b.columns()));
    }
}

#[test]
fn tests_that_cannot_be_trusted_have_a_reason_and_no_row() {
    let store = fixture::build(6, |test, recorder, observation| {
        match test {
            4 => recorder.measure(Kind::Line),
            5 => {}
            _ => recorder.named(Kind::Line, "1"),
        }
        match test {
            1 => observation.outcome = Outcome::Skipped,
            2 => observation.doubts.push(Flaw::Other("unstable".into()).on(Criterion::Line)),
            3 => observation.doubts.push(Flaw::Other("unstable".into()).on(Criterion::Calls)),
            _ => {}
        }
    });
    let matrix = Matrix::load(&store, Criterion::Line.into()).unwrap();
    let reasons: Vec<_> = matrix.not_judged().iter().map(|it| (it.test, &*it.reason)).collect();
    assert_eq!(reasons, [(1, "skipped"), (2, "unstable"), (4, "no coverage recorded"), (5, "no coverage recorded")]);
    assert_eq!(matrix.tests_of(0), [0, 3]);
    assert_eq!(Matrix::load_measured(&store, Criterion::Line.into()).unwrap().tests_of(0), [0, 1, 2, 3]);
}

#[test]
fn noise_is_masked_only_for_the_test_in_which_it_varies() {
    // Line 2 is reached by the first test now and then, and by the last on every run. So is line 3, but by no other.
    let store = fixture::build(3, |test, recorder, observation| {
        let file = recorder.catalogue().file("a.c");
        for (line, count) in (1..).zip([[1, 1, 1], [1, 0, 0], [1, 1, 0]][test]) {
            recorder.line(file, line, count);
        }
        if test == 0 {
            observation.noise[Kind::Line].extend([1, 2]);
        }
    });
    let matrix = Matrix::load(&store, Criterion::Line.into()).unwrap();
    assert_eq!((matrix.tests_of(0), matrix.masked()[Kind::Line]), (&[0, 1][..], 1));
    assert_eq!(lines_of(&store, &matrix, 2), BTreeSet::from([1, 2]));
}

#[test]
fn unknown_kills_count_as_none_and_a_kill_is_no_coverage() {
    let store = fixture::build(4, |test, recorder, _| {
        recorder.measure(Kind::Line);
        if test < 3 {
            recorder.named(Kind::Line, "1");
        }
        match test {
            0 => {}
            1 => recorder.measure(Kind::Mutant),
            _ => recorder.named(Kind::Mutant, "m"),
        }
    });
    let matrix = Matrix::load(&store, store.criteria()).unwrap();
    assert_eq!([0, 1, 2, 3].map(|test| matrix.row_of(test)), [Some(0), Some(0), Some(1), None]);
    assert_eq!((matrix.coverage([0])[Kind::Mutant], matrix.coverage([2])[Kind::Mutant]), (0, 1));
    let matrix = Matrix::load(&store, Criterion::Mutant.into()).unwrap();
    assert_eq!([0, 1, 2, 3].map(|test| matrix.row_of(test)), [None, Some(0), Some(1), Some(1)]);
}

#[test]
fn the_tests_own_code_does_not_tell_them_apart() {
    let store = fixture::build(3, |test, recorder, _| {
        let file = recorder.catalogue().file("a.c");
        recorder.catalogue().mark_test_code(file, 100..=199);
        recorder.line(file, 100 + test as u32, 1);
        recorder.line(file, 1, u64::from(test < 2));
    });
    let matrix = Matrix::load(&store, Criterion::Line.into()).unwrap();
    assert_eq!((matrix.tests_of(0), matrix.masked()[Kind::Line]), (&[0, 1][..], 0));
    assert_eq!(matrix.not_judged()[0].test, 2);
}
