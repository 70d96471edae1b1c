//! Selects the tests that can see what edited code leaves behind, in a variable that outlives the call.

use super::registrations::is_registration;
use super::script::Script;
use super::search::Search;
use super::steps::JavaScriptStep;
use crate::Result;
use crate::model::FileId;
use crate::select::Reason;
use crate::syntax::{ROOT, Role, UnitId};

impl Search<'_, '_> {
    /// For an edit in a function of a module. It can also keep an old statement from putting a value back.
    pub(super) fn follow_writes(&mut self, file: FileId, edited: &Script, unit: UnitId, why: &Reason) -> Result<()> {
        let Some(stored) = self.script(file)? else { return Ok(()) };
        for name in lasting_writes(edited, edited.top(unit)) {
            let why = why.and(JavaScriptStep::Writes(name.into()));
            let readers = stored.outline.within(ROOT).filter(|&it| stored.outline.has_token(it, name));
            for reader in readers.filter(|&it| !stored.declared(it).0.contains(&name) && stored.link(it).is_none()) {
                self.select_statement(file, &stored, reader, &why)?;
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

/// The variables of a module that the functions in one of its statements write to.
fn lasting_writes(script: &Script, top: UnitId) -> Vec<&str> {
    let is_variable = |name: &&str| {
        let mut declarations = script.outline[ROOT].children.iter().filter(|&&it| script.declared(it).0.contains(name));
        declarations.any(|&it| {
            let is_function =
                script.outline[it].children.iter().any(|&inner| script.outline[inner].role() == Role::Block);
            !is_function && !script.outline.has_token(it, "require") && !script.outline.has_token(it, "=>")
        })
    };
    let units = script.outline.within(top).filter(|&unit| unit != top || script.outline.has_token(top, "=>"));
    let mut names = Vec::from_iter(units.flat_map(|unit| script.written(unit, top)).filter(is_variable));
    names.sort_unstable();
    names.dedup();
    names
}
