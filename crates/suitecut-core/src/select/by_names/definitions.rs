//! Selects tests for one edit of a statement or a definition, and queues the names that it changes.

use super::state::{NameSearch, Source};
use crate::Result;
use crate::select::file_pair::FilePair;
use crate::select::impact::points_in;
use crate::select::reach::Reach;
use crate::select::reason::{Reason, Step};
use crate::syntax::edits::Edit;
use crate::syntax::{Outline, Role, Spread, UnitId};

impl NameSearch<'_, '_> {
    pub(super) fn edited(&mut self, pair: &FilePair, old: Source, new: Source, edit: Edit) -> Result<()> {
        let why = pair.describe(edit);
        let versions = edit.versions(old, new);
        if let Some(function) = edit.function(old.outline) {
            for (source, unit) in versions {
                self.hoisted_edited(source, unit, &why)?;
            }
            return self.code_edited(pair, old, edit, function, &why);
        }
        for (source, unit) in versions {
            self.context.impact.relist |= may_define_tests(source.outline, unit);
            self.redefined(source, unit, &why)?;
        }
        // The objects of a class are used by code that does not name the member.
        if let Some(class) = class_of(old.outline, edit.parent(old.outline)) {
            self.class_changed(old, class, &why)?;
        }
        self.context.note_definition(pair, edit)
    }

    fn code_edited(&mut self, pair: &FilePair, old: Source, edit: Edit, function: UnitId, why: &Reason) -> Result<()> {
        let Some(file) = old.file else { return Ok(()) };
        let reach = Reach::new(self.sources, file, old.outline);
        let spans = reach.edit(edit, &pair.new);
        self.context.select_code_or_all(file, &spans, why)?;
        if self.is_unseen(file, old.outline, function) {
            self.context.select_code_or_all(file, &vec![reach.body(function)], why)?;
            self.names_changed(old, function, why);
        }
        if !old.outline[function].traits.precomputed && self.sources.is_measured(file) {
            self.context.note_edit(pair, edit, points_in(self.sources, file, &spans));
        }
        Ok(())
    }

    /// A macro that is defined inside a function holds outside it too.
    pub(super) fn hoisted_edited(&mut self, source: Source, unit: UnitId, why: &Reason) -> Result<()> {
        for hoisted in source.outline.within(unit).filter(|&it| source.outline[it].role() == Role::Hoisted) {
            self.names_changed(source, hoisted, why);
            self.spread(source, source.outline[hoisted].traits.spread, why)?;
        }
        Ok(())
    }

    /// A definition, and all inside it, that is new, gone or has another head.
    pub(super) fn redefined(&mut self, source: Source, unit: UnitId, why: &Reason) -> Result<()> {
        for inner in source.outline.definitions(unit) {
            let traits = &source.outline[inner].traits;
            self.names_changed(source, inner, why);
            self.spread(source, traits.spread, why)?;
            self.select_definition(source, inner, why)?;
            if traits.role == Role::Function {
                self.hoisted_edited(source, inner, why)?;
            }
        }
        Ok(())
    }

    /// Selects the tests that run a definition itself.
    pub(super) fn select_definition(&mut self, source: Source, unit: UnitId, why: &Reason) -> Result<()> {
        let has_code = matches!(source.outline[unit].role(), Role::Function | Role::Item);
        match source.file.filter(|_| source.measured && has_code) {
            Some(file) => self.context.select_code_or_all(file, &vec![source.outline[unit].lines.clone()], why),
            None => Ok(()),
        }
    }

    /// Selects the tests of a class's methods and queues its name. This is done once, however many members change.
    pub(super) fn class_changed(&mut self, source: Source, class: UnitId, why: &Reason) -> Result<()> {
        if source.file.is_some_and(|file| !self.seen_classes.insert((file, class))) {
            return Ok(());
        }
        self.names_changed(source, class, why);
        let mut functions = source.outline.definitions(class).filter(|&it| source.outline[it].role() == Role::Function);
        functions.try_for_each(|function| self.select_definition(source, function, why))?;
        match class_of(source.outline, source.outline[class].parent) {
            Some(outer) => self.class_changed(source, outer, why),
            None => Ok(()),
        }
    }

    pub(super) fn spread(&mut self, source: Source, spread: Spread, why: &Reason) -> Result<()> {
        match (spread, source.file) {
            (Spread::Names, _) => {}
            (Spread::Everything, _) if self.is_left_to_config(source) => {}
            (Spread::Everything, _) => self.context.impact.select_everything(why.which(Step::AffectsAnyCode)),
            (Spread::File, Some(file)) => self.select_whole(file, why)?,
            (_, Some(file)) => self.select_dependents(file, why)?,
            (_, None) => {}
        }
        Ok(())
    }

    /// Whether a file has no coverage, and the config maps it to tests or ignores it.
    pub(super) fn is_left_to_config(&self, source: Source) -> bool {
        !source.file.is_some_and(|file| self.sources.is_measured(file))
            && self.context.config.tests_of(source.path).is_some()
    }
}

/// Whether a runner may list other tests because of this definition. Listing can take a build.
fn may_define_tests(outline: &Outline, unit: UnitId) -> bool {
    outline.definitions(unit).any(|it| outline[it].traits.spread == Spread::Everything || outline.is_test(it))
}

/// The class, trait or trait implementation that `group` is or lies in.
pub(super) fn class_of(outline: &Outline, group: UnitId) -> Option<UnitId> {
    let is_class = |&it: &UnitId| outline[it].role() == Role::Group && !outline[it].traits.names.is_empty();
    outline.outward(group).find(is_class)
}
