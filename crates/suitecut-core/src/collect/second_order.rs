//! Runs tests once more, last first, to see what they leave for each other.
//!
//! A cache or a one-time set-up runs in the first test that needs it, and serves later ones without a trace. In reverse
//! another test is first, so that code *moves*. A test that fails in reverse may need an earlier one.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use itertools::{EitherOrBoth, Itertools};

use super::needs::Trials;
use crate::Result;
use crate::coverage::{Instruments, Meter, Objects};
use crate::model::{Hits, Kind, Outcome, PerKind, PointSet, Profile, TestCase};
use crate::runner::{Memory, Session};
use crate::site::pool;
use crate::store::StoreWriter;

/// Code that may serve more tests than this, in several files, is marked as shared and not listed for each.
const MOST_HEIRS: usize = 200;
/// A test may wait for ever for what an earlier one starts. It gets this many times the time of the slowest, and a margin.
const PATIENCE: (f64, Duration) = (10.0, Duration::from_secs(20));

/// `tests` are in `writer`, as they ran in this order. Those that are `settled` are not run again.
pub(super) fn compare(
    session: &dyn Session,
    tests: &[TestCase],
    settled: &HashSet<&str>,
    jobs: usize,
    instruments: &mut Instruments<'_>,
    writer: &StoreWriter,
) -> Result<()> {
    let Some(memory) = session.memory().filter(|_| tests.len() > 1) else { return Ok(()) };
    let stored = writer.tests();
    let slowest = stored.iter().filter_map(|test| test.seconds).fold(0.0, f64::max);
    let patience = Duration::from_secs_f64(slowest * PATIENCE.0) + PATIENCE.1;
    instruments.repeat_within(patience);
    let instruments = &*instruments;
    let outcomes = stored.iter().map(|test| (test.name.as_str(), test.outcome)).collect();
    let comparison = Comparison { session, memory, outcomes, settled, instruments, writer };

    instruments.progress.start("Running the tests in reverse", Some(tests.len() as u64));
    let objects = Objects::default();
    let new_meter = || Ok(Meter::new(instruments, &objects));
    pool::for_each(&session.batches(tests, jobs), jobs, new_meter, |meter, batch| comparison.of_batch(batch, meter))
}

struct Comparison<'a> {
    session: &'a dyn Session,
    memory: Memory,
    /// In the usual order.
    outcomes: HashMap<&'a str, Outcome>,
    settled: &'a HashSet<&'a str>,
    instruments: &'a Instruments<'a>,
    writer: &'a StoreWriter,
}

