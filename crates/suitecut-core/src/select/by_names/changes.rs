//! What each changed source file calls for.

use super::state::{NameSearch, Source};
use crate::Result;
use crate::model::FileId;
use crate::select::context::Context;
use crate::select::file_pair::FilePair;
use crate::select::reason::{Reason, Step};
use crate::select::rules::Edited;
use crate::syntax::Outline;
use crate::syntax::edits::Comparison;

/// Follows the edits in the sources of a language whose compiler sees the whole program.
pub(crate) fn trace_by_names(context: &mut Context, edited: &[Edited]) -> Result<()> {
    let pairs = context.parse(edited);
    context.count_new_words(&pairs);
    let mut search = NameSearch::new(context);
    pairs.iter().try_for_each(|pair| search.source_changed(pair))?;
    search.follow_names()
}

impl NameSearch<'_, '_> {
    fn source_changed(&mut self, pair: &FilePair) -> Result<()> {
        let &FilePair { change, path, file, ref why, .. } = pair;
        let old = Source { path: change.old_path(), outline: &pair.old, file, measured: true };
        let new = Source { path, outline: &pair.new, file, measured: false };
        let comparison = Comparison::new(&pair.old, &pair.new);
        match file {
            None => self.source_added(new, why)?,
            Some(file) if pair.new.flaws > pair.old.flaws => {
                self.select_dependents(file, &Reason::in_file(path, Step::Unparsed(path.into())))?
            }
            Some(file) if change.new.is_none() => self.select_dependents(file, why)?,
            Some(_) => {}
        }
        if let Some(file) = file.filter(|_| !comparison.edits.is_empty()) {
            self.check_edited_file(file, &pair.old, why)?;
        }
        comparison.edits.iter().try_for_each(|&edit| self.edited(pair, old, new, edit))
    }

    /// A new file can hide another of its name.
    fn source_added(&mut self, new: Source, why: &Reason) -> Result<()> {
        for includer in self.sources.index()?.includers(new.path) {
            self.select_dependents(includer, why)?;
        }
        Ok(())
    }

    /// Widens where the file's coverage does not show who depends on it.
    fn check_edited_file(&mut self, file: FileId, outline: &Outline, why: &Reason) -> Result<()> {
        let path = self.sources.path(file);
        let mut functions = outline.functions();
        if !self.sources.is_measured(file) {
            if functions.next().is_some() {
                self.context.select_unmeasured(path, why);
            }
        } else if functions.any(|it| outline[it].traits.names == ["main"])
            && self.context.config.tests_of(path).is_none()
        {
            let reason = self.context.impact.reason(why.and(Step::UnrunProgram));
            let points = self.sources.lines(file).all().iter().map(|point| point.1).collect();
            self.context.impact.unless_run.push((points, reason));
        }
        Ok(())
    }
}
