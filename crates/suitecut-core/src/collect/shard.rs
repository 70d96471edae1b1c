//! Splits a suite into parts of about equal time, in the same way on every machine.
//!
//! The rule is longest processing time first (Graham, 1969): each test, longest first, goes to the shard with the
//! least so far. The slowest shard then takes at most 4/3 of the best possible. It costs O(n log n).

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::fingerprint;
use super::runner::TestCase;
use crate::Result;
use crate::store::Store;

const MOST_SHARDS: u32 = 100_000;

/// Shard `number` of `count`, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub number: u32,
    pub count: u32,
}

/// What a shard's store says of the whole that it is part of.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Part {
    pub(super) shard: Shard,
    /// Identifies the whole list of tests.
    pub(super) list: String,
    /// Identifies how that list was split.
    pub(super) split: String,
}

impl Part {
    pub(super) const KEY: &str = "shard";

    pub(super) fn of(store: &Store) -> Result<Option<Self>> {
        Ok(store.meta(Self::KEY)?.flatten())
    }
}

impl Shard {
    /// `None` for the store of a whole suite.
    pub fn of(store: &Store) -> Result<Option<Self>> {
        Ok(Part::of(store)?.map(|part| part.shard))
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(k, n)| Some((k.trim().parse().ok()?, n.trim().parse().ok()?)));
        match numbers {
            Some((_, count)) if count > MOST_SHARDS => Err(format!("the limit is {MOST_SHARDS} shards")),
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("write it as K/N with K from 1 to N, such as 2/8".into()),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

fn by_name(tests: &[TestCase]) -> Vec<usize> {
    let mut places: Vec<usize> = (0..tests.len()).collect();
    places.sort_unstable_by_key(|&place| &tests[place].name);
    places
}

/// Equal for lists of the same tests, in any order.
pub(super) fn list_digest(tests: &[TestCase]) -> Result<String> {
    fingerprint(
        &by_name(tests).into_iter().map(|place| (&tests[place].name, &tests[place].command)).collect::<Vec<_>>(),
    )
}

/// Leaves only the tests of one shard, in their order.
pub(super) fn keep(shard: Shard, tests: &mut Vec<TestCase>, times: Option<&Path>) -> Result<Part> {
    let places = by_name(tests);
    let known = match times.map(Store::open).transpose()? {
        // One shard's times would give each machine another split.
        Some(store) if Part::of(&store)?.is_none() => {
            places.iter().map(|&place| store.test(store.find(&tests[place].name)?).seconds).collect()
        }
        _ => vec![None; tests.len()],
    };
    let numbers = split(&microseconds(&known), shard.count);
    let part = Part { shard, list: list_digest(tests)?, split: fingerprint(&numbers)? };
    let mut ours = vec![false; tests.len()];
    places.into_iter().zip(numbers).for_each(|(place, number)| ours[place] = number == shard.number);
    let mut ours = ours.into_iter();
    tests.retain(|_| ours.next() == Some(true));
    Ok(part)
}

/// A test without a time counts as the mean of the others.
fn microseconds(seconds: &[Option<f64>]) -> Vec<u64> {
    let mean = seconds.iter().flatten().sum::<f64>() / seconds.iter().flatten().count().max(1) as f64;
    seconds.iter().map(|time| ((time.unwrap_or(mean) * 1e6) as u64).max(1)).collect()
}

/// The number of each test's shard.
fn split(times: &[u64], count: u32) -> Vec<u32> {
    let mut longest_first: Vec<usize> = (0..times.len()).collect();
    longest_first.sort_by_key(|&test| Reverse(times[test]));
    let mut loads: BinaryHeap<Reverse<(u64, u32)>> = (1..=count).map(|number| Reverse((0, number))).collect();
    let mut numbers = vec![0; times.len()];
    for test in longest_first {
        let mut least = loads.peek_mut().expect("there is at least one shard");
        let Reverse((load, number)) = &mut *least;
        (*load, numbers[test]) = (load.saturating_add(times[test]), *number);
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
