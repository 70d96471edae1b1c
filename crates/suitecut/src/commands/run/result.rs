//! What a run showed, as text, as JSON and as an exit code.

use std::collections::BTreeMap;

use serde::Serialize;
use suitecut_core::Outcome;
use suitecut_core::run::{Ran, Unrun};
use suitecut_core::runner::TestResult;
use suitecut_core::select::Selection;

use crate::exit::Exit;
use crate::summary::Summary;
use crate::words::{counted, duration, number, percent, quoted};

pub(super) struct RunReport<'a> {
    results: &'a [TestResult],
    unrun: &'a [(String, Unrun)],
    has_failed: bool,
    /// The other results are failures of a whole command.
    tests_run: usize,
    selected: Vec<&'a str>,
    shadow: Option<Shadow<'a>>,
}

/// What a run of the selection alone would have lost and gained.
#[derive(Serialize)]
struct Shadow<'a> {
    missed: Vec<&'a str>,
    seconds_saved: f64,
}

#[derive(Serialize)]
struct TestJson {
    outcome: Outcome,
    seconds: f64,
}

fn seconds<'a>(results: impl IntoIterator<Item = &'a TestResult>) -> f64 {
    results.into_iter().fold(0.0, |sum, result| sum + result.seconds)
}

fn failed<'a>(results: impl IntoIterator<Item = &'a TestResult>) -> Vec<&'a str> {
    let failures = results.into_iter().filter(|result| result.outcome.is_failure());
    sorted(failures.map(|result| result.name.as_str()))
}

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut names: Vec<&str> = names.collect();
    names.sort_unstable();
    names
}

impl<'a> RunReport<'a> {
    pub(super) fn new(ran: &'a Ran, shadow: bool) -> Self {
        let results = &ran.results.ran;
        let selected = sorted(ran.chosen.iter().map(String::as_str));
        let spared = || results.iter().filter(|result| selected.binary_search(&result.name.as_str()).is_err());
        let shadow = shadow.then(|| Shadow { missed: failed(spared()), seconds_saved: seconds(spared()) });
        let tests_run = results.len() - ran.results.failed_sessions;
        Self { results, unrun: &ran.results.unrun, has_failed: ran.results.has_failed, tests_run, selected, shadow }
    }

