//! The tests of a Meson build.
//!
//! `run` starts `meson test` once. For measuring, a test that its exit code judges is started directly, because Meson
//! takes long to start. Any other goes through Meson.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use serde::Deserialize;

use super::harness::{Choice, Harness, Listed, relay};
use super::own_command::run_harness;
use super::session::open_harness;
use super::setup;
use crate::config::RunnerConfig;
use crate::coverage::Launch;
use crate::ecosystem::native::build::BuildDir;
use crate::ecosystem::native::build::systems::meson::{Meson, introspection};
use crate::ecosystem::native::build::systems::{BuildSystem, value_of};
use crate::ecosystem::native::cases::{LIST_CASES, RUN_CASE, SPLIT};
use crate::model::{Outcome, TestCase};
use crate::runner::{Account, Key, Order, OwnCommand, RunnerKind, TestResult, quoted};
use crate::site::{Finished, Invocation, remove, scratch_folder, walk};
use crate::text::text_of;
use crate::{Error, InFile, Result};

pub(super) const MESON: RunnerKind = RunnerKind {
    name: "meson",
    keys: &[Key::BUILD_FOLDER, Key::ARGS, SPLIT, LIST_CASES, RUN_CASE],
    detect: |root| setup::evidence(&Meson, root),
    search: None,
    draft: |root, draft| setup::draft(&Meson, root, draft),
    problems: |root, config| setup::problems(&Meson, root, config),
    open: |opening| open_harness(MesonTests { starts_directly: !opening.only_lists }, opening),
    own_command: OwnCommand::compiled(|opening, order| {
        run_harness(MesonTests { starts_directly: false }, opening, order)
    }),
    // The arguments of `meson test`. Without any it would run every test.
    filter: |names| Ok(if names.wholes.is_empty() { "--list".into() } else { names.wholes.join("\n") }),
};

/// With one of these words in a build file, Meson knows more about its tests than it tells.
const UNTOLD: [&str; 4] = ["should_fail", "expected_fail", "expected_exitcode", "add_test_setup"];

/// From this version on, the name of a test is read as a wildcard.
const WILDCARDS: (u32, u32) = (1, 2);

struct MesonTests {
    /// Its tests will be started without Meson.
    starts_directly: bool,
}

/// A line of Meson's log in JSON.
#[derive(Deserialize)]
struct Logged {
    name: String,
    result: String,
    duration: f64,
    returncode: Option<i32>,
    command: Option<Vec<String>>,
    stdout: Option<String>,
    stderr: Option<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
    cmd: Vec<String>,
    env: BTreeMap<String, String>,
    workdir: Option<PathBuf>,
    timeout: Option<f64>,
    /// Each is `project` or `project:suite`.
    suite: Vec<String>,
    is_parallel: bool,
    protocol: String,
}

enum Start {
    Directly(Invocation),
    ThroughMeson(Invocation),
}

impl Test {
    fn direct(&self, dir: &BuildDir, added: &BTreeMap<String, String>) -> Option<Invocation> {
        let (program, args) =
            self.cmd.split_first().filter(|_| ["exitcode", "gtest"].contains(&self.protocol.as_str()))?;
        let timeout = self.timeout.filter(|&limit| limit > 0.0).and_then(|it| Duration::try_from_secs_f64(it).ok());
        let mut invocation =
            dir.invocation(program, self.workdir.clone().unwrap_or_default()).args(args).timeout(timeout);
        invocation = added.iter().fold(invocation, |invocation, (name, value)| invocation.env(name, value));
        for (name, value) in &self.env {
            // The listing does not say whether a search path is set or only extended.
            let outer = invocation.variable(name).filter(|_| name.ends_with("PATH"));
            let value = outer.map_or_else(|| value.clone(), |outer| format!("{value}:{}", outer.to_string_lossy()));
            invocation = invocation.env(name, value);
        }
        Some(invocation)
    }

