//! One `make check` for a choice of tests, and what it tells of each.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use lazy_regex::regex;

use super::autotest;
use super::start::{Start, Way, logged_outcome};
use crate::ecosystem::native::build::BuildDir;
use crate::ecosystem::native::build::systems::autotools;
use crate::ecosystem::native::cases::without_colours;
use crate::ecosystem::native::runners::harness::{Choice, Listed, relay};
use crate::model::Outcome;
use crate::paths::glob_set;
use crate::progress::Stream;
use crate::runner::{Account, Order, TestResult, quoted};
use crate::site::{Exit, Finished, remove, scratch_folder};
use crate::text::text_of;
use crate::{InFile, Result};

/// The targets that fail only because something below them has.
const PASSING_ON: [&str; 5] = ["check", "check-am", "check-recursive", "check-TESTS", "test-suite.log"];
/// The rules that only `check` calls. Any other may make a file that a test needs, and so always runs.
const HOOKS: [&str; 2] = ["check-local", "check-DEJAGNU"];

pub(super) fn run(dir: &BuildDir, choice: &Choice<'_, Start>, order: &Order) -> Result<Account> {
    // It goes on after a failure, so that the tests of the later folders run too.
    let mut make = dir.invocation("make", "").args(["--file=Makefile", "--keep-going"]).timeout(order.timeout);
    make = make.args(order.jobs.map(|jobs| format!("--jobs={jobs}")));
    let scratch = scratch_folder()?;
    let text = steering(dir, choice)?;
    if !text.is_empty() {
        let file = scratch.path().join("choice.mk");
        fs::write(&file, text).in_file(&file)?;
        make = make.arg(format!("--eval=-include {}", file.to_string_lossy().replace(' ', "\\ ")));
    }
    for (Listed { start, .. }, _) in choice.tests() {
        if let Way::Logged { base, .. } = &start.way {
            remove(&dir.folder.join(&start.folder).join(format!("{base}.trs")))?;
        }
    }
    let finished = relay(&make.args(&dir.runner_args).arg("check"), order)?;

    let printed = without_colours(&finished.printed());
    let mut results = Vec::new();
    for (place, Listed { test, start, .. }) in choice.listed.iter().enumerate() {
        let folder = dir.folder.join(&start.folder);
        let outcome = match &start.way {
            Way::Target(target) if !HOOKS.contains(&&**target) => outcome_of_rule(target, &folder, &printed, &finished),
            _ if !choice.chosen.contains_key(&place) => None,
            Way::Logged { base, .. } => {
                results.extend(logged_result(&test.name, &folder.join(base), order));
                None
            }
            Way::Serial(entry) => serial_outcome(entry, &printed, &finished),
            Way::Target(target) => outcome_of_rule(target, &folder, &printed, &finished),
            Way::AutotestGroup(group) => autotest::outcome_among(&printed, group),
        };
        let output = |outcome: Outcome| if outcome.is_failure() { printed.as_str() } else { "" };
        results.extend(outcome.map(|outcome| TestResult::untimed(&test.name, outcome, output(outcome))));
    }
    Ok(Account::new(results, &finished))
}

/// A makefile that each make of the run reads before its own. Variables on the command line would reach every folder,
/// and the makes that tests start.
fn steering(dir: &BuildDir, choice: &Choice<'_, Start>) -> Result<String> {
    let mut text = String::new();
    let mut add = |folder: &Path, rules: String| -> Result<()> {
        if !rules.is_empty() {
            let folder = dir.folder.join(folder).canonicalize().in_file(folder)?;
            text += &format!("define suitecut-folder\n{}\nendef\n", folder.display());
            text += &format!("ifeq ($(CURDIR),$(value suitecut-folder))\n{rules}endif\n");
        }
        Ok(())
    };
    for (folder, tests) in &choice.listed.iter().enumerate().chunk_by(|(_, test)| &test.start.folder) {
        let tests = Vec::from_iter(tests.map(|(place, test)| (&test.start.way, choice.chosen.get(&place))));
        add(folder, rules_of_folder(&tests))?;
    }
    let skip = glob_set(&dir.skip)?;
    for folder in if skip.is_empty() { Vec::new() } else { autotools::folders(dir)? } {
        let all = folder.words("subfolder");
        let kept = Vec::from_iter(all.iter().filter(|name| *name == "." || !skip.is_match(folder.path.join(name))));
        if kept.len() < all.len() {
            add(&folder.path, format!("override SUBDIRS = {}\n", kept.iter().join(" ")))?;
        }
    }
    Ok(text)
}

