//! An LCOV tracefile with a `TN:` for each test.
//!
//! A test's sections hold only what it ran. The totals come from the first sections, which have no test name and list
//! every point with a count of 0, as `lcov --initial` does.

use std::collections::BTreeMap;
use std::io::Write;

use super::{Listing, path_of};
use crate::model::Kind;
use crate::progress::Progress;
use crate::store::Store;
use crate::{Error, Result};

/// The indexes and counts of functions, branches and lines, in the order of their records.
type Records = [Vec<(usize, u64)>; 3];

struct Tracefile<'a> {
    store: &'a Store,
    listings: [Listing<'a>; 3],
    /// Each branch outcome's number on its line.
    branch_numbers: Vec<usize>,
}

/// A line break in a name would start a record of its own.
fn one_line(name: &str) -> String {
    name.replace(['\n', '\r'], " ")
}

/// Points without a file, such as the ids of a matrix, are left out.
pub fn write(store: &Store, out: &mut dyn Write, progress: &dyn Progress) -> Result<()> {
    let listing = |kind| Listing::new(store, kind);
    let listings = [listing(Kind::Function)?, listing(Kind::Branch)?, listing(Kind::Line)?];
    let lines = listings[1].points.chunk_by(|a, b| (a.file, a.line) == (b.file, b.line));
    let tracefile = Tracefile { store, branch_numbers: lines.flat_map(|line| 0..line.len()).collect(), listings };
    let every_point = |listing: &Listing<'_>| (0..listing.points.len()).map(|index| (index, 0)).collect();
    tracefile.write_test("", tracefile.listings.each_ref().map(every_point), out)?;
    for (id, test) in (0..).zip(store.tests()) {
        let [functions, branches, lines] =
            tracefile.listings.each_ref().map(|it| it.hits(id).map(Option::unwrap_or_default));
        tracefile.write_test(&test.name, [functions?, branches?, lines?], out)?;
        progress.advance(1);
    }
    Ok(())
}

/// Fails unless the store has what a tracefile is made of.
pub fn check(store: &Store) -> Result<()> {
    if store.points(Kind::Line)?.iter().any(|point| point.file.is_some()) {
        return Ok(());
    }
    Err(Error::new("LCOV needs the lines of source files, and the input has none").cure("Export --to matrix or csv."))
}

impl Tracefile<'_> {
    fn write_test(&self, name: &str, records: Records, out: &mut dyn Write) -> Result<()> {
        let mut by_file = BTreeMap::<&str, Records>::new();
        for (kind, (hits, listing)) in records.iter().zip(&self.listings).enumerate() {
            for of_file in hits.chunk_by(|a, b| listing.points[a.0].file == listing.points[b.0].file) {
                by_file.entry(path_of(self.store, listing.points[of_file[0].0])).or_default()[kind] = of_file.to_vec();
            }
        }
        by_file.remove("");
        writeln!(out, "TN:{}", one_line(name))?;
        by_file.iter().try_for_each(|(path, records)| self.write_section(path, records, out))
    }

    fn write_section(&self, path: &str, [functions, branches, lines]: &Records, out: &mut dyn Write) -> Result<()> {
        let point = |kind: usize, index: usize| self.listings[kind].points[index];
        let totals = |key: &str, hits: &[(usize, u64)], out: &mut dyn Write| match hits.len() {
            0 => Ok(()),
            found => writeln!(out, "{key}F:{found}\n{key}H:{}", hits.iter().filter(|(_, count)| *count > 0).count()),
        };
        writeln!(out, "SF:{}", one_line(path))?;
        for &(index, count) in functions {
            let line = point(0, index).line.max(1);
            let name = one_line(&point(0, index).name);
            writeln!(out, "FN:{line},{name}\nFNDA:{count},{name}")?;
        }
        totals("FN", functions, out)?;
        for &(index, count) in branches {
            writeln!(out, "BRDA:{},0,{},{count}", point(1, index).line, self.branch_numbers[index])?;
        }
        totals("BR", branches, out)?;
        for &(index, count) in lines {
            writeln!(out, "DA:{},{count}", point(2, index).line)?;
        }
        totals("L", lines, out)?;
        Ok(writeln!(out, "end_of_record")?)
    }
}
