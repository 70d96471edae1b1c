//! What the files of two versions are called when they are compared.

use std::collections::BTreeSet;

use super::age::Age;
use crate::model::{FileId, Kind};
use crate::store::Store;
use crate::{Error, Result};

/// The names under which one version's files are compared with the other's.
pub(super) struct Names<'a> {
    pub(super) store: &'a Store,
    /// Taken off each path. It is empty unless the versions lie in two folders, and so share no path.
    folder: &'a str,
    /// The names of the files that a test runs.
    pub(super) run: BTreeSet<&'a str>,
}

impl<'a> Names<'a> {
    pub(super) fn of_both(stores: [&'a Store; 2]) -> Result<[Self; 2]> {
        let names = Age::both(|age| Self::whole_paths(stores[age as usize], age))?;
        Ok(if names[0].run.is_disjoint(&names[1].run) { names.map(Self::without_folder) } else { names })
    }

    fn whole_paths(store: &'a Store, age: Age) -> Result<Self> {
        let lines = store.points(Kind::Line)?;
        let files: Option<BTreeSet<FileId>> =
            store.union(Kind::Line)?.iter().map(|id| lines[id as usize].file).collect();
        let files = files.ok_or_else(|| {
            Error::new(format!("the lines of the {} version are bare ids, without sources to diff", age.name()))
                .cure("Record both versions with `suitecut collect`, or in a format that names files, such as LCOV.")
        })?;
        Ok(Self { store, folder: "", run: files.into_iter().map(|file| store.file_path(file)).collect() })
    }

    fn without_folder(self) -> Self {
        let first = self.run.first().copied().unwrap_or_default();
        let mut folders = first.rmatch_indices('/').map(|(slash, _)| &first[..=slash]);
        let folder = folders.find(|folder| self.run.iter().all(|path| path.starts_with(folder))).unwrap_or_default();
        Self { folder, run: self.run.iter().map(|path| &path[folder.len()..]).collect(), ..self }
    }

    pub(super) fn of(&self, file: FileId) -> Option<&'a str> {
        self.store.file_path(file).strip_prefix(self.folder)
    }

    /// The path that the store has, or would have, for a name.
    pub(super) fn path(&self, name: &str) -> String {
        format!("{}{name}", self.folder)
    }
}
