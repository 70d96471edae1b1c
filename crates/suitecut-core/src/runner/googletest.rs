//! GoogleTest programs, one case at a time. A test is named `Suite.Case`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::native::BUILD_DEPTH;
use super::one_by_one::OneByOne;
use super::signs::walk;
use crate::config::RunnerConfig;
use crate::coverage::test_code::mark_test_file;
use crate::coverage::{Launch, Recording};
use crate::model::{Observation, Outcome, TestCase};
use crate::process::{Finished, Invocation, json_values, scratch_folder};
use crate::{Error, Result};

pub(super) const FILTER: &str = "--gtest_filter=";
const RESULTS: &str = "googletest.json";

#[derive(Deserialize)]
struct Results {
    testsuites: Vec<Suite>,
}

#[derive(Deserialize)]
struct Suite {
    name: String,
    #[serde(default)]
    testsuite: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    #[serde(default)]
    name: String,
    file: Option<PathBuf>,
    status: Option<String>,
    result: Option<String>,
}

/// Whether a program holds GoogleTest, or loads it as a library.
pub(super) fn is_googletest(program: &Path) -> bool {
    let bytes = std::fs::read(program).unwrap_or_default();
    let has = |mark: &str| memchr::memmem::find(&bytes, mark.as_bytes()).is_some();
    bytes.starts_with(b"\x7fELF") && (has("This program contains tests written using") || has("libgtest"))
}

/// The GoogleTest programs in a folder and below it.
pub(super) fn programs_in(folder: &Path) -> Vec<PathBuf> {
    let is_program = |path: &PathBuf| {
        let runs = path.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0);
        runs && !path.file_name().unwrap_or_default().to_string_lossy().contains(".so")
    };
    walk(folder, BUILD_DEPTH).filter(is_program).filter(|path| is_googletest(path)).collect()
}

fn with_results(program: &Invocation, folder: &Path) -> Invocation {
    let mut flag = OsString::from("--gtest_output=json:");
    flag.push(folder.join(RESULTS));
    program.clone().arg(flag)
}

/// Each case by its full name. A program that ended early has written none.
fn read_results(folder: &Path) -> Result<Option<Vec<Case>>> {
    let Ok(bytes) = std::fs::read(folder.join(RESULTS)) else { return Ok(None) };
    let Some(Results { testsuites }) = json_values("GoogleTest", &String::from_utf8_lossy(&bytes))?.pop() else {
        return Ok(None);
    };
    let cases = testsuites.into_iter().flat_map(|Suite { name, testsuite }| {
        testsuite.into_iter().map(move |case| Case { name: unescaped(format!("{name}.{}", case.name)), ..case })
    });
    Ok(Some(cases.collect()))
}

/// Where `char` is signed, GoogleTest escapes each byte of a non-ASCII letter as a character of its own.
fn unescaped(name: String) -> String {
    let bytes: Option<Vec<u8>> = name.chars().map(|character| character.try_into().ok()).collect();
    bytes.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or(name)
}

/// The name of each case of a program, with the invocation that runs it alone.
pub(super) fn cases(program: &Invocation) -> Result<Vec<(String, Invocation)>> {
    let scratch = scratch_folder()?;
    with_results(program, scratch.path()).arg("--gtest_list_tests").env("GCOV_PREFIX", scratch.path()).output()?;
    let cases = read_results(scratch.path())?.ok_or_else(|| {
        Error::new("this program gave no list of GoogleTest cases")
            .in_file(&program.program)
            .cure("It needs GoogleTest 1.8.1 or later, and must pass its arguments to InitGoogleTest.")
    })?;
    // A filter cannot escape its own signs, but `?` matches any byte.
    let alone = |name: &str| program.clone().arg(format!("{FILTER}{}", name.replace([':', '-', '*'], "?")));
    Ok(cases.into_iter().map(|case| (case.name.clone(), alone(&case.name))).collect())
}

/// Runs the cases that an invocation's filter names.
pub(super) fn execute(cases: &Invocation, scratch: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
    let finished = launch(with_results(cases, scratch))?;
    let checked = |case: &Case| case.status.as_deref() == Some("RUN") && case.result.as_deref() != Some("SKIPPED");
    let outcome = match finished.strict_outcome() {
        Outcome::Passed => match read_results(scratch)? {
            Some(cases) if cases.iter().any(checked) => Outcome::Passed,
            Some(_) => Outcome::Skipped,
            None => Outcome::Failed,
        },
        failure => failure,
    };
    Ok((outcome, finished))
}

/// Marks the files that define the cases which have just run.
pub(super) fn mark_test_files(root: &Path, scratch: &Path, recording: &Recording<'_>) {
    // A program that was stopped may have left half a file, and then nothing is marked.
    for file in read_results(scratch).ok().flatten().into_iter().flatten().filter_map(|case| case.file) {
        mark_test_file(&root.join(file), recording);
    }
}

/// Puts the program's name before each case that two programs have.
pub(super) fn qualify_namesakes(tests: &mut [TestCase], program_of: impl Fn(&TestCase) -> String) {
    let mut counts = HashMap::<String, usize>::new();
    tests.iter().for_each(|test| *counts.entry(test.name.clone()).or_default() += 1);
    for test in tests.iter_mut().filter(|test| counts[&test.name] > 1) {
        test.name = format!("{}:{}", program_of(test), test.name);
    }
}

/// The programs that the config names, for builds without CTest.
pub(super) struct GoogleTest {
    root: PathBuf,
    config: RunnerConfig,
    /// Each case, with the program that it belongs to.
    cases: Vec<(PathBuf, Invocation)>,
}

impl GoogleTest {
    pub(super) fn new(root: &Path, config: &RunnerConfig) -> Self {
        Self { root: root.into(), config: config.clone(), cases: Vec::new() }
    }
}

impl OneByOne for GoogleTest {
    fn list(&mut self) -> Result<Vec<TestCase>> {
        let mut tests = Vec::new();
        self.cases.clear();
        for path in self.config.words("programs").iter().map(PathBuf::from) {
            let program =
                Invocation::new(self.root.join(&path), self.config.folder(&self.root)).args(self.config.words("args"));
            for (name, alone) in cases(&program)? {
                let command = format!("{} {FILTER}{name}", path.display());
                tests.push(TestCase { name, command, index: self.cases.len(), ..TestCase::default() });
                self.cases.push((path.clone(), alone));
            }
        }
        qualify_namesakes(&mut tests, |test| self.cases[test.index].0.display().to_string());
        Ok(tests)
    }

    fn execute(&self, test: &TestCase, scratch: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        execute(&self.cases[test.index].1, scratch, launch)
    }

    fn annotate(&self, _: &TestCase, scratch: &Path, _: &mut Observation, recording: &Recording<'_>) {
        mark_test_files(&self.root, scratch, recording);
    }
}
