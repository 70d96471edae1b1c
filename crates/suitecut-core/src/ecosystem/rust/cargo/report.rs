//! Reads what `cargo test` prints. Stable Rust has no other report, so this follows the harness's usual lines.
//!
//! Tests and their children can print into the midst of those lines. So the lines only say which tests began, and the
//! list at a program's end says which of them failed.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use cargo_metadata::{Artifact, Message, Metadata};
use itertools::Itertools;
use lazy_regex::{regex, regex_captures, regex_is_match, regex_replace_all};

use super::workspace::{DOCTESTS, test_program};
use crate::Result;
use crate::model::Outcome;
use crate::progress::Stream;
use crate::runner::{Account, Order, TestResult};
use crate::site::{Exit, Finished};

/// What the user has asked to see.
#[derive(Clone, Copy)]
pub(super) struct Showing {
    /// Those of cargo's build, in JSON.
    pub(super) messages: bool,
    pub(super) is_quiet: bool,
}

/// All that was printed while a program ran, or the doctests of a library did.
struct Section {
    /// Among the artifacts. Doctests have none.
    program: Option<usize>,
    text: String,
}

pub(super) struct Report<'a> {
    metadata: Option<&'a Metadata>,
    showing: Showing,
    order: &'a Order<'a>,
    /// The test programs.
    artifacts: Vec<Artifact>,
    /// The libraries whose doctests may yet begin.
    documented: HashSet<String>,
    /// Whether the build succeeded, once it has ended.
    build: Option<bool>,
    sections: Vec<Section>,
    /// When a test last ended, or a program began.
    last_step: Option<Instant>,
    shown: Vec<u8>,
}

impl<'a> Report<'a> {
    pub(super) fn new(metadata: Option<&'a Metadata>, showing: Showing, order: &'a Order<'a>) -> Self {
        let (artifacts, documented, sections, shown) = Default::default();
        Self { metadata, showing, order, artifacts, documented, build: None, sections, last_step: None, shown }
    }

    pub(super) fn is_built(&self) -> bool {
        self.build == Some(true)
    }

    /// Takes a line, and says when the running tests will be overdue.
    pub(super) fn hear(&mut self, line: &[u8]) -> Option<Instant> {
        let text = String::from_utf8_lossy(line);
        let text = regex_replace_all!(r"\x1b(\[[0-9;]*m|\(B)|\x0f", &text, "");
        let is_shown = if self.build.is_none() && text.starts_with("{\"reason\":") {
            self.note_message(&text);
            self.showing.messages
        } else {
            self.note_line(&text);
            let is_routine =
                regex_is_match!(r"^( +(Compiling|Finished|Running|Doc-tests) |test .* \.\.\. (ok|ignored.*)\n)", &text);
            !(self.showing.is_quiet && is_routine)
        };
        if is_shown {
            self.order
                .progress
                .relay(if self.sections.is_empty() { self.stream_of(&text) } else { Stream::Output }, line);
            self.shown.extend_from_slice(line);
        }
        self.last_step?.checked_add(self.order.timeout?)
    }

    /// For a line of the build.
    fn stream_of(&self, line: &str) -> Stream {
        if line.starts_with('{') { Stream::Output } else { Stream::Errors }
    }

    fn note_message(&mut self, line: &str) {
        match serde_json::from_str(line) {
            Ok(Message::CompilerArtifact(artifact)) => {
                self.documented.extend(artifact.target.doctest.then(|| artifact.target.name.replace('-', "_")));
                self.artifacts.extend((artifact.profile.test && artifact.executable.is_some()).then_some(artifact));
            }
            Ok(Message::BuildFinished(build)) => self.build = Some(build.success),
            _ => {}
        }
    }

    fn note_line(&mut self, line: &str) {
        let has_begun = |program| self.sections.iter().any(|section| section.program == Some(program));
        let is_named =
            |it: &Artifact| it.executable.iter().flat_map(|path| path.file_name()).any(|it| line.contains(it));
        let starts = self.is_built() && line.contains("   Running ");
        let program = starts.then(|| self.artifacts.iter().positions(is_named).find(|&it| !has_begun(it))).flatten();
        let library = regex_captures!(r"   Doc-tests (\S+)\s*$", line).filter(|_| self.is_built());
        if program.is_some() || library.is_some_and(|(_, name)| self.documented.remove(&name.replace('-', "_"))) {
            self.sections.push(Section { program, text: String::new() });
            self.last_step = Some(Instant::now());
        } else if let Some(section) = self.sections.last_mut() {
            section.text.push_str(line);
            if line.contains(" ... ") {
                self.last_step = Some(Instant::now());
            }
        }
    }

