//! Runs the analyses that the report shows, each as its own command does by default.

use std::path::Path;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde::Serialize;
use suitecut_core::analysis::affected::{self, Affected, Rule};
use suitecut_core::analysis::cluster::{self, Clustering};
use suitecut_core::analysis::compare::{self, Comparison};
use suitecut_core::analysis::minimize::{self, Cost, Minimized};
use suitecut_core::analysis::redundant::{self, Redundancy};
use suitecut_core::matrix::{Matrix, NotJudged};
use suitecut_core::model::{Criteria, Criterion, Kind, Mutant, Point};
use suitecut_core::progress::Progress;
use suitecut_core::store::{Store, TestId};

use super::keepers;
use super::mutants::Mutants;
use super::noise::{self, Noise};
use crate::goal::read_list;
use crate::input;
use crate::loss::Loss;
use crate::words::counted;

pub(crate) struct Request<'a> {
    pub(crate) title: String,
    pub(crate) criteria: Criteria,
    /// A file with the tests to propose, in the place of the cheapest suite.
    pub(crate) list: Option<&'a Path>,
    /// What the cheapest suite is cheap in, if not in the unit that suits the store.
    pub(crate) cost: Option<Cost>,
    pub(crate) clustering: cluster::Options,
    pub(crate) old: Option<OldVersion>,
    /// Whether the report may quote the sources.
    pub(crate) with_source: bool,
}

/// An earlier measurement, and how to set it beside the new one.
pub(crate) struct OldVersion {
    pub(crate) name: String,
    pub(crate) store: Store,
    pub(crate) options: affected::Options,
}

pub(crate) struct Findings<'a> {
    pub(super) title: String,
    pub(super) store: &'a Store,
    pub(super) with_source: bool,
    /// Of the criteria that have points: all but the call sequences.
    pub(crate) matrix: Matrix,
    /// The proposed suite in name order, with the tests that are not judged.
    pub(crate) kept: Vec<TestId>,
    /// Where `kept` is from, unless it was listed.
    pub(super) cheapest: Option<Minimized>,
    pub(super) loss: Loss,
    pub(super) mutants: Mutants,
    pub(super) noise: Noise,
    /// The flags with which `minimize` gives the cheapest suite of this report, each after a space.
    pub(super) minimize_flags: String,
    /// What the search for duplicates went by.
    pub(super) criteria: Criteria,
    pub(super) redundancy: Redundancy,
    /// The tests that `matrix` judges and that search does not, in name order.
    pub(super) calls_in_doubt: Vec<NotJudged>,
    pub(super) clustered: Clustered,
    pub(super) change: Option<Versions>,
}

pub(super) struct Clustered {
    pub(super) matrix: Matrix,
    pub(super) clustering: Clustering,
}

pub(super) struct Versions {
    pub(super) old_name: String,
    pub(super) rule: Rule,
    pub(super) outputs_compared: bool,
    pub(super) affected: Affected,
    pub(super) comparison: Comparison,
}

impl<'a> Findings<'a> {
    pub(crate) fn new(store: &'a Store, request: Request, progress: &dyn Progress) -> Result<Self> {
        let Request { title, criteria, list, cost, clustering, old, with_source } = request;
        if criteria.kinds().next().is_none() {
            bail!(
                "a report needs functions, lines, branches or requirements\nFor call sequences alone, use `suitecut redundant`."
            );
        }
        progress.start("Building the matrix", None);
        let matrix = Matrix::load(store, criteria.without(Criterion::Calls))?;
        let (kept, cheapest) = match list {
            Some(list) => (listed(store, &matrix, list, progress)?, None),
            None => {
                let options = minimize::Options { cost, ..minimize::Options::default() };
                let cheapest = minimize::minimize(store, &matrix, &options, progress)?;
                (cheapest.kept.clone(), Some(cheapest))
            }
        };
        let loss = Loss::of(store, &matrix, kept.iter().copied())?;
        progress.start("Comparing the tests", None);
        let (mut redundancy, calls_in_doubt) = duplicates(store, &matrix, criteria)?;
        keepers::prefer(&kept, &mut redundancy);
        progress.start("Clustering", None);
        let clustered = Clustered::new(store, &clustering)?;
        let change = old.map(|old| Versions::new(old, store, &clustered.clustering, &clustering)).transpose()?;
        Ok(Self {
            title,
            store,
            with_source,
            mutants: Mutants::new(store, &kept, with_source)?,
            noise: noise::noisy_tests(store, matrix.criteria())?,
            minimize_flags: minimize_flags(store, criteria, cost),
            matrix,
            kept,
            cheapest,
            loss,
            criteria,
            redundancy,
            calls_in_doubt,
            clustered,
            change,
        })
    }

    /// A mutant's change on one line, or only its kind if its source must not be quoted.
    pub(super) fn mutant_name(&self, point: &Point) -> Result<Option<String>> {
        let Some(((mutant, _), file)) = Mutant::from_point("", point).zip(point.file) else { return Ok(None) };
        Ok(Some(if self.with_source && self.store.may_quote(file)? { mutant.change() } else { mutant.operator }))
    }

    /// The mutants that only tests outside the proposed suite are known to kill, by file and line.
    pub(super) fn lost_mutants(&self) -> Result<Vec<String>> {
        let covered = self.matrix.covered(self.kept.iter().copied());
        let missed = (0..covered.len()).filter(|&column| !covered[column]).flat_map(|it| self.matrix.points_of(it));
        let mut lost = Vec::new();
        for &(kind, id) in missed.filter(|(kind, _)| *kind == Kind::Mutant) {
            let point = &self.store.points(kind)?[id as usize];
            let path = point.file.map(|file| self.store.file_path(file));
            let text = match path.zip(self.mutant_name(point)?) {
                Some((path, name)) => format!("{path}:{} {name}", point.line),
                None => self.store.describe(kind, id)?,
            };
            lost.push((path, point.line, text));
        }
        lost.sort_unstable();
        Ok(lost.into_iter().map(|(.., text)| text).collect())
    }

