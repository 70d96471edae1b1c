//! Finds the first of some tests that kills a mutant, and says what counts as a kill.
//!
//! A kill needs three runs: two that go wrong with the mutant, and then one that goes right without it. A test that
//! ever goes wrong without a mutant is flaky, and loses all its kills.

use std::collections::{BTreeMap, VecDeque};

use super::journal::{Entry, Normal};
use super::search::{Found, Judge, Task, Try};
use super::trial::{Difference, Run, TriedTest, Worker};
use crate::Result;
use crate::locking::lock;
use crate::model::Outcome;
use crate::site::check_stop;
use crate::switch::{MutantId, Setting};

/// How often a test must go right without a mutant before its first kill counts.
const FIRST_CONTROLS: usize = 4;
/// A process that stays gets its tests in groups, which grow to this size. The journal is written after each.
const LARGEST_GROUP: usize = 256;
/// Quick tests fill a group up to this time, whatever its size.
const GROUP_SECONDS: f64 = 0.25;

/// A mutant that is being tried.
struct Inquiry {
    /// The place of its task.
    place: usize,
    mutant: MutantId,
    /// The tests that the journal has no answer for.
    waiting: VecDeque<Try>,
    /// What is found if none of them kills it.
    otherwise: Found,
    /// How many tests the next run may hold, unless they are quick.
    group: usize,
    /// A group has run away, so each test runs alone from now on.
    goes_singly: bool,
}

impl Inquiry {
    fn end(&mut self, found: Found) {
        self.waiting.clear();
        self.otherwise = found;
    }

    /// The next test cannot be trusted.
    fn pass_over(&mut self) {
        self.waiting.pop_front();
        if self.otherwise == Found::Nobody {
            self.otherwise = Found::Unfinished;
        }
    }
}

impl Judge for Worker<'_> {
    fn gains_from_company(&self) -> bool {
        self.shared.screens()
    }

    /// The mutants go through the tests side by side, so that one run of a test can screen them all.
    fn first_killers(&mut self, tasks: &[Task]) -> Result<Vec<Found>> {
        let mut found = vec![Found::Late; tasks.len()];
        let mut by_next_test: BTreeMap<Try, Vec<Inquiry>> = BTreeMap::new();
        let mut moved = Vec::from_iter(tasks.iter().enumerate().map(|(place, task)| self.inquire(place, task)));
        loop {
            for inquiry in moved {
                if let Some(&next) = inquiry.waiting.front() {
                    by_next_test.entry(next).or_default().push(inquiry);
                } else {
                    found[inquiry.place] = inquiry.otherwise;
                    self.shared.progress.advance(1);
                }
            }
            let Some((next, inquiries)) = by_next_test.pop_first() else { return Ok(found) };
            moved = inquiries;
            let test = &self.shared.tests[next.test as usize];
            let mut rest = &mut moved[..];
            while let Some(part) =
                rest.split_off_mut(..self.shared.screenful(test).min(rest.len())).filter(|it| !it.is_empty())
            {
                self.try_next_test(test, part)?;
            }
        }
    }
}

impl<'a> Worker<'a> {
    fn inquire(&self, place: usize, Task { mutant, tries }: &Task) -> Inquiry {
        let mut inquiry = Inquiry {
            place,
            mutant: *mutant,
            waiting: VecDeque::new(),
            otherwise: Found::Nobody,
            group: 1,
            goes_singly: false,
        };
        let memo = &lock(&self.shared.journal).memo;
        for &next in tries {
            let test = self.shared.tests[next.test as usize].id;
            let has_lost = memo.first_runs.get(&test).is_some_and(|run| run.lost.contains(mutant));
            let is_usable = memo.normal(test).is_some();
            if memo.has_killed(test, *mutant) {
                inquiry.otherwise = Found::Witness(next.test);
                break;
            }
            if has_lost || !is_usable {
                inquiry.otherwise = Found::Unfinished;
            }
            if is_usable && !memo.has_spared(test, *mutant) {
                inquiry.waiting.push_back(next);
            }
        }
        inquiry
    }

    fn try_next_test(&mut self, test: &TriedTest, inquiries: &mut [Inquiry]) -> Result<()> {
        let cleared = self.screen(test, &Vec::from_iter(inquiries.iter().map(|inquiry| inquiry.mutant)))?;
        let mut run_in_vain = 0;
        for inquiry in inquiries {
            check_stop()?;
            match self.shared.normal(test) {
                _ if cleared.iter().any(|cleared| cleared.contains(inquiry.mutant)) => _ = inquiry.waiting.pop_front(),
                _ if self.shared.is_out_of_time() => inquiry.end(Found::Late),
                None => inquiry.pass_over(),
                Some(_) => run_in_vain += u64::from(self.try_next_group(inquiry)?),
            }
        }
        cleared.map_or(Ok(()), |cleared| self.shared.rate_screening(test, cleared.len(), run_in_vain))
    }

