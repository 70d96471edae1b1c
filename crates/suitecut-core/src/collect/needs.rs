//! Finds out which earlier tests a test needs, by running it after fewer and fewer of them.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use crate::Result;
use crate::coverage::Meter;
use crate::model::{Outcome, TestCase};
use crate::runner::{Memory, Session};

/// Narrowing may take a quarter of the time of the run in reverse, or this long. After that a test needs more.
const LEAST_TIME: Duration = Duration::from_secs(10);

pub(super) struct Trials<'a, 'r> {
    session: &'a dyn Session,
    memory: Memory,
    meter: &'a mut Meter<'r>,
    allowance: Duration,
}

impl<'a, 'r> Trials<'a, 'r> {
    pub(super) fn new(
        session: &'a dyn Session,
        memory: Memory,
        meter: &'a mut Meter<'r>,
        of_reverse: Duration,
    ) -> Self {
        Self { session, memory, meter, allowance: LEAST_TIME.max(of_reverse / 4) }
    }

    /// The `suspects` pass in the order of `batch`, and not in reverse. Gives those that need earlier tests, with these.
    pub(super) fn needs_among<'t>(
        mut self,
        batch: &'t [TestCase],
        suspects: &HashSet<&str>,
    ) -> Result<Vec<(&'t TestCase, &'t [TestCase])>> {
        let mut places = Vec::from_iter((0..batch.len()).filter(|&place| suspects.contains(&*batch[place].name)));
        // One that passes without the others was only spoiled by a later test.
        let sound = self.passing(places.iter().rev().map(|&place| &batch[place]))?;
        places.retain(|&place| !sound.contains(&batch[place].name));

        let start_of_file = |place: usize| batch[..place].iter().rposition(|it| it.file != batch[place].file);
        let in_file = |place: usize| start_of_file(place).map_or(0, |before| before + 1)..place;
        let is_file_enough = match self.memory {
            Memory::OfFile => places.iter().map(|&place| batch[place].name.clone()).collect(),
            Memory::OfProcess => {
                let wanted: HashSet<usize> = places.iter().flat_map(|&it| in_file(it).chain([it])).collect();
                self.passing(batch.iter().enumerate().filter(|it| wanted.contains(&it.0)).map(|it| it.1))?
            }
        };
        let deadline = Instant::now() + self.allowance;
        let mut needs = Vec::new();
        for place in places {
            let test = &batch[place];
            let earlier = &batch[if is_file_enough.contains(&test.name) { in_file(place) } else { 0..place }];
            needs.push((test, self.narrow(earlier, test, deadline)?));
        }
        Ok(needs)
    }

    /// Halves the earlier tests for as long as one half is enough.
    fn narrow<'t>(
        &mut self,
        mut earlier: &'t [TestCase],
        test: &TestCase,
        deadline: Instant,
    ) -> Result<&'t [TestCase]> {
        'halving: while earlier.len() > 1 {
            let (far, near) = earlier.split_at(earlier.len() / 2);
            for half in [near, far] {
                if Instant::now() < deadline && self.passing(half.iter().chain([test]))?.contains(&test.name) {
                    earlier = half;
                    continue 'halving;
                }
            }
            break;
        }
        Ok(earlier)
    }

    fn passing<'t>(&mut self, tests: impl Iterator<Item = &'t TestCase>) -> Result<HashSet<String>> {
        let tests = Vec::from_iter(tests.cloned());
        let mut passed = HashSet::new();
        if !tests.is_empty() {
            self.session.measure(&tests, self.meter, &mut |observation| {
                passed.extend((observation.outcome == Outcome::Passed).then_some(observation.name));
                Ok(())
            })?;
        }
        Ok(passed)
    }
}
