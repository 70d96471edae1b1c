//! Stands between rustdoc and each doctest's program, which rustdoc removes as soon as it has ended.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::sync::Arc;

use lazy_regex::{regex_captures, regex_is_match};
use object::{Object, ObjectSymbol, ReadCache};
use serde::{Deserialize, Serialize};

use crate::formats::linked_functions;
use crate::site::Invocation;
use crate::{Error, InFile, Result};

pub(in crate::ecosystem::rust) const ROLE: &str = "stand-in-for-doctest";

/// The program of one doctest.
#[derive(Serialize, Deserialize)]
pub(super) struct Linked {
    /// As [`place_of`] gives it.
    pub(super) place: String,
    /// Each by its file and first line.
    pub(super) functions: Vec<(Arc<str>, u32)>,
}

/// Takes the folder for the notes, and the program with its arguments.
pub(in crate::ecosystem::rust) fn stand_in(arguments: &[OsString]) -> Result<u8> {
    let [folder, program, arguments @ ..] = arguments else { return Err(Error::new("a doctest's program is missing")) };
    if let Some(linked) = Linked::of(program.as_ref()) {
        let (file, path) =
            tempfile::NamedTempFile::with_prefix_in("program", folder).in_file(folder)?.keep().map_err(Error::wrap)?;
        serde_json::to_writer(std::io::BufWriter::new(file), &linked).map_err(Error::wrap).in_file(path)?;
    }
    Err(Invocation::new(program, ".").args(arguments).command().exec()).in_file(program)
}

/// A doctest's file and line, as rustdoc writes them into the name of its function.
pub(super) fn place_of(file: &str, line: &str) -> String {
    format!("{}_{line}", file.replace(|it: char| !it.is_ascii_alphanumeric(), "_"))
}

impl Linked {
    /// `None` for a doctest with a `main` of its own, for several in one program, and if it may use code from elsewhere.
    fn of(program: &Path) -> Option<Self> {
        let functions = linked_functions(program).filter(|_| is_closed(program) == Some(true))?;
        let place = |name: &str| {
            let name = format!("{:#}", rustc_demangle::demangle(name));
            regex_captures!(r"^rust_out::main::_doctest_main_(\w+)_\d+$", &name).map(|(_, place)| place.to_owned())
        };
        let place = functions.iter().filter(|it| it.name.contains("_doctest_main_")).find_map(|it| place(&it.name))?;
        Some(Self { place, functions: functions.into_iter().map(|it| (it.file, it.span.0)).collect() })
    }
}

/// Whether it takes no Rust from a shared library, and has no means to start a program or to load a library.
fn is_closed(program: &Path) -> Option<bool> {
    let cache = ReadCache::new(std::fs::File::open(program).ok()?);
    let file = object::File::parse(&cache).ok()?;
    let mut names =
        file.symbols().filter(|it| it.is_undefined() || it.is_global()).map(|it| (it.is_undefined(), it.name()));
    let opens = |is_undefined, name: &str| {
        regex_is_match!(r"^(f?exec[lv]|posix_spawn|(system|popen|dlm?open)\b)", name)
            || (is_undefined && rustc_demangle::try_demangle(name).is_ok())
    };
    Some(
        file.symbol_table().is_some()
            && !names.any(|(is_undefined, name)| name.is_ok_and(|it| opens(is_undefined, it))),
    )
}
