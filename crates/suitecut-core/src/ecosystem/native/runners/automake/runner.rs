//! Lists and runs the tests of each folder, through GNU make. A test is named by its path below the build folder.

use std::path::Path;

use lazy_regex::{Lazy, lazy_regex};
use path_clean::PathClean;
use regex::Regex;

use super::filter::{ENTRY_COMMAND, value_of_tests};
use super::start::{Start, Way, logged_outcome};
use super::{autotest, check, own_rules};
use crate::coverage::Launch;
use crate::ecosystem::native::build::BuildDir;
use crate::ecosystem::native::build::systems::autotools::{self, Autotools, Folder, make};
use crate::ecosystem::native::cases::{LIST_CASES, RUN_CASE, SPLIT};
use crate::ecosystem::native::runners::harness::{Choice, Harness, Listed};
use crate::ecosystem::native::runners::own_command::run_harness;
use crate::ecosystem::native::runners::session::open_harness;
use crate::ecosystem::native::runners::setup;
use crate::model::{Outcome, TestCase};
use crate::runner::{Account, Draft, Key, Order, OwnCommand, RunnerKind};
use crate::site::{Exit, Finished, Invocation};
use crate::text::text_of;
use crate::{InFile, Result};

pub(crate) const AUTOMAKE: RunnerKind = RunnerKind {
    name: "automake",
    keys: &[Key::BUILD_FOLDER, Key::ARGS, SPLIT, LIST_CASES, RUN_CASE],
    detect: |root| setup::evidence(&Autotools, root).filter(|_| root.join("Makefile.am").is_file()),
    search: None,
    draft,
    problems: |root, config| setup::problems(&Autotools, root, config),
    open: |opening| open_harness(Automake, opening),
    own_command: OwnCommand::compiled(|opening, order| run_harness(Automake, opening, order)),
    filter: value_of_tests,
};

const PRINT_ENVIRONMENT: &str = "--eval=suitecut-environment: ; \
    @srcdir=$(srcdir); export srcdir; $(AM_TESTS_ENVIRONMENT) $(TESTS_ENVIRONMENT) env -0";
/// What make and the shell set by themselves.
const NOT_THE_TESTS: [&str; 8] = ["MAKEFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "MFLAGS", "OLDPWD", "PWD", "SHLVL", "_"];

/// A rule such as `b.log: a.log`, by which a project says that one test needs another.
static ORDERED: Lazy<Regex> = lazy_regex!(r"(?m)^[^\s#][^:=\n]*\.log\s*:[^=\n]*\.log\b");

struct Automake;

fn draft(root: &Path, draft: &mut Draft) {
    setup::draft(&Autotools, root, draft);
    if root.join("gnulib-tests").is_dir() {
        draft.runner.set_words("skip", ["gnulib-tests"]);
    }
}

fn listed(folder: &Folder, name: &str, command: String, in_turn: bool, way: Way) -> Listed<Start> {
    let test = TestCase {
        name: folder.path.join(name).clean().to_string_lossy().into_owned(),
        command,
        locks: in_turn.then(|| format!("{}/", folder.path.display())).into_iter().collect(),
        ..TestCase::default()
    };
    Listed::new(test, Start { folder: folder.path.clone(), way })
}

/// The entries of `TESTS`.
fn harness_tests(dir: &BuildDir, folder: &Folder, makefile: &str, wants_programs: bool) -> Result<Vec<Listed<Start>>> {
    let is_logged = !folder.words("suite-log").is_empty();
    let is_ordered = ORDERED.is_match(makefile);
    let source = format!("{}/", folder.words("source").concat());
    let can_be_split = wants_programs && !is_ordered && folder.words("own-driver").is_empty();
    let variables = (can_be_split && !folder.words("test").is_empty()).then(|| environment(dir, folder)).flatten();
    let mut tests = Vec::new();
    for written in folder.words("test") {
        let word = written.strip_prefix(&source).unwrap_or(written);
        let program = without_suffix(word, folder.words("program-suffix"));
        let base = without_suffix(program, folder.words("suffix"));
        let way =
            if is_logged { Way::Logged { entry: word.into(), base: base.into() } } else { Way::Serial(word.into()) };
        let mut test = listed(folder, word, format!("{ENTRY_COMMAND}{word}"), is_ordered || !is_logged, way);
        let path = dir.folder.join(&folder.path).join(word);
        let is_plain = base == program && path.is_file() && !folder.words("expected-failure").contains(written);
        if let Some(variables) = variables.as_ref().filter(|_| is_plain) {
            let mut program = dir.invocation(path, &folder.path);
            for (name, value) in variables {
                program = program.env(name, value);
                // A case runs without make, so no change to the Makefile would show otherwise.
                if name != "PATH" && name != "srcdir" {
                    test.test.command += &format!(" {name}={value}");
                }
            }
            test.program = Some(program);
        }
        tests.push(test);
    }
    Ok(tests)
}

/// The variables that the harness adds for each test of a folder, by name. `None` if it does more than that.
fn environment(dir: &BuildDir, folder: &Folder) -> Option<Vec<(String, String)>> {
    let make = make(dir, &folder.path).args([PRINT_ENVIRONMENT, "suitecut-environment"]);
    let printed = make.output().ok()?;
    let mut added = Vec::new();
    for setting in printed.split_terminator('\0') {
        let (name, value) = setting.split_once('=')?;
        if name == "PWD" && Path::new(value).canonicalize().ok()? != make.folder.canonicalize().ok()? {
            return None;
        }
        if !NOT_THE_TESTS.contains(&name) && make.variable(name).is_none_or(|ours| ours != value) {
            added.push((name.to_owned(), value.to_owned()));
        }
    }
    added.sort();
    Some(added)
}

/// Each rule of the project's own is a test, and each group of an Autotest suite.
fn own_tests(dir: &BuildDir, folder: &Folder, makefile: &str) -> Result<Vec<Listed<Start>>> {
    let mut tests = Vec::new();
    for target in own_rules::targets(makefile) {
        let is_autotest = target == "check-local"
            && dir.folder.join(&folder.path).join("atconfig").is_file()
            && own_rules::passes_autotest_flags(makefile);
        let groups = if is_autotest { autotest::groups(make(dir, &folder.path))? } else { Vec::new() };
        if groups.is_empty() {
            tests.push(listed(folder, &target, format!("make {target}"), true, Way::Target(target.clone())));
        }
        for group in groups {
            let title = format!(": {}", group.title);
            let mut test = listed(folder, "testsuite", format!("make {target}"), true, Way::AutotestGroup(group));
            test.test.name += &title;
            tests.push(test);
        }
    }
    Ok(tests)
}

fn without_suffix<'a>(word: &'a str, suffixes: &[String]) -> &'a str {
    suffixes.iter().find_map(|suffix| word.strip_suffix(suffix)).unwrap_or(word)
}

