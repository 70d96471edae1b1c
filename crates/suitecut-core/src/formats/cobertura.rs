//! Cobertura XML, as nyc, gcovr, coverage.py, coverlet and others write it.

use std::collections::BTreeMap;
use std::path::Path;

use super::fields;
use super::format::{Format, Reader};
use super::sink::Sink;
use super::xml::{self, Element, Node};
use crate::model::{FileId, Kind};
use crate::{Result, paths};

pub(super) static FORMAT: Format = Format {
    name: "cobertura",
    // Clover and SonarQube have the same root element.
    recognises: |file| {
        xml::root(file.head) == Some(b"coverage") && !file.contains("<project") && !file.contains("<lineToCover ")
    },
    reader: Reader::Coverage(read),
    parts: None,
    per_test: "Run each test alone and write its report as NAME.xml, or let `suitecut init` and `suitecut collect` \
               record the suite.",
};

/// What a class says of a line. Most writers list it twice, under the method and under the class.
#[derive(Default)]
struct Line {
    hits: Option<i64>,
    /// How many branches were taken, and how many there are.
    branches: (i64, i64),
}

struct Method {
    name: String,
    /// nyc counts the calls; for other writers the lines must tell.
    calls: Option<i64>,
    first_line: Option<u32>,
    ran: bool,
}

#[derive(Default)]
struct Parser {
    /// The folders that file names are relative to.
    sources: Vec<String>,
    in_source: bool,
    class: String,
    file: Option<FileId>,
    lines: BTreeMap<u32, Line>,
    method: Option<Method>,
}

fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    let mut parser = Parser::default();
    xml::walk(path, |node| match node {
        Node::Open(tag, element) => parser.open(tag, element, sink),
        Node::Close(tag) => parser.close(tag, sink),
        Node::Text(text) => {
            parser.sources.last_mut().filter(|_| parser.in_source).into_iter().for_each(|source| source.push_str(text));
            Ok(())
        }
    })
}

/// The numbers in `50% (1/2)`.
fn branches(coverage: &str) -> Option<(i64, i64)> {
    let (taken, total) = coverage.split_once('(')?.1.trim_end().strip_suffix(')')?.split_once('/')?;
    Some((fields::count(taken.as_bytes())?, fields::count(total.as_bytes())?))
}

impl Parser {
    /// The file of this name: in the source folder that holds it, or else in the only absolute one.
    fn file_named(&self, name: &str, sink: &mut Sink<'_, '_>) -> Option<FileId> {
        let paths = sink.context.paths;
        let mut folders: Vec<&str> = self.sources.iter().map(|source| source.trim()).collect();
        folders.retain(|folder| !["", ".", "./"].contains(folder) && !paths::is_absolute(name));
        if let [only] = folders[..]
            && paths::is_absolute(only)
        {
            return sink.file(name, Some(only));
        }
        let mut found: Vec<_> =
            folders.iter().map(|folder| paths.on_this_machine(&format!("{folder}/{name}"))).collect();
        found.retain(|file| file.is_file());
        found.dedup();
        let file = sink.file(&found.first().map_or(name.into(), |file| file.to_string_lossy()), None)?;
        if found.len() > 1 {
            sink.mark_unsure(file);
        }
        Some(file)
    }

    fn open(&mut self, tag: &str, element: &Element<'_>, sink: &mut Sink<'_, '_>) -> Result<()> {
        match tag {
            "source" => {
                self.in_source = true;
                self.sources.push(String::new());
            }
            "class" => {
                let name = element.text("filename")?;
                self.file = self.file_named(&name, sink);
                self.class = element.optional("name")?.unwrap_or_default().into_owned();
            }
            "method" => {
                let name = element.text("name")?.into_owned();
                self.method = Some(Method { name, calls: element.count("hits")?, first_line: None, ran: false });
            }
            "line" => {
                let number = element.line_number("number")?;
                let hits = element.count("hits")?.unwrap_or(0);
                let line = self.lines.entry(number).or_default();
                line.hits = line.hits.max(Some(hits));
                if let Some(coverage) = element.optional("condition-coverage")? {
                    line.branches = line.branches.max(branches(&coverage).unwrap_or_default());
                }
                if let Some(method) = &mut self.method {
                    method.first_line.get_or_insert(number);
                    method.ran |= hits > 0;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, tag: &str, sink: &mut Sink<'_, '_>) -> Result<()> {
        self.in_source = false;
        match tag {
            "method" => {
                let (Some(file), Some(method)) = (self.file, self.method.take()) else { return Ok(()) };
                let calls = method.calls.unwrap_or_else(|| {
                    sink.recorder.forget_counts(Kind::Function);
                    method.ran.into()
                });
                sink.function(file, &method.name, (method.first_line.unwrap_or(0), 0), calls);
            }
            "class" => {
                let lines = std::mem::take(&mut self.lines);
                let Some(file) = self.file.take() else { return Ok(()) };
                for (number, Line { hits, branches: (taken, total) }) in lines {
                    sink.line(file, number, hits.unwrap_or(0));
                    sink.some_branches(file, number, &self.class, taken, total)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}
