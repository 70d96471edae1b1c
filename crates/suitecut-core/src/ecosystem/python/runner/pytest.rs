//! How a pytest project is recognised and set up.

use std::path::Path;

use super::interpreter::command;
use super::session::PythonTests;
use super::signs::{has_python_tests, own_python, pytest_settings, uses_unittest};
use super::{tox, uv};
use crate::Result;
use crate::config::RunnerConfig;
use crate::runner::{Draft, Evidence, Key, Names, OwnCommand, Problem, RunnerKind, lacking, quoted};
use crate::site::{Invocation, Site, walk};

pub(crate) const PYTEST: RunnerKind = RunnerKind {
    name: "pytest",
    keys: &[Key::START_FOLDER, Key::list("command", "How pytest is started."), Key::ARGS],
    detect: |root| (has_python_tests(root) && !uses_unittest(root)).then_some(Evidence::Manifest),
    search: None,
    draft,
    problems,
    open: |opening| Ok(Box::new(PythonTests::new(opening))),
    own_command: OwnCommand::with_plugin(super::own_command::run),
    filter: argument_file,
};

const PRINT_ORIGIN: &str = "import importlib.util, sys; print(importlib.util.find_spec(sys.argv[1]).origin)";

/// uv comes before tox, which takes a second or more to start.
fn draft(root: &Path, draft: &mut Draft) {
    let mut kept = uv::draft(root).map(|command| [command, Vec::new()]);
    if kept.is_none() && tox::is_set_up(root) {
        kept = tox::draft(root);
        draft.notes.extend(kept.is_none().then(|| {
            "tox is not used: it is not installed, or no default environment can run here and hands {posargs} to pytest.".into()
        }));
    }
    let [command, args] = kept.unwrap_or_else(|| [plain_command(root), Vec::new()]);
    draft.runner.set_words("command", command);
    if !args.is_empty() {
        draft.runner.set_words("args", args);
    }
    draft.find_test_folders(root);
}

fn plain_command(root: &Path) -> Vec<String> {
    let own = own_python(root);
    let works = |words: &[&str]| Invocation::new(words[0], root).args(&words[1..]).arg("--version").output().is_ok();
    let as_module = [own.unwrap_or("python3"), "-m", "pytest"];
    let words = if own.is_none() && !works(&as_module) && works(&["pytest"]) { &["pytest"][..] } else { &as_module };
    words.iter().map(|&word| word.into()).collect()
}

fn problems(root: &Path, runner: &RunnerConfig) -> Vec<Problem> {
    let pytest = command(&Site::at(root), runner);
    if tox::is_started_by(&pytest) {
        // tox installs what the tests need, and prints too much else for a version to be found in it.
        return Vec::from_iter(pytest.clone().arg("--version").output().err().map(|error| {
            Problem::new(format!("tox cannot start pytest: {}", error.cause()), format!("{pytest} --version"))
        }));
    }
    let is_module = pytest.args == ["-m", "pytest"];
    let python = quoted(runner.words("command").first().filter(|_| is_module).map_or("python3", String::as_str));
    let installation = match pytest.program == "uv" {
        true => "uv add --dev --upgrade-package pytest pytest".into(),
        false => format!("{python} -m pip install --upgrade pytest"),
    };
    let mut problems = Vec::from_iter(lacking("pytest", &pytest.clone().arg("--version"), (7, 0), &installation));

    // Under src/, a package is found only where it is installed.
    let is_installed =
        |name: &str| Invocation::new(&pytest.program, root).args(["-c", PRINT_ORIGIN, name]).output().is_ok();
    let sources = root.join("src");
    let packages = walk(&sources, 1).skip(1).filter(|folder| folder.join("__init__.py").is_file());
    let names: Vec<String> = packages.filter_map(|folder| Some(folder.file_name()?.to_str()?.to_owned())).collect();
    if is_module
        && !pytest_settings(root).contains("pythonpath")
        && let Some(name) = names.iter().find(|name| !is_installed(name))
    {
        let problem = format!("`{name}` in src/ is not installed, so the tests cannot import it");
        problems.push(Problem::new(problem, format!("{python} -m pip install --editable .")));
    }
    problems
}

/// A file for `pytest @FILE`, with one argument a line. Without any, pytest would run every test.
fn argument_file(names: &Names<'_>) -> Result<String> {
    Ok(if names.wanted.is_empty() { "--collect-only\n-qq".into() } else { names.wanted.join("\n") })
}
