//! What the report opens with: the saving, its risk, the coverage kept, and what was not judged.

use std::cmp::Reverse;

use itertools::Itertools;
use suitecut_core::Criterion;
use suitecut_core::analysis::minimize::Cost;
use suitecut_core::model::Kind;
use suitecut_core::store::TestId;

use super::findings::{Findings, Size, Totals};
use super::gauge::Gauge;
use super::names::FirstTests;
use super::risk::Risk;
use crate::markup::shown;
use crate::words::{self, counted, duration, number, percent};

const REASONS_SHOWN: usize = 20;
const NAMES_SHOWN: usize = 12;
const LOST_POINTS_SHOWN: usize = 20;

pub(super) struct Answer {
    pub(super) title: String,
    pub(super) headline: String,
    /// What the figures rest on.
    pub(super) basis: String,
    pub(super) figures: [Figure; 5],
    /// The whole suite, the suite without duplicates, and the proposed one.
    pub(super) suites: [Suite; 3],
    pub(super) tests: usize,
    pub(super) minimize_flags: String,
    pub(super) timed: bool,
    pub(super) coverage: Vec<Coverage>,
    pub(super) masked: u32,
    pub(super) not_judged: usize,
    /// The commonest reasons first.
    pub(super) reasons: Vec<(String, FirstTests)>,
    /// How many tests are not judged for a rarer reason.
    pub(super) other_reasons: usize,
}

pub(super) struct Figure {
    pub(super) label: &'static str,
    pub(super) value: String,
    pub(super) note: String,
    /// Whether it calls for a closer look.
    pub(super) wary: bool,
}

pub(super) struct Suite {
    pub(super) name: &'static str,
    pub(super) note: String,
    pub(super) tests: Gauge,
    pub(super) time: Option<Gauge>,
}

pub(super) struct Coverage {
    pub(super) kind: &'static str,
    pub(super) before: u64,
    pub(super) after: u64,
    /// How many points there are, where the input lists more than those that ran.
    pub(super) known: Option<usize>,
    pub(super) lost: Vec<String>,
}

impl Answer {
    pub(super) fn new(findings: &Findings, risk: &Risk) -> anyhow::Result<Self> {
        let Totals { whole, without_duplicates, proposed, .. } = findings.totals();
        let not_judged = findings.matrix.not_judged().len();
        let coverage = findings.matrix.criteria().kinds().map(|kind| Coverage::new(findings, kind));
        let coverage = coverage.collect::<anyhow::Result<Vec<_>>>()?;
        let reasons = reasons(findings);
        let (name, note) = proposal(findings);
        let alike = format!("Drops only tests whose {} equal another's.", words::criteria(findings.criteria));
        Ok(Self {
            title: shown(&findings.title),
            headline: headline(whole, proposed, &coverage),
            basis: basis(findings),
            figures: [
                tests_saved(whole, proposed, findings.loss.is_empty()),
                time_saved(whole, proposed),
                faults_missed(risk),
                coverage_kept(&coverage),
                unjudged(not_judged),
            ],
            suites: [
                Suite::new("The whole suite", "As it was measured.".into(), whole, whole),
                Suite::new("Without duplicates", alike, without_duplicates, whole),
                Suite::new(name, note, proposed, whole),
            ],
            tests: whole.tests,
            minimize_flags: findings.minimize_flags.clone(),
            timed: whole.seconds.is_some(),
            coverage,
            masked: findings.matrix.masked().iter().map(|(_, count)| count).sum(),
            not_judged,
            other_reasons: not_judged - reasons.iter().map(|(_, tests)| tests.total).sum::<usize>(),
            reasons,
        })
    }

    pub(super) fn linked(&self) -> Vec<TestId> {
        self.reasons.iter().flat_map(|(_, tests)| tests.ids()).collect()
    }
}

impl Suite {
    fn new(name: &'static str, note: String, size: Size, whole: Size) -> Self {
        let tests = Gauge::new(number(size.tests), size.tests as f64, whole.tests as f64);
        let time = size.seconds.zip(whole.seconds);
        let time = time.map(|(part, whole)| Gauge::new(duration(part), part, whole));
        Self { name, note, tests, time }
    }
}

impl Coverage {
    fn new(findings: &Findings, kind: Kind) -> anyhow::Result<Self> {
        let before = findings.matrix.full_coverage()[kind];
        let lost = if kind == Kind::Mutant { &findings.lost_mutants()? } else { findings.loss.points(kind) };
        let known = findings.store.points(kind)?.iter().filter(|point| point.is_evidence()).count();
        Ok(Self {
            kind: kind.plural(),
            before,
            after: before - lost.len() as u64,
            known: (known as u64 > before).then_some(known),
            lost: lost.iter().take(LOST_POINTS_SHOWN).map(|point| shown(point)).collect(),
        })
    }
}

/// The points of all kinds that the proposed suite covers, and that the whole suite does.
fn points(coverage: &[Coverage]) -> (u64, u64) {
    coverage.iter().fold((0, 0), |(after, before), kind| (after + kind.after, before + kind.before))
}