/// The serial harness fails make by itself, and prints its word on the test after all that the test has printed.
fn serial_outcome(finished: &Finished) -> Outcome {
    let printed = String::from_utf8_lossy(&finished.stdout);
    let last = ["PASS: ", "SKIP: ", "XFAIL: "].into_iter().filter_map(|word| Some((printed.rfind(word)?, word))).max();
    match (finished.strict_outcome(), last) {
        (Outcome::Passed, Some((_, "PASS: "))) => Outcome::Passed,
        (Outcome::Passed, Some(_)) => Outcome::Skipped,
        (Outcome::Passed, None) => Outcome::Failed,
        (failure, _) => failure,
    }
}

/// `check-TESTS` would start make twice more, and tests side by side would share its test-suite.log.
fn execute_logged(make: Invocation, base: &str, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
    let [log, results] = ["log", "trs"].map(|suffix| make.folder.join(format!("{base}.{suffix}")));
    for old in [&log, &results].into_iter().filter(|old| old.exists()) {
        std::fs::remove_file(old).in_file(old)?;
    }
    let mut finished = launch(make.arg(format!("{base}.log")))?;
    finished.stdout = std::fs::read(log).unwrap_or(finished.stdout);
    let outcome =
        if finished.exit == Exit::Code(0) { logged_outcome(&text_of(results)) } else { finished.strict_outcome() };
    Ok((outcome, finished))
}

impl Harness for Automake {
    type Start = Start;

    fn build(&self, dir: &BuildDir) -> Result<()> {
        setup::build_by_hand(&Autotools, dir, "Makefile")
    }

    fn list(&self, dir: &BuildDir, wants_programs: bool) -> Result<Vec<Listed<Start>>> {
        let mut tests = Vec::new();
        for folder in autotools::folders(dir)? {
            let makefile = text_of(dir.folder.join(&folder.path).join("Makefile"));
            tests.extend(harness_tests(dir, &folder, &makefile, wants_programs)?);
            tests.extend(own_tests(dir, &folder, &makefile)?);
        }
        Ok(tests)
    }

    fn run(&self, dir: &BuildDir, choice: Option<Choice<'_, Start>>, order: &Order) -> Result<Account> {
        match choice {
            Some(choice) => check::run(dir, &choice, order),
            None => {
                let listed = &self.list(dir, false)?;
                check::run(
                    dir,
                    &Choice { listed, chosen: &(0..listed.len()).map(|place| (place, None)).collect() },
                    order,
                )
            }
        }
    }

    fn execute(&self, dir: &BuildDir, start: &Start, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let make = make(dir, &start.folder);
        let (make, judge): (_, fn(&Finished) -> Outcome) = match &start.way {
            Way::Logged { base, .. } => return execute_logged(make, base, launch),
            Way::Serial(word) => (make.arg("check-TESTS").arg(format!("TESTS={word}")), serial_outcome),
            Way::Target(target) => (make.arg(target), Finished::strict_outcome),
            Way::AutotestGroup(group) => (autotest::only(make, group.number), autotest::outcome),
        };
        launch(make).map(|finished| (judge(&finished), finished))
    }
}
