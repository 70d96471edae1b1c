//! Selects tests for a changed Python file, edit by edit.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::effects::{Effect, is_plainly_decorated};
use super::module::Module;
use super::modules::Age;
use super::scopes::Function;
use super::steps::PythonStep;
use super::test_index::is_conftest;
use super::tokens::{Part, keyword, parts};
use super::tracer::{Aspect, Name, Tracer};
use crate::Result;
use crate::ecosystem::python::compilation::{Compilation, Compilations};
use crate::model::Kind;
use crate::select::{FilePair, Reach, Reason, Step};
use crate::syntax::edits::{Comparison, Edit};
use crate::syntax::{ROOT, Role, Spread, UnitId};

/// Both versions of a file that is edited.
struct Versions<'v> {
    pair: &'v FilePair<'v>,
    old: Rc<Module>,
    new: Rc<Module>,
    compilations: [Option<&'v Compilation>; 2],
}

impl Versions<'_> {
    fn functions(&self, old: UnitId, new: UnitId) -> (Function<'_>, Function<'_>) {
        let was = Function { module: &self.old, unit: old, compilation: self.compilations[0] };
        (was, Function { module: &self.new, unit: new, compilation: self.compilations[1] })
    }
}

impl Tracer<'_, '_> {
    pub(crate) fn file_changed(&mut self, pair: &FilePair, compilations: &Compilations) -> Result<()> {
        let old = Rc::new(Module::new(pair.path, pair.file, true, Rc::clone(&pair.old)));
        let Some(new) = self.modules.at(pair.path, Age::Now)? else {
            self.context.impact.relist_files.insert(pair.path.to_owned());
            self.widen(pair.file, &pair.why);
            let has_run = !self.skip_if_not_imported(&old, &pair.why);
            return if has_run { self.spread(&old, ROOT, &pair.why) } else { Ok(()) };
        };
        if pair.file.is_none() && !is_conftest(pair.path) {
            return self.module_added(pair, &new);
        }
        let compilations = [&pair.change.old, &pair.change.new].map(|side| compilations.get(&side.as_ref()?.digest));
        let [before, after] = compilations;
        if before.zip(after).is_some_and(|(before, after)| before.is_like(after)) {
            return Ok(());
        }
        if self.skip_if_not_imported(&old, &pair.why) {
            // It may be one that pytest could not import before.
            if self.tests.is_test_module(pair.path) {
                self.context.impact.relist_files.insert(pair.path.to_owned());
            }
            return Ok(());
        }
        let broken = match after.and_then(|it| it.error.clone()) {
            Some(error) => Some(Reason::in_file(pair.path, PythonStep::DoesNotCompile(pair.path.into(), error))),
            None => {
                (pair.new.flaws > pair.old.flaws).then(|| Reason::in_file(pair.path, Step::Unparsed(pair.path.into())))
            }
        };
        if let Some(why) = broken {
            self.context.impact.relist = true;
            self.widen(new.file, &why);
        }
        let versions = Versions { pair, old, new, compilations };
        self.compared(&versions, &Comparison::new(&pair.old, &pair.new))?;
        self.imports_edited(&versions)
    }

    /// Nothing runs a new module but pytest, an import that is new too, or one that looked for it in vain.
    fn module_added(&mut self, pair: &FilePair, new: &Module) -> Result<()> {
        self.context.impact.relist_files.insert(pair.path.to_owned());
        for inner in self.modules.inside(pair.path) {
            self.widen(Some(inner), &pair.why);
        }
        if self.tests.is_test_module(pair.path) {
            self.tests_added(new, ROOT, &pair.why)?;
            return self.spread(new, ROOT, &pair.why);
        }
        for edit in Comparison::new(&pair.old, &pair.new).edits {
            self.context.note_definition(pair, edit)?;
        }
        self.context.select_unread(pair.path, &pair.why);
        Ok(())
    }

