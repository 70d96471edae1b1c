//! Matches the tests of reports and tables to those of the coverage, which other tools may have spelled otherwise.

use hashbrown::HashMap;

use crate::Result;
use crate::model::{Criterion, Doubt, Flaw, Kind, Observation, Outcome, Recorder};
use crate::progress::Progress;
use crate::store::StoreWriter;

#[derive(Default)]
struct Entry {
    name: String,
    outcome: Outcome,
    seconds: Option<f64>,
    requirements: Option<Vec<u32>>,
    doubts: Vec<Doubt>,
}

/// The tests so far, and what reports and tables add to them. A test is known by its index.
pub(super) struct TestIndex<'a> {
    writer: &'a StoreWriter,
    pub(super) progress: &'a dyn Progress,
    recorder: Recorder<'a>,
    entries: Vec<Entry>,
    /// How many of the entries come from other inputs. They have the first indexes.
    pub(super) measured: usize,
    pub(super) has_coverage: bool,
    exact: HashMap<String, usize>,
    /// By [`loosely`] spelled name; `None` where several tests share one.
    loose: HashMap<String, Option<usize>>,
}

/// What is left of a name after tools have had their way. pytest writes `a/t.py::C::f` as `a.t.C` and `f`, JUnit 5
/// appends `()`, and lcov turns all punctuation into `_`.
fn loosely(name: &str) -> String {
    let name = name.replace(".py::", "::").to_lowercase();
    let (path, parameters) = name.split_at(name.find('[').unwrap_or(name.len()));
    let words: Vec<&str> = path.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("_") + parameters
}

fn differing_in_case(entries: &[Entry]) -> Option<(&str, &str)> {
    let mut spellings = HashMap::new();
    entries.iter().find_map(|it| Some((spellings.insert(it.name.to_lowercase(), &*it.name)?, &*it.name)))
}

impl<'a> TestIndex<'a> {
    pub(super) fn new(writer: &'a StoreWriter, progress: &'a dyn Progress) -> Self {
        let tests = writer.tests();
        let has_coverage = tests.iter().any(|test| Criterion::ALL.into_iter().any(|criterion| test.has(criterion)));
        let mut test_index = Self {
            writer,
            progress,
            recorder: Recorder::new(writer.catalogue()),
            entries: Vec::new(),
            measured: tests.len(),
            has_coverage,
            exact: HashMap::new(),
            loose: HashMap::new(),
        };
        for test in tests {
            let index = test_index.add(&test.name);
            test_index.loose.entry(loosely(&test.name)).and_modify(|only| *only = None).or_insert(Some(index));
        }
        test_index
    }

    /// The test that has this name, or else the only measured one that is spelled nearly so.
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        let loose = || Some(loosely(name)).filter(|name| !name.is_empty()).and_then(|name| *self.loose.get(&name)?);
        self.exact.get(name).copied().or_else(loose)
    }

    /// The test of exactly this name, which is added if it is new.
    pub(super) fn add(&mut self, name: &str) -> usize {
        *self.exact.entry_ref(name).or_insert_with(|| {
            self.entries.push(Entry { name: name.to_owned(), ..Entry::default() });
            self.entries.len() - 1
        })
    }

    /// Like [`TestIndex::find`], and adds a test that no other input has.
    pub(super) fn find_or_add(&mut self, name: &str) -> usize {
        self.find(name).unwrap_or_else(|| self.add(name))
    }

    /// Adds one case of a test. The times add up, a failure outranks a pass, and a pass outranks a skip.
    pub(super) fn add_result(&mut self, test: usize, outcome: Outcome, seconds: Option<f64>) {
        let entry = &mut self.entries[test];
        let rank =
            |outcome: &Outcome| (outcome.is_failure(), *outcome == Outcome::Passed, *outcome != Outcome::Unknown);
        entry.outcome = std::cmp::max_by_key(entry.outcome, outcome, rank);
        entry.seconds = entry.seconds.into_iter().chain(seconds).reduce(|total, more| total + more);
    }

    /// Keeps a test from being judged.
    pub(super) fn doubt(&mut self, test: usize, reason: Flaw) {
        let doubts = &mut self.entries[test].doubts;
        if doubts.iter().all(|doubt| doubt.reason != reason) {
            doubts.push(reason.on_all());
        }
    }

    /// Notes a time for the whole test. Of several, the longest stands.
    pub(super) fn add_time(&mut self, test: usize, seconds: f64) {
        let known = &mut self.entries[test].seconds;
        *known = Some(known.map_or(seconds, |known| known.max(seconds)));
    }

    /// Lists a requirement, whether or not a test covers it.
    pub(super) fn requirement(&mut self, name: &str) -> u32 {
        self.recorder.intern(Kind::Requirement, None, 0, name)
    }

    /// Even with no requirements, this says that the test's are known.
    pub(super) fn cover(&mut self, test: usize, requirements: impl IntoIterator<Item = u32>) {
        self.entries[test].requirements.get_or_insert_default().extend(requirements);
    }

    pub(super) fn finish(mut self) -> Result<()> {
        let (measured, added) = self.entries.split_at(self.measured);
        if let Some(first) = added.first().filter(|_| self.has_coverage) {
            self.progress.warn(&format!(
                "tests in reports or tables that match no test of the coverage: {}, such as `{}`. They are kept and \
                 not judged; if they were measured, check their names.",
                added.len(),
                first.name
            ));
        }
        if let Some((first, second)) = differing_in_case(added) {
            self.progress
                .warn(&format!("`{first}` and `{second}` differ only in letter case, and count as two tests."));
        }
        let untraced = || measured.iter().filter(|entry| entry.requirements.is_none()).map(|entry| &entry.name);
        if let Some(first) = untraced().min().filter(|_| self.entries.iter().any(|it| it.requirements.is_some())) {
            self.progress.warn(&format!(
                "tests that no table of requirements lists: {}, such as `{first}`. They are not judged by \
                 requirements; list them with an empty cell if they have none.",
                untraced().count()
            ));
        }
        for Entry { name, outcome, seconds, requirements, doubts } in self.entries {
            if let Some(requirements) = requirements {
                self.recorder.measure(Kind::Requirement);
                requirements.into_iter().for_each(|id| self.recorder.hit(Kind::Requirement, id, 1));
            }
            self.writer.add(Observation {
                name,
                outcome,
                seconds,
                doubts,
                profile: self.recorder.finish(),
                ..Default::default()
            })?;
        }
        Ok(())
    }
}
