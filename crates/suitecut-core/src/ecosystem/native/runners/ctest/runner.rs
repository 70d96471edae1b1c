//! Lists and runs the tests that CTest knows.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::command::CommandLine;
use super::filter::ctest_alternatives;
use super::plan::{self, INERT, Test};
use super::start::{Start, Way};
use super::{report, steering};
use crate::config::RunnerConfig;
use crate::coverage::Launch;
use crate::ecosystem::native::build::BuildDir;
use crate::ecosystem::native::build::systems::BuildSystem;
use crate::ecosystem::native::build::systems::cmake::CMake;
use crate::ecosystem::native::cases::FILTER as GOOGLETEST_FILTER;
use crate::ecosystem::native::runners::harness::{Choice, Harness, Listed};
use crate::ecosystem::native::runners::setup;
use crate::model::{Outcome, TestCase};
use crate::runner::{Account, Opening, Order};
use crate::site::{Exit, Finished, Invocation};
use crate::{InFile, Result};

/// The properties that a direct start honours.
const DIRECT: [&str; 5] = ["WORKING_DIRECTORY", "ENVIRONMENT", "TIMEOUT", "RUN_SERIAL", "RESOURCE_LOCK"];
const SKIP_CODE: &str = "SKIP_RETURN_CODE";
/// What `gtest_discover_tests` sets so that ctest notices a skip.
const GOOGLETEST_SKIP: &str = r"\[  SKIPPED \]";

pub(super) struct CTest(CommandLine);

impl CTest {
    pub(super) fn new(Opening { suite, config, .. }: &Opening) -> Self {
        Self(CommandLine::new(&suite.site.root, config))
    }

    /// `None` if only ctest can run or judge the test. `ignored` is a property that the caller sees to.
    fn direct(&self, dir: &BuildDir, test: &Test, ignored: Option<&str>) -> Option<Invocation> {
        let honoured = |name: &str| DIRECT.contains(&name) || INERT.contains(&name) || ignored == Some(name);
        let (program, args) = test.command.split_first()?;
        let folder = test.texts("WORKING_DIRECTORY").next().map_or(dir.folder.clone(), PathBuf::from);
        if !folder.is_dir() || !test.properties.keys().all(|name| honoured(name)) {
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

/// A failure of a fixture fails its test too.
fn outcome_in_ctest(name: &str, printed: &[u8], finished: &Finished) -> Outcome {
    let reported = report::results(printed, "").into_iter().rfind(|result| result.name == name);
    match (finished.exit, reported.map(|result| result.outcome)) {
        (Exit::Code(code), Some(outcome)) if code == 0 || outcome.is_failure() => outcome,
        (Exit::Code(_), _) => Outcome::Failed,
        (stopped, _) => stopped.outcome(),
    }
}

impl Harness for CTest {
    type Start = Start;

    fn folder(&self, root: &Path, config: &RunnerConfig) -> PathBuf {
        CMake.named_build(root, root, config).unwrap_or(root.into())
    }

    fn build(&self, dir: &BuildDir) -> Result<()> {
        // A folder of tests that was copied from a build has nothing to build.
        if dir.folder.join("CTestTestfile.cmake").is_file() && !dir.folder.join("CMakeCache.txt").is_file() {
            return Ok(());
        }
        setup::build_by_hand(&CMake, dir, "CMakeCache.txt")
    }

    fn list(&self, dir: &BuildDir, _: bool) -> Result<Vec<Listed<Start>>> {
        let ctest = self.0.ctest(dir, &self.0.folder(dir), &[]);
        let only_chooses = self.0.only_chooses(dir);
        let tests = plan::read(&ctest)?;
        // The user's numbers have shaped the list, and would count anew among the names of one company.
        let ctest = if self.0.counts_tests(dir) { ctest.args(["-I", "1,,1"]) } else { ctest };
        let needed: HashSet<&str> = tests.iter().flat_map(Test::prerequisites).collect();
        let mut listed = Vec::new();
        for (test, company) in tests.iter().zip(plan::companies(&tests)) {
            let members = || company.iter().map(|&index| &tests[index]);
            let locks = members().flat_map(|member| member.texts("RESOURCE_LOCK").chain([member.name.as_str()]));
            let way = match self.direct(dir, test, Some(SKIP_CODE)).filter(|_| only_chooses) {
                Some(program) => {
                    Way::Directly(program, test.properties.get(SKIP_CODE).and_then(|it| it.as_i64()?.try_into().ok()))
                }
                None => Way::ThroughCtest { name: test.name.clone(), ctest: only(&ctest, members()) },
            };
            listed.push(Listed {
                test: TestCase {
                    name: test.name.clone(),
                    command: definition(test),
                    serial: members().any(|member| member.properties.contains_key("RUN_SERIAL")),
                    locks: locks.map(String::from).collect(),
                    ..TestCase::default()
                },
                start: Start { company, way },
                program: self.program(dir, test).filter(|_| only_chooses),
                needed_by_others: test.is_fixture() || needed.contains(test.name.as_str()),
            });
        }
        Ok(listed)
    }

    /// CMake may have read its tests from a source, and does not notice an edit to that.
    fn outdate(&self, dir: &BuildDir) -> Result<bool> {
        let cache = dir.folder.join("CMakeCache.txt");
        let Ok(file) = std::fs::File::open(&cache) else { return Ok(false) };
        file.set_modified(SystemTime::now()).map(|()| true).in_file(&cache)
    }

    fn run(&self, dir: &BuildDir, choice: Option<Choice<'_, Start>>, order: &Order) -> Result<Account> {
        steering::run(&self.0, dir, choice, order)
    }

    fn execute(
        &self,
        dir: &BuildDir,
        start: &Start,
        scratch: &Path,
        launch: Launch<'_>,
    ) -> Result<(Outcome, Finished)> {
        match &start.way {
            Way::Directly(program, skip_code) => {
                let finished = launch(program.clone())?;
                let is_skipped = skip_code.is_some() && finished.exit.code() == *skip_code;
                Ok((if is_skipped { Outcome::Skipped } else { finished.strict_outcome() }, finished))
            }
            Way::ThroughCtest { name, ctest } => {
                let log = self.0.is_quiet(dir).then(|| scratch.join("console"));
                let finished = launch(ctest.clone().args(log.iter().flat_map(|log| [Path::new("-O"), log])))?;
                let logged = log.and_then(|log| std::fs::read(log).ok());
                Ok((outcome_in_ctest(name, logged.as_ref().unwrap_or(&finished.stdout), &finished), finished))
            }
        }
    }
}
