//! Tables with a column of tests beside one of requirements, times or outcomes.

use super::cells;
use super::headings::Heading;
use super::results::{Results, notation};
use super::sheet::{Row, Sheet, unclear};
use crate::formats::test_index::TestIndex;
use crate::{Error, Result};

/// Where both cells of a row hold lists, the pairs grow as the square of the text.
const MOST_PAIRS_IN_A_ROW: usize = 10_000;

#[derive(Default)]
struct Columns {
    test: usize,
    requirement: Option<usize>,
    /// Such as `Requirement 2`.
    more_requirements: Vec<usize>,
    hits: Option<usize>,
    results: Results,
    /// Past the last heading.
    width: usize,
}

fn test_column(sheet: &Sheet) -> Option<usize> {
    sheet.column(Heading::Test).or_else(|| sheet.column(Heading::Name))
}

pub(super) fn is_list(sheet: &Sheet) -> bool {
    let values = [Heading::Requirement, Heading::Time, Heading::Outcome];
    test_column(sheet).is_some() && values.into_iter().any(|heading| sheet.column(heading).is_some())
}

/// Returns what the user should know about the reading.
pub(super) fn read(sheet: &Sheet, test_index: &mut TestIndex<'_>) -> Result<Vec<String>> {
    if !sheet.is_headed() {
        return Err(Error::new("the table has a header and no rows").cure("Put each test into a row below the header."));
    }
    let requirement = sheet.column(Heading::Requirement);
    let is_further = |&(column, title): &(usize, &str)| {
        Some(column) != requirement
            && Heading::of(title.trim_end_matches(char::is_numeric)) == Some(Heading::Requirement)
    };
    let columns = Columns {
        test: test_column(sheet).unwrap_or(0),
        requirement,
        more_requirements: sheet.header().filled().filter(is_further).map(|(column, _)| column).collect(),
        hits: sheet.column(Heading::Hits),
        results: Results::of(sheet),
        width: sheet.header().filled().last().map_or(0, |(column, _)| column + 1),
    };
    columns.read(sheet.body(), test_index)
}

/// Reads two columns without a header, if the names in them show which holds the tests.
pub(super) fn read_unheaded(sheet: &Sheet, test_index: &mut TestIndex<'_>) -> Result<Vec<String>> {
    let rows = sheet.rows();
    let first = sheet.header();
    let holds = |column| {
        test_index.find(first.cell(column)).map(|_| Heading::Test).or(Heading::suggested_by(first.cell(column)))
    };
    let is_pair = |row: &Row| row.filled().all(|(column, _)| column < 2);
    let is_time = |row: &Row| row.cell(1).starts_with(|c: char| c.is_ascii_digit()) && row.cell(1).contains(['.', ',']);
    let columns = match (holds(0), holds(1)) {
        _ if !rows.iter().all(is_pair) || first.filled().any(|(_, cell)| Heading::of(cell).is_some()) => None,
        (Some(Heading::Requirement), Some(Heading::Test)) => {
            Some(Columns { test: 1, requirement: Some(0), ..Columns::default() })
        }
        (Some(Heading::Test) | None, Some(Heading::Requirement)) => {
            Some(Columns { requirement: Some(1), ..Columns::default() })
        }
        (Some(Heading::Test), None) if rows.iter().any(is_time) => {
            let time = Some((1, notation(sheet, rows.iter(), 1, 1.0)));
            Some(Columns { results: Results { time, outcome: None }, ..Columns::default() })
        }
        _ => None,
    };
    let unheaded =
        || unclear("no header says which column holds the tests, and what the others hold").at_line(first.line);
    Columns { width: 2, ..columns.ok_or_else(unheaded)? }.read(rows.iter(), test_index)
}

impl Columns {
    fn read<'a>(&self, rows: impl Iterator<Item = &'a Row>, test_index: &mut TestIndex<'_>) -> Result<Vec<String>> {
        let mut above = "";
        let mut first_continued = None;
        for row in rows {
            let mut pair = [row.cell(self.test), self.requirement.map_or("", |column| row.cell(column))];
            // A merged cell is saved in its first row only.
            let left = usize::from(self.requirement.is_some_and(|column| column < self.test));
            if pair[left].is_empty() && !pair[1 - left].is_empty() && !above.is_empty() {
                pair[left] = above;
                first_continued.get_or_insert(row.line);
            }
            above = pair[left];
            self.add(row, pair, test_index).map_err(|error| error.at_line(row.line))?;
        }
        let note = |line| format!("from line {line} on, an empty cell in the left column repeats the one above it.");
        Ok(first_continued.map(note).into_iter().collect())
    }

    fn add(&self, row: &Row, [tests, requirements]: [&str; 2], test_index: &mut TestIndex<'_>) -> Result<()> {
        let mut names = [cells::ids(tests), cells::ids(requirements)];
        if self.requirement.is_none() || test_index.find(tests).is_some() {
            names[0] = Vec::from_iter(Some(tests).filter(|name| !name.is_empty()));
        }
        for (_, cell) in row.filled().filter(|&(column, _)| column >= self.width) {
            // A list that was typed without quotes runs on into further cells.
            let last = [Some(self.test), self.requirement].iter().position(|&column| column == Some(self.width - 1));
            let side = last.filter(|_| self.requirement.is_some()).ok_or_else(|| {
                Error::new(format!("`{cell:.80}` stands in a column that has no heading"))
                    .cure("Put quotes round a cell that holds the separator, such as a time with a decimal comma.")
            })?;
            names[side].extend(cells::ids(cell));
        }
        names[1].extend(self.more_requirements.iter().flat_map(|&column| cells::ids(row.cell(column))));
        let [tests, requirements] = names;
        let is_hit = self.hits.map_or(Ok(true), |column| cells::required_mark(row.cell(column)))?;
        let requirements: Vec<u32> = requirements.into_iter().map(|name| test_index.requirement(name)).collect();
        if tests.len().saturating_mul(requirements.len()) > MOST_PAIRS_IN_A_ROW.max(tests.len() + requirements.len()) {
            return Err(Error::new(format!(
                "the row pairs more than the limit of {MOST_PAIRS_IN_A_ROW} tests and requirements"
            ))
            .cure("Give each test a row of its own."));
        }
        for test in tests {
            let test = test_index.find_or_add(test);
            if self.requirement.is_some() {
                test_index.cover(test, requirements.iter().copied().filter(|_| is_hit));
            }
            self.results.add(row, test, test_index)?;
        }
        Ok(())
    }
}
