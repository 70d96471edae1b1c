//! A changed source file, parsed before and after.

use std::cell::OnceCell;
use std::rc::Rc;

use super::change::Numbering;
use super::reason::Reason;
use crate::model::FileId;
use crate::source::diff::{FileChange, LineMap};
use crate::syntax::edits::Edit;
use crate::syntax::{Languages, Outline};

/// A version in which the file is absent counts as empty.
pub(crate) struct FilePair<'c> {
    pub(crate) change: &'c FileChange,
    pub(crate) path: &'c str,
    /// The file in the store, unless it is new.
    pub(crate) file: Option<FileId>,
    pub(crate) old: Rc<Outline>,
    pub(crate) new: Rc<Outline>,
    pub(crate) numbering: Numbering,
    /// What happened to the file as a whole.
    pub(crate) why: Reason,
    lines: OnceCell<LineMap>,
}

impl<'c> FilePair<'c> {
    /// `None` for a language that is not parsed.
    pub(crate) fn new(change: &'c FileChange, numbering: Numbering, languages: &Languages) -> Option<Self> {
        let [before, after] = change.texts();
        let language = languages.of_text(change.path(), &[before, after])?;
        let (old, new) = rayon::join(|| Outline::new(language, before), || Outline::new(language, after));
        Some(Self::parsed(change, numbering, Rc::new(old), Rc::new(new)))
    }

    pub(crate) fn parsed(change: &'c FileChange, numbering: Numbering, old: Rc<Outline>, new: Rc<Outline>) -> Self {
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
    pub(crate) fn describe(&self, edit: Edit) -> Reason {
        let (path, unit) = match edit {
            Edit::Deleted(unit) => (self.change.old_path(), &self.old[unit]),
            Edit::Changed { new, .. } | Edit::Inserted { new, .. } => (self.path, &self.new[new]),
        };
        Reason::edit(path, *unit.lines.start(), unit.head_end)
    }

    /// Whether a line, in this pair's numbering, has no partner in the other version.
    pub(crate) fn is_changed(&self, line: u32) -> bool {
        let [before, after] = self.change.texts();
        let map = self.lines.get_or_init(|| LineMap::new(before, after));
        if self.numbering == Numbering::Old { map.new_line(line).is_none() } else { map.old_line(line).is_none() }
    }
}
