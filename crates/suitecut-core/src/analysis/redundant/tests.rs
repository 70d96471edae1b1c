//! The funnel beside a twin that follows the paper word for word, on plain sets.

use std::collections::BTreeSet;

use proptest::collection::{btree_set, vec};
use proptest::prelude::*;

use super::*;
use crate::model::{CallSequence, Kind, Outcome};
use crate::store::fixture;

type Set = BTreeSet<u8>;

#[derive(Debug, Clone)]
struct Case {
    functions: Set,
    calls: Vec<u8>,
    lines: Set,
    branches: Set,
    seconds: u8,
}

impl Case {
    fn lies_in(&self, other: &Self) -> bool {
        self.functions.is_subset(&other.functions)
            && self.lines.is_subset(&other.lines)
            && self.branches.is_subset(&other.branches)
            && self.calls[0] == other.calls[0]
    }
}

/// Few distinct values of each part, so that equal and nearly equal tests are common.
fn suites() -> impl Strategy<Value = Vec<Case>> {
    let pool = |points: u8, least| vec(btree_set(0..points, least..points as usize), 1..7);
    let picks = vec((any::<[prop::sample::Index; 3]>(), 0..9usize, 1..4u8), 1..24);
    (pool(7, 0), pool(9, 1), pool(5, 0), picks).prop_map(|(functions, lines, branches, picks)| {
        let case = |([f, l, b], calls, seconds): ([prop::sample::Index; 3], usize, u8)| Case {
            functions: f.get(&functions).clone(),
            calls: [vec![1], vec![0, 1]].get(calls).cloned().unwrap_or(vec![0]),
            lines: l.get(&lines).clone(),
            branches: b.get(&branches).clone(),
            seconds,
        };
        picks.into_iter().map(case).collect()
    })
}

fn analyse(store: &Store, options: Options) -> Redundancy {
    find(store, &Matrix::load(store, store.criteria()).unwrap(), &options).unwrap()
}

fn store_of(cases: &[Case]) -> Store {
    fixture::build(cases.len(), |test, recorder, observation| {
        let Case { functions, calls, lines, branches, seconds } = &cases[test];
        for (kind, points) in [(Kind::Function, functions), (Kind::Line, lines), (Kind::Branch, branches)] {
            recorder.measure(kind);
            points.iter().for_each(|point| recorder.named(kind, &point.to_string()));
        }
        observation.calls = Some(CallSequence::from_names([calls.iter().map(u8::to_string)]));
        observation.seconds = Some(f64::from(*seconds));
    })
}

fn slow_clusters(cases: &[Case], threshold: u32) -> Vec<Vec<usize>> {
    let mut free = Vec::from_iter(0..cases.len());
    let mut clusters = Vec::new();
    while !free.is_empty() {
        let mut cluster = vec![free.remove(0)];
        let mut row = cases[cluster[0]].functions.clone();
        while let Some(index) = free.iter().position(|&test| (&row ^ &cases[test].functions).len() as u32 <= threshold)
        {
            row.extend(&cases[free[index]].functions);
            cluster.push(free.remove(index));
        }
        cluster.sort_unstable();
        clusters.push(cluster);
    }
    clusters
}

fn slow_split(groups: Vec<Vec<usize>>, joins: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let split = |group: Vec<usize>| {
        let mut parts: Vec<Vec<usize>> = Vec::new();
        for test in group {
            match parts.iter_mut().find(|part| joins(part[0], test)) {
                Some(part) => part.push(test),
                None => parts.push(vec![test]),
            }
        }
        parts
    };
    groups.into_iter().flat_map(split).collect()
}

