//! The text that gcov and `llvm-cov gcov` write: annotated sources, and the intermediate format of GCC 7 and 8.

mod annotated;
mod intermediate;

use std::path::Path;

use super::file_head::FileHead;
use super::format::{Format, Parts, Reader};
use super::sink::Sink;
use super::{fields, input};
use crate::Result;
use crate::model::{Digest, digest};

pub(super) use self::intermediate::read as read_intermediate;

pub(super) static FORMAT: Format = Format {
    name: "gcov",
    recognises: |file| file.extension() == "gcov" || file.contains(" 0:Source:") || is_intermediate(file.head),
    reader: Reader::Coverage(read),
    parts: Some(Parts { is_part: is_named_by_gcov, subject }),
    per_test: "For each test: delete the .gcda files, run it, run `gcov -b -c -p`, and move the .gcov files to a \
               folder named after the test. `suitecut collect` does all of that.",
};

fn is_intermediate(head: &[u8]) -> bool {
    (head.starts_with(b"file:") || head.starts_with(b"version:"))
        && ["\nlcount:", "\nfunction:"].iter().any(|record| memchr::memmem::find(head, record.as_bytes()).is_some())
}

fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    if is_intermediate(&input::head(path)?) { intermediate::read(path, sink) } else { annotated::read(path, sink) }
}

/// gcov names its files `SOURCE.gcov`, `SOURCE##HASH.gcov` or `OBJECT.gcda.gcov`. Any other name is a test's.
fn is_named_by_gcov(file: &FileHead<'_>) -> bool {
    let Some(stem) = file.name.strip_suffix(".gcov") else { return false };
    let source = file.lines().find_map(|line| {
        let header = memchr::memmem::find(line, b":Source:").map(|at| &line[at + b":Source:".len()..]);
        header.or_else(|| line.strip_prefix(b"file:"))
    });
    let base = source.and_then(|path| path.rsplit(|byte| b"/\\".contains(byte)).next());
    stem.ends_with(".gcda") || base.is_none_or(|base| stem.contains(&*fields::name(base)))
}

/// The source and the object that a file reports on: its headers and its text, without the counts.
fn subject(path: &Path) -> Option<Digest> {
    let mut text = Vec::new();
    let collect = |line: &[u8]| {
        let quoted = annotated::source_record(line).map(|record| record.text);
        let varies = |quoted: &&[u8]| ["Data:", "Runs:"].iter().any(|header| quoted.starts_with(header.as_bytes()));
        text.extend_from_slice(
            quoted.filter(|quoted| !varies(quoted)).or(line.strip_prefix(b"file:")).unwrap_or_default(),
        );
        Ok(())
    };
    input::each_line(path, collect).ok()?;
    Some(digest(&text))
}
