//! The state of the search through Python modules, and the steps that every kind of change shares.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::aliases::aliases_of;
use super::classes::Classes;
use super::effects::is_plainly_decorated;
use super::module::Module;
use super::modules::Modules;
use super::test_index::TestIndex;
use crate::Result;
use crate::ecosystem::python::syntax::PYTHON;
use crate::model::FileId;
use crate::select::{Context, FilePair, Reach, Reason, Sources, Spans, Step};
use crate::syntax::{ROOT, UnitId};

/// What has changed about a definition.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Aspect {
    /// Its docstring or its annotations. Only code that takes it as an object can read those.
    Description,
    /// Its description, or which arguments it accepts.
    Signature,
    /// The test methods that a class passes on.
    Tests,
    /// A member of a class whose users are known. Only code that takes the class as an object can tell otherwise.
    Member,
    /// What a variable holds once a test has written to it. Imports are over by then.
    State,
    /// What the objects of a class can do. Making one does what it did.
    Objects,
    Value,
    /// It is no longer there, so importing it fails too.
    Existence,
}

/// A name whose uses are to be found.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Name {
    /// A variable of a module, by the module's path.
    Global(String, String),
    /// A member of some class.
    Member(String),
    /// A member of the class with the first name, whose methods are known to run only for its users.
    MemberOf(String, String),
}

/// A piece of text from which a statement may put a name together.
pub(super) struct Fragment {
    pub(super) text: String,
    pub(super) module: Rc<Module>,
    pub(super) unit: UnitId,
}

/// Work that is done only once.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Visit {
    Follow(Name, Aspect),
    /// With the path of the unit's module, and whether it is the stored version.
    Redefine(String, bool, UnitId, Aspect),
    Class(String, bool, UnitId, Aspect),
    Writes(String, bool, UnitId),
    /// With the number of calls that lead to it.
    Callee(String, UnitId, usize),
    Statement(FileId, UnitId),
    Dependents(FileId),
    CheckImport(String),
    Reflection(String),
    Search(&'static str),
}

pub(crate) struct Tracer<'a, 'c> {
    pub(super) context: &'c mut Context<'a>,
    pub(super) sources: &'a Sources<'a>,
    pub(super) modules: Rc<Modules<'a>>,
    pub(super) tests: TestIndex<'a>,
    pub(super) classes: Classes,
    /// Listing tests imports the modules as the change leaves them.
    pub(super) can_list: bool,
    /// The modules that come with Python, if it could be asked.
    pub(super) standard: Option<BTreeSet<String>>,
    pub(super) pending: VecDeque<(Name, Aspect, Reason)>,
    /// The files whose dependents are yet to be selected.
    pub(super) widened: VecDeque<(FileId, Reason)>,
    pub(super) fragments: Option<Rc<[Fragment]>>,
    /// By the path of their module.
    aliases: HashMap<String, Rc<BTreeSet<String>>>,
    taken: HashSet<Visit>,
}

impl<'a, 'c> Tracer<'a, 'c> {
    pub(crate) fn new(context: &'c mut Context<'a>, pairs: &[FilePair], can_list: bool) -> Self {
        let sources = context.sources;
        let mut changed = HashMap::new();
        for pair in pairs {
            let module = || Rc::new(Module::new(pair.path, pair.file, false, Rc::clone(&pair.new)));
            changed.insert(pair.path.to_owned(), pair.change.new.is_some().then(module));
        }
        Self {
            context,
            sources,
            modules: Rc::new(Modules::new(sources, changed)),
            tests: TestIndex::new(sources.store),
            classes: Classes::default(),
            can_list,
            standard: None,
            pending: VecDeque::new(),
            widened: VecDeque::new(),
            fragments: None,
            aliases: HashMap::new(),
            taken: HashSet::new(),
        }
    }

    pub(super) fn is_first(&mut self, visit: Visit) -> bool {
        self.taken.insert(visit)
    }

    pub(super) fn aliases(&mut self, path: &str) -> Result<Rc<BTreeSet<String>>> {
        if !self.aliases.contains_key(path) {
            let aliases = aliases_of(&self.modules, path, self.tests.is_test_module(path))?;
            self.aliases.insert(path.to_owned(), Rc::new(aliases));
        }
        Ok(Rc::clone(&self.aliases[path]))
    }

    pub(super) fn follow(&mut self, name: Name, aspect: Aspect, why: &Reason) {
        if self.is_first(Visit::Follow(name.clone(), aspect)) {
            self.pending.push_back((name, aspect, why.clone()));
        }
    }

    /// Notes that any object of a module may differ.
    pub(super) fn widen(&mut self, file: Option<FileId>, why: &Reason) {
        if let Some(file) = file.filter(|&file| self.is_first(Visit::Dependents(file))) {
            self.widened.push_back((file, why.clone()));
        }
    }

    /// Selects the tests that ran these lines. What also ran outside the tests may have left its result anywhere.
    pub(super) fn select_code(&mut self, file: FileId, spans: &Spans, why: &Reason) -> Result<()> {
        if self.context.select_code(file, spans, why)? {
            self.widen(Some(file), &why.and(Step::Shared));
        }
        Ok(())
    }

    /// Selects the tests that ran a statement in a function of a stored module.
    pub(super) fn select_statement(&mut self, module: &Module, unit: UnitId, why: &Reason) -> Result<()> {
        let Some(file) = module.file.filter(|&file| self.is_first(Visit::Statement(file, unit))) else { return Ok(()) };
        self.select_code(file, &Reach::new(self.sources, file, &module.outline).unit(unit), why)
    }

    /// Imported coverage comes from one order of the tests, in which any decorator may have served later ones from memory.
    pub(super) fn may_be_cached(&self, module: &Module, function: UnitId) -> bool {
        !self.context.trust.measures(&PYTHON) && !is_plainly_decorated(module, function)
    }

    /// Whether no test imported a module. One that may have run unseen is dealt with here, and counts as not run.
    pub(super) fn skip_if_not_imported(&mut self, module: &Module, why: &Reason) -> bool {
        let Some(file) = module.file else { return false };
        if self.sources.is_measured(file) {
            return false;
        }
        let has_code = !module.outline[ROOT].children.is_empty();
        if self.context.may_run_unseen(file) && has_code {
            self.context.select_unmeasured(&module.path, why);
        }
        has_code
    }

    /// Whether a block outside functions, of a stored module, is known not to run.
    pub(super) fn is_never_run(&self, module: &Module, block: UnitId) -> Result<bool> {
        let Some(file) = module.file.filter(|_| block != ROOT && !module.is_class(block)) else { return Ok(false) };
        let points = self.sources.lines(file).within(module.outline[block].lines.clone());
        // An imported store may lack what ran outside the tests.
        let is_known = !points.is_empty() && (self.context.trust.complete)(&module.path);
        Ok(module.is_for_types(block) || (is_known && !self.sources.is_any_run(points)?))
    }
}
