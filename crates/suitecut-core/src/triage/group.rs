//! What a triage finds.

use serde::Serialize;

#[derive(Debug, Default)]
pub struct Triage {
    /// Largest first.
    pub groups: Vec<Group>,
    /// The failures that pass now, after an edit since the run.
    pub mended: Vec<String>,
    /// How many hunks the change has.
    pub hunks: usize,
    /// How often the runner was started.
    pub runs: usize,
    /// The time ran out, or the user has asked to stop.
    pub is_stopped: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GroupKind {
    Change,
    Order,
    Flaky,
    Before,
}

/// What is known of the tests of a group.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// They pass when the confirmed suspects are taken back.
    TakenBack,
    /// They pass when the confirmed suspects are taken back along with the causes of other groups.
    TakenBackWithOthers,
    /// They fail with as much of the change taken back as they allow.
    FailsWithoutChange,
    /// Nothing has changed that could be taken back.
    NoChange,
    /// No run has decided it.
    Guess,
    /// The report names them, and the project has no such tests.
    NoSuchTest,
    FailsAfterOthers,
    PassesAndFails,
    FailedWhenMeasured,
}

impl Basis {
    pub fn is_confirmed(self) -> bool {
        matches!(self, Self::TakenBack | Self::TakenBackWithOthers)
    }

    pub fn kind(self) -> GroupKind {
        match self {
            Self::FailsAfterOthers => GroupKind::Order,
            Self::PassesAndFails => GroupKind::Flaky,
            Self::FailedWhenMeasured => GroupKind::Before,
            _ => GroupKind::Change,
        }
    }
}

/// Tests that fail from one cause.
#[derive(Debug)]
pub struct Group {
    pub basis: Basis,
    /// Sorted.
    pub tests: Vec<String>,
    /// The one to read.
    pub example: String,
    /// What the example printed, without secrets.
    pub message: String,
    /// Likeliest first.
    pub suspects: Vec<Suspect>,
    /// The earlier tests that make them fail.
    pub after: Vec<String>,
}

/// A hunk or a line. Its numbers count in the file as it is now, from 1.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Suspect {
    pub file: String,
    pub line: u32,
    pub end_line: u32,
    pub confirmed: bool,
    /// The lines of a diff, each after `-`, `+` or a space. None for a file that git ignores.
    pub code: Vec<String>,
    /// For a line: its place among all lines, where those that tie share the middle one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repair: Option<Repair>,
}

/// A mutant that makes failing tests pass.
#[derive(Debug, Clone, Serialize)]
pub struct Repair {
    pub change: String,
    pub mends: usize,
    /// How many of the failing tests were tried.
    pub of: usize,
}
