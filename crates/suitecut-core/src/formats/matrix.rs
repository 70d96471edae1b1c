//! Matrix folders: a file for each criterion, with lines of `test<TAB>ids separated by spaces`.
//!
//! A file is streamed in blocks that all cores parse, so memory grows only with the number of tests and points. Ids are
//! opaque, but most are numbers, and neighbouring numbers tend to run together. The numbers at the start of a file
//! therefore get their points in numeric order, which keeps the sets short as runs.

use std::path::Path;

use super::file_head::FileHead;
use super::format::{Format, Reader};
use super::input::{Block, Blocks, excerpt};
use super::{table, workers};
use crate::model::{CallSequence, Catalogue, Hits, Kind, Observation, PointSet, Recorder};
use crate::progress::Progress;
use crate::store::StoreWriter;
use crate::{Error, InFile, Result};

pub(super) static FORMAT: Format = Format {
    name: "matrix",
    recognises: |file| Part::of(file).is_some(),
    reader: Reader::Matrix,
    parts: None,
    per_test: "Write one line for each test: its name, a tab, and ids separated by spaces.",
};

/// How many blocks are held to learn the numbers.
const SAMPLED_BLOCKS: usize = 128;
const UNSEEN: u32 = u32::MAX;

#[derive(Clone, Copy)]
enum Part {
    Points(Kind),
    Calls,
    Seconds,
    Outcomes,
}

impl Part {
    fn of(file: &FileHead<'_>) -> Option<Self> {
        Some(match file.name.to_lowercase().strip_suffix(".tsv")? {
            "function" => Self::Points(Kind::Function),
            "line" => Self::Points(Kind::Line),
            "branch" => Self::Points(Kind::Branch),
            "requirement" => Self::Points(Kind::Requirement),
            "mutant" => Self::Points(Kind::Mutant),
            "faults" => Self::Points(Kind::Fault),
            "calls" => Self::Calls,
            "seconds" => Self::Seconds,
            "outcome" => Self::Outcomes,
            _ => return None,
        })
    }
}

pub(super) fn read(path: &Path, writer: &StoreWriter, progress: &dyn Progress) -> Result<()> {
    let file = FileHead::of_name(path);
    let part = Part::of(&file).unwrap_or(Part::Points(Kind::Line));
    progress.start(&format!("Reading {}", file.name), None);
    let mut blocks = Blocks::open(path).in_file(path)?;
    let sample = blocks.by_ref().take(SAMPLED_BLOCKS).collect::<Result<Vec<_>>>().in_file(path)?;
    let numbered = match part {
        Part::Points(kind) => number_in_order(&sample, kind, writer.catalogue()).in_file(path)?,
        _ => Vec::new(),
    };
    let start = || Parser { recorder: Recorder::new(writer.catalogue()), numbered: numbered.clone(), ids: Vec::new() };
    let parse = |parser: &mut Parser<'_>, block: Result<Block>| {
        block?.each_line(|line| row(line)?.map_or(Ok(()), |(test, values)| parser.add(test, values, part, writer)))
    };
    workers::share(sample.into_iter().map(Ok).chain(blocks), progress, start, parse).in_file(path)
}

/// The test and the values of a line, or `None` if it is blank.
fn row(line: &[u8]) -> Result<Option<(&str, &[u8])>> {
    let (test, values) = match memchr::memchr(b'\t', line) {
        _ if line.trim_ascii_start().is_empty() => return Ok(None),
        Some(tab) => (&line[..tab], &line[tab + 1..]),
        // Editors strip the tab after a test that has no ids.
        None if !line.iter().any(|byte| b" ,;".contains(byte)) => (line, &[][..]),
        None => return Err(Error::new(format!("there is no tab in `{}`", excerpt(line))).cure(FORMAT.per_test)),
    };
    if memchr::memchr(b'\r', values).is_some_and(|at| at + 1 < values.len()) {
        return Err(Error::new("the lines end in CR alone").cure("Save the file with LF or CRLF line ends."));
    }
    if values.starts_with(b"\"") && values.trim_ascii_end().ends_with(b"\"") {
        return Err(
            Error::new("the ids are in quotes, as a spreadsheet saves them").cure("Save the file without quotes.")
        );
    }
    Ok(Some((text(test)?.trim(), values)))
}

fn text(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| Error::new("this is not UTF-8 text").cure("Save the file as UTF-8."))
}

enum Id<'a> {
    /// Of up to 7 digits, written in the shortest way.
    Number(u32),
    Other(&'a [u8]),
}

