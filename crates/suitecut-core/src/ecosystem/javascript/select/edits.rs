//! Edits in a language whose modules are loaded anew for each file of tests.
//!
//! What ran while a module was loaded is in the profile of every test of that file. So an edit to such code selects the
//! tests that ran any line of the module, unless it only declares `names` or is one of the `registrations` of tests.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::erasure::without_types;
use super::registrations::{is_registration, test_around};
use super::script::Script;
use super::search::Search;
use super::steps::JavaScriptStep;
use crate::Result;
use crate::ecosystem::javascript::syntax::JAVASCRIPT;
use crate::model::{FileId, Kind, Point};
use crate::select::{Context, Edited, FilePair, Loaders, Reason};
use crate::source::diff::FileChange;
use crate::source::kinds::file_name;
use crate::syntax::edits::{Comparison, Edit};
use crate::syntax::{Outline, ROOT, Role, UnitId, pattern, words};

pub(crate) fn files_changed(context: &mut Context, edited: &[Edited]) -> Result<()> {
    let pairs = context.parse(edited);
    let mut search = Search::new(context);
    for pair in pairs {
        let is_checked = has_types(pair.path) && may_load_compiler(search.context)?;
        if has_types(pair.path) && !is_checked {
            let [old, new] = pair.change.texts().map(|text| Rc::new(Outline::new(&JAVASCRIPT, &without_types(text))));
            // Without its types a text may be one that the grammar does not take.
            if old.flaws + new.flaws == 0 {
                search.file_changed(&FilePair::parsed(pair.change, pair.numbering, old, new), false)?;
                continue;
            }
        }
        search.file_changed(&pair, is_checked)?;
    }
    search.follow_names()
}

impl Search<'_, '_> {
    /// `is_checked` says that its types can fail a test.
    fn file_changed(&mut self, pair: &FilePair, is_checked: bool) -> Result<()> {
        let comparison = Comparison::new(&pair.old, &pair.new);
        let is_edited = pair.change.old.is_some() && pair.change.new.is_some();
        if is_edited && !is_checked && comparison.edits.is_empty() && pair.new.flaws == 0 {
            return Ok(());
        } else if pair.change.new.is_some() || !self.context.sources.tests_in(pair.path).is_empty() {
            self.context.impact.relist_files.insert(pair.path.to_owned());
        }
        let Some(file) = pair.file.filter(|&file| self.context.sources.is_measured(file)) else {
            if pair.change.old.is_some() {
                self.context.select_unread(pair.path, &pair.why);
            }
            // Only types act without being loaded, and whatever else read the file was seen to.
            let may_act = !is_edited || has_types(pair.path) || may_load_compiler(self.context)?;
            return if may_act { select_importers(self.context, pair.path, &pair.why) } else { Ok(()) };
        };
        if !is_edited || pair.old.flaws > 0 || pair.new.flaws > 0 {
            self.select_loaders(file, &pair.why)?;
            return select_importers(self.context, pair.path, &pair.why);
        }
        // Even code that no test runs can keep its module from loading. An error of types shows in the modules that use it.
        self.context.impact.reload.push((file, if is_checked { Loaders::All } else { Loaders::One }));

        let [old, new] = [&pair.old, &pair.new].map(|outline| Script { outline: Rc::clone(outline) });
        for &edit in &comparison.edits {
            self.edited(file, pair, &comparison, [&old, &new], edit)?;
        }
        let is_at_top = |edit: &Edit| edit.parent(&pair.old) == ROOT;
        if comparison.edits.iter().any(is_at_top) {
            self.gone.extend(old.exports().difference(&new.exports()).map(|&name| name.into()));
            self.links_edited(file, [&old, &new], &pair.why)?;
            // TypeScript copies a constant enum into the modules that import it, and then loads nothing.
            let is_enum =
                |edit: &Edit| edit.versions(&pair.old, &pair.new).any(|(it, unit)| it.has_token(unit, "enum"));
            if is_checked || comparison.edits.iter().any(is_enum) {
                select_importers(self.context, pair.path, &pair.why)?;
            }
        }
        Ok(())
    }

