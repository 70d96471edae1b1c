//! cargo-nextest, whose profile decides which tests there are and whose set-up scripts and retries apply.

use std::path::Path;

use nextest_metadata::{FilterMatch, MismatchReason, NextestExitCode, TestListSummary};

use super::flags::Flags;
use crate::Result;
use crate::model::Outcome;
use crate::runner::build;
use crate::site::{Exit, Finished, Invocation, Site, json_values, write_if_changed};

pub(super) struct Nextest {
    /// `cargo nextest run` on a finished build, so that no test waits for cargo.
    run: Invocation,
    pub(super) tests: Vec<Listed>,
    /// Its config limits what runs together, and one nextest for each test cannot see to that.
    pub(super) serial: bool,
}

pub(super) struct Listed {
    pub(super) program: String,
    pub(super) path: String,
    pub(super) is_ignored: bool,
}

impl Listed {
    pub(super) fn name(&self) -> String {
        format!("{} {}", self.program, self.path)
    }
}

/// The tests that the user's filters leave, with the ignored ones. `list` is `cargo nextest list` on the right build.
pub(super) fn listed(list: &Invocation, flags: &Flags) -> Result<Vec<Listed>> {
    let json = list.clone().arg("--message-format=json").args(&flags.nextest_list).output()?;
    let mut tests = Vec::new();
    for (id, suite) in json_values::<TestListSummary>("nextest", &json)?.into_iter().flat_map(|it| it.rust_suites) {
        for (path, case) in suite.test_cases {
            let is_ignored = case.filter_match == FilterMatch::Mismatch { reason: MismatchReason::Ignored };
            let test = Listed { program: id.to_string(), path: path.to_string(), is_ignored };
            tests.extend((is_ignored || case.filter_match.is_match()).then_some(test));
        }
    }
    Ok(tests)
}

impl Nextest {
    /// `cargo` has no arguments yet. What describes the build is kept in the folder `notes`.
    pub(super) fn list(site: &Site, cargo: &Invocation, flags: &Flags, notes: &Path) -> Result<Self> {
        let list = cargo.clone().args(["nextest", "list", "--message-format=json"]);
        let save = |name: &str, text: String| write_if_changed(&notes.join(name), &text).map(|()| notes.join(name));
        let binaries =
            save("nextest-binaries.json", build(&list.arg("--list-type=binaries-only").args(&flags.nextest_build))?)?;
        let packages = save(
            "nextest-packages.json",
            cargo.clone().args(["metadata", "--format-version=1"]).args(&flags.manifest).output()?,
        )?;
        let reuse = [Path::new("--binaries-metadata"), &binaries, Path::new("--cargo-metadata"), &packages];

        let tests = listed(&cargo.clone().args(["nextest", "list"]).args(reuse), flags)?;
        let config = std::fs::read_to_string(cargo.folder.join(".config/nextest.toml")).unwrap_or_default();
        let serial = ["test-group", "threads-required", "test-threads"].iter().any(|key| config.contains(key))
            || flags.has("no-capture nocapture")
            || flags.is_serial("j jobs test-threads", cargo.variable("NEXTEST_TEST_THREADS"));
        let run = site.command("cargo", &cargo.folder).args(["nextest", "run", "--no-tests=fail"]).args(reuse);
        Ok(Self { run: run.args(&flags.nextest_run), tests, serial })
    }

    pub(super) fn only(&self, id: &str, test: &str) -> Invocation {
        self.run.clone().arg("-E").arg(filter(id, test))
    }
}

/// The filterset of one test.
pub(super) fn filter(id: &str, test: &str) -> String {
    format!("binary_id(={}) & test(={})", escaped(id), escaped(test))
}

pub(super) fn escaped(name: &str) -> String {
    let escape =
        |c: char| if c.is_alphanumeric() || "_-:".contains(c) { c.to_string() } else { c.escape_unicode().to_string() };
    name.chars().map(escape).collect()
}

pub(super) fn outcome(finished: &Finished) -> Outcome {
    match finished.exit {
        // The filter leaves no test if that test is ignored.
        Exit::Code(NextestExitCode::NO_TESTS_RUN) => Outcome::Skipped,
        exit => exit.outcome(),
    }
}