    fn compared(&mut self, versions: &Versions, comparison: &Comparison) -> Result<()> {
        let partners: HashMap<UnitId, UnitId> = comparison.kept.iter().copied().collect();
        let mut scopes_seen = HashSet::new();
        for &edit in &comparison.edits {
            let outline = &versions.old.outline;
            let why = versions.pair.describe(edit);
            let parent = edit.parent(outline);
            let Some(function) = edit.function(outline) else {
                self.definition_edited(versions, edit, parent, &why)?;
                continue;
            };
            let functions_of = |old: UnitId| partners.get(&old).map(|&new| versions.functions(old, new));
            if is_docstring(versions, edit) && outline[parent].parent == function {
                self.docstring_edited(&versions.old, function, &why)?;
            } else if !functions_of(function).is_some_and(|(was, now)| was.compiles_like(now)) {
                let scopes = outline.outward(parent).filter(|&it| outline[it].traits.scope && scopes_seen.insert(it));
                for (was, now) in scopes.filter_map(functions_of) {
                    self.scope_edited(was, now, &why)?;
                }
                self.code_edited(versions, edit, function, &why)?;
            }
        }
        Ok(())
    }

    fn code_edited(&mut self, versions: &Versions, edit: Edit, function: UnitId, why: &Reason) -> Result<()> {
        let old = &versions.old;
        let Some(file) = old.file else { return Ok(()) };
        let reach = Reach::new(self.sources, file, &old.outline);
        let spans = match edit {
            // That of a nested function or class is read where that is defined.
            _ if is_docstring(versions, edit) => reach.unit(old.outline[edit.parent(&old.outline)].parent),
            _ => reach.edit(edit, &versions.new.outline),
        };
        self.select_code(file, &spans, why)?;
        for (module, unit) in edit.versions(old, &versions.new) {
            let around = module.outline.function_around(unit);
            around.into_iter().try_for_each(|function| self.follow_leaks(module, function, unit, why))?;
        }
        let is_cached = self.may_be_cached(old, function);
        if is_cached || !reach.is_visible(function) {
            self.bind_all(old, function, Aspect::Value, why)?;
        }
        if !is_cached && !is_docstring(versions, edit) {
            self.context.note_edit(versions.pair, edit, Some((file, spans)));
        }
        Ok(())
    }

    /// The runner finds new tests by itself, and other tests may see what they leave behind.
    fn tests_added(&mut self, module: &Module, unit: UnitId, why: &Reason) -> Result<()> {
        let mut functions = module.outline.definitions(unit).filter(|&it| module.outline[it].role() == Role::Function);
        functions.try_for_each(|function| self.follow_leaks(module, function, function, why))
    }

    /// A function can come to mean something else even where it was not edited.
    fn scope_edited(&mut self, was: Function, now: Function, why: &Reason) -> Result<()> {
        let Some(file) = was.module.file else { return Ok(()) };
        let is_nested = was.module.outline.function_around(was.unit).is_some();
        if !was.is_called_like(now) && is_nested {
            self.select_statement(was.module, was.unit, why)?;
        } else if !was.is_called_like(now) {
            self.redefine(was.module, was.unit, Aspect::Value, why)?;
        } else if !was.binds_like(now) {
            let why = why.and(PythonStep::OtherVariable);
            self.select_code(file, &vec![Reach::new(self.sources, file, &was.module.outline).body(was.unit)], &why)?;
        }
        Ok(())
    }

    fn definition_edited(&mut self, versions: &Versions, edit: Edit, parent: UnitId, why: &Reason) -> Result<()> {
        let Versions { old, new, .. } = versions;
        if self.is_never_run(old, parent)? {
            return Ok(());
        } else if is_docstring(versions, edit) {
            return self.docstring_edited(old, parent, why);
        }
        let head = match edit {
            Edit::Changed { old, new } => changed_aspect(versions.functions(old, new)).map(|it| (old, new, it)),
            _ => None,
        };
        if let Some((was, now, aspect)) = head {
            if new.outline[now].traits.spread > Spread::Names {
                self.spread(new, now, why)?;
                self.check_import(new, why)?;
            }
            self.redefine(old, was, aspect, why)?;
            old.bound(was).iter().for_each(|name| self.select_signature_readers(old, name, why));
            self.compared(versions, &Comparison::inside(&old.outline, &new.outline, was, now))?;
            if aspect == Aspect::Signature {
                self.context.note_definition(versions.pair, edit)?;
            }
            return Ok(());
        }
        if let Some(unit) = edit.now().filter(|_| self.tests.is_test_module(&new.path)) {
            self.tests_added(new, unit, why)?;
        }
        for (module, unit) in edit.versions(old, new) {
            // The module's own imports are compared as a whole.
            if !module.is_import(unit) || module.guard_around(unit).or(module.class_around(unit)).is_some() {
                self.redefine(module, unit, if module.is_stored { Aspect::Existence } else { Aspect::Value }, why)?;
            }
        }
        self.context.note_definition(versions.pair, edit)
    }

