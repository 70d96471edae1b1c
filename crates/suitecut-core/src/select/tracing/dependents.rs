//! Widens a change to its whole file, and to the files that include or import that one.

use super::names::{Use, first_clause};
use super::state::Tracing;
use super::test_names::is_test_file;
use crate::Result;
use crate::model::FileId;
use crate::syntax::{Language, Linking, Outline, ROOT, Role, UnitId, is_header, language_of, linking_of, words};

impl Tracing<'_> {
    /// Selects the tests that run any of a file, or that use data which it defines.
    pub(super) fn select_whole(&mut self, file: FileId, why: &str) -> Result<()> {
        self.select_file(file, why);
        let Some(outline) = self.sources.outline(file)? else { return Ok(()) };
        let source = self.stored(file, &outline);
        if self.may_run_unseen(file) && (source.is_module() || outline.functions().next().is_some()) {
            self.select_unmeasured(source.path, why)?;
        }
        if source.is_module() || self.is_left_to_config(source) {
            return Ok(());
        }
        // In C, only variables can be seen from files that do not include this one.
        let is_compiled_apart = outline.language.linking() == Linking::Includes;
        for unit in outline.definitions(ROOT) {
            let traits = &outline[unit].traits;
            if (traits.role == Role::Item && !(is_compiled_apart && traits.private))
                || (traits.precomputed && !is_compiled_apart)
            {
                self.names_changed(source, unit, Use::Any, why);
            }
        }
        Ok(())
    }

    /// Selects the whole of a file, and of each file that includes or imports it, directly or not.
    pub(super) fn select_dependents(&mut self, file: FileId, why: &str) -> Result<()> {
        let mut pending = vec![(file, why.to_owned())];
        while let Some((next, reason)) = pending.pop().filter(|_| self.impact.everything.is_empty()) {
            if !self.seen_files.insert(next) {
                continue;
            }
            self.select_whole(next, &reason)?;
            let path = self.sources.path(next);
            self.impact.relist |= linking_of(path) == Some(Linking::Imports);
            let Some(dependents) = self.dependents(next)? else {
                if self.sources.is_measured(next) || !self.select_mapped(path, &reason) {
                    self.impact.select_everything(format!("{reason}, and any test may depend on {path}"));
                }
                continue;
            };
            for dependent in dependents {
                let reason =
                    format!("{}, and {} depends on that file", first_clause(why), self.sources.path(dependent));
                pending.push((dependent, reason));
            }
        }
        Ok(())
    }

    /// `None` if the file takes effect in a way that the sources do not show.
    fn dependents(&mut self, file: FileId) -> Result<Option<Vec<FileId>>> {
        let path = self.sources.path(file);
        let module = language_of(path).filter(|language| language.linking() == Linking::Imports);
        let mut found = match module {
            None if linking_of(path) == Some(Linking::Program) => return Ok(None),
            Some(_) if !self.sources.is_measured(file) && !self.may_run_unseen(file) => return Ok(Some(Vec::new())),
            Some(language) if language.is_loaded_by_runner(path) => return Ok(None),
            Some(language) => self.importers(file, language)?,
            _ => self.sources.index()?.includers(path).collect(),
        };
        found.sort_by_key(|&file| self.sources.path(file));
        // The compiler's `-include`, or a search for plug-ins.
        let needs_a_user = is_header(path) || (module.is_some() && !is_test_file(path));
        Ok((!found.is_empty() || !needs_a_user).then_some(found))
    }

    /// The files that name a module in an import or in a string, and those inside it if it is a package.
    fn importers(&mut self, module: FileId, language: &dyn Language) -> Result<Vec<FileId>> {
        let path = self.sources.path(module);
        let sources = self.sources;
        let is_kin = |path: &str| language_of(path).is_some_and(|it| it.family() == language.family());
        let mut found = Vec::new();
        if let Some(package) = language.package(path) {
            let files = (0..).map(FileId).zip(sources.store.files());
            found.extend(files.filter(|(_, it)| it.path.starts_with(package) && is_kin(&it.path)).map(|it| it.0));
        }
        let name = language.module_name(path);
        for &file in sources.index()?.naming(name).iter().filter(|&&file| is_kin(sources.path(file))) {
            let Some(outline) = sources.outline(file)? else { continue };
            if self.mentions(file, &outline).units(name).any(|unit| may_import(&outline, unit, name)) {
                found.push(file);
            }
        }
        found.retain(|&file| file != module);
        Ok(found)
    }
}

fn may_import(outline: &Outline, unit: UnitId, module: &str) -> bool {
    let is_quoted = |text: &[u8]| text.ends_with(b"\"") || text.ends_with(b"'");
    let names_it = |text| words(text).any(|word| word == module);
    outline.has_token(unit, "import") || outline.texts(unit).any(|text| is_quoted(text) && names_it(text))
}
