//! Edits in a language whose modules are loaded anew for each file of tests.
//!
//! What ran while a module was loaded is in the profile of every test of that file. So an edit at the top level needs no
//! search for names: it selects the tests that ran any line of the module.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::steps::JavaScriptStep;
use crate::Result;
use crate::ecosystem::javascript::syntax::JAVASCRIPT;
use crate::model::{FileId, Kind, Point};
use crate::select::{Context, FilePair, Loaders, Reason, points_in};
use crate::source::diff::FileChange;
use crate::source::kinds::file_name;
use crate::syntax::edits::{Comparison, Edit};
use crate::syntax::{Outline, ROOT, Role, UnitId, pattern, words};

pub(crate) fn file_changed(context: &mut Context, pair: &FilePair) -> Result<()> {
    context.impact.relist_files.insert(pair.path.to_owned());
    let comparison = Comparison::new(&pair.old, &pair.new);
    let measured = pair.file.filter(|&file| context.sources.is_measured(file));
    let Some(file) = measured else {
        if pair.change.old.is_some() {
            context.select_unread(pair.path, &pair.why);
        }
        return select_importers(context, pair.path, &pair.why);
    };
    if pair.change.new.is_none() || pair.old.flaws > 0 || pair.new.flaws > 0 {
        context.select_file(file, &pair.why);
        return select_importers(context, pair.path, &pair.why);
    }

    // Even code that no test runs can keep its module from loading. An error of types shows in the modules that use it.
    let loaders = if are_types_checked(context, pair.path)? { Loaders::All } else { Loaders::One };
    context.impact.reload.push((file, loaders));

    let mut is_interface_changed = false;
    for &edit in &comparison.edits {
        let why = pair.describe(edit);
        let has_code = |unit: UnitId| !context.sources.lines(file).within(pair.old[unit].lines.clone()).is_empty();
        let unit = witness(&comparison, edit, has_code);
        if unit == ROOT {
            context.select_file(file, &why.and(JavaScriptStep::LoadsModule));
            is_interface_changed = true;
            continue;
        }
        let spans: Vec<RangeInclusive<u32>> = vec![pair.old[unit].lines.clone()];
        context.select_code_or_all(file, &spans, &why)?;
        context.note_edit(pair, edit, points_in(context.sources, file, &spans));
    }
    // TypeScript copies a constant enum into the modules that import it, and then loads nothing.
    let has_enum = |outline: &Outline| outline.within(ROOT).any(|unit| outline.has_token(unit, "enum"));
    if is_interface_changed && has_enum(&pair.old) {
        select_importers(context, pair.path, &pair.why)?;
    }
    Ok(())
}

/// Whether a source has types, and the tests may have loaded TypeScript's compiler.
fn are_types_checked(Context { sources, .. }: &Context, path: &str) -> Result<bool> {
    let has_types = path.rsplit('.').next().is_some_and(|extension| extension.contains("ts"));
    let is_compiler = |point: &Point| point.name.contains("/typescript/lib/");
    Ok(has_types && (!sources.knows_asked || sources.store.points(Kind::Outside)?.iter().any(is_compiler)))
}

/// Selects the tests for an added or deleted file that no import names: a mock, or a match of a glob import.
pub(crate) fn entry_changed(context: &mut Context, change: &FileChange) -> Result<()> {
    static GLOB: LazyLock<Regex> = LazyLock::new(|| pattern(r"import\.meta\s*\.glob|\bimport\(\s*`"));
    let why = Reason::of(change);
    if change.old.is_none() && change.path().split('/').any(|folder| folder == "__mocks__") {
        context.impact.select_everything(why.and(JavaScriptStep::MayMockPackage));
    }
    // Vite looks for those files once, for the first file of tests that loads the module.
    select_matching_modules(context, "import", &GLOB, &why.and(JavaScriptStep::LoadsGlob))
}

