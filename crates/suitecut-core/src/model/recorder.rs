//! Adds up the hits of one test at a time.

use super::catalogue::Key;
use super::known::Known;
use super::{Catalogue, FileId, Hits, Kind, PerKind, PointSet, Profile};

/// Builds profiles, one after another. Keep one for each thread and reuse it: it remembers the ids that it has seen,
/// so that the shared [`Catalogue`] is locked only for new points.
pub struct Recorder<'a> {
    catalogue: &'a Catalogue,
    known: PerKind<Known>,
    tallies: PerKind<Tally>,
}

#[derive(Default)]
struct Tally {
    measured: bool,
    uncounted: bool,
    /// By id. Zero for every point outside `reached`.
    counts: Vec<u64>,
    reached: Vec<u32>,
}

impl<'a> Recorder<'a> {
    pub fn new(catalogue: &'a Catalogue) -> Self {
        Self { catalogue, known: PerKind::default(), tallies: PerKind::default() }
    }

    pub fn catalogue(&self) -> &'a Catalogue {
        self.catalogue
    }

    /// The id of a point, which now exists whether or not a test runs it.
    #[inline]
    pub fn intern(&mut self, kind: Kind, file: Option<FileId>, line: u32, name: &str) -> u32 {
        let key = Key::new(kind, file, line, name);
        self.known[kind].id(key, || self.catalogue.intern(kind, file, line, name))
    }

    /// Says that this kind was measured, even if the test reaches no point of it. Any hit says so too.
    pub fn measure(&mut self, kind: Kind) {
        self.tallies[kind].measured = true;
    }

    /// Says that this test's counts of a kind only tell "ran" from "did not run".
    pub(crate) fn forget_counts(&mut self, kind: Kind) {
        self.tallies[kind].uncounted = true;
    }

    /// Adds `count` executions, which may be 0, of an interned point.
    #[inline]
    pub(crate) fn hit(&mut self, kind: Kind, id: u32, count: u64) {
        let tally = &mut self.tallies[kind];
        tally.measured = true;
        if count == 0 {
            return;
        }
        if tally.counts.len() <= id as usize {
            tally.counts.resize(id as usize + 1, 0);
        }
        let total = &mut tally.counts[id as usize];
        if *total == 0 {
            tally.reached.push(id);
        }
        *total = total.saturating_add(count);
    }

    #[inline]
    pub fn line(&mut self, file: FileId, line: u32, count: u64) {
        let id = self.intern(Kind::Line, Some(file), line, "");
        self.hit(Kind::Line, id, count);
    }

    /// `line` is the function's first line, or 0. The id is for [`Catalogue::set_end_line`].
    pub fn function(&mut self, file: Option<FileId>, name: &str, line: u32, count: u64) -> u32 {
        let id = self.intern(Kind::Function, file, line, name);
        self.hit(Kind::Function, id, count);
        id
    }

    /// `outcome` tells the outcomes of one line apart, and must mean the same in every test.
    #[inline]
    pub fn branch(&mut self, file: FileId, line: u32, outcome: &str, count: u64) {
        let id = self.intern(Kind::Branch, Some(file), line, outcome);
        self.hit(Kind::Branch, id, count);
    }

    /// A point that has only a name: a requirement, a fault or an id of a matrix.
    pub fn named(&mut self, kind: Kind, name: &str) {
        self.uncounted(kind, None, name);
    }

    pub fn opened(&mut self, file: FileId) {
        self.uncounted(Kind::Opened, Some(file), "");
    }

    pub fn asked(&mut self, path: FileId) {
        self.uncounted(Kind::Asked, Some(path), "");
    }

    pub fn listed(&mut self, folder: FileId) {
        self.uncounted(Kind::Listed, Some(folder), "");
    }

    /// A program or shared library of C or C++ that the test ran.
    pub(crate) fn ran(&mut self, program: FileId) {
        self.uncounted(Kind::Opened, Some(program), "ran");
    }

    fn uncounted(&mut self, kind: Kind, file: Option<FileId>, name: &str) {
        let id = self.intern(kind, file, 0, name);
        self.hit(kind, id, 1);
        self.forget_counts(kind);
    }

    /// Adds all of a profile whose ids come from the same catalogue.
    pub fn add(&mut self, profile: &Profile) {
        for kind in Kind::ALL {
            let Some(hits) = &profile[kind] else { continue };
            self.measure(kind);
            hits.iter().for_each(|(id, count)| self.hit(kind, id, count));
            if hits.counts.is_none() {
                self.forget_counts(kind);
            }
        }
    }

    /// The profile so far. The recorder is then ready for the next test; after an error, call this to discard.
    pub fn finish(&mut self) -> Profile {
        Profile::from_fn(|kind| self.tallies[kind].finish())
    }
}

impl Tally {
    fn finish(&mut self) -> Option<Hits> {
        let uncounted = std::mem::take(&mut self.uncounted);
        if !std::mem::take(&mut self.measured) {
            return None;
        }
        // The stable sort merges the ascending stretches in which readers deliver their points.
        self.reached.sort();
        let counts: Vec<u64> = self.reached.iter().map(|&id| std::mem::take(&mut self.counts[id as usize])).collect();
        let points = PointSet::from_sorted_iter(self.reached.drain(..)).expect("the ids are sorted and distinct");
        Some(Hits { points, counts: (!uncounted).then_some(counts) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds_counts_and_tells_unknown_from_empty() {
        let catalogue = Catalogue::default();
        let mut recorder = Recorder::new(&catalogue);
        let file = catalogue.file("a.c");
        recorder.line(file, 7, 2);
        recorder.line(file, 8, 0);
        recorder.line(file, 7, 3);
        recorder.branch(file, 7, "0", 0);
        let profile = recorder.finish();
        assert_eq!(profile[Kind::Line].as_ref().unwrap().iter().collect::<Vec<_>>(), [(0, 5)]);
        assert!(profile[Kind::Branch].as_ref().unwrap().points.is_empty());
        assert_eq!(profile[Kind::Function], None);
        assert_eq!(catalogue.points(Kind::Line).len(), 2);
        assert_eq!(recorder.finish(), Profile::default());
    }

    #[test]
    fn a_function_is_known_by_file_and_name() {
        let catalogue = Catalogue::default();
        let a = Some(catalogue.file("a/util.c"));
        let b = Some(catalogue.file("b/util.c"));
        let id = |file, line| Recorder::new(&catalogue).function(file, "init", line, 1);
        assert_eq!(id(a, 3), id(a, 0));
        assert_ne!(id(a, 3), id(b, 3));
    }
}