fn headline(whole: Size, proposed: Size, coverage: &[Coverage]) -> String {
    let (after, before) = points(coverage);
    let all = counted(whole.tests, "test");
    if before == 0 {
        return format!("None of {all} could be judged");
    }
    if proposed.tests == whole.tests {
        return format!("None of {all} can go");
    }
    let keep = if proposed.tests == 1 { "keeps" } else { "keep" };
    let kept = if after == before { "all".into() } else { format!("{} of", percent(after as f64, before as f64)) };
    let time =
        proposed.seconds.zip(whole.seconds).map(|(part, whole)| format!(", in {} of the time", percent(part, whole)));
    format!("{} of {all} {keep} {kept} the coverage{}", number(proposed.tests), time.unwrap_or_default())
}

fn basis(findings: &Findings) -> String {
    let criteria = findings.matrix.criteria();
    let run = words::criteria(criteria.without(Criterion::Mutant));
    let coverage = match (criteria.contains(Criterion::Mutant), run.is_empty()) {
        (false, _) => format!("Coverage means the {run} that the tests run."),
        (true, false) => format!("Coverage means the {run} that the tests run, and the mutants that they kill."),
        (true, true) => "Coverage means the mutants that the tests kill.".into(),
    };
    let untimed = findings.store.tests().iter().filter(|test| test.seconds.is_none()).count();
    let times = "Times are those of the measured run, added up test by test";
    match findings.total_seconds() {
        None => coverage,
        Some(_) if untimed == 0 => format!("{coverage} {times}."),
        Some(_) => format!("{coverage} {times}, and leave out {} without one.", counted(untimed, "test")),
    }
}

fn proposal(findings: &Findings) -> (&'static str, String) {
    let Some(cheapest) = &findings.cheapest else {
        return ("The proposed suite", "A list that was given to this report.".into());
    };
    if cheapest.extra > 0 {
        return (
            "The advised suite",
            format!(
                "The cheapest choice that was found, and {} to find other faults.",
                counted(cheapest.extra, "more test")
            ),
        );
    }
    let note = match (cheapest.is_optimal(), cheapest.unit) {
        (true, Cost::Time) => "Proven: no faster choice has the same coverage.".into(),
        (true, Cost::Count) => "Proven: no smaller choice has the same coverage.".into(),
        (false, _) => {
            let gap = percent((cheapest.cost - cheapest.lower_bound) as f64, cheapest.cost as f64);
            format!("The best that was found. The optimum is at most {gap} cheaper.")
        }
    };
    ("The cheapest suite", note)
}

fn tests_saved(whole: Size, proposed: Size, keeps_coverage: bool) -> Figure {
    let saved = whole.tests - proposed.tests;
    let note = format!("{} of {}", percent(saved as f64, whole.tests as f64), number(whole.tests));
    let label = if keeps_coverage { "Tests that can go" } else { "Tests left out" };
    Figure { label, value: number(saved), note, wary: false }
}

fn time_saved(whole: Size, proposed: Size) -> Figure {
    let (value, note) = match whole.seconds.zip(proposed.seconds) {
        Some((whole, kept)) => {
            (duration(whole - kept), format!("{} of {}", percent(whole - kept, whole), duration(whole)))
        }
        None => ("unknown".into(), "no times were recorded".into()),
    };
    Figure { label: "Time saved", value, note, wary: false }
}

fn faults_missed(risk: &Risk) -> Figure {
    let (value, note) = match &risk.loss {
        Some(loss) => (loss.share.clone(), format!("{}; {} at 95 % confidence", loss.counts, loss.interval)),
        None => ("unknown".into(), "suitecut evaluate --mutants measures them".into()),
    };
    Figure { label: "Faults missed", value, note, wary: true }
}

fn coverage_kept(coverage: &[Coverage]) -> Figure {
    let (after, before) = points(coverage);
    let note = match before - after {
        0 => format!("of {}", words::series(coverage.iter().map(|it| it.kind))),
        lost => format!("{} of {} lost", number(lost), counted(before, "point")),
    };
    Figure { label: "Coverage kept", value: percent(after as f64, before as f64), note, wary: after < before }
}

fn unjudged(tests: usize) -> Figure {
    let note = if tests == 0 { "every test had usable data" } else { "kept, for lack of usable data" };
    Figure { label: "Not judged", value: number(tests), note: note.into(), wary: tests > 0 }
}

fn reasons(findings: &Findings) -> Vec<(String, FirstTests)> {
    let by_reason = findings.matrix.not_judged().iter().map(|it| (&*it.reason, it.test)).into_group_map();
    let commonest = by_reason.iter().sorted_by_key(|&(reason, tests)| (Reverse(tests.len()), reason));
    let first_tests = |tests| FirstTests::new(findings.store, tests, NAMES_SHOWN);
    commonest.take(REASONS_SHOWN).map(|(reason, tests)| (shown(reason), first_tests(tests))).collect()
}
