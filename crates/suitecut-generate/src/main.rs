//! Writes a generated suite as a matrix folder, or as a project with sources and a store.

mod model;

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::Write as _;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use rayon::prelude::*;
use suitecut_core::config::Project;
use suitecut_core::model::{Hits, Kind, Observation, Outcome};
use suitecut_core::store::StoreWriter;
use suitecut_core::store::snapshot::{Measured, snapshot};

use crate::model::{FUNCTION_LINES, MODULE_FUNCTIONS, Model, Shape};

/// How many tests are formatted at once.
const BATCH: usize = 4096;

/// Generates a seeded suite
#[derive(Parser)]
struct Args {
    shape: Shape,
    tests: usize,
    folder: PathBuf,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Write C sources and their store, which `select` needs, in the place of a matrix
    #[arg(long)]
    project: bool,
}

fn main() -> Result<()> {
    let Args { shape, tests, folder, seed, project } = Args::parse();
    let model = Model::new(shape, seed);
    fs::create_dir_all(&folder)?;
    if project { write_project(&model, tests, &folder) } else { write_matrix(&model, tests, &folder) }
}

fn name(test: usize) -> String {
    format!("t{test:07}")
}

/// A function runs exactly when its first line does.
fn functions(lines: &[u32]) -> impl Iterator<Item = u32> {
    lines.iter().filter(|&line| line % FUNCTION_LINES == 0).map(|line| line / FUNCTION_LINES)
}

fn write_matrix(model: &Model, tests: usize, folder: &Path) -> Result<()> {
    let words: Vec<String> =
        (0..model.modules() * MODULE_FUNCTIONS * FUNCTION_LINES).map(|id| format!("{id} ")).collect();
    let row = |test, ids: &[u32]| {
        let mut row = name(test) + "\t";
        row.extend(ids.iter().map(|&id| words[id as usize].as_str()));
        row.pop();
        row + "\n"
    };
    let rows = |test| {
        let lines: Vec<u32> = model.lines(test).collect();
        (row(test, &lines), row(test, &Vec::from_iter(functions(&lines))))
    };
    let mut line_file = File::create(folder.join("line.tsv"))?;
    let mut function_file = File::create(folder.join("function.tsv"))?;
    for first in (0..tests).step_by(BATCH) {
        let (lines, functions): (String, String) = (first..tests.min(first + BATCH)).into_par_iter().map(rows).unzip();
        line_file.write_all(lines.as_bytes())?;
        function_file.write_all(functions.as_bytes())?;
    }
    Ok(())
}

fn write_project(model: &Model, tests: usize, folder: &Path) -> Result<()> {
    let project = Project::at(folder)?;
    let writer = StoreWriter::create(&project.default_store())?;
    // Points are listed in the model's order, so their ids are the model's numbers.
    (0..model.modules()).try_for_each(|module| write_module(module, folder, &writer))?;
    let started = std::time::SystemTime::now();
    (0..tests).into_par_iter().try_for_each(|test| {
        let lines: Vec<u32> = model.lines(test).collect();
        let mut observation = Observation { outcome: Outcome::Passed, ..Observation::named(name(test)) };
        observation.profile[Kind::Function] = Some(Hits { points: functions(&lines).collect(), counts: None });
        observation.profile[Kind::Line] = Some(Hits { points: lines.into_iter().collect(), counts: None });
        writer.add(observation)
    })?;
    snapshot(&project.root, &writer, Measured::JustNow(started), suitecut_core::ecosystem::languages())?;
    writer.finish()?;
    Ok(())
}

fn write_module(module: u32, folder: &Path, writer: &StoreWriter) -> Result<()> {
    let path = format!("module{module}.c");
    let catalogue = writer.catalogue();
    let mut text = String::new();
    let file = Some(catalogue.file(&path));
    for function in 0..MODULE_FUNCTIONS {
        let name = format!("module{module}_step{function}");
        let first = 1 + function * (FUNCTION_LINES + 1);
        catalogue.set_end_line(catalogue.intern(Kind::Function, file, first, &name), first + FUNCTION_LINES);
        for line in first..first + FUNCTION_LINES {
            catalogue.intern(Kind::Line, file, line, "");
        }
        writeln!(text, "void {name}(int *total) {{")?;
        (first + 1..first + FUNCTION_LINES).try_for_each(|line| writeln!(text, "    *total += {line};"))?;
        text += "}\n";
    }
    Ok(fs::write(folder.join(path), text)?)
}