    /// `owner` is the function, class or module that the docstring opens.
    fn docstring_edited(&mut self, old: &Module, owner: UnitId, why: &Reason) -> Result<()> {
        self.select_doctests(&old.path, why);
        if owner == ROOT {
            self.follow(Name::Global(old.path.clone(), "__doc__".into()), Aspect::Description, why);
            Ok(())
        } else {
            self.redefine(old, owner, Aspect::Description, why)
        }
    }

    fn imports_edited(&mut self, Versions { old, new, .. }: &Versions) -> Result<()> {
        if listed_imports(old) == listed_imports(new) {
            return Ok(());
        }
        let why = Reason::in_file(&new.path, PythonStep::ImportsChanged(new.path.clone()));
        self.check_import(new, &why)?;
        let mut bindings = BTreeMap::<&str, [Vec<_>; 2]>::new();
        for (side, module) in [old, new].into_iter().enumerate() {
            for (binds, source) in listed_imports(module) {
                bindings.entry(binds).or_default()[side].push(source);
            }
        }
        for (name, [before, after]) in bindings.into_iter().filter(|(_, [before, after])| before != after) {
            let why = Reason::in_file(&new.path, PythonStep::ImportChanged(name.into(), new.path.clone()));
            if name == "*" || before.iter().chain(&after).any(|source| source.module == "__future__") {
                self.widen(new.file, &why);
            } else if before.iter().chain(&after).all(|source| source.is_package(name))
                && !before.is_empty()
                && !after.is_empty()
            {
                // `import a.b` beside `import a` leaves `a` what it was, and gives it the attribute `b`.
                let gone = before.iter().filter(|source| !after.contains(source));
                for part in gone.flat_map(|source| source.module.split('.').skip(1)) {
                    self.follow(Name::Member(part.to_owned()), Aspect::Value, &why);
                }
            } else {
                let aspect = if after.is_empty() { Aspect::Existence } else { Aspect::Value };
                self.follow(Name::Global(new.path.clone(), name.to_owned()), aspect, &why);
            }
        }
        self.libraries_edited(old, new, &why)?;
        self.closure_edited(old, new, &why)
    }

    /// Importing an installed package may patch anything. That is nothing new if the tests have loaded it before.
    fn libraries_edited(&mut self, old: &Module, new: &Module, why: &Reason) -> Result<()> {
        let Some(standard) = &self.standard else { return Ok(()) };
        let libraries = |module: &Module| -> BTreeSet<String> {
            let foreign = module.top_imports().filter(|it| self.modules.run_by(module, it).is_empty());
            foreign.map(|it| it.library().to_owned()).filter(|it| !it.is_empty() && !standard.contains(it)).collect()
        };
        let (before, after) = (libraries(old), libraries(new));
        for library in after.difference(&before) {
            let places = [format!("/{library}/"), format!("/{library}.")];
            let mut loaded = self.sources.store.points(Kind::Outside)?.iter();
            if !loaded.any(|point| point.name.contains("-packages/") && places.iter().any(|it| point.name.contains(it)))
            {
                self.context.impact.select_everything(why.and(PythonStep::NewLibrary(library.clone())));
            }
        }
        for library in before.difference(&after) {
            let is_elsewhere = |other: &Rc<Module>| {
                other.path != old.path
                    && other.file.is_some_and(|file| self.sources.is_measured(file))
                    && other.top_imports().any(|it| it.library() == library)
            };
            if !self.modules.naming(library)?.iter().any(is_elsewhere) {
                self.select_importers(new, &why.and(PythonStep::OtherCodeAtImport));
            }
        }
        Ok(())
    }

