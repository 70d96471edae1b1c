//! Widens a change to its whole module and those that import it, and finds out whether importing it can fail.

use std::collections::{HashSet, VecDeque};

use super::effects::has_decorator;
use super::imports::{Import, module_name};
use super::module::{Form, Mention, Module};
use super::modules::Age;
use super::reflection::{IMPORTERS, is_operation, may_import};
use super::steps::PythonStep;
use super::test_index::is_conftest;
use super::tracer::{Tracer, Visit};
use crate::Result;
use crate::model::FileId;
use crate::select::{Reason, Step};
use crate::syntax::{ROOT, UnitId};

impl Tracer<'_, '_> {
    /// Like `widen`, also for a `conftest.py` that is new.
    pub(super) fn select_importers(&mut self, module: &Module, why: &Reason) {
        if is_conftest(&module.path) {
            self.select_folder(&module.path, why);
        }
        self.widen(module.file, why);
    }

    fn select_folder(&mut self, conftest: &str, why: &Reason) {
        let tests = self.sources.tests_under(conftest.trim_end_matches("conftest.py"));
        self.context.impact.select_tests(tests, why.clone());
        self.context.impact.relist = true;
    }

    /// The doctests of a module see all of its variables.
    pub(super) fn select_doctests(&mut self, path: &str, why: &Reason) {
        if !self.tests.is_test_module(path) {
            self.context.impact.select_tests(self.sources.tests_in(path).iter().copied(), why.clone());
        }
        if self.tests.has_doctests {
            self.context.impact.relist_files.insert(path.to_owned());
        }
    }

    /// Selects the tests that run any of a module, and widens to the modules that import it.
    pub(super) fn select_dependents(&mut self, file: FileId, why: &Reason) -> Result<()> {
        let Some(module) = self.modules.stored(file)? else { return Ok(()) };
        let path = &*module.path;
        if self.skip_if_not_imported(&module, why) {
            return Ok(());
        }
        self.context.select_file(file, why);
        let is_test_module = self.tests.is_test_module(path);
        if is_test_module {
            self.context.impact.relist_files.insert(path.to_owned());
        } else if is_conftest(path) {
            self.select_folder(path, why);
        } else {
            // A class may only have methods that it inherits, and reach a test through a cache.
            for class in module.outline.definitions(ROOT).filter(|&unit| module.is_class(unit)) {
                module.bound(class).into_iter().for_each(|name| _ = self.select_class_users(name, why));
            }
        }
        let has_hooks = module.defined().iter().any(|name| name.starts_with("pytest_"));
        let has_fixtures = module.outline.functions().any(|function| has_decorator(&module, function, "fixture"));
        let is_plugin = !is_test_module && (has_hooks || (has_fixtures && !is_conftest(path)));
        let is_found = self.widen_to_importers(&module, why)?;
        let is_shared = self.sources.is_any_shared(self.sources.lines(file).all())?;
        let may_be_shared = is_shared || !(self.context.trust.complete)(path);
        if is_plugin || (may_be_shared && !is_found && !is_test_module && !is_conftest(path)) {
            self.context.impact.select_everything(why.and(Step::AnyTestMayDepend(path.into())));
        }
        Ok(())
    }

    /// Says whether the sources show any way in which a module is imported.
    fn widen_to_importers(&mut self, module: &Module, why: &Reason) -> Result<bool> {
        let path = &*module.path;
        let name = module_name(path);
        let mut is_found = false;
        for inner in self.modules.inside(path) {
            self.widen(Some(inner), &why.and(PythonStep::InPackage(self.sources.path(inner).into())));
            is_found = true;
        }
        let is_collected = self.tests.is_test_module(path) || is_conftest(path);
        let folder = path.trim_end_matches("/__init__.py").rsplit_once('/').map_or("", |it| it.0);
        let (packages, sees_reads) = (self.aliases(&format!("{folder}/__init__.py"))?, self.sees_reads());
        for other in self.modules.near(path)?.iter().filter(|other| other.path != path) {
            let imports = other.imports.iter().filter(|import| self.may_run(other, import, path));
            let mut units: Vec<UnitId> = imports.map(|import| import.unit).collect();
            is_found |= !units.is_empty() && other.file.is_some_and(|file| self.sources.is_measured(file));
            // It is an attribute of its package once anything has imported it. An import by a string is mostly seen.
            let is_named = |it: &&Mention| match (it.form, other.near(**it, -2)) {
                (Form::Variable, _) | (_, "self") => false,
                (Form::Attribute, receiver) => matches!(receiver, ")" | "]") || packages.contains(receiver),
                (Form::Text, _) => !sees_reads,
            };
            let named = other.mentions(name).iter().filter(is_named);
            units.extend(named.filter(|it| !it.in_annotation).map(|mention| mention.unit));
            units.into_iter().try_for_each(|unit| self.imported_at(other, unit, path, why))?;
        }
        is_found |= self.select_by_name(path, None, why);
        let guesses = !is_collected && !sees_reads;
        for word in IMPORTERS.split(' ').filter(|_| guesses) {
            for other in self.modules.naming(word)? {
                let calls = other.mentions(word).iter().filter(|&&it| is_operation(&other, it, word));
                for call in calls.filter(|&&call| may_import(&other, call, name)) {
                    self.imported_at(&other, call.unit, path, why)?;
                }
            }
        }
        self.context.impact.select_tests(self.tests.doctests_with(name).iter().copied(), why.clone());
        Ok(is_found)
    }

