//! Tells the calls at import that only make a value, by reading the project's functions and classes that they run.

use std::rc::Rc;

use super::classes::lineage;
use super::effects::impure_calls;
use super::module::Module;
use super::modules::{Age, Modules};
use super::tokens::{Call, Part, parts};
use super::writes::writes;
use crate::Result;
use crate::syntax::{ROOT, Role, UnitId};

/// Calls that lie deeper than this are not followed, and may do anything.
const DEEPEST: usize = 4;

/// Whether all that a statement calls leaves every object as it was, apart from those that it makes.
pub(super) fn only_makes_values(modules: &Modules, module: &Module, unit: UnitId) -> Result<bool> {
    let Some(own) = modules.at(&module.path, if module.is_stored { Age::Stored } else { Age::Now })? else {
        return Ok(false);
    };
    calls_are_pure(modules, &own, unit, 0)
}

fn calls_are_pure(modules: &Modules, module: &Rc<Module>, unit: UnitId, depth: usize) -> Result<bool> {
    for call in impure_calls(module, unit) {
        if !is_pure(modules, module, unit, &call, depth)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is_pure(modules: &Modules, module: &Rc<Module>, unit: UnitId, call: &Call, depth: usize) -> Result<bool> {
    let Some(root) = call.root().filter(|_| depth <= DEEPEST && !call.is_decorator) else { return Ok(false) };
    if module.is_local(unit, root) {
        // A write to a parameter is found by itself, and a function that was passed in is not known.
        return Ok(call.path.len() > 1 && !is_parameter(module, unit, root));
    } else if root.ends_with("Error") && call.path.len() == 1 {
        return Ok(true);
    }
    let definition = modules.definition(Rc::clone(module), None, &call.path)?;
    let Some((home, name)) = definition.filter(|(_, name)| name == call.last() || call.path.len() == 1) else {
        return Ok(false);
    };
    let [defined] =
        Vec::from_iter(home.outline[ROOT].children.iter().copied().filter(|&it| home.bound(it) == [&name]))[..]
    else {
        return Ok(false);
    };
    if home.outline[defined].role() == Role::Function {
        return body_is_pure(modules, &home, defined, depth + 1);
    }
    let Some(classes) = home.is_class(defined).then(|| lineage(modules, &home, defined, true)).transpose()?.flatten()
    else {
        return Ok(false);
    };
    for (home, class) in classes {
        let makes =
            |&it: &UnitId| matches!(home.bound(it)[..], ["__init__" | "__new__" | "__post_init__" | "__call__"]);
        for method in home.outline[class].children.iter().copied().filter(makes) {
            if !body_is_pure(modules, &home, method, depth + 1)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

fn body_is_pure(modules: &Modules, module: &Rc<Module>, function: UnitId, depth: usize) -> Result<bool> {
    if module.tokens(function)[0] == "@" && !impure_calls(module, function).is_empty() {
        return Ok(false);
    }
    let is_maker = module.class_around(function).is_some();
    for unit in module.own_statements(function) {
        let is_own = |name: &str| {
            (is_maker && name == "self") || (module.is_local(unit, name) && !is_parameter(module, unit, name))
        };
        if module.is_import(unit)
            || !writes(module, unit).iter().all(|write| is_own(write.place[0]))
            || !calls_are_pure(modules, module, unit, depth)?
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is_parameter(module: &Module, unit: UnitId, name: &str) -> bool {
    let head = module.outline.function_around(unit).map(|function| module.tokens(function)).unwrap_or_default();
    head.iter().zip(parts(&head)).any(|(&token, part)| token == name && part == Part::Parameter)
}
