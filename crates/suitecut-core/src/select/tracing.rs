//! Follows a change through the measured code. This part holds the state and the steps that every kind of change
//! shares; `changes` sorts files, `definitions` handles edits, `uses` follows names and `dependents` follows includes.

mod changes;
mod definitions;
mod dependents;
mod uses;

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::files::{Language, is_build_file, is_header};
use super::impact::{Impact, points_in};
use super::reach::{Reach, Spans};
use super::rules::{Rules, starting_with};
use super::sources::Sources;
use super::syntax::{Outline, UnitId};
use crate::Result;
use crate::model::{FileId, Kind};

pub(super) use changes::Side;

/// How far the measurement can be relied on.
pub(super) struct Trust {
    /// Whether the runner measured all Python, Rust and Go that ran in this file. Imported coverage may leave any out.
    pub(super) complete: Box<dyn Fn(&str) -> bool>,
    /// The compiler may have inlined or folded a function before it counted its lines.
    pub(super) optimized: bool,
}

pub(super) struct Tracing<'a> {
    sources: &'a Sources<'a>,
    rules: &'a Rules<'a>,
    trust: Trust,
    pub(super) impact: Impact,
    /// Names whose meaning changed and whose uses are yet to be found.
    pending: VecDeque<(uses::Name, Rc<str>)>,
    seen_names: HashSet<uses::Name>,
    seen_units: HashSet<(FileId, UnitId)>,
    seen_files: HashSet<FileId>,
    /// How often each word occurs in the new versions of the changed files.
    new_words: HashMap<String, usize>,
    mentions: HashMap<FileId, Rc<uses::Mentions>>,
}

/// A file in one of its versions.
#[derive(Clone, Copy)]
struct Source<'s> {
    path: &'s str,
    outline: &'s Outline,
    /// The file in the store, unless it is new.
    file: Option<FileId>,
    /// Whether `outline` is of the measured version, so that its lines are the store's.
    measured: bool,
}

impl<'a> Tracing<'a> {
    pub(super) fn new(sources: &'a Sources<'a>, rules: &'a Rules<'a>, trust: Trust) -> Self {
        let (impact, pending, seen_names, seen_units, seen_files, new_words, mentions) = Default::default();
        Self { sources, rules, trust, impact, pending, seen_names, seen_units, seen_files, new_words, mentions }
    }

    fn stored<'s>(&self, file: FileId, outline: &'s Outline) -> Source<'s>
    where
        'a: 's,
    {
        Source { path: self.sources.path(file), outline, file: Some(file), measured: true }
    }

    fn reach<'s>(&self, file: FileId, outline: &'s Outline) -> Reach<'s>
    where
        'a: 's,
    {
        Reach { outline, lines: self.sources.lines(file) }
    }

    /// Selects the tests that run these lines of a function, and all that could depend on them unseen.
    fn select_code(&mut self, file: FileId, spans: &Spans, why: &str) -> Result<()> {
        let (points, path) = (self.sources.store.points(Kind::Line)?, self.sources.path(file));
        let selected = points_in(self.sources, file, spans);
        let mut firsts = spans.iter().filter_map(|span| self.sources.lines(file).within(span.clone()).first());
        if firsts.any(|first| points[first.1 as usize].noisy) {
            self.impact
                .select_everything(format!("{why}, and that code runs in some runs of a test and not in others"));
        }
        let is_shared = selected.iter().any(|&point| points[point as usize].shared);
        self.impact.select_lines(selected, why.to_owned());
        if is_shared {
            let why = format!("{why}, and that code also runs outside any test");
            match Language::of(path) {
                Some(Language::Python) => self.select_dependents(file, &why)?,
                _ => self.impact.select_everything(why),
            }
        }
        Ok(())
    }

    /// Selects the tests that run a file or are defined in it.
    fn select_file(&mut self, file: FileId, why: &str) {
        self.impact.select_lines(self.sources.lines(file).all().iter().map(|point| point.1), why.to_owned());
        self.impact.select_tests(self.tests_in(self.sources.path(file)), why.to_owned());
    }

    /// The tests that pytest names after this file. They include those that were skipped, and its doctests.
    fn tests_in(&self, path: &str) -> std::ops::Range<u32> {
        starting_with(self.sources.store, &format!("{path}::"))
    }

    /// Selects the tests that opened a file or folder, and says whether any did.
    fn select_openers(&mut self, path: &str, why: &str) -> Result<bool> {
        let Some(point) = self.sources.opened(path) else { return Ok(false) };
        if self.sources.store.points(Kind::Opened)?[point as usize].shared {
            self.impact.select_everything(format!("{why}, and it is also read outside any test"));
        }
        let reason = self.impact.reason(why.to_owned());
        self.impact.opened.entry(point).or_insert(reason);
        self.impact.data_changed.get_or_insert(reason);
        Ok(true)
    }

    /// Selects the tests that the config gives to a file, and says whether the config knows it.
    fn select_mapped(&mut self, path: &str, why: &str) -> bool {
        let tests = self.rules.tests_of(path);
        tests
            .map(|tests| self.impact.select_tests(tests, format!("{why}, and the config maps it to this test")))
            .is_some()
    }

    /// For affected code in a file without coverage: nobody knows who runs it.
    fn select_unmeasured(&mut self, path: &str, why: &str) -> Result<()> {
        // Python opens a module's cached bytecode in place of its source.
        let is_opened = Language::of(path) != Some(Language::Python) && self.select_openers(path, why)?;
        if !self.select_mapped(path, why) && !is_opened {
            self.impact.select_everything(format!("{why}, and {path} has no coverage"));
        }
        Ok(())
    }

    /// Whether code in this file may run without leaving a trace. The lines of a header count where it is used.
    fn may_run_unseen(&self, file: FileId) -> bool {
        let path = self.sources.path(file);
        let is_watched = matches!(Language::of(path), Some(Language::Python | Language::Rust | Language::Go))
            && (self.trust.complete)(path)
            && !is_build_file(path)
            && !path.ends_with("_test.go");
        !self.sources.is_measured(file) && !is_header(path) && !is_watched
    }
}
