//! Finds the hunks without which failing tests pass, in few runs.
//!
//! While one hunk stands out, it is simply taken back. Otherwise the hunks are put in order of their chances for one test,
//! and a bisection by weight finds how many of them must go. The last of those is needed, and the search goes on among the
//! others. A version that does not build counts as failing, so hunks that only build together end up together.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::bench::{Bench, HunkSet, TestNo, middle};
use super::clues::Clues;
use super::ties::Ties;
use crate::{Error, Result};

/// A hunk is taken back on its own if it has this chance for some test, until so many guesses in a row have missed.
const GOOD_GUESS: f64 = 0.2;
const MOST_MISSES: usize = 3;
/// A new test may need most of the change, so only single hunks can tell anything.
const MOST_MISSES_FOR_NEW: usize = 5;
/// What is left of a hunk's chance when a test has failed without it. It may have a second cause.
const AFTER_A_MISS: f64 = 0.05;
/// Hunks can be so entangled that each is needed. So a search for the fewest ends after about this many versions.
const MOST_VERSIONS: usize = 16;
/// The hunks of a function are taken back together unless one has this share of their chance.
const TOGETHER: f64 = 0.6;

/// Tests that pass without some hunks.
#[derive(Debug, PartialEq)]
pub(super) struct Cause {
    pub(super) hunks: HunkSet,
    pub(super) tests: Vec<TestNo>,
    /// They pass only when the other causes are taken back too.
    pub(super) needs_others: bool,
}

#[derive(Debug, Default)]
pub(super) struct Findings {
    pub(super) causes: Vec<Cause>,
    /// They fail with all the hunks taken back that they can do without.
    pub(super) unexplained: Vec<TestNo>,
    /// They passed and failed on one version.
    pub(super) flaky: Vec<TestNo>,
    /// They turned out to pass on the unchanged code, without the other failures around them.
    pub(super) passing: Vec<TestNo>,
    /// Not decided yet. The quickest come first.
    pub(super) open: Vec<TestNo>,
}

pub(super) struct Search<'a, B> {
    bench: &'a mut B,
    clues: &'a Clues,
    ties: &'a Ties,
    found: &'a mut Findings,
    /// For each version, whether each test that was tried on it has passed.
    seen: BTreeMap<HunkSet, BTreeMap<TestNo, bool>>,
    /// The versions on which no test gave a result.
    unbuilt: BTreeSet<HunkSet>,
    /// The tests that make later ones fail when they fail themselves.
    spoilers: BTreeSet<TestNo>,
}

impl<'a, B: Bench> Search<'a, B> {
    pub(super) fn new(bench: &'a mut B, clues: &'a Clues, ties: &'a Ties, found: &'a mut Findings) -> Self {
        let seen = [(HunkSet::new(), found.open.iter().map(|&test| (test, false)).collect())].into();
        Self { bench, clues, ties, found, seen, unbuilt: BTreeSet::new(), spoilers: BTreeSet::new() }
    }

    /// Decides every open test.
    pub(super) fn run(&mut self) -> Result<()> {
        while !self.found.open.is_empty() {
            let may_be_known = self.found.open.iter().all(|&test| self.causes_run_by(test) > 1);
            let has_found = (may_be_known && self.try_known_causes()?)
                || self.guess(GOOD_GUESS, MOST_MISSES)?
                || self.try_known_causes()?;
            if !has_found {
                self.pursue_one_test()?;
            }
        }
        self.check_lone_tests()
    }

    /// The only test of a cause may have passed by chance. One run without all the causes checks all such tests.
    fn check_lone_tests(&mut self) -> Result<()> {
        let known = self.known();
        let passes = |test| self.seen.values().filter(|tests| tests.get(&test) == Some(&true)).count();
        let lone = Vec::from_iter(self.lone_tests().filter(|&test| passes(test) == 1));
        let failed = if lone.is_empty() { BTreeSet::new() } else { self.bench.without(&known, &lone)?.failed };
        for test in failed {
            let has_passed = |version: &&HunkSet| self.outcome(version, test) == Some(true);
            let version = self.seen.keys().find(has_passed).cloned().unwrap_or_default();
            let mut fails = || Ok::<_, Error>(self.bench.without(&version, &[test])?.failed.contains(&test));
            if version == known || fails()? || fails()? {
                self.found.causes.retain(|cause| cause.tests != [test]);
                self.found.flaky.push(test);
            }
        }
        Ok(())
    }

