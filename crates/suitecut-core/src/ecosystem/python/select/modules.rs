//! The project's Python files before and after a change, and which imports which.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use itertools::Itertools;

use super::imports::{Import, Target, module_name, stem};
use super::module::Module;
use crate::Result;
use crate::ecosystem::python::syntax::PYTHON;
use crate::model::FileId;
use crate::select::Sources;

/// A name that is passed on more often than this is taken to go in a circle.
const MOST_IMPORTS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Age {
    Stored,
    Now,
}

pub(super) struct Modules<'a> {
    sources: &'a Sources<'a>,
    stored: RefCell<HashMap<FileId, Option<Rc<Module>>>>,
    near: RefCell<HashMap<String, Rc<[Rc<Module>]>>>,
    /// By path. `None` for a file that was deleted.
    changed: HashMap<String, Option<Rc<Module>>>,
    /// The paths of both versions, by the last part of their module's name.
    by_name: HashMap<String, Vec<String>>,
}

impl<'a> Modules<'a> {
    pub(super) fn new(sources: &'a Sources<'a>, changed: HashMap<String, Option<Rc<Module>>>) -> Self {
        let stored = sources.store.files().iter().filter(|file| file.digest.is_some()).map(|file| &file.path);
        let paths = stored.filter(|path| PYTHON.owns(path)).chain(changed.keys()).sorted().dedup();
        let by_name = paths.cloned().into_group_map_by(|path| module_name(path).to_owned());
        Self { sources, stored: RefCell::default(), near: RefCell::default(), changed, by_name }
    }

    pub(super) fn stored(&self, file: FileId) -> Result<Option<Rc<Module>>> {
        if let Some(known) = self.stored.borrow().get(&file) {
            return Ok(known.clone());
        }
        let path = self.sources.path(file);
        let module = self.sources.outline(file)?.map(|outline| Rc::new(Module::new(path, Some(file), true, outline)));
        self.stored.borrow_mut().insert(file, module.clone());
        Ok(module)
    }

    pub(super) fn at(&self, path: &str, age: Age) -> Result<Option<Rc<Module>>> {
        match self.changed.get(path) {
            Some(module) if age == Age::Now => Ok(module.clone()),
            _ => self.sources.id(path).map_or(Ok(None), |file| self.stored(file)),
        }
    }

    /// The stored modules in whose text a word occurs, by path.
    pub(super) fn naming(&self, word: &str) -> Result<Vec<Rc<Module>>> {
        let mut files = self.sources.index()?.naming(word).to_vec();
        files.retain(|&file| PYTHON.owns(self.sources.path(file)));
        files.sort_by_key(|&file| self.sources.path(file));
        files.into_iter().filter_map(|file| self.stored(file).transpose()).collect()
    }

    pub(super) fn changed(&self) -> impl Iterator<Item = &Rc<Module>> {
        self.changed.values().flatten()
    }

    /// The project's files that an import in this module may run, outermost first.
    pub(super) fn run_by(&self, importer: &Module, import: &Import) -> Vec<&str> {
        import.chain().iter().flat_map(|dotted| self.files_of(&Target::of(dotted, &importer.path))).collect()
    }

    pub(super) fn likely_run_by(&self, importer: &Module, import: &Import) -> Vec<&str> {
        import.chain().iter().flat_map(|dotted| self.likely_files_of(&Target::of(dotted, &importer.path))).collect()
    }

    /// The project's files that a dotted name may mean.
    fn files_of(&self, target: &Target) -> Vec<&str> {
        let namesakes = self.by_name.get(target.name()).into_iter().flatten();
        namesakes.map(String::as_str).filter(|path| target.fits(path)).collect()
    }

    /// Whether an import runs this file, and can mean no other. Within a package, `import types` is not its `types.py`.
    pub(super) fn surely_runs(&self, importer: &Module, import: &Import, path: &str) -> bool {
        import.chain().iter().any(|dotted| self.likely_files_of(&Target::of(dotted, &importer.path)) == [path])
    }

    /// Like [`Self::files_of`], without those that would need a package's own folder on the search path.
    fn likely_files_of(&self, target: &Target) -> Vec<&str> {
        let is_on_search_path = |path: &&str| match target {
            Target::Exactly(_) => true,
            Target::EndingIn(end) => {
                let folder = stem(path).strip_suffix(end).unwrap_or_default();
                !self.sources.is_path_measured(&format!("{folder}__init__.py"))
            }
        };
        self.files_of(target).into_iter().filter(is_on_search_path).collect()
    }

