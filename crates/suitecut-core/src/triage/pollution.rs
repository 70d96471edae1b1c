//! Explains the failures that pass on their own: either earlier tests spoil them, or they are flaky.

use itertools::Itertools;

use super::bench::{Bench, TestNo, middle};
use crate::Result;

/// Tests that pass alone, and fail after some others.
#[derive(Debug, PartialEq)]
pub(super) struct Pollution {
    pub(super) tests: Vec<TestNo>,
    /// In their order. None if the search was stopped.
    pub(super) after: Vec<TestNo>,
}

#[derive(Debug, Default)]
pub(super) struct Verdicts {
    pub(super) polluted: Vec<Pollution>,
    /// They pass where they had failed.
    pub(super) passing: Vec<TestNo>,
    /// They failed here, and passed after the same tests.
    pub(super) flaky: Vec<TestNo>,
}

/// For a test, those that ran before it, each with how likely it is to spoil it.
pub(super) type Earlier<'a> = &'a dyn Fn(TestNo) -> Result<Vec<(TestNo, f64)>>;

impl Verdicts {
    /// `all` are the tests that ran up to the last of `victims`, with that one.
    pub(super) fn find(
        &mut self,
        victims: &[TestNo],
        all: &[TestNo],
        earlier: Earlier,
        bench: &mut impl Bench,
    ) -> Result<()> {
        let trial = bench.in_order(all)?;
        self.passing.extend(victims.iter().filter(|test| trial.passed.contains(test)));
        let open = Vec::from_iter(victims.iter().copied().filter(|test| trial.failed.contains(test)).sorted());
        self.polluted.push(Pollution { tests: open, after: Vec::new() });
        while let Some(&victim) = self.polluted[0].tests.first() {
            let mut hunt = Hunt { bench, victim, last_failed: Vec::new(), runs: 0 };
            let candidates = earlier(victim)?;
            let (allowed, after) = (halvings(candidates.len()) + 1, hunt.polluters(candidates)?);
            let tests = hunt.check(&after, &self.polluted[0].tests, allowed)?;
            self.polluted[0].tests.retain(|test| *test != victim && !tests.contains(test));
            if tests.is_empty() {
                self.flaky.push(victim);
            } else {
                self.polluted.push(Pollution { tests, after });
            }
        }
        self.polluted.remove(0);
        Ok(())
    }
}

fn halvings(count: usize) -> u32 {
    count.next_power_of_two().ilog2()
}

struct Hunt<'b, B> {
    bench: &'b mut B,
    victim: TestNo,
    /// The tests after which it failed in the last run, if it did.
    last_failed: Vec<TestNo>,
    runs: u32,
}

impl<B: Bench> Hunt<'_, B> {
    fn fails_after(&mut self, tests: impl IntoIterator<Item = TestNo>) -> Result<bool> {
        let tests = Vec::from_iter(tests.into_iter().sorted());
        self.runs += 1;
        let has_failed = self.bench.in_order(&[&tests[..], &[self.victim]].concat())?.failed.contains(&self.victim);
        self.last_failed = if has_failed { tests } else { Vec::new() };
        Ok(has_failed)
    }

    /// As a rule one test is to blame, and then half of the others need never run.
    fn polluters(&mut self, mut candidates: Vec<(TestNo, f64)>) -> Result<Vec<TestNo>> {
        candidates.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
        let (tests, weights): (Vec<TestNo>, Vec<f64>) = candidates.into_iter().unzip();
        let mut left = 0..tests.len();
        let mut steps = halvings(tests.len());
        while left.len() > 1 {
            // The weights may move the cut only so far that no more steps are needed than for plain halving.
            steps -= 1;
            let most = (1 << steps).min(left.len() - 1);
            let cut = left.start + middle(&weights[left.clone()]).clamp(left.len() - most, most);
            left =
                if self.fails_after(tests[left.start..cut].iter().copied())? { left.start..cut } else { cut..left.end };
        }
        let found = tests[left].to_vec();
        if found.is_empty() || self.last_failed == found || self.fails_after(found.clone())? {
            return Ok(found);
        }
        self.several(tests)
    }

    /// The shortest start of the list that spoils the test ends in one that is needed. The search goes on before that.
    fn several(&mut self, mut tests: Vec<TestNo>) -> Result<Vec<TestNo>> {
        let mut needed = Vec::new();
        while !tests.is_empty() && needed.len() < MOST_POLLUTERS {
            let (mut passing, mut failing) = (0, tests.len());
            while failing - passing > 1 {
                let cut = passing.midpoint(failing);
                let has_failed = self.fails_after(needed.iter().chain(&tests[..cut]).copied())?;
                *if has_failed { &mut failing } else { &mut passing } = cut;
            }
            needed.push(tests[passing]);
            tests.truncate(passing);
            if self.fails_after(needed.clone())? {
                tests.clear();
            }
        }
        Ok(needed.into_iter().chain(tests).sorted().collect())
    }

    /// Chance can lead a search anywhere, so the result must hold again. Gives the `victims` that fail after these tests, or
    /// none if ours does not. Runs that the search has saved of those `allowed` go into more checks.
    fn check(&mut self, after: &[TestNo], victims: &[TestNo], allowed: u32) -> Result<Vec<TestNo>> {
        if after.is_empty() {
            return Ok(Vec::new());
        }
        let later = victims.iter().copied().filter(|test| after.last() < Some(test));
        let mut failed = self.bench.in_order(&Vec::from_iter(after.iter().copied().chain(later)))?.failed;
        failed.retain(|test| victims.contains(test));
        let mut holds = failed.contains(&self.victim);
        for round in 0..allowed.saturating_sub(self.runs + 1).min(MOST_CHECKS) {
            let is_alone = round % 2 == 0;
            holds = holds && self.fails_after(after.iter().copied().filter(|_| !is_alone))? != is_alone;
        }
        Ok(failed.into_iter().filter(|_| holds).collect())
    }
}