    /// `import html` means Python's own module, and not one of that name within a package.
    fn may_run(&self, importer: &Module, import: &Import, path: &str) -> bool {
        match self.standard.as_ref().is_some_and(|standard| standard.contains(import.library())) {
            true => self.modules.likely_run_by(importer, import).contains(&path),
            false => self.modules.run_by(importer, import).contains(&path),
        }
    }

    fn imported_at(&mut self, importer: &Module, unit: UnitId, path: &str, why: &Reason) -> Result<()> {
        let why = why.and(PythonStep::ImportsModule(importer.location(unit), path.into()));
        if self.skip_if_not_imported(importer, &why) {
            return Ok(());
        } else if importer.outline.function_around(unit).is_some() {
            return self.select_statement(importer, unit, &why);
        } else if !self.is_never_run(importer, importer.outline[unit].parent)? {
            self.widen(importer.file, &why);
        }
        Ok(())
    }

    /// Importing a module may now fail. Listing a test file that imports it shows whether it does.
    pub(super) fn check_import(&mut self, module: &Module, why: &Reason) -> Result<()> {
        if !self.is_first(Visit::CheckImport(module.path.clone())) {
            return Ok(());
        }
        let witness = if self.can_list { self.test_file_that_imports(&module.path)? } else { None };
        let Some(witness) = witness else {
            self.select_importers(module, &why.and(PythonStep::ImportMayFail(module.path.clone())));
            return Ok(());
        };
        // A test may import it anew, in a process of its own.
        if let Some(stored) = self.modules.at(&module.path, Age::Stored)?.filter(|_| witness != module.path) {
            let lines = stored.file.map_or(&[][..], |file| self.sources.lines(file).all());
            let first = lines.first().filter(|_| !stored.outline[ROOT].children.is_empty());
            self.context.impact.select_lines(first.map(|point| point.1), why.and(PythonStep::TestImportsIt));
        }
        self.context.impact.relist_files.insert(witness);
        Ok(())
    }

    /// A file with tests that cannot be collected, as things are now, without importing this one.
    fn test_file_that_imports(&self, path: &str) -> Result<Option<String>> {
        let mut seen = HashSet::from([path.to_owned()]);
        let mut pending = VecDeque::from([path.to_owned()]);
        while let Some(path) = pending.pop_front() {
            if self.tests.is_test_module(&path) && !self.sources.tests_in(&path).is_empty() {
                return Ok(Some(path));
            } else if is_conftest(&path) {
                let mut files = self.sources.test_files_under(path.trim_end_matches("conftest.py"));
                return Ok(files.find(|file| self.is_present(file)).map(str::to_owned));
            }
            for stored in self.modules.near(&path)?.iter() {
                let Some(other) = self.modules.at(&stored.path, Age::Now)? else { continue };
                let mut imports = other.imports.iter().filter(|import| other.outline[import.unit].parent == ROOT);
                let is_sure = |import| self.modules.surely_runs(&other, import, &path);
                if imports.any(is_sure) && !may_skip(&other) && seen.insert(other.path.clone()) {
                    pending.push_back(other.path.clone());
                }
            }
        }
        Ok(None)
    }

    fn is_present(&self, path: &str) -> bool {
        self.modules.at(path, Age::Now).is_ok_and(|module| module.is_some())
    }

    /// Whether a name that a module imports, or did, is a fixture where it is defined.
    pub(super) fn is_imported_fixture(&self, path: &str, word: &str) -> Result<bool> {
        for age in [Age::Stored, Age::Now] {
            let Some(module) = self.modules.at(path, age)? else { continue };
            let name = match module.origin(word) {
                // A plugin's fixtures are imported as well, and then only named as parameters.
                Some(_) if self.modules.is_foreign(&module, word) && module.has_parameter(word) => return Ok(true),
                Some(import) => import.name.as_deref(),
                None => module.origin("*").map(|_| word),
            };
            let Some(name) = name else { continue };
            for other in self.modules.naming(name)?.iter().chain(self.modules.changed()) {
                let mut functions = other.outline.functions().filter(|&it| other.outline[it].traits.names == [name]);
                if functions.any(|function| has_decorator(other, function, "fixture")) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// Whether pytest may skip a module before it comes to its imports.
fn may_skip(module: &Module) -> bool {
    let mut skips = ["importorskip", "skip", "SkipTest"].iter().flat_map(|word| module.mentions(word));
    skips.any(|it| module.outline.function_around(it.unit).is_none() && module.near(*it, -2) != "mark")
}
