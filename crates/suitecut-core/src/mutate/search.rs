//! Looks for one witness for each mutant: a test that kills it.
//!
//! The tests that are kept already are tried first, then the others in their order, and a new witness is kept from
//! then on. Mutants are taken in waves, and a wave sees only the witnesses of earlier waves. So the result does not
//! depend on how many judges work side by side.

use std::sync::atomic::{AtomicUsize, Ordering};

use roaring::RoaringBitmap;

use crate::Result;
use crate::switch::MutantId;

/// Early waves are short, since they find most of the witnesses. Later ones are long, to keep many judges busy.
const FIRST_WAVE: usize = 4;
const LONGEST_WAVE: usize = 2048;

/// A test's place in the order in which tests are tried.
pub(super) type Rank = u32;

/// A mutant, and the tests that might kill it.
#[derive(Debug, Clone, Default)]
pub(super) struct Suspect {
    pub(super) id: MutantId,
    /// Tests in which it changes a value.
    pub(super) direct: RoaringBitmap,
    /// Tests that it can reach only through work that is done once for all of them.
    pub(super) indirect: RoaringBitmap,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Found {
    Witness(Rank),
    Nobody,
    /// Some test could not be tried.
    Unfinished,
    /// The time ran out at this mutant, or at an earlier one.
    Late,
}

/// A test to try. Those of all mutants are in one order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Try {
    stage: Stage,
    pub(super) test: Rank,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Leading,
    Kept,
    Other,
}

pub(super) struct Task {
    pub(super) mutant: MutantId,
    pub(super) tries: Vec<Try>,
}

pub(super) trait Judge: Send {
    /// Whether it tries many mutants together at less cost than each alone.
    fn gains_from_company(&self) -> bool;

    /// For each task, the first of its tests that kills its mutant.
    fn first_killers(&mut self, tasks: &[Task]) -> Result<Vec<Found>>;
}

pub(super) struct Search {
    /// The tests below this rank are all tried before any other.
    pub(super) leading: Rank,
    pub(super) kept: RoaringBitmap,
    /// How many tests beyond the kept ones are tried for one mutant.
    pub(super) most_tries: usize,
}

impl Search {
    /// What was found for each suspect, in their order. Once one is late, only witnesses count. A mutant that no test can
    /// kill takes no time, so those would otherwise outnumber the rest.
    pub(super) fn run(&mut self, mut suspects: &[Suspect], judges: &mut [impl Judge]) -> Result<Vec<Found>> {
        let mut found = Vec::with_capacity(suspects.len());
        let mut is_late = false;
        while !suspects.is_empty() && !is_late {
            let length = (found.len() / 2).clamp(FIRST_WAVE, LONGEST_WAVE).min(suspects.len());
            let (wave, rest) = suspects.split_at(length);
            let (tasks, are_cut): (Vec<Task>, Vec<bool>) = wave.iter().map(|suspect| self.task(suspect)).unzip();
            for (mut result, is_cut) in judge_all(&tasks, judges)?.into_iter().zip(are_cut) {
                if is_cut && result == Found::Nobody {
                    result = Found::Unfinished;
                }
                is_late |= result == Found::Late;
                if let Found::Witness(test) = result {
                    self.kept.insert(test);
                } else if is_late {
                    result = Found::Late;
                }
                found.push(result);
            }
            suspects = rest;
        }
        found.extend(suspects.iter().map(|_| Found::Late));
        Ok(found)
    }

    pub(super) fn keeps(&self, test: Rank) -> bool {
        test < self.leading || self.kept.contains(test)
    }

    /// The tests to try, in order, and whether some were left out.
    pub(super) fn task(&self, suspect: &Suspect) -> (Task, bool) {
        let stage = |test| match self.kept.contains(test) {
            _ if test < self.leading => Stage::Leading,
            true => Stage::Kept,
            false => Stage::Other,
        };
        let mut tries =
            Vec::from_iter(suspect.direct.iter().chain(&suspect.indirect).map(|test| Try { stage: stage(test), test }));
        tries.sort_by_key(|it| it.stage);
        let most = tries.partition_point(|it| it.stage < Stage::Other).saturating_add(self.most_tries);
        let is_cut = tries.len() > most;
        tries.truncate(most);
        (Task { mutant: suspect.id, tries }, is_cut)
    }
}

pub(super) fn judge_all(tasks: &[Task], judges: &mut [impl Judge]) -> Result<Vec<Found>> {
    let share = if judges[0].gains_from_company() { tasks.len().div_ceil(judges.len()).max(1) } else { 1 };
    let shares = Vec::from_iter(tasks.chunks(share));
    Ok(side_by_side(&shares, judges, |judge, tasks| judge.first_killers(tasks))?.concat())
}

