//! Builds, lists and runs the tests that CTest knows.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::plan::{self, INERT, Test};
use crate::config::RunnerConfig;
use crate::coverage::{Launch, Recording};
use crate::model::{Doubt, Observation, Outcome, TestCase};
use crate::process::{Exit, Finished, Invocation};
use crate::runner::googletest::{self, FILTER, is_googletest};
use crate::runner::interface::Purpose;
use crate::runner::one_by_one::OneByOne;
use crate::runner::tools::{build, build_jobs};
use crate::{Error, Result};

/// The properties that a direct start honours.
const DIRECT: [&str; 5] = ["WORKING_DIRECTORY", "ENVIRONMENT", "TIMEOUT", "RUN_SERIAL", "RESOURCE_LOCK"];
/// What `gtest_discover_tests` sets so that ctest notices a skip.
const GOOGLETEST_SKIP: &str = r"\[  SKIPPED \]";

pub(super) struct CTest {
    root: PathBuf,
    folder: PathBuf,
    config: RunnerConfig,
    /// Each case of a GoogleTest program is a test.
    by_case: bool,
    entries: Vec<Entry>,
}

struct Entry {
    /// The name that CTest knows, which all the cases of one program share.
    name: String,
    start: Start,
    needed_by_others: bool,
}

enum Start {
    Directly(Invocation),
    GoogleTest(Invocation),
    ThroughCtest(Invocation),
}

impl CTest {
    pub(super) fn new(root: &Path, config: &RunnerConfig, by_case: bool) -> Self {
        Self { root: root.into(), folder: config.folder(root), config: config.clone(), by_case, entries: Vec::new() }
    }

    /// `None` if only ctest can run or judge the test.
    fn direct(&self, test: &Test, is_googletest: bool) -> Option<Invocation> {
        let honoured = |name: &str| {
            let skips_as_usual = name == "SKIP_REGULAR_EXPRESSION" && test.texts(name).eq([GOOGLETEST_SKIP]);
            DIRECT.contains(&name) || INERT.contains(&name) || (is_googletest && skips_as_usual)
        };
        let (program, args) = test.command.split_first()?;
        let folder = test.texts("WORKING_DIRECTORY").next().map_or(self.folder.clone(), PathBuf::from);
        let customised = self.folder.join("CTestCustom.cmake").exists();
        if customised || !folder.is_dir() || !test.properties.keys().all(|name| honoured(name)) {
            return None;
        }
        let seconds = test.properties.get("TIMEOUT").and_then(|value| value.as_f64()).filter(|&limit| limit > 0.0);
        let timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let settings = test.texts("ENVIRONMENT").filter_map(|setting| setting.split_once('='));
        let invocation = Invocation::new(program, folder).args(args).timeout(timeout);
        Some(settings.fold(invocation, |invocation, (name, value)| invocation.env(name, value)))
    }

    /// Names, unlike numbers, mean the same under any filter in `args`.
    fn through_ctest<'a>(&self, company: impl Iterator<Item = &'a Test>) -> Invocation {
        let escape =
            |character: char| r"\^$.[]|()?*+".contains(character).then_some('\\').into_iter().chain([character]);
        let names: Vec<String> = company.map(|test| test.name.chars().flat_map(escape).collect()).collect();
        let ctest = Invocation::new("ctest", &self.folder).args(self.config.words("args")).arg("--output-on-failure");
        ctest.arg("-R").arg(format!("^({})$", names.join("|")))
    }

    /// The command and the properties, without the folders in which this checkout happens to lie.
    fn definition(&self, test: &Test) -> String {
        let telling = |name: &str| !INERT.contains(&name) && name != "DEPENDS";
        let properties = test.properties.iter().filter(|(name, _)| telling(name));
        let words: Vec<String> =
            test.command.iter().cloned().chain(properties.map(|(name, value)| format!("{name}={value}"))).collect();
        words
            .join(" ")
            .replace(&*self.folder.to_string_lossy(), "$BUILD")
            .replace(&*self.root.to_string_lossy(), "$ROOT")
    }

    /// The ways to start a test, by name: one, or one for each of its cases.
    fn starts(
        &self,
        tests: &[Test],
        company: &BTreeSet<usize>,
        test: &Test,
        gtest: bool,
    ) -> Result<Vec<(String, Start)>> {
        let start = match self.direct(test, gtest) {
            None => Start::ThroughCtest(self.through_ctest(company.iter().map(|&index| &tests[index]))),
            Some(program) if !gtest => Start::Directly(program),
            Some(program) if test.command.iter().any(|word| word.starts_with(FILTER)) => Start::GoogleTest(program),
            Some(program) => {
                let cases = googletest::cases(&program)?.into_iter();
                return Ok(cases.map(|(name, alone)| (name, Start::GoogleTest(alone))).collect());
            }
        };
        Ok(vec![(test.name.clone(), start)])
    }
}

