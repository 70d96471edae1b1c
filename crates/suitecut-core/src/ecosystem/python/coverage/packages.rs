//! Which tests use which installed package.
//!
//! A package is loaded once, and then serves each later import. So its files count for all who import it, directly or not.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::scope::{Note, Scope};
use crate::graph::reachable;
use crate::model::PointSet;

#[derive(Default)]
pub(super) struct Packages {
    /// The modules that each module imports.
    links: HashMap<String, BTreeSet<String>>,
    /// The top-level names that were seen to be imported.
    imported: HashSet<String>,
    /// By a package's name, the points of its files that were read so far.
    files: HashMap<String, PointSet>,
    /// The modules that all tests share, and all that those import.
    shared: BTreeSet<String>,
    /// The names whose imports or files have yet to be shared.
    unshared: Vec<String>,
}

/// The name by which the package is imported that holds this file.
pub(super) fn package_of(path: &Path) -> Option<&str> {
    let mut names = path.iter().filter_map(|name| name.to_str()).skip_while(|name| !name.ends_with("-packages"));
    names.nth(1)?.split(['.', '-']).next()
}

/// A module and the packages around it, which run before it does.
fn with_parents(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('.').map(|(dot, _)| &name[..dot]).chain([name])
}

impl Packages {
    pub(super) fn hear(&mut self, scope: &Scope) {
        let links = scope.texts(Note::Links).filter_map(|link| link.split_once(' '));
        let names = scope.texts(Note::Imports).chain(links.clone().map(|link| link.1));
        self.imported.extend(names.filter_map(|name| name.split('.').next()).map(String::from));
        for (importer, name) in links {
            self.links.entry(importer.into()).or_default().insert(name.into());
            self.unshared.extend(self.shared.contains(importer).then(|| name.into()));
        }
    }

    /// Says whether anything was seen to import that package. If not, nobody gets the file through this.
    pub(super) fn add_file(&mut self, package: &str, point: u32) -> bool {
        if self.files.entry(package.into()).or_default().insert(point) && self.shared.remove(package) {
            self.unshared.push(package.into());
        }
        self.imported.contains(package)
    }

    /// Takes these modules for shared. Gives the files that all tests depend on, as far as that is news.
    pub(super) fn share<'n>(&mut self, modules: impl IntoIterator<Item = &'n String>) -> PointSet {
        let mut names = std::mem::take(&mut self.unshared);
        names.extend(modules.into_iter().cloned());
        let (reached, files) = self.behind(&names);
        self.shared.extend(Vec::from_iter(reached.into_iter().map(String::from)));
        files
    }

    /// The modules that importing these leads to, and their files, apart from the shared ones.
    pub(super) fn behind<'s>(&'s self, modules: impl IntoIterator<Item = &'s String>) -> (BTreeSet<&'s str>, PointSet) {
        let unshared = |name: &'s String| with_parents(name).filter(|name| !self.shared.contains(*name));
        let imports = |name: &str| self.links.get(name).into_iter().flatten().flat_map(unshared);
        let reached = reachable(modules.into_iter().flat_map(unshared), imports);
        let files = reached.iter().filter_map(|&name| self.files.get(name)).fold(PointSet::new(), |all, own| all | own);
        (reached, files)
    }
}
