//! How a project is recognised and set up.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::own_command::run;
use super::session::JavaScriptTests;
use super::tool::Tool;
use crate::Result;
use crate::config::RunnerConfig;
use crate::ecosystem::javascript::scripts::{Scripts, Steps};
use crate::ecosystem::javascript::workspace;
use crate::runner::{Draft, Evidence, Key, Names, OwnCommand, Problem, RunnerKind, file_in_name, lacking, quoted};
use crate::site::Invocation;
use crate::text::text_of;

pub(crate) const JEST: RunnerKind = RunnerKind {
    name: "jest",
    keys: &[
        Key::START_FOLDER,
        Key::text("script", "The script of package.json whose commands start the runner."),
        Key::list("command", "How the runner is started."),
        Key::ARGS,
    ],
    detect: |root| evidence(root, Tool::Jest),
    search: None,
    draft: |root, it| draft(root, it, Tool::Jest),
    problems: |root, config| problems(root, config, Tool::Jest),
    open: |opening| Ok(Box::new(JavaScriptTests::new(Tool::Jest, opening)?)),
    own_command: OwnCommand::with_plugin(|opening, order| run(Tool::Jest, opening, order)),
    // Jest reads each word as a regular expression.
    filter: |names| filter(names, regex::escape, NO_FILE),
};

pub(crate) const VITEST: RunnerKind = RunnerKind {
    name: "vitest",
    detect: |root| evidence(root, Tool::Vitest),
    draft: |root, it| draft(root, it, Tool::Vitest),
    problems: |root, config| problems(root, config, Tool::Vitest),
    open: |opening| Ok(Box::new(JavaScriptTests::new(Tool::Vitest, opening)?)),
    own_command: OwnCommand::with_plugin(|opening, order| run(Tool::Vitest, opening, order)),
    filter: |names| filter(names, str::to_owned, NO_FILE),
    ..JEST
};

pub(crate) const MOCHA: RunnerKind = RunnerKind {
    name: "mocha",
    detect: |root| evidence(root, Tool::Mocha),
    draft: |root, it| draft(root, it, Tool::Mocha),
    problems: |root, config| problems(root, config, Tool::Mocha),
    open: |opening| Ok(Box::new(JavaScriptTests::new(Tool::Mocha, opening)?)),
    own_command: OwnCommand::with_plugin(|opening, order| run(Tool::Mocha, opening, order)),
    filter: |names| filter(names, str::to_owned, "--grep\nno-test-is-selected"),
    ..JEST
};

pub(crate) const NODE_TEST: RunnerKind = RunnerKind {
    name: "node-test",
    detect: |root| evidence(root, Tool::NodeTest),
    draft: |root, it| draft(root, it, Tool::NodeTest),
    problems: |root, config| problems(root, config, Tool::NodeTest),
    open: |opening| Ok(Box::new(JavaScriptTests::new(Tool::NodeTest, opening)?)),
    own_command: OwnCommand::with_plugin(|opening, order| run(Tool::NodeTest, opening, order)),
    filter: |names| filter(names, str::to_owned, "--test-name-pattern=no-test-is-selected"),
    ..JEST
};

/// What makes Jest and Vitest run no test.
const NO_FILE: &str = "--passWithNoTests\nno-test-is-selected";

fn evidence(root: &Path, tool: Tool) -> Option<Evidence> {
    let package: Value =
        serde_json::from_str(text_of(root.join("package.json")).trim_start_matches('\u{feff}')).ok()?;
    let depends = ["devDependencies", "dependencies"].iter().any(|table| package[table].get(tool.name()).is_some());
    let scripts = Scripts::in_folder(root);
    let is_started = |tool: Tool| !scripts.steps("test", tool.name()).testing.is_empty();
    let is_named =
        package["scripts"]["test"].as_str().is_some_and(|it| it.split_whitespace().any(|it| it == tool.name()));
    // The top of a workspace holds the tool for its members, and a project may keep one that it no longer tests with.
    let is_for_others = Tool::ALL.into_iter().any(is_started)
        || (!workspace::members(root).is_empty() && scripts.for_tests(tool.name()).is_none());
    (is_started(tool) || is_named || (depends && !is_for_others)).then_some(Evidence::Manifest)
}

fn draft(root: &Path, draft: &mut Draft, tool: Tool) {
    draft.find_test_folders(root);
    let scripts = Scripts::in_folder(root);
    let name = scripts.for_tests(tool.name());
    if name != Some("test") && scripts.names().any(|it| it == "test") {
        draft
            .notes
            .push(format!("The script `test` has no plain command that starts {}, so it is not used.", tool.name()));
    }
    let Some(name) = name else { return };
    draft.runner.set_text("script", name);
    let Steps { preparing, others, .. } = scripts.steps(name, tool.name());
    if !preparing.is_empty() {
        let preparing = preparing.join(" && ");
        draft.runner.set_text("build", format!("npm exec -c {}", quoted(&preparing)));
        draft.notes.push(format!(
            "`{preparing}` comes before the tests, and is kept as `build`. Remove that key if the tests do not need it, \
             since with it an edit to any file that no test reads selects every test."
        ));
    }
    if !others.is_empty() {
        let others = others.join(" && ");
        draft
            .notes
            .push(format!("suitecut does not run this part of the script `{name}`, so keep it in your CI: {others}"));
    }
}

fn problems(root: &Path, config: &RunnerConfig, tool: Tool) -> Vec<Problem> {
    let node = Invocation::new("node", root).arg("--version");
    let mut problems = Vec::from_iter(lacking("Node.js", &node, (20, 0), "install Node.js 20 or later"));
    problems.extend(tool.refusal(&config.folder(root)).map(|(problem, command)| Problem {
        problem,
        command,
        is_refusal: true,
    }));
    if tool != Tool::NodeTest && config.words("command").is_empty() && tool.installed(&config.folder(root)).is_none() {
        problems.push(Problem::new("the project's packages are not installed", "npm install"));
    }
    problems
}

/// The files of the tests, one a line. Without any, each tool would run every test.
fn filter(names: &Names<'_>, spell: fn(&str) -> String, for_none: &str) -> Result<String> {
    let files: BTreeSet<String> = names.wanted.iter().map(|name| spell(file_in_name(name))).collect();
    if files.is_empty() {
        return Ok(for_none.into());
    }
    Ok(Vec::from_iter(files).join("\n"))
}
