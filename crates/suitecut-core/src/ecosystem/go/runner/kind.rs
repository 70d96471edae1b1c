//! How a Go project is recognised and set up.

use std::path::Path;

use super::session::GoTest;
use super::{modules, own_command};
use crate::Result;
use crate::config::RunnerConfig;
use crate::runner::{Draft, Evidence, Key, Names, OwnCommand, Problem, RunnerKind, lacking};
use crate::site::Invocation;

pub(crate) const GO: RunnerKind = RunnerKind {
    name: "go",
    keys: &[Key::ARGS],
    detect: |root| ["go.mod", "go.work"].iter().any(|name| root.join(name).is_file()).then_some(Evidence::Manifest),
    search: Some(|root| !modules::with_tests(root).is_empty()),
    draft,
    problems,
    open: |opening| Ok(Box::new(GoTest::new(opening))),
    own_command: OwnCommand { finds_new_tests: true, ..OwnCommand::compiled(own_command::run) },
    filter,
};

/// The value of `-run`. It cannot tell packages apart, so a namesake in another one runs too.
fn filter(names: &Names<'_>) -> Result<String> {
    Ok(own_command::any_of(names.wanted.iter().filter_map(|name| name.rsplit('.').next()).collect()))
}

fn draft(root: &Path, draft: &mut Draft) {
    let patterns = modules::with_tests(root);
    if patterns.iter().any(|pattern| pattern != modules::EVERYTHING) {
        draft.runner.set_words("args", patterns);
    }
}

fn problems(root: &Path, _: &RunnerConfig) -> Vec<Problem> {
    let version = Invocation::new("go", root).arg("version");
    Vec::from_iter(lacking("Go", &version, (1, 16), "sudo apt-get install golang-go"))
}
