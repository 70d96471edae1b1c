//! Clover XML, as PHPUnit, Jest and other users of Istanbul, gcovr and OpenClover write it.

use std::collections::BTreeMap;
use std::path::Path;

use hashbrown::HashSet;

use super::format::{Format, Reader};
use super::sink::{Sink, branch_name};
use super::xml::{self, Element, Node};
use crate::Result;
use crate::model::{FileId, Kind};

pub(super) static FORMAT: Format = Format {
    name: "clover",
    recognises: |file| xml::root(file.head) == Some(b"coverage") && file.contains("<project"),
    reader: Reader::Coverage(read),
    parts: None,
    per_test: "Run each test alone and write its report as NAME.xml, as with `phpunit --filter NAME --coverage-clover \
               NAME.xml`.",
};

#[derive(Default)]
struct Parser {
    /// OpenClover lists the tests' own files apart.
    in_tests: bool,
    /// That of the open file, until it has a line: gcovr lists a file `dummy` without any.
    path: Option<String>,
    file: Option<FileId>,
    /// A line can be listed once for each of its statements.
    lines: BTreeMap<u32, Line>,
    methods: HashSet<String>,
}

#[derive(Default)]
struct Line {
    hits: Option<i64>,
    conditions: usize,
}

fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    let mut parser = Parser::default();
    xml::walk(path, |node| {
        match node {
            Node::Open("testproject", _) => parser.in_tests = true,
            Node::Close("testproject") => parser.in_tests = false,
            Node::Open("file", element) => parser.open_file(element, sink)?,
            Node::Open("line", element) => parser.line(element, sink)?,
            Node::Close("file") => parser.close_file(sink),
            _ => {}
        }
        Ok(())
    })
}

impl Parser {
    fn open_file(&mut self, element: &Element<'_>, sink: &mut Sink<'_, '_>) -> Result<()> {
        sink.recorder.measure(Kind::Line);
        self.path = Some(element.optional("path")?.map_or_else(|| element.text("name"), Ok)?.into_owned());
        Ok(())
    }

    fn file(&mut self, sink: &mut Sink<'_, '_>) -> Option<FileId> {
        if let Some(path) = self.path.take() {
            self.file = sink.file(&path, None);
            if let Some(file) = self.file.filter(|_| self.in_tests) {
                sink.context.catalogue.mark_test_code(file, 0..=u32::MAX);
            }
        }
        self.file
    }

    fn close_file(&mut self, sink: &mut Sink<'_, '_>) {
        let Some(file) = self.file.take() else { return };
        for (number, line) in std::mem::take(&mut self.lines) {
            sink.line(file, number, line.hits.unwrap_or(0));
        }
        self.methods.clear();
    }

    fn line(&mut self, element: &Element<'_>, sink: &mut Sink<'_, '_>) -> Result<()> {
        let Some(file) = self.file(sink) else { return Ok(()) };
        let number = element.line_number("num")?;
        let mut hits = element.count("count")?;
        let line = self.lines.entry(number).or_default();
        match (element.optional("type")?.as_deref(), element.count("truecount")?, element.count("falsecount")?) {
            (Some("method"), ..) => {
                let name = element.optional("signature")?.or(element.optional("name")?).unwrap_or_default();
                // Two classes of one file can each have a method of this name.
                let is_unique = !name.is_empty() && self.methods.insert(name.to_string());
                let name = if is_unique { name.into_owned() } else { format!("{name}@{number}") };
                sink.function(file, &name, (number, 0), hits.unwrap_or(0));
            }
            // Beside a count, these are how many of the line's branches ran, and how many did not.
            (_, Some(taken), Some(missed)) if hits.is_some() => {
                sink.some_branches(file, number, "", taken, taken.saturating_add(missed))?;
            }
            (_, Some(when_true), Some(when_false)) => {
                for (outcome, count) in [when_true, when_false].into_iter().enumerate() {
                    sink.branch(file, number, &branch_name(2 * line.conditions + outcome, ""), count);
                }
                line.conditions += 1;
                hits = Some(when_true.saturating_add(when_false));
            }
            _ => {}
        }
        line.hits = line.hits.max(hits);
        Ok(())
    }
}
