//! Unified diffs, as `git diff` and `diff -u` write them.

use std::fs;
use std::path::{Component, Path, PathBuf};

use diffy::patch_set::{FileOperation, FilePatch, ParseOptions, PatchSet};
use diffy::{Line, apply_bytes};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::tree::{Content, Overlay};
use crate::{Error, InFile, Result, text};

const LARGEST_DIFF: u64 = 1 << 30;
const HOW_TO_MAKE: &str = "Make it with `git diff` or `diff -ruN OLD NEW`.";
/// How many leading folders to take off the paths, as with `patch -p`, in the order in which that is tried.
const STRIPS: [usize; 8] = [1, 0, 2, 3, 4, 5, 6, 7];

/// A file that holds a diff of any number of files.
pub struct Diff {
    path: PathBuf,
    /// With LF at the end of each line.
    text: Vec<u8>,
}

/// What a diff does to one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Patched {
    /// As written, with any `a/`. `None` for a file that is added.
    pub old_path: Option<String>,
    pub new_path: Option<String>,
    /// In the old version's numbers, ascending.
    pub removed: Vec<u32>,
    /// In the new version's numbers, ascending.
    pub added: Vec<u32>,
}

impl Diff {
    pub fn read(path: &Path) -> Result<Self> {
        let too_large =
            || Error::new("this diff is larger than the limit of 1 GiB").cure("Apply it, and leave out --diff.");
        let decoded = |file| DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        let bytes = text::read_up_to(path, LARGEST_DIFF, decoded, too_large).in_file(path)?;
        Ok(Self { path: path.to_owned(), text: with_line_feeds(&bytes) })
    }

    pub fn files(&self) -> Result<Vec<Patched>> {
        Ok(self.patches()?.iter().map(describe).collect())
    }

    /// Writes the diff's changes into the files under `root`.
    pub fn apply(&self, root: &Path) -> Result<()> {
        let [_, after] = self.sides(root)?;
        after.into_iter().try_for_each(|(name, content)| {
            let path = root.join(name);
            match content {
                Content::Bytes(bytes) => fs::write(&path, bytes).in_file(&path),
                Content::Absent => fs::remove_file(&path).in_file(&path),
                Content::Unknown => Err(Error::new("the diff does not hold this file's new text").in_file(&path)),
            }
        })
    }

    /// The version before the diff, where the working tree has it applied, and the version after it, where not.
    pub(crate) fn sides(&self, root: &Path) -> Result<[Overlay; 2]> {
        let patches = self.patches()?;
        let mut best = None;
        for strip in STRIPS {
            let mut sides = [Overlay::new(), Overlay::new()];
            // A series of patches to one file is undone from its end.
            let undone: Vec<bool> =
                patches.iter().rev().map(|it| apply(it, strip, true, root, &mut sides[0])).collect();
            let done = patches.iter().map(|it| apply(it, strip, false, root, &mut sides[1]));
            let fits = done.zip(undone.into_iter().rev()).map(|(done, undone)| done || undone);
            let misfits: Vec<&FilePatch<[u8]>> = patches.iter().zip(fits).filter(|it| !it.1).map(|it| it.0).collect();
            if misfits.is_empty() {
                return Ok(sides);
            } else if best.is_none_or(|(count, _)| misfits.len() < count) {
                best = Some((misfits.len(), misfits[0]));
            }
        }
        let file =
            best.map(|(_, patch)| describe(patch)).and_then(|it| it.new_path.or(it.old_path)).unwrap_or_default();
        Err(Error::new(format!("the diff of {file} does not fit the working tree, either before or after it"))
            .in_file(&self.path)
            .cure("Check out one of the diff's two versions, or leave out --diff to compare with the store."))
    }

    fn patches(&self) -> Result<Vec<FilePatch<'_, [u8]>>> {
        if self.text.trim_ascii().is_empty() {
            return Ok(Vec::new());
        }
        let refuse = |cause: String| Error::new(cause).in_file(&self.path).cure(HOW_TO_MAKE);
        let starts =
            |start: &'static str| super::diff::lines(&self.text).find(|line| line.starts_with(start.as_bytes()));
        let is_git = starts("diff --git ").is_some();
        if let Some(line) = starts("Only in ").or(starts("Binary files ")).filter(|_| !is_git) {
            return Err(refuse(format!("the diff leaves a change out: {}", String::from_utf8_lossy(line))));
        }
        let options = if is_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() };
        let patches: Result<_, _> = PatchSet::parse_bytes(&self.text, options).collect();
        patches.map_err(|error| refuse(format!("this is not a unified diff ({error})")))
    }
}