    /// The module that defines the variable which a dotted name in `module` leads through, and that variable. `local` is
    /// the import in a function that sets its first part.
    pub(super) fn definition(
        &self,
        mut module: Rc<Module>,
        local: Option<&Import>,
        dotted: &[&str],
    ) -> Result<Option<(Rc<Module>, String)>> {
        let age = if module.is_stored { Age::Stored } else { Age::Now };
        let mut rest: VecDeque<String> = dotted.iter().map(|&part| part.into()).collect();
        let mut local = local.cloned();
        for _ in 0..MOST_IMPORTS {
            let Some(name) = rest.pop_front() else { break };
            let inner = Target::Exactly(format!("{}/{name}", stem(&module.path)));
            let defines = |it: &&Import| {
                self.source_of(&module, it, age).is_ok_and(|it| it.is_some_and(|it| it.defined().contains(&name)))
            };
            let import = local.take().or_else(|| module.origin(&name).cloned());
            let import = import.or_else(|| {
                let mut stars = module.top_imports().filter(|it| it.binds == "*" && !module.defined().contains(&name));
                stars.find(defines).map(|star| Import { name: Some(name.clone()), ..star.clone() })
            });
            let next = match (self.files_of(&inner).first(), import) {
                (Some(path), _) if module.origin(&name).is_none_or(|it| it.module.ends_with('.')) => {
                    self.at(path, age)?
                }
                (_, None) => return Ok(Some((module, name))),
                (_, Some(import)) => {
                    import.name.iter().for_each(|name| rest.push_front(name.clone()));
                    self.source_of(&module, &import, age)?
                }
            };
            let Some(next) = next else { break };
            module = next;
        }
        Ok(None)
    }

    /// The module that an import gives, or takes a name from.
    fn source_of(&self, importer: &Module, import: &Import, age: Age) -> Result<Option<Rc<Module>>> {
        // A plain `import a.b` sets `a`.
        let is_plain = import.name.is_none() && import.binds == import.library();
        let target = Target::of(if is_plain { import.library() } else { &import.module }, &importer.path);
        self.likely_files_of(&target).first().map_or(Ok(None), |path| self.at(path, age))
    }

    /// Whether a variable of a module is something that it imports from outside the project.
    pub(super) fn is_foreign(&self, module: &Module, variable: &str) -> bool {
        module.origin(variable).is_some_and(|import| self.run_by(module, import).is_empty())
    }

    /// The stored modules that may import a file: those that spell its name, and those below it if it is a package.
    pub(super) fn near(&self, path: &str) -> Result<Rc<[Rc<Module>]>> {
        if let Some(known) = self.near.borrow().get(path) {
            return Ok(Rc::clone(known));
        }
        let mut found = self.naming(module_name(path))?;
        for inner in self.inside(path) {
            found.extend(self.stored(inner)?);
        }
        found.sort_by(|a, b| a.path.cmp(&b.path));
        found.dedup_by(|a, b| a.path == b.path);
        Ok(Rc::clone(self.near.borrow_mut().entry(path.to_owned()).or_insert(found.into())))
    }

    /// The files of a package, if this is its `__init__.py`.
    pub(super) fn inside(&self, path: &str) -> Vec<FileId> {
        let Some(package) = path.strip_suffix("__init__.py") else { return Vec::new() };
        let files = (0..).map(FileId).zip(self.sources.store.files());
        let is_inside = |it: &str| it != path && it.starts_with(package) && PYTHON.owns(it);
        files.filter(|(_, file)| is_inside(&file.path)).map(|(file, _)| file).collect()
    }

    /// The other modules that importing one runs, in the order in which they start.
    pub(super) fn closure(&self, module: &Rc<Module>, age: Age) -> Result<Vec<Rc<Module>>> {
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        let mut pending = vec![Rc::clone(module)];
        while let Some(next) = pending.pop() {
            if !seen.insert(next.path.clone()) {
                continue;
            }
            let paths: Vec<&str> = next.top_imports().flat_map(|import| self.run_by(&next, import)).collect();
            for path in paths.into_iter().rev() {
                pending.extend(self.at(path, age)?);
            }
            found.push(next);
        }
        Ok(found.split_off(1))
    }
}
