//! Selects the tests that can see what edited code leaves behind, in a variable that outlives the call.
//!
//! No earlier run can show that, so it is read from the statements.

use std::rc::Rc;

use super::effects::has_decorator;
use super::module::Module;
use super::modules::Age;
use super::steps::PythonStep;
use super::tokens::calls;
use super::tracer::{Aspect, Name, Tracer, Visit};
use super::writes::{CHANGERS, Write, holds_state, writes};
use crate::Result;
use crate::select::{Reach, Reason};
use crate::syntax::{UnitId, is_listed};

/// The functions of libraries that set something for the whole process, besides those whose names start with `set`.
const SETTERS: &str = "activate basicConfig chdir disable putenv register umask unsetenv";
/// How many calls away from an edit a write is looked for.
const DEEPEST: usize = 2;

impl Tracer<'_, '_> {
    /// `edited` is a new, changed or deleted statement of `function`, or all of a new one.
    pub(super) fn follow_leaks(
        &mut self,
        module: &Module,
        function: UnitId,
        edited: UnitId,
        why: &Reason,
    ) -> Result<()> {
        // An edit can also keep an old statement from putting a value back.
        self.follow_writes(module, function, why)?;
        for unit in module.outline.within(edited).filter(|&unit| unit != function) {
            for write in writes(module, unit) {
                self.follow_write_elsewhere(module, function, unit, &write, why)?;
            }
            self.follow_callees(module, unit, 1, why)?;
        }
        Ok(())
    }

    /// Follows the variables of the project's modules that a function writes to.
    fn follow_writes(&mut self, module: &Module, function: UnitId, why: &Reason) -> Result<()> {
        if !self.is_first(Visit::Writes(module.path.clone(), module.is_stored, function)) {
            return Ok(());
        }
        for unit in module.outline.within(function).skip(1) {
            for Write { place, method } in writes(module, unit) {
                let why = why.and(PythonStep::Writes(module.location(unit), place.join(".")));
                if let Some(class) = module.class_around(function).filter(|_| place[0] == "cls" && method.is_none()) {
                    if !self.tests.is_test_module(&module.path) {
                        self.select_class_users(module.bound(class).first().copied().unwrap_or_default(), &why);
                    }
                } else if let Some((home, name)) = self.resolve(module, unit, &place)?
                    && holds_state(&home, &name, method)
                {
                    self.select_class_users(&name, &why);
                    self.follow(Name::Global(home.path.clone(), name), Aspect::State, &why);
                }
            }
        }
        Ok(())
    }

    /// For a write to a library's state, or to a fixture that serves several tests.
    fn follow_write_elsewhere(
        &mut self,
        module: &Module,
        function: UnitId,
        unit: UnitId,
        Write { place, method }: &Write,
        why: &Reason,
    ) -> Result<()> {
        let why = why.and(PythonStep::Writes(module.location(unit), place.join(".")));
        if !module.is_local(unit, place[0]) {
            let sets = |method: &str| {
                method.starts_with("set")
                    || is_listed(SETTERS, method)
                    || (place.len() > 1 && is_listed(CHANGERS, method))
            };
            if self.modules.is_foreign(module, place[0]) && method.is_none_or(sets) {
                self.context.impact.select_everything(why);
            }
        } else if self.tests.is_test_module(&module.path) && module.outline.has_token(function, place[0]) {
            for other in self.modules.naming(place[0])? {
                let is_lasting =
                    |&it: &UnitId| has_decorator(&other, it, "fixture") && other.outline.has_token(it, "scope");
                let fixtures = other.outline.functions().filter(|&it| other.bound(it) == [place[0]]).filter(is_lasting);
                for (fixture, file) in fixtures.zip(other.file.into_iter().cycle()) {
                    let body = Reach::new(self.sources, file, &other.outline).body(fixture);
                    self.context.select_code(file, &vec![body], &why)?;
                }
            }
        }
        Ok(())
    }

    fn follow_callees(&mut self, module: &Module, unit: UnitId, depth: usize, why: &Reason) -> Result<()> {
        for call in calls(&module.tokens(unit)).iter().filter(|call| call.is_whole) {
            let Some((home, name)) = self.resolve(module, unit, &call.path)? else { continue };
            for function in home.outline.functions().filter(|&it| home.bound(it) == [call.last()]) {
                let owner = home.class_around(function).unwrap_or(function);
                if home.bound(owner) != [&*name] || !self.is_first(Visit::Callee(home.path.clone(), function, depth)) {
                    continue;
                }
                self.follow_writes(&home, function, why)?;
                for inner in home.outline.within(function).skip(1).filter(|_| depth < DEEPEST) {
                    self.follow_callees(&home, inner, depth + 1, why)?;
                }
            }
        }
        Ok(())
    }

    /// The module of the project that defines the variable which a dotted name leads through, and that variable.
    fn resolve(&self, module: &Module, unit: UnitId, place: &[&str]) -> Result<Option<(Rc<Module>, String)>> {
        let local = module.imports.iter().find(|it| {
            it.binds == place[0]
                && module.outline.function_around(it.unit).is_some_and(|it| module.outline.within(it).contains(&unit))
        });
        if local.is_none() && module.is_local(unit, place[0]) {
            return Ok(None);
        }
        let Some(own) = self.modules.at(&module.path, if module.is_stored { Age::Stored } else { Age::Now })? else {
            return Ok(None);
        };
        self.modules.definition(own, local, place)
    }
}
