use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::store::fixture;
use crate::testing::seeded;

fn matrix_of(store: &Store) -> Matrix {
    Matrix::load_measured(store, default_criteria(store)).unwrap()
}

fn worked_example() -> Matrix {
    matrix_of(&fixture::of_lines(&[vec![1, 2, 5], vec![1, 2, 4, 5], vec![6], vec![2, 3, 6], vec![2, 3, 4, 6]]))
}

fn seeds_and_members(clustering: &Clustering) -> Vec<(TestId, Vec<TestId>)> {
    clustering.clusters.iter().map(|cluster| (cluster.seed, cluster.members.clone())).collect()
}

#[test]
fn the_worked_example_comes_out() {
    let matrix = worked_example();
    let thousandths = |value: f64| (value * 1000.0).round() as u32;
    assert_eq!([0, 1, 2, 3, 4].map(|by| thousandths(coefficient(&matrix, 0, by).unwrap())), [417, 417, 0, 83, 83]);
    let coefficients = Coefficients::new(&matrix, &Options::default());
    assert_eq!([0, 1, 2, 3, 4].map(|row| thousandths(coefficients.power(row))), [729, 984, 222, 692, 957]);
    let clustering = cluster(&matrix, &Options::default());
    assert_eq!(thousandths(clustering.estimate), 1944);
    assert_eq!(seeds_and_members(&clustering), [(1, vec![0, 1]), (4, vec![2, 3, 4])]);
}

#[test]
fn an_estimate_of_one_and_a_half_gives_two_clusters() {
    let matrix = matrix_of(&fixture::of_lines(&[vec![1, 2], vec![1, 3]]));
    assert_eq!(cluster(&matrix, &Options::default()).clusters.len(), 2);
}

#[test]
fn a_sample_starts_with_the_seed_and_prefers_other_profiles() {
    let matrix = matrix_of(&fixture::of_lines(&[vec![1, 2, 3], vec![1, 2, 3], vec![1], vec![1], vec![9]]));
    let clustering = cluster(&matrix, &Options { clusters: Some(1), ..Options::default() });
    assert_eq!([1, 2, 3].map(|size| clustering.sample(&matrix, size)), [vec![0, 4], vec![0, 2, 4], vec![0, 2, 1, 4]]);
}

#[test]
fn labels_name_the_functions_and_files_that_only_the_cluster_runs() {
    let store = fixture::build(6, |test, recorder, _| {
        for (path, function) in [("main.c", "main"), [("read.c", "parse"), ("write.c", "print")][test / 3]] {
            let file = recorder.catalogue().file(path);
            recorder.function(Some(file), function, 10, 1);
            (10..20 + test as u32 % 3).for_each(|line| recorder.line(file, line, 1));
        }
    });
    let matrix = matrix_of(&store);
    let clustering = cluster(&matrix, &Options { clusters: Some(2), ..Options::default() });
    assert_eq!(labels(&store, &matrix, &clustering).unwrap(), ["parse in read.c", "print in write.c"]);
}

/// The paper's definitions, word for word, on a dense matrix without merging.
struct Dense {
    tests: Vec<TestId>,
    sizes: Vec<f64>,
    c: Vec<Vec<f64>>,
}

impl Dense {
    fn new(profiles: &[Vec<u32>], options: &Options) -> Self {
        let runs = |line: &u32| profiles.iter().filter(|lines| lines.contains(line)).count() as f64;
        let measured = profiles.iter().filter(|lines| !lines.is_empty()).count() as f64;
        let is_kept = |line: &u32| options.ignore_common.is_none_or(|least| 100.0 * runs(line) < least * measured);
        let kept = profiles.iter().map(|lines| lines.iter().copied().filter(is_kept).collect::<BTreeSet<_>>());
        let (tests, rows): (Vec<_>, Vec<_>) = (0..).zip(kept).filter(|(_, row)| !row.is_empty()).unzip();
        let cover = |a: &BTreeSet<u32>, b| a.intersection(b).map(|line| 1.0 / runs(line)).sum::<f64>() / a.len() as f64;
        let c = rows.iter().map(|a| rows.iter().map(|b| cover(a, b)).collect()).collect();
        Self { tests, sizes: rows.iter().map(|row| row.len() as f64).collect(), c }
    }

    fn estimate(&self) -> f64 {
        (0..self.tests.len()).map(|i| self.c[i][i]).sum()
    }

