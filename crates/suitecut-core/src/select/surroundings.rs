//! Selects the tests that used a variable or an outside file which differs now.

use super::change::Change;
use super::context::Context;
use super::reason::{Origin, Reason, Step, location};
use crate::Result;
use crate::model::{FileId, Kind};
use crate::source::kinds::is_build_file;

pub(super) fn trace(change: &Change, context: &mut Context) -> Result<()> {
    for (id, name) in &change.variables {
        let why = Reason::new(Origin::SetUp, Step::OtherVariable(name.clone()));
        let point = &context.sources.store.points(Kind::Variable)?[*id as usize];
        match point.file {
            Some(file) => select_for_mention(file, point.line, &why, context)?,
            None => select_users(Kind::Variable, *id, &why, context)?,
        }
    }
    for (id, path) in &change.outside {
        select_users(Kind::Outside, *id, &Reason::new(Origin::SetUp, Step::OtherOutside(path.clone())), context)?;
    }
    // Either can decide which tests there are. What a file uses as it is loaded counts for all its tests, and so has it listed.
    let is_any_other = !change.variables.is_empty() || !change.outside.is_empty();
    context.impact.relist |= is_any_other && !context.lists_by_file();
    change.other_packages.iter().for_each(|why| context.impact.select_unwatched(Kind::Outside, why));
    Ok(())
}

fn select_users(kind: Kind, id: u32, why: &Reason, context: &mut Context) -> Result<()> {
    if context.sources.store.points(kind)?[id as usize].shared {
        context.impact.select_everything(why.and(Step::UsedOutside));
    }
    context.impact.select_paths(kind, [id], why.and(Step::Used));
    context.impact.select_unwatched(kind, why);
    Ok(())
}

fn select_for_mention(file: FileId, line: u32, why: &Reason, context: &mut Context) -> Result<()> {
    let path = context.sources.path(file);
    let why = why.and(Step::Mentioned(if line == 0 { path.into() } else { location(path, line, line) }));
    let is_unwatched = context.sources.languages.of(path).is_some_and(|it| it.hides_variables);
    if !context.sources.lines(file).within(line..=line).is_empty() {
        context.select_code_or_all(file, &vec![line..=line], &why)?;
    } else if is_build_file(path) || (!context.select_users(Kind::Opened, path, &why) && is_unwatched) {
        context.impact.select_everything(why.which(Step::AffectsAnyCode));
    } else if line > 0 {
        context.select_file(file, &why);
    }
    context.impact.relist_files.insert(path.to_owned());
    Ok(())
}
