//! Allowances of work.
//!
//! Every search is given an amount of work, counted in matrix entries visited, and never an amount of time. The clock
//! and the interrupt only cut it short. So a run that ends by itself gives the same answer on any machine.

use std::time::Instant;

/// The clock is read about once in this much work.
const WORK_BETWEEN_LOOKS: usize = 50_000;

/// The outside reasons to stop.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stop<'a> {
    pub(crate) deadline: Option<Instant>,
    pub(crate) interrupt: Option<&'a (dyn Fn() -> bool + Sync)>,
}

impl<'a> Stop<'a> {
    pub(crate) fn is_due(&self) -> bool {
        self.interrupt.is_some_and(|interrupt| interrupt())
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub(crate) fn allow(self, work: usize) -> Effort<'a> {
        Effort { stop: self, left: if self.is_due() { 0 } else { work }, since_look: 0 }
    }
}

/// What is left of an allowance.
pub(crate) struct Effort<'a> {
    pub(crate) stop: Stop<'a>,
    left: usize,
    since_look: usize,
}

impl Effort<'_> {
    pub(crate) fn remains(&self) -> bool {
        self.left > 0
    }

    #[inline]
    pub(crate) fn spend(&mut self, work: usize) {
        self.left = self.left.saturating_sub(work);
        self.since_look += work;
        if self.since_look >= WORK_BETWEEN_LOOKS {
            self.since_look = 0;
            if self.stop.is_due() {
                self.left = 0;
            }
        }
    }
}
