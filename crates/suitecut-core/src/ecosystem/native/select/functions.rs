//! Which of the store's functions a symbol is. The store knows a function by its file and its name.

use std::collections::{HashMap, HashSet};

use crate::Result;
use crate::ecosystem::native::fingerprint::{Fingerprints, Name, Object, Symbol};
use crate::model::{FileId, Kind};
use crate::store::Store;

pub(super) struct Functions<'a> {
    store: &'a Store,
    by_name: HashMap<Name, Vec<(u32, FileId)>>,
    /// The files that some compile read.
    inputs: HashSet<&'a str>,
}

impl<'a> Functions<'a> {
    pub(super) fn new(store: &'a Store, build: &'a Fingerprints) -> Result<Self> {
        let mut by_name = HashMap::<Name, Vec<(u32, FileId)>>::new();
        for (id, point) in (0..).zip(store.points(Kind::Function)?) {
            // llvm-cov puts the file before the name of a static function.
            let symbol = point.name.rsplit([':', ';']).next().unwrap_or_default();
            by_name.entry(Name::of(symbol)).or_default().extend(point.file.map(|file| (id, file)));
        }
        let inputs = build.objects.iter().flat_map(|object| object.inputs.keys()).map(String::as_str).collect();
        Ok(Self { store, by_name, inputs })
    }

    /// The points of that name in the object's own inputs, and in files that only a `#line` can have named.
    pub(super) fn points(&self, object: &Object, symbol: &Symbol) -> Vec<u32> {
        let names = std::iter::once(&symbol.name).chain(&symbol.aliases);
        let namesakes = names.filter_map(|name| self.by_name.get(name)).flatten();
        let may_be_meant = |file: FileId| {
            let path = self.store.file_path(file);
            object.inputs.contains_key(path) || !self.inputs.contains(path)
        };
        namesakes.filter(|(_, file)| may_be_meant(*file)).map(|(id, _)| *id).collect()
    }
}