/// A test that fails only after more than these is spoiled by their sheer number.
const MOST_POLLUTERS: usize = 4;
const MOST_CHECKS: u32 = 3;

#[cfg(test)]
mod tests {
    use super::super::bench::{HunkSet, Trial};
    use super::*;

    /// `fails` gets the tests of a run before the victim, and the number of that run.
    struct Model<F> {
        victim: TestNo,
        fails: F,
        runs: u32,
    }

    impl<F: Fn(&[TestNo], u32) -> bool> Bench for Model<F> {
        fn without(&mut self, _: &HunkSet, _: &[TestNo]) -> Result<Trial> {
            unreachable!("no hunk is taken back here")
        }

        fn in_order(&mut self, tests: &[TestNo]) -> Result<Trial> {
            self.runs += 1;
            let (failed, passed) = tests.iter().partition(|&&it| it == self.victim && (self.fails)(tests, self.runs));
            Ok(Trial { passed, failed })
        }
    }

    fn search(victim: TestNo, seed: u64, fails: impl Fn(&[TestNo], u32) -> bool) -> (Verdicts, u32) {
        let mut random = fastrand::Rng::with_seed(seed);
        let weighed = Vec::from_iter((0..victim).map(|test| (test, 0.001 + random.f64().powi(20))));
        let (mut model, mut verdicts) = (Model { victim, fails, runs: 0 }, Verdicts::default());
        verdicts.find(&[victim], &Vec::from_iter(0..=victim), &|_| Ok(weighed.clone()), &mut model).unwrap();
        (verdicts, model.runs)
    }

    #[test]
    fn one_polluter_takes_no_more_steps_than_halving_whatever_the_weights() {
        for (victim, polluter) in (1..70).flat_map(|victim| (0..victim).map(move |polluter| (victim, polluter))) {
            let (found, runs) = search(victim, polluter as u64, |tests, _| tests.contains(&polluter));
            assert_eq!(found.polluted, [Pollution { tests: vec![victim], after: vec![polluter] }]);
            // The others are the run of all, and two that show the result.
            assert!(runs <= halvings(victim) + 3, "{polluter} of {victim} took {runs}");
        }
    }

    #[test]
    fn two_tests_that_spoil_another_only_together_are_both_named() {
        for [a, b] in (0..12).array_combinations() {
            let (found, _) = search(12, a as u64, |tests, _| tests.contains(&a) && tests.contains(&b));
            assert_eq!(found.polluted, [Pollution { tests: vec![12], after: vec![a, b] }]);
        }
    }

    #[test]
    fn a_test_that_fails_every_other_time_gets_no_polluter() {
        for victim in 0..40 {
            let (found, _) = search(victim, 0, |_, run| run % 2 == 1);
            assert_eq!((found.flaky, found.polluted), (vec![victim], Vec::new()));
        }
    }
}
