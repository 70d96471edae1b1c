//! Keeps a build equal to a clean one, without trusting the dependencies that its build files declare.
//!
//! If only the content of compiled files has changed, we remove what was made from them and let the build system make
//! it again. If they belong to a program that the build runs, all that followed configuring is made again. After any
//! other change that the build can see, it starts from nothing but the cache of objects.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::layout::Layout;
use super::record::{Part, Record};
use super::steps::Steps;
use crate::Result;
use crate::graph::reachable;
use crate::hashing::{Digest, digest_file};
use crate::site::{Changes, remove};

/// `__has_include` can ask for such a file, which no list of inputs would show.
const HEADER_EXTENSIONS: [&str; 10] = ["", "h", "hh", "hpp", "hxx", "inc", "inl", "ipp", "tcc", "def"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Work {
    Nothing,
    Recompile,
    Rebuild,
    StartOver,
}

/// What it takes to bring a finished build up to date with the changes to its mirror. The edits to the `unaffected` files
/// lie outside what the build system took of them.
pub(super) fn work_for(changes: &Changes, record: &Record, unaffected: &BTreeSet<String>) -> Work {
    if changes.edited.is_empty() && changes.reshaped.is_empty() {
        return Work::Nothing;
    }
    let Some(reads) = record.reads.as_ref().filter(|_| !changes.undid_the_build) else { return Work::StartOver };
    let compiled: HashSet<&String> = record.compiles.iter().flat_map(|compile| compile.inputs.keys()).collect();
    let compiled_names: HashSet<_> = compiled.iter().filter_map(|path| Path::new(path).file_name()).collect();
    let in_generators = inputs_of_generators(record);
    let is_linked = |path: &String| {
        let mut parts = record.links.iter().flat_map(|link| &link.parts);
        parts.any(|part| matches!(part, Part::Foreign { path: foreign, .. } if foreign == path))
    };
    let is_read = |path: &String| (reads.read.contains(path) && !unaffected.contains(path)) || is_linked(path);
    let is_noticed = |path: &String| {
        let file = Path::new(path);
        let folder = file.parent().and_then(Path::to_str).filter(|folder| !folder.is_empty()).unwrap_or(".");
        let extension = file.extension().unwrap_or_default();
        is_read(path)
            || in_generators.contains(path)
            || reads.asked.contains(path)
            || reads.listed.contains(folder)
            || file.file_name().is_some_and(|name| compiled_names.contains(name))
            || HEADER_EXTENSIONS.iter().any(|known| extension == *known)
    };
    if changes.edited.iter().any(is_read) || changes.reshaped.iter().any(is_noticed) {
        Work::StartOver
    } else if changes.edited.iter().any(|path| in_generators.contains(path)) {
        Work::Rebuild
    } else if changes.edited.iter().any(|path| compiled.contains(path) || reads.asked.contains(path)) {
        // make only asks about a grammar, for one, for as long as the parser that was checked in is newer.
        Work::Recompile
    } else {
        Work::Nothing
    }
}

/// The sources of the programs that ran during the build, and of their libraries.
fn inputs_of_generators(record: &Record) -> HashSet<&String> {
    let parts = |link: usize| &record.links[link].parts;
    let library = |part: &Part| if let Part::Library { link } = *part { Some(link) } else { None };
    let object = |part: &Part| if let Part::Object { compile, .. } = *part { Some(compile) } else { None };
    let links =
        reachable(record.links.iter().positions(|link| link.ran), |link| parts(link).iter().filter_map(library));
    links.into_iter().flat_map(parts).filter_map(object).flat_map(|it| record.compiles[it].inputs.keys()).collect()
}

/// What was made from inputs that have changed since.
pub(super) struct Stale {
    files: BTreeSet<PathBuf>,
    digests: HashSet<Digest>,
}

impl Stale {
    pub(super) fn find(steps: &Steps) -> Self {
        let mut known = HashMap::new();
        // A generated source may be removed once it is compiled.
        let mut differs = |(path, was): (&PathBuf, &Digest)| {
            known.entry(path.clone()).or_insert_with(|| digest_file(path).ok()).is_some_and(|now| now != *was)
        };
        let mut stale = Self { files: BTreeSet::new(), digests: HashSet::new() };
        for compile in steps.compiles.iter().filter(|compile| compile.inputs.own.iter().any(&mut differs)) {
            stale.files.insert(compile.output.clone());
            stale.digests.insert(compile.digest);
        }
        for link in &steps.links {
            for part in link.parts.iter().filter(|part| stale.digests.contains(&part.digest)) {
                stale.files.extend([part.path.clone(), link.output.clone()]);
            }
        }
        stale
    }

    pub(super) fn remove(&self, layout: &Layout) -> Result<()> {
        self.files.iter().filter(|file| file.starts_with(&layout.home)).try_for_each(|file| remove(file))
    }

    /// Whether the build, whose steps are now these, has made it all again.
    pub(super) fn is_mended(&self, steps: &Steps) -> bool {
        let current: HashSet<Digest> = steps.compiles.iter().map(|compile| compile.digest).collect();
        let mut parts = steps.links.iter().flat_map(|link| &link.parts);
        let links_old_code = parts.any(|part| self.digests.contains(&part.digest) && !current.contains(&part.digest));
        !links_old_code && Self::find(steps).files.is_empty()
    }
}
