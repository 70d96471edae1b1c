//! Widens a change to its whole file, and to all that may depend on that.

use super::state::{NameSearch, Source};
use crate::Result;
use crate::model::FileId;
use crate::select::reason::{Reason, Step};
use crate::syntax::{ROOT, Role};

impl NameSearch<'_, '_> {
    /// Selects the tests that run any of a file, or that use data which it defines.
    pub(super) fn select_whole(&mut self, file: FileId, why: &Reason) -> Result<()> {
        self.context.select_file(file, why);
        let Some(outline) = self.sources.outline(file)? else { return Ok(()) };
        let source = Source::stored(self.sources, file, &outline);
        if self.context.may_run_unseen(file) && outline.functions().next().is_some() {
            self.context.select_unmeasured(source.path, why);
        }
        if self.is_left_to_config(source) {
            return Ok(());
        }
        for unit in outline.definitions(ROOT) {
            if outline[unit].role() == Role::Item || outline[unit].traits.precomputed {
                self.names_changed(source, unit, why);
            }
        }
        Ok(())
    }

    /// The compiler sees the whole program, so any file may depend on this one.
    pub(super) fn select_dependents(&mut self, file: FileId, why: &Reason) -> Result<()> {
        if !self.context.impact.everything.is_empty() || !self.seen_files.insert(file) {
            return Ok(());
        }
        self.select_whole(file, why)?;
        let path = self.sources.path(file);
        if self.sources.is_measured(file) || !self.context.select_mapped(path, why) {
            self.context.impact.select_everything(why.and(Step::AnyTestMayDepend(path.into())));
        }
        Ok(())
    }
}