    /// Which modules an import runs, and in which order, matters only for those that do more than define names.
    fn closure_edited(&mut self, old: &Rc<Module>, new: &Rc<Module>, why: &Reason) -> Result<()> {
        let mut active = [Vec::new(), Vec::new()];
        let mut reached = [BTreeSet::new(), BTreeSet::new()];
        for (side, (module, age)) in [(old, Age::Stored), (new, Age::Now)].into_iter().enumerate() {
            for imported in self.modules.closure(module, age)? {
                reached[side].insert(imported.path.clone());
                let effect = self.effect(&imported, ROOT)?;
                if effect > Effect::None {
                    active[side].push((imported.path.clone(), effect));
                }
            }
        }
        if reached[0] != reached[1] && !self.tests.is_test_module(&new.path) {
            // Whether modules that import each other can load depends on which is first.
            self.context.impact.relist = true;
        }
        let paths = |side: usize| active[side].iter().map(|it| &it.0);
        if !paths(0).eq(paths(1)) {
            self.select_importers(new, &why.and(PythonStep::OtherCodeAtImport));
        }
        for (side, (path, effect)) in (0..2).flat_map(|side| active[side].iter().map(move |it| (side, it))) {
            if *effect == Effect::Anything && !reached[1 - side].contains(path) {
                self.context.impact.select_everything(why.and(PythonStep::ImportAffectsAll(path.clone())));
            }
        }
        Ok(())
    }
}

/// Where an imported name comes from.
#[derive(PartialEq)]
struct Source<'m> {
    module: &'m str,
    name: Option<&'m str>,
    /// The heads of the statements around it, each with the number of the block that it is in.
    conditions: Vec<(u64, usize)>,
}

impl Source<'_> {
    fn is_package(&self, name: &str) -> bool {
        self.name.is_none() && self.conditions.is_empty() && self.module.split('.').next() == Some(name)
    }
}

/// Each name that a module imports, in order.
fn listed_imports(module: &Module) -> Vec<(&str, Source<'_>)> {
    let outline = &module.outline;
    let condition = |block: UnitId| {
        let statement = &outline[outline[block].parent];
        let is_block = block != ROOT && outline[block].tokens.is_empty();
        is_block.then(|| (statement.own, statement.children.partition_point(|&it| it < block)))
    };
    let mut listed = Vec::new();
    for import in module.top_imports() {
        let conditions = outline.around(import.unit).filter_map(condition).collect();
        listed.push((&*import.binds, Source { module: &import.module, name: import.name.as_deref(), conditions }));
    }
    listed
}

fn is_docstring(versions: &Versions, edit: Edit) -> bool {
    edit.versions(&versions.old, &versions.new).all(|(module, unit)| module.outline[unit].role() == Role::Docstring)
}

/// What is new about the head of a function, if that is less than its whole value.
fn changed_aspect((was, now): (Function, Function)) -> Option<Aspect> {
    let heads = [was, now].map(|function| function.module.tokens(function.unit));
    let [start, new_start] = heads.each_ref().map(|head| keyword(head).filter(|&it| head[it] == "def"));
    let is_same_function = heads[0].get(..start? + 2) == heads[1].get(..new_start? + 2);
    if !is_same_function || !is_plainly_decorated(was.module, was.unit) || !was.is_called_like(now) {
        return None;
    }
    let [before, after] = heads.each_ref().map(|head| {
        let code = head.iter().zip(parts(head)).filter(|it| it.1 != Part::Annotation);
        let mut code: Vec<&str> = code.map(|it| *it.0).collect();
        if code.ends_with(&[",", ")", ":"]) {
            code.remove(code.len() - 3);
        }
        code
    });
    match before == after {
        true => Some(Aspect::Description),
        false => (!was.is_deferred()).then_some(Aspect::Signature),
    }
}
