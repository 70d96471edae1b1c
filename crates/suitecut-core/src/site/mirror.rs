//! A copy of the project, in which we build or test.
//!
//! Files are compared by content. One that changes gets the present time, so that it is newer than all that was made
//! from it, even if the original went back in time. The others keep theirs, which release archives rely on.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use path_clean::PathClean;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::folders::remove;
use super::route::{Route, Treatment};
use super::stamp::Stamp;
use crate::hashing::{Digest, digest, digest_file};
use crate::paths::{from_stored, to_stored};
use crate::{InFile, Result};

/// By its path in the project, a file's other content, or `None` if it is to be absent.
pub(crate) type Replacements = BTreeMap<String, Option<Vec<u8>>>;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Mirror {
    entries: BTreeMap<String, Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    shape: Shape,
    digest: Digest,
    /// The time that the copy is given.
    dated: SystemTime,
    /// The stamp under which the original is known to have this digest.
    original: Option<Stamp>,
    copy: Option<Stamp>,
    /// The build wrote other content over the copy.
    rewritten: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Shape {
    File { executable: bool },
    Folder,
    Link,
}

/// What the mirror should hold at one path.
struct Wanted<'a> {
    shape: Shape,
    content: Content<'a>,
}

enum Content<'a> {
    Nothing,
    Original(Metadata),
    Bytes(&'a [u8]),
    Target(PathBuf),
}

#[derive(Default)]
pub(crate) struct Changes {
    /// Files with other content.
    pub(crate) edited: BTreeSet<String>,
    /// Paths that came or went, changed their mode, or lead elsewhere.
    pub(crate) reshaped: BTreeSet<String>,
    /// One of them was a copy that the build had written over.
    pub(crate) undid_the_build: bool,
}

impl Mirror {
    /// Makes the mirror equal to the project with the replacements in it. It also mends what tests have spoiled.
    pub(crate) fn sync(&mut self, route: &Route, replacements: &Replacements) -> Result<Changes> {
        let wanted = wanted(route, replacements);
        let mut changes = Changes::default();
        for (path, _) in self.entries.extract_if(.., |path, _| !wanted.contains_key(path)) {
            remove(&route.to.join(from_stored(&path)))?;
            changes.reshaped.insert(path);
        }
        fs::create_dir_all(route.to).in_file(route.to)?;
        let now = (!self.entries.is_empty()).then(SystemTime::now);
        for (path, wanted) in wanted {
            let original = route.from.join(from_stored(&path));
            let copy = route.to.join(from_stored(&path));
            let old = self.entries.remove(&path);
            // A file that vanishes or cannot be read is not there for the user's build either.
            let Some(mut entry) = wanted.entry(&original, old.as_ref(), now) else {
                remove(&copy)?;
                changes.reshaped.extend(old.map(|_| path));
                continue;
            };
            match old {
                Some(old) if old.shape == entry.shape && old.digest == entry.digest && old.is_intact(&copy) => {
                    entry = Entry { original: entry.original, ..old };
                }
                old => {
                    wanted.write(&original, &copy, entry.dated)?;
                    entry.copy = stamp_of_copy(&copy);
                    changes.undid_the_build |= old.as_ref().is_some_and(|old| old.rewritten);
                    let is_edit =
                        matches!(entry.shape, Shape::File { .. }) && old.is_some_and(|it| it.shape == entry.shape);
                    let kind = if is_edit { &mut changes.edited } else { &mut changes.reshaped };
                    kind.insert(path.clone());
                }
            }
            self.entries.insert(path, entry);
        }
        Ok(changes)
    }

    /// Removes all that builds and tests have added or altered. The next [`Mirror::sync`] restores the latter.
    pub(crate) fn clean(&self, top: &Path) -> Result<()> {
        self.additions(top).iter().try_for_each(|path| remove(path))
    }

    /// The files and whole folders that builds and tests have added or altered.
    pub(crate) fn additions(&self, top: &Path) -> Vec<PathBuf> {
        let mut additions = Vec::new();
        let mut found = WalkDir::new(top).min_depth(1).into_iter();
        while let Some(Ok(file)) = found.next() {
            let inside = file.path().strip_prefix(top).unwrap_or(file.path());
            if self.entries.get(&to_stored(inside)).is_none_or(|entry| entry.rewritten) {
                if file.file_type().is_dir() {
                    found.skip_current_dir();
                }
                additions.push(file.into_path());
            }
        }
        additions
    }

    /// Whether nothing has written to a copy, or removed one, since the last [`Mirror::sync`].
    pub(crate) fn is_untouched(&self, top: &Path) -> bool {
        self.entries.iter().all(|(path, entry)| entry.is_intact(&top.join(from_stored(path))))
    }

