//! What the cut can cost: the faults that it would miss, the mutants that no test kills, and the noisy tests.

use std::collections::BTreeMap;

use itertools::Itertools;
use suitecut_core::model::Mutant;
use suitecut_core::mutate::MeasuredLoss;
use suitecut_core::store::TestId;

use super::findings::Findings;
use super::names::FirstTests;
use crate::markup::shown;
use crate::words::{counted, number, percent};

const SURVIVORS_SHOWN: usize = 300;
const NAMES_SHOWN: usize = 12;

pub(super) struct Risk {
    /// `None` until it has been measured.
    pub(super) loss: Option<Loss>,
    /// `None` until `mutate` has run.
    pub(super) survivors: Option<Survivors>,
    pub(super) gaps_in_mutants: Vec<String>,
    /// How many tests are left out though they print something other than the test that they repeat.
    pub(super) other_output: usize,
    /// The tests that varied between runs, by what varied.
    pub(super) noisy: Vec<(&'static str, FirstTests)>,
}

/// A [`MeasuredLoss`] in words.
pub(super) struct Loss {
    pub(super) share: String,
    pub(super) interval: String,
    pub(super) counts: String,
}

pub(super) struct Survivors {
    pub(super) total: usize,
    /// How many of them `files` holds.
    pub(super) listed: usize,
    /// Each file's survivors in the order of their lines.
    pub(super) files: BTreeMap<String, Vec<Mutant>>,
}

impl Risk {
    pub(super) fn new(findings: &Findings) -> Self {
        let groups = findings.redundancy.groups.iter();
        let other_output = groups.flat_map(|group| group.different_output(&findings.matrix));
        let signs = findings.noise.iter().flat_map(|(&test, signs)| signs.iter().map(move |&sign| (sign, test)));
        let first_tests =
            |(sign, tests): (_, Vec<TestId>)| (sign, FirstTests::new(findings.store, &tests, NAMES_SHOWN));
        Self {
            loss: findings.mutants.loss.and_then(Loss::new),
            survivors: findings.mutants.survivors.as_deref().map(Survivors::new),
            gaps_in_mutants: findings.mutants.gaps.iter().map(|gap| shown(gap)).collect(),
            other_output: other_output.filter(|&test| !findings.keeps(test)).count(),
            noisy: signs.into_group_map().into_iter().sorted().map(first_tests).collect(),
        }
    }

    pub(super) fn linked(&self) -> Vec<TestId> {
        self.noisy.iter().flat_map(|(_, tests)| tests.ids()).collect()
    }
}

impl Loss {
    /// `None` if the whole suite killed nothing, which says nothing of the proposed one.
    fn new(measured: MeasuredLoss) -> Option<Self> {
        let MeasuredLoss { killed_by_suite, killed_by_list, low, high, .. } = measured;
        let missed = killed_by_suite.saturating_sub(killed_by_list);
        (killed_by_suite > 0).then(|| Self {
            share: percent(missed as f64, killed_by_suite as f64),
            interval: format!("{} to {}", percent(1.0 - high, 1.0), percent(1.0 - low, 1.0)),
            counts: format!("{} of {}", number(missed), counted(killed_by_suite, "fresh mutant")),
        })
    }
}

impl Survivors {
    fn new(survivors: &[Mutant]) -> Self {
        let mut files: BTreeMap<String, Vec<Mutant>> = BTreeMap::new();
        for mutant in survivors.iter().sorted_by_key(|mutant| (&mutant.file, mutant.line)).take(SURVIVORS_SHOWN) {
            let [file, original, replacement] =
                [&mutant.file, &mutant.original, &mutant.replacement].map(|it| shown(it));
            files.entry(file).or_default().push(Mutant { original, replacement, ..mutant.clone() });
        }
        Self { total: survivors.len(), listed: survivors.len().min(SURVIVORS_SHOWN), files }
    }
}

#[cfg(test)]
mod tests {
    use askama::Template;

    use super::*;

    #[derive(Template)]
    #[template(
        source = r#"{% import "report/parts.html" as parts %}{% include "report/survivors.html" %}"#,
        ext = "html"
    )]
    struct SurvivorsAlone {
        survivors: Survivors,
    }

    #[test]
    fn the_loss_is_the_complement_of_the_share_killed() {
        let measured = |killed_by_suite, killed_by_list, low, high| MeasuredLoss {
            tried: 200,
            undecided: 0,
            killed_by_suite,
            killed_by_list,
            low,
            high,
            by_output: false,
        };
        let loss = Loss::new(measured(200, 180, 0.85, 0.935)).unwrap();
        assert_eq!([loss.share, loss.interval, loss.counts], ["10.0 %", "6.5 % to 15.0 %", "20 of 200 fresh mutants"]);
        assert!(Loss::new(measured(0, 0, 0.0, 1.0)).is_none());
    }

    #[test]
    fn survivors_are_listed_by_file_and_line_as_text() {
        let survivor = |(file, line): (&str, u32)| Mutant {
            file: file.into(),
            line,
            column: 1,
            end_line: line,
            end_column: 5,
            operator: "relational".into(),
            original: "a <b".into(),
            replacement: format!("edit{line}"),
        };
        let survivors = Survivors::new(&[("z.c", 1), ("a.c", 10), ("a.c", 9)].map(survivor));
        let html = SurvivorsAlone { survivors }.render().unwrap();
        let places = ["a.c", "edit9", "edit10", "z.c"].map(|part| html.find(part).unwrap());
        assert!(places.is_sorted() && !html.contains("a <b"), "{html}");
    }
}