    /// A suite has the project's name without its spaces, so that is given only where it tells namesakes apart.
    fn through_meson(&self, dir: &BuildDir, version: (u32, u32), has_namesake: bool) -> Invocation {
        let project = self.suite.first().and_then(|suite| suite.split(':').next()).filter(|_| has_namesake);
        let project = project.unwrap_or_default().replace('_', if version >= WILDCARDS { "?" } else { "_" });
        meson_test(dir, &["--print-errorlogs".into()]).arg("--").arg(project + &pattern(&self.name, version))
    }

    /// Whether a line of `meson test --list`, such as `project:suite / name`, is of this test.
    fn is_listed_as(&self, line: &str) -> bool {
        line.strip_suffix(&self.name).is_some_and(|before| before.is_empty() || before.ends_with([' ', ':']))
    }
}

/// The config's arguments outrank the `defaults`. One that names a build means this one.
fn meson_test(dir: &BuildDir, defaults: &[String]) -> Invocation {
    let mut meson = dir.invocation("meson", "").args(["test", "--no-rebuild"]).args(defaults).args(&dir.runner_args);
    if value_of(&dir.runner_args, &["-C"]).is_some() {
        meson = meson.arg("-C").arg(&dir.folder);
    }
    meson
}

fn version(dir: &BuildDir) -> (u32, u32) {
    let version = &introspection(&dir.folder, "meson-info.json")["meson_version"];
    ["major", "minor"].map(|part| version[part].as_u64().unwrap_or(0) as u32).into()
}

/// The argument for the tests of this name, in any project.
fn pattern(name: &str, version: (u32, u32)) -> String {
    let special = |character| version >= WILDCARDS && "[*?".contains(character);
    let escaped = name.chars().map(|it| if special(it) { format!("[{it}]") } else { it.to_string() });
    format!(":{}", escaped.collect::<String>())
}

fn read_tests(dir: &BuildDir) -> Result<Vec<Test>> {
    serde_json::from_value(introspection(&dir.folder, "intro-tests.json")).map_err(|error| {
        Error::new(format!("Meson's list of tests cannot be read: {error}"))
            .in_file(dir.folder.join("meson-info"))
            .cure("It takes Meson 0.63 or later.")
    })
}

/// A script for `--wrapper` that adds each filter to the command of its test. `None` if no test needs one.
fn wrapper(choice: &Choice<'_, Start>) -> Option<String> {
    let command = |test: &Listed<Start>| {
        let program = test.program.as_ref()?;
        Some(std::iter::once(&program.program).chain(&program.args).map(|it| it.to_string_lossy()).join(" "))
    };
    // The script cannot tell two tests with one command apart.
    let counts = choice.listed.iter().filter_map(command).counts();
    let mut rules = String::new();
    for (test, filter) in choice.tests() {
        if let Some((command, filter)) = command(test).filter(|command| counts[command] == 1).zip(filter) {
            let (command, filter) = (quoted(command), quoted(filter));
            rules += &format!("{command} | {command}' --gtest_output='*) exec \"$@\" {filter} ;;\n");
        }
    }
    (!rules.is_empty()).then(|| format!("case \"$*\" in\n{rules}esac\nexec \"$@\"\n"))
}

/// Meson's logs, each with the time at which it was written. Their names depend on the arguments.
type Logs = HashSet<(PathBuf, Option<SystemTime>)>;

fn logs(dir: &BuildDir) -> Logs {
    let files =
        walk(&dir.folder.join("meson-logs"), 1).filter(|path| path.is_file() && !path.ends_with("meson-log.txt"));
    files.map(|path| (path.clone(), path.metadata().and_then(|it| it.modified()).ok())).collect()
}