impl Comparison<'_> {
    fn of_batch(&self, batch: &[TestCase], meter: &mut Meter<'_>) -> Result<()> {
        let groups = batch.chunk_by(|a, b| self.memory.joins(a, b)).filter(|group| group.len() > 1);
        let groups = Vec::from_iter(groups.map(|all| Vec::from_iter(all.iter().filter(|it| self.may_hide_news(it)))));
        let mut group_of = HashMap::new();
        let mut reversed = Vec::new();
        for (number, group) in groups.iter().enumerate().rev() {
            for (place, &test) in group.iter().enumerate().rev() {
                group_of.insert(test.name.as_str(), (number, place));
                reversed.push(test.clone());
            }
        }
        self.instruments.progress.advance((batch.len() - reversed.len()) as u64);
        if reversed.is_empty() {
            return Ok(());
        }

        let began = Instant::now();
        let mut shifts = Vec::from_iter(groups.iter().map(|group| vec![Vec::new(); group.len()]));
        let mut suspects = HashSet::new();
        self.session.measure(&reversed, meter, &mut |second| {
            self.instruments.progress.advance(1);
            let Some((&name, &(group, place))) = group_of.get_key_value(second.name.as_str()) else { return Ok(()) };
            if second.outcome == self.outcomes[name] {
                shifts[group][place] = self.shifts_of(name, &second.profile)?;
            } else if self.outcomes[name] == Outcome::Passed {
                suspects.insert(name);
            }
            Ok(())
        })?;
        for (group, shifts) in groups.iter().zip(&shifts) {
            self.record_moved(group, &moved(shifts))?;
        }

        let trials = Trials::new(self.session, self.memory, meter, began.elapsed());
        for (test, needed) in trials.needs_among(batch, &suspects)? {
            self.writer.add_needs(&test.name, needed.iter().map(|needed| &*needed.name))?;
        }
        Ok(())
    }

    /// A test that crashed would only do so again.
    fn may_hide_news(&self, test: &TestCase) -> bool {
        matches!(self.outcomes.get(&*test.name), Some(Outcome::Passed | Outcome::Failed | Outcome::Skipped))
            && !self.settled.contains(&*test.name)
    }

    fn shifts_of(&self, test: &str, second: &Profile) -> Result<Vec<Shift>> {
        let mut all = Vec::new();
        for kind in Kind::MOVABLE {
            if let Some((first, second)) = self.writer.hits(test, kind)?.as_ref().zip(second[kind].as_ref()) {
                all.extend(shifts(kind, first, second));
            }
        }
        Ok(all)
    }

    /// Nobody knows which of the possible users of a result take it, so all of them inherit the code that made it.
    fn record_moved(&self, group: &[&TestCase], moved: &Moved) -> Result<()> {
        // The tests that were not repeated have what they need, so that nothing must be shared for their sake.
        let stands_for_all = self.memory == Memory::OfProcess && 2 * group.len() > self.outcomes.len();
        let mut inherited = vec![PerKind::<PointSet>::default(); group.len()];
        let loaded = self.instruments.loading.lines();
        for (&(kind, id), users) in moved {
            // What this cache got while a file was loaded serves tests that lie anywhere.
            if kind == Kind::Line && loaded.contains(id) {
                self.writer.catalogue().mark_shared(kind, id);
            }
            let is_narrow = |users: &RangeInclusive<usize>| {
                group[*users.start()].file == group[*users.end()].file || users.end() - users.start() < MOST_HEIRS
            };
            match users.clone().filter(is_narrow) {
                None if stands_for_all => self.writer.catalogue().mark_shared(kind, id),
                users => {
                    inherited[users.unwrap_or(0..=group.len() - 1)].iter_mut().for_each(|it| _ = it[kind].insert(id))
                }
            }
        }
        for (test, inherited) in group.iter().zip(inherited) {
            let mut kinds = inherited.iter().filter(|(_, points)| !points.is_empty());
            kinds.try_for_each(|(kind, points)| self.writer.inherit(&test.name, kind, points))?;
        }
        Ok(())
    }
}

/// For each point that has moved, the places of the tests that can use its result. `None` if any can.
type Moved = HashMap<(Kind, u32), Option<RangeInclusive<usize>>>;

/// A point that one test reached more often in one order than in the other.
#[derive(Debug, Clone, Copy)]
struct Shift {
    point: (Kind, u32),
    first: u64,
    second: u64,
}

impl Shift {
    fn comes_or_goes(&self) -> bool {
        self.first == 0 || self.second == 0
    }
}

fn shifts(kind: Kind, first: &Hits, second: &Hits) -> impl Iterator<Item = Shift> {
    let pairs = first.iter().merge_join_by(second.iter(), |a, b| a.0.cmp(&b.0)).map(|pair| match pair {
        EitherOrBoth::Both((id, first), (_, second)) => (id, first, second),
        EitherOrBoth::Left((id, first)) => (id, first, 0),
        EitherOrBoth::Right((id, second)) => (id, 0, second),
    });
    pairs.filter(|it| it.1 != it.2).map(move |(id, first, second)| Shift { point: (kind, id), first, second })
}

