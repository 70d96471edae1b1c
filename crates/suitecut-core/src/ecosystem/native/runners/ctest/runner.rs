//! Lists and runs the tests that CTest knows.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::filter::ctest_alternatives;
use super::plan::{self, INERT, Test};
use crate::config::RunnerConfig;
use crate::coverage::Launch;
use crate::ecosystem::native::build::BuildDir;
use crate::ecosystem::native::build::systems::cmake::{self, CMake};
use crate::ecosystem::native::cases::FILTER as GOOGLETEST_FILTER;
use crate::ecosystem::native::runners::harness::{Harness, Listed};
use crate::ecosystem::native::runners::setup;
use crate::model::{Outcome, TestCase};
use crate::site::{Exit, Finished, Invocation};
use crate::{Error, Result};

/// The properties that a direct start honours.
const DIRECT: [&str; 5] = ["WORKING_DIRECTORY", "ENVIRONMENT", "TIMEOUT", "RUN_SERIAL", "RESOURCE_LOCK"];
/// What `gtest_discover_tests` sets so that ctest notices a skip.
const GOOGLETEST_SKIP: &str = r"\[  SKIPPED \]";
/// The options of ctest that only choose tests or shape its own output. Any other needs ctest to run each test.
#[rustfmt::skip]
const CHOOSING_OPTIONS: [&str; 22] = [
    "-C", "-E", "-I", "-L", "-Q", "-R", "-V", "-j", "--build-config", "--exclude-regex", "--extra-verbose",
    "--label-exclude", "--label-regex", "--no-label-summary", "--no-tests", "--output-on-failure", "--parallel",
    "--progress", "--quiet", "--tests-information", "--tests-regex", "--verbose",
];
/// These would send ctest to another build.
const REFUSED_OPTIONS: [&str; 2] = ["--test-dir", "--preset"];

pub(super) struct CTest {
    args: Vec<String>,
}

pub(super) enum Start {
    Directly(Invocation),
    ThroughCtest { name: String, ctest: Invocation },
}

impl CTest {
    pub(super) fn new(config: &RunnerConfig) -> Result<Self> {
        let args = config.words("args").to_vec();
        if let Some(option) = REFUSED_OPTIONS.iter().find(|option| args.iter().any(|arg| arg.starts_with(*option))) {
            return Err(Error::new(format!(
                "`args` under [runner] cannot hold {option}, as suitecut picks the build folder"
            ))
            .cure("Name your build folder in `folder`, and give ctest's other options one by one."));
        }
        Ok(Self { args })
    }

    fn ctest(&self, dir: &BuildDir) -> Invocation {
        let configuration = cmake::configuration(dir).into_iter().flat_map(|name| ["-C".into(), name]);
        dir.invocation("ctest", "").args(configuration).args(&self.args)
    }

    /// `None` if only ctest can run or judge the test. `ignored` is a property that the caller sees to.
    fn direct(&self, dir: &BuildDir, test: &Test, ignored: Option<&str>) -> Option<Invocation> {
        let honoured = |name: &str| DIRECT.contains(&name) || INERT.contains(&name) || ignored == Some(name);
        let only_chooses =
            |arg: &String| !arg.starts_with('-') || CHOOSING_OPTIONS.iter().any(|it| arg.starts_with(it));
        let (program, args) = test.command.split_first()?;
        let folder = test.texts("WORKING_DIRECTORY").next().map_or(dir.folder.clone(), PathBuf::from);
        let customised = dir.folder.join("CTestCustom.cmake").exists() || !self.args.iter().all(only_chooses);
        if customised || !folder.is_dir() || !test.properties.keys().all(|name| honoured(name)) {
            return None;
        }
        let seconds = test.properties.get("TIMEOUT").and_then(|value| value.as_f64()).filter(|&limit| limit > 0.0);
        let timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let settings = test.texts("ENVIRONMENT").filter_map(|setting| setting.split_once('='));
        let invocation = dir.invocation(program, folder).args(args).timeout(timeout);
        Some(settings.fold(invocation, |invocation, (name, value)| invocation.env(name, value)))
    }

