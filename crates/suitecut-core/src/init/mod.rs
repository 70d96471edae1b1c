//! Recognises a project's test runner, drafts its config, and finds what stands in the way of a measurement.

mod native;
mod toolchains;

use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::collect::process::Invocation;
use crate::collect::runner::{RunnerConfig, RunnerKind};
use crate::{Error, Result};

const TESTS_FILE: &str = "tests.tsv";
const TEST_FOLDERS: [&str; 5] = ["test", "tests", "testsuite", "unittest", "unittests"];

/// The settings that suit a project.
#[derive(Debug, Default)]
pub struct Draft {
    pub runner: RunnerConfig,
    /// Test frameworks and the like that lie inside the project.
    exclude: Vec<String>,
    tests: Vec<String>,
}

/// Something that would make `collect` fail, and the shell command that mends it.
#[derive(Debug, Serialize)]
pub struct Problem {
    pub problem: String,
    pub command: String,
}

impl Problem {
    fn new(problem: impl Into<String>, command: impl Into<String>) -> Self {
        Self { problem: problem.into(), command: command.into() }
    }
}

/// The runners that the project shows signs of, likeliest first: a configured build outranks a mere manifest.
pub fn recognise(root: &Path) -> Result<Vec<RunnerKind>> {
    let has = |name| root.join(name).is_file();
    let (cmake, automake) = (native::cmake_kind(root), has("Makefile.am").then_some(RunnerKind::Automake));
    let cargo = if has(".config/nextest.toml") { RunnerKind::Nextest } else { RunnerKind::Cargo };
    let signs = [
        cmake.filter(|_| native::cmake_folder(root).is_some()),
        automake.filter(|_| native::automake_folder(root).is_some()),
        has("Cargo.toml").then_some(cargo),
        has("go.mod").then_some(RunnerKind::Go),
        toolchains::has_python_tests(root).then_some(RunnerKind::Pytest),
        cmake,
        automake,
        has(TESTS_FILE).then_some(RunnerKind::Commands),
    ];
    let mut kinds = Vec::new();
    for kind in signs.into_iter().flatten() {
        kinds.extend(Some(kind).filter(|kind| !kinds.contains(kind)));
    }
    if kinds.is_empty() && !native::googletest_programs(root).is_empty() {
        kinds.push(RunnerKind::Googletest);
    }
    if kinds.is_empty() {
        return Err(Error::new("there is no sign of automake, CMake, GoogleTest, pytest, Cargo or Go here").in_file(root).cure(
            "Run `suitecut init` in the project's top folder. For any other suite, write one `name<TAB>shell command` \
             a line into tests.tsv, and run it again.",
        ));
    }
    Ok(kinds)
}

impl Draft {
    pub fn new(root: &Path, kind: RunnerKind) -> Self {
        let mut draft = Self { runner: RunnerConfig { kind, ..RunnerConfig::default() }, ..Self::default() };
        match kind {
            RunnerKind::Commands => draft.runner.tests = Some(TESTS_FILE.into()),
            RunnerKind::Automake => native::draft_automake(root, &mut draft),
            RunnerKind::Ctest | RunnerKind::Googletest => native::draft_cmake(root, &mut draft),
            RunnerKind::Pytest => toolchains::draft_pytest(root, &mut draft.runner),
            RunnerKind::Cargo | RunnerKind::Nextest => toolchains::draft_cargo(root, &mut draft.runner),
            RunnerKind::Go => {}
        }
        // Cargo and Go say by themselves which code is test code.
        if !matches!(kind, RunnerKind::Cargo | RunnerKind::Nextest | RunnerKind::Go) {
            draft.tests = TEST_FOLDERS.into_iter().filter(|name| root.join(name).is_dir()).map(String::from).collect();
        }
        draft
    }

