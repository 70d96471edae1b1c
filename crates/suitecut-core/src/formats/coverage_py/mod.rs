//! coverage.py's database and its JSON report. Both tell tests apart by *context*, and neither has counts.

mod contexts;
mod database;
mod report;

use super::file_head::FileHead;
use super::format::{Format, Parts, Reader};
use crate::model::digest;

const PER_TEST: &str = "Record one context for each test, with `COVERAGE_CORE=ctrace pytest --cov --cov-context=test` \
    (and `coverage json --show-contexts` for JSON), or let `suitecut init` and `suitecut collect` do that.";

pub(super) static DATABASE: Format = Format {
    name: "coverage-py",
    recognises: |file| file.head.starts_with(b"SQLite format 3\0") && file.contains("coverage_schema"),
    reader: Reader::Coverage(database::read),
    parts: Some(Parts {
        is_part: has_default_name,
        subject: |path| Some(digest(path.file_name()?.as_encoded_bytes())),
    }),
    per_test: PER_TEST,
};

pub(super) static REPORT: Format = Format {
    name: "coverage-py-json",
    recognises: |file| file.has_json_key(&["show_contexts", "executed_lines"]),
    reader: Reader::Coverage(report::read),
    parts: None,
    per_test: PER_TEST,
};

/// In these formats, what has no test's name ran outside any test, as at import.
pub(super) fn has_contexts(format: &Format) -> bool {
    [&DATABASE, &REPORT].contains(&format)
}

/// `.coverage`, or the `.coverage.HOST.PID.RANDOM` of one process of a run.
fn has_default_name(file: &FileHead<'_>) -> bool {
    let is_process = |word: &str| word.trim_start_matches("pid").parse::<u32>().is_ok();
    file.name == ".coverage" || file.name.starts_with(".coverage.") && file.name.split('.').skip(3).any(is_process)
}
