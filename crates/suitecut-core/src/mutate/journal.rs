//! What has been run so far, kept on disk so that a later run need not repeat it.
//!
//! The file has one JSON value a line and only grows. It is a memo of runs, and holds no decisions: a run that resumes
//! makes them all again, and so ends as one without a break would have.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};

use super::allowance::Allowance;
use crate::hashing::Digest;
use crate::model::Outcome;
use crate::store::TestId;
use crate::switch::MutantId;
use crate::{Error, InFile, Result};

/// How a test behaves in the copy while no mutant is on.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Normal {
    pub(super) outcome: Outcome,
    pub(super) exit_code: Option<i32>,
    /// Of its masked output, if that is compared and steady.
    pub(super) output: Option<Digest>,
    pub(super) seconds: f64,
    pub(super) steps: u64,
}

/// The one run of a test that is not confined.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Rehearsal {
    pub(super) allowance: Allowance,
    /// It ended as it did when it was measured.
    pub(super) has_worked: bool,
    pub(super) reached: Vec<MutantId>,
}

/// The first run of a test as its mutants will have it, which records what it reaches.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct FirstRun {
    /// `None` if the test does not end as it did when it was measured.
    pub(super) normal: Option<Normal>,
    pub(super) attached: bool,
    /// The mutants that changed a value, or may have.
    pub(super) changed: Vec<MutantId>,
    /// The others that it reached.
    pub(super) harmless: Vec<MutantId>,
    pub(super) allowance: Allowance,
    /// It ends otherwise, or reaches less, than in its rehearsal.
    pub(super) is_hindered: bool,
    /// The mutants that only its rehearsal reached. It cannot show that they survive.
    pub(super) lost: BTreeSet<MutantId>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    /// The first line: what all the others hold for.
    Key(String),
    Invalid(BTreeSet<MutantId>),
    Rehearsed(TestId, Rehearsal),
    Ran(TestId, FirstRun),
    Spared(MutantId, Vec<TestId>),
    /// A screening has shown that the test spares these.
    Cleared(TestId, Vec<MutantId>),
    /// Screening does not pay for this test.
    Unscreenable(TestId),
    Killed(MutantId, TestId),
    /// The test went wrong without a mutant while workers had copies of their own. It stays in the first one.
    Bound(TestId),
    /// The test gave another result while no mutant was on.
    Flaky(TestId),
    /// Its output did.
    Noisy(TestId),
    /// Some process lost the variable that names its switchboard.
    NeedsOneBoard,
}

#[derive(Default)]
pub(super) struct Memo {
    pub(super) invalid: BTreeSet<MutantId>,
    pub(super) rehearsals: HashMap<TestId, Rehearsal>,
    pub(super) first_runs: HashMap<TestId, FirstRun>,
    spared: HashMap<MutantId, RoaringBitmap>,
    killers: HashMap<MutantId, RoaringBitmap>,
    /// The tests that have killed any mutant.
    pub(super) witnesses: RoaringBitmap,
    pub(super) screened: RoaringBitmap,
    pub(super) unscreenable: RoaringBitmap,
    pub(super) bound: RoaringBitmap,
    pub(super) flaky: RoaringBitmap,
    pub(super) noisy: RoaringBitmap,
    pub(super) needs_one_board: bool,
}

pub(super) struct Journal {
    path: PathBuf,
    file: File,
    pub(super) memo: Memo,
}

impl Journal {
    /// Takes up the file if it was written under this key, and otherwise empties it.
    pub(super) fn open(path: &Path, key: &str) -> Result<Self> {
        let file = File::options().read(true).append(true).create(true).open(path).in_file(path)?;
        let mut memo = Memo::default();
        let mut sound_bytes = 0;
        let mut reader = BufReader::new(&file);
        let mut line = Vec::new();
        // A kill may have cut the last line short.
        while reader.read_until(b'\n', &mut line).in_file(path)? > 0 && line.ends_with(b"\n") {
            match (serde_json::from_slice(&line), sound_bytes) {
                (Ok(Entry::Key(found)), 0) if found == key => {}
                (Ok(entry), 1..) => memo.learn(entry),
                _ => break,
            }
            sound_bytes += line.len() as u64;
            line.clear();
        }
        memo.rehearsals.retain(|_, rehearsal| !rehearsal.allowance.has_folder());
        memo.first_runs.retain(|_, run| !run.allowance.has_folder());
        file.set_len(sound_bytes).in_file(path)?;
        let mut journal = Self { path: path.into(), file, memo };
        if sound_bytes == 0 {
            journal.add(Entry::Key(key.into()))?;
        }
        Ok(journal)
    }

    /// Forgets all runs, for a set-up that the user must mend first.
    pub(super) fn clear(&mut self) -> Result<()> {
        self.file.set_len(0).in_file(&self.path)
    }

    pub(super) fn add(&mut self, entry: Entry) -> Result<()> {
        let mut line = serde_json::to_vec(&entry).map_err(Error::new)?;
        line.push(b'\n');
        self.memo.learn(entry);
        self.file.write_all(&line).in_file(&self.path)
    }
}

impl Memo {
    /// `None` for a test that cannot be trusted to kill.
    pub(super) fn normal(&self, test: TestId) -> Option<Normal> {
        let normal = self.first_runs.get(&test)?.normal.filter(|_| !self.flaky.contains(test))?;
        Some(Normal { output: normal.output.filter(|_| !self.noisy.contains(test)), ..normal })
    }

    pub(super) fn has_killed(&self, test: TestId, mutant: MutantId) -> bool {
        self.normal(test).is_some() && self.killers.get(&mutant).is_some_and(|killers| killers.contains(test))
    }

    pub(super) fn has_spared(&self, test: TestId, mutant: MutantId) -> bool {
        self.spared.get(&mutant).is_some_and(|spared| spared.contains(test))
    }

    /// Grows whenever a test loses its kills.
    pub(super) fn distrust(&self) -> u64 {
        self.flaky.len() + self.noisy.len() + self.bound.len()
    }

    /// They may have been chance, so they are tried again.
    fn forget_kills(&mut self, test: TestId) {
        self.killers.values_mut().for_each(|killers| _ = killers.remove(test));
    }

    fn learn(&mut self, entry: Entry) {
        match entry {
            Entry::Key(_) => {}
            Entry::Rehearsed(test, rehearsal) => _ = self.rehearsals.insert(test, rehearsal),
            Entry::Ran(test, first_run) => _ = self.first_runs.insert(test, first_run),
            Entry::Invalid(mutants) => self.invalid.extend(mutants),
            Entry::Spared(mutant, tests) => self.spared.entry(mutant).or_default().extend(tests),
            Entry::Cleared(test, mutants) => {
                mutants.into_iter().for_each(|mutant| _ = self.spared.entry(mutant).or_default().insert(test));
                self.screened.insert(test);
            }
            Entry::Unscreenable(test) => _ = self.unscreenable.insert(test),
            Entry::Bound(test) => {
                self.forget_kills(test);
                self.witnesses.remove(test);
                self.bound.insert(test);
            }
            Entry::Killed(mutant, test) => {
                self.killers.entry(mutant).or_default().insert(test);
                self.witnesses.insert(test);
            }
            Entry::NeedsOneBoard => self.needs_one_board = true,
            Entry::Flaky(test) => _ = self.flaky.insert(test),
            Entry::Noisy(test) => {
                self.forget_kills(test);
                self.noisy.insert(test);
            }
        }
    }
}
