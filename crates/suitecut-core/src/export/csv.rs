//! A table with a row for each point that each test reached, for pivot tables and databases.

use std::borrow::Cow;
use std::io::Write;

use super::{Listing, path_of};
use crate::progress::Progress;
use crate::store::Store;
use crate::{Error, Result};

/// Spreadsheets evaluate a cell that starts with one of these, even in quotes, unless an apostrophe comes first.
fn as_text(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{cell}").into() } else { cell.into() }
}

/// A test that reached nothing has one row, without a point.
pub fn write(store: &Store, out: &mut dyn Write, progress: &dyn Progress) -> Result<()> {
    let listings = store.criteria().kinds().map(|kind| Listing::new(store, kind)).collect::<Result<Vec<_>>>()?;
    let mut table = csv::Writer::from_writer(out);
    let mut row = |cells: [&str; 8]| table.write_record(cells).map_err(Error::wrap);
    row(["test", "outcome", "seconds", "criterion", "file", "line", "name", "count"])?;
    for (id, test) in (0..).zip(store.tests()) {
        let name = as_text(&test.name);
        let outcome = test.outcome.name();
        let seconds = test.seconds.map(|it| it.to_string()).unwrap_or_default();
        let mut is_listed = false;
        for listing in &listings {
            for (index, count) in listing.hits(id)?.unwrap_or_default() {
                let point = listing.points[index];
                let line = if point.line > 0 { point.line.to_string() } else { String::new() };
                let count = test.counts[listing.kind].map(|_| count.to_string()).unwrap_or_default();
                let file = as_text(path_of(store, point));
                let label = as_text(&point.name);
                row([&name, outcome, &seconds, listing.kind.name(), &file, &line, &label, &count])?;
                is_listed = true;
            }
        }
        if !is_listed {
            row([&name, outcome, &seconds, "", "", "", "", ""])?;
        }
        progress.advance(1);
    }
    Ok(table.flush()?)
}
