//! The values that people put into cells: times, outcomes, marks and lists of ids.

use lazy_regex::{Lazy, lazy_regex};
use regex::Regex;

use super::headings::unit;
use crate::model::Outcome;
use crate::{Error, Result};

fn is_blank(cell: &str) -> bool {
    ["", "-", "–", "—", "n/a", "na", "#n/a", "none", "null"].iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}

/// How a column writes its times.
#[derive(Clone, Copy)]
pub(super) struct Notation {
    /// The seconds in a number that has no unit of its own.
    pub(super) unit: f64,
    /// The decimal mark, where anything shows it.
    pub(super) decimal: Option<char>,
}

/// The decimal mark of a number that can be read in only one way. `1,234` cannot.
pub(super) fn decimal_mark(number: &str) -> Option<char> {
    let number = number.trim_end_matches(|c: char| !c.is_ascii_digit());
    let (whole, fraction) = number.rsplit_once(['.', ','])?;
    let (mark, other) = if number[whole.len()..].starts_with('.') { ('.', ',') } else { (',', '.') };
    let may_group = fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    if whole.contains(mark) { Some(other) } else { (!may_group).then_some(mark) }
}

impl Notation {
    /// Reads `1.5`, `1,5`, `1 500,5`, `90 ms`, `1m 30s`, `1:30` and `0:01:30`.
    pub(super) fn seconds(self, cell: &str) -> Result<Option<f64>> {
        static AMOUNT: Lazy<Regex> = lazy_regex!(r"^([0-9.,]+(?:e[-+]?[0-9]+)?)([a-z]*)");
        let plain = cell.to_lowercase().replace(|c: char| c.is_whitespace() || c == '\'' || c == '’', "");
        if is_blank(&plain) {
            return Ok(None);
        }
        let invalid = || {
            Error::new(format!("`{cell:.80}` is not a time"))
                .cure("Write seconds, such as 1.5, or leave the cell empty.")
        };
        let mut total = 0.0;
        if plain.contains(':') {
            for part in plain.splitn(3, ':') {
                total = total * 60.0 + part.replace(',', ".").parse::<f64>().map_err(|_| invalid())?;
            }
        } else {
            let mut rest = plain.as_str();
            while !rest.is_empty() {
                let (amount, [number, word]) = AMOUNT.captures(rest).ok_or_else(invalid)?.extract();
                let unit = if word.is_empty() { Some(self.unit) } else { unit(word) };
                total += self.number(number)?.zip(unit).map(|(number, unit)| number * unit).ok_or_else(invalid)?;
                rest = &rest[amount.len()..];
            }
        }
        if total.is_finite() && !plain.starts_with('-') { Ok(Some(total)) } else { Err(invalid()) }
    }

    fn number(self, number: &str) -> Result<Option<f64>> {
        Ok(match decimal_mark(number).or(self.decimal) {
            Some(',') => number.replace('.', "").replace(',', ".").parse().ok(),
            None if number.contains(',') => {
                return Err(Error::new(format!("the comma in `{number}` may mark decimals or thousands"))
                    .cure("Write the times with a decimal point and no thousands separator."));
            }
            _ => number.replace(',', "").parse().ok(),
        })
    }
}

/// A time on its own, in seconds unless it says otherwise.
pub(crate) fn seconds(cell: &str) -> Result<Option<f64>> {
    match cell.parse::<f64>() {
        Ok(seconds) if seconds.is_finite() && seconds >= 0.0 => Ok(Some(seconds)),
        _ => Notation { unit: 1.0, decimal: None }.seconds(cell),
    }
}

pub(crate) fn outcome(cell: &str) -> Result<Outcome> {
    Ok(match cell.to_lowercase().replace([' ', '_'], "").as_str() {
        "passed" | "pass" | "ok" | "success" => Outcome::Passed,
        "failed" | "fail" | "failure" | "error" | "nok" => Outcome::Failed,
        "skipped" | "skip" | "notrun" | "blocked" | "disabled" | "ignored" | "n/a" | "na" => Outcome::Skipped,
        "crashed" | "crash" => Outcome::Crashed,
        "timeout" | "timedout" => Outcome::Timeout,
        word if word == "unknown" || is_blank(word) => Outcome::Unknown,
        _ => {
            return Err(Error::new(format!("`{cell:.80}` is not an outcome"))
                .cure("Write passed, failed, skipped, crashed or timeout, or leave the cell empty."));
        }
    })
}

/// Whether a cell says yes or no, if it says either.
pub(super) fn mark(cell: &str) -> Option<bool> {
    match cell.to_lowercase().trim_end_matches('\u{fe0f}') {
        "x" | "×" | "y" | "yes" | "true" | "covered" | "hit" | "*" | "+" | "✓" | "✔" | "✅" | "☑" | "√" | "●" | "•" => {
            Some(true)
        }
        "n" | "no" | "false" | "." | "☐" => Some(false),
        word if is_blank(word) => Some(false),
        word => word.replace(',', "").parse().ok().filter(|count: &f64| *count >= 0.0).map(|count| count > 0.0),
    }
}

/// The ids in `R1, R2; R3`. A cell with prose, or with commas inside brackets, is one name.
pub(super) fn ids(cell: &str) -> Vec<&str> {
    let parts: Vec<&str> = cell.split([',', ';', '\n']).map(str::trim).filter(|part| !is_blank(part)).collect();
    let is_balanced =
        |part: &str| part.matches(['(', '[', '{', '<']).count() == part.matches([')', ']', '}', '>']).count();
    let is_id = |part: &&str| !part.contains(char::is_whitespace) && is_balanced(part);
    if parts.iter().all(is_id) { parts } else { vec![cell] }
}

/// Like [`mark`], for a cell that must say either.
pub(super) fn required_mark(cell: &str) -> Result<bool> {
    mark(cell).ok_or_else(|| {
        Error::new(format!("`{cell:.80}` is not a mark"))
            .cure("Write x, 1 or yes where a test covers a requirement, and 0, no or nothing elsewhere.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_people_write_them() {
        for cell in
            ["1500.5", "1500,5", "1,500.5", "1.500,5", "1 500,50", "25:00.5", "0:25:00,5", "25m 0.5s", "1500500 ms"]
        {
            assert_eq!(seconds(cell).unwrap(), Some(1500.5), "{cell}");
        }
        assert_eq!(seconds("N/A").unwrap(), None);
        for cell in ["1,500", "-1", "soon", "inf", "3 days"] {
            assert!(seconds(cell).is_err(), "{cell}");
        }
    }

    #[test]
    fn only_lists_of_ids_are_split() {
        assert_eq!(ids("R1, R2;R3"), ["R1", "R2", "R3"]);
        assert_eq!(ids("cross[a,b]"), ["cross[a,b]"]);
        assert_eq!(ids("Log in, then out"), ["Log in, then out"]);
    }
}
