//! What a change touches, in the store's terms, each with its reason.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::reach::Spans;
use super::reason::{Reason, Step};
use super::sources::Sources;
use crate::Result;
use crate::model::PointSet;
use crate::model::{FileId, Kind};
use crate::store::{Store, TestId};

/// A reason's place in [`Impact::reasons`].
pub(crate) type ReasonId = u32;

#[derive(Clone, Default)]
pub(crate) struct Impact {
    pub(crate) reasons: Vec<Reason>,
    ids: HashMap<Reason, ReasonId>,
    /// Why every test is selected.
    pub(crate) everything: BTreeSet<ReasonId>,
    /// Line points, each with the first reason that touched it.
    pub(crate) lines: HashMap<u32, ReasonId>,
    /// Points of paths that were opened, asked about or listed.
    pub(crate) paths: BTreeMap<Kind, HashMap<u32, ReasonId>>,
    pub(crate) tests: BTreeSet<(TestId, ReasonId)>,
    /// Tests that stand for many, each with a reason that concerns only some of those, and the runner's filters for them.
    pub(crate) parts: BTreeMap<TestId, (ReasonId, BTreeSet<String>)>,
    /// Each selects the tests that have no set of its kind.
    pub(crate) unwatched: BTreeMap<Kind, ReasonId>,
    /// Selects everything unless a test runs one of these line points.
    pub(crate) unless_run: Vec<(Vec<u32>, ReasonId)>,
    pub(crate) edited: Vec<EditedLines>,
    /// The test programs are built from the same code as the measured ones, in the same surroundings. So it does not
    /// matter which of their lines a test runs.
    pub(crate) is_same_build: bool,
    /// For each version of the project, the tests that it cannot affect through code, though their lines are not known.
    pub(crate) vouched: Vec<PointSet>,
    /// Some edit may change how code that imports its file compiles.
    pub(crate) reaches_importers: bool,
    /// The runner may now list other tests.
    pub(crate) relist: bool,
    /// It may list other tests in these files, or fail to import them.
    pub(crate) relist_files: BTreeSet<String>,
    /// These modules may fail to load, which shows only if files of tests that load them are loaded.
    pub(crate) reload: Vec<(FileId, Loaders)>,
    pub(crate) warnings: Vec<String>,
}

/// How many of the files of tests that load a module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loaders {
    One,
    All,
}

/// Changed lines of a file, and the measured lines of which a test must run one to get there.
#[derive(Clone)]
pub(crate) struct EditedLines {
    pub(crate) path: String,
    pub(crate) lines: Vec<u32>,
    /// Spans and not points, since each of many edits may have a whole function for its witness.
    pub(crate) witnesses: Option<(FileId, Spans)>,
}

impl Impact {
    pub(crate) fn reason(&mut self, why: Reason) -> ReasonId {
        let reasons = &mut self.reasons;
        *self.ids.entry(why).or_insert_with_key(|why| {
            reasons.push(why.clone());
            reasons.len() as ReasonId - 1
        })
    }

    pub(crate) fn select_everything(&mut self, why: Reason) {
        let reason = self.reason(why);
        self.everything.insert(reason);
    }

    /// Selects everything if these points come and go between runs, or also run outside any test.
    pub(crate) fn check_steady(&mut self, store: &Store, kind: Kind, points: &[u32], why: &Reason) -> Result<()> {
        let all = store.points(kind)?;
        if points.first().is_some_and(|&first| all[first as usize].noisy) {
            self.select_everything(why.and(Step::Noisy));
        }
        if points.iter().any(|&point| all[point as usize].shared) {
            self.select_everything(why.and(Step::Shared));
        }
        Ok(())
    }

    /// Says that the version which is being traced cannot affect these tests through code.
    pub(crate) fn vouch_for(&mut self, tests: impl IntoIterator<Item = TestId>) {
        if let Some(vouched) = self.vouched.last_mut() {
            vouched.extend(tests);
        }
    }

    /// Whether it matters which lines a test runs.
    pub(super) fn needs_lines(&self, test: TestId) -> bool {
        !self.is_same_build && (self.vouched.is_empty() || self.vouched.iter().any(|it| !it.contains(test)))
    }

    pub(crate) fn select_lines(&mut self, points: impl IntoIterator<Item = u32>, why: Reason) {
        let reason = self.reason(why);
        for point in points {
            self.lines.entry(point).or_insert(reason);
        }
    }

    pub(crate) fn select_paths(&mut self, kind: Kind, points: impl IntoIterator<Item = u32>, why: Reason) {
        let reason = self.reason(why);
        for point in points {
            self.paths.entry(kind).or_default().entry(point).or_insert(reason);
        }
    }

    pub(crate) fn select_unwatched(&mut self, kind: Kind, why: &Reason) {
        if !self.unwatched.contains_key(&kind) {
            let reason = self.reason(why.and(Step::Unwatched));
            self.unwatched.insert(kind, reason);
        }
    }

    pub(crate) fn select_part(&mut self, test: TestId, filters: BTreeSet<String>, why: Reason) {
        let reason = self.reason(why);
        self.tests.insert((test, reason));
        self.parts.insert(test, (reason, filters));
    }

    pub(crate) fn select_tests(&mut self, tests: impl IntoIterator<Item = TestId>, why: Reason) {
        let reason = self.reason(why);
        self.tests.extend(tests.into_iter().map(|test| (test, reason)));
    }
}

/// The line points in these spans of a file.
pub(crate) fn points_in(sources: &Sources, file: FileId, spans: &Spans) -> Vec<u32> {
    spans.iter().flat_map(|span| sources.lines(file).within(span.clone())).map(|point| point.1).collect()
}
