//! The output of `gcov --json-format`, versions 1 and 2: one document for each object.

use std::borrow::Cow;
use std::path::Path;

use hashbrown::HashMap;
use serde::Deserialize;

use super::format::{Format, Parts, Reader};
use super::input;
use super::json::{self, Count};
use super::sink::{Sink, branch_name};
use crate::Result;
use crate::model::{Digest, FileId, digest};

pub(super) static FORMAT: Format = Format {
    name: "gcov-json",
    recognises: |file| file.has_json_key(&["gcc_version", "line_number", "blocks_executed"]),
    reader: Reader::Coverage(|path, sink| read(path, true, sink)),
    parts: Some(Parts { is_part: |file| file.name.ends_with(".gcov.json"), subject }),
    per_test: "For each test: delete the .gcda files, run it, and run `gcov --json-format -b` in a folder named after \
               the test. `suitecut collect` does all of that.",
};

#[derive(Deserialize)]
struct Document<F> {
    current_working_directory: Option<String>,
    #[serde(default)]
    data_file: String,
    files: Vec<F>,
}

#[derive(Deserialize)]
struct File<'a> {
    file: String,
    #[serde(default, borrow)]
    functions: Vec<Function<'a>>,
    lines: Vec<Line<'a>>,
}

#[derive(Deserialize)]
struct Function<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(default)]
    start_line: u32,
    #[serde(default)]
    end_line: u32,
    #[serde(default)]
    blocks: u32,
    execution_count: Count,
}

/// A line comes once for each template instance, with no sum.
#[derive(Deserialize)]
struct Line<'a> {
    line_number: u32,
    count: Count,
    #[serde(default, borrow)]
    function_name: Cow<'a, str>,
    #[serde(default)]
    branches: Vec<Branch>,
}

#[derive(Deserialize)]
struct Branch {
    count: Count,
}

/// The compiler's folder and the sources.
fn subject(path: &Path) -> Option<Digest> {
    #[derive(Deserialize)]
    struct Name {
        file: String,
    }
    let mut names = String::new();
    let collect = |document: Document<Name>| {
        names
            .extend(document.current_working_directory.into_iter().chain(document.files.into_iter().map(|it| it.file)));
        Ok(())
    };
    json::each_document(&input::text(path).ok()?, collect).ok()?;
    Some(digest(names.as_bytes()))
}

/// For reports that gcov wrote on a copy of an object, whose name then says nothing about the build.
pub(super) fn read_unchecked(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    read(path, false, sink)
}

fn read(path: &Path, check_build: bool, sink: &mut Sink<'_, '_>) -> Result<()> {
    json::each_document(&input::text(path)?, |document: Document<File<'_>>| {
        let object = Path::new(&document.data_file).file_stem();
        for source in &document.files {
            let Some(file) = sink.file(&source.file, document.current_working_directory.as_deref()) else { continue };
            if check_build {
                let landmark = |it: &Function<'_>| {
                    sink.context.landmark((object, &it.name), (it.start_line, it.end_line, it.blocks))
                };
                sink.check_build(file, &source.functions.iter().map(landmark).collect::<Vec<_>>())?;
            }
            add(file, source, sink);
        }
        Ok(())
    })
}

fn add(file: FileId, source: &File<'_>, sink: &mut Sink<'_, '_>) {
    for function in &source.functions {
        sink.function(file, &function.name, (function.start_line, function.end_line), function.execution_count.0);
    }
    let mut listed = HashMap::<(u32, &str), usize>::new();
    for line in &source.lines {
        sink.line(file, line.line_number, line.count.0);
        // Objects hold different instances of a template, so only its name tells their branches apart.
        let scope = if line.function_name.starts_with("_Z") { &line.function_name } else { "" };
        for branch in &line.branches {
            let index = listed.entry((line.line_number, scope)).or_default();
            sink.branch(file, line.line_number, &branch_name(*index, scope), branch.count.0);
            *index += 1;
        }
    }
}
