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
use super::git;
use super::route::{Listing, Route, Treatment};
use super::siblings::Siblings;
use super::stamp::Stamp;
use crate::hashing::{Digest, digest, digest_file};
use crate::paths::{from_stored, to_stored};
use crate::{InFile, Result};

/// By its path in the project, a file's other content, or `None` if it is to be absent.
pub(crate) type Replacements = BTreeMap<String, Option<Vec<u8>>>;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Mirror {
    /// By their paths from the top.
    entries: BTreeMap<String, Entry>,
    siblings: Siblings,
    stand_ins: BTreeSet<String>,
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

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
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

/// Paths are relative to the project's root.
#[derive(Default)]
pub(crate) struct Changes {
    /// Files with other content.
    pub(crate) edited: BTreeSet<String>,
    /// Paths that came or went, changed their mode, or lead elsewhere.
    pub(crate) reshaped: BTreeSet<String>,
    /// One of them was a copy that the build had written over.
    pub(crate) undid_the_build: bool,
}

/// What a mirror held, in terms that do not depend on where it lay.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Inventory {
    entries: BTreeMap<String, (Shape, u64)>,
    siblings: Siblings,
}

impl Mirror {
    /// `top` is where this mirror lies.
    pub(crate) fn inventory(&self, top: &Path) -> Inventory {
        let describe = |(path, entry): (&String, &Entry)| {
            let target =
                (entry.shape == Shape::Link).then(|| fs::read_link(top.join(from_stored(path))).ok()).flatten();
            let portable = |target: PathBuf| digest(target.strip_prefix(top).unwrap_or(&target).as_os_str().as_bytes());
            (path.clone(), (entry.shape, u128::from_le_bytes(target.map_or(entry.digest, portable)) as u64))
        };
        Inventory { entries: self.entries.iter().map(describe).collect(), siblings: self.siblings.clone() }
    }

    /// Has the next [`Mirror::sync`] copy the siblings that another mirror of this project held.
    pub(crate) fn take_siblings(&mut self, other: &Inventory) {
        self.siblings.clone_from(&other.siblings);
    }

    pub(crate) fn changes_since(&self, top: &Path, earlier: &Inventory) -> Changes {
        let now = self.inventory(top).entries;
        let mut changes = Changes::default();
        for path in now.keys().chain(earlier.entries.keys()) {
            match (earlier.entries.get(path), now.get(path)) {
                (was, now) if was == now => false,
                (Some((was, _)), Some((now @ Shape::File { .. }, _))) if was == now => {
                    changes.edited.insert(self.in_project(path))
                }
                _ => changes.reshaped.insert(self.in_project(path)),
            };
        }
        changes
    }

    /// For a project that may lie below the top of its repository. Its copy lies as far below the top of the mirror.
    pub(crate) fn of_project(top: &Path, root: &Path) -> Self {
        Self { siblings: Siblings::of(top, root), ..Self::default() }
    }

    /// Makes the mirror equal to the project with the replacements in it. It also mends what tests have spoiled.
    ///
    /// Each stand-in is left as an empty folder or as nothing, so that a build cannot write through it.
    pub(crate) fn sync<'r>(&mut self, route: &Route, replacements: &'r Replacements) -> Result<Changes> {
        let from_top = |(path, content): (&String, &'r Option<Vec<u8>>)| {
            let inside = self.siblings.project.join(from_stored(path)).clean();
            (inside.is_relative() && !inside.starts_with("..")).then_some((inside, content.as_deref()))
        };
        let replacements: Vec<_> = replacements.iter().filter_map(from_top).collect();
        replacements.iter().for_each(|(path, _)| _ = self.siblings.add(route.from, path));
        let Listing { entries, stand_ins } = self.list(route);
        let wanted = wanted(route, entries, replacements);
        let mut changes = Changes::default();
        self.stand_ins.iter().try_for_each(|path| remove(&route.to.join(from_stored(path))))?;
        let stand_ins = stand_ins.iter().map(|path| to_stored(path)).collect();
        changes.reshaped.extend(self.stand_ins.symmetric_difference(&stand_ins).cloned());
        self.stand_ins = stand_ins;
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
        for path in self.stand_ins().iter().filter(|path| route.from.join(path).is_dir()) {
            fs::create_dir_all(route.to.join(path)).in_file(route.to.join(path))?;
        }
        for paths in [&mut changes.edited, &mut changes.reshaped] {
            *paths = paths.iter().map(|path| self.in_project(path)).collect();
        }
        Ok(changes)
    }

    /// Takes in the siblings that new and edited files name, and those that these name in turn.
    fn list(&mut self, route: &Route) -> Listing {
        let tracked = git::tracked_with_folders(route.from);
        let mut searched = BTreeSet::new();
        loop {
            let listing = route.list(&tracked, &self.siblings);
            let mut has_grown = false;
            for (path, about, _) in listing.entries.iter().filter(|it| it.2 == Treatment::Copy && !it.1.is_dir()) {
                let is_known =
                    self.entries.get(&to_stored(path)).is_some_and(|it| it.original == Some(Stamp::new(about)));
                if !is_known && self.siblings.holds(path) && searched.insert(path.clone()) {
                    has_grown |= self.siblings.add_named_by(route.from, path);
                }
            }
            if !has_grown {
                return listing;
            }
        }
    }

    /// Has the next [`Mirror::sync`] copy what a build looked for behind a stand-in. Says whether there is any such.
    pub(crate) fn add_missed(&mut self, top: &Path, paths: &BTreeSet<PathBuf>) -> bool {
        let is_behind = |path: &&PathBuf| path.ancestors().any(|it| self.stand_ins.contains(&to_stored(it)));
        paths.iter().filter(is_behind).filter(|path| self.siblings.add(top, path)).count() > 0
    }

    /// Has the next [`Mirror::sync`] copy the whole repository. Says whether that is more than it holds.
    pub(crate) fn add_all(&mut self) -> bool {
        self.siblings.add_all();
        !self.stand_ins.is_empty()
    }

    /// Turns each stand-in into a link to the original, for the tests that reach one by a path that they compute.
    pub(crate) fn link_stand_ins(&self, route: &Route) -> Result<()> {
        self.stand_ins().iter().try_for_each(|path| {
            let link = route.to.join(path);
            remove(&link)?;
            symlink(route.from.join(path), &link).in_file(&link)
        })
    }

    pub(crate) fn stand_ins(&self) -> BTreeSet<PathBuf> {
        self.stand_ins.iter().map(|path| from_stored(path)).collect()
    }

    /// Where the project lies below the top.
    pub(crate) fn project(&self) -> &Path {
        &self.siblings.project
    }

    fn in_project(&self, from_top: &str) -> String {
        to_stored(&pathdiff::diff_paths(from_stored(from_top), self.project()).unwrap_or_default())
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
            let inside = to_stored(inside);
            if self.entries.get(&inside).is_none_or(|entry| entry.rewritten) && !self.stand_ins.contains(&inside) {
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
        self.entries.iter().filter(|(_, entry)| entry.rewritten).map(|(path, _)| self.in_project(path)).collect()
    }

    /// The paths from the top that are in the mirror just as they are in the project.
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
fn wanted<'a>(
    route: &Route,
    listed: Vec<(PathBuf, Metadata, Treatment)>,
    replacements: Vec<(PathBuf, Option<&'a [u8]>)>,
) -> BTreeMap<String, Wanted<'a>> {
    const FOLDER: Wanted<'static> = Wanted { shape: Shape::Folder, content: Content::Nothing };
    let mut wanted = BTreeMap::new();
    for (path, about, treatment) in listed {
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
    for (inside, content) in replacements {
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
