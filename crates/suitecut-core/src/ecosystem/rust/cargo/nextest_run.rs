//! Starts `cargo nextest run` on the tests that a run needs, and reads its JUnit report.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use lazy_regex::regex_is_match;
use quick_junit::{Report, TestCaseStatus};
use toml::{Table, Value, toml};

use super::flags::{FILTERSETS, Flags};
use super::nextest::{escaped, listed};
use super::workspace::{self, TestTarget};
use crate::model::{Outcome, TestCase};
use crate::runner::arguments::{Argument, words_of};
use crate::runner::{Account, LONGEST_ARGUMENT, News, Opening, Order, Pick, TestResult};
use crate::site::{Invocation, scratch_folder};
use crate::text::text_of;
use crate::{Error, InFile, Result};

pub(super) fn run(Opening { suite, config, .. }: &Opening, order: &Order) -> Result<Account> {
    let flags = Flags::new(config.words("args"), true);
    let cargo = suite.site.command("cargo", config.folder(&suite.site.root));
    let scratch = scratch_folder()?;
    let defaults = scratch.path().join("nextest.toml");
    let metadata = workspace::metadata_if_sound(&cargo, &flags)?;
    let root = flags.value("workspace-remap").map(|root| cargo.folder.join(root));
    let root = root.or(metadata.as_ref().map(|it| it.workspace_root.clone().into())).unwrap_or(cargo.folder.clone());
    let report = write_defaults(&defaults, &root, &cargo, &flags, order)?;
    // The project's own report may be one of an earlier run.
    let _ = std::fs::remove_file(&report);

    let mut nextest = cargo.clone().args(["nextest", "run"]);
    let targets = metadata.as_ref().filter(|_| order.pick.is_some()).map(workspace::test_targets).transpose()?;
    nextest = match order.pick.zip(targets).and_then(|(pick, targets)| filtersets(pick, &flags, &targets)) {
        // Only ignored tests may be wanted, or only the build.
        Some(filtersets) => nextest
            .env("NEXTEST_NO_TESTS", "pass")
            .args(filtersets)
            .args(words_of(&flags.arguments(), |it| !it.is_one_of(FILTERSETS))),
        None => nextest.args(words_of(&flags.arguments(), |_| true)),
    };
    if let Some(jobs) = order.jobs {
        nextest = nextest.env("NEXTEST_TEST_THREADS", jobs.to_string());
    }
    let nextest = nextest.arg(format!("--tool-config-file=suitecut:{}", defaults.display())).args(flags.ending());
    let finished = nextest.follow(|stream, printed| order.progress.relay(stream, printed))?;
    if !report.exists() {
        return Ok(Account { unfinished: vec![String::new()], ..Account::new(Vec::new(), &finished) });
    }
    let mut account = Account::new(results(&report)?, &finished).without_repeats();

    // The report lacks the ignored tests, and only a listing tells them from those that are lost or gone.
    let reported: HashSet<String> = account.results.iter().map(|result| result.name.clone()).collect();
    let absent = order.pick.map(|pick| pick.wanted.iter().filter(|it| !reported.contains(&it.name)).collect_vec());
    let skipped_none =
        || regex_is_match!(r"\b0(\x1b\[\d*m)* (\x1b\[[\d;]*m)*skipped", &String::from_utf8_lossy(&finished.stderr));
    if absent.as_ref().map_or_else(skipped_none, Vec::is_empty) {
        return Ok(account);
    }
    let tests = listed(&cargo.args(["nextest", "list"]).args(&flags.nextest_build).args(flags.reused_build()), &flags)?;
    let ignored = tests.iter().filter(|test| test.is_ignored).map(|test| test.name());
    let ignored = ignored.filter(|name| !reported.contains(name) && order.pick.is_none_or(|pick| pick.takes(name)));
    account.results.extend(ignored.map(|name| TestResult::untimed(&name, Outcome::Skipped, "")));
    if order.pick.is_some_and(|pick| pick.news != News::Nowhere) {
        let existing: HashSet<String> = tests.iter().map(|test| test.name()).collect();
        account.gone = absent.iter().flatten().map(|it| it.name.clone()).filter(|it| !existing.contains(it)).collect();
    }
    Ok(account)
}

