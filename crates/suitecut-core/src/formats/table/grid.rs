//! Tables with tests along one edge, requirements along the other, and a mark where a test covers a requirement.

use super::cells;
use super::headings::Heading;
use super::results::Results;
use super::sheet::{Sheet, unclear};
use crate::formats::test_index::TestIndex;
use crate::{Error, Result};

/// The column that names the rows.
fn edge(sheet: &Sheet) -> usize {
    let first_filled = || sheet.body().filter_map(|row| Some(row.filled().next()?.0)).min().unwrap_or(0);
    let keys = [Heading::Test, Heading::Requirement].into_iter().filter_map(|heading| sheet.column(heading));
    keys.min().or_else(|| sheet.column(Heading::Name)).unwrap_or_else(first_filled)
}

/// The index and the heading of each.
type Columns<'a> = Vec<(usize, &'a str)>;

/// The columns that stand for a test or a requirement, and those with other text.
fn columns(sheet: &Sheet) -> (Columns<'_>, Columns<'_>) {
    let mut has_mark = hashbrown::HashSet::new();
    let mut has_text = hashbrown::HashSet::new();
    for (column, cell) in sheet.body().flat_map(|row| row.filled()) {
        if cells::mark(cell).is_some() { &mut has_mark } else { &mut has_text }.insert(column);
    }
    let edge = edge(sheet);
    let named = sheet.header().filled().filter(|&(column, name)| column > edge && Heading::of(name).is_none());
    named.partition(|(column, _)| has_mark.contains(column) || !has_text.contains(column))
}

pub(super) fn has_marks(sheet: &Sheet) -> bool {
    let is_marked = |&(column, _): &(usize, &str)| sheet.body().any(|row| cells::mark(row.cell(column)) == Some(true));
    let (columns, _) = columns(sheet);
    // A lone column of numbers under an unknown heading may be times.
    (columns.len() > 1 || columns.iter().any(|(_, name)| Heading::suggested_by(name).is_some()))
        && columns.iter().any(is_marked)
}

/// Whether the sheet is a grid on its own evidence, and not a list with further columns.
pub(super) fn is_grid(sheet: &Sheet) -> bool {
    let has = |heading| sheet.column(heading).is_some();
    let is_measure = |cell: &str| cell.contains(['.', ',']) && cell.len() > 1;
    let measures = || columns(sheet).0.iter().any(|&(column, _)| sheet.body().any(|row| is_measure(row.cell(column))));
    !(has(Heading::Test) && has(Heading::Requirement))
        && rows_hold(sheet, |_| false).is_some()
        && has_marks(sheet)
        && !(has(Heading::Time) && measures())
}

/// Whether the rows are tests or requirements: by the tests of other inputs, the corner, or the look of the names.
fn rows_hold(sheet: &Sheet, is_test: impl Fn(&str) -> bool) -> Option<Heading> {
    let edge = edge(sheet);
    let down = || sheet.body().map(move |row| row.cell(edge));
    let across = || sheet.header().filled().filter(move |&(column, _)| column > edge).map(|(_, name)| name);
    let side = |for_tests: usize, for_requirements: usize| match for_tests.cmp(&for_requirements) {
        std::cmp::Ordering::Greater => Some(Heading::Test),
        std::cmp::Ordering::Less => Some(Heading::Requirement),
        std::cmp::Ordering::Equal => None,
    };
    let like = |names: &mut dyn Iterator<Item = &str>, heading| {
        names.filter(|name| Heading::suggested_by(name) == Some(heading)).count()
    };
    side(down().filter(|name| is_test(name)).count(), across().filter(|name| is_test(name)).count())
        .or(Heading::of(sheet.header().cell(edge))
            .filter(|corner| matches!(corner, Heading::Test | Heading::Requirement)))
        .or_else(|| {
            side(
                like(&mut down(), Heading::Test) + like(&mut across(), Heading::Requirement),
                like(&mut down(), Heading::Requirement) + like(&mut across(), Heading::Test),
            )
        })
}

/// Returns what the user should know about the reading.
pub(super) fn read(sheet: &Sheet, test_index: &mut TestIndex<'_>) -> Result<Vec<String>> {
    let undecided =
        || unclear("nothing shows whether the rows or the columns are the tests").at_line(sheet.header().line);
    let rows_are_tests =
        rows_hold(sheet, |name| test_index.find(name).is_some()).ok_or_else(undecided)? == Heading::Test;
    let edge = edge(sheet);
    let (columns, others) = columns(sheet);
    let results = Results::of(sheet);
    let enter = |name: &str, is_test: bool, test_index: &mut TestIndex<'_>| match is_test {
        true => {
            let test = test_index.find_or_add(name);
            test_index.cover(test, []);
            test
        }
        false => test_index.requirement(name) as usize,
    };
    let across: hashbrown::HashMap<usize, usize> =
        columns.iter().map(|&(column, name)| (column, enter(name, !rows_are_tests, test_index))).collect();
    for row in sheet.body() {
        let mut add_row = || {
            let mut marked = Vec::new();
            for (column, cell) in row.filled().filter(|&(column, _)| column > edge) {
                match across.get(&column) {
                    Some(&entry) => marked.extend(cells::required_mark(cell)?.then_some(entry)),
                    None if sheet.header().cell(column).is_empty() && cells::mark(cell) == Some(true) => {
                        return Err(Error::new(format!("column {} has a mark but no name", column + 1))
                            .cure("Name it in the header."));
                    }
                    None => {}
                }
            }
            match row.cell(edge) {
                "" if marked.is_empty() => Ok(()),
                "" => Err(Error::new("this row has marks but no name").cure("Name it, or call a row of sums `total`.")),
                name if rows_are_tests => {
                    let test = enter(name, true, test_index);
                    test_index.cover(test, marked.into_iter().map(|requirement| requirement as u32));
                    results.add(row, test, test_index)
                }
                name => {
                    let requirement = test_index.requirement(name);
                    marked.into_iter().for_each(|test| test_index.cover(test, [requirement]));
                    Ok(())
                }
            }
        };
        add_row().map_err(|error| error.at_line(row.line))?;
    }
    Ok(others
        .iter()
        .map(|(_, name)| format!("the column `{name}` holds text and no marks, so it is left out."))
        .collect())
}
