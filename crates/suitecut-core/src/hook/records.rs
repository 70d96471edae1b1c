//! The layout of the journal's file, which `c/journal.h` defines.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::fields::{Fields, read_at};

pub(super) const HEADER_BYTES: usize = 4096;
pub(super) const KEEPS_COVERAGE_AT: usize = 20;
pub(super) const PYTHON_PATH_AT: usize = 24;

pub(super) const LOST_EVENTS: u32 = 1;
pub(super) const LOST_FILES: u32 = 2;
pub(super) const LOST_CALLS: u32 = 4;

pub(super) const STARTED: u8 = b'S';
pub(super) const TRACED: u8 = b'E';
pub(super) const FORKED: u8 = b'K';
pub(super) const FORKING: u8 = b'B';
pub(super) const EXECUTING: u8 = b'X';
pub(super) const EXEC_FAILED: u8 = b'F';
pub(super) const SHELLING: u8 = b'W';
pub(super) const DROPPED: u8 = b'D';
pub(super) const LOADING: u8 = b'L';
pub(super) const LIBRARY: u8 = b'M';
pub(super) const ACCESSED: u8 = b'O';
pub(super) const COUNTED: u8 = b'G';
pub(super) const HELD: u8 = b'H';
pub(super) const PIECE: u8 = b'I';
pub(super) const RETURNED: u8 = b'R';
pub(super) const UNWOUND: u8 = b'U';
pub(super) const MARKED: u8 = b'P';
pub(super) const THREAD: u8 = b'T';
pub(super) const CODE: u8 = b'C';

/// In the number of a [`COUNTED`] record.
pub(super) const STRAYED: u64 = 1;
pub(super) const UNLOADING: u64 = 2;

pub(super) struct Record<'a> {
    pub(super) event: u8,
    pub(super) process: u32,
    pub(super) strand: u32,
    pub(super) number: u64,
    pub(super) path: &'a Path,
}

/// How many bytes the records take, and what the header says was lost.
pub(super) fn length(path: &Path) -> std::io::Result<(usize, u32)> {
    let file = File::open(path)?;
    let header = read_at(&file, 0, KEEPS_COVERAGE_AT)?;
    let mut header = Fields(&header);
    let used = header.u32().unwrap_or(0) as usize;
    let lost = header.u32().unwrap_or(LOST_EVENTS);
    let room = (file.metadata()?.len() as usize).saturating_sub(HEADER_BYTES);
    Ok((used.min(room), lost))
}

/// The bytes of all records, and what was lost.
pub(super) fn read(path: &Path) -> std::io::Result<(Vec<u8>, u32)> {
    let (length, lost) = length(path)?;
    Ok((read_at(&File::open(path)?, HEADER_BYTES, length)?, lost))
}

impl<'a> Record<'a> {
    pub(super) fn take(fields: &mut Fields<'a>) -> Option<Self> {
        let event = fields.u32()? as u8;
        let length = fields.u32()? as usize;
        let process = fields.u32()?;
        let strand = fields.u32()?;
        let number = fields.u64()?;
        let text = &fields.bytes(length.next_multiple_of(8))?[..length];
        Some(Self { event, process, strand, number, path: Path::new(OsStr::from_bytes(text)) })
    }
}
