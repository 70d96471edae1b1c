//! Who includes what in the measured C and C++, and the macros that a file can see.
//!
//! An `#include` is taken to mean every file of that name, in any folder and under any `#if`.

use crate::graph::reachable;
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::bytes::Regex;

use crate::Result;
use crate::ecosystem::native::syntax::{is_header, is_native};
use crate::model::FileId;
use crate::select::get_or_try_init;
use crate::source::kinds::file_name;
use crate::store::Store;
use crate::syntax::{contains_any, pattern, words};

/// Stands for the name in an `#include` of a macro.
const ANY_HEADER: &str = "";
/// Built-in names that expand to the number of the line on which they stand.
const LINE_WORDS: [&str; 2] = ["__LINE__", "__builtin_LINE"];

/// Stands among the words of a macro for a `;` or a `}`.
const END_OF_STATEMENT: &str = ";";

pub(super) struct Includes<'a> {
    store: &'a Store,
    by_name: HashMap<&'a str, Vec<FileId>>,
    /// The including files, by the name that they include. Finding them reads every source.
    includers: OnceCell<HashMap<String, BTreeSet<FileId>>>,
}

/// The macros of a file and of the project's headers that it includes.
#[derive(Default)]
pub(super) struct Macros {
    /// The words in each one's definitions.
    bodies: HashMap<String, HashSet<String>>,
    /// A default argument may give any call its line.
    pub(super) has_source_locations: bool,
    /// A statement that no test runs may be what makes such a member exist, and start before `main`.
    pub(super) has_static_members_of_templates: bool,
}

impl<'a> Includes<'a> {
    pub(super) fn new(store: &'a Store) -> Self {
        let native = store.files().iter().zip(0..).filter(|(source, _)| is_native(&source.path));
        let by_name = native.map(|(source, id)| (file_name(&source.path), FileId(id))).into_group_map();
        Self { store, by_name, includers: OnceCell::new() }
    }

    /// The files that have the same name as this path.
    pub(super) fn namesakes(&self, path: &str) -> &[FileId] {
        self.by_name.get(file_name(path)).map_or(&[], Vec::as_slice)
    }

    /// The files that include this one directly, sorted by path.
    pub(super) fn includers(&self, path: &str) -> Result<Vec<FileId>> {
        let known = get_or_try_init(&self.includers, || self.find_includers())?;
        let computed = known.get(ANY_HEADER).filter(|_| is_header(path));
        let files = known.get(file_name(path)).into_iter().chain(computed).flatten().copied();
        Ok(files.sorted_by_key(|&file| self.store.file_path(file)).collect())
    }

    fn find_includers(&self) -> Result<HashMap<String, BTreeSet<FileId>>> {
        let mut includers = HashMap::<String, BTreeSet<FileId>>::new();
        for &file in self.by_name.values().flatten() {
            for name in included_names(&self.store.source(file)?.unwrap_or_default()) {
                includers.entry(name).or_default().insert(file);
            }
        }
        Ok(includers)
    }

    /// `is_followed` is asked of the path of each header.
    pub(super) fn macros(&self, file: FileId, is_followed: impl Fn(&str) -> bool) -> Result<Macros> {
        let mut macros = Macros::default();
        let mut seen = HashSet::from([file]);
        let mut pending = vec![file];
        while let Some(next) = pending.pop() {
            let text = self.store.source(next)?.unwrap_or_default();
            macros.add(&text);
            for name in included_names(&text) {
                let headers = self.namesakes(&name).iter().filter(|&&header| is_followed(self.store.file_path(header)));
                pending.extend(headers.filter(|&&header| seen.insert(header)));
            }
        }
        Ok(macros)
    }
}

fn included_names(text: &[u8]) -> Vec<String> {
    static INCLUDE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?m)^[ \t]*#[ \t]*(?:include_next|include|import)\b\s*(?:[<"]([^>"\n]+))?"#));
    let name = |found: regex::bytes::Captures| match found.get(1) {
        Some(path) => file_name(&String::from_utf8_lossy(path.as_bytes())).to_owned(),
        None => ANY_HEADER.to_owned(),
    };
    INCLUDE.captures_iter(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)).map(name).collect()
}

impl Macros {
    pub(super) fn add(&mut self, text: &[u8]) {
        static DEFINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"#[ \t]*define[ \t]+(?:.*\\\r?\n)*.*"));
        for definition in DEFINE.find_iter(text) {
            let mut words = words(definition.as_bytes()).skip(1).map(str::to_owned);
            if let Some(name) = words.next() {
                let ends = definition.as_bytes().iter().any(|byte| b";}".contains(byte));
                self.bodies.entry(name).or_default().extend(words.chain(ends.then(|| END_OF_STATEMENT.into())));
            }
        }
        static MEMBER: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?:static\s+inline|inline\s+static)\s[^(;]*[={;]|template\s*<[^;{}()]*>::\w+\s*[={;]")
        });
        self.has_static_members_of_templates |= contains_any(text, &["template"]) && MEMBER.is_match(text);
        self.has_source_locations |= memchr::memmem::find(text, b"source_location").is_some();
    }

    /// Macros of the system and of the command line are recognised only by their capital letters.
    pub(super) fn may_be_macro(&self, word: &str) -> bool {
        let is_capitals = word.len() > 1 && !word.contains(char::is_lowercase);
        self.bodies.contains_key(word) || word == "assert" || (is_capitals && word != "NULL")
    }

    /// The words whose meaning depends on the line that they stand on.
    pub(super) fn line_words(&self) -> BTreeSet<&str> {
        self.leading_to(&LINE_WORDS)
    }

    /// The macros that may stand for more than one statement.
    pub(super) fn statement_words(&self) -> BTreeSet<&str> {
        self.leading_to(&[END_OF_STATEMENT])
    }

    fn leading_to(&self, words: &[&'static str]) -> BTreeSet<&str> {
        let uses = self.bodies.iter().flat_map(|(name, body)| body.iter().map(move |word| (&**word, &**name)));
        let users = uses.into_group_map();
        reachable(words.iter().copied(), |word| users.get(word).into_iter().flatten().copied())
    }
}
