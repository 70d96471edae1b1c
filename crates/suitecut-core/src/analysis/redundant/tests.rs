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

/// Sets of the numbers 1 to 48 in which none is rare, as bits. A third are near an earlier one, and none equals one.
fn dense_sets() -> Vec<u64> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut sets: Vec<u64> = Vec::new();
    while sets.len() < 600 {
        let mut set = random.u64(..1 << 48) << 1;
        if !sets.is_empty() && random.u8(..3) == 0 {
            set = sets[random.usize(..sets.len())];
            (0..random.usize(1..5)).for_each(|_| set ^= 1 << random.u32(1..=48));
        }
        if !sets.contains(&set) {
            sets.push(set);
        }
    }
    sets
}

fn members(set: u64) -> impl Iterator<Item = u8> {
    (1..=48).filter(move |bit| set >> bit & 1 == 1)
}

fn dense_store(kind: Kind, sets: &[u64]) -> Store {
    fixture::build(sets.len(), |test, recorder, _| {
        members(sets[test]).for_each(|it| recorder.named(kind, &it.to_string()))
    })
}

#[test]
fn near_and_subsumed_tests_are_all_found_where_no_line_is_rare() {
    let sets = dense_sets();
    let store = dense_store(Kind::Line, &sets);
    let is_near = |a: u64, b: u64| 100 * (a ^ b).count_ones() <= 10 * (a | b).count_ones();
    let mut leaders: Vec<TestId> = Vec::new();
    for (test, &set) in (0..).zip(&sets) {
        if !leaders.iter().any(|&leader| is_near(sets[leader as usize], set)) {
            leaders.push(test);
        }
    }
    assert!(leaders.len() < 550);
    assert_eq!(analyse(&store, Options { line_threshold: 10.0, ..Options::default() }).kept, leaders);

    let is_inside = |&test: &usize| sets.iter().any(|&other| other != sets[test] && sets[test] & !other == 0);
    let inside: Vec<usize> = (0..sets.len()).filter(is_inside).collect();
    assert!(inside.len() > 20);
    assert_eq!(Vec::from_iter(analyse(&store, Options::default()).subsumed.iter().map(|it| it.test as usize)), inside);
}

#[test]
fn similar_tests_are_all_found_where_no_function_is_rare() {
    let sets = dense_sets();
    let mut free = Vec::from_iter(0..sets.len() as TestId);
    let mut clusters = Vec::new();
    while !free.is_empty() {
        let mut cluster = vec![free.remove(0)];
        let mut row = sets[cluster[0] as usize];
        while let Some(index) = free.iter().position(|&test| (row ^ sets[test as usize]).count_ones() <= 2) {
            row |= sets[free[index] as usize];
            cluster.push(free.remove(index));
        }
        cluster.sort_unstable();
        clusters.extend(Some(cluster).filter(|cluster| cluster.len() > 1));
    }
    let found = analyse(&dense_store(Kind::Function, &sets), Options { function_threshold: 2, ..Options::default() });
    assert!(clusters.len() > 20);
    assert_eq!(found.similar, clusters);
}
