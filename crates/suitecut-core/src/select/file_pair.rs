//! A changed source file, parsed before and after.

use std::cell::OnceCell;
use std::rc::Rc;

use super::input::Numbering;
use super::reason::Reason;
use crate::model::FileId;
use crate::source::diff::{FileChange, LineMap};
use crate::syntax::edits::Edit;
use crate::syntax::{Outline, language_of_text};

/// A version in which the file is absent counts as empty.
pub(super) struct FilePair<'c> {
    pub(super) change: &'c FileChange,
    pub(super) path: &'c str,
    /// The file in the store, unless it is new.
    pub(super) file: Option<FileId>,
    pub(super) old: Rc<Outline>,
    pub(super) new: Rc<Outline>,
    pub(super) numbering: Numbering,
    /// What happened to the file as a whole.
    pub(super) why: Reason,
    lines: OnceCell<LineMap>,
}

impl<'c> FilePair<'c> {
    /// `None` for a language that is not parsed.
    pub(super) fn new(change: &'c FileChange, numbering: Numbering) -> Option<Self> {
        let [before, after] = change.texts();
        let language = language_of_text(change.path(), &[before, after])?;
        let (old, new) = rayon::join(|| Outline::new(language, before), || Outline::new(language, after));
        Some(Self::parsed(change, numbering, Rc::new(old), Rc::new(new)))
    }

    pub(super) fn parsed(change: &'c FileChange, numbering: Numbering, old: Rc<Outline>, new: Rc<Outline>) -> Self {
        Self {
            change,
            path: change.path(),
            file: change.old.as_ref().map(|old| old.file),
            old,
            new,
            numbering,
            why: Reason::of(change),
            lines: OnceCell::new(),
        }
    }

    /// Such as `a.py:3 changed`, or `a.py:3-5 changed` for a statement of several lines.
    pub(super) fn describe(&self, edit: Edit) -> Reason {
        let (path, unit) = match edit {
            Edit::Deleted(unit) => (self.change.old_path(), &self.old[unit]),
            Edit::Changed { new, .. } | Edit::Inserted { new, .. } => (self.path, &self.new[new]),
        };
        Reason::edit(path, *unit.lines.start(), unit.head_end)
    }

    /// Whether a line, in this pair's numbering, has no partner in the other version.
    pub(super) fn is_changed(&self, line: u32) -> bool {
        let [before, after] = self.change.texts();
        let map = self.lines.get_or_init(|| LineMap::new(before, after));
        if self.numbering == Numbering::Old { map.new_line(line).is_none() } else { map.old_line(line).is_none() }
    }
}
