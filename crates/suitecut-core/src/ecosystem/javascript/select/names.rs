//! Follows a changed declaration of the top level to the statements that use its name.
//!
//! A module's own name is matched in that module, and an exported one in all. So this errs towards more tests.

use super::script::Script;
use super::search::{Name, Search};
use crate::Result;
use crate::model::FileId;
use crate::select::{Loaders, Reason, Step, location};
use crate::syntax::{ROOT, UnitId, words};

impl Search<'_, '_> {
    /// `unit` is a statement of the top level that is new, gone or edited, or that uses a changed name.
    pub(super) fn redeclared(&mut self, file: FileId, script: &Script, unit: UnitId, why: &Reason) -> Result<()> {
        let (names, is_exported) = script.declared(unit);
        if !script.only_declares(unit) || names.is_empty() {
            return self.select_loaders(file, why);
        }
        for name in names {
            self.follow(Name::Own(file, name.into()), why);
            if is_exported {
                self.follow_export(file, name, why);
            }
        }
        Ok(())
    }

    /// A name in the list of an `import` or an `export` has another value. `alias` is what it is called after that.
    pub(super) fn relinked(&mut self, file: FileId, is_import: bool, alias: &str, why: &Reason) -> Result<()> {
        match alias {
            // Each importer chooses a name for these.
            "default" | "*" => return self.select_loaders(file, why),
            _ if is_import => self.follow(Name::Own(file, alias.into()), why),
            _ => self.follow_export(file, alias, why),
        }
        Ok(())
    }

    pub(super) fn follow_names(&mut self) -> Result<()> {
        let mut reflected = 0;
        loop {
            self.follow_pending()?;
            let fresh = self.exporters[reflected..].to_vec();
            if fresh.is_empty() || !self.context.impact.everything.is_empty() {
                return Ok(());
            }
            reflected += fresh.len();
            self.select_reflection(&fresh)?;
        }
    }

    fn follow_pending(&mut self) -> Result<()> {
        while let Some((name, why)) = self.pending.pop_front().filter(|_| self.context.impact.everything.is_empty()) {
            match name {
                Name::Own(file, name) => self.follow_in(file, &name, false, &why)?,
                Name::Exported(name) => {
                    let index = self.context.sources.index()?;
                    for &file in words(name.as_bytes()).next().map_or(&[][..], |word| index.naming(word)) {
                        self.follow_in(file, &name, self.gone.contains(&name), &why)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn follow_in(&mut self, file: FileId, name: &str, is_gone: bool, why: &Reason) -> Result<()> {
        let path = self.context.sources.path(file);
        let Some(script) = self.script_or_select_users(file, why)? else { return Ok(()) };
        for unit in script.outline.within(ROOT) {
            let tokens = script.tokens(unit);
            let Some(at) = tokens.iter().position(|token| token.trim_matches(['"', '\'']) == name) else { continue };
            let line = *script.outline[unit].lines.start();
            let why = why.and(Step::Uses(location(path, line, line), name.into()));
            match script.link(unit) {
                Some((_, names)) => {
                    // The import fails if the name is gone, whether or not any code uses it.
                    self.context.impact.reload.extend(is_gone.then_some((file, Loaders::One)));
                    for (_, alias) in names.into_iter().filter(|it| it.0 == name) {
                        self.relinked(file, tokens[0] == "import", alias, &why)?;
                    }
                }
                None => self.used(file, &script, unit, at, &why)?,
            }
        }
        Ok(())
    }

    /// The token `at` of a statement stands for another value.
    pub(super) fn used(&mut self, file: FileId, script: &Script, unit: UnitId, at: usize, why: &Reason) -> Result<()> {
        if self.select_short_test(file, script, unit, at, why)? {
            return Ok(());
        }
        match script.top(unit) == unit {
            true => self.redeclared(file, script, unit, why),
            false => self.select_statement(file, script, unit, why),
        }
    }
}
