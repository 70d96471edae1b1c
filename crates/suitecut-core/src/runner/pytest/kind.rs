//! How a pytest project is recognised and set up.

use std::path::Path;

use super::runner::Pytest;
use crate::config::RunnerConfig;
use crate::process::Invocation;
use crate::runner::filter::argument_file;
use crate::runner::kind::{Draft, Evidence, Key, Problem, RunnerKind};
use crate::runner::signs::{quoted, walk};
use crate::runner::tools::lacking;
use crate::text::text_of;

pub(in crate::runner) const PYTEST: RunnerKind = RunnerKind {
    name: "pytest",
    keys: &[Key::START_FOLDER, Key::list("command", "How pytest is started."), Key::ARGS],
    detect: |root| has_python_tests(root).then_some(Evidence::Manifest),
    search: None,
    draft,
    problems,
    open: |root, config| Ok(Box::new(Pytest::new(root, command(root, config).args(config.words("args"))))),
    filter: argument_file,
};

const PYTEST_CONFIGS: [&str; 5] = ["pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"];
const PRINT_ORIGIN: &str = "import importlib.util, sys; print(importlib.util.find_spec(sys.argv[1]).origin)";

/// The words that start pytest, without the config's `args`.
pub(crate) fn command(root: &Path, config: &RunnerConfig) -> Invocation {
    let folder = config.folder(root);
    match config.words("command").split_first() {
        Some((path, args)) if path.contains('/') => Invocation::new(root.join(path), folder).args(args),
        Some((program, args)) => Invocation::new(program, folder).args(args),
        None => Invocation::new("python3", folder).args(["-m", "pytest"]),
    }
}

fn pytest_settings(root: &Path) -> String {
    PYTEST_CONFIGS.map(|name| text_of(root.join(name))).concat()
}

fn has_python_tests(root: &Path) -> bool {
    let is_test = |name: &str| name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py"));
    pytest_settings(root).contains("pytest")
        || walk(root, 4).any(|path| path.file_name().is_some_and(|it| is_test(&it.to_string_lossy())))
}

fn draft(root: &Path, draft: &mut Draft) {
    let own = [".venv/bin/python", "venv/bin/python"].into_iter().find(|python| root.join(python).exists());
    let works = |words: &[&str]| Invocation::new(words[0], root).args(&words[1..]).arg("--version").output().is_ok();
    let as_module = [own.unwrap_or("python3"), "-m", "pytest"];
    let words = if own.is_none() && !works(&as_module) && works(&["pytest"]) { &["pytest"][..] } else { &as_module };
    draft.runner.set_words("command", words.iter().copied());
    draft.find_test_folders(root);
}

fn problems(root: &Path, runner: &RunnerConfig) -> Vec<Problem> {
    let pytest = command(root, runner);
    let is_module = pytest.args == ["-m", "pytest"];
    let python = quoted(runner.words("command").first().filter(|_| is_module).map_or("python3", String::as_str));
    let installation = format!("{python} -m pip install --upgrade pytest");
    let mut problems = Vec::from_iter(lacking("pytest", &pytest.clone().arg("--version"), (7, 0), &installation));

    // Under src/, a package is found only where it is installed, and a copy in site-packages would not be measured.
    let is_ours = |name: &str| {
        let origin = Invocation::new(&pytest.program, root).args(["-c", PRINT_ORIGIN, name]).output();
        origin.is_ok_and(|path| {
            Path::new(path.trim_end()).canonicalize().is_ok_and(|it| it.starts_with(root.join("src")))
        })
    };
    let sources = root.join("src");
    let packages = walk(&sources, 1).skip(1).filter(|folder| folder.join("__init__.py").is_file());
    let names: Vec<String> = packages.filter_map(|folder| Some(folder.file_name()?.to_str()?.to_owned())).collect();
    if is_module
        && !pytest_settings(root).contains("pythonpath")
        && let Some(name) = names.iter().find(|name| !is_ours(name))
    {
        let problem = format!("Python does not import `{name}` from src/, so the tests would not run this code");
        problems.push(Problem::new(problem, format!("{python} -m pip install --editable .")));
    }
    problems
}
