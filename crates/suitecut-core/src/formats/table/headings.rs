//! What a column's heading says that it holds.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Heading {
    Test,
    Requirement,
    Time,
    Outcome,
    /// How often the test hit the bin of its row, or whether it did.
    Hits,
    Total,
    /// A name or an id, which is a test's unless another column holds the tests.
    Name,
    /// A description, an owner or the like.
    Remark,
}

const TEST: &str = "(test ?cases?|tests?|tcs?|cases?|scenarios?)";
const REQUIREMENT: &str =
    "(requirements?|reqs?|(cover(age)? ?)?(bins?|points?|items?|goals?)|features?|(user )?stor(y|ies)|specs?)";
const UNIT: &str = "(s|secs?|seconds?|ms|msecs?|millis|milliseconds?|mins?|minutes?|h|hrs?|hours?)";

/// Lower-case words with one space between them.
fn words(cell: &str) -> String {
    let words: Vec<&str> = cell.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join(" ").to_lowercase()
}

impl Heading {
    pub(super) fn of(cell: &str) -> Option<Self> {
        use Heading::{Hits, Name, Outcome, Remark, Requirement, Test, Time, Total};
        static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
            let key = "( ?(name|id|no|number|key|ref)( ?s)?| s)?";
            let patterns = [
                format!("{TEST}{key}( (vs )?{REQUIREMENT})?|(covered|verified|tested) by"),
                format!("(covered )?{REQUIREMENT}{key}( covered| (vs )?{TEST})?|covers|verifies"),
                format!(
                    "((test|run|wall|exec|execution|total|avg|mean) ?)?(time|duration|elapsed)( ?(in )?{UNIT})?|seconds|secs|ms|milliseconds|minutes"
                ),
                "(test ?)?(outcome|result|status|verdict)".into(),
                "hits?|hit ?count|count|covered".into(),
                "(grand )?totals?|sum".into(),
                "name|id".into(),
                format!(
                    "(({TEST}|{REQUIREMENT}) )?(description|title|summary|text)|owner|author|notes?|comments?|remarks?|priority|date"
                ),
            ];
            RegexSet::new(patterns.map(|pattern| format!("^({pattern})$"))).expect("the patterns are valid")
        });
        let index = (cell.len() < 60).then(|| PATTERNS.matches(&words(cell)))?.into_iter().next()?;
        Some([Test, Requirement, Time, Outcome, Hits, Total, Name, Remark][index])
    }

    /// Whether such a column can name the rows.
    pub(super) fn is_key(self) -> bool {
        matches!(self, Self::Test | Self::Requirement | Self::Name)
    }

    /// What names such as `TC-12` or `REQ_3` are evidently of.
    pub(super) fn suggested_by(name: &str) -> Option<Self> {
        static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i-u)^(?:(test|tc?[-_ ]?\d)|req|s[rw]s?[-_ ]?\d|n?f?r[-_ ]?\d|bin|c[gp]_)")
                .expect("the pattern is valid")
        });
        PREFIX.captures(name).map(|found| if found.get(1).is_some() { Self::Test } else { Self::Requirement })
    }
}

/// The seconds in a unit of time.
pub(super) fn unit(word: &str) -> Option<f64> {
    Some(match word {
        "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "ms" | "msec" | "msecs" | "millis" | "millisecond" | "milliseconds" => 0.001,
        "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
        _ => return None,
    })
}

/// The seconds in the unit that a heading such as `Time (ms)` or `durationMs` ends in.
pub(super) fn unit_of_heading(cell: &str) -> f64 {
    let words = words(cell);
    let last = ["time", "duration", "elapsed", " "]
        .iter()
        .fold(&*words, |rest, word| rest.rsplit(word).next().unwrap_or(rest));
    unit(last).unwrap_or(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_are_known_in_any_spelling() {
        for (cell, heading) in [
            ("Test Case ID", Some(Heading::Test)),
            ("testName", Some(Heading::Test)),
            ("Test \\ Requirement", Some(Heading::Test)),
            ("REQUIREMENT(S)", Some(Heading::Requirement)),
            ("coverage_bin", Some(Heading::Requirement)),
            ("Run time [ms]", Some(Heading::Time)),
            ("Test description", Some(Heading::Remark)),
            ("test_1", None),
            ("REQ-1", None),
        ] {
            assert_eq!(Heading::of(cell), heading, "{cell}");
        }
        assert_eq!(["Time (ms)", "durationMin", "time", "seconds"].map(unit_of_heading), [0.001, 60.0, 1.0, 1.0]);
    }
}
