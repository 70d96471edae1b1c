//! The names in the libraries that a build's programs take from the system.
//!
//! Such a library calls a project's `malloc` and reads its `opterr`, though no object of the project refers to them.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::{Object, ObjectSymbol, ReadCache};

use super::prints::Name;

/// Programs that are static or gone name no library, and still have this one.
const C_LIBRARY: &str = "libc.so.6";

/// `folders` are searched before those that `compiler` knows. `own` are the file names of the project's libraries.
pub(super) fn names(programs: &[PathBuf], own: &[&str], folders: &[PathBuf], compiler: &str) -> HashSet<Name> {
    let mut libraries = BTreeSet::from([C_LIBRARY.to_owned()]);
    libraries.extend(programs.iter().flat_map(|program| needed_libraries(program)).flatten());
    libraries.retain(|library| !own.iter().any(|file| file.starts_with(library)));
    let paths = libraries.iter().filter_map(|library| locate(library, folders, compiler));
    paths.flat_map(|path| dynamic_names(&path)).flatten().collect()
}

fn needed_libraries(program: &Path) -> Option<Vec<String>> {
    let cache = ReadCache::new(File::open(program).ok()?);
    let file = object::File::parse(&cache).ok()?;
    let libraries = file.import_libraries().ok()?.flatten();
    Some(libraries.map(|library| String::from_utf8_lossy(library.name()).into_owned()).collect())
}

fn locate(library: &str, folders: &[PathBuf], compiler: &str) -> Option<PathBuf> {
    folders.iter().map(|folder| folder.join(library)).find(|path| path.is_file()).or_else(|| {
        let answer = Command::new(compiler).arg(format!("-print-file-name={library}")).output().ok()?;
        Some(String::from_utf8(answer.stdout).ok()?.trim_end().into())
    })
}

fn dynamic_names(library: &Path) -> Option<Vec<Name>> {
    let bytes = std::fs::read(library).ok()?;
    let file = object::File::parse(&*bytes).ok()?;
    Some(file.dynamic_symbols().filter_map(|symbol| symbol.name().ok()).map(Name::of).collect())
}
