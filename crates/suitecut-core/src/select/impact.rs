//! What a change touches, in the store's terms, each with the reason in words.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::reach::Spans;
use super::sources::Sources;
use crate::model::{FileId, Kind};
use crate::store::TestId;

/// A reason's place in [`Impact::reasons`].
pub(super) type Reason = u32;

#[derive(Clone, Default)]
pub(crate) struct Impact {
    pub(super) reasons: Vec<String>,
    ids: HashMap<String, Reason>,
    /// Why every test is selected.
    pub(super) everything: BTreeSet<Reason>,
    /// Line points, each with the first reason that touched it.
    pub(super) lines: HashMap<u32, Reason>,
    /// Points of paths that were opened, asked about or listed.
    pub(super) paths: BTreeMap<Kind, HashMap<u32, Reason>>,
    pub(super) tests: BTreeSet<(TestId, Reason)>,
    /// Each selects the tests that have no set of its kind.
    pub(super) unwatched: BTreeMap<Kind, Reason>,
    /// Selects everything unless a test runs one of these line points.
    pub(super) unless_run: Vec<(Vec<u32>, Reason)>,
    pub(super) edited: Vec<Edited>,
    /// The runner may now list other tests.
    pub(crate) relist: bool,
    /// It may list other tests in these files, or fail to import them.
    pub(crate) relist_files: BTreeSet<String>,
    pub(crate) warnings: Vec<String>,
}

/// Changed lines of a file, and the line points of which a test must run one to get there.
#[derive(Clone)]
pub(super) struct Edited {
    pub(super) path: String,
    pub(super) lines: Vec<u32>,
    pub(super) witnesses: Vec<u32>,
}

impl Impact {
    pub(super) fn reason(&mut self, text: String) -> Reason {
        let reasons = &mut self.reasons;
        *self.ids.entry(text).or_insert_with_key(|text| {
            reasons.push(text.clone());
            reasons.len() as Reason - 1
        })
    }

    pub(crate) fn select_everything(&mut self, why: String) {
        let reason = self.reason(why);
        self.everything.insert(reason);
    }

    pub(super) fn select_lines(&mut self, points: impl IntoIterator<Item = u32>, why: String) {
        let reason = self.reason(why);
        for point in points {
            self.lines.entry(point).or_insert(reason);
        }
    }

    pub(super) fn select_paths(&mut self, kind: Kind, points: impl IntoIterator<Item = u32>, why: String) {
        let reason = self.reason(why);
        for point in points {
            self.paths.entry(kind).or_default().entry(point).or_insert(reason);
        }
    }

    pub(super) fn select_unwatched(&mut self, kind: Kind, why: &str) {
        if !self.unwatched.contains_key(&kind) {
            let reason = self.reason(and(why, "it is not known which files this test uses"));
            self.unwatched.insert(kind, reason);
        }
    }

    pub(super) fn select_tests(&mut self, tests: impl IntoIterator<Item = TestId>, why: String) {
        let reason = self.reason(why);
        self.tests.extend(tests.into_iter().map(|test| (test, reason)));
    }
}

/// A reason with one more step. A long chain keeps its start and its end.
pub(super) fn and(why: &str, step: &str) -> String {
    let steps: Vec<&str> = why.split(", and ").collect();
    match steps[..] {
        [first, second, _, .., last] => format!("{first}, and {second}, and so on, and {last}, and {step}"),
        _ => format!("{why}, and {step}"),
    }
}

/// The line points in these spans of a file.
pub(super) fn points_in(sources: &Sources, file: FileId, spans: &Spans) -> Vec<u32> {
    spans.iter().flat_map(|span| sources.lines(file).within(span.clone())).map(|point| point.1).collect()
}
