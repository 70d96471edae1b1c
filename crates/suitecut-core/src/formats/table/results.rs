//! The times and outcomes that a table gives its tests.

use super::cells::{self, Notation};
use super::headings::{Heading, unit_of_heading};
use super::sheet::{Row, Sheet};
use crate::Result;
use crate::formats::test_index::TestIndex;

/// The columns that say something about a test as a whole. A grid can have them too.
#[derive(Default)]
pub(super) struct Results {
    pub(super) time: Option<(usize, Notation)>,
    pub(super) outcome: Option<usize>,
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

    pub(super) fn add(&self, row: &Row, test: usize, test_index: &mut TestIndex<'_>) -> Result<()> {
        if let Some((column, notation)) = self.time
            && let Some(seconds) = notation.seconds(row.cell(column))?
        {
            test_index.add_time(test, seconds);
        }
        if let Some(column) = self.outcome {
            test_index.add_result(test, cells::outcome(row.cell(column))?, None);
        }
        Ok(())
    }
}

pub(super) fn notation<'a>(
    sheet: &Sheet,
    rows: impl Iterator<Item = &'a Row> + Clone,
    column: usize,
    unit: f64,
) -> Notation {
    let mut times = rows.map(|row| row.cell(column));
    // Spreadsheets separate by semicolons where the comma marks decimals.
    let by_locale = (sheet.separator == b';' && times.clone().any(|time| time.contains(','))).then_some(',');
    Notation { unit, decimal: times.find_map(cells::decimal_mark).or(by_locale) }
}