    fn seeds_and_false_seeds(&self, options: &Options) -> (Vec<usize>, Vec<usize>) {
        let c = &self.c;
        let epsilon = options.epsilon.unwrap_or(0.001);
        let wanted = options.clusters.unwrap_or((self.estimate() + 0.5 + 1e-9) as usize).max(1);
        let mut left = Vec::from_iter(0..c.len());
        let mut seeds = Vec::new();
        let mut false_seeds = Vec::new();
        while let Some(i) = first_best(&left, |i| c[i][i] * (1.0 - c[i][i]) * self.sizes[i])
            && seeds.len() < wanted
        {
            left.retain(|&other| other != i);
            let is_close = |&j: &usize| {
                let four = [c[i][i], c[j][j], c[i][j], c[j][i]];
                four.iter().all(|a| four.iter().all(|b| a - b <= epsilon + 1e-12))
            };
            if seeds.iter().any(is_close) { false_seeds.push(i) } else { seeds.push(i) }
        }
        (seeds, false_seeds)
    }

    fn members(&self, seeds: &[usize], seed: Option<usize>) -> Vec<TestId> {
        let home = |i: usize| match seeds.contains(&i) {
            true => Some(i),
            false => first_best(seeds, |j| self.c[i][j]).filter(|&j| self.c[i][j] > 0.0),
        };
        (0..self.tests.len()).filter(|&i| home(i) == seed).map(|i| self.tests[i]).collect()
    }
}

fn first_best(items: &[usize], value: impl Fn(usize) -> f64) -> Option<usize> {
    let best = items.iter().map(|&item| value(item)).fold(0.0, f64::max);
    items.iter().copied().find(|&item| value(item) >= best * (1.0 - 1e-9))
}

/// Tests made of blocks of lines, some blocks far more common than others, so that rows and columns repeat.
fn suites() -> impl Strategy<Value = Vec<Vec<u32>>> {
    let lines = (0..7u32, 0..7u32).prop_map(|(a, b)| (0..=a * b % 3).map(move |line| 10 * a * b + line + 1));
    vec(vec(lines, 0..6).prop_map(|blocks| blocks.into_iter().flatten().collect()), 1..60)
}

fn options() -> impl Strategy<Value = Options> {
    use proptest::option::of;
    let epsilon = prop_oneof![Just(0.0), 0.0..0.3];
    (of(epsilon), of(1..50usize), of(20.0..100.0)).prop_map(|(epsilon, clusters, ignore_common)| Options {
        epsilon,
        clusters,
        ignore_common,
    })
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn agrees_with_the_dense_definition(profiles in suites(), options in options()) {
        let matrix = Matrix::load_measured(&fixture::of_lines(&profiles), Criterion::Line.into()).unwrap();
let dense = Dense::new(&profiles, &options);
let whole = Dense::new(&profiles, &Options::default());
        let coefficients = Coefficients::new(&matrix, &options);
        let rows: Vec<usize> = dense.tests.iter().map(|&test| matrix.row_of(test).unwrap()).collect();
        for (&ours, expected) in rows.iter().zip(&dense.c) {
            let row: Vec<f64> = rows.iter().map(|&by| coefficients.shared_rarity(ours, by) / coefficients.size(ours)).collect();
            prop_assert!((row.iter().sum::<f64>() - 1.0).abs() < 1e-12);
            prop_assert!(row.iter().zip(expected).all(|(ours, expected)| (ours - expected).abs() < 1e-12));
        }
        for (&test, expected) in whole.tests.iter().zip(&whole.c) {
            let row: Vec<f64> = whole.tests.iter().map(|&by| coefficient(&matrix, test, by).unwrap()).collect();
            prop_assert!((row.iter().sum::<f64>() - 1.0).abs() < 1e-12);
            prop_assert!(row.iter().zip(expected).all(|(ours, expected)| (ours - expected).abs() < 1e-12));
        }

let clustering = cluster(&matrix, &options);
let (seeds, false_seeds) = dense.seeds_and_false_seeds(&options);
        prop_assert!((clustering.estimate - dense.estimate()).abs() < 1e-9);
        let expected: Vec<_> = seeds.iter().map(|&i| (dense.tests[i], dense.members(&seeds, Some(i)))).collect();
        prop_assert_eq!(seeds_and_members(&clustering), expected);
        prop_assert_eq!(clustering.false_seeds, false_seeds.iter().map(|&i| dense.tests[i]).collect::<Vec<_>>());
        prop_assert_eq!(clustering.ragbag, dense.members(&seeds, None));
        prop_assert_eq!(clustering.only_common.len() + dense.tests.len(), matrix.judged_count());
    }
}