/// Tells work that has moved from counts that only vary, as with random data. `by_test` has the shifts of each test.
///
/// A point has moved if it comes or goes, or if its count over all tests stays the same. Where it does both, the test
/// has filled a cache, and whatever else differs in that test may be part of the filling.
///
/// Where the count stays the same, the first user and the last have shifted, and all others lie between them.
fn moved(by_test: &[Vec<Shift>]) -> Moved {
    let mut totals = HashMap::<_, (i128, RangeInclusive<usize>)>::new();
    for (place, shift) in by_test.iter().enumerate().flat_map(|(place, it)| it.iter().map(move |shift| (place, shift)))
    {
        let (gain, users) = totals.entry(shift.point).or_insert((0, place..=place));
        *gain += i128::from(shift.second) - i128::from(shift.first);
        *users = *users.start()..=place;
    }
    let users = |shift: &Shift| Some(&totals[&shift.point]).filter(|total| total.0 == 0).map(|total| total.1.clone());
    let mut moved = Moved::new();
    for shifts in by_test {
        let fills = shifts.iter().any(|shift| shift.comes_or_goes() && users(shift).is_some());
        let signs = shifts.iter().filter(|it| fills || it.comes_or_goes() || users(it).is_some());
        moved.extend(signs.map(|shift| (shift.point, users(shift))));
    }
    moved
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn moved_lines(by_test: &[&[(u32, u64, u64)]]) -> Vec<u32> {
        let shift = |&(id, first, second): &(u32, u64, u64)| Shift { point: (Kind::Line, id), first, second };
        let by_test = Vec::from_iter(by_test.iter().map(|shifts| shifts.iter().map(shift).collect()));
        moved(&by_test).into_keys().map(|point| point.1).sorted().collect()
    }

    #[test]
    fn counts_that_only_vary_have_not_moved_unless_their_test_fills_a_cache() {
        assert_eq!(moved_lines(&[&[(1, 5, 7)], &[(1, 9, 3)]]), [0; 0]);
        assert_eq!(moved_lines(&[&[(1, 5, 7)], &[(1, 9, 7)]]), [1]);
        assert_eq!(moved_lines(&[&[(1, 5, 7), (2, 0, 1)]]), [2]);
        assert_eq!(moved_lines(&[&[(1, 5, 7), (2, 0, 1)], &[(2, 1, 0)]]), [1, 2]);
    }

    /// What each test runs in this order. It asks for keys, and the line `key % 3` fills the cache for one.
    fn run<'t>(tests: impl Iterator<Item = &'t Vec<u32>>) -> Vec<Hits> {
        let mut cache = HashSet::new();
        let hits = |keys: &Vec<u32>| {
            let counts = keys.iter().filter(|&&key| cache.insert(key)).map(|key| key % 3).counts();
            let (points, counts): (Vec<_>, _) = counts.into_iter().sorted().map(|(id, it)| (id, it as u64)).unzip();
            Hits { points: points.into_iter().collect(), counts: Some(counts) }
        };
        tests.map(hits).collect()
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        /// The slow twin runs each test alone. Keys can hide each other only if a test asks for two of one line.
        #[test]
        fn every_line_that_a_test_would_run_alone_is_its_own_or_has_moved(
            tests in prop::collection::vec(prop::collection::vec(0..9_u32, 0..4), 2..7)
        ) {
            let tests = Vec::from_iter(tests.into_iter().map(|it| it.into_iter().unique_by(|key| key % 3).collect_vec()));
            let (first, second) = (run(tests.iter()), run(tests.iter().rev()));
            let pairs = first.iter().zip(second.iter().rev());
            let moved = moved(&pairs.map(|(a, b)| shifts(Kind::Line, a, b).collect()).collect_vec());
            for (place, (test, own)) in tests.iter().zip(&first).enumerate() {
                for line in &run([test].into_iter())[0].points {
                    let users = moved.get(&(Kind::Line, line));
                    prop_assert!(own.points.contains(line) || users.is_some_and(|it| it.as_ref().is_none_or(|it| it.contains(&place))));
                }
            }
        }
    }
}
