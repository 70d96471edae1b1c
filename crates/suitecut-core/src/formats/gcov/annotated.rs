//! gcov's annotated sources: `COUNT:LINE:text`, with function and branch records between the lines.
//!
//! Functions that start on one line, such as template instances, come twice: first summed, then each between rules.
//! Only the first record of a line is counted, and only the instances have function and branch records.

use std::borrow::Cow;
use std::path::Path;

use lazy_regex::{Lazy, bytes_lazy_regex};
use memchr::memmem;
use regex::bytes::Regex;

use crate::formats::fields::{self, malformed, name, split};
use crate::formats::input;
use crate::formats::sink::{Sink, branch_name};
use crate::model::{Criterion, FileId, Flaw, Kind};
use crate::{Error, Result};

const RULE: &[u8] = b"------------------";
/// gcov prints one in 200 as `0%`, so from this count on `0%` does not prove that a branch was not taken.
const ROUNDS_TO_NOTHING: i64 = 200;

pub(super) struct SourceRecord<'a> {
    count: &'a [u8],
    line: u32,
    pub(super) text: &'a [u8],
}

pub(super) fn source_record(line: &[u8]) -> Option<SourceRecord<'_>> {
    let (count, rest) = split(line, b':')?;
    let (number, text) = split(rest, b':')?;
    Some(SourceRecord { count: count.trim_ascii(), line: fields::line_number(number.trim_ascii())?, text })
}

/// Also reads `12*`, and the `1.5k` of `gcov -H`.
fn count(field: &[u8]) -> Option<i64> {
    let field = field.strip_suffix(b"*").unwrap_or(field);
    let (unit, number) = field.split_last()?;
    match b"kMGTPE".iter().position(|known| known == unit) {
        Some(power) => {
            let scaled = name(number).parse::<f64>().ok()? * 1000_f64.powi(power as i32 + 1);
            Some(fields::count_of_float(scaled.round()))
        }
        None if matches!(field, b"#####" | b"=====") => Some(0),
        None => fields::count(field),
    }
}

/// Removes the colours of `gcov -k`.
fn uncoloured(line: &[u8]) -> Cow<'_, [u8]> {
    static COLOUR: Lazy<Regex> = bytes_lazy_regex!(r"\x1b\[[0-9;]*[mK]");
    if memchr::memchr(0x1b, line).is_some() { COLOUR.replace_all(line, b"") } else { line.into() }
}

/// The report on one source. `gcov -t` writes several to one file.
#[derive(Default)]
struct Section {
    written: String,
    file: Option<FileId>,
    /// The .gcno file, if its name shows that this is its main source.
    own_notes: Option<Vec<u8>>,
    text: Vec<u8>,
    /// gcov could not quote the source.
    lacks_text: bool,
    code_lines: Vec<u32>,
    highest_line: u32,
    line: u32,
    line_count: i64,
    branches_on_line: usize,
    /// The function whose lines are being repeated.
    instance: String,
    after_rule: bool,
    /// Those whose first line comes next.
    functions: Vec<(String, i64)>,
}

pub(super) fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    let mut section: Option<Section> = None;
    let ended = input::each_line(path, |line| {
        let line = &*uncoloured(line);
        let record = source_record(line);
        let header = record.as_ref().filter(|record| record.line == 0);
        if let Some(written) = header.and_then(|header| header.text.strip_prefix(b"Source:")) {
            let written = name(written).into_owned();
            let next = Section { file: sink.file(&written, None), written, ..Section::default() };
            return section.replace(next).map_or(Ok(()), |section| section.finish(sink));
        }
        let understood = match (&mut section, record) {
            (Some(section), Some(record)) => section.source_line(&record, sink),
            (Some(section), None) => section.annotation(line, sink),
            (None, _) => Some(()),
        };
        understood.ok_or_else(|| malformed(line))
    })?;
    match section {
        Some(section) if ended => section.finish(sink),
        Some(_) => Err(input::cut_short("its last line has no end")),
        None => Err(input::cut_short("it has no `Source:` header")),
    }
}

impl Section {
    fn source_line(&mut self, record: &SourceRecord<'_>, sink: &mut Sink<'_, '_>) -> Option<()> {
        if record.line == 0 {
            self.header(record.text, sink);
            return Some(());
        }
        let count = if record.count == b"-" { None } else { Some(count(record.count)?) };
        (self.line, self.line_count, self.branches_on_line) = (record.line, count.unwrap_or(0), 0);
        self.after_rule = false;
        let is_first = record.line > self.highest_line;
        self.highest_line = self.highest_line.max(record.line);
        let Some(file) = self.file else { return Some(()) };
        for (function, calls) in self.functions.drain(..) {
            sink.function(file, &function, (record.line, 0), calls);
        }
        if is_first {
            self.lacks_text |= record.text == b"/*EOF*/";
            self.text.extend_from_slice(record.text);
            self.text.push(b'\n');
            if let Some(count) = count {
                self.code_lines.push(record.line);
                sink.line(file, record.line, count);
            }
        }
        Some(())
    }

