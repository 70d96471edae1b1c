//! Which of a suite's tests a run is to take.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::model::TestCase;
use crate::store::definition;

/// Where a change may have added tests that nobody has listed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum News {
    #[default]
    Nowhere,
    /// Relative to the project's root. They need not be files of tests, nor exist.
    InFiles(BTreeSet<String>),
    Anywhere,
}

/// Of its tests, only `name`, `command`, `file` and `part_of` are set, since they may come from a store.
pub(crate) struct Pick {
    /// Each must run.
    pub(crate) wanted: Vec<TestCase>,
    /// Whether files and programs are to run in the order in which `wanted` first names them.
    pub(crate) is_ranked: bool,
    /// Where the runner allows it, so are the tests within them.
    pub(crate) ranks_each_test: bool,
    /// The known tests that are not wanted. Where the runner's filter is coarse, some may run all the same.
    pub(crate) spared: Vec<TestCase>,
    pub(crate) news: News,
    /// The changed sources of compiled languages. What is built from them must still build, though no test of it is
    /// wanted. `None` if anything may have changed.
    pub(crate) edited: Option<Vec<String>>,
    /// What imports those sources need not be built, since they look the same from outside.
    pub(crate) spares_importers: bool,
    /// For a wanted test that stands for many, the runner's filters for those that must run.
    pub(crate) parts: HashMap<String, BTreeSet<String>>,
    /// For each known test, its place among the spared ones.
    places: HashMap<String, Option<usize>>,
    takes_unknown: Box<dyn Fn(&str) -> bool + Sync>,
}

impl Pick {
    /// `takes_unknown` judges a name that is neither wanted nor spared.
    pub(crate) fn new(
        wanted: Vec<TestCase>,
        spared: Vec<TestCase>,
        takes_unknown: impl Fn(&str) -> bool + Sync + 'static,
    ) -> Self {
        let of_spared = spared.iter().enumerate().map(|(place, test)| (test.name.clone(), Some(place)));
        let places = of_spared.chain(wanted.iter().map(|test| (test.name.clone(), None))).collect();
        let (news, edited, takes_unknown) = (News::Nowhere, Some(Vec::new()), Box::new(takes_unknown));
        Self {
            wanted,
            is_ranked: false,
            ranks_each_test: false,
            spared,
            news,
            edited,
            spares_importers: false,
            parts: HashMap::new(),
            places,
            takes_unknown,
        }
    }

    /// The pick that wants the spared tests too.
    pub(crate) fn of_all_known(&self) -> Self {
        Self::new([&self.wanted[..], &self.spared].concat(), Vec::new(), |_| false)
    }

    /// Whether a test that the runner has found is to run.
    pub(crate) fn takes(&self, name: &str) -> bool {
        self.places.get(name).map_or_else(|| (self.takes_unknown)(name), Option::is_none)
    }

    pub(crate) fn knows(&self, name: &str) -> bool {
        self.places.contains_key(name)
    }

    /// Whether a spared test, whose definition is now this sealed one, has become another test, and so is to run.
    pub(crate) fn is_redefined(&self, name: &str, sealed: &str) -> bool {
        let spared = self.places.get(name).copied().flatten().map(|place| &self.spared[place]);
        (self.takes_unknown)(name) && spared.is_some_and(|test| !definition::is_same(&test.command, sealed))
    }

    /// Whether there is no test to run, and none to look for.
    pub(crate) fn is_empty(&self) -> bool {
        self.wanted.is_empty() && self.news == News::Nowhere
    }

    /// The files of tests that need not be loaded.
    pub(crate) fn spared_files(&self) -> BTreeSet<&str> {
        let mut needed: HashSet<&str> = self.wanted.iter().filter_map(|test| test.file.as_deref()).collect();
        match &self.news {
            News::Nowhere => {}
            News::InFiles(files) => needed.extend(files.iter().map(String::as_str)),
            News::Anywhere => return BTreeSet::new(),
        }
        if self.wanted.iter().any(|test| test.file.is_none()) {
            return BTreeSet::new();
        }
        self.spared.iter().filter_map(|test| test.file.as_deref()).filter(|file| !needed.contains(file)).collect()
    }
}
