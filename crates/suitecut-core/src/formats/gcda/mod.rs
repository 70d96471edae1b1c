//! .gcno and .gcda files of GCC 8 to 15 and of clang, read without gcov.
//!
//! The compiler writes a .gcno, the *notes*, for each object; a run writes a .gcda with that object's counters. The
//! notes are compiled once into an [`Object`], which every test then shares.

mod fallback;
mod flow;
mod locate;
mod notes;
mod object;
mod records;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use hashbrown::HashMap;

use self::locate::{stale, stamp};
use self::notes::Notes;
use self::object::Object;
use self::records::{DATA_MAGIC, Damage, Header, NOTES_MAGIC};
use super::context::Context;
use super::file_head::FileHead;
use super::format::{Format, Parts, Reader};
use super::input;
use super::sink::Sink;
use crate::locking::lock;
use crate::model::{Digest, FileId, digest};
use crate::{Error, InFile, Result};

pub(super) use self::locate::NotesIndex;

pub(super) static FORMAT: Format = Format {
    name: "gcda",
    recognises: |file| is_named_as_counters(file.path) || records::has_magic(file.head, DATA_MAGIC),
    reader: Reader::Counters,
    parts: Some(Parts { is_part: |_| true, subject }),
    per_test: "Run each test with GCOV_PREFIX set to a folder of its own, or let `suitecut collect` do that.",
};

/// A compile of an object: its name, and the stamp in its files.
type Compile = (PathBuf, u32);
/// Filled by the first thread that needs the object; `None` for notes of an unknown version.
type Slot = Arc<OnceLock<Result<Option<Object>>>>;

/// The notes that have been compiled, and where to look for more.
#[derive(Default)]
pub(super) struct Objects {
    compiled: Mutex<HashMap<Compile, Slot>>,
    pub(super) index: NotesIndex,
    /// The command for .gcda files of an unknown version.
    pub(super) gcov: Option<String>,
}

impl Objects {
    fn slot(&self, name: &Path, stamp: u32) -> Slot {
        Arc::clone(lock(&self.compiled).entry((name.to_owned(), stamp)).or_default())
    }
}

impl From<Damage> for Error {
    fn from(damage: Damage) -> Self {
        match damage {
            Damage::WrongMagic => input::cut_short("it does not begin like a .gcno or .gcda file"),
            Damage::Truncated => input::cut_short("it ends too early"),
            Damage::Inconsistent(detail) => input::cut_short(detail),
            Damage::OtherCompile => Error::new("its counters do not fit its .gcno file, which is stale or truncated")
                .cure("Rebuild, delete the old .gcda files, and run the tests again."),
        }
    }
}

pub(super) fn is_named_as_counters(path: &Path) -> bool {
    FileHead::of_name(path).extension() == "gcda"
}

pub(super) fn is_named_as_notes(path: &Path) -> bool {
    FileHead::of_name(path).extension() == "gcno"
}

fn subject(gcda: &Path) -> Option<Digest> {
    Some(digest(&stamp(gcda, DATA_MAGIC).ok()?.to_le_bytes()))
}

/// Whether the notes of `gcda` can be found, so that it can be read in place of gcov's output beside it.
pub(super) fn has_notes(gcda: &Path, objects: &Objects, context: &Context<'_>) -> bool {
    stamp(gcda, DATA_MAGIC).is_ok_and(|stamp| objects.index.find(gcda, stamp, context.paths).is_ok())
}

pub(super) fn read(gcda: &Path, objects: &Objects, sink: &mut Sink<'_, '_>) -> Result<()> {
    let paths = sink.context.paths;
    // Each test has the object under the same name in its own folder.
    let name = gcda.strip_prefix(sink.folder).unwrap_or(gcda);
    count(gcda, name, |stamp| objects.index.find(gcda, stamp, paths), objects, sink)
}

pub(super) fn read_with_notes(gcda: &Path, gcno: &Path, objects: &Objects, sink: &mut Sink<'_, '_>) -> Result<()> {
    let check = |wanted| if stamp(gcno, NOTES_MAGIC)? == wanted { Ok(gcno.to_owned()) } else { Err(stale(gcno)) };
    count(gcda, gcno, check, objects, sink)
}

/// `locate` finds the notes with a given stamp.
fn count(
    gcda: &Path,
    name: &Path,
    locate: impl Fn(u32) -> Result<PathBuf>,
    objects: &Objects,
    sink: &mut Sink<'_, '_>,
) -> Result<()> {
    let bytes = input::bytes(gcda)?;
    let Header { version, stamp, rest } = Header::read(&bytes, DATA_MAGIC)?;
    if !version.is_known() {
        return fallback::run_gcov(&bytes, &locate(stamp)?, version, objects.gcov.clone(), sink);
    }
    let mut slot = objects.slot(name, stamp);
    if slot.get().is_none() {
        let gcno = locate(stamp)?;
        slot = objects.slot(&gcno, stamp);
        slot.get_or_init(|| compile(&gcno, name, false, sink.context).in_file(&gcno));
        lock(&objects.compiled).insert((name.to_owned(), stamp), Arc::clone(&slot));
    }
    match slot.wait().as_ref().map_err(Error::clone)? {
        Some(object) => Ok(object.count(rest, version.major(), sink)?),
        None => Err(Damage::OtherCompile.into()),
    }
}

/// `None` if the version is unknown. `in_place` says that the notes lie where the compiler wrote them.
fn compile(gcno: &Path, name: &Path, in_place: bool, context: &Context<'_>) -> Result<Option<Object>> {
    let bytes = input::bytes(gcno)?;
    let header = Header::read(&bytes, NOTES_MAGIC)?;
    if !header.version.is_known() {
        return Ok(None);
    }
    let mut notes = Notes::decode(header)?;
    if let Some(folder) = context.paths.copy().and_then(|copy| copy.working_folder(gcno)) {
        notes.folder = Some(folder.to_string_lossy().into_owned());
    } else if in_place {
        locate::find_sources(&mut notes, gcno, context.paths);
    }
    Object::check_build(&notes, name, gcno, context)?;
    Ok(Some(Object::compile(&notes, context)?))
}

/// Empty for notes of an unknown version, whose points appear only once gcov has reported them.
pub(super) fn functions(gcno: &Path, objects: &Objects, context: &Context<'_>) -> Result<Vec<(FileId, String)>> {
    let slot = objects.slot(gcno, stamp(gcno, NOTES_MAGIC)?);
    let object =
        slot.get_or_init(|| compile(gcno, gcno, true, context).in_file(gcno)).as_ref().map_err(Error::clone)?;
    Ok(object.iter().flat_map(|object| object.functions.clone()).collect())
}
