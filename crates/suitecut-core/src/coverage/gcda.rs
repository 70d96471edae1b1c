//! Reads the .gcda files that one test wrote under its `GCOV_PREFIX`, and notices those that went elsewhere.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::SystemTime;

use path_clean::PathClean;
use walkdir::{DirEntry, WalkDir};

use super::instruments::Instruments;
use super::recording::Recording;
use crate::hook::Journal;
use crate::locking::lock;
use crate::model::{Doubt, FileId, Flaw};
use crate::site::Invocation;
use crate::store::facts::written_since;
use crate::{Error, InFile, Result};

/// In a test's folder, the one that takes its .gcda files.
pub(super) const PREFIX: &str = "counters";

/// Makes a program that was built with `--coverage` write its counters into a test's folder.
pub(super) fn attach_counters(program: Invocation, folder: &Path) -> Invocation {
    program.env("GCOV_PREFIX", folder.join(PREFIX)).env("GCOV_PREFIX_STRIP", "0")
}

/// Sends a program's counters to a folder that nobody reads.
pub(crate) fn discard_counters(program: Invocation, folder: &Path) -> Invocation {
    // GCC 12 aborts if it joins a prefix to a relative -fprofile-dir. Stripping a folder leaves a slash in front.
    program.env("GCOV_PREFIX", folder).env("GCOV_PREFIX_STRIP", "1")
}

/// The objects of the build.
#[derive(Default)]
pub(crate) struct Objects {
    /// The .gcno for each path at which a program meant to write a .gcda.
    notes: Mutex<HashMap<PathBuf, PathBuf>>,
    in_project: OnceLock<Vec<PathBuf>>,
}

impl Objects {
    /// Records the .gcda files under a prefix, and gives the doubts about them. `None` if there is no such file.
    pub(super) fn read_counters(&self, prefix: &Path, recording: &mut Recording<'_>) -> Result<Option<Vec<Doubt>>> {
        let mut doubts = None;
        for gcda in files_under(prefix, "gcda") {
            let meant = Path::new("/").join(gcda.strip_prefix(prefix).unwrap_or(&gcda)).clean();
            let gcno = self.notes_for(recording.instruments, &meant)?;
            // The folder is gone by the time that anyone reads the message.
            let renamed = |error: Error| if error.path() == Some(&gcda) { error.moved_to(&meant) } else { error };
            let found = recording.readers().gcda(&gcda, &gcno, &mut recording.recorder).map_err(renamed)?;
            doubts.get_or_insert_with(Vec::new).extend(found);
        }
        Ok(doubts)
    }

    /// Records the counters that confined processes have left in the journal. `folder` is the test's.
    pub(super) fn read_held(
        &self,
        journal: &Journal,
        folder: &Path,
        recording: &mut Recording<'_>,
    ) -> Result<Vec<Doubt>> {
        let (gcda, mut doubts) = (folder.join("held.gcda"), Vec::new());
        for (meant, bytes) in journal.held_counters() {
            let gcno = self.notes_for(recording.instruments, &meant.clean())?;
            fs::write(&gcda, bytes).in_file(&gcda)?;
            // A process that is killed while it writes leaves half a file.
            let found = recording.readers().gcda(&gcda, &gcno, &mut recording.recorder);
            doubts.extend(found.unwrap_or_else(|_| vec![Flaw::CountersDamaged.on_all()]));
        }
        Ok(doubts)
    }

    /// Whether a .gcda in the build tree itself was written since `began`.
    pub(super) fn strayed(&self, root: &Path, began: SystemTime) -> bool {
        let known: Vec<PathBuf> = lock(&self.notes).keys().filter(|gcda| !gcda.starts_with(root)).cloned().collect();
        let mut paths = self.in_project(root).iter().map(|gcno| gcno.with_extension("gcda")).chain(known);
        paths.any(|gcda| fs::metadata(gcda).is_ok_and(|file| written_since(&file, began)))
    }

    fn in_project(&self, root: &Path) -> &[PathBuf] {
        self.in_project.get_or_init(|| files_under(root, "gcno").collect())
    }

    fn notes_for(&self, instruments: &Instruments<'_>, gcda: &Path) -> Result<PathBuf> {
        if let Some(gcno) = lock(&self.notes).get(gcda) {
            return Ok(gcno.clone());
        }
        let gcno = self.locate(instruments.root(), unflattened(gcda).with_extension("gcno"))?;
        let sources = instruments.readers.gcno(&gcno)?.into_iter().map(|(file, _)| file).collect();
        // Our own build goes by content, and keeps an object whose source was only touched.
        if instruments.paths.copy().is_none() {
            warn_if_outdated(instruments, &gcno, sources);
        }
        instruments.baseline().add_object(instruments.root(), &gcno, instruments.began);
        lock(&self.notes).insert(gcda.into(), gcno.clone());
        Ok(gcno)
    }

    /// Where the compiler put the notes or, if the build was moved since, the likest path in the project.
    fn locate(&self, root: &Path, gcno: PathBuf) -> Result<PathBuf> {
        if gcno.is_file() {
            return Ok(gcno);
        }
        let shared_tail = |other: &Path| {
            other.iter().rev().zip(gcno.iter().rev()).take_while(|(theirs, ours)| theirs == ours).count()
        };
        let namesakes = self.in_project(root).iter().filter(|other| other.file_name() == gcno.file_name());
        namesakes.max_by_key(|other| (shared_tail(other), *other)).cloned().ok_or_else(|| {
            Error::new("a test ran this object, but the notes that the compiler wrote for it are gone")
                .in_file(&gcno)
                .cure("Rebuild, and keep the .gcno files beside the objects.")
        })
    }
}

/// With `-fprofile-dir`, GCC writes all counters into that folder, and spells each object's path with `#` for `/`.
fn unflattened(gcda: &Path) -> PathBuf {
    let name = gcda.file_name().and_then(|name| name.to_str()).filter(|name| name.starts_with('#'));
    name.map_or(gcda.into(), |name| Path::new(&name.replace("#^", "#..").replace('#', "/")).clean())
}

fn files_under(folder: &Path, extension: &'static str) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| entry.file_name() != ".git").flatten();
    entries.map(DirEntry::into_path).filter(move |path| path.extension().is_some_and(|it| it == extension))
}

/// Times of change are too easily disturbed, by a checkout or a copy, to refuse a build on their word. But
/// `select` does not trust such a store.
fn warn_if_outdated(instruments: &Instruments<'_>, gcno: &Path, sources: BTreeSet<FileId>) {
    let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    let compiled = modified(gcno);
    let mut paths = sources.into_iter().map(|file| instruments.catalogue.path(file));
    if let Some(source) = paths.find(|path| modified(&instruments.root().join(path)) > compiled) {
        let message = format!(
            "{source} is newer than its object. If it was edited, rebuild and collect again: the store would pair \
             the new text with the old coverage."
        );
        instruments.warn_once("outdated", &message);
        instruments.baseline().outdated.insert(source);
    }
}
