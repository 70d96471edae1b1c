//! Reads the hook's journal (`c/hook.h`) into an account of a test's processes.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use path_clean::PathClean;

use super::calls::{self, Code, StrandFile};
use super::fields::{Fields, read_at};
use super::module::{Module, Modules};
use crate::model::CallSequence;
use crate::{InFile, Result};

/// `JOURNAL_BYTES` in `c/journal.c`. The file is sparse.
pub(super) const JOURNAL_BYTES: u64 = 16 << 20;
const HEADER_BYTES: usize = 16;
const LOST_EVENTS: u32 = 1;
const LOST_FILES: u32 = 2;
const LOST_CALLS: u32 = 4;

/// What the hook saw of one test.
#[derive(Default)]
pub(in crate::coverage) struct Journal {
    /// Some process ran out of the hook's sight, so the rest of this account may be incomplete.
    pub(in crate::coverage) blind: bool,
    /// Some process wrote its coverage outside the test's folder.
    pub(in crate::coverage) strayed: bool,
    /// A program with counters was started without the hook, so nobody saw whether it wrote them.
    pub(in crate::coverage) unwatched: bool,
    /// The absolute paths that it tried to read, and did not find.
    pub(in crate::coverage) missing: BTreeSet<PathBuf>,
    lost: u32,
    images: Vec<Image>,
    /// Each program and library that ran.
    modules: BTreeMap<PathBuf, Option<Arc<Module>>>,
    opened: BTreeSet<PathBuf>,
    /// By their number.
    strands: BTreeMap<u32, StrandFile>,
}

/// One program in one process: from a fork or an exec to the next exec or the end.
#[derive(Clone, Default)]
struct Image {
    /// The process and its ancestors, oldest first, each counted from the test's first process. The system numbers
    /// processes as they begin, so this order does not depend on how they are scheduled afterwards.
    lineage: Vec<u32>,
    program: PathBuf,
    /// It has counters, and has not written them.
    owes_coverage: bool,
    has_counters: bool,
    forked: bool,
}

struct Record<'a> {
    event: u8,
    process: u32,
    strand: u32,
    number: u64,
    path: &'a Path,
}

/// The state of a reading.
struct JournalReader<'a> {
    journal: Journal,
    path: &'a Path,
    known: &'a Modules,
    first_process: u32,
    /// The latest image of each process.
    current: HashMap<u32, usize>,
    /// Processes that called exec, and have not reported the new program.
    executing: HashSet<u32>,
    spawned: Vec<u32>,
    /// Processes whose latest program has counters, and can load the hook.
    measured: HashSet<u32>,
}

impl Journal {
    pub(super) fn read(path: &Path, started: &[u32], known: &Modules) -> Result<Self> {
        let file = File::open(path).in_file(path)?;
        let header = read_at(&file, 0, HEADER_BYTES).in_file(path)?;
        let mut header = Fields(&header);
        let used = header.u32().unwrap_or(0) as usize;
        let lost = header.u32().unwrap_or(LOST_EVENTS);
        let body = read_at(&file, HEADER_BYTES, used.min(JOURNAL_BYTES as usize - HEADER_BYTES)).in_file(path)?;
        let mut reader = JournalReader {
            journal: Self { lost, ..Self::default() },
            path,
            known,
            first_process: started.first().copied().unwrap_or(0),
            current: HashMap::new(),
            executing: HashSet::new(),
            spawned: started.to_vec(),
            measured: HashSet::new(),
        };
        let mut rest = Fields(&body);
        while !rest.0.is_empty() {
            if Record::take(&mut rest).and_then(|record| reader.apply(&record)).is_none() {
                reader.journal.lost |= LOST_EVENTS;
                break;
            }
        }
        let JournalReader { mut journal, current, executing, spawned, measured, .. } = reader;
        journal.unwatched =
            measured.iter().any(|process| executing.contains(process) || !current.contains_key(process));
        let silent =
            current.is_empty() || !executing.is_empty() || spawned.iter().any(|process| !current.contains_key(process));
        journal.blind |= silent || journal.lost & LOST_EVENTS != 0;
        Ok(journal)
    }

    /// Whether a process with coverage counters ended, or still runs, without having written them.
    pub(in crate::coverage) fn lacks_coverage(&self) -> bool {
        self.lost & LOST_EVENTS == 0 && self.images.iter().any(|image| image.owes_coverage)
    }

    /// The absolute paths that the test read or ran, if that is known in full. Programs that are
    /// measured are left out: their coverage says more.
    pub(in crate::coverage) fn opened(&self) -> Option<impl Iterator<Item = &PathBuf>> {
        let is_measured =
            |path: &PathBuf| self.modules.get(path).and_then(Option::as_ref).is_some_and(|it| it.is_measured);
        let paths = self.opened.iter().chain(self.modules.keys()).filter(move |path| !is_measured(path));
        (!self.blind && self.lost & LOST_FILES == 0).then_some(paths)
    }