/// Gives each item to one of the workers. The results are in the order of the items.
pub(super) fn side_by_side<I: Sync, W: Send, T: Send>(
    items: &[I],
    workers: &mut [W],
    work: impl Fn(&mut W, &I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let take_turns = |worker: &mut W| {
        let mut done = Vec::new();
        loop {
            let place = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(place) else { return Ok(done) };
            done.push((place, work(worker, item).inspect_err(|_| next.store(items.len(), Ordering::Relaxed))?));
        }
    };
    let parts: Result<Vec<_>> = std::thread::scope(|scope| {
        let threads: Vec<_> = workers.iter_mut().map(|worker| scope.spawn(|| take_turns(worker))).collect();
        threads.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    let mut done: Vec<(usize, T)> = parts?.into_iter().flatten().collect();
    done.sort_by_key(|(place, _)| *place);
    Ok(done.into_iter().map(|(_, result)| result).collect())
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub(in crate::mutate) const TESTS: Rank = 30;
    pub(in crate::mutate) const LEADING: Rank = 5;

    /// Answers from the killers of each mutant, until its time is over.
    pub(in crate::mutate) struct Matrix<'a> {
        pub(in crate::mutate) killers: &'a [RoaringBitmap],
        pub(in crate::mutate) runs_left: usize,
    }

    impl<'a> Matrix<'a> {
        pub(in crate::mutate) fn new(killers: &'a [RoaringBitmap]) -> Self {
            Self { killers, runs_left: usize::MAX }
        }

        fn first_killer(&mut self, task: &Task) -> Found {
            for &Try { test, .. } in &task.tries {
                let Some(left) = self.runs_left.checked_sub(1) else { return Found::Late };
                self.runs_left = left;
                if self.killers[task.mutant as usize].contains(test) {
                    return Found::Witness(test);
                }
            }
            Found::Nobody
        }
    }

    impl Judge for Matrix<'_> {
        fn gains_from_company(&self) -> bool {
            true
        }

        fn first_killers(&mut self, tasks: &[Task]) -> Result<Vec<Found>> {
            Ok(tasks.iter().map(|task| self.first_killer(task)).collect())
        }
    }

    pub(in crate::mutate) fn random_case(seed: u64) -> (Vec<Suspect>, Vec<RoaringBitmap>) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut suspects, mut killers) = (Vec::new(), Vec::new());
        for id in 0..60 {
            let direct: RoaringBitmap = (0..TESTS).filter(|_| random.u8(..3) == 0).collect();
            let indirect: RoaringBitmap = (0..TESTS).filter(|&it| id % 7 == 0 && !direct.contains(it)).collect();
            killers.push((&direct | &indirect).iter().filter(|_| random.u8(..6) == 0).collect());
            suspects.push(Suspect { id, direct, indirect });
        }
        (suspects, killers)
    }

    fn search(suspects: &[Suspect], killers: &[RoaringBitmap], judges: usize, most_tries: usize) -> Vec<Found> {
        let mut judges: Vec<Matrix<'_>> = (0..judges).map(|_| Matrix::new(killers)).collect();
        Search { leading: LEADING, kept: RoaringBitmap::new(), most_tries }.run(suspects, &mut judges).unwrap()
    }

    #[test]
    fn agrees_with_the_whole_matrix_and_prefers_the_leading_tests() {
        for seed in 0..20 {
            let (suspects, killers) = random_case(seed);
            let found = search(&suspects, &killers, 1, usize::MAX);
            assert_eq!(found, search(&suspects, &killers, 3, usize::MAX), "seed {seed}");
            for (found, killers) in found.into_iter().zip(&killers) {
                match (found, killers.min()) {
                    (Found::Witness(test), Some(first)) => {
                        assert!(killers.contains(test) && (test < LEADING) == (first < LEADING), "seed {seed}");
                    }
                    other => assert_eq!(other, (Found::Nobody, None), "seed {seed}"),
                }
            }
        }
    }

    #[test]
    fn a_mutant_that_needs_no_test_does_not_survive_out_of_turn() {
        let suspect = |id| Suspect { id, direct: (0..id % 2).collect(), ..Suspect::default() };
        let suspects: Vec<Suspect> = (0..20).map(suspect).collect();
        let mut search = Search { leading: 0, kept: RoaringBitmap::new(), most_tries: usize::MAX };
        let killers = vec![RoaringBitmap::new(); suspects.len()];
        let found = search.run(&suspects, &mut [Matrix { killers: &killers, runs_left: 2 }]).unwrap();
        assert_eq!(found, [&[Found::Nobody; 5][..], &[Found::Late; 15]].concat());
    }

    #[test]
    fn a_cap_on_the_tries_never_makes_a_survivor() {
        let (suspects, killers) = random_case(1);
        let found = search(&suspects, &killers, 2, 1);
        assert!(found.contains(&Found::Unfinished));
        assert!(found.iter().zip(&killers).all(|(&found, killers)| found != Found::Nobody || killers.is_empty()));
    }

    #[test]
    fn a_witness_of_an_earlier_wave_is_tried_before_a_test_of_better_rank() {
        let suspect = |id| Suspect { id, direct: (0..TESTS).collect(), ..Suspect::default() };
        let mut killers = vec![RoaringBitmap::from([20]); FIRST_WAVE];
        killers.push([10, 20].into());
        let suspects: Vec<Suspect> = (0..killers.len() as MutantId).map(suspect).collect();
        assert_eq!(search(&suspects, &killers, 1, usize::MAX).last(), Some(&Found::Witness(20)));
    }
}
