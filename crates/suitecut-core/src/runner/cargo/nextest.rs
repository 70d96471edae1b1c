//! cargo-nextest, whose profile decides which tests there are and whose set-up scripts and retries apply.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::flags::Flags;
use crate::Result;
use crate::model::Outcome;
use crate::process::{Exit, Finished, Invocation, json_values, write_if_changed};
use crate::runner::tools::build;

/// nextest's exit code when its filter leaves no test, as for one that is ignored.
const NO_TESTS_RUN: i32 = 4;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Listing {
    rust_suites: BTreeMap<String, Suite>,
}

#[derive(Deserialize)]
struct Suite {
    testcases: BTreeMap<String, Case>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Case {
    filter_match: FilterMatch,
}

#[derive(Deserialize)]
struct FilterMatch {
    status: String,
    reason: Option<String>,
}

impl FilterMatch {
    /// An ignored test is listed, to be recorded as skipped.
    fn is_wanted(&self) -> bool {
        self.status == "matches" || self.reason.as_deref() == Some("ignored")
    }
}

pub(super) struct Nextest {
    /// `cargo nextest run` on a finished build, so that no test waits for cargo.
    run: Invocation,
    /// Each test's program id and name.
    pub(super) tests: Vec<(String, String)>,
    /// Its config limits what runs together, and one nextest for each test cannot see to that.
    pub(super) serial: bool,
}

impl Nextest {
    /// `cargo` has no arguments yet. What describes the build is kept in the folder `notes`.
    pub(super) fn list(cargo: &Invocation, flags: &Flags, notes: &Path) -> Result<Self> {
        let list = cargo.clone().args(["nextest", "list", "--message-format=json"]);
        let save = |name: &str, text: String| write_if_changed(&notes.join(name), &text).map(|()| notes.join(name));
        let binaries = save(
            "nextest-binaries.json",
            build(&list.clone().arg("--list-type=binaries-only").args(&flags.nextest_build))?,
        )?;
        let packages = save(
            "nextest-packages.json",
            cargo.clone().args(["metadata", "--format-version=1"]).args(&flags.manifest).output()?,
        )?;
        let reuse = [Path::new("--binaries-metadata"), &binaries, Path::new("--cargo-metadata"), &packages];

        let listings: Vec<Listing> = json_values("nextest", &list.args(reuse).args(&flags.nextest_list).output()?)?;
        let mut tests = Vec::new();
        for (id, suite) in listings.into_iter().flat_map(|listing| listing.rust_suites) {
            let wanted = suite.testcases.into_iter().filter(|(_, it)| it.filter_match.is_wanted());
            tests.extend(wanted.map(|(name, _)| (id.clone(), name)));
        }
        let config = std::fs::read_to_string(cargo.folder.join(".config/nextest.toml")).unwrap_or_default();
        let serial = ["test-group", "threads-required", "test-threads"].iter().any(|key| config.contains(key));
        let run = Invocation::new("cargo", &cargo.folder).args(["nextest", "run", "--no-tests=fail"]).args(reuse);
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

fn escaped(name: &str) -> String {
    let escape = |c: char| if c.is_alphanumeric() { c.to_string() } else { c.escape_unicode().to_string() };
    name.chars().map(escape).collect()
}

pub(super) fn outcome(finished: &Finished) -> Outcome {
    match finished.exit {
        Exit::Code(NO_TESTS_RUN) => Outcome::Skipped,
        exit => exit.outcome(),
    }
}
