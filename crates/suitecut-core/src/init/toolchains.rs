//! Python, Rust and Go projects, which need no special build from the user, only the right tools.

use std::path::Path;

use super::{Problem, lacking, quoted, text_of, walk};
use crate::collect::process::Invocation;
use crate::collect::runner::{LlvmTools, RunnerConfig, RunnerKind};

const PYTEST_CONFIGS: [&str; 5] = ["pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"];
const PRINT_ORIGIN: &str = "import importlib.util, sys; print(importlib.util.find_spec(sys.argv[1]).origin)";

fn pytest_settings(root: &Path) -> String {
    PYTEST_CONFIGS.map(|name| text_of(root.join(name))).concat()
}

pub(super) fn has_python_tests(root: &Path) -> bool {
    let is_test = |name: &str| name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py"));
    pytest_settings(root).contains("pytest")
        || walk(root, 4).any(|path| path.file_name().is_some_and(|it| is_test(&it.to_string_lossy())))
}

pub(super) fn draft_pytest(root: &Path, runner: &mut RunnerConfig) {
    let own = [".venv/bin/python", "venv/bin/python"].into_iter().find(|python| root.join(python).exists());
    let works = |words: &[&str]| Invocation::new(words[0], root).args(&words[1..]).arg("--version").output().is_ok();
    let as_module = [own.unwrap_or("python3"), "-m", "pytest"];
    let words = if own.is_none() && !works(&as_module) && works(&["pytest"]) { &["pytest"][..] } else { &as_module };
    runner.command = words.iter().map(|&word| word.into()).collect();
}

pub(super) fn pytest_problems(root: &Path, runner: &RunnerConfig) -> Vec<Problem> {
    let pytest = runner.pytest(root);
    let is_module = pytest.args == ["-m", "pytest"];
    let python = quoted(runner.command.first().filter(|_| is_module).map_or("python3", String::as_str));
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

pub(super) fn draft_cargo(root: &Path, runner: &mut RunnerConfig) {
    let manifest: toml::Table = toml::from_str(&text_of(root.join("Cargo.toml"))).unwrap_or_default();
    runner.args.extend(manifest.contains_key("workspace").then(|| "--workspace".into()));
}

pub(super) fn cargo_problems(root: &Path, runner: &RunnerConfig) -> Vec<Problem> {
    let cargo = Invocation::new("cargo", root);
    if let Some(problem) = lacking("cargo", &cargo.clone().arg("--version"), (1, 65), "rustup default stable") {
        return vec![problem];
    }
    let llvm = LlvmTools::find(root).err().map(|error| Problem::new(error.cause(), LlvmTools::installation(root)));
    let nextest = (runner.kind == RunnerKind::Nextest).then(|| {
        lacking("cargo-nextest", &cargo.args(["nextest", "--version"]), (0, 9), "cargo install --locked cargo-nextest")
    });
    llvm.into_iter().chain(nextest.flatten()).collect()
}

pub(super) fn go_problems(root: &Path) -> Vec<Problem> {
    Vec::from_iter(lacking(
        "Go",
        &Invocation::new("go", root).arg("version"),
        (1, 16),
        "sudo apt-get install golang-go",
    ))
}