/// Writes the settings that hold where the project's config and the arguments have none. Says where the report will be.
fn write_defaults(path: &Path, root: &Path, cargo: &Invocation, flags: &Flags, order: &Order) -> Result<PathBuf> {
    let config = flags.value("config-file").map_or(root.join(".config/nextest.toml"), |it| cargo.folder.join(it));
    let config: Table = toml::from_str(&text_of(config)).unwrap_or_default();
    let from_variable = || cargo.variable("NEXTEST_PROFILE")?.into_string().ok();
    let name = flags.value("P profile").or_else(from_variable).unwrap_or("default".into());

    let profile = |name: &str| config.get("profile")?.get(name);
    let parents = std::iter::successors(profile(&name), |it| profile(it.get("inherits")?.as_str()?));
    // nextest refuses a cycle of profiles, but only once it is started.
    let count = config.get("profile").and_then(Value::as_table).map_or(0, Table::len);
    let own = parents.take(count).chain(profile("default")).find_map(|it| it.get("junit")?.get("path")?.as_str());
    let report = own.map_or(path.with_extension("xml").to_string_lossy().into_owned(), String::from);

    // One failure is not to keep the other tests from running.
    let mut default = toml! { fail-fast = false };
    if let Some(limit) = order.timeout {
        let period = format!("{}ms", limit.as_millis().max(1));
        default.extend(toml! { slow-timeout = { period = period, terminate-after = 1 } });
    }
    let junit = toml! { junit = { path = (report.as_str()) } };
    default.extend(junit.clone());
    // Older releases do not pass the path on to other profiles.
    let profiles =
        profile(&name).map(|_| (name.clone(), junit.into())).into_iter().chain([("default".into(), default.into())]);
    let defaults = Table::from_iter([("profile".into(), Table::from_iter(profiles).into())]);
    std::fs::write(path, defaults.to_string()).in_file(path)?;

    let store = config.get("store").and_then(|store| store.get("dir")?.as_str()).unwrap_or("target/nextest");
    Ok(root.join(store).join(name).join(report))
}

/// The arguments that take the place of the user's filtersets. nextest runs a test that matches any of them.
fn filtersets(pick: &Pick, flags: &Flags, targets: &[TestTarget]) -> Option<Vec<String>> {
    // Most kinds of partition count off the tests that the filters leave.
    if flags.value("partition").is_some_and(|partition| !partition.starts_with("hash:")) {
        return None;
    }
    let own = flags.arguments().iter().filter(|it| it.is_one_of(FILTERSETS)).filter_map(Argument::value).collect_vec();
    let own = if own.is_empty() { "all()".into() } else { own.iter().map(|set| format!("({set})")).join(" | ") };
    let without_spared = format!("not ({})", any_of(&pick.spared, targets));
    let only_wanted = (pick.news == News::Nowhere).then(|| any_of(&pick.wanted, targets));
    let mut sets = [without_spared].into_iter().chain(only_wanted).map(|set| format!("({own}) & ({set})"));
    Some(vec!["-E".into(), sets.find(|set| set.len() < LONGEST_ARGUMENT)?])
}

fn any_of(tests: &[TestCase], targets: &[TestTarget]) -> String {
    let mut by_program = tests.iter().filter_map(|test| test.name.split_once(' ')).into_group_map();
    // nextest refuses the id of a program that is gone.
    by_program.retain(|id, _| targets.iter().any(|target| target.id == *id));
    let of_program = |(id, paths): (&str, Vec<&str>)| {
        let paths = paths.into_iter().map(|path| format!("test(={})", escaped(path))).join("|");
        format!("(binary_id(={}) & ({paths}))", escaped(id))
    };
    by_program.into_iter().sorted().map(of_program).chain(["none()".into()]).join(" | ")
}

fn results(report: &Path) -> Result<Vec<TestResult>> {
    let parsed = Report::deserialize_from_str(&text_of(report)).map_err(Error::wrap).in_file(report)?;
    let mut results = Vec::new();
    for suite in parsed.test_suites {
        for case in suite.test_cases {
            let outcome = match &case.status {
                TestCaseStatus::Success { .. } => Outcome::Passed,
                TestCaseStatus::Skipped { .. } => Outcome::Skipped,
                TestCaseStatus::NonSuccess { ty, .. } => match ty.as_deref() {
                    Some("test timeout") => Outcome::Timeout,
                    Some("test abort") => Outcome::Crashed,
                    _ => Outcome::Failed,
                },
            };
            // A set-up script is no test.
            if suite.name.starts_with('@') && !outcome.is_failure() {
                continue;
            }
            let output = [&case.system_out, &case.system_err].into_iter().flatten().map(|text| text.as_str()).join("");
            let result =
                TestResult::untimed(&format!("{} {}", suite.name.as_str(), case.name.as_str()), outcome, output);
            results.push(TestResult { seconds: case.time.unwrap_or_default().as_secs_f64(), ..result });
        }
    }
    Ok(results)
}
