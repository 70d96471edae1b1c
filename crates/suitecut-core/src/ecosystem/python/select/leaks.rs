//! Selects the tests that can see what edited code leaves behind, in a variable that outlives the call.
//!
//! No earlier run can show that, so it is read from the statements.

use std::rc::Rc;

use itertools::Itertools;

use super::effects::{PURE_METHODS, has_decorator};
use super::module::Module;
use super::modules::Age;
use super::steps::PythonStep;
use super::tokens::{calls, depths, is_name};
use super::tracer::{Aspect, Name, Tracer, Visit};
use crate::Result;
use crate::select::{Reach, Reason};
use crate::syntax::{ROOT, Role, UnitId, is_listed};

/// These change their object even where their result is used.
const CHANGERS: &str = "add append clear discard extend insert pop popitem popleft remove setdefault update";
/// The functions of libraries that set something for the whole process, besides those whose names start with `set`.
const SETTERS: &str = "activate basicConfig chdir disable putenv register umask unsetenv";
/// How many calls away from an edit a write is looked for.
const DEEPEST: usize = 2;

/// A variable and the attributes that lead on from it, up to the object that a statement changes.
pub(super) struct Write<'t> {
    pub(super) place: Vec<&'t str>,
    /// What is called on it, unless it is assigned to.
    method: Option<&'t str>,
}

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

/// Whether a method writes to anything but its own variables, or to its class.
pub(super) fn writes_outside(module: &Module, method: UnitId) -> bool {
    let owner = module.tokens(method).into_iter().skip_while(|&token| token != "(").nth(1);
    let is_outside = |unit, write: &Write| !module.is_local(unit, write.place[0]) || Some(write.place[0]) == owner;
    module.outline.within(method).skip(1).any(|unit| writes(module, unit).iter().any(|it| is_outside(unit, it)))
}

/// Whether a write can change what a module's variable holds.
fn holds_state(module: &Module, name: &str, method: Option<&str>) -> bool {
    let mut definitions = module.outline.definitions(ROOT).filter(|&it| module.bound(it) == [name]);
    // A method of a class or a function is followed as a call, and a logger only passes its messages on.
    let only_acts = |unit| module.outline[unit].role() != Role::Item || module.outline.has_token(unit, "getLogger");
    method.is_none_or(|method| is_listed(CHANGERS, method) || !definitions.any(only_acts))
}

/// What one statement may change, besides its own variables.
pub(super) fn writes(module: &Module, unit: UnitId) -> Vec<Write<'_>> {
    let tokens = module.tokens(unit);
    let depths = depths(&tokens);
    let mut found = Vec::new();
    let is_sign =
        |token: &str| token.ends_with('=') && !["==", "!=", "<=", ">=", ":="].contains(&token) && !is_name(token);
    let end = match tokens.first() {
        Some(&("del" | "global")) => tokens.len(),
        _ => (0..tokens.len()).rfind(|&it| depths[it] == 0 && is_sign(tokens[it])).unwrap_or(0),
    };
    for start in (0..end).filter(|&it| depths[it] == 0 && is_name(tokens[it])) {
        if start == 0 || ["del", "global", ",", "="].contains(&tokens[start - 1]) {
            let dotted = tokens[start..end].chunks(2).take_while_inclusive(|pair| pair.last() == Some(&"."));
            let place = Vec::from_iter(dotted.map(|pair| pair[0]));
            if tokens[0] == "global" || matches!(tokens.get(start + 1), Some(&("." | "["))) {
                found.push(Write { place, method: None });
            }
        }
    }
    for (number, call) in calls(&tokens).into_iter().enumerate().filter(|(_, it)| it.is_whole && it.path.len() > 1) {
        // A call whose result is dropped is made for its effect.
        let is_for_effect = number == 0 && end == 0 && tokens.iter().find(|&&it| it != "await") == call.path.first();
        if (is_for_effect && !is_listed(PURE_METHODS, call.last())) || is_listed(CHANGERS, call.last()) {
            found.push(Write { method: Some(call.last()), place: call.path[..call.path.len() - 1].to_vec() });
        }
    }
    found
}