    /// The test as a program whose framework may judge it, and then knows a skip when it sees one.
    fn program(&self, dir: &BuildDir, test: &Test) -> Option<Invocation> {
        const SKIP: &str = "SKIP_REGULAR_EXPRESSION";
        let is_filtered = test.command.iter().any(|word| word.starts_with(GOOGLETEST_FILTER));
        self.direct(dir, test, (is_filtered && test.texts(SKIP).eq([GOOGLETEST_SKIP])).then_some(SKIP))
    }
}

/// Names, unlike numbers, mean the same under any filter in `args`.
fn only<'a>(ctest: &Invocation, company: impl Iterator<Item = &'a Test>) -> Invocation {
    let names: Vec<&str> = company.map(|test| test.name.as_str()).collect();
    ctest.clone().arg("--output-on-failure").arg("-R").arg(ctest_alternatives(&names))
}

/// The command and the properties.
fn definition(test: &Test) -> String {
    let telling = |name: &str| !INERT.contains(&name) && name != "DEPENDS";
    let properties = test.properties.iter().filter(|(name, _)| telling(name));
    let words: Vec<String> =
        test.command.iter().cloned().chain(properties.map(|(name, value)| format!("{name}={value}"))).collect();
    words.join(" ")
}

/// Reads the line `3/5 Test #2: name ....***Skipped`. A failure of a fixture fails its test too.
fn outcome_in_ctest(name: &str, finished: &Finished) -> Outcome {
    let printed = String::from_utf8_lossy(&finished.stdout);
    let label = format!(": {name} .");
    // Under --repeat, the last try counts.
    let judgement =
        printed.lines().rev().filter(|line| line.contains(" Test ")).find_map(|line| line.split_once(&label));
    let says = |word| judgement.is_some_and(|(_, words)| words.contains(word));
    match finished.exit {
        Exit::Code(0) if says("Passed") => Outcome::Passed,
        Exit::Code(0) if says("Skipped") || says("Disabled") => Outcome::Skipped,
        Exit::Code(_) if says("Timeout") => Outcome::Timeout,
        Exit::Code(_) if says("Exception") => Outcome::Crashed,
        Exit::Code(_) => Outcome::Failed,
        stopped => stopped.outcome(),
    }
}

impl Harness for CTest {
    type Start = Start;

    fn build(&self, dir: &BuildDir) -> Result<()> {
        // A folder of tests that was copied from a build has nothing to build.
        if dir.folder.join("CTestTestfile.cmake").is_file() && !dir.folder.join("CMakeCache.txt").is_file() {
            return Ok(());
        }
        setup::build_by_hand(&CMake, dir, "CMakeCache.txt")
    }

    fn list(&self, dir: &BuildDir, _: bool) -> Result<Vec<Listed<Start>>> {
        let ctest = self.ctest(dir);
        let tests = plan::read(&ctest)?;
        let needed: HashSet<&str> = tests.iter().flat_map(Test::prerequisites).collect();
        let mut listed = Vec::new();
        for (test, company) in tests.iter().zip(plan::companies(&tests)) {
            let members = || company.iter().map(|&index| &tests[index]);
            let locks = members().flat_map(|member| member.texts("RESOURCE_LOCK").chain([member.name.as_str()]));
            let start = match self.direct(dir, test, None) {
                Some(program) => Start::Directly(program),
                None => Start::ThroughCtest { name: test.name.clone(), ctest: only(&ctest, members()) },
            };
            listed.push(Listed {
                test: TestCase {
                    name: test.name.clone(),
                    command: definition(test),
                    serial: members().any(|member| member.properties.contains_key("RUN_SERIAL")),
                    locks: locks.map(String::from).collect(),
                    ..TestCase::default()
                },
                start,
                program: self.program(dir, test),
                needed_by_others: test.is_fixture() || needed.contains(test.name.as_str()),
            });
        }
        Ok(listed)
    }

    fn execute(&self, _: &BuildDir, start: &Start, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        match start {
            Start::Directly(program) => launch(program.clone()).map(|finished| (finished.strict_outcome(), finished)),
            Start::ThroughCtest { name, ctest } => {
                launch(ctest.clone()).map(|finished| (outcome_in_ctest(name, &finished), finished))
            }
        }
    }
}
