//! JaCoCo's XML reports. They count instructions, not executions, so a line or method only ran or did not.

use std::path::Path;

use memchr::memmem;

use super::format::{Format, Reader};
use super::input;
use super::sink::Sink;
use super::xml::{self, Element, Node};
use crate::model::{Digest, FileId, Kind, digest};
use crate::{Error, Result};

pub(super) static FORMAT: Format = Format {
    name: "jacoco",
    recognises: |file| {
        xml::root(file.head) == Some(b"report")
            && ["JACOCO", "<sessioninfo", "<package"].iter().any(|it| file.contains(it))
    },
    reader: Reader::Coverage(read),
    parts: None,
    per_test: "Run each test with its own `destfile=NAME.exec`, and write `NAME.xml` from it with `jacococli report --xml`.",
};

#[derive(Default)]
struct Parser {
    package: String,
    class: String,
    /// Of the open class or source file.
    file: Option<FileId>,
    /// The name and first line of the open method.
    method: Option<(String, u32)>,
    /// Each line of the open source file, with its number of instructions.
    instructions: Vec<(u32, i64)>,
    sessions: usize,
}

/// How a report begins to list its classes, which tells the modules of one build apart.
pub(super) fn subject(path: &Path) -> Option<Digest> {
    let head = input::head(path).ok()?;
    let listing = &head[memmem::find(&head, b"<package")?..];
    let end = ["<method", "<line", "<counter"].iter().filter_map(|tag| memmem::find(listing, tag.as_bytes())).min()?;
    Some(digest(&listing[..end]))
}

fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    let mut parser = Parser::default();
    xml::walk(path, |node| match node {
        Node::Open(tag, element) => parser.open(tag, element, sink),
        Node::Close("sourcefile") => {
            let landmark = sink.context.landmark("instructions", std::mem::take(&mut parser.instructions));
            parser.file.take().map_or(Ok(()), |file| sink.check_build(file, &[landmark]))
        }
        _ => Ok(()),
    })?;
    sink.merged |= parser.sessions > 1;
    [Kind::Function, Kind::Line].into_iter().for_each(|kind| sink.recorder.forget_counts(kind));
    Ok(())
}

impl Parser {
    fn source(&self, name: &str, sink: &mut Sink<'_, '_>) -> Option<FileId> {
        sink.file(format!("{}/{name}", self.package).trim_start_matches('/'), None)
    }

    fn open(&mut self, tag: &str, element: &Element<'_>, sink: &mut Sink<'_, '_>) -> Result<()> {
        match (tag, self.file) {
            ("sessioninfo", _) => self.sessions += 1,
            ("package", _) => self.package = element.text("name")?.into_owned(),
            ("sourcefile", _) => self.file = self.source(&element.text("name")?, sink),
            ("class", _) => {
                self.class = element.text("name")?.into_owned();
                self.file = match element.optional("sourcefilename")? {
                    Some(name) => self.source(&name, sink),
                    None => sink.file(&format!("{}.class", self.class), None),
                };
            }
            ("method", _) => {
                let name = format!("{}.{}{}", self.class, element.text("name")?, element.text("desc")?);
                self.method = Some((name, element.line_number("line").unwrap_or(0)));
            }
            ("counter", Some(file)) if element.text("type")? == "METHOD" => {
                if let Some((name, line)) = self.method.take() {
                    sink.function(file, &name, (line, 0), element.count("covered")?.unwrap_or(0));
                }
            }
            ("line", Some(file)) => {
                let line = element.line_number("nr")?;
                if element.optional("ci")?.is_none() && element.optional("mi")?.is_none() {
                    return Err(Error::new("this report lists lines without saying whether they ran")
                        .cure("Have the tool write another format, as with `gcovr --lcov NAME.info`."));
                }
                let count = |name| element.count(name).map(Option::unwrap_or_default);
                let covered = count("ci")?;
                let taken = count("cb")?;
                self.instructions.push((line, covered.saturating_add(count("mi")?)));
                sink.line(file, line, covered);
                sink.some_branches(file, line, "", taken, taken.saturating_add(count("mb")?))?;
            }
            _ => {}
        }
        Ok(())
    }
}