/// The files that a start of Meson has added to the `earlier` logs, and their lines.
fn new_logs(dir: &BuildDir, earlier: &Logs) -> (Vec<PathBuf>, Vec<Logged>) {
    let files = Vec::from_iter(logs(dir).difference(earlier).map(|(path, _)| path.clone()));
    let text: String = files.iter().filter(|path| path.extension() == Some("json".as_ref())).map(text_of).collect();
    // A run that was stopped can have left half a line.
    (files, text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
}

/// The variables that Meson adds for each test, such as those that make a sanitizer's report fail it. They differ
/// between its versions, so it is started with `true` in the place of each test.
fn added_variables(dir: &BuildDir, tests: &[Test]) -> Result<BTreeMap<String, String>> {
    let earlier = logs(dir);
    let meson = meson_test(dir, &["--wrapper=true".into(), "--logbase=suitecut".into()]);
    meson.run()?;
    let (files, logged) = new_logs(dir, &earlier);
    files.iter().try_for_each(|file| remove(file))?;
    let own: HashSet<(&String, &String)> = tests.iter().flat_map(|test| &test.env).collect();
    let mut added = BTreeMap::new();
    for (name, value) in logged.into_iter().flat_map(|line| line.env) {
        // Python sets the locale for itself.
        if meson.variable(&name).is_none() && !own.contains(&(&name, &value)) && name != "LC_CTYPE" {
            // Meson draws the byte with which the C library fills new memory, and a measurement must be repeatable.
            let value = if name == "MALLOC_PERTURB_" { "165".into() } else { value };
            added.insert(name, value);
        }
    }
    Ok(added)
}

/// The results in the order of the tests. An expected failure counts as a skip.
fn results(logged: Vec<Logged>, tests: &[Test]) -> Vec<TestResult> {
    let by_name = (0..tests.len()).into_group_map_by(|&place| tests[place].name.as_str());
    let mut results = BTreeMap::<usize, TestResult>::new();
    for Logged { name, result, duration, returncode, command, stdout, stderr, .. } in logged {
        let mut starts = std::iter::once(0).chain(name.match_indices([' ', ':']).map(|(place, _)| place + 1));
        let Some(namesakes) = starts.find_map(|start| by_name.get(&name[start..])) else { continue };
        let has_command =
            |test: &Test| command.iter().any(|it| it.windows(test.cmd.len().max(1)).any(|it| it == test.cmd));
        let likeliest =
            namesakes.iter().min_by_key(|&place| (!has_command(&tests[*place]), results.contains_key(place)));
        let outcome = match result.as_str() {
            "OK" => Outcome::Passed,
            "SKIP" | "EXPECTEDFAIL" | "IGNORED" => Outcome::Skipped,
            "TIMEOUT" => Outcome::Timeout,
            _ if returncode.is_some_and(|code| code < 0) => Outcome::Crashed,
            _ => Outcome::Failed,
        };
        if let Some(&place) = likeliest.filter(|place| results.get(place).is_none_or(|it| !it.outcome.is_failure())) {
            let output = stdout.into_iter().chain(stderr).collect::<String>();
            let result = TestResult::untimed(&tests[place].name, outcome, output);
            results.insert(place, TestResult { seconds: duration, ..result });
        }
    }
    results.into_values().collect()
}

fn needs_meson(dir: &BuildDir) -> bool {
    let files = introspection(&dir.folder, "intro-buildsystem_files.json");
    let mut texts = files.as_array().into_iter().flatten().filter_map(|file| file.as_str()).map(text_of);
    let is_cross = text_of(dir.folder.join("meson-private/cmd_line.txt")).contains("cross_file");
    is_cross || !dir.runner_args.is_empty() || texts.any(|text| UNTOLD.iter().any(|word| text.contains(word)))
}

/// Reads the summary, which has lines such as `Ok:   1`. An expected failure counts as a skip.
fn outcome_in_meson(finished: &Finished) -> Outcome {
    let printed = String::from_utf8_lossy(&finished.stdout);
    let any = |label: &str| {
        printed.lines().rev().find_map(|line| line.strip_prefix(label)).is_some_and(|it| it.trim() != "0")
    };
    match finished.strict_outcome() {
        Outcome::Passed if any("Ok:") => Outcome::Passed,
        Outcome::Passed if any("Skipped:") || any("Expected Fail:") => Outcome::Skipped,
        Outcome::Failed if any("Timeout:") => Outcome::Timeout,
        Outcome::Passed => Outcome::Failed,
        failure => failure,
    }
}

impl Harness for MesonTests {
    type Start = Start;

    fn folder(&self, root: &Path, config: &RunnerConfig) -> PathBuf {
        Meson.named_build(root, root, config).unwrap_or(root.into())
    }

    fn build(&self, dir: &BuildDir) -> Result<()> {
        setup::build_by_hand(&Meson, dir, "build.ninja")
    }

    fn list(&self, dir: &BuildDir, _: bool) -> Result<Vec<Listed<Start>>> {
        let (mut tests, version) = (read_tests(dir)?, version(dir));
        let counts = tests.iter().counts_by(|test| test.name.clone());
        let needs_meson = needs_meson(dir);
        if needs_meson {
            let chosen = meson_test(dir, &[]).arg("--list").output()?;
            tests.retain(|test| chosen.lines().any(|line| test.is_listed_as(line)));
        }
        let added = if self.starts_directly && !needs_meson { added_variables(dir, &tests)? } else { BTreeMap::new() };
        let listed = |test: Test| {
            let program = test.direct(dir, &added).filter(|_| !needs_meson);
            let start = program.clone().map_or_else(
                || Start::ThroughMeson(test.through_meson(dir, version, counts[&test.name] > 1)),
                Start::Directly,
            );
            let settings = test.env.iter().map(|(name, value)| format!(" {name}={value}")).collect::<String>();
            let folder = test.workdir.unwrap_or_default();
            let limit = test.timeout.unwrap_or_default();
            let test = TestCase {
                command: format!(
                    "{}{settings} in '{}' for {limit} s by {}",
                    test.cmd.join(" "),
                    folder.display(),
                    test.protocol
                ),
                serial: !test.is_parallel,
                // Each `meson test` writes the same logs.
                locks: program.is_none().then(|| "meson test".into()).into_iter().collect(),
                name: test.name,
                ..TestCase::default()
            };
            Listed { program, ..Listed::new(test, start) }
        };
        Ok(tests.into_iter().map(listed).collect())
    }

    fn run(&self, dir: &BuildDir, choice: Option<Choice<'_, Start>>, order: &Order) -> Result<Account> {
        let mut defaults = vec!["--print-errorlogs".to_owned()];
        defaults.extend(order.jobs.map(|jobs| format!("--num-processes={jobs}")));
        let scratch = scratch_folder()?;
        if let Some(text) = choice.as_ref().and_then(wrapper) {
            let script = scratch.path().join("filters");
            std::fs::write(&script, text).in_file(&script)?;
            defaults.push(format!("--wrapper=/bin/sh {}", quoted(script)));
        }
        let mut meson = meson_test(dir, &defaults).timeout(order.timeout);
        if let Some(choice) = choice.filter(|choice| choice.chosen.len() < choice.listed.len()) {
            let version = version(dir);
            meson = meson.args(choice.tests().map(|(listed, _)| pattern(&listed.test.name, version)).unique());
        }
        let earlier = logs(dir);
        let finished = relay(&meson, order)?;
        Ok(Account::new(results(new_logs(dir, &earlier).1, &read_tests(dir)?), &finished))
    }

    fn execute(&self, _: &BuildDir, start: &Start, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        match start {
            Start::Directly(program) => launch(program.clone()).map(|finished| (finished.exit.outcome(), finished)),
            Start::ThroughMeson(meson) => launch(meson.clone()).map(|finished| (outcome_in_meson(&finished), finished)),
        }
    }
}
