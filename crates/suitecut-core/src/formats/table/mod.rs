//! Tables saved from a spreadsheet: tests against requirements or coverage bins, as pairs or as a grid, and times.

mod cells;
mod grid;
mod headings;
mod list;
mod sheet;

use std::path::Path;

pub(super) use self::cells::{outcome, seconds};
use self::sheet::Sheet;
use super::roster::Roster;
use super::{Format, Probe, Reader, input};
use crate::{Error, Result, text};

pub(super) static FORMAT: Format = Format {
    name: "table",
    recognises,
    reader: Reader::Table,
    parts: None,
    per_test: "Give the table a header row, such as `test,requirement` or `test,seconds`. For a grid, write `test` or \
               `requirement` in its corner, to say what the first column holds.",
};

pub(super) fn is_named_as_table(path: &Path) -> bool {
    ["csv", "tsv"].iter().any(|extension| Probe::of_name(path).extension().eq_ignore_ascii_case(extension))
}

/// Sources and logs have commas too, so a table also needs a name that a spreadsheet would give it.
fn recognises(probe: &Probe<'_>) -> bool {
    let is_text = ["txt", "tab", ""].iter().any(|extension| probe.extension().eq_ignore_ascii_case(extension));
    if !is_text && !is_named_as_table(probe.path) {
        return false;
    }
    let sheet = Sheet::parse(&String::from_utf8_lossy(probe.head));
    sheet.is_ok_and(|sheet| list::is_list(&sheet) || grid::is_grid(&sheet))
}

pub(super) fn read(path: &Path, roster: &mut Roster<'_>) -> Result<()> {
    let sheet = Sheet::parse(&text::decode(&input::bytes(path)?)?)?;
    let notes = if list::is_list(&sheet) && !grid::is_grid(&sheet) {
        list::read(&sheet, roster)?
    } else if sheet.is_headed() && grid::has_marks(&sheet) {
        grid::read(&sheet, roster)?
    } else {
        list::read_unheaded(&sheet, roster)?
    };
    notes.iter().for_each(|note| roster.progress.warn(&format!("{}: {note}", path.display())));
    Ok(())
}

fn unclear(cause: &str) -> Error {
    Error::new(cause).cure(FORMAT.per_test)
}

/// The test that a cell names, which is new if no other input has it.
fn test_named(name: &str, roster: &mut Roster<'_>) -> usize {
    roster.find(name).unwrap_or_else(|| roster.enrol(name))
}