    /// The text of `suitecut.toml`.
    pub fn text(&self) -> String {
        let RunnerConfig { kind, tests, folder, programs, command, args, build, skip } = &self.runner;
        let mut text =
            String::from("# suitecut's settings for this project. Paths are relative to this file.\n\n[runner]\n");
        setting(&mut text, "kind", kind, "");
        setting(&mut text, "tests", tests, "One test a line: its name, a tab, and its shell command.");
        setting(&mut text, "folder", folder, "The build that is made with --coverage.");
        setting(&mut text, "programs", programs, "Each case of these programs is a test.");
        setting(&mut text, "command", command, "How pytest is started.");
        setting(&mut text, "args", args, "More arguments for the runner's own tool.");
        setting(&mut text, "build", build, "Runs before the tests do.");
        setting(&mut text, "skip", skip, "These tests belong to a bundled library, and are left out.");
        text += "\n[sources]\n";
        setting(&mut text, "tests", &self.tests, "The tests' own code, which does not tell two tests apart.");
        setting(&mut text, "exclude", &self.exclude, "Not measured at all.");
        if self.exclude.is_empty() {
            text += "# Code that should not be measured at all:\n# exclude = [\"third_party\"]\n";
        }
        text + "\n[collect]\n# If the tests cannot run side by side:\n# jobs = 1\n\n\
                [select]\n# Files that no test depends on, whose change would select everything:\n# ignore = [\"*.md\"]\n"
    }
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
pub fn problems(root: &Path, runner: &RunnerConfig) -> Vec<Problem> {
    match runner.kind {
        RunnerKind::Commands => {
            let missing = runner.tests.iter().filter(|file| !root.join(file).exists());
            let example = |file: &PathBuf| format!("printf '%s\\t%s\\n' NAME 'COMMAND' >> {}", quoted(file));
            missing.map(|file| Problem::new("there is no file of tests yet", example(file))).collect()
        }
        RunnerKind::Automake => native::automake_problems(root, runner),
        RunnerKind::Googletest if !runner.programs.is_empty() && !root.join("CMakeLists.txt").exists() => {
            native::make_problems(root)
        }
        RunnerKind::Ctest | RunnerKind::Googletest => native::cmake_problems(root, runner),
        RunnerKind::Pytest => toolchains::pytest_problems(root, runner),
        RunnerKind::Cargo | RunnerKind::Nextest => toolchains::cargo_problems(root, runner),
        RunnerKind::Go => toolchains::go_problems(root),
    }
}

/// The first version number that a tool prints, as major and minor.
fn version(tool: &Invocation) -> Option<(u32, u32)> {
    let said = tool.output().ok()?;
    let mut numbers = said[said.find(|c: char| c.is_ascii_digit())?..].split(|c: char| !c.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

/// A problem if the tool does not answer, or with a version below `least`.
fn lacking(name: &str, tool: &Invocation, least: (u32, u32), installation: &str) -> Option<Problem> {
    let problem = match version(tool) {
        Some(found) if found >= least => return None,
        Some((major, minor)) => {
            format!("{name} is version {major}.{minor}, and {}.{} or later is needed", least.0, least.1)
        }
        None => format!("{name} is not installed"),
    };
    Some(Problem::new(problem, installation))
}

/// The files and folders down to a depth, by name, without hidden folders and those of package managers.
fn walk(root: &Path, depth: usize) -> impl Iterator<Item = PathBuf> {
    let is_foreign = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() > 0 && (name.starts_with('.') || ["node_modules", "site-packages"].contains(&&*name))
    };
    let entries = walkdir::WalkDir::new(root).max_depth(depth).sort_by_file_name().into_iter();
    entries.filter_entry(move |entry| !is_foreign(entry)).flatten().map(walkdir::DirEntry::into_path)
}

/// A file's text; none if it cannot be read, since every caller only looks for signs.
fn text_of(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
}

fn quoted(word: impl AsRef<Path>) -> String {
    shlex::try_quote(&word.as_ref().to_string_lossy()).unwrap_or_default().into_owned()
}