    fn unrun(&self, reason: Unrun) -> Vec<&'a str> {
        sorted(self.unrun.iter().filter(|(_, its)| *its == reason).map(|(name, _)| name.as_str()))
    }

    pub(super) fn exit(&self) -> Exit {
        match () {
            () if self.has_failed => Exit::CheckFailed,
            () if !self.unrun(Unrun::Lost).is_empty() => Exit::Incomplete,
            () => Exit::Done,
        }
    }

    pub(super) fn json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Json<'a> {
            selected: &'a [&'a str],
            ran: Vec<&'a str>,
            tests: BTreeMap<&'a str, TestJson>,
            failed: Vec<&'a str>,
            over_budget: Vec<&'a str>,
            not_run: Vec<&'a str>,
            seconds: f64,
            #[serde(flatten)]
            shadow: Option<&'a Shadow<'a>>,
        }
        let test = |it: &'a TestResult| (it.name.as_str(), TestJson { outcome: it.outcome, seconds: it.seconds });
        Json {
            selected: &self.selected,
            ran: self.results.iter().map(|result| result.name.as_str()).collect(),
            tests: self.results.iter().map(test).collect(),
            failed: failed(self.results),
            over_budget: self.unrun(Unrun::OverBudget),
            not_run: self.unrun(Unrun::Lost),
            seconds: seconds(self.results),
            shadow: self.shadow.as_ref(),
        }
    }

    pub(super) fn describe(
        &self,
        suite: usize,
        selection: Option<&Selection>,
        is_updated: bool,
        triage: Option<&str>,
        summary: &mut Summary,
    ) {
        summary.heading(self.headline(suite));
        if let Some(selection) = selection {
            match selection.changed.as_slice() {
                [] => summary.line("No file has changed since the tests were measured."),
                files => summary.line(format!("Changed: {}.", summary.few(files.iter().map(String::as_str)))),
            };
            if let Some(why) = selection.everything.first() {
                summary.line(format!("Every test is selected: {why}."));
            }
            if !selection.untested.is_empty() {
                summary.line(format!(
                    "No test runs {}; `suitecut select` lists them.",
                    counted(selection.untested.len(), "changed line")
                ));
            }
        }
        if let Some(shadow) = &self.shadow {
            self.describe_shadow(shadow, summary);
        }
        self.describe_failures(summary);
        for (reason, title) in
            [(Unrun::OverBudget, "Not run, for lack of time"), (Unrun::Lost, "Asked for, but not run by the runner")]
        {
            let names = self.unrun(reason);
            if !names.is_empty() {
                summary.heading(format!("{title}: {}", counted(names.len(), "test")));
                summary.list(&[""], names.into_iter().map(|name| [name.to_owned()]));
            }
        }
        if let Some(command) = triage.filter(|_| !failed(self.results).is_empty()) {
            summary.next(command, "group the failures by their causes");
        }
        let missed = self.shadow.as_ref().and_then(|shadow| shadow.missed.first());
        match (missed, selection) {
            (Some(test), _) => summary.next(format!("suitecut why {}", quoted(test)), "what is known of that test"),
            (None, Some(_)) if self.exit() == Exit::Done && is_updated => summary.line("The store is up to date."),
            (None, Some(it)) if self.exit() == Exit::Done && it.changed.is_empty() => summary,
            (None, Some(_)) if self.exit() == Exit::Done => {
                summary.next("suitecut collect --changed", "bring the store up to date")
            }
            (None, Some(_)) => summary.next("suitecut run --changed", "after a fix; the tests that failed run again"),
            (None, None) => summary.next("suitecut run --changed", "after an edit, only the tests that it can affect"),
        };
    }

    fn headline(&self, suite: usize) -> String {
        if self.results.is_empty() && self.unrun.is_empty() {
            return format!("No test is selected, so none was run (the suite has {})", counted(suite, "test"));
        } else if self.tests_run == 0 && self.has_failed {
            return format!("The command failed and reported no test (the suite has {})", counted(suite, "test"));
        }
        let outcomes = Outcome::ALL.into_iter().filter_map(|outcome| {
            let count = self.results.iter().filter(|result| result.outcome == outcome).count();
            (count > 0).then(|| format!("{} {outcome}", number(count)))
        });
        // Some runners report no times.
        let time = Some(seconds(self.results)).filter(|&sum| sum > 0.0).map(|sum| duration(sum) + " in all");
        let facts: Vec<String> = outcomes.chain(time).collect();
        // A file that cannot be loaded has a result too.
        let suite = suite.max(self.tests_run);
        format!("Ran {} of {}: {}", number(self.tests_run), counted(suite, "test"), facts.join(", "))
    }

    fn describe_shadow(&self, Shadow { missed, seconds_saved }: &Shadow<'_>, summary: &mut Summary) {
        let failures = failed(self.results).len();
        let whole = seconds(self.results);
        summary.heading(match (missed.len(), failures) {
            (_, 0) => "The selection would have missed no failure, as no test failed".to_owned(),
            (0, _) => format!("The selection would have missed no failure of {}", number(failures)),
            (count, _) => {
                format!("The selection would have missed {} of {}", counted(count, "failure"), number(failures))
            }
        });
        if !missed.is_empty() {
            summary.list(&[""], missed.iter().map(|&name| [name.to_owned()]));
        }
        let tests = counted(self.selected.len(), "test");
        summary.line(if whole > 0.0 {
            let (saved, share) = (duration(*seconds_saved), percent(*seconds_saved, whole));
            format!("It has {tests}, and would have saved {saved} of {} ({share}).", duration(whole))
        } else {
            format!("It has {tests}. The runner reports no times, so the saving is not known.")
        });
    }

    /// The runner has printed their messages.
    fn describe_failures(&self, summary: &mut Summary) {
        let failures: Vec<&TestResult> = self.results.iter().filter(|result| result.outcome.is_failure()).collect();
        if !failures.is_empty() {
            summary.heading(counted(failures.len(), "failure"));
            summary.list(&["", ""], failures.iter().map(|result| [result.outcome.to_string(), result.name.clone()]));
        }
    }
}
