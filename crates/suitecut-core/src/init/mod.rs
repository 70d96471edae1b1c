//! Recognises a project's test runner, drafts its config, and finds what stands in the way of a measurement.

use std::fmt::Write;
use std::path::Path;

use serde::Serialize;

use crate::build::systems;
use crate::config::{Project, RunnerConfig};
use crate::runner::{Draft, KINDS, Key, Problem, RunnerKind, keys_of, kind_of};
use crate::{Error, Result};

/// The runners that the project shows signs of, likeliest first.
pub fn recognise(root: &Path) -> Result<Vec<&'static RunnerKind>> {
    let mut detected: Vec<_> = KINDS.iter().filter_map(|&kind| Some(((kind.detect)(root)?, kind))).collect();
    detected.sort_by_key(|(evidence, _)| *evidence);
    let mut kinds: Vec<&RunnerKind> = detected.into_iter().map(|(_, kind)| kind).collect();
    if kinds.is_empty() {
        kinds.extend(KINDS.iter().filter(|kind| kind.search.is_some_and(|search| search(root))));
    }
    if kinds.is_empty() {
        return Err(Error::new("there is no sign of automake, CMake, Meson, a Makefile, pytest, Cargo or Go here").in_file(root).cure(
            "Run `suitecut init` in the project's top folder. For any other suite, write one `name<TAB>shell command` \
             a line into tests.tsv, and run it again.",
        ));
    }
    Ok(kinds)
}

/// The text of a `suitecut.toml` that suits the project.
pub fn draft_config(root: &Path, kind: &RunnerKind) -> String {
    let mut draft = Draft { runner: RunnerConfig::new(kind.name), ..Draft::default() };
    (kind.draft)(root, &mut draft);

    let mut text =
        String::from("# suitecut's settings for this project. Paths are relative to this file.\n\n[runner]\n");
    for Key { name, remark, .. } in keys_of(kind) {
        setting(&mut text, name, &draft.runner.get(name), remark);
    }
    if let Some(system) = draft.build_system {
        text += "\n[build]\n";
        setting(&mut text, "system", &system, "suitecut measures a build of its own, which it makes under .suitecut/.");
        text += "# Options besides those of your own build, such as the one that turns the tests on:\n# options = []\n";
    }
    text += "\n[sources]\n";
    setting(&mut text, "tests", &draft.tests, "The tests' own code, which does not tell two tests apart.");
    setting(&mut text, "exclude", &draft.exclude, "Not measured at all.");
    if draft.exclude.is_empty() {
        text += "# Code that should not be measured at all:\n# exclude = [\"third_party\"]\n";
    }
    text + "\n[collect]\n# If the tests cannot run side by side:\n# jobs = 1\n\n\
            [select]\n# Files that no test depends on, whose change would select everything:\n# ignore = [\"*.md\"]\n"
}

/// Writes a key below its remark, unless it has no value.
fn setting(text: &mut String, key: &str, value: &impl Serialize, remark: &str) {
    let Ok(value) = toml::Value::try_from(value) else { return };
    if value.as_array().is_none_or(|items| !items.is_empty()) {
        let remark = if remark.is_empty() { String::new() } else { format!("# {remark}\n") };
        writeln!(text, "{remark}{key} = {value}").expect("a string takes any text");
    }
}

/// What must be mended before this runner can measure the project, in the order in which to mend it.
pub fn problems(project: &Project, runner: &RunnerConfig) -> Result<Vec<Problem>> {
    let kind = kind_of(runner)?;
    let Some(build) = &project.config.build else { return Ok((kind.problems)(&project.root, runner)) };
    let tools = systems::named(&build.system)?.tools(&project.root);
    let missing = tools.into_iter().filter(|(tool, _)| which::which(tool).is_err());
    let mut problems: Vec<Problem> = missing
        .map(|(tool, package)| {
            Problem::new(format!("{tool} is not installed"), format!("sudo apt-get install {package}"))
        })
        .collect();
    // The other runners would only speak of a build that the user makes.
    if runner.text("tests").is_some() {
        problems.extend((kind.problems)(&project.root, runner));
    }
    Ok(problems)
}