/// Reads the line `3/5 Test #2: name ....***Skipped`. A failure of a fixture fails its test too.
fn outcome_in_ctest(name: &str, finished: &Finished) -> Outcome {
    let printed = String::from_utf8_lossy(&finished.stdout);
    let label = format!(": {name} .");
    let judgement = printed.lines().filter(|line| line.contains(" Test ")).find_map(|line| line.split_once(&label));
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

impl OneByOne for CTest {
    fn build(&mut self, _: Purpose) -> Result<()> {
        if !self.folder.join("CTestTestfile.cmake").is_file() {
            return Err(Error::new("this is no CMake build folder with tests")
                .in_file(&self.folder)
                .cure("Configure the project; `suitecut init` prints the command."));
        }
        if self.config.text("build").is_none() && self.folder.join("CMakeCache.txt").is_file() {
            let configuration =
                self.config.words("args").iter().skip_while(|&arg| arg != "-C" && arg != "--build-config").nth(1);
            let cmake = Invocation::new("cmake", &self.folder).args(["--build", ".", "--parallel", &build_jobs()]);
            build(&cmake.args(configuration.into_iter().flat_map(|name| ["--config", name])))?;
        }
        Ok(())
    }

    fn list(&mut self) -> Result<Vec<TestCase>> {
        let tests = plan::read(&self.folder, self.config.words("args"))?;
        let needed: HashSet<&str> = tests.iter().flat_map(Test::prerequisites).collect();
        let mut cases = Vec::new();
        let mut entries = Vec::new();
        let mut programs = HashMap::new();
        for (test, company) in tests.iter().zip(plan::companies(&tests)) {
            let needed_by_others = test.is_fixture() || needed.contains(test.name.as_str());
            let by_case = self.by_case && !needed_by_others;
            let gtest = (by_case || test.command.iter().any(|word| word.starts_with(FILTER)))
                && test.command.first().is_some_and(|program| {
                    *programs.entry(program).or_insert_with(|| is_googletest(Path::new(program)))
                });
            let members = || company.iter().map(|&index| &tests[index]);
            let serial = members().any(|member| member.properties.contains_key("RUN_SERIAL"));
            // A test locks its own name, which also keeps apart the cases of one program: they have always run in turn.
            let locks = members().flat_map(|member| member.texts("RESOURCE_LOCK").chain([member.name.as_str()]));
            let locks: Vec<String> = locks.map(String::from).collect();
            for (name, start) in self.starts(&tests, &company, test, gtest)? {
                let command = self.definition(test);
                cases.push(TestCase { name, command, index: entries.len(), serial, locks: locks.clone() });
                entries.push(Entry { name: test.name.clone(), start, needed_by_others });
            }
        }
        if self.by_case {
            googletest::qualify_namesakes(&mut cases, |case| entries[case.index].name.clone());
        }
        self.entries = entries;
        Ok(cases)
    }

    fn execute(&self, test: &TestCase, scratch: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let Entry { name, start, .. } = &self.entries[test.index];
        match start {
            Start::Directly(program) => launch(program.clone()).map(|finished| (finished.strict_outcome(), finished)),
            Start::GoogleTest(cases) => googletest::execute(cases, scratch, launch),
            Start::ThroughCtest(ctest) => {
                launch(ctest.clone()).map(|finished| (outcome_in_ctest(name, &finished), finished))
            }
        }
    }

    fn annotate(&self, test: &TestCase, scratch: &Path, observation: &mut Observation, recording: &Recording<'_>) {
        if self.entries[test.index].needed_by_others {
            observation.doubts.push(Doubt::on_all("other tests need it"));
        }
        googletest::mark_test_files(&self.root, scratch, recording);
    }
}
