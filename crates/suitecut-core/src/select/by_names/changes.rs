//! Selects tests for a source file that was added, deleted or edited.

use super::state::{NameSearch, Source};
use crate::Result;
use crate::select::context::Context;
use crate::select::file_pair::FilePair;
use crate::select::reason::{Reason, Step};
use crate::select::rules::Edited;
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
            // A new file can hide another of its name.
            None => self.sources.index()?.includers(path).try_for_each(|it| self.select_dependents(it, why))?,
            Some(file) if pair.new.flaws > pair.old.flaws => {
                self.select_dependents(file, &Reason::in_file(path, Step::Unparsed(path.into())))?
            }
            Some(file) if change.new.is_none() => self.select_dependents(file, why)?,
            Some(_) => {}
        }
        if let Some(file) = file.filter(|_| !comparison.edits.is_empty()) {
            // Without coverage, nothing shows who runs the file's functions.
            if !self.sources.is_measured(file) && pair.old.functions().next().is_some() {
                self.context.select_unmeasured(self.sources.path(file), why);
            }
            self.context.select_all_if_unrun_program(file, &pair.old, why);
        }
        comparison.edits.iter().try_for_each(|&edit| self.edited(pair, old, new, edit))
    }
}
