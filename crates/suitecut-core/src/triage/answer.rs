//! Turns what the searches have found into groups, each with an example and its suspects.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use super::bench::{HunkSet, TestNo};
use super::causes::Cause;
use super::clues::Clues;
use super::group::{Basis, Group, Suspect};
use super::hunks::Change;
use super::report::Report;
use super::ties::Ties;
use crate::collect::IgnoredText;
use crate::model::Outcome;
use crate::source::disk;
use crate::source::kinds::file_name;
use crate::store::Store;
use crate::store::secrets::Secrets;

/// How many hunks are named that no run has confirmed, and the least chance of one.
const MOST_GUESSES: usize = 3;
const LEAST_CHANCE: f64 = 0.05;

pub(super) struct Answer<'a> {
    pub(super) report: &'a Report,
    pub(super) change: &'a Change,
    pub(super) clues: &'a Clues,
    pub(super) ties: &'a Ties,
    pub(super) groups: Vec<Group>,
}

impl Answer<'_> {
    /// The example is quick, has a short message, and runs none of the `other` causes, as far as there is such a test.
    pub(super) fn add(&mut self, basis: Basis, tests: &[TestNo], suspects: Vec<Suspect>, other: &HunkSet) {
        let burden = |&&test: &&TestNo| {
            let reported = &self.report.tests[test];
            let is_mixed = !other.is_empty() && self.clues.runs_any(test, other.iter().copied());
            let is_mute = reported.message.trim().is_empty() || reported.outcome == Outcome::Timeout;
            (is_mute, is_mixed, (reported.seconds * 10.0) as u64, reported.message.len(), &reported.name)
        };
        let Some(&example) = tests.iter().min_by_key(burden) else { return };
        self.groups.push(Group {
            basis,
            tests: self.report.names(tests).into_iter().sorted().collect(),
            example: self.report.name(example).into(),
            message: self.report.tests[example].message.clone(),
            suspects,
            after: Vec::new(),
        });
    }

    pub(super) fn add_plain(&mut self, basis: Basis, tests: &[TestNo]) {
        self.add(basis, tests, Vec::new(), &HunkSet::new());
    }

    pub(super) fn add_causes(&mut self, causes: &[Cause]) {
        let known: HunkSet = causes.iter().flat_map(|cause| &cause.hunks).copied().collect();
        for Cause { hunks, tests, needs_others } in causes {
            let ranked = self.clues.ranked(tests);
            // Of three causes, these tests may need only two.
            let is_confirmed =
                !needs_others || *hunks != known || causes.iter().filter(|it| !it.needs_others).count() < 3;
            let own = ranked.iter().filter(|it| hunks.contains(&it.0));
            let confirmed = own.map(|it| self.change.suspect(it.0, is_confirmed));
            // Taking a call back mends a fault in the new function too.
            let is_tied = |hunk: usize| !known.contains(&hunk) && !self.ties.direct[hunk].is_disjoint(hunks);
            let tied = ranked.iter().filter(|it| is_tied(it.0)).take(MOST_GUESSES);
            let suspects = confirmed.chain(tied.map(|it| self.change.suspect(it.0, false))).collect();
            let basis = if *needs_others { Basis::TakenBackWithOthers } else { Basis::TakenBack };
            self.add(basis, tests, suspects, &(&known - hunks));
        }
    }

    /// Groups tests by the likeliest hunk of each.
    pub(super) fn add_guesses(&mut self, tests: &[TestNo]) {
        let suspicion = self.clues.suspicion(tests);
        let mut by_hunk: BTreeMap<Option<usize>, Vec<TestNo>> = BTreeMap::new();
        for &test in tests {
            let likeliest = self.clues.chances(test, &suspicion).into_iter().position_max_by(f64::total_cmp);
            by_hunk.entry(likeliest).or_default().push(test);
        }
        for tests in by_hunk.values() {
            self.add(Basis::Guess, tests, self.guesses(tests, |_| true), &HunkSet::new());
        }
    }

    /// The likeliest of the hunks that `is_open` lets through.
    pub(super) fn guesses(&self, tests: &[TestNo], is_open: impl Fn(usize) -> bool) -> Vec<Suspect> {
        let ranked = self.clues.ranked(tests).into_iter().enumerate();
        let likely = ranked.take_while(|(place, it)| *place == 0 || it.1 >= LEAST_CHANCE).map(|(_, it)| it.0);
        likely.filter(|&hunk| is_open(hunk)).take(MOST_GUESSES).map(|hunk| self.change.suspect(hunk, false)).collect()
    }

    /// Largest first. Their messages go into logs and pull requests, so they lose their secrets.
    pub(super) fn finish(mut self, root: &Path, store: &Store) -> Vec<Group> {
        self.groups.sort_by_cached_key(|it| (std::cmp::Reverse(it.tests.len()), it.basis, it.example.clone()));
        let (variables, mut ignored) = (Secrets::telling(std::iter::empty()), IgnoredText::new(root));
        let files = store.files().iter().map(|file| &file.path).chain(self.change.files.iter().map(|file| &file.path));
        files.for_each(|path| ignored.learn(path.clone()));
        // A test may have read a file that it did not when it was measured.
        let is_named = |path: &String| self.groups.iter().any(|group| group.message.contains(file_name(path)));
        disk::walk_with_ignored(root).filter(is_named).for_each(|path| ignored.learn(path));
        for group in &mut self.groups {
            group.message = ignored.conceal(&variables.conceal(&group.message));
        }
        self.groups
    }
}
