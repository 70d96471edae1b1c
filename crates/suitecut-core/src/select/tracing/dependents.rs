//! Widens a change to its whole file, and to the files that include that one.

use super::state::Tracing;
use crate::Result;
use crate::model::FileId;
use crate::select::impact::and;
use crate::syntax::{Linking, ROOT, Role, is_header, linking_of};

impl Tracing<'_, '_> {
    /// Selects the tests that run any of a file, or that use data which it defines.
    pub(super) fn select_whole(&mut self, file: FileId, why: &str) -> Result<()> {
        self.context.select_file(file, why);
        let Some(outline) = self.sources.outline(file)? else { return Ok(()) };
        let source = self.stored(file, &outline);
        if self.context.may_run_unseen(file) && outline.functions().next().is_some() {
            self.context.select_unmeasured(source.path, why);
        }
        if self.is_left_to_config(source) {
            return Ok(());
        }
        // In C, only variables can be seen from files that do not include this one.
        let is_compiled_apart = outline.language.linking() == Linking::Includes;
        for unit in outline.definitions(ROOT) {
            let traits = &outline[unit].traits;
            if (traits.role == Role::Item && !(is_compiled_apart && traits.private))
                || (traits.precomputed && !is_compiled_apart)
            {
                self.names_changed(source, unit, why);
            }
        }
        Ok(())
    }

    /// Selects the whole of a file, and of each file that includes it, directly or not.
    pub(super) fn select_dependents(&mut self, file: FileId, why: &str) -> Result<()> {
        let mut pending = vec![(file, why.to_owned())];
        while let Some((next, reason)) = pending.pop().filter(|_| self.context.impact.everything.is_empty()) {
            if !self.seen_files.insert(next) {
                continue;
            }
            self.select_whole(next, &reason)?;
            let path = self.sources.path(next);
            let Some(dependents) = self.dependents(next)? else {
                if self.sources.is_measured(next) || !self.context.select_mapped(path, &reason) {
                    self.context.impact.select_everything(format!("{reason}, and any test may depend on {path}"));
                }
                continue;
            };
            for dependent in dependents {
                let reason = and(why, &format!("{} depends on that file", self.sources.path(dependent)));
                pending.push((dependent, reason));
            }
        }
        Ok(())
    }

    /// `None` if the file takes effect in a way that the sources do not show.
    fn dependents(&mut self, file: FileId) -> Result<Option<Vec<FileId>>> {
        let path = self.sources.path(file);
        if linking_of(path) == Some(Linking::Program) {
            return Ok(None);
        }
        let mut found: Vec<FileId> = self.sources.index()?.includers(path).collect();
        found.sort_by_key(|&file| self.sources.path(file));
        // The compiler's `-include`.
        Ok((!found.is_empty() || !is_header(path)).then_some(found))
    }
}
