//! What mutation testing says of the proposed suite. The report shows what is known, and says how to get the rest.

use std::collections::HashSet;

use anyhow::Result;
use suitecut_core::analysis::kills;
use suitecut_core::model::{FileId, Mutant, MutantStatus};
use suitecut_core::mutate::{self, MeasuredLoss};
use suitecut_core::store::{Store, TestId};

use crate::mutants::{estimate, unmutated_code};

pub(super) struct Mutants {
    /// It must have been measured for the very list that the report proposes.
    pub(super) loss: Option<MeasuredLoss>,
    /// The mutants that no test kills. `None` where `mutate` has not run. One that must not be quoted has no texts.
    pub(super) survivors: Option<Vec<Mutant>>,
    /// Sentences on what `mutate` has not tried.
    pub(super) gaps: Vec<String>,
}

impl Mutants {
    pub(super) fn new(store: &Store, kept: &[TestId], with_source: bool) -> Result<Self> {
        let loss = MeasuredLoss::of(store, kept)?;
        let findings = kills::findings(store)?;
        let has_run = findings.iter().any(|finding| finding.status != MutantStatus::Undecided);
        let survivors = findings.into_iter().filter(|finding| finding.status == MutantStatus::Survived);
        let mut quotable = HashSet::new();
        for (id, file) in (0..).map(FileId).zip(store.files()) {
            quotable.extend((with_source && store.may_quote(id)?).then_some(file.path.as_str()));
        }
        let shown = |mutant: Mutant| match quotable.contains(mutant.file.as_str()) {
            true => mutant,
            false => Mutant { original: String::new(), replacement: String::new(), ..mutant },
        };
        let stopped = mutate::sample_if_stopped(store)?.map(|sample| format!("{}.", estimate(sample)));
        let gaps = stopped.into_iter().chain(unmutated_code(&mutate::not_mutated(store)?)).collect();
        Ok(Self { loss, gaps, survivors: has_run.then(|| survivors.map(|finding| shown(finding.mutant)).collect()) })
    }
}
