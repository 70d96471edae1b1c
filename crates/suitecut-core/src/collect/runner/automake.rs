//! automake's test harness, through GNU make. A test is named by its path below the build folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::GlobSet;
use path_clean::PathClean;
use regex::bytes::Regex;

use super::{Execute, Launch, Purpose, Report, RunOptions, Runner, RunnerConfig, TestCase, build, build_jobs};
use crate::collect::probe::Probe;
use crate::collect::process::{Exit, Finished, Invocation};
use crate::model::Outcome;
use crate::{Error, InFile, Result};

/// Prints one `suitecut KEY WORD` line for each word. The shell expands wildcards, as it does for the harness.
const PRINT_VARIABLES: &str = "--eval=suitecut-variables: ; @\
    printf 'suitecut test %s\\n' $(TESTS); \
    printf 'suitecut subfolder %s\\n' $(SUBDIRS); \
    printf 'suitecut source %s\\n' $(srcdir); \
    printf 'suitecut suite-log %s\\n' $(TEST_SUITE_LOG); \
    printf 'suitecut program-suffix %s\\n' $(EXEEXT); \
    printf 'suitecut suffix %s\\n' $(TEST_EXTENSIONS); \
    printf 'suitecut needed %s\\n' $(check_LIBRARIES) $(check_LTLIBRARIES) $(check_PROGRAMS) $(check_SCRIPTS) \
        $(check_DATA)";

static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^(?::test-result:\s*(PASS|SKIP|XFAIL|FAIL|XPASS|ERROR)|(PASS|SKIP|XFAIL|FAIL|XPASS|ERROR): )")
        .expect("the pattern is valid")
});
/// A rule such as `b.log: a.log`, by which a project says that one test needs another.
static ORDERED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^[^\s#][^:=\n]*\.log\s*:[^=\n]*\.log\b").expect("the pattern is valid"));

pub(super) struct Automake {
    top: PathBuf,
    args: Vec<String>,
    builds: bool,
    skip: GlobSet,
    tests: Vec<Test>,
}

struct Test {
    folder: PathBuf,
    /// As the variable `TESTS` has it.
    word: String,
    /// What its .log and .trs files are named after. The old serial harness has none.
    base: Option<String>,
}

impl Automake {
    pub(super) fn new(root: &Path, config: &RunnerConfig, skip: GlobSet) -> Self {
        let (top, args) = (config.folder(root), config.args.clone());
        Self { top, args, builds: config.build.is_none(), skip, tests: Vec::new() }
    }

    fn make(&self, folder: &Path) -> Invocation {
        // GNU packages have a GNUmakefile of slow rules for maintainers, which make would prefer.
        Invocation::new("make", folder).args(["--silent", "--file=Makefile", "AM_COLOR_TESTS=no"]).args(&self.args)
    }

    /// Adds the tests of a folder and of those below it, and builds what they need.
    fn visit(&mut self, relative: &Path, cases: &mut Vec<TestCase>) -> Result<()> {
        let folder = self.top.join(relative);
        let printed = self.make(&folder).args([PRINT_VARIABLES, "suitecut-variables"]).output()?;
        let mut variables = HashMap::<&str, Vec<&str>>::new();
        for (key, word) in printed.lines().filter_map(|line| line.strip_prefix("suitecut ")?.split_once(' ')) {
            variables.entry(key).or_default().extend(Some(word).filter(|word| !word.is_empty()));
        }
        let words = |key| variables.get(key).map_or(&[][..], Vec::as_slice);

        for subfolder in words("subfolder").iter().filter(|&&name| name != ".") {
            let below = relative.join(subfolder);
            if !self.skip.is_match(&below) && self.top.join(&below).join("Makefile").is_file() {
                self.visit(&below, cases)?;
            }
        }
        if self.builds && !words("needed").is_empty() {
            build(&self.make(&folder).args(["--jobs", &build_jobs()]).args(words("needed")))?;
        }

        let makefile = folder.join("Makefile");
        let logged = !words("suite-log").is_empty();
        let in_turn = !logged || ORDERED.is_match(&std::fs::read(&makefile).in_file(&makefile)?);
        let source = format!("{}/", words("source").concat());
        for word in words("test").iter().map(|word| word.strip_prefix(&source).unwrap_or(word)) {
            cases.push(TestCase {
                name: relative.join(word).clean().to_string_lossy().into_owned(),
                command: format!("make check TESTS={word}"),
                place: self.tests.len(),
                locks: in_turn.then(|| folder.display().to_string()).into_iter().collect(),
                serial: false,
            });
            let base = without_suffix(without_suffix(word, words("program-suffix")), words("suffix"));
            self.tests.push(Test { folder: folder.clone(), word: word.into(), base: logged.then(|| base.into()) });
        }
        Ok(())
    }
}

fn without_suffix<'a>(word: &'a str, suffixes: &[&str]) -> &'a str {
    suffixes.iter().find_map(|suffix| word.strip_suffix(suffix)).unwrap_or(word)
}

