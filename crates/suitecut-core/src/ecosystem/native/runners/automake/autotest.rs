//! Autoconf's Autotest, whose `testsuite` script runs from `check-local`. Each of its groups is a test.

use crate::Result;
use crate::model::Outcome;
use crate::site::{Exit, Finished, Invocation};

pub(super) struct Group {
    pub(super) number: u32,
    pub(super) title: String,
}

fn with_flags(make: Invocation, flags: &str) -> Invocation {
    make.arg("check-local").arg(format!("TESTSUITEFLAGS={flags}"))
}

/// Reads lines such as `  12: tests/io.at:40   reads a file`. None if the listing fails, as when a check beside it does.
pub(super) fn groups(make: Invocation) -> Result<Vec<Group>> {
    let listed = with_flags(make, "--list").run()?;
    let group = |line: &str| {
        let (number, rest) = line.trim_start().split_once(": ")?;
        let (_place, title) = rest.split_once(' ').unwrap_or((rest, ""));
        Some(Group { number: number.parse().ok()?, title: title.trim().into() })
    };
    let printed = String::from_utf8_lossy(&listed.stdout);
    let groups: Vec<Group> = printed.lines().filter_map(group).collect();
    // Two suites would each number their groups from 1.
    let is_one_suite = groups.iter().zip(1..).all(|(group, number)| group.number == number);
    Ok(if listed.exit == Exit::Code(0) && is_one_suite { groups } else { Vec::new() })
}

pub(super) fn only(make: Invocation, number: u32) -> Invocation {
    with_flags(make, &number.to_string())
}

/// An expected failure counts as a skip, since it may have stopped anywhere.
pub(super) fn outcome(finished: &Finished) -> Outcome {
    let printed = String::from_utf8_lossy(&finished.stdout);
    match finished.strict_outcome() {
        Outcome::Passed if printed.contains("1 test was successful") => Outcome::Passed,
        Outcome::Passed => Outcome::Skipped,
        failure => failure,
    }
}

/// Reads the line `  12: reads a file   ok`, among all that `make check` has printed.
pub(super) fn outcome_among(printed: &str, Group { number, title }: &Group) -> Option<Outcome> {
    let start = format!("{number}: {title}");
    let words = printed.lines().filter_map(|line| line.trim_start().strip_prefix(&start)).map(str::trim);
    let outcomes = words.filter_map(|words| match words.split(" (").next()? {
        "ok" => Some(Outcome::Passed),
        "skipped" | "expected failure" => Some(Outcome::Skipped),
        "FAILED" | "UNEXPECTED PASS" => Some(Outcome::Failed),
        _ => None,
    });
    outcomes.max_by_key(|outcome| outcome.is_failure())
}