fn slow_groups(cases: &[Case], options: Options) -> Vec<Group> {
    let near = |a: &Set, b: &Set, percent| (a ^ b).len() as f64 * 100.0 <= percent * (a | b).len() as f64;
    let lines = |a: usize, b: usize| near(&cases[a].lines, &cases[b].lines, options.line_threshold);
    let branches = |a: usize, b: usize| near(&cases[a].branches, &cases[b].branches, options.branch_threshold);
    let groups = slow_split(slow_clusters(cases, options.function_threshold), |a, b| cases[a].calls == cases[b].calls);
    let mut groups = slow_split(slow_split(groups, lines), branches);
    groups.iter_mut().for_each(|group| group.sort_by_key(|&test| cases[test].seconds));
    let groups = slow_split(groups, |a, b| lines(a, b) && branches(a, b)).into_iter().filter(|group| group.len() > 1);
    let group = |tests: Vec<usize>| {
        let redundant: BTreeSet<TestId> = tests[1..].iter().map(|&test| test as TestId).collect();
        Group { keep: tests[0] as TestId, redundant: redundant.into_iter().collect() }
    };
    let mut groups: Vec<Group> = groups.map(group).collect();
    groups.sort_by_key(|group| group.keep);
    groups
}

/// Each of `tests` that another holds, with the first holder that nothing holds.
fn slow_holders(tests: &[TestId], holds: impl Fn(usize, usize) -> bool) -> Vec<Inside> {
    let holds = &holds;
    let holders = |test: TestId| tests.iter().copied().filter(move |&by| holds(by as usize, test as usize));
    let inside = |&test: &TestId| Some(Inside { test, by: holders(test).find(|&by| holders(by).next().is_none())? });
    tests.iter().filter_map(inside).collect()
}

