//! LCOV tracefiles, as lcov 1 and 2, llvm-cov, coverage.py, nyc and others write them (see `geninfo(1)`).

use std::path::Path;

use hashbrown::HashMap;

use super::builds::Landmark;
use super::fields::{count, leading_line, line_number, malformed, name, split, split_last};
use super::file_head::FileHead;
use super::format::{Format, Reader};
use super::input;
use super::sink::Sink;
use crate::Result;
use crate::model::FileId;

pub static FORMAT: Format = Format {
    name: "lcov",
    recognises,
    reader: Reader::Coverage(read),
    parts: None,
    per_test: "For each test: `lcov --zerocounters`, run it, then `lcov --capture --test-name NAME -o NAME.info`. \
               With other tools, write one tracefile for each test. `suitecut collect` needs none of that.",
};

fn recognises(file: &FileHead<'_>) -> bool {
    first_record(file).is_some_and(|line| matches!(split(line, b':'), Some((b"TN" | b"SF" | b"KF", _))))
}

fn first_record<'a>(file: &FileHead<'a>) -> Option<&'a [u8]> {
    file.lines().find(|line| !line.is_empty() && !line.starts_with(b"#"))
}

fn is_javascript(path: &[u8]) -> bool {
    matches!(split_last(path, b'.'), Some((_, b"js" | b"mjs" | b"cjs" | b"jsx" | b"ts" | b"tsx" | b"vue" | b"svelte")))
}

#[derive(Default)]
struct Parser {
    /// Between `SF` and `end_of_record`.
    in_section: bool,
    sections: usize,
    /// Whether `TN` is passed over.
    is_one_test: bool,
    file: Option<FileId>,
    /// V8 lists only the functions that a test came near, and several may share a name.
    lists_all_functions: bool,
    landmarks: Vec<Landmark>,
    /// The first and last line of the functions that `FNL` has numbered.
    extents: HashMap<i64, (u32, u32)>,
}

/// The name in the first record, if that is a `TN`.
pub(super) fn first_test<'a>(file: &FileHead<'a>) -> Option<&'a [u8]> {
    first_record(file)?.strip_prefix(b"TN:")
}

fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    parse(path, Parser::default(), sink)
}

pub(super) fn read_as_one_test(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    parse(path, Parser { is_one_test: true, ..Parser::default() }, sink)
}

fn parse(path: &Path, mut parser: Parser, sink: &mut Sink<'_, '_>) -> Result<()> {
    sink.switch_test("");
    input::each_line(path, |line| match line {
        // Nearly all of a tracefile is these two records.
        [b'D', b'A', b':', value @ ..] => parser.line(value, sink).ok_or_else(|| malformed(line)),
        [b'B', b'R', b'D', b'A', b':', value @ ..] => parser.branch(value, sink).ok_or_else(|| malformed(line)),
        _ => parser.other(line.trim_ascii(), sink),
    })?;
    match parser {
        Parser { in_section: true, .. } => Err(input::cut_short("its last section has no `end_of_record`")),
        Parser { sections: 0, .. } => Err(input::cut_short("it has no `SF:` record")),
        _ => Ok(()),
    }
}

impl Parser {
    #[inline]
    fn line(&self, value: &[u8], sink: &mut Sink<'_, '_>) -> Option<()> {
        let Some(file) = self.file else { return self.in_section.then_some(()) };
        let (number, rest) = leading_line(value)?;
        let hits = count(split(rest, b',').map_or(rest, |(hits, _checksum)| hits))?;
        sink.line(file, number, hits);
        Some(())
    }

    #[inline]
    fn branch(&self, value: &[u8], sink: &mut Sink<'_, '_>) -> Option<()> {
        let Some(file) = self.file else { return self.in_section.then_some(()) };
        let (number, rest) = leading_line(value)?;
        // The branch is free text, with commas of its own.
        let (outcome, taken) = split_last(rest, b',')?;
        let taken = if taken == b"-" { 0 } else { count(taken)? };
        sink.branch(file, number, &name(outcome), taken);
        Some(())
    }

    fn other(&mut self, line: &[u8], sink: &mut Sink<'_, '_>) -> Result<()> {
        match split(line, b':') {
            Some((b"TN" | b"SF" | b"KF", _)) if self.in_section => {
                return Err(input::cut_short("the section before this line has no `end_of_record`"));
            }
            // gcovr writes this name unless it is given one.
            Some((b"TN", test)) if self.is_one_test || test == b"GCOVR_report" => sink.switch_test(""),
            Some((b"TN", test)) => sink.switch_test(name(test.strip_suffix(b",diff").unwrap_or(test)).trim()),
            Some((b"SF" | b"KF", path)) => {
                (self.in_section, self.file) = (true, sink.file(&name(path), None));
                self.sections += 1;
                self.lists_all_functions = !is_javascript(path);
            }
            Some((key, value)) => self.function_or_version(key, value, sink).ok_or_else(|| malformed(line))?,
            None if line == b"end_of_record" => {
                if let Some(file) = self.file.take() {
                    sink.check_build(file, &self.landmarks)?;
                }
                self.in_section = false;
                self.landmarks.clear();
                self.extents.clear();
            }
            None if line.is_empty() || line.starts_with(b"#") => {}
            None => return Err(malformed(line)),
        }
        Ok(())
    }

    fn function_or_version(&mut self, key: &[u8], value: &[u8], sink: &mut Sink<'_, '_>) -> Option<()> {
        let Some(file) = self.file else { return Some(()) };
        let (function, extent, calls) = match key {
            b"FN" => {
                let (start, rest) = split(value, b',')?;
                let ended = split(rest, b',').and_then(|(end, function)| Some((line_number(end)?, function)));
                let (end, function) = ended.unwrap_or((0, rest));
                (function, (line_number(start)?, end), 0)
            }
            b"FNDA" => split(value, b',').and_then(|(calls, function)| Some((function, (0, 0), count(calls)?)))?,
            b"FNA" => {
                let (index, rest) = split(value, b',')?;
                let (calls, function) = split(rest, b',')?;
                (function, self.extents.get(&count(index)?).copied().unwrap_or_default(), count(calls)?)
            }
            b"FNL" => {
                let mut fields = value.split(|&byte| byte == b',');
                let index = count(fields.next()?)?;
                let start = line_number(fields.next()?)?;
                self.extents.insert(index, (start, fields.next().map_or(Some(0), line_number)?));
                return Some(());
            }
            b"VER" => {
                self.landmarks.push(sink.context.landmark((), value));
                return Some(());
            }
            _ => return Some(()),
        };
        if extent.0 > 0 && self.lists_all_functions {
            self.landmarks.push(sink.context.landmark(function, extent.0));
        }
        sink.function(file, &name(function), extent, calls);
        Some(())
    }
}