    /// Whether all measured code that ran has reported its calls to the hook.
    pub(in crate::coverage) fn sees_calls(&self) -> bool {
        let mute = self.modules.values().flatten().any(|module| module.writes_gcda && !module.reports_calls);
        !self.blind && !mute && !self.strands.is_empty()
    }

    /// The calls of each thread of each process, or `None` if some were lost.
    pub(in crate::coverage) fn calls(&self) -> Option<CallSequence> {
        let mut strands: Vec<&StrandFile> = self.strands.values().collect();
        strands.sort_by_key(|strand| (&self.images[strand.image].lineage, strand.image, strand.thread));
        calls::read(&strands).filter(|_| self.lost & LOST_CALLS == 0)
    }
}

impl<'a> Record<'a> {
    fn take(fields: &mut Fields<'a>) -> Option<Self> {
        let event = fields.u32()? as u8;
        let length = fields.u32()? as usize;
        let process = fields.u32()?;
        let strand = fields.u32()?;
        let number = fields.u64()?;
        let text = &fields.bytes(length.next_multiple_of(8))?[..length];
        Some(Self { event, process, strand, number, path: Path::new(OsStr::from_bytes(text)) })
    }
}

impl JournalReader<'_> {
    /// `None` for a record that makes no sense.
    fn apply(&mut self, record: &Record) -> Option<()> {
        let &Record { event, process, strand, number, path } = record;
        let image = self.current.get(&process).copied();
        match event {
            b'S' => self.start(process, number as u32, path),
            b'K' => {
                let parent = self.journal.images[*self.current.get(&(number as u32))?].clone();
                let lineage = self.lineage(process, number as u32);
                self.begin(process, Image { lineage, owes_coverage: parent.has_counters, forked: true, ..parent });
            }
            b'X' => self.execute(process, number as u32, path),
            b'F' => _ = self.executing.remove(&process),
            b'D' => self.journal.blind = true,
            b'M' => self.load(image, path),
            b'O' if number == 1 => _ = self.journal.missing.insert(path.clean()),
            b'O' => _ = self.journal.opened.insert(path.clean()),
            b'G' => {
                self.journal.strayed |= number == 0;
                image.into_iter().for_each(|image| self.journal.images[image].owes_coverage = false);
            }
            b'T' => {
                let path = self.path.with_added_extension(strand.to_string());
                let thread = (number as u32).wrapping_sub(process);
                self.journal.strands.insert(strand, StrandFile { path, image: image?, thread, code: Vec::new() });
            }
            b'C' => {
                let file = self.journal.strands.get_mut(&strand)?;
                let path =
                    if path.is_absolute() { path.into() } else { self.journal.images[file.image].program.clone() };
                file.code.push(Code { module: self.known.get(&path), path, base: number });
            }
            _ => return None,
        }
        Some(())
    }

    fn lineage(&self, process: u32, parent: u32) -> Vec<u32> {
        let ancestors = self.current.get(&parent).map_or(&[][..], |&parent| &self.journal.images[parent].lineage);
        [ancestors, &[process.wrapping_sub(self.first_process)]].concat()
    }

    fn begin(&mut self, process: u32, image: Image) {
        self.current.insert(process, self.journal.images.len());
        self.journal.images.push(image);
    }

    fn start(&mut self, process: u32, parent: u32, program: &Path) {
        let replaced = self.executing.remove(&process).then(|| self.current.get(&process).copied()).flatten();
        let lineage = match replaced {
            Some(image) => self.journal.images[image].lineage.clone(),
            None => self.lineage(process, parent),
        };
        self.begin(process, Image { lineage, program: program.into(), ..Image::default() });
        self.load(Some(self.journal.images.len() - 1), program);
        self.journal.blind |= self.journal.modules[&program.clean()].as_ref().is_some_and(|module| module.evades_hook);
    }

    fn execute(&mut self, caller: u32, process: u32, program: &Path) {
        if caller != process {
            self.spawned.push(process);
        } else {
            self.executing.insert(process);
            // The few lines between a fork and its exec are the one loss that we accept: every spawn has them.
            if let Some(&image) = self.current.get(&process) {
                let image = &mut self.journal.images[image];
                image.owes_coverage &= !image.forked;
            }
        }
        self.measured.remove(&process);
        if program.is_absolute() {
            // A static program can exec a dynamic one, whose start would pass for its own.
            let module = self.known.get(program);
            self.journal.blind |= module.as_ref().is_some_and(|module| module.evades_hook);
            self.measured.extend(module.as_ref().filter(|it| it.is_measured && !it.evades_hook).map(|_| process));
            if module.is_none_or(|module| !module.is_measured) {
                self.journal.opened.insert(program.clean());
            }
        }
    }

    fn load(&mut self, image: Option<usize>, path: &Path) {
        let module = self.journal.modules.entry(path.clean()).or_insert_with(|| self.known.get(path));
        let Some(image) = image.map(|image| &mut self.journal.images[image]) else { return };
        if !image.has_counters && module.as_ref().is_some_and(|module| module.writes_gcda) {
            (image.has_counters, image.owes_coverage) = (true, true);
        }
    }
}
