//! How a Rust project is recognised and set up, for the runners `cargo` and `nextest`.

use std::collections::BTreeSet;
use std::path::Path;

use super::runner::Cargo;
use super::{cargo_run, nextest, nextest_run};
use crate::Result;
use crate::config::RunnerConfig;
use crate::runner::{Draft, Evidence, Key, Names, OwnCommand, Problem, RunnerKind, lacking};
use crate::site::Invocation;
use crate::text::text_of;

pub(crate) const CARGO: RunnerKind = RunnerKind {
    name: "cargo",
    keys: &[Key::START_FOLDER, Key::ARGS],
    detect: |root| evidence(root).filter(|_| !configures_nextest(root)),
    search: None,
    draft,
    problems,
    open: |opening| Ok(Box::new(Cargo::new(opening, false))),
    own_command: OwnCommand::compiled(cargo_run::run),
    filter: harness_arguments,
};

pub(crate) const NEXTEST: RunnerKind = RunnerKind {
    name: "nextest",
    detect: |root| evidence(root).filter(|_| configures_nextest(root)),
    open: |opening| Ok(Box::new(Cargo::new(opening, true))),
    own_command: OwnCommand { finds_new_tests: true, ..OwnCommand::compiled(nextest_run::run) },
    filter: filterset,
    ..CARGO
};

fn evidence(root: &Path) -> Option<Evidence> {
    root.join("Cargo.toml").is_file().then_some(Evidence::Manifest)
}

fn configures_nextest(root: &Path) -> bool {
    root.join(".config/nextest.toml").is_file()
}

/// The arguments after `cargo test --`. They name what to leave out, since doctests cannot be named.
fn harness_arguments(names: &Names<'_>) -> Result<String> {
    let paths = |names: &[&str]| -> BTreeSet<String> {
        names.iter().filter_map(|name| Some(name.split_once(' ')?.1.to_owned())).collect()
    };
    let mut words = vec!["--exact".to_owned()];
    words.extend(paths(&names.others).difference(&paths(&names.wanted)).map(|path| format!("--skip={path}")));
    Ok(words.join(" "))
}

/// The value of nextest's `-E`.
fn filterset(names: &Names<'_>) -> Result<String> {
    let tests = names.wanted.iter().filter_map(|name| name.split_once(' '));
    let terms: Vec<String> = tests.map(|(id, test)| format!("({})", nextest::filter(id, test))).collect();
    Ok(if terms.is_empty() { "none()".into() } else { terms.join(" | ") })
}

fn draft(root: &Path, draft: &mut Draft) {
    let manifest: toml::Table = toml::from_str(&text_of(root.join("Cargo.toml"))).unwrap_or_default();
    if manifest.contains_key("workspace") {
        draft.runner.set_words("args", ["--workspace"]);
    }
}

fn problems(root: &Path, runner: &RunnerConfig) -> Vec<Problem> {
    let cargo = Invocation::new("cargo", root);
    if let Some(problem) = lacking("cargo", &cargo.clone().arg("--version"), (1, 65), "rustup default stable") {
        return vec![problem];
    }
    let nextest = (runner.kind() == NEXTEST.name).then(|| {
        lacking("cargo-nextest", &cargo.args(["nextest", "--version"]), (0, 9), "cargo install --locked cargo-nextest")
    });
    Vec::from_iter(nextest.flatten())
}