/// Selects the tests that load a module whose text has `word` and matches `spelling`.
pub(super) fn select_matching_modules(context: &mut Context, word: &str, spelling: &Regex, why: &Reason) -> Result<()> {
    let sources = context.sources;
    for &file in sources.index()?.naming(word) {
        let path = sources.path(file);
        if JAVASCRIPT.owns(path) && sources.store.source(file)?.is_some_and(|it| spelling.is_match(&it)) {
            context.select_file(file, why);
            // A config is read, and has no lines.
            context.select_users(Kind::Opened, path, why);
        }
    }
    Ok(())
}

/// The smallest old unit of which a test must run some line in order to see an edit.
fn witness(comparison: &Comparison, edit: Edit, has_code: impl Fn(UnitId) -> bool) -> UnitId {
    let old = comparison.old;
    let first = match edit {
        _ if !binds_alike(comparison, edit) => scope(old, edit.parent(old), may_hoist(comparison, edit)),
        Edit::Changed { old: was, .. } | Edit::Deleted(was) => was,
        Edit::Inserted { parent, index, .. } => {
            // Control that gets here has run the statement before, and goes on to the next.
            let (before, after) = old[parent].children.split_at(index);
            let mut neighbours = after.first().into_iter().chain(before.last()).copied();
            neighbours.find(|&unit| old[unit].role() != Role::Hoisted).unwrap_or(parent)
        }
    };
    old.outward(first).find(|&unit| has_code(unit)).unwrap_or(ROOT)
}

/// Whether the rest of the scope means what it did, so that only running this statement shows the edit.
fn binds_alike(comparison: &Comparison, edit: Edit) -> bool {
    let Comparison { old, new, edits, .. } = comparison;
    let block = edit.parent(old);
    let in_block = || edits.iter().filter(|other| other.parent(old) == block);
    let names_before = in_block().filter_map(|it| it.old()).flat_map(|unit| &old[unit].traits.names);
    let names_after = in_block().filter_map(|it| it.now()).flat_map(|unit| &new[unit].traits.names);
    let declares = edit.versions(old, new).any(|(outline, unit)| outline[unit].role() == Role::Declaration);
    // At the top level a declaration may also be an export.
    !may_hoist(comparison, edit) && (!declares || (block != ROOT && names_before.eq(names_after)))
}

fn may_hoist(Comparison { old, new, .. }: &Comparison, edit: Edit) -> bool {
    edit.versions(old, new).any(|(outline, unit)| outline[unit].role() == Role::Hoisted)
}

/// The block in which a name holds. A `var` holds in its whole function, which lies within one top-level statement.
fn scope(old: &Outline, block: UnitId, may_hoist: bool) -> UnitId {
    if may_hoist { old.outward(block).find(|&unit| old[unit].parent == ROOT).unwrap_or(ROOT) } else { block }
}

/// Selects the tests that load a module which may import this path. That finds what no load shows: types, constants
/// that the compiler copies, and a new file that takes the place of another.
fn select_importers(context: &mut Context, path: &str, why: &Reason) -> Result<()> {
    let why = why.and(JavaScriptStep::LoadsImporter);
    let mut waiting = vec![path];
    let mut seen: HashSet<FileId> = HashSet::new();
    while let Some(path) = waiting.pop() {
        let index = context.sources.index()?;
        let names = import_words(path);
        let Some((last, others)) = names.split_last() else { continue };
        for &file in index.naming(last) {
            let importer = context.sources.path(file);
            let has_all = others.iter().all(|word| index.naming(word).contains(&file));
            if !has_all || !JAVASCRIPT.owns(importer) || !seen.insert(file) {
                continue;
            }
            if context.sources.is_measured(file) {
                context.select_file(file, &why);
            } else {
                waiting.push(importer);
            }
        }
    }
    Ok(())
}

/// The words that an import of this path spells. `lib/index.ts` is imported as `lib`.
fn import_words(path: &str) -> Vec<&str> {
    let name = file_name(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem).trim_end_matches(".d");
    let folder = path.rsplit('/').nth(1).filter(|_| stem == "index");
    words(folder.unwrap_or(stem).as_bytes()).collect()
}
