//! Compares C and C++ by fingerprints if suitecut built them, and otherwise by text. Notes the edits that no test runs.

use std::rc::Rc;

use super::by_objects::Compiled;
use super::by_text::ByText;
use super::edited::EditedFile;
use super::includes::Includes;
use crate::Result;
use crate::select::{Context, FilePair, Numbering, Reach, Version};
use crate::source::diff::FileChange;

/// `files` are the changed C and C++ files of the version.
pub(crate) fn trace(context: &mut Context, version: &Version, files: &[(&FileChange, Numbering)]) -> Result<()> {
    let compiled = version.evidence::<Compiled>();
    if compiled.is_none() && files.is_empty() {
        return Ok(());
    }
    let includes = Includes::new(context.sources.store);
    let parsed: Vec<Option<EditedFile>>;
    let edited: Vec<Option<&EditedFile>> = match compiled {
        Some(compiled) => {
            compiled.select(context.sources, &includes, &mut context.impact)?;
            files.iter().map(|(file, _)| compiled.edited(file.path())).collect()
        }
        None => {
            parsed = files.iter().map(|(file, _)| EditedFile::of(file)).collect();
            let mut by_text = ByText::new(context, &includes)?;
            for ((file, _), edited) in files.iter().zip(&parsed) {
                by_text.file_changed(file, edited.as_ref())?;
            }
            parsed.iter().map(Option::as_ref).collect()
        }
    };

    let mut pairs = Vec::new();
    for (&(file, numbering), edited) in files.iter().zip(&edited) {
        pairs.extend(edited.map(|it| FilePair::parsed(file, numbering, Rc::clone(&it.old), Rc::clone(&it.new))));
    }
    context.count_new_words(&pairs);
    pairs.iter().zip(edited.into_iter().flatten()).try_for_each(|(pair, edited)| note_edits(context, pair, edited))
}

fn note_edits(context: &mut Context, pair: &FilePair, edited: &EditedFile) -> Result<()> {
    let sources = context.sources;
    for &edit in &edited.edits {
        match (edited.function(edit), pair.file) {
            (None, _) => context.note_definition(pair, edit)?,
            (Some(function), Some(file)) if sources.is_measured(file) && !pair.old[function].traits.precomputed => {
                let spans = Reach { outline: &pair.old, lines: sources.lines(file) }.edit(edit, &pair.new);
                context.note_edit(pair, edit, Some((file, spans)));
            }
            _ => {}
        }
    }
    Ok(())
}
