//! The file through which a test's processes learn which mutant is on, and say what they reached.
//!
//! Each ecosystem's `runtime/switch` maps it into memory. It starts with eight 64-bit numbers:
//!
//! | Number | Written by | Meaning |
//! |---|---|---|
//! | active | us | The mutant that is on, or 0 |
//! | recording | us | 1 to mark the mutants that are reached, 2 to compare values too |
//! | steps | the test | How many switches it has passed |
//! | most steps | us | Beyond this the process ends itself |
//! | most bytes | us | The limit on a process's memory, and on a file that it writes |
//! | attached | the test | 1 once a process has found the board |
//! | ran away | the test | 1 if it went beyond the most steps |
//! | quick steps | us | Up to this a site may take its shortcut: the most steps, or 0 while recording |
//!
//! Two bytes for each mutant follow: it was reached, and it would have changed a value.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use roaring::RoaringBitmap;

use super::custody::Custody;
use crate::site::Invocation;
use crate::{InFile, Result};

/// A mutant's number in the schema and on the switchboard. 0 stands for none.
pub(crate) type MutantId = u32;

/// The variable that names a process's board.
const BOARD_VARIABLE: &str = "SUITECUT_BOARD";
const HEADER: usize = 64;
const MOST_BYTES: u64 = 4 << 30;

/// What the processes of one run are to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Setting {
    Plain,
    Reach,
    Compare,
    Mutant { id: MutantId, most_steps: u64 },
}

/// What they did.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reading {
    pub(crate) steps: u64,
    pub(crate) attached: bool,
    pub(crate) ran_away: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Marks {
    pub(crate) reached: RoaringBitmap,
    /// The reached mutants that changed a value, or may have.
    pub(crate) changed: RoaringBitmap,
}

pub(crate) struct Switchboard {
    path: PathBuf,
    file: File,
    mark_bytes: usize,
    /// The mutants whose switches compare values.
    comparable: RoaringBitmap,
    /// For the processes that are started on this board from now on.
    pub(crate) custody: Custody,
}

impl Switchboard {
    /// A board for mutants up to the number `last`, with none of them on.
    pub(crate) fn create(path: PathBuf, last: MutantId, comparable: RoaringBitmap) -> Result<Self> {
        // A process that an earlier run left behind keeps the old file, and cannot write to this one.
        let _ = std::fs::remove_file(&path);
        let file = File::create_new(&path).in_file(&path)?;
        let board = Self { path, file, mark_bytes: 2 * (last as usize + 1), comparable, custody: Custody::default() };
        board.file.set_len((HEADER + board.mark_bytes) as u64).in_file(&board.path)?;
        board.set(Setting::Plain)?;
        Ok(board)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Makes a program use this board, under its custody. `exchange` is the folder through which it talks with us.
    pub(crate) fn attach(&self, program: Invocation, exchange: &Path) -> Invocation {
        self.custody.apply(program.env(BOARD_VARIABLE, &self.path), exchange)
    }

    pub(crate) fn set(&self, setting: Setting) -> Result<()> {
        let (active, recording, most_steps) = match setting {
            Setting::Plain => (0, 0, u64::MAX),
            Setting::Reach => (0, 1, u64::MAX),
            Setting::Compare => (0, 2, u64::MAX),
            Setting::Mutant { id, most_steps } => (id.into(), 0, most_steps),
        };
        let quick_steps = if recording == 0 { most_steps } else { 0 };
        let header = [active, recording, 0, most_steps, MOST_BYTES, 0, 0, quick_steps];
        let mut bytes: Vec<u8> = header.into_iter().flat_map(u64::to_ne_bytes).collect();
        if recording != 0 {
            bytes.resize(HEADER + self.mark_bytes, 0);
        }
        self.file.write_all_at(&bytes, 0).in_file(&self.path)
    }

    pub(crate) fn read(&self) -> Result<Reading> {
        let mut bytes = [0; HEADER];
        self.file.read_exact_at(&mut bytes, 0).in_file(&self.path)?;
        let number = |place: usize| u64::from_ne_bytes(bytes.as_chunks().0[place]);
        // A library in a process that stays says only once that it is attached, but it goes on counting.
        Ok(Reading { steps: number(2), attached: number(5) != 0 || number(2) != 0, ran_away: number(6) != 0 })
    }

    pub(crate) fn marks(&self) -> Result<Marks> {
        let mut bytes = vec![0; self.mark_bytes];
        self.file.read_exact_at(&mut bytes, HEADER as u64).in_file(&self.path)?;
        let mut marks = Marks::default();
        for (id, &[reached, changed]) in (0..).zip(bytes.as_chunks().0) {
            if reached != 0 {
                marks.reached.insert(id);
            }
            if changed != 0 || (reached != 0 && !self.comparable.contains(id)) {
                marks.changed.insert(id);
            }
        }
        Ok(marks)
    }
}