    pub(super) fn tests(&self) -> std::ops::Range<TestId> {
        0..self.store.tests().len() as TestId
    }

    pub(super) fn keeps(&self, test: TestId) -> bool {
        self.kept.binary_search(&test).is_ok()
    }

    /// The time of these tests together. One whose time is unknown adds nothing.
    pub(super) fn seconds(&self, tests: impl IntoIterator<Item = TestId>) -> f64 {
        tests.into_iter().filter_map(|test| self.store.test(test).seconds).fold(0.0, |sum, seconds| sum + seconds)
    }

    /// `None` where no test has a time.
    pub(super) fn total_seconds(&self) -> Option<f64> {
        Some(self.seconds(self.tests())).filter(|&seconds| seconds > 0.0)
    }

    /// The affected tests in name order, given an earlier measurement.
    pub(super) fn affected(&self) -> Vec<TestId> {
        let changes = self.change.iter().flat_map(|change| &change.affected.tests);
        changes.filter(|test| test.affected).map(|test| test.new).collect()
    }

    /// The tests whose output or exit status differs, in name order, given an earlier measurement.
    pub(super) fn revealing(&self) -> Vec<TestId> {
        let changes = self.change.iter().flat_map(|change| &change.affected.tests);
        changes.filter(|test| test.revealing).map(|test| test.new).collect()
    }

    pub(crate) fn totals(&self) -> Totals<'_> {
        let timed = self.total_seconds().is_some();
        let size =
            |tests: &[TestId]| Size { tests: tests.len(), seconds: timed.then(|| self.seconds(tests.iter().copied())) };
        Totals {
            criteria: self.criteria,
            whole: size(&self.tests().collect::<Vec<_>>()),
            without_duplicates: size(&self.redundancy.kept),
            proposed: size(&self.kept),
            optimal: self.cheapest.as_ref().map(Minimized::is_optimal),
            not_judged: input::not_judged(&self.matrix),
            loss: &self.loss,
        }
    }
}

/// The report's main figures, as `--json` prints them.
#[derive(Serialize)]
pub(crate) struct Totals<'a> {
    criteria: Criteria,
    pub(super) whole: Size,
    pub(super) without_duplicates: Size,
    pub(super) proposed: Size,
    optimal: Option<bool>,
    not_judged: std::collections::BTreeMap<&'a str, &'a str>,
    #[serde(flatten)]
    loss: &'a Loss,
}

#[derive(Clone, Copy, Serialize)]
pub(super) struct Size {
    pub(super) tests: usize,
    pub(super) seconds: Option<f64>,
}

fn minimize_flags(store: &Store, criteria: Criteria, cost: Option<Cost>) -> String {
    let [used, all] = [criteria, store.criteria()].map(|criteria| criteria.without(Criterion::Calls));
    let by = if used == all { String::new() } else { format!(" --by {used}") };
    by + match cost {
        Some(Cost::Count) => " --cost count",
        _ => "",
    }
}

/// The tests of a list file, and those that are not judged: nothing shows that they can go.
fn listed(store: &Store, matrix: &Matrix, list: &Path, progress: &dyn Progress) -> Result<Vec<TestId>> {
    let kept = read_list(store, list)?.into_iter().sorted_unstable().collect_vec();
    let unjudged = matrix.not_judged().iter().map(|it| it.test);
    let added: Vec<TestId> = unjudged.filter(|test| kept.binary_search(test).is_err()).collect();
    if !added.is_empty() {
        let tests = counted(added.len(), "test");
        progress.warn(&format!("{}: the report also keeps {tests} that cannot be judged", list.display()));
    }
    Ok(kept.into_iter().merge(added).collect())
}

fn duplicates(store: &Store, matrix: &Matrix, criteria: Criteria) -> Result<(Redundancy, Vec<NotJudged>)> {
    let with_calls = (criteria != matrix.criteria()).then(|| Matrix::load(store, criteria)).transpose()?;
    let searched = with_calls.as_ref().unwrap_or(matrix);
    let in_doubt = searched.not_judged().iter().filter(|it| matrix.row_of(it.test).is_some()).cloned().collect();
    Ok((redundant::find(store, searched, &redundant::Options::default())?, in_doubt))
}

impl Clustered {
    fn new(store: &Store, options: &cluster::Options) -> Result<Self> {
        let matrix = Matrix::load_measured(store, cluster::default_criteria(store))?;
        Ok(Self { clustering: cluster::cluster(&matrix, options), matrix })
    }
}

impl Versions {
    fn new(old: OldVersion, new: &Store, clustering: &Clustering, method: &cluster::Options) -> Result<Self> {
        let OldVersion { name, store: old, mut options } = old;
        // Imported coverage has no outputs. Unless some are supplied, go without them and say so.
        let has_outputs = |store: &Store| store.tests().iter().any(|test| test.output.is_some());
        let are_supplied = options.output_folders.iter().any(Option::is_some);
        options.ignore_output |= !(are_supplied || has_outputs(&old) && has_outputs(new));
        let affected = affected::affected(&old, new, &options)?;
        let comparison = compare::compare(&Clustered::new(&old, method)?.clustering, clustering, &affected);
        Ok(Self { old_name: name, rule: options.rule, outputs_compared: !options.ignore_output, affected, comparison })
    }
}
