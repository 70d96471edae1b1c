//! Selects the tests that can see what edited code leaves behind, in a variable that outlives the call.

use std::collections::HashSet;

use super::registrations::is_registration;
use super::script::Script;
use super::search::Search;
use super::steps::JavaScriptStep;
use crate::Result;
use crate::model::FileId;
use crate::select::Reason;
use crate::syntax::{ROOT, Role, UnitId, is_listed, words};

/// The objects through which code reaches what the whole process shares.
const GLOBALS: &str = "global globalThis process window";

impl Search<'_, '_> {
    /// For an edit in a function of a module. It can also keep an old statement from putting a value back.
    pub(super) fn follow_writes(&mut self, file: FileId, edited: &Script, unit: UnitId, why: &Reason) -> Result<()> {
        let (outline, top) = (&edited.outline, edited.top(unit));
        let callees = Vec::from_iter(outline.within(unit).flat_map(|it| edited.callees(it)));
        let is_called = |&it: &UnitId| it != top && edited.declared(it).0.iter().any(|name| callees.contains(name));
        let called = outline[ROOT].children.iter().copied().filter(is_called);
        for part in edited.members_reached(unit).into_iter().chain(called) {
            for name in lasting_writes(edited, part) {
                self.select_readers(file, name, &why.and(JavaScriptStep::Writes(name.into())))?;
            }
            // Its readers may know it under any name, or lie in a package.
            let mut assigned = outline.within(part).flat_map(|it| edited.assigned(it, edited.top(part)));
            if let Some(name) = assigned.find(|name| is_listed(GLOBALS, name) || edited.imports(name)) {
                self.select_loaders(file, &why.and(JavaScriptStep::Writes(name.into())))?;
            }
        }
        Ok(())
    }

    /// Selects the statements that use a variable of a module, also in the modules that import it.
    fn select_readers(&mut self, home: FileId, variable: &str, why: &Reason) -> Result<()> {
        let mut pending = vec![(home, variable.to_owned())];
        let mut seen = HashSet::new();
        while let Some((file, name)) = pending.pop() {
            if !seen.insert((file, name.clone())) {
                continue;
            }
            let Some(script) = self.script_or_select_users(file, why)? else { continue };
            for unit in script.outline.within(ROOT).filter(|&it| script.outline.has_token(it, &name)) {
                let (declared, is_exported) = script.declared(unit);
                let passed_on = match script.link(unit) {
                    Some((_, names)) => Vec::from_iter(names.into_iter().filter(|it| it.0 == name).map(|it| it.1)),
                    None if declared.contains(&&*name) => Vec::from_iter(is_exported.then_some(&*name)),
                    None => {
                        self.select_statement(file, &script, unit, why)?;
                        continue;
                    }
                };
                for alias in passed_on {
                    if alias == "default" {
                        self.select_loaders(file, why)?;
                    } else if script.outline.has_token(unit, "import") {
                        pending.push((file, alias.into()));
                    } else if let Some(word) = words(alias.as_bytes()).next() {
                        pending.extend(self.context.sources.index()?.naming(word).iter().map(|&it| (it, alias.into())));
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether this part of a file of tests may change something that later tests see. `test` is what it lies in.
    pub(super) fn may_leak(&self, script: &Script, part: UnitId, test: UnitId) -> Result<bool> {
        for unit in script.outline.within(part) {
            if !is_registration(script, unit) && !script.written(unit, test).is_empty() {
                return Ok(true);
            }
            for callee in script.callees(unit) {
                for &file in self.context.sources.index()?.naming(callee) {
                    let is_of_tests = !self.context.sources.tests_in(self.context.sources.path(file)).is_empty();
                    let Some(other) = self.script(file)? else { continue };
                    let defines = |&top: &UnitId| match other.declared(top).0[..] {
                        [] => !is_of_tests && other.outline.has_token(top, callee),
                        ref names => names.contains(&callee),
                    };
                    if other.outline[ROOT]
                        .children
                        .iter()
                        .filter(|it| defines(it))
                        .any(|&it| !lasting_writes(&other, it).is_empty())
                    {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }
}

/// The variables of a module that the functions in one of its statements, or in a part of that, write to.
fn lasting_writes(script: &Script, part: UnitId) -> Vec<&str> {
    let top = script.top(part);
    let is_variable = |name: &&str| {
        let mut declarations = script.outline[ROOT].children.iter().filter(|&&it| script.declared(it).0.contains(name));
        declarations.any(|&it| {
            let is_function =
                script.outline[it].children.iter().any(|&inner| script.outline[inner].role() == Role::Block);
            !is_function && !script.outline.has_token(it, "require") && !script.outline.has_token(it, "=>")
        })
    };
    let units = script.outline.within(part).filter(|&unit| unit != top || script.outline.has_token(top, "=>"));
    let mut names = Vec::from_iter(units.flat_map(|unit| script.written(unit, top)).filter(is_variable));
    names.sort_unstable();
    names.dedup();
    names
}
