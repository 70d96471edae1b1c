//! JUnit XML, which nearly every runner can write: the outcome and time of each test.

use std::path::Path;

use super::format::{Format, Reader};
use super::test_index::TestIndex;
use super::xml::{self, Element, Node};
use crate::model::Outcome;
use crate::{Error, InFile, Result};

pub(super) static FORMAT: Format = Format {
    name: "junit",
    recognises: |file| matches!(xml::root(file.head), Some(b"testsuites" | b"testsuite")),
    reader: Reader::Results,
    parts: None,
    per_test: "Have the runner write a <testcase> for each test.",
};

/// One `<testcase>`.
#[derive(Debug, Clone, PartialEq)]
pub struct Case {
    /// Empty where the report gives none.
    pub class: String,
    pub name: String,
    pub outcome: Outcome,
    pub seconds: Option<f64>,
}

/// The cases of a report, in its order. An `<error>` counts as a failure.
pub fn read(path: &Path) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    let mut open = None;
    let visit = |node: Node<'_>| {
        match (node, &mut open) {
            (Node::Open("testcase", element), _) => open = Some(Case::of(element)?),
            (Node::Close("testcase"), _) => cases.extend(open.take()),
            (Node::Open("failure" | "error", _), Some(case)) => case.outcome = Outcome::Failed,
            (Node::Open("skipped", _), Some(case)) if case.outcome == Outcome::Passed => {
                case.outcome = Outcome::Skipped
            }
            _ => {}
        }
        Ok(())
    };
    xml::walk(path, visit).in_file(path)?;
    Ok(cases)
}

impl Case {
    fn of(element: &Element<'_>) -> Result<Self> {
        // GoogleTest and CTest give the outcome as an attribute.
        let outcome = match element.optional("status")?.as_deref() {
            Some("notrun" | "disabled" | "skipped") => Outcome::Skipped,
            Some("fail" | "failed") => Outcome::Failed,
            _ => Outcome::Passed,
        };
        let time = element.optional("time")?.filter(|time| !time.trim().is_empty());
        Ok(Self {
            class: element.optional("classname")?.unwrap_or_default().into_owned(),
            name: element.text("name")?.into_owned(),
            outcome,
            seconds: time.as_deref().map(seconds).transpose()?,
        })
    }
}

/// Java's writers follow the locale. Beside a dot, commas group digits; alone, a comma is the decimal mark.
fn seconds(time: &str) -> Result<f64> {
    let plain = match (time.rfind('.'), time.rfind(',')) {
        (dot, comma) if dot > comma => time.replace(',', ""),
        _ => time.replace('.', "").replace(',', "."),
    };
    let seconds = plain.trim().parse().ok().filter(|seconds: &f64| seconds.is_finite());
    seconds.map(|seconds| seconds.max(0.0)).ok_or_else(|| {
        Error::new(format!("`{time:.80}` is not a time")).cure("Give `time` in seconds, or leave it out.")
    })
}

/// Gives each case to the test that other inputs know it as. `owner` is the test in whose folder the report lies.
pub(super) fn report(cases: &[Case], owner: Option<&str>, test_index: &mut TestIndex<'_>) {
    for Case { class, name, outcome, seconds } in cases {
        let full = if class.is_empty() || class == name { name.clone() } else { format!("{class}::{name}") };
        let short_class = class.rsplit('.').next().unwrap_or_default();
        // Java's coverage is often recorded for a whole class, whose cases then add up.
        let spellings = [&full, &format!("{short_class}::{name}"), name, class, short_class];
        let known = owner.into_iter().chain(spellings).find_map(|spelling| test_index.find(spelling));
        let test = known.unwrap_or_else(|| test_index.add(&full));
        test_index.add_result(test, *outcome, *seconds);
    }
}
