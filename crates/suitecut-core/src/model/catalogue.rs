//! The numbering of files and points that all the tests of one suite share.

use std::hash::BuildHasher;
use std::ops::RangeInclusive;
use std::sync::{Mutex, MutexGuard, OnceLock};

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use super::{FileId, Kind, PerKind, Point};
use crate::locking::lock;

pub(crate) const MOST_BRANCHES_ON_A_LINE: u32 = 65_536;

/// What identifies a point within its kind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key<'a> {
    pub(super) file: Option<FileId>,
    pub(super) line: u32,
    pub(super) name: &'a str,
}

impl<'a> Key<'a> {
    #[inline]
    pub(super) fn new(kind: Kind, file: Option<FileId>, line: u32, name: &'a str) -> Self {
        Self { file, line: if kind == Kind::Function { 0 } else { line }, name }
    }

    fn of(kind: Kind, point: &'a Point) -> Self {
        Self::new(kind, point.file, point.line, &point.name)
    }
}

/// Gives each file and point an id, from any thread. Ids depend on the order of arrival, so no result may depend on
/// them. It also lists the points that no test runs.
#[derive(Default)]
pub struct Catalogue {
    entries: Mutex<Entries>,
    crowded_line: OnceLock<(FileId, u32)>,
}

#[derive(Default)]
struct Entries {
    paths: Vec<String>,
    file_ids: HashMap<String, FileId>,
    points: PerKind<Vec<Point>>,
    point_ids: PerKind<HashTable<u32>>,
    hasher: DefaultHashBuilder,
    branches_by_line: HashMap<(FileId, u32), u32>,
    test_code: HashMap<FileId, Vec<RangeInclusive<u32>>>,
    /// Whether `test_code` has grown since the last save, so that saved points need another look.
    more_test_code: bool,
    unsaved_files: Vec<FileId>,
    unsaved_points: Vec<(Kind, u32)>,
}

/// The entries that are new or changed since the last call of [`Catalogue::take_unsaved`].
pub(crate) struct Unsaved {
    pub(crate) files: Vec<(FileId, String)>,
    pub(crate) points: Vec<(Kind, u32, Point)>,
}

