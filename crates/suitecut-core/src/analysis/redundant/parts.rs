//! A second filter for near sets, for suites in which no point is rare.
//!
//! Deal the columns into more parts than two sets may differ in. Then the two are equal in at least one part (the
//! pigeonhole filter of Arasu, Ganti and Kaushik, 2006). How far a set may be from another depends on its size, so
//! each leader is cut into the parts that its size needs, and a test is cut in each way that a leader near it may be.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap};

use super::view::View;

/// Parts with fewer columns than this are equal in too many sets.
const NARROWEST_PART: usize = 4;

/// The leaders of groups, by what they have in each part.
pub(super) struct PartIndex<'a> {
    view: &'a View<'a>,
    share: f64,
    most_parts: usize,
    hasher: DefaultHashBuilder,
    /// The numbers of parts that leaders were cut into.
    cuts: BTreeSet<usize>,
    groups: HashMap<u64, Vec<u32>>,
}

impl<'a> PartIndex<'a> {
    /// `share` is the largest Jaccard distance.
    pub(super) fn new(view: &'a View<'a>, share: f64) -> Self {
        let most_parts = view.weights.iter().filter(|&&weight| weight > 0).count() / NARROWEST_PART;
        let hasher = DefaultHashBuilder::default();
        Self { view, share, most_parts, hasher, cuts: BTreeSet::new(), groups: HashMap::new() }
    }

    /// Groups must be added in rising order. `size` is the number of the row's points.
    pub(super) fn add(&mut self, group: u32, row: usize, size: u64) {
        let Some(parts) = self.parts_for(size as f64) else { return };
        self.cuts.insert(parts);
        for key in keys(self.view.columns(row), parts, &self.hasher) {
            self.groups.entry(key).or_default().push(group);
        }
    }

    /// Lists that hold every group whose leader is near the row, or `None` if this filter is of no use for its size.
    pub(super) fn candidates(&self, row: usize, size: u64) -> Option<Vec<&[u32]>> {
        let most = self.parts_for((size as f64 / (1.0 - self.share)).ceil())?;
        let fewest = self.parts_for((size as f64 * (1.0 - self.share)).floor())?;
        let keys = self.cuts.range(fewest..=most).flat_map(|&parts| keys(self.view.columns(row), parts, &self.hasher));
        Some(keys.filter_map(|key| self.groups.get(&key)).map(Vec::as_slice).collect())
    }

    /// More than the points in which any set near one of `size` differs from it. The number is rounded up to three
    /// significant bits, so that there are few ways to cut.
    fn parts_for(&self, size: f64) -> Option<usize> {
        let farthest = self.share * size / (1.0 - self.share) + 1e-6;
        let parts = (farthest < self.most_parts as f64).then(|| farthest as usize + 1)?;
        Some(parts.next_multiple_of(1 << parts.ilog2().saturating_sub(2)))
    }
}

/// Sets that are cut in one way, for a distance that does not depend on their size.
pub(super) struct EqualParts {
    parts: usize,
    hasher: DefaultHashBuilder,
    /// Each key with a set that has it, in order.
    sets: Vec<(u64, u32)>,
}

impl EqualParts {
    /// `None` if the parts would be too narrow.
    pub(super) fn new<'a>(sets: impl Iterator<Item = &'a [u32]>, columns: usize, distance: u32) -> Option<Self> {
        let parts = Some(distance as usize + 1).filter(|&parts| parts <= columns / NARROWEST_PART)?;
        let mut index = Self { parts, hasher: DefaultHashBuilder::default(), sets: Vec::new() };
        for (set, id) in sets.zip(0..) {
            index.sets.extend(keys(set.iter().copied(), parts, &index.hasher).into_iter().map(|key| (key, id)));
        }
        index.sets.sort_unstable();
        Some(index)
    }

    /// Every set within the distance of this one, among others and with repeats.
    pub(super) fn candidates(&self, set: &[u32]) -> impl Iterator<Item = usize> {
        keys(set.iter().copied(), self.parts, &self.hasher).into_iter().flat_map(|key| {
            let from_key = &self.sets[self.sets.partition_point(|&(other, _)| other < key)..];
            from_key.iter().take_while(move |&&(other, _)| other == key).map(|&(_, id)| id as usize)
        })
    }
}

/// A hash of what a set has in each part.
fn keys(columns: impl Iterator<Item = u32>, parts: usize, hasher: &DefaultHashBuilder) -> Vec<u64> {
    let mut keys: Vec<u64> = (0..parts).map(|part| hasher.hash_one((parts, part))).collect();
    for column in columns {
        let key = &mut keys[column as usize % parts];
        *key = hasher.hash_one((*key, column));
    }
    keys
}
