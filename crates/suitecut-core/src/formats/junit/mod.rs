//! JUnit XML, which nearly every runner can write: the outcome and time of each test.

mod cases;
mod join;

pub(crate) use self::cases::read_with_suite_failures;
pub use self::cases::{Case, read};
pub(super) use self::join::Reports;
use super::format::{Format, Reader};
use super::xml;

pub(super) static FORMAT: Format = Format {
    name: "junit",
    recognises: |file| matches!(xml::root(file.head), Some(b"testsuites" | b"testsuite")),
    reader: Reader::Results,
    parts: None,
    per_test: "Have the runner write a <testcase> for each test.",
};
