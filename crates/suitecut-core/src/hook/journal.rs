//! Reads a journal into an account of what its processes did.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;
use path_clean::PathClean;

use super::access::{Access, How, Section, Sections};
use super::calls::{self, Code, StrandFile};
use super::fields::Fields;
use super::module::{Compiler, Module, Modules};
use super::processes::Processes;
use super::records::{self, LOST_CALLS, LOST_EVENTS, LOST_FILES, Record};
use crate::model::{CallSequence, Flaw};
use crate::{InFile, Result};

/// What the hook and the tracer saw.
pub(crate) struct Journal {
    path: PathBuf,
    /// How many bytes of records were read.
    length: usize,
    lost: u32,
    sections: Sections,
    processes: Processes,
    /// Each program and library that ran.
    modules: BTreeMap<PathBuf, Option<Arc<Module>>>,
    /// By their number.
    strands: BTreeMap<u32, StrandFile>,
    /// The .gcda files that processes could not open, each with its process and its bytes.
    held: Vec<(u32, PathBuf, Vec<u8>)>,
}

impl Journal {
    pub(super) fn read(path: &Path, started: &[u32], known: &Modules) -> Result<Self> {
        let (body, lost) = records::read(path).in_file(path)?;
        let mut journal = Self {
            path: path.to_owned(),
            length: body.len(),
            lost,
            sections: Sections::new(),
            processes: Processes::new(started),
            modules: BTreeMap::new(),
            strands: BTreeMap::new(),
            held: Vec::new(),
        };
        let mut rest = Fields(&body);
        while !rest.0.is_empty() {
            if Record::take(&mut rest).and_then(|record| journal.apply(&record, known)).is_none() {
                journal.lost |= LOST_EVENTS;
                break;
            }
        }
        let sections = &mut journal.sections.all;
        for section in journal.processes.blind_sections() {
            sections[section].blind = true;
        }
        for image in &journal.processes.images {
            sections[image.section].lacks_coverage |= image.owes_coverage();
        }
        if journal.lost & (LOST_EVENTS | LOST_FILES) != 0 || journal.processes.images.is_empty() {
            sections.iter_mut().for_each(|section| section.blind = true);
        }
        Ok(journal)
    }

    /// Whether some process ran out of sight, so that the rest of this account may be incomplete.
    pub(crate) fn is_blind(&self) -> bool {
        self.sections().iter().any(|section| section.blind)
    }

    /// Whether records were added since it was read.
    pub(crate) fn has_grown(&self) -> bool {
        records::length(&self.path).is_ok_and(|(length, _)| length > self.length)
    }

    pub(crate) fn sections(&self) -> &[Section] {
        &self.sections.all
    }

    /// Every use of a path or a variable, if those are known in full.
    pub(crate) fn accesses(&self) -> Option<impl Iterator<Item = &Access> + Clone> {
        (!self.is_blind()).then(|| self.sections().iter().flat_map(|section| &section.accesses))
    }

    /// The reasons to think that more code ran than the counters show.
    pub(crate) fn gaps(&self) -> Vec<Flaw> {
        if self.lost & LOST_EVENTS == 0 { self.processes.gaps() } else { vec![Flaw::JournalFull] }
    }

    /// Whether measured code ran in a process that measured code had started.
    pub(crate) fn has_measured_descendants(&self) -> bool {
        self.processes.has_measured_descendants()
    }

    /// Each .gcda file that a process could not open, with what it would have written there.
    pub(crate) fn held_counters(&self) -> impl Iterator<Item = (&Path, &[u8])> {
        self.held.iter().map(|(_, path, bytes)| (path.as_path(), bytes.as_slice()))
    }

    /// Each program and shared library that ran.
    pub(crate) fn modules(&self) -> impl Iterator<Item = (&Path, &Module)> {
        self.modules.iter().filter_map(|(path, module)| Some((path.as_path(), module.as_deref()?)))
    }

    /// How many Go programs were started. One that has been deleted since may have been one.
    pub(crate) fn go_starts(&self) -> usize {
        let is_go = |path: &Path| match self.modules.get(&path.clean()) {
            Some(Some(module)) => module.compiler == Compiler::Go,
            _ => true,
        };
        self.processes.images.iter().filter(|image| image.traced && is_go(&image.program)).count()
    }

