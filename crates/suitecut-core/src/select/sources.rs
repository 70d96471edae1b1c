//! The measured version of the code: its lines by file, its outlines, and who names or includes what.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::bytes::Regex;

use crate::Result;
use crate::model::{FileId, Kind, PointSet};
use crate::source::kinds::file_name;
use crate::store::{Store, Test, TestId};
use crate::syntax::{Languages, Outline, pattern, words};

/// The line points of one file, as line and id, ascending.
#[derive(Debug, Default)]
pub(crate) struct Lines(Vec<(u32, u32)>);

impl Lines {
    pub(crate) fn within(&self, span: RangeInclusive<u32>) -> &[(u32, u32)] {
        let rest = &self.0[self.0.partition_point(|point| point.0 < *span.start())..];
        &rest[..rest.partition_point(|point| point.0 <= *span.end())]
    }

    pub(crate) fn all(&self) -> &[(u32, u32)] {
        &self.0
    }

    pub(crate) fn without(&self, lines: &HashSet<u32>) -> Self {
        Self(self.0.iter().copied().filter(|point| !lines.contains(&point.0)).collect())
    }
}

/// The point that a test has if it used a path in some way.
pub(crate) struct PathPoint {
    pub(crate) id: u32,
    pub(crate) is_shared: bool,
}

/// The file that defines a test. An imported store has it only in a name such as `path::test`.
pub(crate) fn defining_file(test: &Test) -> Option<&str> {
    test.file.as_deref().or_else(|| Some(test.name.split_once("::")?.0))
}

/// Outlines and the index are made when first asked for. An edit inside a function needs neither of other files.
pub(crate) struct Sources<'a> {
    pub(crate) store: &'a Store,
    pub(crate) languages: &'a Languages,
    /// Whether the paths that a test asked about were recorded, for any test.
    pub(crate) knows_asked: bool,
    ids: HashMap<&'a str, FileId>,
    lines: Vec<Lines>,
    uses: HashMap<(Kind, FileId), Vec<PathPoint>>,
    /// What tests asked of the code itself, by the file and the name that its ecosystem gave it.
    reads: HashMap<(Option<FileId>, &'a str), PathPoint>,
    /// The tests by the file that defines them.
    tests: OnceCell<BTreeMap<String, Vec<TestId>>>,
    /// The line points that any test ran.
    run: OnceCell<PointSet>,
    outlines: RefCell<HashMap<FileId, Option<Rc<Outline>>>>,
    index: OnceCell<Index>,
}

#[derive(Default)]
pub(crate) struct Index {
    /// The files in which a word occurs, even if only in a comment.
    by_word: HashMap<Box<str>, Vec<FileId>>,
    /// The files that include others, by the file name that they include.
    includers: HashMap<String, BTreeSet<FileId>>,
    /// The path prefixes of the files that the compiler embeds.
    embedding: Vec<String>,
}

impl<'a> Sources<'a> {
    pub(crate) fn new(store: &'a Store, languages: &'a Languages) -> Result<Self> {
        let mut lines: Vec<Lines> = store.files().iter().map(|_| Lines::default()).collect();
        for (id, point) in (0..).zip(store.points(Kind::Line)?) {
            if let Some(file) = point.file {
                lines[file.index()].0.push((point.line, id));
            }
        }
        lines.iter_mut().for_each(|lines| lines.0.sort_unstable());
        let mut reads = HashMap::new();
        let mut uses = HashMap::<_, Vec<_>>::new();
        for kind in [Kind::Opened, Kind::Asked, Kind::Listed] {
            for (id, point) in (0..).zip(store.points(kind)?) {
                if kind == Kind::Asked && !point.name.is_empty() {
                    reads.insert((point.file, &*point.name), PathPoint { id, is_shared: point.shared });
                } else if let Some(file) = point.file {
                    uses.entry((kind, file)).or_default().push(PathPoint { id, is_shared: point.shared });
                }
            }
        }
        let ids = store.files().iter().zip(0..).map(|(file, id)| (file.path.as_str(), FileId(id))).collect();
        Ok(Self {
            store,
            languages,
            knows_asked: store.tests().iter().any(|test| test.sets[Kind::Asked].is_some()),
            ids,
            lines,
            uses,
            reads,
            tests: OnceCell::new(),
            run: OnceCell::new(),
            outlines: RefCell::default(),
            index: OnceCell::new(),
        })
    }

    pub(crate) fn id(&self, path: &str) -> Option<FileId> {
        self.ids.get(path).copied()
    }