impl Catalogue {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        lock(&self.entries)
    }

    /// The id of a path, which [`crate::paths::Paths::resolve`] should have produced.
    pub fn file(&self, path: &str) -> FileId {
        let mut entries = self.entries();
        if let Some(&file) = entries.file_ids.get(path) {
            return file;
        }
        let file = FileId(entries.paths.len() as u32);
        entries.paths.push(path.to_owned());
        entries.file_ids.insert(path.to_owned(), file);
        entries.unsaved_files.push(file);
        file
    }

    pub fn path(&self, file: FileId) -> String {
        self.entries().paths[file.index()].clone()
    }

    /// Every path, by id.
    pub fn paths(&self) -> Vec<String> {
        self.entries().paths.clone()
    }

    /// Gives a file another path, unless that path is taken.
    pub(crate) fn rename(&self, from: &str, to: &str) {
        let mut entries = self.entries();
        if !entries.file_ids.contains_key(to)
            && let Some(file) = entries.file_ids.remove(from)
        {
            entries.paths[file.index()] = to.to_owned();
            entries.file_ids.insert(to.to_owned(), file);
            entries.unsaved_files.push(file);
        }
    }

    /// The id of a point. A [`super::Recorder`] gives the same ids without taking the lock.
    pub fn intern(&self, kind: Kind, file: Option<FileId>, line: u32, name: &str) -> u32 {
        let Entries { points, point_ids, hasher, unsaved_points, branches_by_line, .. } = &mut *self.entries();
        let points = &mut points[kind];
        let key = Key::new(kind, file, line, name);
        let key_of = |&id: &u32| Key::of(kind, &points[id as usize]);
        let entry =
            point_ids[kind].entry(hasher.hash_one(key), |id| key_of(id) == key, |id| hasher.hash_one(key_of(id)));
        let id = *entry.or_insert(points.len() as u32).get();
        if id as usize == points.len() {
            points.push(Point { file, line, name: name.into(), ..Point::default() });
            unsaved_points.push((kind, id));
            if let (Kind::Branch, Some(file), 1..) = (kind, file, line) {
                let branches = branches_by_line.entry((file, line)).or_default();
                *branches += 1;
                if *branches > MOST_BRANCHES_ON_A_LINE {
                    self.crowded_line.get_or_init(|| (file, line));
                }
            }
        }
        id
    }

    /// The first line that has got more than [`MOST_BRANCHES_ON_A_LINE`] branches.
    #[inline]
    pub(crate) fn crowded_line(&self) -> Option<(FileId, u32)> {
        self.crowded_line.get().copied()
    }

    /// Interns a point of another catalogue, whose `file` is already one of ours, and adds its marks to ours.
    pub fn adopt(&self, kind: Kind, point: &Point) -> u32 {
        let id = self.intern(kind, point.file, point.line, &point.name);
        self.update(kind, id, |ours| {
            ours.end_line = ours.end_line.max(point.end_line);
            ours.noisy |= point.noisy;
            ours.shared |= point.shared;
            ours.test_code |= point.test_code;
        });
        id
    }

    pub fn point(&self, kind: Kind, id: u32) -> Point {
        self.entries().points[kind][id as usize].clone()
    }

    /// Every point of a kind, by id.
    pub fn points(&self, kind: Kind) -> Vec<Point> {
        self.entries().points[kind].clone()
    }

    /// Lends every point of a kind. `read` must not use the catalogue.
    pub(crate) fn with_points<T>(&self, kind: Kind, read: impl FnOnce(&[Point]) -> T) -> T {
        read(&self.entries().points[kind])
    }

    pub fn set_end_line(&self, function: u32, end_line: u32) {
        self.update(Kind::Function, function, |point| point.end_line = point.end_line.max(end_line));
    }

    pub(crate) fn mark_noisy(&self, kind: Kind, id: u32) {
        self.update(kind, id, |point| point.noisy = true);
    }

    pub(crate) fn mark_shared(&self, kind: Kind, id: u32) {
        self.update(kind, id, |point| point.shared = true);
    }

    /// Marks the functions, lines and branches on these lines, now or later, as the tests' own code. `0..=u32::MAX`
    /// is the whole file. The points show the mark once they are saved.
    pub(crate) fn mark_test_code(&self, file: FileId, lines: RangeInclusive<u32>) {
        let Entries { test_code, more_test_code, .. } = &mut *self.entries();
        let marked = test_code.entry(file).or_default();
        if !marked.contains(&lines) {
            marked.push(lines);
            *more_test_code = true;
        }
    }

    fn update(&self, kind: Kind, id: u32, change: impl FnOnce(&mut Point)) {
        let Entries { points, unsaved_points, .. } = &mut *self.entries();
        let point = &mut points[kind][id as usize];
        let marks = |point: &Point| (point.end_line, point.noisy, point.shared, point.test_code);
        let before = marks(point);
        change(point);
        if before != marks(point) {
            unsaved_points.push((kind, id));
        }
    }

    pub(crate) fn take_unsaved(&self) -> Unsaved {
        let mut entries = self.entries();
        entries.apply_test_code();
        let Entries { paths, points, unsaved_files, unsaved_points, .. } = &mut *entries;
        unsaved_points.sort_unstable();
        unsaved_points.dedup();
        Unsaved {
            files: unsaved_files.drain(..).map(|file| (file, paths[file.index()].clone())).collect(),
            points: unsaved_points.drain(..).map(|(kind, id)| (kind, id, points[kind][id as usize].clone())).collect(),
        }
    }
}

impl Entries {
    fn apply_test_code(&mut self) {
        let candidates: Vec<(Kind, u32)> = if std::mem::take(&mut self.more_test_code) {
            self.points.iter().flat_map(|(kind, points)| (0..points.len() as u32).map(move |id| (kind, id))).collect()
        } else {
            self.unsaved_points.clone()
        };
        for (kind, id) in candidates.into_iter().filter(|&(kind, _)| Kind::CODE.contains(&kind)) {
            let point = &mut self.points[kind][id as usize];
            let marked = point.file.and_then(|file| self.test_code.get(&file));
            if !point.test_code && marked.into_iter().flatten().any(|lines| lines.contains(&point.line)) {
                point.test_code = true;
                self.unsaved_points.push((kind, id));
            }
        }
    }
}
