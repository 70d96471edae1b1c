//! Writes `suitecut.toml`.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;

use serde::Serialize;

use super::suites::Found;
use crate::config::suites::{NAME, OWN_BUILD};
use crate::ecosystem::keys_of;
use crate::runner::Key;

/// The text of a `suitecut.toml` that suits the project.
pub fn config_text(Found { suites, .. }: &Found) -> String {
    let mut text = String::from("# suitecut's settings for this project. Paths are relative to this file.\n");
    let mut names = HashSet::new();
    for (kind, draft) in suites {
        if suites.len() == 1 {
            text += "\n[runner]\n";
        } else {
            let numbered = (2..).map(|number| format!("{}-{number}", kind.name));
            let name = std::iter::once(kind.name.to_owned()).chain(numbered).find(|name| names.insert(name.clone()));
            text += "\n[[suite]]\n";
            setting(&mut text, NAME, &name, "");
            setting(
                &mut text,
                OWN_BUILD,
                &draft.build_system.map(|_| true),
                "It runs on the build that [build] describes.",
            );
        }
        for Key { name, remark, .. } in keys_of(kind) {
            setting(&mut text, name, &draft.runner.get(name), remark);
        }
    }
    let tests: BTreeSet<&String> = suites.iter().flat_map(|(_, draft)| &draft.tests).collect();
    let exclude: Vec<&String> = suites.iter().flat_map(|(_, draft)| &draft.exclude).collect();
    if let Some(system) = suites.iter().find_map(|(_, draft)| draft.build_system) {
        text += "\n[build]\n";
        setting(&mut text, "system", &system, "suitecut measures a build of its own, which it makes under .suitecut/.");
        let source = suites.iter().find_map(|(_, draft)| draft.build_source.as_ref());
        setting(&mut text, "source", &source, "The folder of the main build file.");
        text += "# Options besides those of your own build, such as the one that turns the tests on:\n# options = []\n";
    }
    text += "\n[sources]\n";
    setting(&mut text, "tests", &tests, "The tests' own code, which does not tell two tests apart.");
    setting(&mut text, "exclude", &exclude, "Not measured at all.");
    if exclude.is_empty() {
        text += "# Code that should not be measured at all:\n# exclude = [\"third_party\"]\n";
    }
    text + "\n[collect]\n# If the tests cannot run side by side:\n# jobs = 1\n\n\
            [select]\n# Files that no test depends on, even if one reads them:\n# ignore = [\"*.md\"]\n"
}

/// Writes a key below its remark, unless it has no value.
fn setting(text: &mut String, key: &str, value: &impl Serialize, remark: &str) {
    let Ok(value) = toml::Value::try_from(value) else { return };
    if value.as_array().is_none_or(|items| !items.is_empty()) {
        let remark = if remark.is_empty() { String::new() } else { format!("# {remark}\n") };
        writeln!(text, "{remark}{key} = {value}").expect("a string takes any text");
    }
}
