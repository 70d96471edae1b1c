//! PureCoverage's exports, and .pcv files through the user's `purecov -export`.
//!
//! This follows the vendor's description of the UNIX export format and has met no real file, so it takes the records
//! of a function in any order and ignores further fields.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use super::fields::{count, line_number, malformed, name};
use super::file_head::FileHead;
use super::format::{Format, Reader};
use super::input;
use super::sink::Sink;
use crate::model::FileId;
use crate::site::Invocation;
use crate::{Error, Result};

pub(super) static FORMAT: Format = Format {
    name: "purecov",
    // A .pcv that has been exported is not read twice.
    recognises: |file| is_export(file) || file.extension() == "pcv" && !file.path.with_extension("export").exists(),
    reader: Reader::Coverage(read),
    parts: None,
    per_test: "Run each test with PURECOVOPTIONS=-counts-file=NAME.pcv, then `purecov -export=NAME.export NAME.pcv`.",
};

fn is_export(file: &FileHead<'_>) -> bool {
    let first = file.lines().find(|line| !line.is_empty() && !line.starts_with(b"#"));
    first.and_then(|line| line.strip_prefix(b"to\t")?.first()).is_some_and(u8::is_ascii_digit)
}

fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    let head = input::head(path)?;
    let file = FileHead::new(path, &head);
    if is_export(&file) || file.extension() != "pcv" {
        return read_export(path, sink);
    }
    let folder = tempfile::tempdir()?;
    let counts = folder.path().join("test.pcv");
    let export = folder.path().join("test.export");
    std::fs::write(&counts, input::bytes(path)?)?;
    let mut option = OsString::from("-export=");
    option.push(&export);
    let failed = |detail: &dyn std::fmt::Display| {
        Error::new(format!("only PureCoverage can read a .pcv file, and `purecov -export` failed: {detail}"))
            .cure("Put purecov on the PATH, or run `purecov -export=NAME.export NAME.pcv` where it is installed and import that.")
    };
    Invocation::new("purecov", ".").arg(option).arg(&counts).output().map_err(|error| failed(&error.cause()))?;
    read_export(&export, sink).map_err(|error| failed(&error.cause()))
}

#[derive(Default)]
struct Parser {
    /// The open `di` record.
    folder: Option<String>,
    folders: usize,
    file: Option<FileId>,
    /// The open `fu` record and its calls.
    function: Option<(String, i64)>,
    /// `None` where an adjustment has put a mark in place of the hits.
    lines: Vec<(u32, Option<i64>)>,
    /// The largest count of the blocks that start on each line. Adjustments leave these true.
    blocks: BTreeMap<u32, i64>,
}

fn read_export(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    let mut parser = Parser::default();
    input::each_line(path, |line| {
        let fields: Vec<&[u8]> = line.split(|&byte| byte == b'\t').collect();
        if matches!(fields[0], b"fu" | b"efu" | b"fi" | b"efi" | b"edi") {
            parser.end_function(sink)?;
        }
        parser.record(&fields, sink).ok_or_else(|| malformed(line))
    })?;
    match parser {
        Parser { folder: None, folders: 1.., .. } => Ok(()),
        _ => Err(input::cut_short("it does not end with an `edi` record")),
    }
}

impl Parser {
    fn record(&mut self, fields: &[&[u8]], sink: &mut Sink<'_, '_>) -> Option<()> {
        match *fields {
            [b"di", folder, ..] => {
                self.folder = Some(name(folder).trim_end_matches('/').to_owned());
                self.folders += 1;
            }
            [b"edi", ..] => self.folder = None,
            [b"fi", file, ..] => {
                self.file = sink.file(&format!("{}/{}", self.folder.as_ref()?, name(file)), None);
                sink.merged |= fields.get(8).and_then(|sessions| count(sessions)) > Some(1);
            }
            [b"li", line, b"TEST" | b"INSP", ..] => self.lines.push((line_number(line)?, None)),
            [b"li", line, hits, ..] => self.lines.push((line_number(line)?, Some(count(hits)?))),
            [b"bl", line, hits, ..] => {
                let most = self.blocks.entry(line_number(line)?).or_default();
                *most = count(hits)?.max(*most);
            }
            [b"fu", function, _, _, _, _, calls, ..] => {
                self.function = Some((name(function).into_owned(), count(calls)?))
            }
            [b"di" | b"fi" | b"fu" | b"li" | b"bl", ..] => return None,
            _ => {}
        }
        Some(())
    }

    fn end_function(&mut self, sink: &mut Sink<'_, '_>) -> Result<()> {
        let function = self.function.take();
        let lines = std::mem::take(&mut self.lines);
        let blocks = std::mem::take(&mut self.blocks);
        let Some(file) = self.file else { return Ok(()) };
        for &(line, hits) in &lines {
            sink.line(file, line, hits.or(blocks.get(&line).copied()).unwrap_or(0));
        }
        let Some((function, calls)) = function else { return Ok(()) };
        let numbers = || lines.iter().map(|&(line, _)| line);
        let extent = (numbers().min().unwrap_or(0), numbers().max().unwrap_or(0));
        sink.function(file, &function, extent, calls);
        sink.check_build(file, &[sink.context.landmark(&function, extent)])
    }
}
