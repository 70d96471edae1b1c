//! What is known so far, and the steps that every kind of change shares.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::names::{Mentions, Name, Use};
use crate::Result;
use crate::model::{FileId, Kind};
use crate::select::impact::{Impact, points_in};
use crate::select::input::Trust;
use crate::select::reach::{Reach, Spans};
use crate::select::rules::{Rules, starting_with};
use crate::select::sources::Sources;
use crate::source::kinds::is_build_file;
use crate::syntax::{Linking, Outline, UnitId, is_header, language_of, linking_of};

pub(in crate::select) struct Tracing<'a> {
    pub(super) sources: &'a Sources<'a>,
    pub(super) rules: &'a Rules<'a>,
    pub(super) trust: Trust,
    pub(in crate::select) impact: Impact,
    /// Names whose meaning changed and whose uses are yet to be found.
    pub(super) pending: VecDeque<(Name, Rc<str>)>,
    pub(super) seen_names: HashSet<Name>,
    pub(super) seen_units: HashSet<(FileId, UnitId)>,
    pub(super) seen_files: HashSet<FileId>,
    /// How often each word occurs in the new versions of the changed files.
    pub(super) new_words: HashMap<String, usize>,
    pub(super) mentions: HashMap<FileId, Rc<Mentions>>,
}

/// A file in one of its versions.
#[derive(Clone, Copy)]
pub(super) struct Source<'s> {
    pub(super) path: &'s str,
    pub(super) outline: &'s Outline,
    /// The file in the store, unless it is new.
    pub(super) file: Option<FileId>,
    /// Whether `outline` is of the measured version, so that its lines are the store's.
    pub(super) measured: bool,
}

impl Source<'_> {
    /// Whether its top level runs when it is imported.
    pub(super) fn is_module(self) -> bool {
        self.outline.language.linking() == Linking::Imports
    }

    /// One of its names. A private one is known only in this file and the headers that it includes.
    pub(super) fn name(self, word: &str, uses: Use, is_private: bool) -> Name {
        let only_in = self.file.filter(|_| is_private && !is_header(self.path));
        Name { word: word.to_owned(), family: self.outline.language.family(), uses, only_in }
    }
}

impl<'a> Tracing<'a> {
    pub(in crate::select) fn new(sources: &'a Sources<'a>, rules: &'a Rules<'a>, trust: Trust) -> Self {
        Self {
            sources,
            rules,
            trust,
            impact: Impact::default(),
            pending: VecDeque::new(),
            seen_names: HashSet::new(),
            seen_units: HashSet::new(),
            seen_files: HashSet::new(),
            new_words: HashMap::new(),
            mentions: HashMap::new(),
        }
    }

    pub(super) fn stored<'s>(&self, file: FileId, outline: &'s Outline) -> Source<'s>
    where
        'a: 's,
    {
        Source { path: self.sources.path(file), outline, file: Some(file), measured: true }
    }

    pub(super) fn reach<'s>(&self, file: FileId, outline: &'s Outline) -> Reach<'s>
    where
        'a: 's,
    {
        Reach { outline, lines: self.sources.lines(file) }
    }

    /// Selects the tests that run these lines of a function, and all that could depend on them unseen.
    pub(super) fn select_code(&mut self, file: FileId, spans: &Spans, why: &str) -> Result<()> {
        let points = self.sources.store.points(Kind::Line)?;
        let path = self.sources.path(file);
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
            match linking_of(path) {
                Some(Linking::Imports) => self.select_dependents(file, &why)?,
                _ => self.impact.select_everything(why),
            }
        }
        Ok(())
    }

    /// Selects the tests that run a file or are defined in it.
    pub(super) fn select_file(&mut self, file: FileId, why: &str) {
        self.impact.select_lines(self.sources.lines(file).all().iter().map(|point| point.1), why.to_owned());
        self.impact.select_tests(self.tests_in(self.sources.path(file)), why.to_owned());
    }

    /// The tests that pytest names after this file. They include those that were skipped, and its doctests.
    pub(super) fn tests_in(&self, path: &str) -> std::ops::Range<u32> {
        starting_with(self.sources.store, &format!("{path}::"))
    }

    /// Selects the tests that opened a file or folder, and says whether any did.
    pub(super) fn select_openers(&mut self, path: &str, why: &str) -> Result<bool> {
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
    pub(super) fn select_mapped(&mut self, path: &str, why: &str) -> bool {
        let tests = self.rules.tests_of(path);
        tests
            .map(|tests| self.impact.select_tests(tests, format!("{why}, and the config maps it to this test")))
            .is_some()
    }

    /// For affected code in a file without coverage: nobody knows who runs it.
    pub(super) fn select_unmeasured(&mut self, path: &str, why: &str) -> Result<()> {
        // Python opens a module's cached bytecode in place of its source.
        let is_opened = linking_of(path) != Some(Linking::Imports) && self.select_openers(path, why)?;
        if !self.select_mapped(path, why) && !is_opened {
            self.impact.select_everything(format!("{why}, and {path} has no coverage"));
        }
        Ok(())
    }

    /// Whether code in this file may run without leaving a trace. The lines of a header count where it is used.
    pub(super) fn may_run_unseen(&self, file: FileId) -> bool {
        let path = self.sources.path(file);
        let is_watched = language_of(path)
            .is_some_and(|it| it.linking() != Linking::Includes && !it.is_never_measured(path))
            && (self.trust.complete)(path)
            && !is_build_file(path);
        !self.sources.is_measured(file) && !is_header(path) && !is_watched
    }
}
