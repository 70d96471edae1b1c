//! The names in the libraries that a build's programs take from the system, or from prebuilt files.
//!
//! Such a library calls a project's `malloc` and reads its `opterr`, though no object of the project refers to them.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use object::{Object, ObjectKind, ObjectSymbol, ReadCache};

use super::prints::Name;
use crate::site::Invocation;
use crate::{InFile, Result};

/// Programs that are static or gone name no library, and still have this one.
const C_LIBRARY: &str = "libc.so.6";

/// The shared libraries that these programs name.
///
/// `folders` are searched before those that `compiler` knows. `own` are the file names of the project's libraries.
pub(super) fn needed_by(
    programs: &[PathBuf],
    own: &[&str],
    folders: &BTreeSet<PathBuf>,
    compiler: &str,
) -> BTreeSet<PathBuf> {
    let mut libraries = BTreeSet::from([C_LIBRARY.to_owned()]);
    libraries.extend(programs.iter().flat_map(|program| needed_libraries(program)).flatten());
    libraries.retain(|library| !own.iter().any(|file| file.starts_with(library)));
    libraries.iter().filter_map(|library| locate(library, folders, compiler)).collect()
}

fn needed_libraries(program: &Path) -> Option<Vec<String>> {
    let cache = ReadCache::new(File::open(program).ok()?);
    let file = object::File::parse(&cache).ok()?;
    let libraries = file.import_libraries().ok()?.flatten();
    Some(libraries.map(|library| String::from_utf8_lossy(library.name()).into_owned()).collect())
}

fn locate(library: &str, folders: &BTreeSet<PathBuf>, compiler: &str) -> Option<PathBuf> {
    folders.iter().map(|folder| folder.join(library)).find(|path| path.is_file()).or_else(|| {
        let answer = Invocation::new(compiler, ".").arg(format!("-print-file-name={library}")).output().ok()?;
        Some(answer.trim_end().into())
    })
}

/// The global names that a shared library, an object or an archive defines or uses. Any other file has none.
pub(super) fn names_in(library: &Path) -> Result<Vec<Name>> {
    let bytes = match std::fs::read(library) {
        // The compiler repeats the name of a library that it does not have, such as another system's C library.
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        read => read.in_file(library)?,
    };
    let members = match ArchiveFile::parse(&*bytes) {
        Ok(archive) => archive.members().flatten().filter_map(|member| member.data(&*bytes).ok()).collect(),
        Err(_) => vec![&*bytes],
    };
    let mut names = Vec::new();
    for file in members.into_iter().filter_map(|member| object::File::parse(member).ok()) {
        let symbols = if file.kind() == ObjectKind::Relocatable { file.symbols() } else { file.dynamic_symbols() };
        names.extend(symbols.filter(ObjectSymbol::is_global).filter_map(|symbol| symbol.name().ok()).map(Name::of));
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_that_cannot_be_read_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        assert!(names_in(folder.path()).is_err());
        assert!(names_in(&folder.path().join("libabsent.so")).unwrap().is_empty());
    }
}
