//! The known faults, and the tests that detect them. Only `evaluate` and `--keep-faults` load them.

use itertools::Itertools;

use super::goal::Goal;
use crate::model::Kind;
use crate::store::{Store, TestId};
use crate::{Error, Result};

/// The faults that some test detects, numbered in the order of their names.
#[derive(Debug, Default)]
pub struct Faults {
    pub names: Vec<String>,
    detected: Vec<Option<Vec<u32>>>,
}

impl Faults {
    pub fn load(store: &Store) -> Result<Self> {
        let points = store.points(Kind::Fault)?;
        let ids =
            store.union(Kind::Fault)?.iter().sorted_unstable_by_key(|&id| &points[id as usize].name).collect_vec();
        let mut numbers = vec![0; points.len()];
        (0..).zip(&ids).for_each(|(number, &id)| numbers[id as usize] = number);
        let detected = store
            .map_tests(Kind::Fault, |set| set.iter().map(|id| numbers[id as usize]).sorted_unstable().collect())?;
        Ok(Self { names: ids.iter().map(|&id| points[id as usize].name.to_string()).collect(), detected })
    }

    /// The faults that the goal keeps: all, or none.
    pub(super) fn kept_by(goal: &Goal, store: &Store) -> Result<Self> {
        let faults = if goal.keep_faults { Self::load(store)? } else { Self::default() };
        if goal.keep_faults && faults.names.is_empty() {
            return Err(Error::new("the input has no known faults to keep")
                .cure("List the faults that each test detects in faults.tsv of a matrix folder."));
        }
        Ok(faults)
    }

    /// Rising.
    pub(super) fn of(&self, test: TestId) -> &[u32] {
        self.detected.get(test as usize).and_then(Option::as_deref).unwrap_or_default()
    }

    /// For each fault, the index in `tests` of the first that detects it.
    pub(super) fn first_detections(&self, tests: impl IntoIterator<Item = TestId>) -> Vec<Option<usize>> {
        let mut indexes = vec![None; self.names.len()];
        for (index, test) in tests.into_iter().enumerate() {
            for &fault in self.of(test) {
                indexes[fault as usize].get_or_insert(index);
            }
        }
        indexes
    }
}
