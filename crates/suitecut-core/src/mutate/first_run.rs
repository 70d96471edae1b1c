//! The runs of a test without a mutant, from which we learn how it behaves, and what it needs and reaches.

use std::collections::HashSet;

use super::allowance::Allowance;
use super::journal::{FirstRun, Normal, Rehearsal};
use super::trial::{Run, TriedTest, Worker, generous_time};
use crate::Result;
use crate::switch::{Custody, MutantId, Setting, Watch};

impl Worker<'_> {
    /// Runs a test without a mutant, and free to do what it likes.
    pub(super) fn rehearse(&mut self, test: &TriedTest, watch: Option<Watch>) -> Result<Rehearsal> {
        self.board.custody = Custody { temporary: self.shared.temporary.clone(), watch, ..Custody::default() };
        let mut run = self.run_first(test, Setting::Reach, false);
        let has_worked = |run: &Result<Run>| run.as_ref().is_ok_and(|run| run.result.outcome == test.outcome);
        let is_resident = self.shared.workshops[test.workshop].session().is_resident();
        if !has_worked(&run) && !is_resident {
            self.board.custody.writes_counters = true;
            run = self.run_first(test, Setting::Reach, false);
        }
        if !has_worked(&run) {
            // The hook or another test may have disturbed it. A runner that stays and did start is not worth a new start.
            if run.is_err() || !is_resident {
                self.board.custody.watch = None;
            }
            run = self.run_first(test, Setting::Reach, true);
        }
        let has_worked = run?.result.outcome == test.outcome;
        let reached = self.board.marks()?.reached.iter().collect();
        let allowance = Allowance::default().writing_counters(self.board.custody.writes_counters);
        Ok(Rehearsal { allowance, has_worked, reached })
    }

    /// Runs a test without a mutant, to learn how it behaves and what it reaches when it is confined.
    pub(super) fn first_run(&mut self, test: &TriedTest, rehearsal: Option<Rehearsal>) -> Result<FirstRun> {
        let Some(Rehearsal { allowance, has_worked, reached }) = rehearsal else {
            let run = self.run_within(test, &Allowance::default())?;
            let may_help = run.normal.is_none() && !self.shared.workshops[test.workshop].session().is_resident();
            return if may_help {
                self.run_within(test, &Allowance::default().writing_counters(true))
            } else {
                Ok(run)
            };
        };
        if !has_worked {
            return Ok(FirstRun { changed: reached, ..FirstRun::default() });
        }
        let attempt = |worker: &mut Self, allowance: &Allowance| -> Result<FirstRun> {
            // The runner did start in the rehearsal, so it is the confinement that stops it.
            let run = worker.run_within(test, allowance);
            let mut run = run.or_else(|error| error.unless_interrupted().map(|_| FirstRun::default()))?;
            let again: HashSet<MutantId> = run.changed.iter().chain(&run.harmless).copied().collect();
            run.lost = reached.iter().copied().filter(|id| !again.contains(id)).collect();
            run.changed.extend(&run.lost);
            run.is_hindered = run.normal.is_none() || !run.lost.is_empty();
            Ok(run)
        };
        let mut run = attempt(self, &allowance)?;
        // The hook does not see the ports of a program that is static or written in Go.
        let mut wider = allowance.clone();
        if run.is_hindered && wider.ports.allow_own_servers() {
            let with_servers = attempt(self, &wider)?;
            if !with_servers.is_hindered {
                if attempt(self, &allowance)?.is_hindered {
                    return Ok(with_servers);
                }
                // It works without them too, so a failure was chance and the test is flaky.
                run.is_hindered = run.normal.is_some();
            }
        }
        Ok(run)
    }

    fn run_within(&mut self, test: &TriedTest, allowance: &Allowance) -> Result<FirstRun> {
        self.board.custody = self.shared.custody(allowance);
        let mut run = self.run_first(test, Setting::Compare, false)?;
        let mut marks = self.board.marks()?;
        if run.result.outcome != test.outcome {
            // Comparing evaluates code twice, which this test may not bear.
            run = self.run_first(test, Setting::Reach, true)?;
            marks.reached |= self.board.marks()?.reached;
            marks.changed = marks.reached.clone();
        }
        let normal = Normal {
            outcome: run.result.outcome,
            exit_code: run.result.exit_code,
            output: self.shared.output(&run),
            seconds: run.result.seconds,
            steps: run.reading.steps,
        };
        Ok(FirstRun {
            normal: (run.result.outcome == test.outcome).then_some(normal),
            attached: run.reading.attached,
            harmless: (&marks.reached - &marks.changed).iter().collect(),
            changed: marks.changed.iter().collect(),
            allowance: allowance.clone(),
            ..FirstRun::default()
        })
    }

    fn run_first(&mut self, test: &TriedTest, setting: Setting, alone: bool) -> Result<Run> {
        // The switches slow a program down, and so does comparing.
        Ok(self.run(&[test], self.mutation(setting, generous_time(test.seconds)), alone)?.remove(0))
    }
}
