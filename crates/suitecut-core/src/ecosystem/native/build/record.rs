//! What a build did. All paths but those of the kept objects are stored paths: see [`super::Layout::stored`].

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::variables::Variables;
use crate::hashing::Digest;
use crate::site::Stamp;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) compiles: Vec<Compile>,
    pub(crate) links: Vec<Link>,
    /// `None` if the build could not be watched.
    pub(crate) reads: Option<Reads>,
    /// The project's files whose copy the build wrote over with other content.
    pub(crate) rewritten: BTreeSet<String>,
    pub(crate) variables: Variables,
    pub(crate) seconds_to_configure: f64,
}

/// One source, made into one object. A command that compiles and links at once is split into its steps.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Compile {
    pub(crate) source: String,
    pub(crate) output: String,
    pub(crate) folder: String,
    /// The compiler's name and the user's own flags, without those that name outputs.
    pub(crate) command: Vec<String>,
    /// As we ran it, without the output.
    pub(crate) measured_command: Vec<String>,
    pub(crate) cost: Cost,
    /// The source and its headers, but for those outside the project.
    pub(crate) inputs: BTreeMap<String, Digest>,
    /// Our own copy, which outlives a `rm *.o`. The compiler's notes lie beside it.
    pub(crate) object: PathBuf,
    /// Of the object.
    pub(crate) digest: Digest,
    /// Assembly has no counters.
    pub(crate) instrumented: bool,
}

/// In seconds.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Cost {
    /// To find out whether the cache has the object.
    pub(crate) checking: f64,
    pub(crate) compiling: f64,
}

/// One program or shared library.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Link {
    pub(crate) output: String,
    pub(crate) folder: String,
    /// The compiler's name and the user's own flags, without the files.
    pub(crate) command: Vec<String>,
    /// In the order of the command.
    pub(crate) parts: Vec<Part>,
    /// What else the linker took from outside, by absolute path: from its own folders, or through `LIBRARY_PATH`.
    pub(crate) libraries: BTreeSet<PathBuf>,
    /// It ran during the build, as a generator does.
    pub(crate) ran: bool,
    pub(crate) seconds: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Part {
    /// An index into [`Record::compiles`]. Every member of an archive is listed, whether the linker took it or not.
    Object { compile: usize, archive: Option<String> },
    /// An index into [`Record::links`].
    Library { link: usize },
    /// Something that the wrapper did not see being made: a prebuilt object or library, or a linker script.
    Foreign { path: String, digest: Digest },
}

/// The files and variables that the build system, its scripts and its generators used. Compiles are not counted here.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Reads {
    pub(crate) read: BTreeSet<String>,
    /// Those of them that only one process read.
    pub(crate) read_once: BTreeSet<String>,
    /// What configuring took of those of them that it did not take whole.
    pub(crate) excerpts: BTreeMap<String, Vec<Excerpt>>,
    /// Only asked about, or not found.
    pub(crate) asked: BTreeSet<String>,
    pub(crate) listed: BTreeSet<String>,
    /// A program that is no compiler, linker or archiver read something compiled, and so may have made more of it.
    pub(crate) derives_from_objects: bool,
    /// The variables that were read by name.
    pub(crate) variables: BTreeSet<String>,
    /// What was run, read or listed outside the workspace, by absolute path.
    pub(crate) outside: BTreeMap<PathBuf, Option<Stamp>>,
    /// What was only asked about there, and whether it was found.
    pub(crate) found: BTreeMap<PathBuf, bool>,
    /// The names that were looked for on the `PATH`.
    pub(crate) programs: BTreeSet<String>,
}

/// One call of CMake's `file(STRINGS)`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Excerpt {
    pub(crate) options: Vec<String>,
    /// Of the lines that it gave.
    pub(crate) digest: String,
}
