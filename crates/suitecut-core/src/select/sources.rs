//! The measured version of the code: its lines by file, its outlines, and who names or includes what.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::Result;
use crate::model::{FileId, Kind};
use crate::source::kinds::file_name;
use crate::store::Store;
use crate::syntax::{Linking, Outline, language_of, language_of_text, pattern, words};

/// The line points of one file, as line and id, ascending.
#[derive(Debug, Default)]
pub(super) struct Lines(Vec<(u32, u32)>);

impl Lines {
    pub(super) fn within(&self, span: RangeInclusive<u32>) -> &[(u32, u32)] {
        let rest = &self.0[self.0.partition_point(|point| point.0 < *span.start())..];
        &rest[..rest.partition_point(|point| point.0 <= *span.end())]
    }

    pub(super) fn all(&self) -> &[(u32, u32)] {
        &self.0
    }
}

/// Outlines and the index are made when first asked for. An edit inside a function needs neither of other files.
pub(crate) struct Sources<'a> {
    pub(crate) store: &'a Store,
    ids: HashMap<&'a str, FileId>,
    lines: Vec<Lines>,
    opened: HashMap<FileId, u32>,
    outlines: RefCell<HashMap<FileId, Option<Rc<Outline>>>>,
    index: OnceCell<Index>,
}

#[derive(Default)]
pub(super) struct Index {
    /// The files in which a word occurs, be it in a comment.
    by_word: HashMap<Box<str>, Vec<FileId>>,
    /// The files that paste tokens with `##`, and so can use a name that they do not spell.
    pub(super) pasting: Vec<FileId>,
    /// By the last part of the path that they include.
    includers: HashMap<String, BTreeSet<FileId>>,
    /// How the paths start that the compiler embeds.
    embedding: Vec<String>,
}

impl<'a> Sources<'a> {
    pub(crate) fn new(store: &'a Store) -> Result<Self> {
        let mut lines: Vec<Lines> = store.files().iter().map(|_| Lines::default()).collect();
        for (id, point) in (0..).zip(store.points(Kind::Line)?) {
            if let Some(file) = point.file {
                lines[file.index()].0.push((point.line, id));
            }
        }
        lines.iter_mut().for_each(|lines| lines.0.sort_unstable());
        let opened = store.points(Kind::Opened)?.iter().zip(0..).filter_map(|(point, id)| Some((point.file?, id)));
        let ids = store.files().iter().zip(0..).map(|(file, id)| (file.path.as_str(), FileId(id))).collect();
        Ok(Self { store, ids, lines, opened: opened.collect(), outlines: RefCell::default(), index: OnceCell::new() })
    }

    pub(super) fn id(&self, path: &str) -> Option<FileId> {
        self.ids.get(path).copied()
    }

    pub(super) fn path(&self, file: FileId) -> &'a str {
        self.store.file_path(file)
    }

    pub(super) fn lines(&self, file: FileId) -> &Lines {
        &self.lines[file.index()]
    }

    pub(crate) fn is_measured(&self, file: FileId) -> bool {
        !self.lines(file).all().is_empty()
    }

    /// The point that a test has if it opened this file or folder.
    pub(super) fn opened(&self, path: &str) -> Option<u32> {
        self.opened.get(&self.id(path)?).copied()
    }

    /// `None` unless the file's bytes were kept and its language is parsed.
    pub(super) fn outline(&self, file: FileId) -> Result<Option<Rc<Outline>>> {
        if let Some(known) = self.outlines.borrow().get(&file) {
            return Ok(known.clone());
        }
        let parse = |bytes: Vec<u8>| Some(Rc::new(Outline::new(language_of_text(self.path(file), &[&bytes])?, &bytes)));
        let outline = self.store.source(file)?.and_then(parse);
        self.outlines.borrow_mut().insert(file, outline.clone());
        Ok(outline)
    }

    pub(super) fn index(&self) -> Result<&Index> {
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let mut index = Index::default();
        for file in (0..self.lines.len() as u32).map(FileId) {
            if let Some(bytes) = self.store.source(file)? {
                index.add(file, self.path(file), &bytes);
            }
        }
        Ok(self.index.get_or_init(|| index))
    }
}

impl Index {
    fn add(&mut self, file: FileId, path: &str, bytes: &[u8]) {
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
        let Some(language) = language_of(path) else { return };
        if language.linking() == Linking::Includes && memchr::memmem::find(bytes, b"##").is_some() {
            self.pasting.push(file);
        }
        self.embedding.extend(language.embedded(path, bytes));
    }

    pub(super) fn naming(&self, word: &str) -> &[FileId] {
        self.by_word.get(word).map_or(&[], Vec::as_slice)
    }

    /// The files that include a file of this name, from whichever folder.
    pub(super) fn includers(&self, path: &str) -> impl Iterator<Item = FileId> + use<'_> {
        self.includers.get(file_name(path)).into_iter().flatten().copied()
    }

    /// Whether the compiler may read this file, though it is no source file.
    pub(super) fn is_compiled_in(&self, path: &str) -> bool {
        self.includers(path).next().is_some() || self.embedding.iter().any(|start| path.starts_with(start))
    }
}
