//! What each format says about itself.

use std::path::Path;

use super::file_head::FileHead;
use super::sink::Sink;
use crate::Result;
use crate::model::Digest;

/// A kind of input file.
pub struct Format {
    /// As `--format` takes it.
    pub(super) name: &'static str,
    pub(super) recognises: fn(&FileHead<'_>) -> bool,
    pub(super) reader: Reader,
    /// Set where a tool writes several files for one run, so that a folder stands for the test.
    pub(super) parts: Option<Parts>,
    /// How to record this format for each test.
    pub(super) per_test: &'static str,
}

type Read = fn(&Path, &mut Sink<'_, '_>) -> Result<()>;

#[derive(Clone, Copy)]
pub(super) enum Reader {
    Coverage(Read),
    /// The coverage in .gcda files, which are read with their notes.
    Counters,
    /// The calls of one test.
    Calls(Read),
    Matrix,
    /// Outcomes and times, of tests that other inputs may name in another way.
    Results,
    Table,
}

impl Reader {
    /// Whether a file or its folder stands for a test, unless the file names tests itself.
    pub(super) fn is_per_test(self) -> bool {
        matches!(self, Self::Coverage(_) | Self::Counters | Self::Calls(_))
    }
}

pub(super) struct Parts {
    /// Whether the file has the name that its tool gave it, and not a test's.
    pub(super) is_part: fn(&FileHead<'_>) -> bool,
    /// What the file reports on, which is the same in every test.
    pub(super) subject: fn(&Path) -> Option<Digest>,
}

impl PartialEq for Format {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
