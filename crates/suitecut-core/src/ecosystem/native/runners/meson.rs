//! The tests of a Meson build.
//!
//! A test that its exit code judges is started directly, because `meson test` takes long to start. Any other goes
//! through Meson.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use super::harness::{Harness, Listed};
use super::session::{open_harness, run_harness};
use super::setup;
use crate::coverage::Launch;
use crate::ecosystem::native::build::BuildDir;
use crate::ecosystem::native::build::systems::meson::{Meson, introspection};
use crate::ecosystem::native::cases::{LIST_CASES, RUN_CASE, SPLIT};
use crate::model::{Outcome, TestCase};
use crate::runner::{Key, OwnCommand, RunnerKind};
use crate::site::{Finished, Invocation};
use crate::text::text_of;
use crate::{Error, Result};

pub(super) const MESON: RunnerKind = RunnerKind {
    name: "meson",
    keys: &[Key::BUILD_FOLDER, Key::ARGS, SPLIT, LIST_CASES, RUN_CASE],
    detect: |root| setup::evidence(&Meson, root),
    search: None,
    draft: |root, draft| setup::draft(&Meson, root, draft),
    problems: |root, config| setup::problems(&Meson, root, config),
    open: |opening| open_harness(MesonTests, opening),
    own_command: OwnCommand::compiled(|opening, order| run_harness(MesonTests, opening, order)),
    // The arguments of `meson test`. Without any it would run every test.
    filter: |names| Ok(if names.wholes.is_empty() { "--list".into() } else { names.wholes.join("\n") }),
};

/// With one of these words in a build file, Meson knows more about its tests than it tells.
const UNTOLD: [&str; 4] = ["should_fail", "expected_fail", "expected_exitcode", "add_test_setup"];

struct MesonTests;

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
    fn direct(&self, dir: &BuildDir) -> Option<Invocation> {
        let (program, args) =
            self.cmd.split_first().filter(|_| ["exitcode", "gtest"].contains(&self.protocol.as_str()))?;
        let timeout = self.timeout.filter(|&limit| limit > 0.0).and_then(|it| Duration::try_from_secs_f64(it).ok());
        let mut invocation =
            dir.invocation(program, self.workdir.clone().unwrap_or_default()).args(args).timeout(timeout);
        // Meson has the C library fill new memory, so that a test notices its use.
        if invocation.variable("MALLOC_PERTURB_").is_none() {
            invocation = invocation.env("MALLOC_PERTURB_", "165");
        }
        for (name, value) in &self.env {
            // The listing does not say whether a search path is set or only extended.
            let outer = invocation.variable(name).filter(|_| name.ends_with("PATH"));
            let value = outer.map_or_else(|| value.clone(), |outer| format!("{value}:{}", outer.to_string_lossy()));
            invocation = invocation.env(name, value);
        }
        Some(invocation)
    }

    fn through_meson(&self, dir: &BuildDir) -> Invocation {
        let project = self.suite.first().and_then(|suite| suite.split(':').next()).unwrap_or_default();
        meson_test(dir).arg("--print-errorlogs").arg("--").arg(format!("{project}:{}", self.name))
    }

    /// Whether a line of `meson test --list`, such as `project:suite / name`, is of this test.
    fn is_listed_as(&self, line: &str) -> bool {
        line.strip_suffix(&self.name).is_some_and(|before| before.is_empty() || before.ends_with([' ', ':']))
    }
}

fn meson_test(dir: &BuildDir) -> Invocation {
    dir.invocation("meson", "").args(["test", "--no-rebuild"]).args(&dir.runner_args)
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

    fn build(&self, dir: &BuildDir) -> Result<()> {
        setup::build_by_hand(&Meson, dir, "build.ninja")
    }

    fn list(&self, dir: &BuildDir, _: bool) -> Result<Vec<Listed<Start>>> {
        let mut tests: Vec<Test> =
            serde_json::from_value(introspection(&dir.folder, "intro-tests.json")).map_err(|error| {
                Error::new(format!("Meson's list of tests cannot be read: {error}"))
                    .in_file(dir.folder.join("meson-info"))
                    .cure("It takes Meson 0.63 or later.")
            })?;
        let needs_meson = needs_meson(dir);
        if needs_meson {
            let chosen = meson_test(dir).arg("--list").output()?;
            tests.retain(|test| chosen.lines().any(|line| test.is_listed_as(line)));
        }
        let listed = |test: Test| {
            let program = test.direct(dir).filter(|_| !needs_meson);
            let start = program.clone().map_or_else(|| Start::ThroughMeson(test.through_meson(dir)), Start::Directly);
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

    fn execute(&self, _: &BuildDir, start: &Start, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        match start {
            Start::Directly(program) => launch(program.clone()).map(|finished| (finished.exit.outcome(), finished)),
            Start::ThroughMeson(meson) => launch(meson.clone()).map(|finished| (outcome_in_meson(&finished), finished)),
        }
    }
}
