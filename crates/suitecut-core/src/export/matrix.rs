//! A matrix folder, from which the analyses give the same results as from the store.
//!
//! The format has no marks, so it leaves out what they would: noise, the tests' own code, and a row in doubt.

use std::fs;
use std::io::Write;
use std::path::Path;

use super::{Listing, to_file};
use crate::model::{CallSequence, Criterion, Kind, Outcome, Point, PointSet};
use crate::progress::Progress;
use crate::store::{Store, Test, TestId};
use crate::{Error, InFile, Result};

/// Says what the ids stand for, and marks the folder as an export.
const LEGEND: &str = "ids.legend";
const SETS: [(&str, Kind, Option<Criterion>); 6] = [
    ("function.tsv", Kind::Function, Some(Criterion::Function)),
    ("line.tsv", Kind::Line, Some(Criterion::Line)),
    ("branch.tsv", Kind::Branch, Some(Criterion::Branch)),
    ("requirement.tsv", Kind::Requirement, Some(Criterion::Requirement)),
    ("mutant.tsv", Kind::Mutant, Some(Criterion::Mutant)),
    ("faults.tsv", Kind::Fault, None),
];

fn is_in_doubt(test: &Test, criterion: Criterion) -> bool {
    test.doubts.iter().any(|doubt| doubt.criterion.is_none_or(|doubted| doubted == criterion))
}

/// Writes into a folder that is new, empty, or an earlier export.
pub fn write(store: &Store, folder: &Path, progress: &dyn Progress) -> Result<()> {
    if let Some(Test { name, .. }) = store.tests().iter().find(|test| test.name.contains(['\t', '\n', '\r'])) {
        return Err(Error::new(format!(
            "the test name {name:?} holds a tab or a line break, which a matrix cannot carry"
        ))
        .cure("Rename the test, or export --to csv."));
    }
    prepare(folder).in_file(folder)?;
    let export = Export { store, folder, progress };
    let any = |has: &dyn Fn(&Test) -> bool| store.tests().iter().any(has);
    to_file(&folder.join(LEGEND), |legend| {
        let mut present = SETS.into_iter().filter(|&(_, kind, _)| any(&|test| test.sets[kind].is_some()));
        present.try_for_each(|(file, kind, criterion)| export.sets(file, kind, criterion, legend))
    })?;
    if any(&|test| test.calls.is_some()) {
        let trusted =
            |id, test: &Test| Result::<_>::Ok(store.calls(id)?.filter(|_| !is_in_doubt(test, Criterion::Calls)));
        export.rows("calls.tsv", |id, test| Ok(trusted(id, test)?.as_ref().map(call_ids)))?;
    }
    if any(&|test| test.seconds.is_some()) {
        export.rows("seconds.tsv", |_, test| Ok(test.seconds.map(|seconds| seconds.to_string())))?;
    }
    // This file also keeps the tests that have no other row.
    let is_unmeasured = |test: &Test| !Criterion::ALL.into_iter().any(|it| test.has(it) && !is_in_doubt(test, it));
    if any(&|test| test.outcome != Outcome::Unknown || is_unmeasured(test)) {
        export.rows("outcome.tsv", |_, test| Ok(Some(test.outcome.to_string())))?;
    }
    Ok(())
}

/// A file left by another suite would be read as part of this one.
fn prepare(folder: &Path) -> Result<()> {
    if folder.exists() && !folder.join(LEGEND).exists() && !folder.read_dir().is_ok_and(|mut it| it.next().is_none()) {
        return Err(Error::new("this is not an empty folder").cure("Name a new folder for the matrix."));
    }
    fs::create_dir_all(folder)?;
    let files = SETS.iter().map(|(file, ..)| *file).chain(["calls.tsv", "seconds.tsv", "outcome.tsv"]);
    Ok(files.map(|file| folder.join(file)).filter(|path| path.exists()).try_for_each(fs::remove_file)?)
}

/// The calls that are kept by name. Where that is not all, the digest follows, so that unequal sequences stay so.
fn call_ids(calls: &CallSequence) -> String {
    let mut ids: Vec<String> = calls.names(0).map(|name| name.replace('%', "%25").replace(' ', "%20")).collect();
    if ids.len() as u64 != calls.length() {
        ids.push(format!("#{:032x}", u128::from_be_bytes(calls.digest())));
    }
    ids.join(" ")
}

struct Export<'a> {
    store: &'a Store,
    folder: &'a Path,
    progress: &'a dyn Progress,
}

impl Export<'_> {
    fn rows(&self, file: &str, values: impl Fn(TestId, &Test) -> Result<Option<String>>) -> Result<()> {
        self.progress.start(&format!("Writing {file}"), Some(self.store.tests().len() as u64));
        to_file(&self.folder.join(file), |out| {
            (0..).zip(self.store.tests()).try_for_each(|(id, test)| {
                self.progress.advance(1);
                Ok(values(id, test)?.map_or(Ok(()), |values| writeln!(out, "{}\t{values}", test.name))?)
            })
        })
    }

    fn sets(&self, file: &str, kind: Kind, criterion: Option<Criterion>, legend: &mut dyn Write) -> Result<()> {
        let listing = Listing::new(self.store, kind)?;
        // Ids that came from a matrix go back as they were.
        let is_id = |point: &&Point| point.file.is_none() && !point.name.contains(char::is_whitespace);
        let keeps_ids = listing.points.iter().all(is_id);
        let id =
            |(point, number): (&&Point, usize)| if keeps_ids { point.name.to_string() } else { number.to_string() };
        let ids: Vec<String> = listing.points.iter().zip(1..).map(id).collect();
        for (point, id) in listing.points.iter().zip(&ids).filter(|_| !keeps_ids) {
            let [path, name] =
                [super::path_of(self.store, point), &point.name].map(|it| it.replace(['\t', '\n', '\r'], " "));
            writeln!(legend, "{}\t{id}\t{path}\t{}\t{name}", kind.name(), point.line)?;
        }
        self.rows(file, |id, test| {
            let hits = listing.hits(id)?.filter(|_| !criterion.is_some_and(|criterion| is_in_doubt(test, criterion)));
            let noise: PointSet =
                self.store.unsteady(id, kind)?.iter().map(|id| listing.indexes[id as usize]).collect();
            let counts = |&index: &usize| listing.points[index].is_evidence() && !noise.contains(index as u32);
            let indexes = hits.map(|hits| hits.into_iter().map(|(index, _)| index).filter(counts));
            Ok(indexes.map(|indexes| indexes.map(|index| &*ids[index]).collect::<Vec<_>>().join(" ")))
        })
    }
}
