//! The changes to `package.json` and to lock files that leave a JavaScript suite as it was.
//!
//! Tests run with the packages that are installed, whatever these files ask for, and those are compared apart from this.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::edits::select_matching_modules;
use super::steps::JavaScriptStep;
use crate::Result;
use crate::ecosystem::javascript::packages::{LOCK_FILES, MANIFEST, WORKSPACE_OF_PNPM};
use crate::ecosystem::javascript::runner::Tool;
use crate::ecosystem::javascript::scripts::{Scripts, Step, Steps};
use crate::ecosystem::javascript::syntax::json_members;
use crate::select::{Build, Context, Reason};
use crate::source::diff::FileChange;
use crate::source::kinds::file_name;
use crate::syntax::{is_listed, pattern};

/// The keys that neither Node.js nor a test runner reads. Of the scripts, only those that start a runner matter.
const UNREAD: &str = "author bugs contributors description engines eslintConfig files funding homepage husky keywords \
                      license lint-staged maintainers prettier private publishConfig release repository scripts version";
/// The keys that say what to install.
const INSTALLING: &str = "dependencies devDependencies optionalDependencies overrides packageManager peerDependencies \
                          peerDependenciesMeta pnpm resolutions";

/// Selects the tests whose own code may read a changed file of this kind, and says whether that is enough.
///
/// Nobody knows what was installed for a version that is not on disk.
pub(crate) fn narrow(context: &mut Context, change: &FileChange, is_on_disk: bool) -> Result<bool> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"package\.json|/package["']"#));
    let Build::Reads(inputs) = &context.trust.build else { return Ok(false) };
    if inputs.installed.is_empty() || inputs.reads(change.path()) {
        return Ok(false);
    }
    let name = file_name(change.path());
    if name != MANIFEST {
        return Ok(is_on_disk && (LOCK_FILES.contains(&name) || name == WORKSPACE_OF_PNPM));
    }
    let is_harmless = |key: &str| is_listed(UNREAD, key) || (is_on_disk && is_listed(INSTALLING, key));
    // The order of the keys within `exports` matters, so texts are compared and not values.
    let [old, new] = change.texts().map(|text| {
        let members = json_members(text)?;
        Some(Vec::from_iter(members.into_iter().filter(|(key, _)| !is_harmless(key))))
    });
    let [tests_before, tests_now] = change.texts().map(test_commands);
    if old.is_none() || old != new || tests_before != tests_now {
        return Ok(false);
    }
    select_matching_modules(context, "package", &NAME, &Reason::of(change).and(JavaScriptStep::LoadsReader))?;
    Ok(true)
}

/// For each script that starts a runner, what it runs up to the end of its tests.
fn test_commands(manifest: &[u8]) -> Vec<(String, Vec<String>, Vec<Step>)> {
    let scripts = Scripts::parse(manifest);
    let steps = scripts.names().flat_map(|name| Tool::ALL.map(|tool| (name, scripts.steps(name, tool.name()))));
    let testing = steps.filter(|(_, steps)| !steps.testing.is_empty());
    testing.map(|(name, Steps { preparing, testing, .. })| (name.to_owned(), preparing, testing)).collect()
}
