//! What a change touches, in the store's terms, each with the reason in words.

use std::collections::{BTreeSet, HashMap};

use super::reach::Spans;
use super::sources::Sources;
use crate::model::FileId;
use crate::store::TestId;

/// A reason's place in [`Impact::reasons`].
pub(super) type Reason = u32;

#[derive(Default)]
pub(crate) struct Impact {
    pub(super) reasons: Vec<String>,
    ids: HashMap<String, Reason>,
    /// Why every test is selected.
    pub(super) everything: BTreeSet<Reason>,
    /// Line points, each with the first reason that touched it.
    pub(super) lines: HashMap<u32, Reason>,
    /// Points of opened files.
    pub(super) opened: HashMap<u32, Reason>,
    pub(super) tests: BTreeSet<(TestId, Reason)>,
    /// Selects the tests of which nobody knows what they opened.
    pub(super) data_changed: Option<Reason>,
    /// Selects everything unless a test runs one of these line points.
    pub(super) unless_run: Vec<(Vec<u32>, Reason)>,
    pub(super) edited: Vec<Edited>,
    /// The runner may now list other tests.
    pub(crate) relist: bool,
    pub(crate) warnings: Vec<String>,
}

/// Changed lines of a file, and the line points of which a test must run one to get there.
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

    pub(super) fn select_tests(&mut self, tests: impl IntoIterator<Item = TestId>, why: String) {
        let reason = self.reason(why);
        self.tests.extend(tests.into_iter().map(|test| (test, reason)));
    }
}

/// The line points in these spans of a file.
pub(super) fn points_in(sources: &Sources, file: FileId, spans: &Spans) -> Vec<u32> {
    spans.iter().flat_map(|span| sources.lines(file).within(span.clone())).map(|point| point.1).collect()
}