    fn edited(
        &mut self,
        file: FileId,
        pair: &FilePair,
        comparison: &Comparison,
        [old, new]: [&Script; 2],
        edit: Edit,
    ) -> Result<()> {
        let why = pair.describe(edit);
        let parent = edit.parent(&pair.old);
        let is_of_tests = !self.context.sources.tests_in(pair.path).is_empty();
        for (script, unit) in edit.versions(old, new) {
            let is_mock = |unit| {
                script.tokens(unit).windows(3).any(|it| matches!(it, ["vi", ".", "mock" | "unmock" | "hoisted"]))
            };
            if script.outline.within(unit).chain(script.outline.around(unit)).any(is_mock) {
                self.select_loaders(file, &why.and(JavaScriptStep::Hoisted))?;
            }
            let test = test_around(script, unit).or(is_registration(script, unit).then_some(unit));
            match test.filter(|_| is_of_tests) {
                Some(test) if self.may_leak(script, unit, test)? => {
                    let siblings = &pair.old[parent].children;
                    let next = match edit {
                        Edit::Inserted { index, .. } => {
                            siblings.get(index).copied().unwrap_or(pair.old.within(parent).end)
                        }
                        Edit::Changed { old, .. } | Edit::Deleted(old) => pair.old.within(old).end,
                    };
                    self.select_later(file, old, test_around(old, parent).unwrap_or(parent), next, &why)?;
                }
                None if parent != ROOT => self.follow_writes(file, script, unit, &why)?,
                _ => {}
            }
        }

        let is_outside_tests = is_of_tests && test_around(old, parent).is_none();
        if is_outside_tests && edit.versions(old, new).all(|(script, unit)| is_registration(script, unit)) {
            let mut is_known = true;
            for (script, unit) in edit.versions(old, new) {
                is_known &= self.select_registered(file, script, unit, std::ptr::eq(script, old), &why)?;
            }
            if is_known {
                return Ok(());
            }
        } else if parent == ROOT {
            let mut declarations = edit.versions(old, new).filter(|(script, unit)| script.link(*unit).is_none());
            declarations.try_for_each(|(script, unit)| self.redeclared(file, script, unit, &why))?;
            return self.context.note_definition(pair, edit);
        }

        let has_code = |unit: UnitId| !self.context.sources.lines(file).within(pair.old[unit].lines.clone()).is_empty();
        let unit = witness(comparison, edit, has_code);
        self.select_statement(file, old, unit, &why)?;
        if unit != ROOT {
            self.context.note_edit(pair, edit, Some((file, vec![old.telling_lines(unit)])));
        }
        Ok(())
    }

    /// A module's imports and exports are compared as a whole.
    fn links_edited(&mut self, file: FileId, scripts: [&Script; 2], why: &Reason) -> Result<()> {
        let [(old_sources, before), (new_sources, after)] = scripts.map(|script| {
            let (mut sources, mut names) = (Vec::new(), BTreeSet::new());
            for &unit in &script.outline[ROOT].children {
                let Some((source, listed)) = script.link(unit) else { continue };
                let source = source.map(|it| it.trim_matches(['"', '\'']));
                sources.extend(source.filter(|it| !sources.contains(it)));
                names.extend(listed.into_iter().map(|names| (script.outline.has_token(unit, "import"), source, names)));
            }
            (sources, names)
        });
        if old_sources != new_sources {
            return self.select_loaders(file, why);
        }
        before
            .symmetric_difference(&after)
            .try_for_each(|&(is_import, _, (_, alias))| self.relinked(file, is_import, alias, why))
    }
}

fn has_types(path: &str) -> bool {
    path.rsplit('.').next().is_some_and(|extension| extension.contains("ts"))
}

/// Whether the tests may have loaded TypeScript's compiler.
fn may_load_compiler(Context { sources, .. }: &Context) -> Result<bool> {
    let is_compiler = |point: &Point| point.name.contains("/typescript/lib/");
    Ok(!sources.knows_asked || sources.store.points(Kind::Outside)?.iter().any(is_compiler))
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

/// The block in which a name holds. A `var` holds in its whole function, or else counts with its top-level statement.
fn scope(old: &Outline, block: UnitId, may_hoist: bool) -> UnitId {
    let is_limit = |&unit: &UnitId| old[unit].traits.scope || old[unit].parent == ROOT;
    if may_hoist { old.outward(block).find(is_limit).unwrap_or(ROOT) } else { block }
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