    /// Returns whether the first test spared the mutant.
    fn try_next_group(&mut self, inquiry: &mut Inquiry) -> Result<bool> {
        let (tests, normals): (Vec<&TriedTest>, Vec<Normal>) = self.next_group(inquiry).into_iter().unzip();
        let Some(&first) = tests.first() else { return Ok(false) };
        let mutant = inquiry.mutant;
        self.confine_to(first);
        let runs = self.run_with(mutant, &tests, &normals)?;

        let is_normal = |(run, normal): &(&Run, &Normal)| self.shared.difference(normal, run) == Difference::None;
        let spared = runs.iter().zip(&normals).take_while(is_normal).count();
        if runs[0].reading.ran_away && runs[0].result.outcome == Outcome::Passed && tests.len() > 1 {
            // It may have been any of them.
            inquiry.goes_singly = true;
        } else if spared == 0 {
            if self.confirms(mutant, first, &normals[0], &runs[1..])? {
                inquiry.end(Found::Witness(inquiry.waiting[0].test));
            } else if lock(&self.shared.journal).memo.has_spared(first.id, mutant) {
                inquiry.waiting.pop_front();
            }
        } else if runs[0].result.outcome != normals[0].outcome && self.copy_for(first).is_some() {
            // It was skipped, and the copy may be the reason.
            self.shared.record(Entry::Bound(first.id))?;
        } else {
            self.shared.record(Entry::Spared(mutant, tests[..spared].iter().map(|test| test.id).collect()))?;
            inquiry.waiting.drain(..spared);
            inquiry.group = (4 * inquiry.group).min(LARGEST_GROUP);
            return Ok(true);
        }
        Ok(false)
    }

    /// The next tests that can share a process.
    fn next_group(&self, inquiry: &Inquiry) -> Vec<(&'a TriedTest, Normal)> {
        let shared = self.shared;
        let mut tests = inquiry.waiting.iter().map(|next| &shared.tests[next.test as usize]).peekable();
        let process_of = |test: &TriedTest| (test.workshop, shared.allowance(test), self.copy_for(test).is_some());
        let Some(process) = tests.peek().map(|first| process_of(first)) else { return Vec::new() };
        let is_resident = shared.workshops[process.0].session().is_resident();
        let most = if is_resident && shared.masks.is_none() && !inquiry.goes_singly { LARGEST_GROUP } else { 1 };
        let (mut group, mut seconds) = (Vec::new(), 0.0);
        for test in tests.take(most).take_while(|test| process_of(test) == process) {
            let Some(normal) = shared.normal(test) else { break };
            seconds += normal.seconds;
            if group.len() >= inquiry.group && seconds > GROUP_SECONDS {
                break;
            }
            group.push((test, normal));
        }
        group
    }

    /// Whether a test that has just gone wrong kills the mutant. If not, the journal has learnt something of the test.
    /// `repeats` are the runs that the runner has made of its own accord.
    fn confirms(&mut self, mutant: MutantId, test: &TriedTest, normal: &Normal, repeats: &[Run]) -> Result<bool> {
        let shared = self.shared;
        let difference = |runs: Vec<Run>| shared.difference(normal, &runs[0]);
        let has_killed = lock(&shared.journal).memo.witnesses.contains(test.id);
        let mut controls = if has_killed { 1 } else { FIRST_CONTROLS };
        match repeats {
            [again, control]
                if again.result.outcome == Outcome::Failed
                    && shared.difference(normal, control) == Difference::None =>
            {
                controls -= 1;
            }
            _ => {
                if difference(self.run_with(mutant, &[test], &[*normal])?) == Difference::None {
                    return shared.record(Entry::Spared(mutant, vec![test.id])).map(|()| false);
                }
            }
        }
        for _ in 0..controls {
            let may_be_the_copies = self.is_among_copies && !lock(&shared.journal).memo.bound.contains(test.id);
            let distrust = match difference(self.run(&[test], self.mutation(Setting::Plain, normal.seconds), false)?) {
                Difference::None => continue,
                _ if may_be_the_copies => Entry::Bound(test.id),
                Difference::Output => Entry::Noisy(test.id),
                Difference::Outcome => Entry::Flaky(test.id),
            };
            return shared.record(distrust).map(|()| false);
        }
        shared.record(Entry::Killed(mutant, test.id)).map(|()| true)
    }
}
