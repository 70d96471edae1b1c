//! Records what the tests depend on from outside, where watching them cannot show it.

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

use crate::coverage::Instruments;
use crate::ecosystem::languages;
use crate::model::{Catalogue, FileId, Kind};
use crate::paths::to_stored;
use crate::source::disk;
use crate::source::kinds::is_build_file;
use crate::surroundings::{Spelling, Unseen, spelled_names};
use crate::text;

/// The loader and the C library read these past every wrapper.
const OF_ANY_PROGRAM: [&str; 7] = ["LD_LIBRARY_PATH", "LD_PRELOAD", "TZ", "TZDIR", "LANG", "LANGUAGE", "LC_*"];
const LARGEST_TEXT: u64 = 1 << 20;

pub(super) fn record(unseen: &Unseen, instruments: &Instruments, catalogue: &Catalogue) {
    let surroundings = &instruments.surroundings;
    let names = unseen.variables.iter().map(String::as_str).chain(OF_ANY_PROGRAM);
    let variables = names.filter_map(|name| surroundings.variable(name, None));
    let mut files: Vec<_> = unseen.files.iter().collect();
    for source in &unseen.sources {
        match instruments.paths.relative(source).filter(|_| !surroundings.is_outside(source)) {
            Some(path) => _ = catalogue.file(&to_stored(&path)),
            None => files.push(source),
        }
    }
    let files: Vec<_> = files
        .par_iter()
        .flat_map_iter(|path| surroundings.program(path).into_iter().chain([surroundings.file(path)]))
        .collect();
    variables.chain(files).for_each(|(kind, id)| catalogue.mark_shared(kind, id));
    record_mentions(instruments, catalogue);
}

/// Notes each place at which a source, a build file or a file that a test read names a variable.
fn record_mentions(instruments: &Instruments, catalogue: &Catalogue) {
    let root = instruments.root();
    let files_of = |kind| -> HashSet<FileId> { catalogue.points(kind).iter().filter_map(|point| point.file).collect() };
    let (measured, opened) = (files_of(Kind::Line), files_of(Kind::Opened));
    let used = measured.union(&opened).map(|&file| catalogue.path(file));
    let is_unwatched = |path: &str| languages().of(path).is_some_and(|it| it.hides_variables);
    let beside = catalogue.paths().into_iter().filter(|path| path.starts_with("../"));
    let built = disk::walk(root).chain(beside).filter(|path| is_build_file(path) || is_unwatched(path));
    BTreeSet::from_iter(used.chain(built)).par_iter().for_each(|path| {
        let text = text::head(&root.join(path), LARGEST_TEXT).unwrap_or_default();
        let spelling = match languages().of(path) {
            _ if text.contains(&0) => return,
            Some(language) if language.hides_variables => Spelling::UnwatchedCode,
            None if text.starts_with(b"#!") => Spelling::Script,
            _ => Spelling::Code,
        };
        let names = spelled_names(&text, spelling);
        let Some(file) = (!names.is_empty()).then(|| catalogue.file(path)) else { return };
        for (line, name) in names {
            // Only where lines are measured does it matter which line it is.
            instruments.surroundings.variable(name, Some((file, if measured.contains(&file) { line } else { 0 })));
        }
    });
}