    /// Takes what a build has just done to the copies as its own work, which is not to be undone.
    pub(crate) fn accept_rewrites(&mut self, top: &Path) {
        for (path, entry) in self.entries.iter_mut().filter(|(_, entry)| matches!(entry.shape, Shape::File { .. })) {
            let copy = top.join(from_stored(path));
            if !entry.is_intact(&copy) {
                entry.rewritten = digest_file(&copy).ok() != Some(entry.digest);
                entry.copy = stamp_of_copy(&copy);
            }
        }
    }

    pub(crate) fn rewritten(&self) -> BTreeSet<String> {
        self.entries.iter().filter(|(_, entry)| entry.rewritten).map(|(path, _)| path.clone()).collect()
    }

    /// The paths that are in the mirror just as they are in the project.
    pub(crate) fn faithful(&self) -> BTreeSet<PathBuf> {
        self.entries.iter().filter(|(_, entry)| !entry.rewritten).map(|(path, _)| from_stored(path)).collect()
    }
}

impl Entry {
    fn is_intact(&self, copy: &Path) -> bool {
        if self.shape == Shape::Folder { copy.is_dir() } else { stamp_of_copy(copy) == self.copy }
    }
}

fn stamp_of_copy(copy: &Path) -> Option<Stamp> {
    fs::symlink_metadata(copy).ok().as_ref().map(Stamp::new)
}

/// Sorted so that a folder comes before what it holds.
fn wanted<'a>(route: &Route, replacements: &'a Replacements) -> BTreeMap<String, Wanted<'a>> {
    const FOLDER: Wanted<'static> = Wanted { shape: Shape::Folder, content: Content::Nothing };
    let mut wanted = BTreeMap::new();
    for (path, about, treatment) in route.list() {
        let found = if treatment == Treatment::Link {
            Wanted { shape: Shape::Link, content: Content::Target(route.from.join(&path)) }
        } else if about.is_dir() {
            FOLDER
        } else if let Some(target) = link_target(route, &path) {
            Wanted { shape: Shape::Link, content: Content::Target(target) }
        } else {
            let executable = about.permissions().mode() & 0o100 != 0;
            Wanted { shape: Shape::File { executable }, content: Content::Original(about) }
        };
        wanted.insert(to_stored(&path), found);
    }
    for (path, content) in replacements {
        let inside = from_stored(path).clean();
        if inside.is_absolute() || inside.starts_with("..") {
            continue;
        }
        let old = wanted.remove(&to_stored(&inside));
        let Some(bytes) = content else { continue };
        let executable = old.is_some_and(|old| old.shape == Shape::File { executable: true });
        wanted.insert(to_stored(&inside), Wanted { shape: Shape::File { executable }, content: Content::Bytes(bytes) });
        for folder in inside.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()) {
            wanted.insert(to_stored(folder), FOLDER);
        }
    }
    wanted
}

/// A link into the project leads into the mirror, and any other to where the original does.
fn link_target(route: &Route, link: &Path) -> Option<PathBuf> {
    let original = route.from.join(link);
    let written = fs::read_link(&original).ok()?;
    let target = original.parent()?.join(&written).clean();
    Some(match target.strip_prefix(route.from) {
        Ok(inside) => route.to.join(inside),
        Err(_) => target,
    })
}

impl Wanted<'_> {
    /// `now` is the time for a file that has changed, and `None` while the mirror is first filled.
    fn entry(&self, original: &Path, old: Option<&Entry>, now: Option<SystemTime>) -> Option<Entry> {
        let mut stamp = None;
        let mut dated = now;
        let digest = match &self.content {
            Content::Nothing => Digest::default(),
            Content::Bytes(bytes) => digest(bytes),
            Content::Target(target) => digest(target.as_os_str().as_bytes()),
            Content::Original(about) => {
                stamp = Some(Stamp::new(about)).filter(|stamp| stamp.is_settled());
                // A file from the future would make some builds start over for ever.
                dated = dated.or(about.modified().ok().filter(|time| time.elapsed().is_ok()));
                match old {
                    Some(old) if stamp.is_some() && old.original == stamp => old.digest,
                    _ => digest_file(original).ok()?,
                }
            }
        };
        let dated = match old {
            Some(old) if old.digest == digest => old.dated,
            _ => dated.unwrap_or_else(SystemTime::now),
        };
        Some(Entry { shape: self.shape, digest, dated, original: stamp, copy: None, rewritten: false })
    }

    fn write(&self, original: &Path, copy: &Path, dated: SystemTime) -> Result<()> {
        remove(copy)?;
        match &self.content {
            Content::Nothing => return fs::create_dir(copy).in_file(copy),
            Content::Target(target) => return symlink(target, copy).in_file(copy),
            Content::Original(_) => fs::copy(original, copy).map(drop).in_file(copy)?,
            Content::Bytes(bytes) => {
                let mode = if self.shape == (Shape::File { executable: true }) { 0o755 } else { 0o644 };
                fs::write(copy, bytes).in_file(copy)?;
                fs::set_permissions(copy, fs::Permissions::from_mode(mode)).in_file(copy)?;
            }
        }
        File::open(copy).and_then(|file| file.set_modified(dated)).in_file(copy)
    }
}
