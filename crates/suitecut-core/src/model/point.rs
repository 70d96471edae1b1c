//! Points: the things that a test can reach.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};

use strum::{IntoStaticStr, VariantArray};

/// What a point is. Each kind numbers its points from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Function,
    Line,
    Branch,
    /// A requirement or a coverage bin from a table.
    Requirement,
    /// A small fault, made on purpose, that the test is known to detect. One that it was not tried on is absent.
    Mutant,
    /// A known fault that the test detects. Only `evaluate` and `--keep-faults` may look at these.
    Fault,
    /// A file that the test opened.
    Opened,
    /// A path that the test asked about without opening it, as with `stat`. Nothing need lie there.
    Asked,
    /// A folder whose entries the test read.
    Listed,
    /// An environment variable that the test read.
    Variable,
    /// A file outside the project that the test ran, loaded or read.
    Outside,
    /// An earlier test, without which this one fails.
    Needed,
}

impl Kind {
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().unwrap();
    /// The kinds that are parts of the code.
    pub const CODE: [Self; 3] = [Self::Function, Self::Line, Self::Branch];
    /// The kinds that only watching a test can tell: the paths and the variables that it used.
    pub const PATHS: [Self; 5] = [Self::Opened, Self::Asked, Self::Listed, Self::Variable, Self::Outside];
    /// The kinds of work that one test can do on behalf of others.
    pub(crate) const MOVABLE: [Self; 4] = [Self::Line, Self::Opened, Self::Asked, Self::Listed];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn plural(self) -> &'static str {
        [
            "functions",
            "lines",
            "branches",
            "requirements",
            "mutants",
            "faults",
            "opened files",
            "files asked about",
            "listed folders",
            "variables",
            "outside files",
            "needed tests",
        ][self as usize]
    }
}

/// One value for each [`Kind`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct PerKind<T>([T; Kind::ALL.len()]);

impl<T> PerKind<T> {
    pub fn from_fn(value: impl FnMut(Kind) -> T) -> Self {
        Self(Kind::ALL.map(value))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Kind, &T)> {
        Kind::ALL.into_iter().zip(&self.0)
    }
}

impl<T> Index<Kind> for PerKind<T> {
    type Output = T;

    fn index(&self, kind: Kind) -> &T {
        &self.0[kind as usize]
    }
}

impl<T> IndexMut<Kind> for PerKind<T> {
    fn index_mut(&mut self, kind: Kind) -> &mut T {
        &mut self.0[kind as usize]
    }
}

/// A file's index in the list of files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

impl FileId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A function is known by file and name, a line by file and line, a branch outcome or a mutant by file, line and
/// name, and a path that a test used by its file. Requirements, faults and the ids of a matrix have only a name.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Point {
    pub file: Option<FileId>,
    /// For a function, its first line. 0 where unknown.
    pub line: u32,
    /// A function's last line. 0 where unknown.
    pub end_line: u32,
    pub name: Box<str>,
    /// It came and went between the runs of some test.
    pub noisy: bool,
    /// It also ran outside any test, as at import, so it can affect tests that do not list it.
    pub shared: bool,
    /// It is part of the tests themselves. It can select a test, but does not tell two tests apart.
    pub test_code: bool,
}

impl Point {
    /// Whether running it on every run says anything about what a test covers.
    pub fn is_evidence(&self) -> bool {
        !self.test_code
    }
}

/// A C++ or Rust symbol as people read it. Other names come back as they are.
pub fn demangle(name: &str) -> Cow<'_, str> {
    // llvm-cov puts the file before the name of a static function.
    let symbol = name.rsplit_once(':').map_or(name, |(_, symbol)| symbol);
    if !symbol.starts_with("_Z") && !symbol.starts_with("_R") {
        return name.into();
    }
    if let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        return format!("{rust:#}").into();
    }
    cpp_demangle::Symbol::new(symbol).ok().and_then(|cpp| cpp.demangle().ok()).map_or(name.into(), Cow::from)
}

#[cfg(test)]
mod tests {
    use super::demangle;

    #[test]
    fn demangles_cpp_and_rust_and_leaves_other_names() {
        assert_eq!(demangle("_ZN3BoxIiE3getEv"), "Box<int>::get()");
        assert_eq!(demangle("box.cpp:_ZL5twicei"), "twice(int)");
        assert_eq!(demangle("_ZN6semver5parse17h0123456789abcdefE"), "semver::parse");
        assert_eq!(demangle("f"), "f");
    }
}
