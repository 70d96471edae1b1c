//! What a stretch of a Python run did, as `suitecut_tracer/scopes.py` sends it.

use std::path::Path;

use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct Scope {
    pub(super) number: u32,
    pub(super) probes: Vec<u32>,
    /// One for each of the probes.
    pub(super) counts: Vec<u64>,
    pub(super) notes: Vec<(Note, String)>,
    /// The parts of the hook's journal that were written meanwhile.
    pub(super) sections: Vec<usize>,
    /// The scopes on whose results it relies.
    pub(super) uses: Vec<u32>,
}

/// What the text of a note is.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Note {
    /// A file that code read as data.
    Opened,
    Listed,
    /// A path at which Python looked for a module in vain.
    Sought,
    /// A path that Python or pytest used only to find and load code.
    Dismissed,
    /// Nothing but pytest's search for tests ran in this scope. The text is empty.
    Searching,
    /// The file of tests that was loaded in this scope.
    Collecting,
    /// The process may have loaded one of the project's libraries, which it then keeps. The text is empty.
    Loading,
    /// An environment variable that code read.
    Variable,
    /// The name of a module that the scope imported, or found imported.
    Imports,
    /// The names of two modules, of which the first imports the second.
    Links,
    /// A variable of a module that code read without spelling its name, a space, and the module's path.
    Read,
    /// The same for a function whose parameters were looked at.
    Signature,
    /// The name of a class for which a method ran.
    Class,
    /// Who started a process: `project`, or a `library` without any of the project's code.
    Spawned,
    /// On two lines, the path of an installed package and that of the sources which it is a copy of.
    Copy,
    /// The name of a `Flaw`: a reason to think that more ran than the probes show.
    Doubt,
}

impl Scope {
    /// The number of the scope whose work can matter to any test.
    pub(super) const SHARED: u32 = 0;

    pub(super) fn texts(&self, kind: Note) -> impl Iterator<Item = &str> + Clone {
        self.notes.iter().filter(move |note| note.0 == kind).map(|note| note.1.as_str())
    }

    pub(super) fn has(&self, kind: Note) -> bool {
        self.texts(kind).next().is_some()
    }

    pub(super) fn paths(&self, kind: Note) -> impl Iterator<Item = &Path> {
        self.texts(kind).map(Path::new)
    }
}
