//! The edits to the sources of a compiled language, and what they select by their text alone.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::Result;
use crate::select::context::Context;
use crate::select::file_pair::FilePair;
use crate::select::reach::{MOST_NARROWED_EDITS, Reach};
use crate::select::reason::Step;
use crate::select::rules::Edited;
use crate::select::sources::Sources;
use crate::syntax::edits::{Comparison, Edit};
use crate::syntax::{Outline, Role, UnitId};

/// How far an edit to a statement acts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Grain {
    Statement,
    /// The compiler infers types from all of a function.
    Function,
}

pub(crate) struct Edits<'c>(Vec<(FilePair<'c>, Vec<Edit>)>);

impl<'c> Edits<'c> {
    pub(crate) fn parse(sources: &Sources, edited: &[Edited<'c>]) -> Self {
        let pairs = edited.iter().filter_map(|&(file, numbering)| FilePair::new(file, numbering, sources.languages));
        Self(Vec::from_iter(pairs.map(|pair| {
            let edits = Comparison::new(&pair.old, &pair.new).edits;
            (pair, edits)
        })))
    }

    pub(crate) fn of(&self, path: &str) -> Option<(&FilePair<'c>, &[Edit])> {
        self.0.iter().find(|(pair, _)| pair.path == path).map(|(pair, edits)| (pair, &edits[..]))
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (&FilePair<'c>, Edit)> {
        self.0.iter().flat_map(|(pair, edits)| edits.iter().map(move |&edit| (pair, edit)))
    }

    /// The edits that may act beyond the body of a measured function.
    pub(crate) fn unconfined(&self, sources: &Sources) -> Vec<(&FilePair<'c>, Edit)> {
        self.all().filter(|&(pair, edit)| confining_function(sources, pair, edit).is_none()).collect()
    }

    /// Selects the tests that get to an edit in the body of a measured function.
    pub(crate) fn select_confined(&self, context: &mut Context, grain: Grain) -> Result<()> {
        let sources = context.sources;
        for (pair, edits) in &self.0 {
            let Some(file) = pair.file else { continue };
            let reach = Reach::new(sources, file, &pair.old);
            let confined = edits.iter().filter_map(|&edit| Some((confining_function(sources, pair, edit)?, edit)));
            for (function, edits) in BTreeMap::from_iter(confined.into_group_map()) {
                if grain == Grain::Function || edits.len() > MOST_NARROWED_EDITS {
                    context.select_code_or_all(file, &vec![reach.body(function)], &pair.describe(edits[0]))?;
                    continue;
                }
                for edit in edits {
                    context.select_code_or_all(file, &reach.edit(edit, &pair.new), &pair.describe(edit))?;
                }
            }
        }
        Ok(())
    }

    /// Without a build, nothing shows how far any other edit acts.
    pub(crate) fn select_unconfined(&self, context: &mut Context) {
        for (pair, edit) in self.unconfined(context.sources) {
            let why = pair.describe(edit);
            context.impact.relist = true;
            if (pair.old.language.is_never_measured)(pair.path) {
                context.select_unmeasured(pair.change.old_path(), &why);
            } else if context.sources.is_path_measured(pair.path) || !context.select_mapped(pair.path, &why) {
                context.impact.select_everything(why.which(Step::AffectsAnyCode));
            }
        }
    }

    /// Selects everything for an edit to a program that no test runs. The build may run it.
    pub(crate) fn check_generators(&self, context: &mut Context) {
        for (pair, _) in self.0.iter().filter(|(_, edits)| !edits.is_empty()) {
            pair.file.into_iter().for_each(|file| context.select_all_if_unrun_program(file, &pair.old, &pair.why));
        }
    }

    /// Notes the edited lines that no test runs.
    pub(crate) fn note(&self, context: &mut Context) -> Result<()> {
        let sources = context.sources;
        context.count_new_words(self.0.iter().map(|(pair, _)| pair));
        for (pair, edit) in self.all() {
            match (edit.function(&pair.old), pair.file) {
                (None, _) => context.note_definition(pair, edit)?,
                (Some(function), Some(file)) if sources.is_measured(file) && !pair.old[function].traits.precomputed => {
                    let spans = Reach::new(sources, file, &pair.old).edit(edit, &pair.new);
                    context.note_edit(pair, edit, Some((file, spans)));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The measured function beyond whose body an edit cannot act.
pub(crate) fn confining_function(sources: &Sources, pair: &FilePair, edit: Edit) -> Option<UnitId> {
    let is_hoisted =
        |(outline, unit): (&Outline, UnitId)| outline.within(unit).any(|it| outline[it].role() == Role::Hoisted);
    let function = edit.function(&pair.old).filter(|&function| !pair.old[function].traits.precomputed)?;
    let is_plain = pair.new.flaws <= pair.old.flaws && !pair.old.is_renumbered;
    let is_visible = Reach::new(sources, pair.file?, &pair.old).is_visible(function);
    (is_plain && is_visible && !edit.versions(&*pair.old, &*pair.new).any(is_hoisted)).then_some(function)
}