/// The number at the start of 8 bytes and its length, if a space follows it. All digits are converted at once, as in
/// Lemire, "Number parsing at a gigabyte per second" (2021).
#[inline]
fn short_number(bytes: [u8; 8]) -> Option<(u32, usize)> {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let digits = u64::from_le_bytes(bytes) ^ (EACH * 0x30);
    let others = (digits | digits.wrapping_add(EACH * 0x76)) & (EACH * 0x80);
    let length = others.trailing_zeros() as usize / 8;
    if length == 0 || bytes.get(length) != Some(&b' ') || (bytes[0] == b'0' && length > 1) {
        return None;
    }
    let digits = digits << (64 - 8 * length);
    let pairs = (digits.wrapping_mul((10 << 8) + 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul((100 << 16) + 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some(((fours.wrapping_mul((10_000 << 32) + 1) >> 32) as u32, length))
}

#[inline]
fn each_id<'a>(mut values: &'a [u8], mut visit: impl FnMut(Id<'a>) -> Result<()>) -> Result<()> {
    loop {
        while let Some((number, length)) = values.first_chunk().and_then(|&bytes| short_number(bytes)) {
            visit(Id::Number(number))?;
            values = &values[length + 1..];
        }
        values = values.trim_ascii_start();
        let (word, rest) = values.split_at(values.iter().position(u8::is_ascii_whitespace).unwrap_or(values.len()));
        if word.is_empty() {
            return Ok(());
        }
        let padded = std::array::from_fn(|at| word.get(at).copied().unwrap_or(b' '));
        visit(short_number(padded).map_or(Id::Other(word), |(number, _)| Id::Number(number)))?;
        values = rest.trim_ascii_start();
    }
}

fn slot<T: Clone>(table: &mut Vec<T>, number: u32, unset: T) -> &mut T {
    if table.len() <= number as usize {
        table.resize(number as usize + 1, unset);
    }
    &mut table[number as usize]
}

/// Interns the numbers in these blocks in ascending order, and returns the point of each number.
fn number_in_order(blocks: &[Block], kind: Kind, catalogue: &Catalogue) -> Result<Vec<u32>> {
    let mut seen = Vec::new();
    let mut note = |id: Id<'_>| {
        if let Id::Number(number) = id {
            *slot(&mut seen, number, false) = true;
        }
        Ok(())
    };
    for block in blocks {
        block.each_line(|line| row(line)?.map_or(Ok(()), |(_, values)| each_id(values, &mut note)))?;
    }
    let point =
        |(number, seen): (u32, bool)| if seen { catalogue.intern(kind, None, 0, &number.to_string()) } else { UNSEEN };
    Ok((0..).zip(seen).map(point).collect())
}

struct Parser<'a> {
    recorder: Recorder<'a>,
    /// The point of each number, or [`UNSEEN`].
    numbered: Vec<u32>,
    ids: Vec<u32>,
}

impl Parser<'_> {
    fn add(&mut self, test: &str, values: &[u8], part: Part, writer: &StoreWriter) -> Result<()> {
        let mut observation = Observation::named(test);
        match part {
            Part::Points(kind) => {
                observation.profile[kind] = Some(Hits { points: self.points(values, kind)?, counts: None })
            }
            Part::Calls => {
                let calls = Some(text(values)?).filter(|calls| !calls.trim().is_empty());
                observation.calls = calls.map(|calls| CallSequence::from_names([calls.split_ascii_whitespace()]));
            }
            Part::Seconds => observation.seconds = table::seconds(text(values)?)?,
            Part::Outcomes => observation.outcome = table::outcome(text(values)?)?,
        }
        writer.add(observation)
    }

    fn points(&mut self, values: &[u8], kind: Kind) -> Result<PointSet> {
        let Self { recorder, numbered, ids } = self;
        ids.clear();
        each_id(values, |id| {
            ids.push(match id {
                Id::Number(number) => match slot(numbered, number, UNSEEN) {
                    point @ &mut UNSEEN => {
                        *point = recorder.catalogue().intern(kind, None, 0, &number.to_string());
                        *point
                    }
                    point => *point,
                },
                Id::Other(name) => recorder.intern(kind, None, 0, text(name)?),
            });
            Ok(())
        })?;
        // The stable sort takes one pass over ids that are nearly in order.
        ids.sort();
        ids.dedup();
        Ok(PointSet::from_sorted_iter(ids.iter().copied()).expect("the ids are sorted and distinct"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn ids_are_the_words_of_the_line(line in "([0-9]{1,9}[ \t]{1,2}|[0-9/:é ]{1,4}){0,12}") {
            let mut ids = Vec::new();
            each_id(line.as_bytes(), |id| {
                ids.push(match id {
                    Id::Number(number) => number.to_string(),
                    Id::Other(word) => text(word)?.to_owned(),
                });
                Ok(())
            })
            .unwrap();
            prop_assert_eq!(ids, line.split_ascii_whitespace().collect::<Vec<_>>());
        }
    }
}
