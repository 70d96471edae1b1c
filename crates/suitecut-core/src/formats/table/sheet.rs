//! Splits a saved sheet into cells, and finds its header below any titles.

use super::headings::Heading;
use crate::formats::input;
use crate::{Error, Result};

const SEPARATORS: [u8; 4] = *b"|,;\t";
/// How many rows are looked at to choose the separator and the header.
const SAMPLED_ROWS: usize = 30;

pub(super) const ADD_A_HEADER: &str = "Give the table a header row, such as `test,requirement` or `test,seconds`. For a grid, write `test` or \
    `requirement` in its corner, to say what the first column holds.";

/// The error for a sheet that does not say what its cells mean.
pub(super) fn unclear(cause: &str) -> Error {
    Error::new(cause).cure(ADD_A_HEADER)
}

pub(super) struct Row {
    pub(super) line: u64,
    cells: csv::StringRecord,
}

impl Row {
    /// Without padding, and empty past the row's end.
    pub(super) fn cell(&self, column: usize) -> &str {
        let cell = self.cells.get(column).unwrap_or_default().trim();
        // Both forms keep a spreadsheet from taking a name for a number or a formula.
        let guarded = cell.strip_prefix('\'').filter(|text| text.starts_with(['=', '+', '-', '@']));
        guarded.or_else(|| cell.strip_prefix("=\"")?.strip_suffix('"')).unwrap_or(cell)
    }

    /// The cells that are not empty, with their columns.
    pub(super) fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        (0..self.cells.len()).map(|column| (column, self.cell(column))).filter(|(_, cell)| !cell.is_empty())
    }

    fn known_headings(&self) -> usize {
        self.filled().filter(|(_, cell)| Heading::of(cell).is_some()).count()
    }
}

pub(super) struct Sheet {
    /// From the header on, if there is one. None is empty.
    rows: Vec<Row>,
    pub(super) separator: u8,
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Result<Row>> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // The reader's own line count stops short of blank lines, and of the LF in CRLF.
    let mut counted = 0;
    let mut line = 1;
    let rows = reader.into_records().map(move |cells| {
        let cells = cells.map_err(Error::wrap)?;
        let start = cells.position().map_or(0, |position| position.byte() as usize).max(counted);
        let start = start + text[start..].bytes().take_while(|byte| b"\r\n".contains(byte)).count();
        let passed = &text[counted..start];
        line += (passed.matches(['\r', '\n']).count() - passed.matches("\r\n").count()) as u64;
        counted = start;
        Ok(Row { line, cells })
    });
    let is_remark = |first: &str| ["# ", "sep=", "```"].iter().any(|start| first.starts_with(start));
    rows.filter(move |row| row.as_ref().map_or(true, |row| row.filled().next().is_some_and(|(_, it)| !is_remark(it))))
}

/// The index of the header: the first row with the most known headings, or else the first of the widest rows.
fn header(sample: &[Row]) -> usize {
    let width = |row: &Row| row.filled().last().map_or(0, |(column, _)| column + 1);
    let widest = sample.iter().map(width).max().unwrap_or(0);
    let is_full = |row: &Row| row.filled().count() > 1 && 2 * row.filled().count() >= widest;
    let is_headed =
        |row: &Row| is_full(row) && row.filled().any(|(_, cell)| Heading::of(cell).is_some_and(Heading::is_key));
    let first = |wanted: &dyn Fn(&Row) -> bool| sample.iter().position(wanted);
    first(&|row| is_headed(row) && row.known_headings() > 1)
        .or_else(|| first(&|row| is_headed(row) && row.filled().count() + 1 >= widest))
        .or_else(|| first(&is_full))
        .unwrap_or(0)
}

impl Sheet {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let fitness = |separator: &u8| {
            let sample: Vec<Row> = rows(text, *separator).take(SAMPLED_ROWS).flatten().collect();
            let rows = &sample[header(&sample)..];
            let Some(header) = rows.first().filter(|header| header.cells.len() > 1) else { return (false, 0, 0) };
            (true, header.known_headings(), rows.iter().filter(|row| row.cells.len() == header.cells.len()).count())
        };
        let separator = SEPARATORS.into_iter().max_by_key(fitness).unwrap_or(b',');
        let mut rows = rows(text, separator).collect::<Result<Vec<_>>>()?;
        rows.drain(..header(&rows[..rows.len().min(SAMPLED_ROWS)]));
        // An open quote takes in all the rows below it, which would lose their tests without a sign.
        let swallows = |row: &&Row| row.cells.iter().next_back().is_some_and(|cell| cell.ends_with(['\r', '\n']));
        match rows.last() {
            None => Err(input::cut_short("it is empty")),
            Some(last) if swallows(&last) && text.matches('"').count() % 2 == 1 => {
                Err(Error::new("a quote opens here and never closes").at_line(last.line).cure("Close or remove it."))
            }
            Some(_) => Ok(Self { rows, separator }),
        }
    }

    pub(super) fn header(&self) -> &Row {
        &self.rows[0]
    }

    pub(super) fn is_headed(&self) -> bool {
        self.rows.len() > 1
    }

    /// Every row, for a sheet without a header.
    pub(super) fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The rows below the header, without its repeats and without sums.
    pub(super) fn body(&self) -> impl Iterator<Item = &Row> + Clone {
        let is_sum = |row: &Row| row.filled().next().and_then(|(_, cell)| Heading::of(cell)) == Some(Heading::Total);
        self.rows[1..].iter().filter(move |row| !is_sum(row) && !row.filled().eq(self.header().filled()))
    }

    /// The first column with this heading.
    pub(super) fn column(&self, heading: Heading) -> Option<usize> {
        self.header().filled().find(|(_, cell)| Heading::of(cell) == Some(heading)).map(|(column, _)| column)
    }
}
