//! Builds as many mutants as compile together, and sets the others aside.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::blame::{Blame, blame};
use super::population::Population;
use super::schema::Schema;
use super::workshop::Workshop;
use crate::progress::Progress;
use crate::site::Printed;
use crate::switch::MutantId;
use crate::{Error, Result};

pub(super) struct Compiler<'a> {
    pub(super) population: &'a Population,
    pub(super) workshops: &'a mut [Workshop],
    pub(super) board: &'a Path,
    pub(super) progress: &'a dyn Progress,
}

struct Failure {
    blame: Blame,
    error: Error,
}

impl Compiler<'_> {
    /// Leaves each workshop built with all of `wanted` but the mutants that it returns.
    pub(super) fn build(&mut self, wanted: &[MutantId]) -> Result<BTreeSet<MutantId>> {
        let mut invalid = BTreeSet::new();
        loop {
            let left: Vec<MutantId> = wanted.iter().copied().filter(|id| !invalid.contains(id)).collect();
            let phase = match invalid.len() {
                0 => "Building the mutants".into(),
                count => format!("Building again without {count} that do not compile"),
            };
            self.progress.start(&phase, None);
            let Some(failure) = self.attempt(&left)? else { return Ok(invalid) };
            if failure.blame.mutants.is_empty() {
                invalid.extend(self.bisect(&left, &failure.blame.files)?);
            } else {
                invalid.extend(failure.blame.mutants);
            }
        }
    }

    fn attempt(&mut self, mutants: &[MutantId]) -> Result<Option<Failure>> {
        let schemas: BTreeMap<String, Schema> = self.population.schemas(mutants, self.board);
        let Err(error) = self.workshops.iter_mut().try_for_each(|workshop| workshop.build(&schemas)) else {
            return Ok(None);
        };
        let error = error.unless_interrupted()?;
        let printed = std::error::Error::source(&error).and_then(|source| source.downcast_ref::<Printed>());
        Ok(Some(Failure { blame: blame(printed.map_or(error.cause(), |printed| &printed.0), &schemas), error }))
    }

    /// For an error that lies on no mutant's line: the site with which the build begins to fail.
    fn bisect(&mut self, mutants: &[MutantId], files: &BTreeSet<String>) -> Result<Vec<MutantId>> {
        if let Some(failure) = self.attempt(&[])? {
            let cause = format!(
                "the project does not build in suitecut's copy, even without mutants: {}",
                failure.error.cause()
            );
            return Err(Error::new(cause).cure("Check that the build works in a fresh copy of the project."));
        }
        let (mut ordered, others): (Vec<MutantId>, Vec<MutantId>) =
            mutants.iter().partition(|&&id| files.contains(&self.population.mutant(id).file));
        let suspects = ordered.len();
        ordered.extend(others);
        let (mut builds, mut fails) = (0, ordered.len());
        while fails - builds > 1 {
            let count = if builds < suspects && suspects < fails { suspects } else { builds.midpoint(fails) };
            match self.attempt(&ordered[..count])? {
                None => builds = count,
                Some(failure) if failure.blame.mutants.is_empty() => fails = count,
                Some(failure) => return Ok(failure.blame.mutants.into_iter().collect()),
            }
        }
        let Some(&culprit) = ordered.get(builds) else {
            return Err(Error::new("the build fails only now and then").cure("Mend it, and run the command again."));
        };
        Ok(mutants.iter().copied().filter(|&id| self.population.share_a_site(id, culprit)).collect())
    }
}
