//! A changed C or C++ file, parsed in both versions.

use std::collections::HashMap;
use std::rc::Rc;

use crate::ecosystem::native::syntax::{has_plain_lines, is_native, language_of_text};
use crate::model::FileId;
use crate::select::location;
use crate::source::diff::FileChange;
use crate::syntax::edits::{Comparison, Edit};
use crate::syntax::{Outline, Role, UnitId};

pub(super) struct EditedFile {
    /// Its present path.
    pub(super) path: String,
    /// `None` if it is new.
    pub(super) file: Option<FileId>,
    pub(super) old: Rc<Outline>,
    pub(super) new: Rc<Outline>,
    pub(super) edits: Vec<Edit>,
    /// For each old unit whose own tokens are unchanged, the new one.
    pub(super) partners: HashMap<UnitId, UnitId>,
}

/// `None` for a file whose lines are not plain.
pub(super) fn outline(path: &str, text: &[u8]) -> Option<Outline> {
    (is_native(path) && has_plain_lines(text)).then(|| Outline::new(language_of_text(path, &[text]), text))
}

impl EditedFile {
    /// `None` for a file whose edits cannot be placed on measured lines.
    pub(super) fn of(change: &FileChange) -> Option<Self> {
        let texts =
            Some(change.texts()).filter(|texts| change.is_known() && texts.iter().all(|it| has_plain_lines(it)))?;
        let language = language_of_text(change.path(), &texts);
        let (old, new) = rayon::join(|| Outline::new(language, texts[0]), || Outline::new(language, texts[1]));
        let comparison = Comparison::new(&old, &new);
        let partners = comparison.kept.iter().copied().collect();
        let edits = comparison.edits;
        let file = change.old.as_ref().map(|side| side.file);
        Some(Self { path: change.path().to_owned(), file, old: Rc::new(old), new: Rc::new(new), edits, partners })
    }

    /// The old function whose body holds an edit.
    pub(super) fn function(&self, edit: Edit) -> Option<UnitId> {
        edit.function(&self.old)
    }

    /// The units of an edit, each with its version of the file.
    pub(super) fn versions(&self, edit: Edit) -> impl Iterator<Item = (&Outline, UnitId)> {
        edit.versions(&*self.old, &*self.new)
    }

    /// The function of an edit that acts only where control gets to it. A directive acts on all that follows, and the
    /// compiler may run a function itself or take a type from its body.
    pub(super) fn confining_function(&self, edit: Edit) -> Option<UnitId> {
        let is_directive =
            |(outline, unit): (&Outline, UnitId)| outline.within(unit).any(|it| outline[it].role() == Role::Hoisted);
        let function = self.function(edit).filter(|&function| !self.old[function].traits.precomputed)?;
        (self.new.flaws <= self.old.flaws && !self.versions(edit).any(is_directive)).then_some(function)
    }

    /// `path:line`, or `path:first-last` for a statement of several lines.
    pub(super) fn location(&self, edit: Edit) -> String {
        let unit = match edit {
            Edit::Deleted(unit) => &self.old[unit],
            Edit::Changed { new: unit, .. } | Edit::Inserted { new: unit, .. } => &self.new[unit],
        };
        location(&self.path, *unit.lines.start(), unit.head_end)
    }
}
