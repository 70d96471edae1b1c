//! Groups of tests that can only be split further.

use std::hash::Hash;

use hashbrown::HashMap;
use rayon::prelude::*;

use crate::matrix::Lists;
use crate::store::TestId;

/// Numbers keys from 0, in the order in which each first appears. Returns the numbers and how many differ.
pub(super) fn number<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> (Vec<u32>, usize) {
    let mut known = HashMap::new();
    let numbers = keys.map(|key| {
        let next = known.len() as u32;
        *known.entry(key).or_insert(next)
    });
    (numbers.collect(), known.len())
}

/// The tests of a group are in name order. No group is empty.
pub(super) struct Partition(Lists<TestId>);

impl Partition {
    /// One group of these tests, which are in name order.
    pub(super) fn whole(tests: &[TestId]) -> Self {
        Self(tests.chunks(usize::MAX).map(|tests| tests.iter().copied()).collect())
    }

    pub(super) fn groups(&self) -> impl Iterator<Item = &[TestId]> {
        self.0.iter()
    }

    /// The groups of two or more.
    pub(super) fn shared(&self) -> impl Iterator<Item = &[TestId]> {
        self.groups().filter(|group| group.len() > 1)
    }

    /// Splits each group into the tests with equal keys, by hashing: no pair is compared.
    pub(super) fn split_by<K: Hash + Eq>(&self, key: impl Fn(TestId) -> K + Sync) -> Self {
        self.split(|tests| number(tests.iter().map(|&test| key(test))).0)
    }

    /// Splits each group as `parts` says. It numbers the part of each test, from 0 and without gaps.
    pub(super) fn split(&self, parts: impl Fn(&[TestId]) -> Vec<u32> + Sync) -> Self {
        let shared: Vec<&[TestId]> = self.shared().collect();
        let mut parts_of_shared = shared.into_par_iter().map(&parts).collect::<Vec<_>>().into_iter();
        let mut pairs = Vec::with_capacity(self.0.total());
        let mut count = 0;
        for group in self.groups() {
            let parts = if group.len() > 1 { parts_of_shared.next() } else { None };
            let parts = parts.as_deref().unwrap_or(&[0]);
            pairs.extend(parts.iter().zip(group).map(|(&part, &test)| (count + part as usize, test)));
            count += parts.iter().max().map_or(0, |&last| last as usize + 1);
        }
        Self(Lists::grouped(count, pairs.iter().copied()))
    }
}
