//! How a project is recognised and set up whose tests unittest runs, by itself or through a script such as Django's.

use std::path::Path;

use super::framework::Framework;
use super::interpreter::{command, interpreter};
use super::pytest::PYTEST;
use super::signs::{own_python, script, uses_unittest};
use crate::Result;
use crate::config::RunnerConfig;
use crate::runner::{Draft, Evidence, Key, Names, OwnCommand, Problem, RunnerKind};
use crate::site::Site;
use crate::text::text_of;

pub(crate) const UNITTEST: RunnerKind = RunnerKind {
    name: Framework::Unittest.name(),
    keys: &[Key::START_FOLDER, Key::list("command", "How the tests are started."), Key::ARGS],
    detect: |root| uses_unittest(root).then_some(Evidence::Manifest),
    draft,
    problems,
    own_command: OwnCommand { keeps_a_budget: false, ..PYTEST.own_command },
    filter: labels,
    ..PYTEST
};

fn draft(root: &Path, draft: &mut Draft) {
    let mut words = vec![own_python(root).unwrap_or("python3")];
    words.extend(script(root).unwrap_or(&["-m", "unittest"]));
    // unittest looks only into packages.
    let apart =
        ["tests", "test"].into_iter().find(|it| root.join(it).is_dir() && !root.join(it).join("__init__.py").exists());
    words.extend(apart.filter(|_| script(root).is_none()).into_iter().flat_map(|folder| ["discover", "-s", folder]));
    draft.runner.set_words("command", Vec::from_iter(words.into_iter().map(String::from)));
    draft.find_test_folders(root);
}

fn problems(root: &Path, runner: &RunnerConfig) -> Vec<Problem> {
    let tests = command(&Site::at(root), runner);
    let is_djangos = tests
        .args
        .iter()
        .any(|word| word.to_string_lossy().ends_with(".py") && text_of(tests.folder.join(word)).contains("django"));
    let lacking =
        interpreter(&tests).filter(|it| is_djangos && it.clone().args(["-c", "import django"]).output().is_err());
    Vec::from_iter(
        lacking.map(|python| Problem::new("Django is not installed", format!("{python} -m pip install django"))),
    )
}

/// The dotted names that unittest and Django take, one a line. Without any, both would run every test.
fn labels(names: &Names<'_>) -> Result<String> {
    let label = |name: &&str| name.replacen(".py", "", 1).replace("/__init__", "").replace("::", ".").replace('/', ".");
    Ok(if names.wanted.is_empty() {
        "-k\nno-test-is-selected".into()
    } else {
        Vec::from_iter(names.wanted.iter().map(label)).join("\n")
    })
}
