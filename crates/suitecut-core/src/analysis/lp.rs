//! The problem that `minimize` solves by default, in the CPLEX LP format that other solvers read.

use std::io::{self, Write};

use super::faults::Faults;
use super::goal::{Cost, Goal};
use super::set_cover::SetCover;
use crate::Result;
use crate::matrix::{Lists, Matrix};
use crate::store::TestId;

/// Some readers limit the length of a line.
const TERMS_PER_LINE: usize = 8;

/// Writes a binary variable for each test that a cover may use, and a constraint for each column. The optimum is the
/// cost that `minimize` reports.
pub fn write(matrix: &Matrix, out: &mut dyn Write) -> Result<()> {
    let unit = Cost::natural(matrix);
    let set_cover = SetCover::new(matrix, unit, &Goal::default(), &Faults::default(), &[]);
    let tests = [&set_cover.candidates[..], &set_cover.required].concat();
    let variable = |test: &TestId| format!("x{test}");

    let measure = if unit == Cost::Time { "seconds" } else { "tests" };
    writeln!(out, "\\ The fewest {measure} that keep the coverage by {}.", matrix.criteria())?;
    writeln!(out, "\\ Of tests that cover the same, only the cheapest is listed. Tests not judged must stay.")?;
    for test in &tests {
        writeln!(out, "\\ {} = {:?}", variable(test), matrix.name(*test))?;
    }
    write!(out, "Minimize\n cost: ")?;
    let term = |test: &TestId| format!("{} {}", unit.value(unit.total(matrix, &[*test])), variable(test));
    write_joined(out, tests.iter().map(term), " + ")?;

    writeln!(out, "\nSubject To")?;
    let entries = set_cover.sets.iter().zip(&set_cover.candidates);
    let entries = entries.flat_map(|(set, &test)| set.iter().map(move |&column| (column as usize, test)));
    for (column, holders) in Lists::grouped(matrix.columns().len(), entries).iter().enumerate() {
        write!(out, " p{column}: ")?;
        write_joined(out, holders.iter().map(variable), " + ")?;
        writeln!(out, " >= 1")?;
    }
    for test in &set_cover.required {
        writeln!(out, " keep{test}: {} = 1", variable(test))?;
    }
    write!(out, "Binary\n ")?;
    write_joined(out, tests.iter().map(variable), " ")?;
    Ok(writeln!(out, "\nEnd")?)
}

fn write_joined(out: &mut dyn Write, terms: impl Iterator<Item = String>, separator: &str) -> io::Result<()> {
    terms.enumerate().try_for_each(|(index, term)| match index {
        0 => write!(out, "{term}"),
        _ if index % TERMS_PER_LINE == 0 => write!(out, "\n {separator}{term}"),
        _ => write!(out, "{separator}{term}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Criterion;
    use crate::store::fixture;

    #[test]
    fn twins_are_merged_and_a_test_without_coverage_is_fixed() {
        let store = fixture::of_lines(&[vec![1, 2], vec![1], vec![1], vec![]]);
        let mut text = Vec::new();
        write(&Matrix::load(&store, Criterion::Line.into()).unwrap(), &mut text).unwrap();
        let text = String::from_utf8(text).unwrap();
        let model = "\\ x3 = \"t003\"\nMinimize\n cost: 1 x0 + 1 x1 + 1 x3\nSubject To\n p0: x0 + x1 >= 1\n \
                     p1: x0 >= 1\n keep3: x3 = 1\nBinary\n x0 x1 x3\nEnd\n";
        assert!(text.ends_with(model), "{text}");
    }
}
