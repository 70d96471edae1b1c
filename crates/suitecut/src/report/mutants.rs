//! What mutation testing says of the proposed suite. The report shows what is known, and says how to get the rest.

use anyhow::Result;
use suitecut_core::model::{Mutant, MutantStatus};
use suitecut_core::mutate::{self, MeasuredLoss};
use suitecut_core::store::{Store, TestId};

pub(super) struct Mutants {
    /// It must have been measured for the very list that the report proposes.
    pub(super) loss: Option<MeasuredLoss>,
    /// The mutants that no test kills. `None` where `mutate` has not run.
    pub(super) survivors: Option<Vec<Mutant>>,
}

impl Mutants {
    pub(super) fn new(store: &Store, kept: &[TestId]) -> Result<Self> {
        let loss = MeasuredLoss::of(store, kept)?;
        let findings = mutate::findings(store)?;
        let has_run = findings.iter().any(|finding| finding.status != MutantStatus::Undecided);
        let survivors = findings.into_iter().filter(|finding| finding.status == MutantStatus::Survived);
        Ok(Self { loss, survivors: has_run.then(|| survivors.map(|finding| finding.mutant).collect()) })
    }
}
