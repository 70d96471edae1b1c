//! Clears many mutants by one run of a test. Only those that it cannot clear need a run of their own.

use roaring::RoaringBitmap;

use super::journal::Entry;
use super::trial::{Difference, Shared, TriedTest, Worker};
use crate::Result;
use crate::locking::lock;
use crate::switch::{MutantId, Setting};

/// The program runs once more for a screening, and once in part, which fewer mutants would not pay for.
const FEWEST_MUTANTS: usize = 3;
const LONGEST_SECONDS: f64 = 600.0;
/// Once screening has failed for this many more tests than it has worked for, no other is tried.
const PATIENCE: u64 = 8;

impl Shared<'_> {
    /// How many mutants one screening may take. An interrupt loses all of it, and it must not outlast the budget by much.
    pub(super) fn screenful(&self, test: &TriedTest) -> usize {
        let seconds = self.time_left().map_or(LONGEST_SECONDS, |left| left.as_secs_f64().min(LONGEST_SECONDS));
        ((seconds / self.normal(test).map_or(1.0, |normal| normal.seconds)) as usize).max(1)
    }

    pub(super) fn screens(&self) -> bool {
        let memo = &lock(&self.journal).memo;
        self.screen.is_some() && memo.unscreenable.len() < PATIENCE + memo.screened.difference_len(&memo.unscreenable)
    }

    /// A program that prints the time makes every mutant a suspect, and each is then run in vain.
    pub(super) fn rate_screening(&self, test: &TriedTest, cleared: u64, run_in_vain: u64) -> Result<()> {
        let is_wasted = cleared < run_in_vain && run_in_vain >= FEWEST_MUTANTS as u64;
        if is_wasted { self.record(Entry::Unscreenable(test.id)) } else { Ok(()) }
    }
}

impl Worker<'_> {
    /// Those of the mutants that the test surely spares. `None` if it was not run.
    pub(super) fn screen(&mut self, test: &TriedTest, mutants: &[MutantId]) -> Result<Option<RoaringBitmap>> {
        let shared = self.shared;
        let is_fit = shared.screens()
            && !shared.workshops[test.workshop].session().is_resident()
            && !lock(&shared.journal).memo.unscreenable.contains(test.id);
        let (Some(screen), Some(normal), true) = (&shared.screen, shared.normal(test), is_fit) else { return Ok(None) };
        let screens = |id: &MutantId| shared.population.facts(*id).screens;
        let mutants = Vec::from_iter(mutants.iter().copied().filter(screens));
        if mutants.len() < FEWEST_MUTANTS {
            return Ok(None);
        }

        let orders = self.board.path().with_added_extension("screen");
        let most_steps = shared.most_steps(mutants[0], normal.steps);
        let screening = screen.order(orders, &mutants, *shared.population.ids().end(), most_steps)?;
        self.confine_to(test);
        self.board.custody.screening = Some(screening.clone());
        let run =
            self.run(&[test], self.mutation(Setting::Reach, normal.seconds * mutants.len() as f64), false)?.remove(0);
        // A process that does not screen has marked what it reached.
        let mut cleared = RoaringBitmap::from_iter(screening.unnoticed()?) - self.board.marks()?.reached;
        if run.result.outcome != normal.outcome
            || shared.difference(&normal, &run) != Difference::None
            || !run.reading.attached
        {
            cleared.clear();
        }
        if !cleared.is_empty() {
            shared.record(Entry::Cleared(test.id, cleared.iter().collect()))?;
        }
        Ok(Some(cleared))
    }
}
