//! Tables with a column of tests beside one of requirements, times or outcomes.

use super::cells::{self, Notation};
use super::headings::{Heading, unit_of_heading};
use super::sheet::{Row, Sheet};
use super::{test_named, unclear};
use crate::formats::roster::Roster;
use crate::{Error, Result};

/// Where both cells of a row hold lists, the pairs grow as the square of the text.
const MOST_PAIRS_IN_A_ROW: usize = 10_000;

/// The columns that say something about a test as a whole. A grid can have them too.
#[derive(Default)]
pub(super) struct Results {
    time: Option<(usize, Notation)>,
    outcome: Option<usize>,
}

impl Results {
    pub(super) fn of(sheet: &Sheet) -> Self {
        let time = sheet.column(Heading::Time).map(|column| {
            (column, notation(sheet, sheet.body(), column, unit_of_heading(sheet.header().cell(column))))
        });
        // A status beside a requirement may be the requirement's, such as "approved".
        let holds_outcomes = |&column: &usize| {
            sheet.body().any(|row| cells::outcome(row.cell(column)).is_ok_and(|it| it != crate::Outcome::Unknown))
        };
        Self { time, outcome: sheet.column(Heading::Outcome).filter(holds_outcomes) }
    }

    pub(super) fn add(&self, row: &Row, test: usize, roster: &mut Roster<'_>) -> Result<()> {
        if let Some((column, notation)) = self.time
            && let Some(seconds) = notation.seconds(row.cell(column))?
        {
            roster.add_time(test, seconds);
        }
        if let Some(column) = self.outcome {
            roster.add_result(test, cells::outcome(row.cell(column))?, None);
        }
        Ok(())
    }
}

fn notation<'a>(sheet: &Sheet, rows: impl Iterator<Item = &'a Row> + Clone, column: usize, unit: f64) -> Notation {
    let mut times = rows.map(|row| row.cell(column));
    // Spreadsheets separate by semicolons where the comma marks decimals.
    let by_locale = (sheet.separator == b';' && times.clone().any(|time| time.contains(','))).then_some(',');
    Notation { unit, decimal: times.find_map(cells::decimal_mark).or(by_locale) }
}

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
pub(super) fn read(sheet: &Sheet, roster: &mut Roster<'_>) -> Result<Vec<String>> {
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
    columns.read(sheet.body(), roster)
}

/// Reads two columns without a header, if the names in them show which holds the tests.
pub(super) fn read_unheaded(sheet: &Sheet, roster: &mut Roster<'_>) -> Result<Vec<String>> {
    let (rows, first) = (sheet.rows(), sheet.header());
    let holds =
        |column| roster.find(first.cell(column)).map(|_| Heading::Test).or(Heading::suggested_by(first.cell(column)));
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
    Columns { width: 2, ..columns.ok_or_else(unheaded)? }.read(rows.iter(), roster)
}

impl Columns {
    fn read<'a>(&self, rows: impl Iterator<Item = &'a Row>, roster: &mut Roster<'_>) -> Result<Vec<String>> {
        let (mut above, mut first_continued) = ("", None);
        for row in rows {
            let mut pair = [row.cell(self.test), self.requirement.map_or("", |column| row.cell(column))];
            // A merged cell is saved in its first row only.
            let left = usize::from(self.requirement.is_some_and(|column| column < self.test));
            if pair[left].is_empty() && !pair[1 - left].is_empty() && !above.is_empty() {
                pair[left] = above;
                first_continued.get_or_insert(row.line);
            }
            above = pair[left];
            self.add(row, pair, roster).map_err(|error| error.at_line(row.line))?;
        }
        let note = |line| format!("from line {line} on, an empty cell in the left column repeats the one above it.");
        Ok(first_continued.map(note).into_iter().collect())
    }

    fn add(&self, row: &Row, [tests, requirements]: [&str; 2], roster: &mut Roster<'_>) -> Result<()> {
        let mut names = [cells::ids(tests), cells::ids(requirements)];
        if self.requirement.is_none() || roster.find(tests).is_some() {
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
        let is_hit = self.hits.map_or(Ok(true), |column| super::grid::mark(row.cell(column)))?;
        let requirements: Vec<u32> = requirements.into_iter().map(|name| roster.requirement(name)).collect();
        if tests.len().saturating_mul(requirements.len()) > MOST_PAIRS_IN_A_ROW.max(tests.len() + requirements.len()) {
            return Err(Error::new(format!(
                "the row pairs more than the limit of {MOST_PAIRS_IN_A_ROW} tests and requirements"
            ))
            .cure("Give each test a row of its own."));
        }
        for test in tests {
            let test = test_named(test, roster);
            if self.requirement.is_some() {
                roster.cover(test, requirements.iter().copied().filter(|_| is_hit));
            }
            self.results.add(row, test, roster)?;
        }
        Ok(())
    }
}