fn options() -> impl Strategy<Value = Options> {
    let percent = || prop::sample::select(&[0.0, 0.0, 20.0, 25.0, 50.0, 75.0, 100.0][..]);
    (0..5u32, percent(), percent()).prop_map(|(function_threshold, line_threshold, branch_threshold)| Options {
        function_threshold,
        line_threshold,
        branch_threshold,
        drop_subsumed: false,
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    #[test]
    fn agrees_with_the_literal_funnel(cases in suites(), options in options()) {
        let found = analyse(&store_of(&cases), options);
        prop_assert_eq!(&found.groups, &slow_groups(&cases, options));

        let clusters = slow_clusters(&cases, options.function_threshold).into_iter().filter(|it| it.len() > 1);
        let similar: Vec<Vec<TestId>> = clusters.map(|it| it.into_iter().map(|test| test as TestId).collect()).collect();
        prop_assert_eq!(found.similar, similar);

        let rank = |test: usize| (cases[test].seconds, test);
        let subsumes =
            |by: usize, test: usize| cases[test].lies_in(&cases[by]) && (!cases[by].lies_in(&cases[test]) || rank(by) < rank(test));
        prop_assert_eq!(found.subsumed, slow_holders(&found.kept, subsumes));

        let callers: Vec<TestId> = (0..).zip(&cases).filter(|(_, it)| !it.functions.is_empty()).map(|(id, _)| id).collect();
        let functions = |test: usize| &cases[test].functions;
        let has_more = |by, test| functions(test).is_subset(functions(by)) && functions(test) != functions(by);
        prop_assert_eq!(found.function_subsets, slow_holders(&callers, has_more));
    }

    #[test]
    fn every_dropped_test_names_a_kept_one(cases in suites(), options in options()) {
        let found = analyse(&store_of(&cases), Options { drop_subsumed: true, ..options });
        let mut all = found.kept.clone();
        for Group { keep, redundant } in &found.groups {
            prop_assert!(found.kept.contains(keep));
            all.extend(redundant);
        }
        for &Inside { test, by } in &found.subsumed {
            prop_assert!(found.kept.contains(&by) && cases[test as usize].lies_in(&cases[by as usize]));
            all.push(test);
        }
        all.sort_unstable();
        prop_assert_eq!(all, Vec::from_iter(0..cases.len() as TestId));
    }
}

#[test]
fn finds_subsets_among_rows_too_long_for_a_sketch() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut tests: Vec<Vec<u32>> = (0..20).map(|_| (1..900).filter(|_| random.bool()).collect()).collect();
    tests.push(tests[7].iter().copied().filter(|line| line % 50 != 0).collect());
    assert_eq!(analyse(&fixture::of_lines(&tests), Options::default()).subsumed, [Inside { test: 20, by: 7 }]);
}

#[test]
fn a_time_within_the_noise_does_not_choose_the_keeper() {
    let keeper = |times: [f64; 2]| {
        let store = fixture::build(2, |test, recorder, observation| {
            recorder.named(Kind::Line, "1");
            observation.seconds = Some(times[test]);
        });
        analyse(&store, Options::default()).kept
    };
    assert_eq!([keeper([0.015, 0.001]), keeper([10.5, 10.0]), keeper([0.3, 0.1])], [[0], [0], [1]]);
}

#[test]
fn a_failed_test_is_kept_and_stands_in_for_no_other() {
    let store = fixture::build(3, |test, recorder, observation| {
        (0..1 + usize::from(test < 2)).for_each(|line| recorder.named(Kind::Line, &line.to_string()));
        observation.outcome = if test < 2 { Outcome::Failed } else { Outcome::Passed };
    });
    let found = analyse(&store, Options { drop_subsumed: true, ..Options::default() });
    assert_eq!((found.kept, found.groups, found.subsumed), (vec![0, 1, 2], vec![], vec![]));
}

proptest! {
    #![proptest_config(crate::testing::seeded(48))]

    #[test]
    fn each_known_kill_stays_under_any_options(
        tests in vec((btree_set(0..3u8, 1..3), proptest::option::of(btree_set(0..5u8, 0..2))), 1..14),
        (drop_subsumed, by_line, loose) in any::<(bool, bool, bool)>(),
    ) {
        let store = fixture::build(tests.len(), |test, recorder, _| {
            let (lines, kills) = &tests[test];
            lines.iter().for_each(|line| recorder.named(Kind::Line, &line.to_string()));
            kills.iter().for_each(|_| recorder.measure(Kind::Mutant));
            kills.iter().flatten().for_each(|mutant| recorder.named(Kind::Mutant, &mutant.to_string()));
        });
        let criteria = if by_line { Criterion::Line.into() } else { store.criteria() };
        let options = Options { drop_subsumed, line_threshold: if loose { 60.0 } else { 0.0 }, ..Options::default() };
        let found = find(&store, &Matrix::load(&store, criteria).unwrap(), &options).unwrap();
        let kills_of = |test: TestId| tests[test as usize].1.iter().flatten();
        let all: BTreeSet<_> = (0..tests.len() as TestId).flat_map(kills_of).collect();
        prop_assert_eq!(found.kept.iter().copied().flat_map(kills_of).collect::<BTreeSet<_>>(), all);
    }
}

#[test]
fn a_threshold_finds_the_same_groups_where_no_line_is_rare() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut tests: Vec<BTreeSet<u32>> = Vec::new();
    for _ in 0..600 {
        let mut lines: BTreeSet<u32> = (1..=48).filter(|_| random.bool()).collect();
        if !tests.is_empty() && random.u8(..3) == 0 {
            let changed = (0..random.usize(1..6)).map(|_| random.u32(1..=48)).collect();
            lines = &tests[random.usize(..tests.len())] ^ &changed;
        }
        tests.push(lines);
    }
    let store = fixture::of_lines(&Vec::from_iter(tests.iter().map(|lines| Vec::from_iter(lines.iter().copied()))));
    let masks: Vec<u64> = tests.iter().map(|lines| lines.iter().map(|line| 1 << line).sum()).collect();
    for percent in [5, 12] {
        let is_near = |a: u64, b: u64| 100 * (a ^ b).count_ones() <= percent * (a | b).count_ones();
        let mut leaders: Vec<TestId> = Vec::new();
        for (test, &mask) in masks.iter().enumerate() {
            if !leaders.iter().any(|&leader| is_near(masks[leader as usize], mask)) {
                leaders.push(test as TestId);
            }
        }
        let found = analyse(&store, Options { line_threshold: percent.into(), ..Options::default() });
        assert!(leaders.len() < 590);
        assert_eq!(found.kept, leaders, "{percent} %");
    }
}
