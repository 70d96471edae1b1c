//! The store, the config and the impact so far, with the steps that all ecosystems share.

use std::collections::HashMap;

use itertools::Itertools;

use super::change::{Build, Numbering, Trust};
use super::config::ConfigRules;
use super::file_pair::FilePair;
use super::impact::{EditedLines, Impact, points_in};
use super::reach::{Reach, Spans};
use super::reason::{Reason, Step};
use super::sources::Sources;
use crate::Result;
use crate::model::{FileId, Kind};
use crate::source::diff::FileChange;
use crate::source::kinds::is_build_file;
use crate::syntax::edits::Edit;
use crate::syntax::{Outline, Role, words};

pub(crate) struct Context<'a> {
    pub(crate) sources: &'a Sources<'a>,
    pub(crate) config: &'a ConfigRules<'a>,
    pub(crate) trust: &'a Trust,
    pub(crate) impact: Impact,
    /// How often each word occurs in the new versions of the changed files.
    new_words: HashMap<String, usize>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(sources: &'a Sources<'a>, config: &'a ConfigRules<'a>, trust: &'a Trust) -> Self {
        Self { sources, config, trust, impact: Impact::default(), new_words: HashMap::new() }
    }

    /// Selects the tests that ran these lines, and says whether any also ran outside the tests.
    pub(crate) fn select_code(&mut self, file: FileId, spans: &Spans, why: &Reason) -> Result<bool> {
        let points = self.sources.store.points(Kind::Line)?;
        // The tests that hold such code may count as opening its file.
        let path = self.sources.path(file);
        if self.sources.is_renumbered(file)? && !self.select_users(Kind::Opened, path, why) {
            self.impact.select_everything(why.and(Step::Renumbered));
        }
        let mut firsts = spans.iter().filter_map(|span| self.sources.lines(file).within(span.clone()).first());
        if firsts.any(|first| points[first.1 as usize].noisy) {
            self.impact.select_everything(why.and(Step::Noisy));
        }
        let selected = points_in(self.sources, file, spans);
        let is_shared = selected.iter().any(|&point| points[point as usize].shared);
        self.impact.select_lines(selected, why.clone());
        Ok(is_shared)
    }

    /// Selects the tests that ran these lines, or every test if any of them also ran outside the tests.
    pub(crate) fn select_code_or_all(&mut self, file: FileId, spans: &Spans, why: &Reason) -> Result<()> {
        if self.select_code(file, spans, why)? {
            self.impact.select_everything(why.and(Step::Shared));
        }
        Ok(())
    }

    /// Selects the tests that have one of these points, or every test if coverage cannot tell which do.
    pub(crate) fn select_points(&mut self, kind: Kind, points: &[u32], why: Reason) -> Result<()> {
        self.impact.check_steady(self.sources.store, kind, points, &why)?;
        match kind {
            Kind::Line => self.impact.select_lines(points.iter().copied(), why),
            _ => self.impact.select_paths(kind, points.iter().copied(), why),
        }
        Ok(())
    }

    /// If a measured file defines `main` and no test runs it, selects every test: the build may run it as a generator.
    pub(crate) fn select_all_if_unrun_program(&mut self, file: FileId, outline: &Outline, why: &Reason) {
        let is_program = outline.functions().any(|function| outline[function].traits.names == ["main"]);
        if is_program && self.sources.is_measured(file) && self.config.tests_of(self.sources.path(file)).is_none() {
            let reason = self.impact.reason(why.and(Step::UnrunProgram));
            self.impact.unless_run.push((points_in(self.sources, file, &vec![0..=u32::MAX]), reason));
        }
    }

    /// Selects the tests that run a file or are defined in it.
    pub(crate) fn select_file(&mut self, file: FileId, why: &Reason) {
        self.impact.select_lines(self.sources.lines(file).all().iter().map(|point| point.1), why.clone());
        self.impact.select_tests(self.sources.tests_in(self.sources.path(file)).iter().copied(), why.clone());
    }

    /// Selects the tests that opened, asked about or listed a path, and says whether any did.
    pub(crate) fn select_users(&mut self, kind: Kind, path: &str, why: &Reason) -> bool {
        let (by_test, outside) = match kind {
            Kind::Asked => (Step::Asked(path.into()), Step::AskedOutside(path.into())),
            Kind::Listed => (Step::Listed(path.into()), Step::ListedOutside(path.into())),
            _ => (Step::Read, Step::ReadOutside),
        };
        let used = self.sources.uses(kind, path);
        if used.iter().any(|point| point.is_shared) {
            self.impact.select_everything(why.and(outside));
        }
        if !used.is_empty() {
            self.impact.select_paths(kind, used.iter().map(|point| point.id), why.and(by_test));
            self.impact.select_unwatched(Kind::Opened, why);
        }
        !used.is_empty()
    }

    /// Selects the tests that the config gives to a file, and says whether the config knows it.
    pub(crate) fn select_mapped(&mut self, path: &str, why: &Reason) -> bool {
        let Some(tests) = self.config.tests_of(path) else { return false };
        self.impact.select_tests(tests, why.and(Step::Mapped));
        true
    }

    /// Selects the tests that may use a file although no test was seen to read it.
    pub(crate) fn select_unread(&mut self, path: &str, why: &Reason) {
        match self.trust.build {
            _ if self.config.tests_of(path).is_some() => {}
            Build::Unknown => self.impact.select_everything(why.and(Step::UnknownUsers)),
            // Only the tests whose every use of a file was watched have a set of this kind.
            Build::Compared | Build::Reads(_) => self.impact.select_unwatched(Kind::Asked, why),
        }
    }

    /// Selects for affected code in a file without coverage: its readers and mapped tests, or else every test.
    pub(crate) fn select_unmeasured(&mut self, path: &str, why: &Reason) {
        // An interpreter may open a module's cached bytecode in place of its source.
        let is_module = self.sources.languages.of(path).is_some_and(|it| it.runs_at_import);
        let is_opened = !is_module && self.select_users(Kind::Opened, path, why);
        if !self.select_mapped(path, why) && !is_opened {
            self.impact.select_everything(why.and(Step::NoCoverage(path.into())));
        }
    }

    /// Whether code in this file may run without leaving a trace. The lines of a header count where it is used.
    pub(crate) fn may_run_unseen(&self, file: FileId) -> bool {
        let path = self.sources.path(file);
        let language = self.sources.languages.of(path);
        let is_watched =
            language.is_some_and(|language| !language.has_optional_coverage && !(language.is_never_measured)(path));
        let is_watched = is_watched && (self.trust.complete)(path) && !is_build_file(path);
        !self.sources.is_measured(file) && !language.is_some_and(|it| (it.is_header)(path)) && !is_watched
    }

    pub(crate) fn lists_by_file(&self) -> bool {
        self.trust.lists_by_file(self.sources.languages)
    }

    /// Parses both versions of each edited file.
    pub(crate) fn parse<'c>(&self, edited: &[(&'c FileChange, Numbering)]) -> Vec<FilePair<'c>> {
        edited.iter().filter_map(|&(file, numbering)| FilePair::new(file, numbering, self.sources.languages)).collect()
    }

    pub(crate) fn count_new_words<'p>(&mut self, pairs: impl IntoIterator<Item = &'p FilePair<'p>>) {
        let texts = pairs.into_iter().filter_map(|pair| pair.change.new.as_ref()?.bytes.as_deref());
        self.new_words = texts.flat_map(words).map(str::to_owned).counts();
    }

    /// Notes the lines of an edit as untested, unless a test ran one of these measured lines.
    pub(crate) fn note_edit(&mut self, pair: &FilePair, edit: Edit, witnesses: Option<(FileId, Spans)>) {
        let (outline, unit) = match pair.numbering {
            Numbering::Old => (&pair.old, edit.old()),
            Numbering::New => (&pair.new, edit.now()),
            Numbering::Neither => return,
        };
        let tokens = unit.into_iter().flat_map(|unit| outline.within(unit)).flat_map(|unit| &outline[unit].tokens);
        let lines = tokens.map(|token| token.line).filter(|&line| pair.is_changed(line)).collect();
        self.impact.edited.push(EditedLines { path: pair.path.to_owned(), lines, witnesses });
    }

    /// An edited function is tested if a test ran it, and a new one counts as tested if anything names it.
    pub(crate) fn note_definition(&mut self, pair: &FilePair, edit: Edit) -> Result<()> {
        if let (Some(unit), Some(file)) = (edit.old(), pair.file) {
            if pair.old[unit].role() == Role::Function && self.sources.is_measured(file) {
                let body = Reach { outline: &pair.old, lines: self.sources.lines(file) }.body(unit);
                self.note_edit(pair, edit, Some((file, vec![body])));
            }
        } else if let Some(unit) = edit.now().filter(|&unit| pair.new[unit].role() == Role::Function) {
            let index = self.sources.index()?;
            let is_named = |name: &String| !index.naming(name).is_empty() || self.new_words.get(name) > Some(&1);
            if !pair.new[unit].traits.names.iter().any(is_named) && !pair.new.is_test(unit) {
                self.note_edit(pair, edit, None);
            }
        }
        Ok(())
    }
}