    fn lone_tests(&self) -> impl Iterator<Item = TestNo> {
        self.found.causes.iter().filter_map(|cause| cause.tests.iter().copied().exactly_one().ok())
    }

    fn causes_run_by(&self, test: TestNo) -> usize {
        let singles = self.found.causes.iter().filter(|cause| !cause.needs_others);
        singles.filter(|cause| self.clues.runs_any(test, cause.hunks.iter().copied())).count()
    }

    /// Runs those of the tests that have not run on this version. Those that spoil others run apart from them.
    fn attempt(&mut self, hunks: &HunkSet, tests: &[TestNo]) -> Result<()> {
        let new = tests.iter().copied().filter(|&test| self.outcome(hunks, test).is_none());
        let (spoilers, others): (Vec<_>, Vec<_>) = new.partition(|test| self.spoilers.contains(test));
        for tests in [others, spoilers].into_iter().filter(|tests| !tests.is_empty()) {
            let trial = self.bench.without(hunks, &tests)?;
            let is_unbuilt = trial.passed.is_empty() && trial.failed.is_empty() && !self.seen.contains_key(hunks);
            self.unbuilt.extend(is_unbuilt.then(|| hunks.clone()));
            self.seen.entry(hunks.clone()).or_default().extend(tests.iter().map(|it| (*it, trial.passed.contains(it))));
        }
        Ok(())
    }

    fn outcome(&self, hunks: &HunkSet, test: TestNo) -> Option<bool> {
        self.seen.get(hunks)?.get(&test).copied()
    }

    fn passes(&mut self, hunks: &HunkSet, test: TestNo) -> Result<bool> {
        self.attempt(hunks, &[test])?;
        Ok(self.outcome(hunks, test) == Some(true))
    }

    fn known(&self) -> HunkSet {
        self.found.causes.iter().flat_map(|cause| &cause.hunks).copied().collect()
    }

    fn chances(&self, test: TestNo, suspicion: &[f64]) -> Vec<f64> {
        let mut suspicion = suspicion.to_vec();
        let missed =
            self.seen.iter().filter(|(hunks, tests)| tests.contains_key(&test) && !self.unbuilt.contains(hunks));
        missed.filter_map(|(hunks, _)| hunks.iter().exactly_one().ok()).for_each(|&it| suspicion[it] *= AFTER_A_MISS);
        self.clues.chances(test, &suspicion)
    }

