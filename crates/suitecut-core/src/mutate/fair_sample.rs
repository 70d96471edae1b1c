//! What a run that was stopped can say of the mutants that it did not come to.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::interval::wilson;
use crate::model::MutantStatus;

/// The mutants are taken in a random order, so those before the first that was not tried are a fair sample. None of the
/// counts includes a mutant that does not compile.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FairSample {
    /// How many mutants the run was to decide.
    pub planned: u32,
    pub tried: u32,
    pub killed: u32,
    /// Those that were tried and have no verdict, as where a test is flaky.
    pub undecided: u32,
}

impl FairSample {
    /// The statuses are in the order of the run, with `None` for a mutant that the time did not allow.
    pub(super) fn of(statuses: impl IntoIterator<Item = Option<MutantStatus>>) -> Self {
        let valid = Vec::from_iter(statuses.into_iter().filter(|&status| status != Some(MutantStatus::Invalid)));
        let tried = || valid.iter().map_while(|&status| status);
        let count = |wanted| tried().filter(|&status| status == wanted).count() as u32;
        Self {
            planned: valid.len() as u32,
            tried: tried().count() as u32,
            killed: count(MutantStatus::Killed),
            undecided: count(MutantStatus::Undecided),
        }
    }

    pub(super) fn is_partial(&self) -> bool {
        self.tried < self.planned
    }

    /// The 95 % interval of the share of all planned mutants that the tests kill. An undecided one may go either way.
    pub fn interval(&self) -> (f64, f64) {
        (wilson(self.killed, self.tried).0, wilson(self.killed + self.undecided, self.tried).1)
    }
}

impl AddAssign for FairSample {
    fn add_assign(&mut self, shard: Self) {
        self.planned += shard.planned;
        self.tried += shard.tried;
        self.killed += shard.killed;
        self.undecided += shard.undecided;
    }
}

#[cfg(test)]
mod tests {
    use MutantStatus::{Invalid, Killed, NotCovered, Survived, Undecided};

    use super::*;

    #[test]
    fn ends_before_the_first_mutant_that_was_not_tried() {
        let tried = [Killed, Invalid, Survived, Undecided, NotCovered].map(Some);
        let sample = FairSample::of(tried.into_iter().chain([None, Some(NotCovered), Some(Killed), Some(Invalid)]));
        assert_eq!(sample, FairSample { planned: 7, tried: 4, killed: 1, undecided: 1 });
        assert_eq!(sample.interval(), (wilson(1, 4).0, wilson(2, 4).1));
    }
}