    pub(crate) fn path(&self, file: FileId) -> &'a str {
        self.store.file_path(file)
    }

    pub(crate) fn lines(&self, file: FileId) -> &Lines {
        &self.lines[file.index()]
    }

    pub(crate) fn is_path_measured(&self, path: &str) -> bool {
        self.id(path).is_some_and(|file| self.is_measured(file))
    }

    pub(crate) fn is_measured(&self, file: FileId) -> bool {
        !self.lines(file).all().is_empty()
    }

    pub(crate) fn is_any_measured_under(&self, folder: &str) -> bool {
        self.ids.iter().any(|(path, &file)| path.starts_with(folder) && self.is_measured(file))
    }

    /// Whether any of these lines ran outside the tests.
    pub(crate) fn is_any_shared(&self, lines: &[(u32, u32)]) -> Result<bool> {
        let points = self.store.points(Kind::Line)?;
        Ok(lines.iter().any(|line| points[line.1 as usize].shared))
    }

    pub(crate) fn is_any_run(&self, lines: &[(u32, u32)]) -> Result<bool> {
        if self.is_any_shared(lines)? {
            return Ok(true);
        }
        let run = get_or_try_init(&self.run, || self.store.union(Kind::Line))?;
        Ok(lines.iter().any(|line| run.contains(line.1)))
    }

    /// Whether a directive in the file gives its lines other numbers in the coverage.
    pub(crate) fn is_renumbered(&self, file: FileId) -> Result<bool> {
        let has_directives = self.languages.of(self.path(file)).is_some_and(|it| !it.line_directives.is_empty());
        Ok(has_directives && self.outline(file)?.is_some_and(|outline| outline.is_renumbered))
    }

    /// The points of the tests that opened, asked about or listed a path.
    pub(crate) fn uses(&self, kind: Kind, path: &str) -> &[PathPoint] {
        self.id(path).and_then(|file| self.uses.get(&(kind, file))).map_or(&[], Vec::as_slice)
    }

    /// The point of the tests that asked for this part of the code.
    pub(crate) fn read<'s>(&'s self, file: Option<FileId>, name: &'s str) -> Option<&'s PathPoint> {
        self.reads.get(&(file, name))
    }

    pub(crate) fn tests_by_file(&self) -> &BTreeMap<String, Vec<TestId>> {
        self.tests.get_or_init(|| {
            let files = self.store.tests().iter().zip(0..).filter_map(|(test, id)| Some((defining_file(test)?, id)));
            files.into_group_map().into_iter().map(|(file, tests)| (file.to_owned(), tests)).collect()
        })
    }

    /// The tests that a file defines, including skipped tests and doctests.
    pub(crate) fn tests_in(&self, path: &str) -> &[TestId] {
        self.tests_by_file().get(path).map_or(&[], Vec::as_slice)
    }

    /// The files under a folder that define tests. `folder` ends in a slash, or is empty for the root.
    pub(crate) fn test_files_under(&self, folder: &str) -> impl Iterator<Item = &str> {
        self.tests_by_file().keys().map(String::as_str).filter(move |file| file.starts_with(folder))
    }

    /// The tests defined under a folder, and those whose file is not known.
    pub(crate) fn tests_under(&self, folder: &str) -> Vec<TestId> {
        let is_under = |test: &Test| defining_file(test).is_none_or(|file| file.starts_with(folder));
        (0..).zip(self.store.tests()).filter(|(_, test)| is_under(test)).map(|(id, _)| id).collect()
    }

    /// `None` unless the file's bytes were kept and its language is parsed.
    pub(crate) fn outline(&self, file: FileId) -> Result<Option<Rc<Outline>>> {
        if let Some(known) = self.outlines.borrow().get(&file) {
            return Ok(known.clone());
        }
        let parse =
            |bytes: Vec<u8>| Some(Rc::new(Outline::new(self.languages.of_text(self.path(file), &[&bytes])?, &bytes)));
        let outline = self.store.source(file)?.and_then(parse);
        self.outlines.borrow_mut().insert(file, outline.clone());
        Ok(outline)
    }

    pub(crate) fn index(&self) -> Result<&Index> {
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let mut index = Index::default();
        for file in (0..self.lines.len() as u32).map(FileId) {
            if let Some(bytes) = self.store.source(file)? {
                index.add(file, &bytes);
                let path = self.path(file);
                index.embedding.extend(self.languages.of(path).into_iter().flat_map(|it| (it.embedded)(path, &bytes)));
            }
        }
        Ok(self.index.get_or_init(|| index))
    }
}

impl Index {
    fn add(&mut self, file: FileId, bytes: &[u8]) {
        static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"(?:#\s*(?:include|import|embed)\w*\s*[<"]|include\w*!\s*\([^;]*?"|incbin\s*\\?")([^>"\\\n]+)[>"\\](?:\s*\))?"#,
            )
        });
        for word in words(bytes).collect::<HashSet<_>>() {
            self.by_word.entry(word.into()).or_default().push(file);
        }
        for found in INCLUDE.captures_iter(bytes) {
            let included = String::from_utf8_lossy(&found[1]);
            self.includers.entry(file_name(&included).to_owned()).or_default().insert(file);
        }
    }

    pub(crate) fn naming(&self, word: &str) -> &[FileId] {
        self.by_word.get(word).map_or(&[], Vec::as_slice)
    }

    /// The files that include a file of this name, from whichever folder.
    pub(crate) fn includers(&self, path: &str) -> impl Iterator<Item = FileId> + use<'_> {
        self.includers.get(file_name(path)).into_iter().flatten().copied()
    }

    /// Whether the compiler may read this file, though it is no source file.
    pub(crate) fn is_compiled_in(&self, path: &str) -> bool {
        self.includers(path).next().is_some() || self.embedding.iter().any(|start| path.starts_with(start))
    }
}

/// `OnceCell::get_or_try_init`, which is not stable yet.
pub(crate) fn get_or_try_init<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| make().map(|value| cell.get_or_init(|| value)), Ok)
}