    /// The processes that have not ended.
    pub(crate) fn living(&self) -> Vec<u32> {
        let lives = |&(process, traced): &(u32, bool)| {
            let about = |name: &str| std::fs::read(format!("/proc/{process}/{name}"));
            let is_running = about("status").is_ok_and(|status| memmem::find(&status, b"\nState:\tZ").is_none());
            // The number may have passed to a stranger. In the midst of an exec, a process has no environment.
            let names_journal = |name| {
                let text = about(name).unwrap_or_default();
                text.is_empty() || memmem::find(&text, self.path.as_os_str().as_bytes()).is_some()
            };
            is_running && (traced || names_journal("maps") || names_journal("environ"))
        };
        self.processes.all().into_iter().filter(lives).map(|(process, _)| process).collect()
    }

    /// Whether all measured code that ran has reported its calls to the hook.
    pub(crate) fn sees_calls(&self) -> bool {
        let mute = self.modules().any(|(_, module)| module.writes_gcda && !module.reports_calls);
        !self.is_blind() && !mute && !self.strands.is_empty()
    }

    /// The calls of each thread of each process, or `None` if some were lost.
    pub(crate) fn calls(&self) -> Option<CallSequence> {
        let mut strands: Vec<&StrandFile> = self.strands.values().collect();
        strands.sort_by_key(|strand| (&self.processes.images[strand.image].lineage, strand.image, strand.thread));
        calls::read(&strands).filter(|_| self.lost & LOST_CALLS == 0)
    }

    /// `None` for a record that makes no sense.
    fn apply(&mut self, record: &Record<'_>, known: &Modules) -> Option<()> {
        let &Record { event, process, strand, number, path } = record;
        let section = self.sections.current();
        let program = self.processes.image_of(process).map_or_else(|| Path::new("").into(), |it| it.program.clone());
        match event {
            records::STARTED | records::TRACED => {
                self.processes.start(process, number as u32, path, section, event == records::TRACED);
                self.load(process, path, true, known);
            }
            records::FORKED => self.processes.fork(process, number as u32, section)?,
            records::FORKING => self.processes.forking(process, number as u32),
            records::EXECUTING => {
                self.processes.execute(process, number as u32, known.get(path), section);
                if path.is_absolute() {
                    self.sections.add(path, How::Ran, (&program, process));
                }
            }
            records::EXEC_FAILED => self.processes.exec_failed(process),
            records::SHELLING => self.processes.shelling(process, section),
            records::DROPPED => self.sections.go_blind(),
            records::LOADING if !path.is_absolute() => self.processes.image_of(process)?.loading = Some(path.into()),
            records::LOADING if path.exists() => self.load(process, path, true, known),
            records::LOADING => self.sections.add(path, How::Missing, (&program, process)),
            records::LIBRARY => {
                self.load(process, path, false, known);
                self.processes.image_of(process)?.loading = None;
            }
            records::ACCESSED => self.sections.add_recorded(path, number, (&program, process))?,
            records::COUNTED => self.processes.count(process, path, number),
            records::HELD => {
                self.held.push((process, path.into(), Vec::new()));
                self.sections.all[section].lacks_coverage = true;
            }
            records::PIECE => {
                let (_, _, bytes) = self.held.iter_mut().rfind(|held| held.0 == process)?;
                let piece = path.as_os_str().as_bytes();
                let start = usize::try_from(number).ok().filter(|&start| start <= bytes.len())?;
                bytes.splice(start..bytes.len().min(start + piece.len()), piece.iter().copied());
            }
            // The child of a bare `clone` has no image.
            records::RETURNED => self.processes.image_of(process).into_iter().for_each(|it| it.returned = true),
            records::UNWOUND => self.processes.image_of(process).into_iter().for_each(|it| it.unwound = true),
            records::MARKED => self.sections.begin(path.to_string_lossy().into_owned(), process),
            records::THREAD => {
                let path = self.path.with_added_extension(strand.to_string());
                let image = self.processes.index_of(process)?;
                let thread = (number as u32).wrapping_sub(process);
                self.strands.insert(strand, StrandFile { path, image, thread, code: Vec::new() });
            }
            records::CODE => {
                let file = self.strands.get_mut(&strand)?;
                let path = if path.is_absolute() { path } else { &self.processes.images[file.image].program };
                file.code.push(Code { module: known.get(path), path: path.into(), base: number });
            }
            _ => return None,
        }
        Some(())
    }

    fn load(&mut self, process: u32, path: &Path, is_new: bool, known: &Modules) {
        let module = self.modules.entry(path.clean()).or_insert_with(|| known.get(path));
        let Some(image) = self.processes.image_of(process) else { return };
        self.sections.add(path, How::Ran, (&image.program, process));
        if let Some(module) = module {
            image.load(path, module, is_new);
        }
    }
}
