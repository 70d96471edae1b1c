//! Reading the coverage that other tools wrote.
//!
//! [`import`] finds the files (`survey`), decides which test each stands for (`layout`), and has each format's reader
//! put its hits into a `Sink`. A new format is one file with a [`Format`], and one line in the list below.

mod builds;
mod call_log;
mod cobertura;
pub mod coverage_py;
mod fields;
mod gcda;
mod gcov;
mod gcov_json;
pub mod gdb;
mod go;
mod import;
mod input;
mod istanbul;
mod jacoco;
mod json;
pub mod junit;
mod layout;
mod lcov;
mod llvm_json;
mod matrix;
mod probe;
mod purecov;
mod readers;
mod roster;
mod sink;
mod survey;
mod table;
mod uftrace;
mod workers;
mod xml;

use std::path::Path;

pub use self::go::FORMAT as GO;
pub use self::import::{ImportOptions, import};
pub use self::lcov::FORMAT as LCOV;
pub use self::llvm_json::FORMAT as LLVM_JSON;
use self::probe::Probe;
pub use self::readers::Readers;
use self::sink::Sink;
use crate::model::Digest;
use crate::{Error, Result};

/// A file has the first format that recognises it. Where two report on one source for one test, the first counts.
static FORMATS: [&Format; 17] = [
    &matrix::FORMAT,
    &gcda::FORMAT,
    &gcov_json::FORMAT,
    &gcov::FORMAT,
    &purecov::FORMAT,
    &llvm_json::FORMAT,
    &istanbul::FORMAT,
    &coverage_py::DATABASE,
    &coverage_py::REPORT,
    &go::FORMAT,
    &lcov::FORMAT,
    &jacoco::FORMAT,
    &cobertura::FORMAT,
    &junit::FORMAT,
    &uftrace::FORMAT,
    &gdb::FORMAT,
    &table::FORMAT,
];

/// A kind of input file.
pub struct Format {
    /// As `--format` takes it.
    name: &'static str,
    recognises: fn(&Probe<'_>) -> bool,
    reader: Reader,
    /// Set where a tool writes several files for one run, so that a folder stands for the test.
    parts: Option<Parts>,
    /// How to record this format for each test.
    per_test: &'static str,
}

type Read = fn(&Path, &mut Sink<'_, '_>) -> Result<()>;

#[derive(Clone, Copy)]
enum Reader {
    Coverage(Read),
    /// The calls of one test.
    Calls(Read),
    Matrix,
    /// Outcomes and times, of tests that other inputs may name in another way.
    Results,
    Table,
}

struct Parts {
    /// Whether the file has the name that its tool gave it, and not a test's.
    is_part: fn(&Probe<'_>) -> bool,
    /// What the file reports on, which is the same in every test.
    subject: fn(&Path) -> Option<Digest>,
}

impl Format {
    /// Letter case and punctuation do not matter.
    fn named(name: &str) -> Result<&'static Self> {
        let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        FORMATS.into_iter().find(|format| letters(format.name) == letters(name)).ok_or_else(|| {
            Error::new(format!("`{name}` is not a format")).cure(format!("Choose from: {}.", Self::names()))
        })
    }

    fn names() -> String {
        FORMATS.map(|format| format.name).join(", ")
    }

    fn rank(&self) -> usize {
        FORMATS.iter().take_while(|format| *format != &self).count()
    }
}

impl PartialEq for Format {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