/// Each test comes with its filter, if it is chosen.
fn rules_of_folder(tests: &[(&Way, Option<&Option<String>>)]) -> String {
    let skipped = |target: &str| format!("{target}: private .SHELLFLAGS = -c :\n.SILENT: {target}\n");
    let mut rules = String::new();
    let (mut entries, mut groups) = (Vec::new(), Vec::new());
    for &(way, chosen) in tests {
        match way {
            Way::Logged { entry, .. } | Way::Serial(entry) => entries.push(chosen.map(|_| entry)),
            Way::AutotestGroup(group) => groups.push(chosen.map(|_| group.number)),
            Way::Target(target) if chosen.is_none() && HOOKS.contains(&&**target) => rules += &skipped(target),
            Way::Target(_) => {}
        }
        // automake puts this variable after the program. A test for which the project sets it is never split.
        if let (Way::Logged { base, .. }, Some(Some(filter))) = (way, chosen) {
            let name = format!("suitecut-filter-{}", entries.len());
            rules += &format!("define {name}\n{}\nendef\n", quoted(filter));
            rules += &format!("{base}.log: private AM_TESTS_FD_REDIRECT = $(value {name})\n");
        }
    }
    if entries.contains(&None) {
        rules += &format!("override TESTS = {}\n", entries.iter().flatten().join(" "));
    }
    match groups.iter().flatten().join(" ") {
        _ if !groups.contains(&None) => rules,
        numbers if numbers.is_empty() => rules + &skipped("check-local"),
        numbers => rules + &format!("check-local: override TESTSUITEFLAGS += {numbers}\n"),
    }
}

/// automake prints only the name of a test that fails, so its log is shown here.
fn logged_result(name: &str, base: &Path, order: &Order) -> Option<TestResult> {
    let [log, results] = ["log", "trs"].map(|suffix| format!("{}.{suffix}", base.display()));
    let ended = fs::metadata(&results).ok()?.modified().ok();
    let began = fs::metadata(&log).and_then(|log| log.created()).ok();
    let seconds = ended.zip(began).and_then(|(ended, began)| ended.duration_since(began).ok()).unwrap_or_default();
    let result = TestResult::untimed(name, logged_outcome(&text_of(results)), fs::read(&log).unwrap_or_default());
    if result.outcome.is_failure() {
        order.progress.relay(Stream::Output, &[format!("\n{log}:\n").as_bytes(), &result.output].concat());
    }
    Some(TestResult { seconds: seconds.as_secs_f64(), ..result })
}

/// Reads the line `PASS: entry`. Of several such lines, a failure counts if make has failed.
fn serial_outcome(entry: &str, printed: &str, finished: &Finished) -> Option<Outcome> {
    let ending = format!(": {entry}");
    let outcomes = printed.lines().filter_map(|line| match line.strip_suffix(&ending)? {
        word if word.ends_with("SKIP") || word.ends_with("XFAIL") => Some(Outcome::Skipped),
        word if word.ends_with("FAIL") || word.ends_with("XPASS") => Some(Outcome::Failed),
        word => word.ends_with("PASS").then_some(Outcome::Passed),
    });
    outcomes.max_by_key(|outcome| outcome.is_failure() == (finished.exit != Exit::Code(0)))
}

/// Reads make's lines `*** [Makefile:12: target] Error 1`. `None` if something that the rule may need has failed.
fn outcome_of_rule(target: &str, folder: &Path, printed: &str, finished: &Finished) -> Option<Outcome> {
    let errors = regex!(r"\*\*\* \[(?:[^\]]*:(\d+): )?([^\]]+)\] ").captures_iter(printed);
    let errors = Vec::from_iter(errors.map(|it| (it.get(1).and_then(|it| it.as_str().parse().ok()), it[2].to_owned())));
    // Other folders have rules of the same name, at other lines.
    let makefile = text_of(folder.join("Makefile"));
    let is_in_rule = |line: usize| {
        let head =
            makefile.lines().take(line).filter(|line| line.contains(':') && !line.starts_with(['\t', ' ', '#'])).last();
        head.is_none_or(|head| head.split([' ', ':']).any(|word| word == target))
    };
    let is_elsewhere = |name: &str| PASSING_ON.contains(&name) || HOOKS.contains(&name);
    match finished.exit {
        Exit::Code(0) => Some(Outcome::Passed),
        _ if errors.iter().any(|(line, name)| name == target && line.is_none_or(is_in_rule)) => Some(Outcome::Failed),
        Exit::Code(_)
            if HOOKS.contains(&target) && !errors.is_empty() && errors.iter().all(|it| is_elsewhere(&it.1)) =>
        {
            Some(Outcome::Passed)
        }
        _ => None,
    }
}
