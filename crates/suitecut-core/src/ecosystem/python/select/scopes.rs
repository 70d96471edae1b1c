//! What Python settles for a whole function when it compiles it: which names are local, and whether it is a generator.

use std::collections::BTreeSet;

use super::module::Module;
use super::tokens::{is_name, keyword};
use crate::ecosystem::python::compilation::{Compilation, Scope};
use crate::syntax::{Role, UnitId, words};

/// A function in one version of its file.
#[derive(Clone, Copy)]
pub(super) struct Function<'m> {
    pub(super) module: &'m Module,
    pub(super) unit: UnitId,
    pub(super) compilation: Option<&'m Compilation>,
}

impl<'m> Function<'m> {
    fn fingerprint(self) -> Option<&'m String> {
        self.compilation?.functions.get(self.module.outline[self.unit].lines.start())
    }

    fn scope(self) -> Option<&'m Scope> {
        let keyword = keyword(&self.module.tokens(self.unit))?;
        self.compilation?.scopes.get(&self.module.outline[self.unit].tokens[keyword].line)
    }

    /// For want of a symbol table: every name that may be local, and every other that is spelled.
    fn estimated_scope(self) -> Scope {
        let module = self.module;
        let bound = module.own_statements(self.unit).into_iter().flat_map(|unit| module.bound(unit));
        let locals: BTreeSet<String> = bound.map(str::to_owned).collect();
        let mut outer = BTreeSet::new();
        for unit in module.outline.within(self.unit).skip(1) {
            if module.outline[unit].role() != Role::Docstring {
                let read = module.outline.texts(unit).flat_map(words).filter(|word| is_name(word));
                outer.extend(read.filter(|word| !module.is_local(unit, word)).map(str::to_owned));
            }
        }
        Scope { locals, outer }
    }

    fn is_generator(self) -> bool {
        self.module.own_statements(self.unit).into_iter().any(|unit| self.module.outline.has_token(unit, "yield"))
    }

    /// Whether calling it only makes a generator or a coroutine, and runs none of its lines.
    pub(super) fn is_deferred(self) -> bool {
        self.is_generator() || self.module.outline.has_token(self.unit, "async")
    }

    pub(super) fn compiles_like(self, other: Self) -> bool {
        self.fingerprint().is_some() && self.fingerprint() == other.fingerprint()
    }

    pub(super) fn is_called_like(self, other: Self) -> bool {
        self.is_generator() == other.is_generator()
    }

    /// Whether a name that was not edited still means the same variable.
    pub(super) fn binds_like(self, other: Self) -> bool {
        let agree = |a: &Scope, b: &Scope| a.outer.is_disjoint(&b.locals) && b.outer.is_disjoint(&a.locals);
        match (self.scope(), other.scope()) {
            (Some(ours), Some(theirs)) => agree(ours, theirs),
            _ => agree(&self.estimated_scope(), &other.estimated_scope()),
        }
    }
}
