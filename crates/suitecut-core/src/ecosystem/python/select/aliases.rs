//! The words that stand for a module in other modules.

use std::collections::BTreeSet;

use super::imports::module_name;
use super::modules::Modules;
use crate::Result;

/// The module's own name, and each name that an `import … as` gives to it or to one of those.
pub(super) fn aliases_of(modules: &Modules, path: &str, is_test_module: bool) -> Result<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    let mut pending = vec![module_name(path).to_owned()];
    while let Some(name) = pending.pop() {
        if !found.insert(name.clone()) {
            continue;
        }
        for module in modules.naming(&name)? {
            for import in &module.imports {
                let imported = import.name.as_deref().or(import.module.rsplit('.').next());
                // A plain `import a.b` sets `a`.
                if imported == Some(&name) && (import.name.is_some() || import.binds != import.library()) {
                    pending.push(import.binds.clone());
                }
            }
        }
    }
    // Fixtures and hooks get a test's module as `request.module` or `item.module`.
    found.extend(is_test_module.then(|| "module".to_owned()));
    Ok(found)
}
