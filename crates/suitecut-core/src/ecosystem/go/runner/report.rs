//! Reads the events of `go test -json`, and shows the user what `go test` would have printed.
//!
//! `go doc cmd/test2json` describes them. Those of several packages, and of parallel tests, interleave.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Instant;

use lazy_regex::regex_is_match;
use serde::Deserialize;

use super::flags::Flags;
use crate::model::Outcome;
use crate::progress::Stream;
use crate::runner::{Account, News, Order, TestResult};
use crate::site::{Exit, Finished};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    #[serde(default)]
    package: String,
    /// Empty for the package itself. A subtest is `TestName/sub`.
    #[serde(default)]
    test: String,
    #[serde(default)]
    elapsed: f64,
    #[serde(default)]
    output: String,
}

/// A package whose test program has not ended.
#[derive(Default)]
struct Package {
    /// Each piece with its test or subtest.
    printed: Vec<(String, String)>,
    /// The tests and subtests that have begun, and have neither passed nor been skipped.
    unsound: HashSet<String>,
    /// The top-level tests that run, each with the time at which it began or went on.
    running: BTreeMap<String, Instant>,
    ended: Vec<(String, Outcome, f64)>,
}

pub(super) struct Report<'a> {
    flags: &'a Flags,
    order: &'a Order<'a>,
    packages: HashMap<String, Package>,
    account: Account,
    /// All that the user was shown.
    shown: Vec<u8>,
}

impl<'a> Report<'a> {
    pub(super) fn new(flags: &'a Flags, order: &'a Order<'a>) -> Self {
        Self { flags, order, packages: HashMap::new(), account: Account::default(), shown: Vec::new() }
    }

    /// Takes a line, and says when the first of the running tests will be overdue.
    pub(super) fn hear(&mut self, stream: Stream, line: &[u8]) -> Option<Instant> {
        let event = serde_json::from_slice::<Event>(line).ok().filter(|_| stream == Stream::Output);
        match &event {
            Some(event) if !self.flags.wants_json && event.action == "build-output" => {
                self.show(Stream::Errors, event.output.as_bytes());
            }
            Some(event) if !self.flags.wants_json && self.flags.is_verbose => {
                self.show(stream, event.output.as_bytes())
            }
            Some(_) if !self.flags.wants_json => {}
            _ => self.show(stream, line),
        }
        event.into_iter().filter(|event| !event.package.is_empty()).for_each(|event| self.note(event));
        let limit = self.order.timeout?;
        self.packages.values().flat_map(|package| package.running.values()).min()?.checked_add(limit)
    }

    pub(super) fn into_account(mut self, finished: &Finished) -> Account {
        let cut_short = if finished.exit == Exit::TimedOut { Outcome::Timeout } else { Outcome::Crashed };
        for import_path in Vec::from_iter(self.packages.keys().cloned()) {
            self.end(&import_path, cut_short);
        }
        Account { failure: (finished.exit != Exit::Code(0)).then_some(self.shown), ..self.account }
    }

    fn show(&mut self, stream: Stream, text: &[u8]) {
        self.order.progress.relay(stream, text);
        self.shown.extend_from_slice(text);
    }

    fn note(&mut self, Event { action, package: import_path, test, elapsed, output }: Event) {
        let package = self.packages.entry(import_path.clone()).or_default();
        let is_top = !test.contains('/');
        let outcome = match &*action {
            "pass" => Outcome::Passed,
            "skip" => Outcome::Skipped,
            "fail" => Outcome::Failed,
            "output" => return package.printed.push((test, output)),
            "run" | "cont" if !test.starts_with("Benchmark") => {
                package.running.extend(is_top.then(|| (test.clone(), Instant::now())));
                package.unsound.insert(test);
                return;
            }
            "pause" => return package.running.retain(|name, _| *name != test),
            _ => return,
        };
        if test.is_empty() {
            return self.end(&import_path, outcome);
        }
        // With `-count`, a test that has failed once may pass the next time.
        let has_failed = |(name, outcome, _): &(String, Outcome, f64)| *name == test && outcome.is_failure();
        if !outcome.is_failure() && !package.ended.iter().any(has_failed) {
            package.unsound.remove(&test);
        }
        package.running.remove(&test);
        package.ended.extend(is_top.then_some((test, outcome, elapsed)));
    }

    fn end(&mut self, import_path: &str, outcome: Outcome) {
        let Some(package) = self.packages.remove(import_path) else { return };
        if !self.flags.wants_json && !self.flags.is_verbose {
            let summary = package.printed.last().map(|(_, text)| text.clone()).unwrap_or_default();
            let text = if outcome.is_failure() { package.failures(|_| true) } else { summary };
            self.show(Stream::Output, text.as_bytes());
        }
        let says = |start: &str| package.printed.iter().any(|(_, text)| text.starts_with(start));
        let unfinished = match outcome {
            Outcome::Timeout => Outcome::Timeout,
            _ if says("panic: test timed out") => Outcome::Timeout,
            _ if outcome.is_failure() => Outcome::Crashed,
            // What a test prints without a line break can hide its end.
            _ => Outcome::Passed,
        };
        let running = package.running.iter().map(|(test, began)| (test, unfinished, began.elapsed().as_secs_f64()));
        let mut reported = HashSet::new();
        for (test, outcome, seconds) in package.ended.iter().map(|it| (&it.0, it.1, it.2)).chain(running) {
            let is_own = |name: &str| name.split('/').next() == Some(test);
            let output = if outcome.is_failure() { package.failures(is_own) } else { String::new() };
            let result = TestResult::untimed(&format!("{import_path}.{test}"), outcome, output);
            self.account.results.push(TestResult { seconds, ..result });
            reported.insert(test.as_str());
        }

        // A program that came to its end has run all the tests that it has. The others are lost, unless a change took them.
        let is_complete =
            outcome == Outcome::Passed && package.printed.iter().any(|(_, text)| text.ends_with("PASS\n"));
        // A package without files of tests is skipped.
        if !is_complete && outcome != Outcome::Skipped {
            self.account.unfinished.push(format!("{import_path}."));
        }
        let Some(pick) = self.order.pick.filter(|pick| is_complete && pick.news != News::Nowhere) else { return };
        let is_absent = |name: &&String| {
            name.rsplit_once('.').is_some_and(|(of, function)| of == import_path && !reported.contains(function))
        };
        self.account.gone.extend(pick.wanted.iter().map(|test| &test.name).filter(is_absent).cloned());
    }
}

impl Package {
    /// What the program and its unsound tests printed, without the lines that only `-v` adds.
    fn failures(&self, is_of_interest: impl Fn(&str) -> bool) -> String {
        let is_shown = |(test, text): &&(String, String)| {
            (test.is_empty() || self.unsound.contains(test))
                && is_of_interest(test)
                && !regex_is_match!(r"^=== (RUN|PAUSE|CONT|NAME) ", text)
        };
        self.printed.iter().filter(is_shown).map(|(_, text)| text.as_str()).collect()
    }
}
