//! Spends too little time for all mutants where a kill is likeliest to add a test to those that are kept.
//!
//! A mutant that some test kills falls, as a rule, to one of the first few. Showing that a mutant survives takes all the
//! tests, and adds none. So each mutant gets a few tests, and then twice as many in each round.

use std::collections::BTreeMap;

use super::search::{Found, Judge, Rank, Search, Suspect, Task, Try, judge_all};
use crate::Result;
use crate::switch::MutantId;

/// How many kept tests, and how many others, a mutant gets in the first round.
const FIRST_TRIES: usize = 4;
/// In a round of `n` tries, one test may take `n` times this many median tests. A slower one waits for a later round.
const SLOW_TEST: f64 = 2.0;
/// The witnesses of one wave are kept tests for the next.
const WAVE: usize = 256;

pub(super) struct Hunt<'a> {
    search: &'a mut Search,
    /// By rank.
    seconds: &'a [f64],
    median_seconds: f64,
    witnesses: BTreeMap<MutantId, Rank>,
    is_late: bool,
}

impl<'a> Hunt<'a> {
    /// Goes on until the time is over, or each mutant has a witness or has met all its tests. The search keeps the witnesses that it returns.
    pub(super) fn run(
        search: &'a mut Search,
        seconds: &'a [f64],
        suspects: &[Suspect],
        judges: &mut [impl Judge],
    ) -> Result<BTreeMap<MutantId, Rank>> {
        let mut hunt =
            Self { search, seconds, median_seconds: median(seconds), witnesses: BTreeMap::new(), is_late: false };
        let mut open = Vec::from_iter(suspects);
        // The fewer kept tests can kill a mutant, the likelier it needs another, and the sooner that is known.
        open.sort_by_cached_key(|suspect| hunt.kept_and_others(suspect).0.len());
        let mut tries = FIRST_TRIES;
        while !open.is_empty() {
            let mut left = Vec::new();
            for wave in open.chunks(WAVE) {
                left.extend(hunt.try_wave(wave, tries, judges)?);
                if hunt.is_late {
                    return Ok(hunt.witnesses);
                }
            }
            (open, tries) = (left, tries.saturating_mul(2));
        }
        Ok(hunt.witnesses)
    }

    /// Returns the mutants for which another round may find a witness.
    fn try_wave<'s>(
        &mut self,
        wave: &[&'s Suspect],
        tries: usize,
        judges: &mut [impl Judge],
    ) -> Result<Vec<&'s Suspect>> {
        let longest = tries as f64 * SLOW_TEST * self.median_seconds;
        let first = |tests: &[Try]| {
            Vec::from_iter(tests.iter().copied().filter(|it| self.seconds[it.test as usize] <= longest).take(tries))
        };
        let (mut tasks, mut tried, mut left) = (Vec::new(), Vec::new(), Vec::new());
        for &suspect in wave {
            let (kept, others) = self.kept_and_others(suspect);
            let (first_kept, first_others) = (first(&kept), first(&others));
            // A kept test is tried too: without a kill to its name, `minimize` may choose a cover that lacks it.
            if first_kept.len() < kept.len() || first_others.len() < others.len() {
                left.push(suspect);
            }
            if !first_kept.is_empty() || !first_others.is_empty() {
                tasks.push(Task { mutant: suspect.id, tries: [first_kept, first_others].concat() });
                tried.push(kept);
            }
        }
        let found = self.judge(&tasks, judges)?;

        // A new test is needed only if none of the kept ones kills the mutant too.
        let is_new = |test: Rank| !self.search.keeps(test);
        let doubtful = tasks
            .iter()
            .zip(tried)
            .zip(found)
            .filter(|(_, found)| matches!(found, Found::Witness(test) if is_new(*test)));
        let checks = Vec::from_iter(doubtful.map(|((task, kept), _)| Task { mutant: task.mutant, tries: kept }));
        self.judge(&checks, judges)?;
        self.search.kept.extend(checks.iter().map(|check| self.witnesses[&check.mutant]));
        left.retain(|suspect| !self.witnesses.contains_key(&suspect.id));
        Ok(left)
    }

    fn judge(&mut self, tasks: &[Task], judges: &mut [impl Judge]) -> Result<Vec<Found>> {
        let found = judge_all(tasks, judges)?;
        for (task, &found) in tasks.iter().zip(&found) {
            self.is_late |= found == Found::Late;
            if let Found::Witness(test) = found {
                self.witnesses.insert(task.mutant, test);
            }
        }
        Ok(found)
    }

    fn kept_and_others(&self, suspect: &Suspect) -> (Vec<Try>, Vec<Try>) {
        self.search.task(suspect).0.tries.into_iter().partition(|it| self.search.keeps(it.test))
    }
}

/// Never nothing, so that the rounds reach the slowest test.
fn median(seconds: &[f64]) -> f64 {
    let mut seconds = seconds.to_vec();
    seconds.sort_by(f64::total_cmp);
    seconds.get(seconds.len() / 2).copied().unwrap_or(0.0).max(1e-3)
}

#[cfg(test)]
mod tests {
    use roaring::RoaringBitmap;

    use super::*;
    use crate::mutate::search::tests::{LEADING, Matrix, TESTS, random_case};

    fn hunt(suspects: &[Suspect], judge: Matrix<'_>, seconds: &[f64]) -> BTreeMap<MutantId, Rank> {
        let mut search = Search { leading: LEADING, kept: RoaringBitmap::new(), most_tries: usize::MAX };
        Hunt::run(&mut search, seconds, suspects, &mut [judge]).unwrap()
    }

    #[test]
    fn with_time_enough_the_witnesses_kill_all_that_the_whole_matrix_does() {
        for seed in 0..20 {
            let (suspects, killers) = random_case(seed);
            let seconds = Vec::from_iter((0..TESTS).map(|test| f64::from(1 << (test % 9))));
            let witnesses = hunt(&suspects, Matrix::new(&killers), &seconds);
            let kept: RoaringBitmap = witnesses.values().copied().collect();
            assert!(killers.iter().all(|killers| killers.is_empty() || !killers.is_disjoint(&kept)), "seed {seed}");
            for (mutant, test) in witnesses {
                let killers = &killers[mutant as usize];
                assert!(killers.contains(test) && (test < LEADING) == (killers.min() < Some(LEADING)), "seed {seed}");
            }
        }
    }

    #[test]
    fn a_mutant_that_only_a_kept_test_reaches_gets_its_witness() {
        let suspects = [Suspect { id: 0, direct: [0].into(), ..Suspect::default() }];
        assert_eq!(hunt(&suspects, Matrix::new(&[[0].into()]), &[1.0; TESTS as usize]), [(0, 0)].into());
    }

    #[test]
    fn survivors_do_not_use_up_the_time_of_a_later_mutant() {
        let suspects =
            Vec::from_iter((0..10).map(|id| Suspect { id, direct: (0..TESTS).collect(), ..Suspect::default() }));
        let mut killers = vec![RoaringBitmap::new(); 9];
        killers.push([LEADING + 1].into());
        let for_three_survivors = Matrix { runs_left: 3 * TESTS as usize, killers: &killers };
        assert_eq!(hunt(&suspects, for_three_survivors, &[1.0; TESTS as usize]), [(9, LEADING + 1)].into());
    }
}
