//! What is known so far, and the steps that every kind of change shares.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::names::{Mentions, Name};
use crate::Result;
use crate::model::FileId;
use crate::select::context::Context;
use crate::select::reach::{Reach, Spans};
use crate::select::reason::{Reason, Step};
use crate::select::sources::Sources;
use crate::syntax::{Outline, UnitId};

pub(super) struct NameSearch<'a, 'c> {
    pub(super) sources: &'a Sources<'a>,
    pub(super) context: &'c mut Context<'a>,
    /// Names whose meaning changed and whose uses are yet to be found.
    pub(super) pending: VecDeque<(Name, Reason)>,
    pub(super) seen_names: HashSet<Name>,
    pub(super) seen_units: HashSet<(FileId, UnitId)>,
    pub(super) seen_classes: HashSet<(FileId, UnitId)>,
    pub(super) seen_files: HashSet<FileId>,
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
    pub(super) fn name(self, word: &str) -> Name {
        Name { word: word.to_owned(), family: self.outline.language.family }
    }
}

impl<'a, 'c> NameSearch<'a, 'c> {
    pub(super) fn new(context: &'c mut Context<'a>) -> Self {
        Self {
            sources: context.sources,
            context,
            pending: VecDeque::new(),
            seen_names: HashSet::new(),
            seen_units: HashSet::new(),
            seen_classes: HashSet::new(),
            seen_files: HashSet::new(),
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
    pub(super) fn select_code(&mut self, file: FileId, spans: &Spans, why: &Reason) -> Result<()> {
        if self.context.select_code(file, spans, why)? {
            self.context.impact.select_everything(why.and(Step::Shared));
        }
        Ok(())
    }
}
