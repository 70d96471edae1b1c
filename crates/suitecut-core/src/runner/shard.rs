//! Splits a suite into parts, in the same way on every machine.
//!
//! Where times are known, the rule is longest processing time first (Graham, 1969): each test, longest first, goes to the shard with the
//! least so far. The slowest shard then takes at most 4/3 of the best possible. It costs O(n log n).

use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};

use crate::Result;
use crate::hashing::{digest, name_for};
use crate::model::TestCase;
use crate::store::Store;
use crate::store::facts::{Part, Shard};

/// Equal for lists of the same tests, in any order.
pub(crate) fn list_digest(tests: &[TestCase]) -> Result<String> {
    name_for(&tests.iter().map(|test| (&test.name, &test.command)).sorted_unstable().collect_vec())
}

/// Leaves only the tests of one shard, in their order. `times` is a store whose times balance the shards.
pub(crate) fn keep(shard: Shard, tests: &mut Vec<TestCase>, times: Option<&Store>) -> Result<Part> {
    let by_name = (0..tests.len()).sorted_unstable_by_key(|&index| &tests[index].name).collect_vec();
    let known = match times {
        // One shard's times would give each machine another split.
        Some(store) if store.fact::<Part>()?.is_none() => {
            by_name.iter().map(|&index| store.test(store.find(&tests[index].name)?).seconds).collect()
        }
        _ => vec![None; tests.len()],
    };
    let numbers = split(&microseconds(&known), shard.count);
    let part = Part { shard, list: list_digest(tests)?, split: name_for(&numbers)? };
    let mut ours = by_name.into_iter().zip(numbers).sorted_unstable().map(|(_, number)| number == shard.number);
    tests.retain(|_| ours.next() == Some(true));
    Ok(part)
}

/// The shards of `run`. Its jobs may have other stores, and so other selections, and no step compares what they did. So a
/// test's shard follows from its name, and from a file of times that all jobs share.
#[derive(Clone)]
pub(crate) struct ByName {
    shard: Shard,
    unit: fn(&str) -> &str,
    balanced: HashMap<String, u32>,
}

impl ByName {
    /// Tests whose names have the same `unit` stay together.
    pub(crate) fn new(shard: Shard, unit: fn(&str) -> &str, times: &[(&str, Option<f64>)]) -> Self {
        let mut units = BTreeMap::<&str, u64>::new();
        for ((name, _), time) in times.iter().zip(microseconds(&times.iter().map(|it| it.1).collect_vec())) {
            let sum = units.entry(unit(name)).or_default();
            *sum = sum.saturating_add(time);
        }
        let numbers = split(&units.values().copied().collect_vec(), shard.count);
        Self { shard, unit, balanced: units.into_keys().map(String::from).zip(numbers).collect() }
    }

    pub(crate) fn holds(&self, test: &str) -> bool {
        let unit = (self.unit)(test);
        let by_digest = || (u128::from_le_bytes(digest(unit.as_bytes())) % u128::from(self.shard.count)) as u32 + 1;
        self.balanced.get(unit).copied().unwrap_or_else(by_digest) == self.shard.number
    }
}

/// A test without a time counts as the mean of the others.
fn microseconds(seconds: &[Option<f64>]) -> Vec<u64> {
    let mean = seconds.iter().flatten().sum::<f64>() / seconds.iter().flatten().count().max(1) as f64;
    seconds.iter().map(|time| ((time.unwrap_or(mean) * 1e6) as u64).max(1)).collect()
}

/// The number of each test's shard.
fn split(times: &[u64], count: u32) -> Vec<u32> {
    let mut loads: BinaryHeap<Reverse<(u64, u32)>> = (1..=count).map(|number| Reverse((0, number))).collect();
    let mut numbers = vec![0; times.len()];
    for test in (0..times.len()).sorted_by_key(|&test| Reverse(times[test])) {
        let mut least = loads.peek_mut().expect("there is at least one shard");
        let Reverse((load, number)) = &mut *least;
        *load = load.saturating_add(times[test]);
        numbers[test] = *number;
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slowest(times: &[u64], numbers: &[u32]) -> u64 {
        let load =
            |shard| times.iter().zip(numbers).filter(|(_, number)| **number == shard).map(|(time, _)| time).sum();
        (1..=3).map(load).max().unwrap()
    }

    #[test]
    fn the_slowest_shard_is_within_four_thirds_of_the_best_split() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50 {
            let times: Vec<u64> = (0..6).map(|_| random.u64(1..100)).collect();
            let any_split = |code: u32| (0..6).map(|test| code / 3u32.pow(test) % 3 + 1).collect::<Vec<_>>();
            let best = (0..729).map(|code| slowest(&times, &any_split(code))).min().unwrap();
            assert!((best..=best * 4 / 3).contains(&slowest(&times, &split(&times, 3))), "{times:?}");
        }
    }

    #[test]
    fn tests_without_times_are_dealt_in_turn() {
        assert_eq!(split(&microseconds(&[None; 5]), 3), [1, 2, 3, 1, 2]);
    }
}
