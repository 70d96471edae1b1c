//! Follows a changed declaration of the top level to the statements that use its name.
//!
//! A module's own name is matched in that module, and an exported one in all. So this errs towards more tests.

use super::script::Script;
use super::search::{Name, Search};
use super::steps::JavaScriptStep;
use crate::Result;
use crate::ecosystem::javascript::syntax::JAVASCRIPT;
use crate::model::{FileId, Kind};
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
                self.follow(Name::Exported(name.into()), why);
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
            _ => self.follow(Name::Exported(alias.into()), why),
        }
        Ok(())
    }

    pub(super) fn follow_names(&mut self) -> Result<()> {
        let mut has_exports = false;
        while let Some((name, why)) = self.pending.pop_front().filter(|_| self.context.impact.everything.is_empty()) {
            match name {
                Name::Own(file, name) => self.follow_in(file, &name, false, &why)?,
                Name::Exported(name) => {
                    let index = self.context.sources.index()?;
                    for &file in words(name.as_bytes()).next().map_or(&[][..], |word| index.naming(word)) {
                        self.follow_in(file, &name, self.gone.contains(&name), &why)?;
                    }
                    if !std::mem::replace(&mut has_exports, true) {
                        self.select_reflection(&why)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn follow_in(&mut self, file: FileId, name: &str, is_gone: bool, why: &Reason) -> Result<()> {
        let path = self.context.sources.path(file);
        let Some(script) = self.script(file)? else {
            // A module whose lines cannot be traced counts as data, and so does a component of Vue or the like.
            if JAVASCRIPT.owns(path) || self.context.sources.index()?.naming("import").contains(&file) {
                self.context.select_users(Kind::Opened, path, why);
            }
            return Ok(());
        };
        for unit in script.outline.within(ROOT) {
            let tokens = script.tokens(unit);
            if !tokens.iter().any(|token| token.trim_matches(['"', '\'']) == name) {
                continue;
            }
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
                None => self.used(file, &script, unit, &why)?,
            }
        }
        Ok(())
    }

    fn used(&mut self, file: FileId, script: &Script, unit: UnitId, why: &Reason) -> Result<()> {
        match script.top(unit) == unit {
            true => self.redeclared(file, script, unit, why),
            false => self.select_statement(file, script, unit, why),
        }
    }

    /// Selects the statements that take a module as an object, and so can read any of its exports.
    fn select_reflection(&mut self, why: &Reason) -> Result<()> {
        let sources = self.context.sources;
        let mut scripts = Vec::new();
        for file in (0..sources.store.files().len() as u32).map(FileId) {
            scripts.extend(self.script(file)?.map(|script| (file, script)));
        }
        let links = scripts.iter().flat_map(|(_, it)| it.outline[ROOT].children.iter().map(move |&unit| (it, unit)));
        let exports =
            links.filter(|(it, unit)| it.outline.has_token(*unit, "export")).filter_map(|(it, unit)| it.link(unit));
        let passed_on =
            Vec::from_iter(exports.flat_map(|link| link.1).filter(|it| it.0 == "*" && it.1 != "*").map(|it| it.1));
        for &(file, ref script) in &scripts {
            let mut namespaces = script.namespaces();
            namespaces.extend(&passed_on);
            for unit in script.outline.within(ROOT) {
                let tokens = script.tokens(unit);
                let holds = |at: usize| match tokens[at..] {
                    [name, next, ..] if namespaces.contains(name) => {
                        next != "." && next != "=" && tokens[at.max(1) - 1] != "."
                    }
                    [name] => namespaces.contains(name),
                    // What is loaded here is passed on whole, unless a variable takes it or a member is asked for.
                    ["require" | "import" | "importActual" | "requireActual", "(", source, ")", ref rest @ ..] => {
                        let is_taken = tokens[..at].iter().rev().find(|&&it| it != "await") == Some(&"=")
                            && !tokens.contains(&"exports");
                        source[1..].starts_with('.')
                            && !is_taken
                            && !(rest.first() == Some(&".") && rest.get(1) != Some(&"then"))
                    }
                    _ => false,
                };
                if script.link(unit).is_none() && (0..tokens.len()).any(holds) {
                    let line = *script.outline[unit].lines.start();
                    let why = why.and(JavaScriptStep::HoldsModule(location(sources.path(file), line, line)));
                    self.used(file, script, unit, &why)?;
                }
            }
        }
        Ok(())
    }
}