    fn header(&mut self, text: &[u8], sink: &mut Sink<'_, '_>) {
        match split(text, b':') {
            Some((b"Runs", runs)) => sink.merged |= fields::count(runs) > Some(1),
            Some((b"Graph", notes)) => {
                let stem = Path::new(&self.written).file_stem().unwrap_or_default().to_string_lossy();
                self.own_notes = memmem::find(notes, format!("{stem}.").as_bytes()).map(|_| notes.to_vec());
            }
            None if text == b"Source is newer than graph" => sink.warn_once(
                "the source had changed since the build when gcov ran, so its text may not match the counts.",
            ),
            _ => {}
        }
    }

    fn annotation(&mut self, line: &[u8], sink: &mut Sink<'_, '_>) -> Option<()> {
        let after_rule = std::mem::replace(&mut self.after_rule, line == RULE);
        if line == RULE {
            self.instance.clear();
        } else if let Some(instance) = line.strip_suffix(b":").filter(|_| after_rule) {
            self.instance = name(instance).into_owned();
        } else if let Some(record) = line.strip_prefix(b"function ") {
            // A demangled name has spaces, so the fields are found from the right.
            let at = memmem::rfind(record, b" called ")?;
            let calls = count(split(&record[at + b" called ".len()..], b' ')?.0)?;
            self.functions.push((name(&record[..at]).into_owned(), calls));
            // Both kinds of record come with -b, so a test without branch records took no branch.
            sink.recorder.measure(Kind::Branch);
        } else if let Some(record) = line.strip_prefix(b"branch ") {
            self.branch(record, sink)?;
        } else if self.line > 0 && is_translated(line) {
            sink.warn_once("branch records in another language than English are left out. Run gcov with LC_ALL=C.");
            sink.doubt(Flaw::TranslatedBranches.on(Criterion::Branch));
        }
        Some(())
    }

    fn branch(&mut self, record: &[u8], sink: &mut Sink<'_, '_>) -> Option<()> {
        let mut words = record.split(|&byte| byte == b' ').filter(|word| !word.is_empty()).skip(1);
        let taken = match (words.next()?, words.next()?) {
            (b"never", _) => 0,
            (b"taken", share) if share.ends_with(b"%") => {
                if share == b"0%" && self.line_count >= ROUNDS_TO_NOTHING && self.file.is_some() {
                    sink.warn_once(
                        "`taken 0%` can hide a rare branch, so such tests are not judged. Use `gcov -b -c`.",
                    );
                    sink.doubt(Flaw::RoundedBranches.on(Criterion::Branch));
                }
                if share.starts_with(b"-") { -1 } else { i64::from(share != b"0%") }
            }
            (b"taken", times) => count(times)?,
            _ => return None,
        };
        if let Some(file) = self.file {
            sink.branch(file, self.line, &branch_name(self.branches_on_line, &self.instance), taken);
        }
        self.branches_on_line += 1;
        Some(())
    }

    fn finish(self, sink: &mut Sink<'_, '_>) -> Result<()> {
        let Some(file) = self.file else { return Ok(()) };
        if self.highest_line == 0 {
            return Err(Error::new(format!(
                "gcov wrote no counts for {}, because it could not open that source",
                self.written
            ))
            .cure(
                "Run gcov in the folder where the compiler ran, or use `gcov --json-format -b`, which needs no source.",
            ));
        }
        let context = sink.context;
        let text = (!self.lacks_text).then(|| context.landmark("text", &self.text));
        let code = self.own_notes.map(|notes| context.landmark(notes, &self.code_lines));
        sink.check_build(file, &text.into_iter().chain(code).collect::<Vec<_>>())?;
        if !self.lacks_text {
            context.quote_source(file, self.text);
        }
        Ok(())
    }
}

/// A word, a number and more, like `Zweig  0 wurde genommen`, where the word is none of gcov's English ones.
fn is_translated(line: &[u8]) -> bool {
    let mut words = line.split(|&byte| byte == b' ').filter(|word| !word.is_empty());
    let foreign =
        |word: &[u8]| !word.contains(&b':') && !matches!(word, b"call" | b"unconditional" | b"condition" | b"path");
    words.next().is_some_and(foreign) && words.next().and_then(fields::count).is_some() && words.next().is_some()
}
