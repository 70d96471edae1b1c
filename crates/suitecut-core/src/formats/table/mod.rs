//! Tables saved from a spreadsheet: tests against requirements or coverage bins, as pairs or as a grid, and times.

mod cells;
mod grid;
mod headings;
mod list;
mod results;
mod sheet;

use std::path::Path;

pub(super) use self::cells::{outcome, seconds};
use self::sheet::Sheet;
use super::file_head::FileHead;
use super::format::{Format, Reader};
use super::input;
use super::test_index::TestIndex;
use crate::{Result, text};

pub(super) static FORMAT: Format =
    Format { name: "table", recognises, reader: Reader::Table, parts: None, per_test: sheet::ADD_A_HEADER };

pub(super) fn is_named_as_table(path: &Path) -> bool {
    ["csv", "tsv"].iter().any(|extension| FileHead::of_name(path).extension().eq_ignore_ascii_case(extension))
}

/// Sources and logs have commas too, so a table also needs a name that a spreadsheet would give it.
fn recognises(file: &FileHead<'_>) -> bool {
    let is_text = ["txt", "tab", ""].iter().any(|extension| file.extension().eq_ignore_ascii_case(extension));
    if !is_text && !is_named_as_table(file.path) {
        return false;
    }
    let sheet = Sheet::parse(&String::from_utf8_lossy(file.head));
    sheet.is_ok_and(|sheet| list::is_list(&sheet) || grid::is_grid(&sheet))
}

pub(super) fn read(path: &Path, test_index: &mut TestIndex<'_>) -> Result<()> {
    let sheet = Sheet::parse(&text::decode(&input::bytes_up_to(path, text::LARGEST_TEXT)?)?)?;
    let notes = if list::is_list(&sheet) && !grid::is_grid(&sheet) {
        list::read(&sheet, test_index)?
    } else if sheet.is_headed() && grid::has_marks(&sheet) {
        grid::read(&sheet, test_index)?
    } else {
        list::read_unheaded(&sheet, test_index)?
    };
    notes.iter().for_each(|note| test_index.progress.warn(&format!("{}: {note}", path.display())));
    Ok(())
}
