//! Mutants: small faults made on purpose, and what became of each.

use serde::{Deserialize, Serialize};

use super::point::{FileId, Point};

/// One replacement in a source file. Lines count from 1. Columns count bytes from 1, and the end is exclusive.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Mutant {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
    /// The kind of fault, such as `relational`.
    pub operator: String,
    pub original: String,
    pub replacement: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MutantStatus {
    Killed,
    /// Every test that could have noticed it was tried.
    Survived,
    /// No test runs its code.
    NotCovered,
    /// It does not compile.
    Invalid,
    /// It was not tried to the end.
    #[default]
    Undecided,
}

/// What was found out about a mutant, apart from the tests that kill it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MutantVerdict {
    pub status: MutantStatus,
    /// Whether a change in a test's output counted as a kill.
    pub by_output: bool,
}

/// What a point's name holds, as JSON. The file and the lines are the point's own, so they move with the code.
#[derive(Serialize, Deserialize)]
struct Details {
    column: u32,
    end_column: u32,
    more_lines: u32,
    operator: String,
    original: String,
    replacement: String,
    #[serde(flatten)]
    verdict: MutantVerdict,
}

impl Mutant {
    pub fn to_point(&self, file: FileId, verdict: MutantVerdict) -> Point {
        let details = Details {
            column: self.column,
            end_column: self.end_column,
            more_lines: self.end_line - self.line,
            operator: self.operator.clone(),
            original: self.original.clone(),
            replacement: self.replacement.clone(),
            verdict,
        };
        let name = serde_json::to_string(&details).expect("texts and numbers are JSON").into();
        Point { file: Some(file), line: self.line, end_line: self.end_line, name, ..Point::default() }
    }

    /// `None` for a point that `mutate` did not write, such as an id in a matrix.
    pub fn from_point(path: &str, point: &Point) -> Option<(Self, MutantVerdict)> {
        let details: Details = serde_json::from_str(&point.name).ok()?;
        let mutant = Self {
            file: path.to_owned(),
            line: point.line,
            column: details.column,
            end_line: point.line.saturating_add(details.more_lines),
            end_column: details.end_column,
            operator: details.operator,
            original: details.original,
            replacement: details.replacement,
        };
        Some((mutant, details.verdict))
    }

    /// The change on one line, such as `a < b -> a <= b`.
    pub fn change(&self) -> String {
        let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        format!("{} -> {}", one_line(&self.original), one_line(&self.replacement))
    }
}
