//! What `bazel coverage` leaves under `bazel-testlogs`: a folder for each test, with a tracefile and a JUnit report.

use std::path::Path;

use super::format::{Format, Reader};
use super::sink::Sink;
use super::{input, lcov};
use crate::Result;
use crate::model::Flaw;

pub(super) static FORMAT: Format = Format {
    name: "bazel",
    recognises: |file| file.name == "coverage.dat" && is_beside(file.path, &["test.log", "test.xml"]),
    reader: Reader::Coverage(read),
    parts: None,
    per_test: "Run `bazel coverage //...`, and give the folder bazel-testlogs.",
};

fn is_beside(path: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| path.with_file_name(name).exists())
}

/// Whether this is the JUnit report of one test, which is there even if the test left no coverage.
pub(super) fn is_report(path: &Path) -> bool {
    path.ends_with("test.xml") && is_beside(path, &["test.log", "coverage.dat"])
}

/// The folder of the test that a file belongs to. Its shards and repeats have folders of their own inside that.
pub(super) fn test_folder(file: &Path) -> &Path {
    let is_one_run = |folder: &Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let words: Vec<&str> = name.split('_').collect();
        let is_number = |word: &str| word.parse::<u32>().is_ok();
        words.chunks(4).all(|part| matches!(part, ["shard" | "run", k, "of", n] if is_number(k) && is_number(n)))
    };
    file.ancestors().skip(1).find(|folder| !is_one_run(folder)).unwrap_or(file)
}

fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    // The file stays empty if the test fails, or runs nothing that is measured.
    if input::head(path)?.is_empty() {
        sink.doubt(Flaw::EmptyShard.on_all());
        return Ok(());
    }
    lcov::read_as_one_test(path, sink)
}
