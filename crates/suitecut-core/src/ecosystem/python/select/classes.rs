//! Who, besides the code that spells them, can see the members of a class.

use std::collections::HashMap;
use std::rc::Rc;

use super::effects::{PURE_LIBRARIES, impure_calls};
use super::module::Module;
use super::modules::{Age, Modules};
use super::tokens::bases;
use super::writes::writes_outside;
use crate::Result;
use crate::syntax::{UnitId, is_listed};

const EMPTY_BASES: &str = "ABC ABCMeta Generic object";
const BUILTIN_BASES: &str = "BaseException Exception TestCase bytes dict float frozenset int list set str tuple";
/// Deeper ancestry is not followed.
const DEEPEST: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ancestry {
    /// All of its code is the project's.
    Own,
    /// A base or decorator from the standard library may read or call any member.
    Library,
    /// Defining it runs code that may do anything: a metaclass, a decorator, or a base that is not known.
    Active,
}

pub(super) type Class = (Rc<Module>, UnitId);

#[derive(Default)]
pub(super) struct Classes(HashMap<(String, bool, UnitId), Ancestry>);

impl Classes {
    pub(super) fn ancestry(&mut self, modules: &Modules, module: &Module, class: UnitId) -> Result<Ancestry> {
        self.find(modules, module, class, 0)
    }

    fn find(&mut self, modules: &Modules, module: &Module, class: UnitId, depth: usize) -> Result<Ancestry> {
        let key = (module.path.clone(), module.is_stored, class);
        if let Some(&known) = self.0.get(&key) {
            return Ok(known);
        }
        // A class may be named like its base, and so be met again.
        self.0.insert(key.clone(), Ancestry::Own);
        let tokens = module.tokens(class);
        let members = &module.outline[class].children;
        let watches = members.iter().any(|&member| module.outline[member].traits.names == ["__init_subclass__"]);
        let mut ancestry = match tokens[0] {
            _ if watches || depth > DEEPEST || !impure_calls(module, class).is_empty() => Ancestry::Active,
            "@" => Ancestry::Library,
            _ => Ancestry::Own,
        };
        for base in bases(&tokens) {
            ancestry = ancestry.max(self.of_base(modules, module, &base, depth)?);
        }
        self.0.insert(key, ancestry);
        Ok(ancestry)
    }

    fn of_base(&mut self, modules: &Modules, module: &Module, base: &[&str], depth: usize) -> Result<Ancestry> {
        let name = base[base.len() - 1];
        let origin = module.origin(base[0]);
        if is_listed(EMPTY_BASES, name) || base[0] == "total" {
            return Ok(Ancestry::Own);
        } else if base[0] == "metaclass" {
            return Ok(Ancestry::Active);
        } else if origin.is_some_and(|import| is_listed(PURE_LIBRARIES, import.library())) {
            return Ok(Ancestry::Library);
        }
        let mut found = None;
        for class in module.classes(name).filter(|_| base.len() == 1) {
            found = found.max(Some(self.find(modules, module, class, depth + 1)?));
        }
        if let Some(import) = origin.filter(|_| !modules.is_foreign(module, base[0])) {
            let name = import.name.as_deref().filter(|_| base.len() == 1).unwrap_or(name);
            for other in modules.naming(name)?.iter().chain(modules.changed()) {
                for class in other.classes(name) {
                    found = found.max(Some(self.find(modules, other, class, depth + 1)?));
                }
            }
        }
        let is_builtin = is_listed(BUILTIN_BASES, name) || name.ends_with("Error") || name.ends_with("Warning");
        Ok(found.unwrap_or(if is_builtin { Ancestry::Library } else { Ancestry::Active }))
    }
}

/// A class with all its bases and metaclasses. `None` unless each of those is the project's, or has no members, or is built in and that is
/// allowed.
pub(super) fn lineage(
    modules: &Modules,
    module: &Module,
    class: UnitId,
    with_builtins: bool,
) -> Result<Option<Vec<Class>>> {
    let Some(own) = modules.at(&module.path, if module.is_stored { Age::Stored } else { Age::Now })? else {
        return Ok(None);
    };
    let mut found = vec![(own, class)];
    let mut next = 0;
    while let Some((module, class)) = found.get(next).cloned() {
        for base in bases(&module.tokens(class)) {
            let base = base.strip_prefix(&["metaclass"]).unwrap_or(&base);
            if base.last().is_none_or(|name| {
                is_listed(EMPTY_BASES, name) || *name == "type" || (with_builtins && is_listed(BUILTIN_BASES, name))
            }) {
                continue;
            }
            let Some((home, name)) = modules.definition(Rc::clone(&module), None, base)? else { return Ok(None) };
            let before = found.len();
            found.extend(
                home.classes(&name)
                    .filter(|_| base.last() == Some(&&*name) || base.len() == 1)
                    .map(|it| (Rc::clone(&home), it)),
            );
            if found.len() == before || found.len() > DEEPEST {
                return Ok(None);
            }
        }
        next += 1;
    }
    Ok(Some(found))
}

/// Whether only the project's methods can run for a class, and no decorator or metaclass hands it to others.
pub(super) fn is_all_own(modules: &Modules, module: &Module, class: UnitId) -> Result<bool> {
    let Some(lineage) = lineage(modules, module, class, false)? else { return Ok(false) };
    let keeps_to_itself = |(module, class): &Class| {
        let mut methods = module.outline.definitions(*class).filter(|&it| module.bound(it) == ["__new__"]);
        module.tokens(*class)[0] != "@" && !methods.any(|method| writes_outside(module, method))
    };
    Ok(lineage.iter().all(keeps_to_itself))
}

pub(super) fn may_derive_from(modules: &Modules, module: &Module, class: UnitId, name: &str) -> Result<bool> {
    let lineage = lineage(modules, module, class, false)?;
    Ok(lineage.is_none_or(|classes| classes.iter().any(|(module, class)| module.bound(*class) == [name])))
}

pub(super) fn is_metaclass(module: &Module, class: UnitId) -> bool {
    bases(&module.tokens(class)).iter().any(|base| base.last().is_some_and(|it| *it == "type" || it.ends_with("Meta")))
}