    pub(super) fn into_account(self, finished: &Finished) -> Result<Account> {
        let has_failed = finished.exit != Exit::Code(0);
        let mut account = Account { failure: has_failed.then_some(self.shown), ..Account::default() };
        let mut has_doctests = false;
        for (place, Section { program, text }) in self.sections.iter().enumerate() {
            let outcome = match finished.exit {
                Exit::TimedOut if place + 1 == self.sections.len() => Outcome::Timeout,
                Exit::Signal(_) if place + 1 == self.sections.len() => Outcome::Crashed,
                _ if has_failed && regex_is_match!(r"error: (doc)?test failed, to rerun pass", text) => Outcome::Failed,
                _ => Outcome::Passed,
            };
            let whole = |name| TestResult::untimed(name, outcome, text.as_str());
            let Some(artifact) = program.map(|it| &self.artifacts[it]) else {
                let has_any = outcome.is_failure() || regex_is_match!(r"(?m)^running [1-9]", text);
                account.results.extend(has_any.then(|| whole(DOCTESTS)));
                has_doctests |= has_any;
                continue;
            };
            let Some(program) = self.metadata.map(|it| test_program(it, artifact)).transpose()?.flatten() else {
                continue;
            };
            if !program.has_harness {
                account.results.push(whole(&program.id));
                continue;
            }
            let (results, is_complete) = tests_in(&program.id, text, outcome);
            let is_explained = results.iter().any(|result| result.outcome.is_failure());
            account.results.extend(results);
            account.results.extend((outcome.is_failure() && !is_explained).then(|| whole(&program.id)));
            account.unfinished.extend((!is_complete).then(|| format!("{} ", program.id)));
        }
        // An edit to a comment can take the last one.
        if !has_doctests && self.sections.iter().any(|section| section.program.is_none()) {
            account.gone.push(DOCTESTS.into());
        }
        Ok(account.without_repeats())
    }
}

/// The results in what a program with Rust's own harness printed, and whether it came to its end. `outcome` is the
/// program's.
fn tests_in(program: &str, text: &str, outcome: Outcome) -> (Vec<TestResult>, bool) {
    let summary = regex!(
        r"(?:\nfailures:\n((?:    .*\n)+))?\ntest result: (?:ok|FAILED)\. (\d+) passed; (\d+) failed; (\d+) ignored"
    );
    let expected = regex_captures!(r"running (\d+) tests?\n", text).and_then(|(_, count)| count.parse::<usize>().ok());
    // A test may start a harness too, and the program may die after that one's summary.
    let is_own =
        |found: &regex::Captures| expected == (2..=4).map(|it| found[it].parse::<usize>().ok()).sum::<Option<usize>>();
    let summary = summary.captures_iter(text).filter(is_own).last();
    let listed = summary.as_ref().and_then(|it| it.get(1)).filter(|_| outcome.is_failure());
    let failed: Vec<&str> = listed.iter().flat_map(|list| list.as_str().lines()).map(str::trim).collect();

    let end = summary.as_ref().map_or(text.len(), |it| it.get_match().start());
    let mut headings = failed
        .iter()
        .filter_map(|name| Some((text[..end].find(&format!("---- {name} stdout ----"))?, *name)))
        .collect_vec();
    headings.sort_unstable();
    let ends = headings.iter().map(|(start, _)| *start).skip(1).chain([end]);
    let outputs: HashMap<&str, &str> =
        headings.iter().zip(ends).map(|(&(start, name), end)| (name, &text[start..end])).collect();
    let lines = &text[..headings.first().map_or(end, |(start, _)| *start)];

    let begun = regex!(r"test (\S+)(?: - should panic)? \.\.\. (ok|FAILED|ignored)?").captures_iter(lines);
    let begun = begun.filter_map(|found| Some((found.get(1)?.as_str(), found.get(2).map(|it| it.as_str()))));
    let all = begun.chain(failed.iter().map(|name| (*name, None))).unique_by(|(name, _)| *name).collect_vec();
    let result = |(place, &(name, word)): (usize, &(&str, Option<&str>))| {
        let outcome = match word {
            _ if failed.contains(&name) => Outcome::Failed,
            Some("ignored") => Outcome::Skipped,
            _ if summary.is_some() => Outcome::Passed,
            Some("ok") => Outcome::Passed,
            Some(_) if outcome.is_failure() => Outcome::Failed,
            // With one thread, a test is named as it begins.
            None if place + 1 == all.len() && outcome == Outcome::Timeout => Outcome::Timeout,
            None if place + 1 == all.len() && outcome.is_failure() => Outcome::Crashed,
            _ => return None,
        };
        let output = if outcome.is_failure() { outputs.get(name).unwrap_or(&text) } else { "" };
        Some(TestResult::untimed(&format!("{program} {name}"), outcome, output))
    };
    (all.iter().enumerate().filter_map(result).collect(), summary.is_some())
}
