//! The fingerprints of one build, as a store keeps them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::ecosystem::native::build::Variables;
use crate::fingerprint::{Mark, mark};
use crate::hashing::Digest;
use crate::store::facts::Fact;

/// A symbol's name, as the mark of its text. C++ names are long, and every object repeats them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Name(pub(crate) Mark);

impl Name {
    /// Stands for all that an object has run or found without being named: constructors, destructors, own sections.
    pub(crate) const START: Self = Self(0);

    pub(crate) fn of(text: &str) -> Self {
        Self(mark(text.as_bytes()))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Content {
    /// One function, which counts its own calls.
    CountedCode,
    /// Code that leaves no trace when it runs.
    Code,
    Data,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Binding {
    /// Known only in its object.
    Local,
    Strong,
    /// Gives way to a strong definition.
    Weak,
    /// Each object that uses it has a copy, of which the linker keeps the first (COMDAT).
    Inline,
}

/// A function or a piece of data.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Symbol {
    pub(crate) name: Name,
    pub(crate) content: Content,
    pub(crate) binding: Binding,
    /// A hash of its bytes, the literals and tables that belong to it, and the names that it refers to.
    pub(crate) mark: Mark,
    /// A hash of the line numbers that its `assert`s report, which `mark` leaves out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) assert_lines: Option<Mark>,
    /// Its other names. Coverage knows a function by only one of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) aliases: Vec<Name>,
    /// Sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) refers_to: Vec<Name>,
}

/// What an object file defines and needs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Symbols {
    /// Sorted by name.
    pub(crate) defined: Vec<Symbol>,
    /// The names that the linker must find elsewhere. Sorted.
    pub(crate) needed: Vec<Name>,
    /// A hash of the compiler's name and version.
    pub(crate) compiler: Mark,
}

impl Symbols {
    pub(crate) fn get(&self, name: Name) -> Option<&Symbol> {
        Some(&self.defined[self.defined.binary_search_by_key(&name, |symbol| symbol.name).ok()?])
    }

    pub(crate) fn is_local(&self, name: Name) -> bool {
        self.get(name).is_some_and(|symbol| symbol.binding == Binding::Local)
    }
}

/// One compile of one source. Paths are those of the store.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Object {
    pub(crate) source: String,
    pub(crate) output: String,
    /// The digest of the file, so that an object that was not compiled again is not read again.
    pub(crate) digest: Digest,
    /// A hash of the user's options whose effect an unoptimised object does not show.
    pub(crate) options: Mark,
    /// The source and the headers that are in the project or generated.
    pub(crate) inputs: BTreeMap<String, Mark>,
    pub(crate) symbols: Symbols,
    /// The user's own flags may turn on code in it that ours leave out, so only its inputs tell whether it is the same.
    #[serde(default)]
    pub(crate) may_hide_code: bool,
    /// Those of its names, defined or needed, that a library from elsewhere defines or uses too. Sorted.
    pub(crate) system_names: Vec<Name>,
}

/// A linked program or shared library.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Program {
    pub(crate) path: String,
    pub(crate) is_library: bool,
    /// A hash of the link's options, its libraries, and its inputs that were not compiled here.
    pub(crate) options: Mark,
    /// A hash of what the linker found by itself outside the project. Earlier releases did not take it.
    #[serde(default)]
    pub(crate) libraries: Option<Mark>,
    /// Its objects, in the order in which the linker took them.
    pub(crate) objects: Vec<usize>,
    /// The members of its archives that nothing asked for.
    pub(crate) spare_objects: Vec<usize>,
}

impl Program {
    pub(crate) fn all_objects(&self) -> impl Iterator<Item = usize> {
        self.objects.iter().chain(&self.spare_objects).copied()
    }
}

/// How a test depends on a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Usage {
    Read,
    /// It only asked whether the file is there, and with which mode.
    Asked,
    Listed,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprints {
    pub(crate) objects: Vec<Object>,
    pub(crate) programs: Vec<Program>,
    /// The text of each defined name.
    pub(crate) names: BTreeSet<String>,
    /// By path, the files and folders that the build made and tests use. One that does not exist is left out.
    pub(crate) files: BTreeMap<Usage, BTreeMap<String, Mark>>,
    /// Those of them that are read, and hold compiled code.
    #[serde(default)]
    pub(crate) compiled_files: BTreeSet<String>,
    /// `None` in the store of an earlier release, whose mirror held no sibling folders either.
    #[serde(default)]
    pub(crate) variables: Option<Variables>,
    /// The libraries from elsewhere whose names count as the system's.
    #[serde(default)]
    pub(crate) system_libraries: BTreeSet<PathBuf>,
    /// The tests that run one case of a framework, and would not run a new one.
    #[serde(default)]
    pub(crate) single_cases: BTreeSet<String>,
}

impl Fact for Fingerprints {
    const KEY: &'static str = "fingerprints";
}

impl Fingerprints {
    /// Every defined symbol, with the index of its object.
    pub(crate) fn symbols(&self) -> impl Iterator<Item = (usize, &Symbol)> {
        self.objects.iter().enumerate().flat_map(|(index, it)| it.symbols.defined.iter().map(move |it| (index, it)))
    }

    pub(crate) fn file(&self, usage: Usage, path: &str) -> Option<Mark> {
        self.files.get(&usage)?.get(path).copied()
    }

    /// Adds the files that the tests of another shard of the same build use.
    pub(crate) fn add_files_of(&mut self, other: Self) {
        self.compiled_files.extend(other.compiled_files);
        for (usage, files) in other.files {
            self.files.entry(usage).or_default().extend(files);
        }
    }
}
