//! Criteria: the aspects by which two tests are compared.

use std::str::FromStr;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::point::Kind;
use crate::Error;

/// An aspect of what a test runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, derive_more::Display)]
#[display("{}", self.name())]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Criterion {
    /// The functions that it calls.
    Function,
    /// The order of its calls.
    Calls,
    /// The lines that it runs.
    Line,
    /// The branch outcomes that it takes.
    Branch,
    /// The requirements or coverage bins that a table gives it.
    Requirement,
    /// The small faults, made on purpose by `suitecut mutate`, that it is known to detect.
    Mutant,
}

#[doc(hidden)]
impl Criterion {
    pub const ALL: [Self; 6] = [Self::Function, Self::Calls, Self::Line, Self::Branch, Self::Requirement, Self::Mutant];

    pub fn name(self) -> &'static str {
        self.kind().map_or("calls", Kind::name)
    }

    /// The kind of its points. A call sequence is not a set of points.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Function => Some(Kind::Function),
            Self::Calls => None,
            Self::Line => Some(Kind::Line),
            Self::Branch => Some(Kind::Branch),
            Self::Requirement => Some(Kind::Requirement),
            Self::Mutant => Some(Kind::Mutant),
        }
    }

    /// How a user gets this criterion into a store.
    pub(crate) fn how_to_record(self) -> &'static str {
        match self {
            Self::Function => "Record functions with `suitecut collect`, with `gcov -b`, or in function.tsv.",
            Self::Calls => "Build with -finstrument-functions and record calls with `suitecut collect --calls`.",
            Self::Line => "Record lines with `suitecut collect`, with a coverage tool's line output, or in line.tsv.",
            Self::Branch => {
                "Record branches with `suitecut collect` on C, C++ or Python, with `gcov -b -c`, or in branch.tsv."
            }
            Self::Requirement => "Give `suitecut import` a table of tests and requirements.",
            Self::Mutant => "Find the tests that kill mutants with `suitecut mutate`.",
        }
    }
}

impl FromStr for Criterion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().to_lowercase().as_str() {
            "function" | "functions" => Ok(Self::Function),
            "call" | "calls" => Ok(Self::Calls),
            "line" | "lines" => Ok(Self::Line),
            "branch" | "branches" => Ok(Self::Branch),
            "requirement" | "requirements" => Ok(Self::Requirement),
            "mutant" | "mutants" => Ok(Self::Mutant),
            _ => Err(Error::new(format!("`{text}` is not a criterion"))
                .cure("Choose from function, calls, line, branch, requirement and mutant.")),
        }
    }
}

/// A set of criteria, in the order of the funnel. It prints as `--by` takes it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, derive_more::Display)]
#[display("{}", self.iter().format(","))]
pub struct Criteria(u8);

impl Criteria {
    pub fn contains(self, criterion: Criterion) -> bool {
        self.0 & 1 << criterion as u8 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn without(self, criterion: Criterion) -> Self {
        Self(self.0 & !(1 << criterion as u8))
    }

    pub fn iter(self) -> impl Iterator<Item = Criterion> {
        Criterion::ALL.into_iter().filter(move |&criterion| self.contains(criterion))
    }

    pub fn kinds(self) -> impl Iterator<Item = Kind> {
        self.iter().filter_map(Criterion::kind)
    }
}

impl FromIterator<Criterion> for Criteria {
    fn from_iter<I: IntoIterator<Item = Criterion>>(criteria: I) -> Self {
        Self(criteria.into_iter().fold(0, |bits, criterion| bits | 1 << criterion as u8))
    }
}

impl From<Criterion> for Criteria {
    fn from(criterion: Criterion) -> Self {
        Self::from_iter([criterion])
    }
}

impl Serialize for Criteria {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
