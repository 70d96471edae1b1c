//! Which of the files that git ignores can change a test, although no test was seen to open them.
//!
//! Most ignored files are logs and caches, which differ in every checkout. So a store watches only the sources and
//! manifests of the measured languages, what the build reads, and what lies in a folder that a test listed.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use itertools::Itertools;
use lazy_regex::bytes_regex;
use serde::{Deserialize, Serialize};

use crate::source::disk;
use crate::source::kinds::{self, extension, file_name};
use crate::syntax::Language;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Watched {
    /// Of sources, in any folder.
    extensions: BTreeSet<String>,
    /// Of manifests, in the folders that git does not ignore.
    manifests: BTreeSet<String>,
    /// The folders that tests listed. Only the files right in them count.
    listed: BTreeSet<String>,
    /// The files and folders that the build reads, with all below them.
    pub(crate) read: BTreeSet<String>,
}

impl Watched {
    pub(super) fn new<'a>(languages: &[&Language], listed: impl Iterator<Item = &'a str>) -> Self {
        let is_manifest = |name: &&str| languages.iter().any(|it| (it.is_manifest)(name));
        Self {
            extensions: languages.iter().flat_map(|it| it.extensions).map(|&it| it.into()).collect(),
            manifests: kinds::build_file_names().filter(is_manifest).map(String::from).collect(),
            listed: listed.map(String::from).collect(),
            read: BTreeSet::new(),
        }
    }

    pub(super) fn join(&mut self, other: Self) {
        self.extensions.extend(other.extensions);
        self.manifests.extend(other.manifests);
        self.listed.extend(other.listed);
        self.read.extend(other.read);
    }

    /// The files that git does not ignore, the watched ones, and any that have one of `names`.
    pub(super) fn files(&self, root: &Path, names: &HashSet<String>) -> BTreeSet<String> {
        let mut files: BTreeSet<String> = disk::walk(root).collect();
        // A store of an earlier release watches nothing.
        if self.extensions.is_empty() && self.listed.is_empty() {
            return files;
        }
        let parents = files.iter().map(|file| &file[..file.len() - file_name(file).len()]).dedup();
        let folders: HashSet<&Path> = parents.flat_map(|parent| Path::new(parent).ancestors()).collect();
        let is_watched = |path: &String| {
            let is_among_sources = || Path::new(path).parent().is_some_and(|folder| folders.contains(folder));
            self.extensions.contains(extension(path))
                || names.contains(file_name(path))
                || (self.manifests.contains(file_name(path)) && is_among_sources())
                || self.read.iter().any(|read| Path::new(path).starts_with(read))
        };
        let mut watched: Vec<String> = disk::walk_with_ignored(root).filter(is_watched).collect();
        watched.extend(self.listed.iter().flat_map(|folder| disk::files_in(root, folder)));
        files.extend(watched);
        files
    }
}

/// The manifests beside the project's files and in its hidden folders, such as `.cargo/config.toml`. [`Watched`] knows
/// only the usual names.
pub(super) fn manifests(root: &Path, languages: &[&Language]) -> Vec<String> {
    let names = fs::read_dir(root).into_iter().flatten().flatten().filter_map(|it| it.file_name().into_string().ok());
    let hidden = names.filter(|name| name.starts_with('.') && root.join(name).is_dir());
    let beside = disk::walk(root).map(|path| path.rsplit_once('/').map_or(".", |it| it.0).to_owned());
    let folders: BTreeSet<String> = beside.chain(hidden).collect();
    let files = folders.iter().flat_map(|folder| disk::files_in(root, folder));
    files.filter(|path| languages.iter().any(|it| (it.is_manifest)(path))).collect()
}

/// The names of the files that a source spells in quotes, as in `#include "table.inc"`. A compiler or a build script may
/// read them.
pub(super) fn names_in(source: &Path) -> Vec<String> {
    let text = fs::read(source).unwrap_or_default();
    let found = bytes_regex!(r#"(?-u)["</]([\w.+-]+\.\w+)[">]"#).captures_iter(&text);
    found.map(|it| String::from_utf8_lossy(&it[1]).into()).collect()
}