fn with_line_feeds(bytes: &[u8]) -> Vec<u8> {
    let is_return = |at: usize| bytes[at] == b'\r' && bytes.get(at + 1).is_some_and(|next| b"\r\n".contains(next));
    (0..bytes.len()).filter(|&at| !is_return(at)).map(|at| bytes[at]).collect()
}

fn describe(patch: &FilePatch<[u8]>) -> Patched {
    let text = |path: &[u8]| Some(String::from_utf8_lossy(path).into_owned());
    let (old_path, new_path) = match patch.operation() {
        FileOperation::Create(path) => (None, text(path)),
        FileOperation::Delete(path) => (text(path), None),
        FileOperation::Modify { original, modified } => (text(original), text(modified)),
        // git leaves its prefixes off these.
        FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => {
            (text(&[b"a/", &from[..]].concat()), text(&[b"b/", &to[..]].concat()))
        }
    };
    let mut removed = Vec::new();
    let mut added = Vec::new();
    for hunk in patch.patch().as_text().into_iter().flat_map(|text| text.hunks()) {
        let mut old = hunk.old_range().start() as u32..;
        let mut new = hunk.new_range().start() as u32..;
        for line in hunk.lines() {
            match line {
                Line::Context(_) => drop((old.next(), new.next())),
                Line::Delete(_) => removed.extend(old.next()),
                Line::Insert(_) => added.extend(new.next()),
            }
        }
    }
    Patched { old_path, new_path, removed, added }
}

/// Applies or undoes the patch of one file in `version`, and says whether it fits.
fn apply(patch: &FilePatch<[u8]>, strip: usize, undo: bool, root: &Path, version: &mut Overlay) -> bool {
    let Patched { old_path, new_path, .. } = describe(patch);
    let inside = |path: &String| {
        let rest: Vec<&str> = path.split('/').skip(strip).filter(|&part| part != ".").collect();
        let rest = rest.join("/");
        let stays_inside = Path::new(&rest).components().all(|part| matches!(part, Component::Normal(_)));
        (stays_inside && !rest.is_empty()).then_some(rest)
    };
    let mut from = old_path.as_ref().and_then(inside);
    let mut to = new_path.as_ref().and_then(inside);
    let read = |path: &String| match version.get(path) {
        Some(Content::Bytes(bytes)) => Some(bytes.clone()),
        Some(_) => None,
        None => fs::read(root.join(path)).ok(),
    };
    if patch.operation().is_modify() {
        // As in `diff -u a.c.orig a.c`, two names stand for one file.
        let path = [&to, &from].into_iter().flatten().find(|path| read(path).is_some()).or(to.as_ref()).cloned();
        from.clone_from(&path);
        to = path;
    }
    if from.is_some() != old_path.is_some() || to.is_some() != new_path.is_some() {
        return false;
    } else if undo {
        std::mem::swap(&mut from, &mut to);
    }
    let before = from.as_ref().and_then(read);
    // `diff -N` writes a file that is absent as an empty one.
    let hunks = patch.patch().as_text().map_or(&[][..], |text| text.hunks());
    let may_be_absent = matches!(hunks, [hunk] if (if undo { hunk.new_range() } else { hunk.old_range() }).end() == 0);
    if (from.is_some() && before.is_none() && !may_be_absent) || (to != from && to.as_ref().and_then(read).is_some()) {
        return false;
    }
    let before = before.unwrap_or_default();
    let after = match patch.patch().as_text() {
        Some(_) if hunks.is_empty() && from != to => Content::Bytes(before),
        Some(text) if !hunks.is_empty() => {
            let before = with_line_feeds(&before);
            match apply_bytes(&before, &if undo { text.reverse() } else { text.clone() }) {
                // It changes nothing but line ends, which were taken out to make it fit.
                Ok(bytes) if bytes == before => Content::Unknown,
                Ok(bytes) => Content::Bytes(bytes),
                Err(_) => return false,
            }
        }
        // Binary content, or a mode.
        _ => Content::Unknown,
    };
    if patch.operation().is_copy() && undo {
        to = None;
    }
    version.extend(from.filter(|_| undo || !patch.operation().is_copy()).map(|from| (from, Content::Absent)));
    version.extend(to.map(|to| (to, after)));
    true
}
