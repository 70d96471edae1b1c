//! What an experiment is asked, and how its workers answer that once each test has had its first run.

use std::collections::{BTreeMap, BTreeSet};

use roaring::RoaringBitmap;

use super::hunt::Hunt;
use super::reach::Reach;
use super::search::{Found, Rank, Search, Suspect};
use super::trial::{Shared, Worker};
use crate::Result;
use crate::locking::lock;
use crate::model::{Kind, MutantStatus};
use crate::store::{Store, TestId};
use crate::switch::MutantId;

/// A hunt leaves the rest of the time to the fair sample.
const HUNTS_SHARE: f64 = 0.85;

#[derive(Default)]
pub(super) struct Question {
    /// The mutants to build. A run resumes only if they are the same.
    pub(super) built: Vec<MutantId>,
    /// Those among them that are known not to compile.
    pub(super) invalid: BTreeSet<MutantId>,
    /// Those to decide, in order.
    pub(super) open: Vec<MutantId>,
    /// How many of those to try, not counting the ones that do not compile.
    pub(super) enough: Option<usize>,
    /// Open mutants that only a test without a set of kills can still kill.
    pub(super) tried_before: BTreeSet<MutantId>,
    /// Every test, in the order in which to try them.
    pub(super) order: Vec<TestId>,
    /// How many of those are tried before any other.
    pub(super) leading: usize,
    /// Other tests that are kept already.
    pub(super) kept: BTreeSet<TestId>,
    /// Tests that are tried although they failed when they were measured.
    pub(super) failing: BTreeSet<TestId>,
    /// New witnesses matter more than verdicts.
    pub(super) hunts: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Answer {
    pub(super) status: MutantStatus,
    pub(super) witness: Option<TestId>,
    /// The time ran out before its turn had ended. It may have a witness all the same.
    pub(super) is_late: bool,
}

/// One for each open mutant.
pub(super) type Answers = BTreeMap<MutantId, Answer>;

impl Answer {
    pub(super) const LATE: Self = Self { status: MutantStatus::Undecided, witness: None, is_late: true };

    pub(super) fn plain(status: MutantStatus) -> Self {
        Self { status, witness: None, is_late: false }
    }
}

impl Question {
    /// The first of the open mutants, as many as are wanted.
    pub(super) fn enough_of<'m>(&self, open: &'m [MutantId]) -> &'m [MutantId] {
        &open[..open.len().min(self.enough.unwrap_or(usize::MAX))]
    }

    pub(super) fn answer(&self, store: &Store, reach: Reach, workers: &mut [Worker<'_>]) -> Result<Answers> {
        let shared = workers[0].shared;
        let Reach { mut suspects, reached } = reach;
        let new = ranks(shared, |test| store.test(test).sets[Kind::Mutant].is_none());
        for suspect in suspects.iter_mut().filter(|suspect| self.tried_before.contains(&suspect.id)) {
            suspect.direct &= &new;
            suspect.indirect &= &new;
        }
        let hunted = if self.hunts { self.hunt(&suspects, workers)? } else { BTreeMap::new() };
        let found = self.search(&suspects, hunted.values().copied().collect(), workers)?;

        let memo = &lock(&shared.journal).memo;
        let id = |rank: Rank| shared.tests[rank as usize].id;
        let killed = |test, is_late| Answer { status: MutantStatus::Killed, witness: Some(test), is_late };
        let answer = |mutant: MutantId, found| {
            let is_run = reached.contains(mutant) || !shared.population.own_points(mutant).is_empty();
            // A test may have lost its kills since the hunt.
            let hunted = hunted.get(&mutant).map(|&rank| id(rank)).filter(|&test| memo.has_killed(test, mutant));
            match (found, hunted) {
                (Found::Witness(rank), _) => killed(id(rank), false),
                (_, Some(test)) => killed(test, found == Found::Late),
                (Found::Nobody, None) if is_run => Answer::plain(MutantStatus::Survived),
                (Found::Nobody, None) => Answer::plain(MutantStatus::NotCovered),
                (Found::Unfinished, None) => Answer::plain(MutantStatus::Undecided),
                (Found::Late, None) => Answer::LATE,
            }
        };
        Ok(suspects.iter().zip(found).map(|(suspect, found)| (suspect.id, answer(suspect.id, found))).collect())
    }

    fn hunt(&self, suspects: &[Suspect], workers: &mut [Worker<'_>]) -> Result<BTreeMap<MutantId, Rank>> {
        let shared = workers[0].shared;
        shared.progress.start("Looking for tests that the list needs", None);
        let seconds = Vec::from_iter(shared.tests.iter().map(|test| shared.normal(test).map_or(0.0, |it| it.seconds)));
        shared.within_share(HUNTS_SHARE, || Hunt::run(&mut self.new_search(shared), &seconds, suspects, workers))
    }

    fn search(&self, suspects: &[Suspect], kept: RoaringBitmap, workers: &mut [Worker<'_>]) -> Result<Vec<Found>> {
        let shared = workers[0].shared;
        let distrust = || lock(&shared.journal).memo.distrust();
        // A test that turns out to be unsteady loses its kills. The journal makes the next pass cheap.
        loop {
            let before = distrust();
            shared.progress.start("Trying the mutants", Some(suspects.len() as u64));
            let mut search = self.new_search(shared);
            search.kept |= &kept;
            let found = search.run(suspects, workers)?;
            if distrust() == before {
                return Ok(found);
            }
        }
    }

    fn new_search(&self, shared: &Shared<'_>) -> Search {
        let leading: BTreeSet<TestId> = self.order[..self.leading].iter().copied().collect();
        Search {
            leading: ranks(shared, |test| leading.contains(&test)).len() as Rank,
            kept: ranks(shared, |test| self.kept.contains(&test)),
            most_tries: shared.most_tries,
        }
    }
}

fn ranks(shared: &Shared<'_>, is_wanted: impl Fn(TestId) -> bool) -> RoaringBitmap {
    (0..).zip(&shared.tests).filter(|(_, test)| is_wanted(test.id)).map(|(rank, _)| rank).collect()
}