/// A TAP test has many results. An expected failure counts as a skip, since it may have stopped anywhere.
fn outcome(results: &[u8]) -> Outcome {
    let words: Vec<&[u8]> = RESULT.captures_iter(results).map(|found| found.extract::<1>().1[0]).collect();
    let any = |wanted: &[&str]| wanted.iter().any(|word| words.contains(&word.as_bytes()));
    match () {
        () if words.is_empty() || any(&["FAIL", "XPASS", "ERROR"]) => Outcome::Failed,
        () if any(&["PASS"]) => Outcome::Passed,
        () => Outcome::Skipped,
    }
}

impl Execute for Automake {
    fn execute(&self, test: &TestCase, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let Test { folder, word, base } = &self.tests[test.place];
        let (finished, results) = if let Some(base) = base {
            // `check-TESTS` would start make twice more, and tests side by side would share its test-suite.log.
            let [log, results] = ["log", "trs"].map(|suffix| folder.join(format!("{base}.{suffix}")));
            for old in [&log, &results].into_iter().filter(|old| old.exists()) {
                std::fs::remove_file(old).in_file(old)?;
            }
            let mut finished = launch(self.make(folder).arg(format!("{base}.log")))?;
            finished.stdout = std::fs::read(log).unwrap_or(finished.stdout);
            (finished, std::fs::read(results).unwrap_or_default())
        } else {
            let finished = launch(self.make(folder).arg("check-TESTS").arg(format!("TESTS={word}")))?;
            let results = finished.stdout.clone();
            (finished, results)
        };
        let outcome = match finished.exit {
            Exit::Code(0) => outcome(&results),
            Exit::Code(_) => Outcome::Failed,
            stopped => stopped.outcome(),
        };
        Ok((outcome, finished))
    }
}

impl Runner for Automake {
    fn list(&mut self, _: Purpose) -> Result<Vec<TestCase>> {
        if !self.top.join("Makefile").is_file() {
            return Err(Error::new("there is no Makefile here")
                .in_file(&self.top)
                .cure("Configure the project; `suitecut init` prints the command."));
        }
        if self.builds {
            build(&self.make(&self.top).args(["--jobs", &build_jobs()]))?;
        }
        let mut cases = Vec::new();
        self.tests.clear();
        self.visit(Path::new(""), &mut cases)?;
        Ok(cases)
    }

    fn measure(&self, batch: &[TestCase], probe: &mut Probe<'_>) -> Result<()> {
        batch.iter().try_for_each(|test| self.observe(test, probe).and_then(|observation| probe.report(observation)))
    }

    fn run(&self, tests: &[TestCase], options: RunOptions, report: Report<'_>) -> Result<()> {
        self.run_each(tests, options, report)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_result_decides_and_none_is_no_pass() {
        let results =
            [":test-result: SKIP\n:test-result: PASS\n", "PASS: a 1\nXPASS: a 2\n", "XFAIL: a\n", "# PASS: 1"];
        assert_eq!(results.map(|text| outcome(text.as_bytes()).name()), ["passed", "failed", "skipped", "failed"]);
    }
}
