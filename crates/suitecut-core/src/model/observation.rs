//! What every reader and runner emits for one test.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::calls::CallSequence;
use super::doubt::Doubt;
use super::point::PerKind;
use super::point_set::PointSet;
use crate::hashing::{Digest, digest};

/// How many bytes of a test's output are kept as text. The digest covers all of it.
pub(crate) const OUTPUT_CAP: usize = 256 * 1024;

/// How a test ended.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, derive_more::Display,
)]
#[display("{}", self.name())]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// It ran and succeeded.
    Passed,
    /// It ran and reported a failure.
    Failed,
    /// It did not run its checks.
    Skipped,
    /// A signal ended it.
    Crashed,
    /// It was stopped at the time limit.
    Timeout,
    /// The input does not say.
    #[default]
    Unknown,
}

#[doc(hidden)]
impl Outcome {
    pub const ALL: [Self; 6] = [Self::Passed, Self::Failed, Self::Skipped, Self::Crashed, Self::Timeout, Self::Unknown];

    pub fn name(self) -> &'static str {
        ["passed", "failed", "skipped", "crashed", "timeout", "unknown"][self as usize]
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Crashed | Self::Timeout)
    }
}

/// The points of one kind that a test reached.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Hits {
    pub points: PointSet,
    /// One count for each point, in the order of the ids. `None` where the format has no counts.
    pub counts: Option<Vec<u64>>,
}

impl Hits {
    /// Each point with its count, which is 1 where counts are unknown.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u64)> {
        self.points.iter().zip(self.counts.iter().flatten().copied().chain(std::iter::repeat(1)))
    }

    /// A point that both have keeps its count.
    pub(crate) fn union(self, later: &Self) -> Self {
        if later.points.is_subset(&self.points) {
            return self;
        }
        let counted = self.counts.is_some() && later.counts.is_some();
        let counts =
            counted.then(|| later.iter().chain(self.iter()).collect::<BTreeMap<_, _>>().into_values().collect());
        Self { points: self.points | &later.points, counts }
    }
}

/// What one test ran. `None` means that the kind was not measured.
pub type Profile = PerKind<Option<Hits>>;

/// What one run of a test printed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Output {
    /// Of all the bytes.
    pub digest: Digest,
    /// The first [`OUTPUT_CAP`] bytes.
    pub text: String,
    /// Whether `text` holds all the bytes exactly: none cut off, and none that is not UTF-8.
    pub exact: bool,
}

impl Output {
    pub fn new(bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(&bytes[..bytes.len().min(OUTPUT_CAP)]).into_owned();
        Self { digest: digest(bytes), exact: text.as_bytes() == bytes, text }
    }
}

/// Everything known about one test. Parts that are unknown keep their default.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Observation {
    /// The full name, which no other test has: `suite:name` for a test with a suite.
    pub name: String,
    /// Set where the project has several suites.
    pub suite: Option<String>,
    /// The file that defines it, relative to the project root.
    pub file: Option<String>,
    pub outcome: Outcome,
    pub seconds: Option<f64>,
    pub exit_code: Option<i32>,
    /// What defines the test to its runner, such as its command. A change to it marks the test as edited.
    pub command: Option<String>,
    /// What any of its runs reached.
    pub profile: Profile,
    /// The functions, lines and branches of the profile that only some of its runs reached.
    pub noise: PerKind<PointSet>,
    /// The lines and branches of the profile that other tests ran, and whose results this one may use. They can select
    /// it, and do not count as its coverage.
    pub inherited: PerKind<PointSet>,
    pub calls: Option<CallSequence>,
    /// The distinct outputs of its runs: more than one if the output varies, none if it was not recorded.
    pub outputs: Vec<Output>,
    pub doubts: Vec<Doubt>,
}

impl Observation {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}
