//! automake's test harness, through GNU make. A test is named by its path below the build folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::GlobSet;
use path_clean::PathClean;
use regex::bytes::Regex;

use super::interface::{Purpose, Runner};
use super::kind::{Draft, Evidence, Key, Problem, RunnerKind};
use super::native::{NO_COVERAGE, NOT_CONFIGURED, build_folder, has_coverage, relative, variables};
use super::one_by_one::OneByOne;
use super::signs::quoted;
use super::tools::{build, build_jobs, lacking};
use crate::config::RunnerConfig;
use crate::coverage::Launch;
use crate::model::{Outcome, TestCase};
use crate::paths::glob_set;
use crate::process::{Exit, Finished, Invocation};
use crate::{Error, InFile, Result};

pub(super) const AUTOMAKE: RunnerKind =
    RunnerKind { name: "automake", keys: &[Key::BUILD_FOLDER, Key::ARGS], detect, search: None, draft, problems, open };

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

struct Automake {
    top: PathBuf,
    args: Vec<String>,
    builds: bool,
    skip: GlobSet,
    /// Found while building, since one question to make gives both the tests and what they need.
    cases: Vec<TestCase>,
    tests: Vec<Test>,
}

struct Test {
    folder: PathBuf,
    /// As the variable `TESTS` has it.
    word: String,
    /// What its .log and .trs files are named after. The old serial harness has none.
    base: Option<String>,
}

fn configured_folder(root: &Path) -> Option<PathBuf> {
    build_folder(root, |path| path.ends_with("config.status"))
}

fn detect(root: &Path) -> Option<Evidence> {
    if !root.join("Makefile.am").is_file() {
        return None;
    }
    Some(if configured_folder(root).is_some() { Evidence::ConfiguredBuild } else { Evidence::BuildFile })
}

fn draft(root: &Path, draft: &mut Draft) {
    if let Some(folder) = configured_folder(root).filter(|folder| folder != Path::new(".")) {
        draft.runner.set_text("folder", folder.to_string_lossy());
    }
    if root.join("gnulib-tests").is_dir() {
        draft.runner.set_words("skip", ["gnulib-tests"]);
    }
    draft.find_test_folders(root);
}

fn problems(root: &Path, runner: &RunnerConfig) -> Vec<Problem> {
    let make = Invocation::new("make", root).arg("--version");
    let built = runner.folder(root);
    let mut problems = Vec::from_iter(lacking("GNU make", &make, (4, 0), "sudo apt-get install make"));
    if !root.join("configure").is_file() {
        problems.push(Problem::new("there is no configure script yet", "autoreconf --install"));
    }
    let configured = built.join("Makefile").is_file();
    if !configured || !has_coverage(&built) {
        let options = Invocation::new(built.join("config.status"), &built).arg("--config").output().unwrap_or_default();
        let up = Path::new(".").join(pathdiff::diff_paths(root, &built).unwrap_or_default());
        let words = [&quoted(up.join("configure")), options.trim(), &variables()];
        let words: Vec<&str> = words.into_iter().filter(|word| !word.is_empty()).collect();
        let mut command = format!("{} && make clean && make", words.join(" "));
        if built != root {
            command = format!("(mkdir -p {0} && cd {0} && {command})", quoted(relative(root, &built)));
        }
        problems.push(Problem::new(if configured { NO_COVERAGE } else { NOT_CONFIGURED }, command));
    }
    problems
}

fn open(root: &Path, config: &RunnerConfig) -> Result<Box<dyn Runner>> {
    Ok(Box::new(Automake {
        top: config.folder(root),
        args: config.words("args").to_vec(),
        builds: config.text("build").is_none(),
        skip: glob_set(config.words("skip"))?,
        cases: Vec::new(),
        tests: Vec::new(),
    }))
}

impl Automake {
    fn make(&self, folder: &Path) -> Invocation {
        // GNU packages have a GNUmakefile of slow rules for maintainers, which make would prefer.
        Invocation::new("make", folder).args(["--silent", "--file=Makefile", "AM_COLOR_TESTS=no"]).args(&self.args)
    }

    /// Adds the tests of a folder and of those below it, and builds what they need.
    fn visit(&mut self, relative: &Path) -> Result<()> {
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
                self.visit(&below)?;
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
            self.cases.push(TestCase {
                name: relative.join(word).clean().to_string_lossy().into_owned(),
                command: format!("make check TESTS={word}"),
                index: self.tests.len(),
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

impl OneByOne for Automake {
    fn build(&mut self, _: Purpose) -> Result<()> {
        if !self.top.join("Makefile").is_file() {
            return Err(Error::new("there is no Makefile here")
                .in_file(&self.top)
                .cure("Configure the project; `suitecut init` prints the command."));
        }
        if self.builds {
            build(&self.make(&self.top).args(["--jobs", &build_jobs()]))?;
        }
        self.cases.clear();
        self.tests.clear();
        self.visit(Path::new(""))
    }

    fn list(&mut self) -> Result<Vec<TestCase>> {
        Ok(self.cases.clone())
    }

    fn execute(&self, test: &TestCase, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let Test { folder, word, base } = &self.tests[test.index];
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
