//! The state of the search for changed names: what is queued, and what has been visited.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::model::FileId;
use crate::select::context::Context;
use crate::select::reason::Reason;
use crate::select::sources::Sources;
use crate::syntax::{Outline, UnitId};

/// A name whose meaning changed.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Name {
    pub(super) word: String,
    pub(super) family: &'static str,
}

pub(super) struct NameSearch<'a, 'c> {
    pub(super) sources: &'a Sources<'a>,
    pub(super) context: &'c mut Context<'a>,
    /// Names whose meaning changed and whose uses are yet to be found.
    pub(super) pending: VecDeque<(Name, Reason)>,
    pub(super) seen_names: HashSet<Name>,
    pub(super) seen_units: HashSet<(FileId, UnitId)>,
    pub(super) seen_classes: HashSet<(FileId, UnitId)>,
    pub(super) seen_files: HashSet<FileId>,
    /// For each file, the units that spell each word.
    pub(super) mentions: HashMap<FileId, HashMap<String, Vec<UnitId>>>,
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

impl<'s> Source<'s> {
    /// The measured version of a file.
    pub(super) fn stored(sources: &Sources<'s>, file: FileId, outline: &'s Outline) -> Self {
        Source { path: sources.path(file), outline, file: Some(file), measured: true }
    }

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
}
