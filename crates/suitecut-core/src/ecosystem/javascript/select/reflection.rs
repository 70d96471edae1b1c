//! Selects the statements that take a changed module as an object, and so can read an export without naming it.

use std::collections::HashSet;

use super::search::Search;
use super::steps::JavaScriptStep;
use crate::Result;
use crate::model::FileId;
use crate::select::{Reason, location};
use crate::syntax::ROOT;

/// The last word of a path, without its extensions.
fn stem(path: &str) -> &str {
    path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default()
}

/// What an import of a module can end in. `lib/index.ts` is also imported as `lib`.
fn stems(path: &str) -> impl Iterator<Item = &str> {
    let folder = path.rsplit_once('/').filter(|_| stem(path) == "index").map(|it| stem(it.0));
    std::iter::once(stem(path)).chain(folder)
}

/// The module that is loaded at this token and passed on whole, as it is unless a variable takes it or a member is
/// asked for.
fn passed_whole<'t>(tokens: &[&'t str], at: usize) -> Option<&'t str> {
    let ["require" | "import" | "importActual" | "requireActual", "(", source, ")", ref rest @ ..] = tokens[at..]
    else {
        return None;
    };
    let is_taken = tokens[..at].iter().rev().find(|&&it| it != "await") == Some(&"=") && !tokens.contains(&"exports");
    let is_asked = rest.first() == Some(&".") && rest.get(1) != Some(&"then");
    Some(source).filter(|it| it.get(1..2) == Some(".") && !is_taken && !is_asked)
}

fn is_used_whole(tokens: &[&str], at: usize) -> bool {
    tokens.get(at + 1).is_none_or(|&next| next != "." && next != "=" && tokens[at.max(1) - 1] != ".")
}

impl Search<'_, '_> {
    pub(super) fn select_reflection(&mut self, exporters: &[(FileId, Reason)]) -> Result<()> {
        let sources = self.context.sources;
        let mut scripts = Vec::new();
        for file in (0..sources.store.files().len() as u32).map(FileId) {
            scripts.extend(self.script(file)?.map(|script| (file, script)));
        }
        let known: HashSet<&str> = scripts.iter().flat_map(|it| stems(sources.path(it.0))).collect();
        // Only a relative path that ends in the name of another module is sure to mean none of these.
        let meant_by = |source: &str| {
            let source = source.trim_matches(['"', '\'', '`']);
            let is_plain = source.starts_with('.') && !stem(source).is_empty() && known.contains(stem(source));
            let may_be_meant = move |file: FileId| !is_plain || stems(sources.path(file)).any(|it| it == stem(source));
            exporters.iter().filter(|it| may_be_meant(it.0)).collect::<Vec<_>>()
        };

        let mut passed_on = Vec::new();
        for (file, script) in &scripts {
            let exports = script.outline[ROOT].children.iter().filter(|&&it| script.outline.has_token(it, "export"));
            for (source, names) in exports.filter_map(|&unit| script.link(unit)) {
                let (Some(source), [("*", alias)]) = (source, &names[..]) else { continue };
                let Some((_, why)) = meant_by(source).first().copied() else { continue };
                self.note_exporter(*file, why);
                passed_on.extend((*alias != "*").then_some((*alias, source)));
            }
        }
        for &(file, ref script) in &scripts {
            let mut namespaces = script.namespaces();
            namespaces.extend(&passed_on);
            for unit in script.outline.within(ROOT).filter(|&unit| script.link(unit).is_none()) {
                let tokens = script.tokens(unit);
                for at in 0..tokens.len() {
                    let loaded = passed_whole(&tokens, at);
                    let named = namespaces.iter().filter(|it| it.0 == tokens[at] && is_used_whole(&tokens, at));
                    for (exporter, why) in named.map(|it| it.1).chain(loaded).flat_map(meant_by) {
                        let line = *script.outline[unit].lines.start();
                        let why = why.and(JavaScriptStep::HoldsModule(location(sources.path(file), line, line)));
                        // A function of the top level that loads a module reaches only the tests that load it.
                        match loaded.is_some() && script.top(unit) == unit && tokens[..at].contains(&"=>") {
                            true => self.select_loaders(*exporter, &why)?,
                            false => self.used(file, script, unit, at, &why)?,
                        }
                        if loaded.is_none() {
                            break;
                        }
                    }
                }
            }
        }
        Ok(())
    }
}
