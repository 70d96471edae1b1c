//! What one edit in a source file calls for.

use super::names::Use;
use super::state::{Source, Tracing};
use super::test_names::{has_test_name, is_test, is_test_file, may_define_tests};
use crate::Result;
use crate::select::impact::points_in;
use crate::syntax::edits::Edit;
use crate::syntax::{Outline, ROOT, Role, Spread, UnitId, is_header, words};

impl Tracing<'_> {
    /// Returns the line points that show whether a test runs the edited code, unless it is no code that runs.
    pub(super) fn edited(&mut self, old: Source, new: Source, edit: Edit) -> Result<Option<Vec<u32>>> {
        let why = match edit {
            Edit::Deleted(unit) => format!("{} changed", location(old, unit)),
            Edit::Changed { new: unit, .. } | Edit::Inserted { new: unit, .. } => {
                format!("{} changed", location(new, unit))
            }
        };
        let versions = [(old, edit.old()), (new, edit.now())].into_iter().filter_map(|(it, unit)| Some((it, unit?)));
        let parent = match edit {
            Edit::Changed { old: unit, .. } | Edit::Deleted(unit) => old.outline[unit].parent,
            Edit::Inserted { parent, .. } => parent,
        };
        let function = std::iter::once(parent)
            .chain(old.outline.around(parent))
            .find(|&it| old.outline[it].role() == Role::Function);
        if versions.clone().all(|(source, unit)| source.outline[unit].role() == Role::Docstring) {
            self.docstring_edited(old, parent, function, &why)?;
            return Ok(None);
        }
        if let Some(function) = function {
            for (source, unit) in versions {
                self.hoisted_edited(source, unit, &why)?;
            }
            return self.code_edited(old, new, edit, function, &why);
        }
        self.impact.relist |= versions.clone().any(|(source, unit)| may_define_tests(source.outline, unit));
        let is_paired = matches!(edit, Edit::Changed { .. });
        for (source, unit) in versions {
            self.redefined(source, unit, is_paired, &why)?;
        }
        self.member_edited(old, new, edit, parent, &why)?;
        self.function_witnesses(old, new, edit)
    }

    fn code_edited(
        &mut self,
        old: Source,
        new: Source,
        edit: Edit,
        function: UnitId,
        why: &str,
    ) -> Result<Option<Vec<u32>>> {
        let Some(file) = old.file else { return Ok(None) };
        let reach = self.reach(file, old.outline);
        let spans = match edit {
            Edit::Changed { old, .. } | Edit::Deleted(old) => reach.unit(old),
            Edit::Inserted { parent, index, new: unit } => reach.insertion(parent, index, new.outline[unit].role()),
        };
        self.select_code(file, &spans, why)?;
        if self.is_unseen(file, old.outline, function) {
            self.select_code(file, &vec![reach.body(function)], why)?;
            self.names_changed(old, function, Use::Any, why);
        }
        let is_evaluated = old.outline[function].traits.precomputed || !self.sources.is_measured(file);
        Ok((!is_evaluated).then(|| points_in(self.sources, file, &spans)))
    }

    /// A macro that is defined inside a function holds outside it too.
    pub(super) fn hoisted_edited(&mut self, source: Source, unit: UnitId, why: &str) -> Result<()> {
        for hoisted in source.outline.within(unit).filter(|&it| source.outline[it].role() == Role::Hoisted) {
            self.names_changed(source, hoisted, Use::Any, why);
            self.spread(source, source.outline[hoisted].traits.spread, why)?;
        }
        Ok(())
    }

    /// A docstring is a value of what it documents, and may hold doctests.
    fn docstring_edited(&mut self, old: Source, parent: UnitId, function: Option<UnitId>, why: &str) -> Result<()> {
        let Some(file) = old.file else { return Ok(()) };
        self.impact.select_tests(self.tests_in(old.path).filter(|_| !is_test_file(old.path)), why.to_owned());
        match function {
            Some(function) if old.outline[parent].parent == function => self.redefined(old, function, true, why),
            Some(_) => self.select_code(file, &self.reach(file, old.outline).unit(old.outline[parent].parent), why),
            None if parent == ROOT => {
                self.select_file(file, why);
                self.module_changed(old, why);
                self.name_changed(old.name("__doc__", Use::Any, true), why);
                Ok(())
            }
            None => self.redefined(old, parent, true, why),
        }
    }

    /// A definition, and all inside it, that is new, gone or has another head. `is_paired` means the last.
    pub(super) fn redefined(&mut self, source: Source, unit: UnitId, is_paired: bool, why: &str) -> Result<()> {
        let outline = source.outline;
        let is_module = source.is_module();
        // Nothing imports a new file but through an edit of its own, or through a search that `source_added` covers.
        let is_new_module = is_module && source.file.is_none();
        let is_gone = source.measured && !is_paired;
        for inner in outline.definitions(unit).filter(|_| !is_new_module) {
            let traits = &outline[inner].traits;
            let is_test = is_module
                && traits.role == Role::Function
                && is_test_file(source.path)
                && has_test_name(outline, inner);
            let is_magic = traits.names.iter().any(|name| name.starts_with("__")) && outline[inner].parent == ROOT;
            if !is_test {
                self.names_changed(source, inner, if is_gone { Use::Gone } else { Use::Any }, why);
            }
            self.spread(source, traits.spread, why)?;
            if is_module && (is_magic || outline.language.is_loaded_by_runner(source.path)) {
                self.spread(source, Spread::Dependents, why)?;
            } else if is_module && !is_test && is_test_file(source.path) {
                // pytest looks for names such as `pytestmark` and `setup_method` by itself.
                self.spread(source, Spread::File, why)?;
            } else if is_module && !is_test && outline[inner].parent == ROOT {
                self.module_changed(source, why);
            }
            self.select_definition(source, inner, why)?;
            if traits.role == Role::Function {
                self.hoisted_edited(source, inner, why)?;
            }
        }
        Ok(())
    }

    /// Selects the tests that run a definition itself.
    pub(super) fn select_definition(&mut self, source: Source, unit: UnitId, why: &str) -> Result<()> {
        let (Some(file), true) = (source.file, source.measured) else { return Ok(()) };
        match source.outline[unit].role() {
            Role::Function => {
                // A test that was skipped ran none of its lines.
                let tests = self.tests_in(source.path).filter(|&test| {
                    let name = &self.sources.store.test(test).name[source.path.len()..];
                    words(name.as_bytes()).any(|word| source.outline[unit].traits.names == [word])
                });
                self.impact.select_tests(tests, why.to_owned());
                self.select_code(file, &vec![self.reach(file, source.outline).body(unit)], why)
            }
            Role::Item if !source.is_module() => self.select_code(file, &vec![source.outline[unit].lines.clone()], why),
            _ => Ok(()),
        }
    }

    /// A new, lost or changed member changes its class, whose objects are used by code that does not name the member.
    fn member_edited(&mut self, old: Source, new: Source, edit: Edit, parent: UnitId, why: &str) -> Result<()> {
        let Some(class) = class_of(old.outline, parent) else { return Ok(()) };
        if old.is_module() {
            let (outline, unit) = edit.now().map_or((old.outline, edit.old().unwrap_or(ROOT)), |it| (new.outline, it));
            let is_method = outline[unit].role() == Role::Function;
            let is_plain = is_method && !outline[unit].traits.names.iter().any(|name| name.starts_with("__"));
            let is_test = is_test_file(old.path) && has_test_name(outline, unit);
            if is_plain && (is_test || matches!(edit, Edit::Changed { .. })) {
                return Ok(());
            }
            self.spread(old, if is_method { Spread::File } else { Spread::Dependents }, why)?;
        }
        self.class_changed(old, class, why)
    }

    pub(super) fn class_changed(&mut self, source: Source, class: UnitId, why: &str) -> Result<()> {
        self.names_changed(source, class, Use::Any, why);
        let mut functions = source.outline.definitions(class).filter(|&it| source.outline[it].role() == Role::Function);
        functions.try_for_each(|function| self.select_definition(source, function, why))?;
        match class_of(source.outline, source.outline[class].parent) {
            Some(outer) => self.class_changed(source, outer, why),
            None => Ok(()),
        }
    }

    /// Code that holds a Python module itself can get at any name in it.
    pub(super) fn module_changed(&mut self, source: Source, why: &str) {
        self.name_changed(source.name(source.outline.language.module_name(source.path), Use::Bare, false), why);
        source
            .outline
            .language
            .reflection()
            .iter()
            .for_each(|word| self.name_changed(source.name(word, Use::Any, true), why));
    }

    pub(super) fn spread(&mut self, source: Source, spread: Spread, why: &str) -> Result<()> {
        match (spread, source.file) {
            (Spread::Names, _) => {}
            (Spread::Everything, _) if self.is_left_to_config(source) => {}
            (Spread::Everything, _) => self.impact.select_everything(format!("{why}, which can affect any code")),
            (Spread::File, Some(file)) if !is_header(source.path) => self.select_whole(file, why)?,
            (_, Some(file)) => self.select_dependents(file, why)?,
            (_, None) => {}
        }
        Ok(())
    }

    /// Whether the config speaks for a file, and no coverage says otherwise.
    pub(super) fn is_left_to_config(&self, source: Source) -> bool {
        !source.file.is_some_and(|file| self.sources.is_measured(file)) && self.rules.tests_of(source.path).is_some()
    }

    /// An edited function is tested if a test ran it, and a new one counts as tested if anything names it.
    fn function_witnesses(&self, old: Source, new: Source, edit: Edit) -> Result<Option<Vec<u32>>> {
        if let (Some(unit), Some(file)) = (edit.old(), old.file) {
            let is_function = old.outline[unit].role() == Role::Function && self.sources.is_measured(file);
            return Ok(
                is_function.then(|| points_in(self.sources, file, &vec![self.reach(file, old.outline).body(unit)]))
            );
        }
        let Some(unit) = edit.now().filter(|&unit| new.outline[unit].role() == Role::Function) else { return Ok(None) };
        let outline = new.outline;
        let names = &new.outline[unit].traits.names;
        let index = self.sources.index()?;
        let is_named = names.iter().any(|name| !index.naming(name).is_empty() || self.new_words.get(name) > Some(&1));
        Ok((!is_named && !is_test(outline, unit)).then(Vec::new))
    }
}

/// `path:line`, or `path:first-last` for a unit that has no parts.
fn location(source: Source, unit: UnitId) -> String {
    let unit = &source.outline[unit];
    let path = source.path;
    match (*unit.lines.start(), unit.head_end) {
        (first, last) if first < last => format!("{path}:{first}-{last}"),
        (first, _) => format!("{path}:{first}"),
    }
}

/// The class, trait or trait implementation that `group` is or lies in.
pub(super) fn class_of(outline: &Outline, group: UnitId) -> Option<UnitId> {
    let is_class = |&it: &UnitId| outline[it].role() == Role::Group && !outline[it].traits.names.is_empty();
    std::iter::once(group).chain(outline.around(group)).find(is_class)
}