    /// The hunks that may be taken back for a test.
    fn candidates(&self, test: TestNo) -> impl Iterator<Item = usize> + use<'a, B> {
        let clues = self.clues;
        let is_free = move |hunk: &usize| clues.defining.get(&test).is_none_or(|needed| !needed.contains(hunk));
        (0..clues.bearing.len()).filter(move |hunk| !clues.fixed.contains(hunk)).filter(is_free)
    }

    /// Takes back the likeliest hunks one after another, until some test passes.
    fn guess(&mut self, least_chance: f64, most_misses: usize) -> Result<bool> {
        let suspicion = self.clues.suspicion(&self.found.open);
        for _ in 0..most_misses {
            let guesses = self.found.open.iter().filter_map(|&test| Some((self.best_guess(test, &suspicion)?, test)));
            let best = guesses.max_by(|a, b| a.0.0.total_cmp(&b.0.0));
            let Some(((_, hunks), test)) = best.filter(|best| best.0.0 >= least_chance) else { break };
            if self.confirm(&hunks, test)? {
                return Ok(true);
            }
            if self.unbuilt.contains(&hunks) && self.confirm_with_ties(&hunks, test)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The likeliest hunks that a test has not run without: one, or those of a function in which none stands out.
    fn best_guess(&self, test: TestNo, suspicion: &[f64]) -> Option<(f64, HunkSet)> {
        let chances = self.chances(test, suspicion);
        let candidates: HunkSet = self.candidates(test).collect();
        let guesses = candidates.iter().flat_map(|&hunk| {
            let mates = &self.ties.mates[hunk] & &candidates;
            let together = mates.iter().map(|&mate| chances[mate]).sum::<f64>() * TOGETHER;
            [(chances[hunk], [hunk].into()), (together, mates)]
        });
        guesses.filter(|(_, hunks)| self.outcome(hunks, test).is_none()).max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// For hunks without which nothing builds.
    fn confirm_with_ties(&mut self, hunks: &HunkSet, test: TestNo) -> Result<bool> {
        let ties = self.ties;
        let with_mates: HunkSet = hunks.iter().flat_map(|&hunk| &ties.mates[hunk]).copied().collect();
        if with_mates != *hunks && self.confirm(&with_mates, test)? {
            return Ok(true);
        }
        let tied = with_mates.iter().flat_map(|&hunk| &ties.direct[hunk]).map(|&hunk| ties.mates[hunk].clone());
        let parts = Vec::from_iter([with_mates.clone()].into_iter().chain(tied).unique().map(|part| (part, 1.0)));
        let all = parts.iter().fold(HunkSet::new(), |all, part| &all | &part.0);
        if !self.unbuilt.contains(&with_mates) || !all.is_disjoint(&self.clues.fixed) || !self.passes(&all, test)? {
            return Ok(false);
        }
        let needed = self.narrow(test, &HunkSet::new(), parts)?;
        self.confirm(&needed, test)
    }

    /// Makes a cause of the hunks, if `test` or another that runs them passes without them.
    fn confirm(&mut self, hunks: &HunkSet, test: TestNo) -> Result<bool> {
        let is_near = |&other: &TestNo| other == test || self.clues.runs_any(other, hunks.iter().copied());
        let of_causes = self.found.causes.iter().map(|cause| cause.tests[0]);
        self.attempt(hunks, &Vec::from_iter(self.found.open.iter().copied().chain(of_causes).filter(is_near)))?;
        self.reopen_bypasses(hunks)?;
        let found = self.single_out(hunks);
        // What has been confirmed is kept, even if the time ran out while it was narrowed down.
        let hunks = found.as_ref().ok().and_then(Option::as_ref).unwrap_or(hunks);
        let is_adopted = self.adopt(hunks, hunks.clone(), false)?;
        found.map(|_| is_adopted)
    }

    /// Taking back a call or a check can get some tests round a fault. If those pass without these hunks too, along with
    /// tests that the earlier cause did not mend, then it was no cause.
    fn reopen_bypasses(&mut self, hunks: &HunkSet) -> Result<()> {
        let explains_more = !self.passing_without(hunks).is_empty();
        for place in (0..self.found.causes.len()).rev().filter(|_| explains_more) {
            let tests = self.found.causes[place].tests.clone();
            if self.found.causes[place].hunks != *hunks && self.outcome(hunks, tests[0]) == Some(true) {
                self.attempt(hunks, &tests)?;
                if tests.iter().all(|&test| self.outcome(hunks, test) == Some(true)) {
                    self.found.open.extend(self.found.causes.remove(place).tests);
                }
            }
        }
        Ok(())
    }

    /// One of several hunks that is enough for all the tests that pass without them. One that is enough only for some
    /// may just hide their failure.
    fn single_out(&mut self, hunks: &HunkSet) -> Result<Option<HunkSet>> {
        let tests = self.passing_without(hunks);
        if hunks.len() == 1 || tests.is_empty() {
            return Ok(None);
        }
        let ranked = self.clues.ranked(&tests).into_iter().filter(|(hunk, _)| hunks.contains(hunk));
        for alone in ranked.take(MOST_MISSES).map(|(hunk, _)| HunkSet::from([hunk])) {
            if tests.iter().all(|&test| self.outcome(&alone, test) != Some(false)) {
                self.attempt(&alone, &tests)?;
                if tests.iter().all(|&test| self.outcome(&alone, test) == Some(true)) {
                    return Ok(Some(alone));
                }
            }
        }
        Ok(None)
    }

    fn passing_without(&self, hunks: &HunkSet) -> Vec<TestNo> {
        self.found.open.iter().copied().filter(|&test| self.outcome(hunks, test) == Some(true)).collect()
    }

    /// Takes the open tests that have passed on a version, and says whether there were any.
    fn adopt(&mut self, version: &HunkSet, hunks: HunkSet, needs_others: bool) -> Result<bool> {
        let mut tests = self.passing_without(version);
        if tests.is_empty() {
            return Ok(false);
        }
        // A test that does not seem to run these hunks may pass by chance, or because another is not around.
        let mut far = tests.clone();
        far.retain(|&test| !self.clues.runs_any(test, version.iter().copied()));
        let flaky = if far.is_empty() { BTreeSet::new() } else { self.bench.without(version, &far)?.failed };
        far.retain(|test| !flaky.contains(test));
        let passing = if far.is_empty() { BTreeSet::new() } else { self.bench.without(&HunkSet::new(), &far)?.passed };
        self.found.open.retain(|test| !tests.contains(test));
        tests.retain(|test| !flaky.contains(test) && !passing.contains(test));
        self.found.flaky.extend(flaky);
        self.found.passing.extend(passing);
        match self.found.causes.iter_mut().find(|it| it.hunks == hunks && it.needs_others == needs_others) {
            Some(cause) => cause.tests.extend(tests),
            None if tests.is_empty() => {}
            None => self.found.causes.push(Cause { hunks, tests, needs_others }),
        }
        Ok(true)
    }

    /// A test may fail from several of the causes, or from one that it did not seem to run.
    fn try_known_causes(&mut self) -> Result<bool> {
        let known = self.known();
        self.attempt(&known, &Vec::from_iter(self.found.open.iter().copied().chain(self.lone_tests())))?;
        let passing = self.passing_without(&known);
        let singles = self.found.causes.iter().filter(|cause| !cause.needs_others).map(|cause| cause.hunks.clone());
        for hunks in singles.collect_vec() {
            let may_be_enough =
                |&test: &TestNo| self.causes_run_by(test) < 2 || self.clues.runs_any(test, hunks.iter().copied());
            let left = Vec::from_iter(self.passing_without(&known).into_iter().filter(may_be_enough));
            self.attempt(&hunks, &left)?;
            self.adopt(&hunks, hunks.clone(), false)?;
        }
        self.adopt(&known, known.clone(), true)?;
        Ok(!passing.is_empty())
    }

    /// Decides at least one open test, which fails without all the known causes.
    fn pursue_one_test(&mut self) -> Result<()> {
        let is_old = |test: &TestNo| !self.clues.defining.contains_key(test);
        let test = self.found.open.iter().copied().find(is_old).unwrap_or(self.found.open[0]);
        let known = self.known();
        if self.found.open.len() > 1 && self.passes_alone(&known, test)? {
            return Ok(());
        }
        let chances = self.chances(test, &self.clues.suspicion(&self.found.open));
        let mut left: HunkSet = self.candidates(test).filter(|hunk| !known.contains(hunk)).collect();
        // A new test needs the code that it was written for.
        self.clues.defining.get(&test).into_iter().flatten().for_each(|&hunk| left = &left - &self.ties.bundle(hunk));
        let all = &left | &known;

        let alike = Vec::from_iter(self.found.open.iter().copied().filter(|other| is_old(other) == is_old(&test)));
        self.attempt(&all, &alike)?;
        if self.outcome(&all, test) != Some(true) {
            if is_old(&test) || !self.guess(0.0, MOST_MISSES_FOR_NEW)? {
                let failing = Vec::from_iter(alike.into_iter().filter(|&it| self.outcome(&all, it) != Some(true)));
                self.found.open.retain(|test| !failing.contains(test));
                self.found.unexplained.extend(failing);
            }
            return Ok(());
        }
        let weighed = |hunks: HunkSet| (hunks.iter().map(|&hunk| chances[hunk]).sum::<f64>(), hunks);
        let by_weight = |parts: BTreeSet<HunkSet>| {
            let parts = parts.into_iter().map(weighed).sorted_by(|a, b| b.0.total_cmp(&a.0));
            parts.map(|(weight, hunks)| (hunks, weight)).collect_vec()
        };
        let bundles = by_weight(left.iter().map(|&hunk| &self.ties.bundle(hunk) & &left).collect());
        let needed = self.narrow(test, &known, bundles)?;
        let needed =
            self.narrow(test, &known, by_weight(needed.iter().map(|&hunk| &self.ties.mates[hunk] & &left).collect()))?;
        self.confirm(&needed, test)?;
        if self.found.open.contains(&test) {
            let version = &known | &needed;
            self.attempt(&version, &self.found.open.clone())?;
            self.adopt(&version, needed, true)?;
        }
        Ok(())
    }

    /// If it does, another failure has spoiled it. That one is looked for, and no failure that was seen in company holds.
    fn passes_alone(&mut self, known: &HunkSet, test: TestNo) -> Result<bool> {
        if !self.bench.without(known, &[test])?.passed.contains(&test) {
            return Ok(false);
        }
        let earlier = self.found.open.iter().copied().filter(|&other| other < test && !self.spoilers.contains(&other));
        for other in earlier.sorted().take(MOST_MISSES).collect_vec() {
            if self.bench.without(known, &[other, test])?.failed.contains(&test) {
                self.spoilers.insert(other);
                self.seen.iter_mut().filter(|it| !it.0.is_empty()).for_each(|it| it.1.retain(|_, passed| *passed));
                break;
            }
        }
        if known.is_empty() {
            self.found.open.retain(|&other| other != test);
            self.found.passing.push(test);
        } else {
            self.seen.entry(known.clone()).or_default().insert(test, true);
            self.try_known_causes()?;
        }
        Ok(true)
    }

    /// The few of `parts` that must go along with `base`. The test fails without `base`, and passes without all.
    fn narrow(&mut self, test: TestNo, base: &HunkSet, mut parts: Vec<(HunkSet, f64)>) -> Result<HunkSet> {
        let (mut needed, mut for_the_build) = (base.clone(), HunkSet::new());
        let enough = self.seen.len() + MOST_VERSIONS;
        while !parts.is_empty() && !self.passes(&needed, test)? {
            if self.seen.len() >= enough {
                needed.extend(parts.iter().flat_map(|part| &part.0));
                break;
            }
            // Weights can be far apart and yet wrong, so each part gets a share of the mean too.
            let mean = parts.iter().map(|part| part.1).sum::<f64>() / parts.len() as f64;
            let weights = Vec::from_iter(parts.iter().map(|part| part.1 + mean / 4.0));
            let version = |count: usize| parts[..count].iter().fold(needed.clone(), |all, part| &all | &part.0);
            let (mut failing, mut passing) = (0, parts.len());
            while passing - failing > 1 {
                let split = failing + middle(&weights[failing..passing]);
                *if self.passes(&version(split), test)? { &mut passing } else { &mut failing } = split;
            }
            if self.unbuilt.contains(&version(failing)) {
                for_the_build.extend(&parts[failing].0);
            }
            needed.extend(&parts[failing].0);
            parts.truncate(failing);
        }
        // Those may only have been needed by each other.
        let fewer = &needed - &for_the_build;
        let is_enough = fewer != needed && self.passes(&fewer, test)?;
        Ok(if is_enough { &fewer - base } else { &needed - base })
    }
}
