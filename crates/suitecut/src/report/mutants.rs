//! What mutation testing says of the proposed suite. The report shows what is known, and says how to get the rest.

use anyhow::Result;
use suitecut_core::model::MutantStatus;
use suitecut_core::mutate::{self, Finding};
use suitecut_core::store::{Store, TestId};

pub(super) struct Mutants {
    /// It must have been measured for the very list that the report proposes.
    pub(super) loss: Option<MeasuredLoss>,
    /// `None` where `mutate` has not run.
    pub(super) survivors: Option<Vec<Survivor>>,
}

/// How the proposed suite did on mutants that played no part in choosing it.
#[derive(Clone, Copy)]
pub(super) struct MeasuredLoss {
    pub(super) killed_by_suite: u64,
    pub(super) killed_by_list: u64,
    /// The 95 % interval of the share that the list kills, from 0 to 1.
    pub(super) low: f64,
    pub(super) high: f64,
}

/// A mutant that no test kills.
#[derive(Clone)]
pub(super) struct Survivor {
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) original: String,
    pub(super) replacement: String,
}

impl Mutants {
    pub(super) fn new(store: &Store, kept: &[TestId]) -> Result<Self> {
        let loss = mutate::MeasuredLoss::of(store, kept)?.map(|loss| MeasuredLoss {
            killed_by_suite: loss.killed_by_suite.into(),
            killed_by_list: loss.killed_by_list.into(),
            low: loss.low,
            high: loss.high,
        });
        let findings = mutate::findings(store)?;
        let has_run = findings.iter().any(|finding| finding.status != MutantStatus::Undecided);
        let survivors = findings.into_iter().filter(|finding| finding.status == MutantStatus::Survived);
        let survivor = |Finding { mutant, .. }| Survivor {
            file: mutant.file,
            line: mutant.line,
            original: mutant.original,
            replacement: mutant.replacement,
        };
        Ok(Self { loss, survivors: has_run.then(|| survivors.map(survivor).collect()) })
    }
}
