//! One store for all the suites of a project. The analyses see their tests together, and each suite has its own facts.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::copy::Copier;
use super::entries::{SourceFile, Test, TestId};
use super::facts::{Fact, MeasuredAt, Part, Settings, Share};
use super::migration::{self, NESTED_STORES};
use super::reader::{Store, View};
use super::writer::StoreWriter;
use crate::config::suites::full_name;
use crate::hashing::Digest;
use crate::model::{Observation, Recorder};
use crate::{InFile, Result};

impl Store {
    /// By its name, each suite as a store of its own, whose tests are named as its runner names them. A store of one
    /// runner, or an imported one, is one suite with the empty name.
    pub fn suites(&self) -> Result<BTreeMap<String, Self>> {
        if let Some(nested) = self.meta(NESTED_STORES)? {
            return migration::unpack_nested(nested, |file| Ok(Self::open(file)?.named(&self.path)))
                .in_file(&self.path);
        }
        let mut suites = BTreeMap::new();
        for key in self.meta_keys()? {
            if let Some((name, Share::KEY)) = key.split_once(':') {
                suites.insert(name.to_owned(), self.view_of(name, self.meta(&key)?.unwrap_or_default())?);
            }
        }
        Ok(if suites.is_empty() { [(String::new(), self.clone())].into() } else { suites })
    }

    /// How each suite was measured. Empty for an imported store.
    pub fn settings(&self) -> Result<Vec<Settings>> {
        self.suites()?.values().filter_map(|suite| suite.fact().transpose()).collect()
    }

    fn named(mut self, path: &Path) -> Self {
        self.path = path.into();
        self
    }

    fn view_of(&self, suite: &str, share: Share) -> Result<Self> {
        let own = self.tests.iter().filter(|test| test.suite.as_deref() == Some(suite));
        let own = own.map(|test| Test { name: test.name_in_suite().into(), suite: None, ..test.clone() });
        let file = |(&id, &digest): (&u32, &Option<Digest>)| {
            let file = &self.files[id as usize];
            // A file can change between the measurements of two suites.
            let text =
                if digest == file.digest { Ok(file.text) } else { digest.map_or(Ok(None), |it| self.text_with(it)) };
            Ok(SourceFile { path: file.path.clone(), digest, text: text? })
        };
        let mut view = self.clone();
        view.tests = Arc::new(own.collect());
        view.files = Arc::new(share.files.iter().map(file).collect::<Result<_>>()?);
        view.points = Arc::default();
        view.withheld = Arc::default();
        view.view = Some(Arc::new(View { suite: suite.into(), whole: self.clone(), share }));
        Ok(view)
    }
}

/// Makes one store of those that are written for each suite.
pub(crate) struct Joiner {
    output: PathBuf,
    /// `None` if there is only the suite without a name, which is written in place.
    whole: Option<StoreWriter>,
}

impl Joiner {
    pub(crate) fn new<'a>(output: &Path, suites: impl Iterator<Item = &'a String>) -> Result<Self> {
        Ok(Self { output: output.into(), whole: suites.ne([""]).then(|| StoreWriter::create(output)).transpose()? })
    }

    /// Where to write a suite's own store.
    pub(crate) fn path_for(&self, suite: &str) -> PathBuf {
        if self.whole.is_none() {
            self.output.clone()
        } else {
            self.output.with_added_extension(format!("suite-{suite}"))
        }
    }

    /// It takes no interrupt, since the checkpoints of a suite are gone once its writer is finished.
    pub(crate) fn finish(self, mut suites: Vec<(String, StoreWriter)>) -> Result<Store> {
        let Some(whole) = self.whole else { return suites.remove(0).1.finish() };
        let mut recorder = Recorder::new(whole.catalogue());
        for (name, writer) in suites {
            let store = writer.finish()?;
            fs::remove_file(store.path()).in_file(store.path())?;
            let copier = Copier::new(&store, &whole)?;
            copier.copy_suite(&name)?;
            for test in 0..store.tests().len() as TestId {
                let own = copier.observation(test, &mut recorder)?;
                whole.add(Observation { name: full_name(&name, &own.name), suite: Some(name.clone()), ..own })?;
            }
            if let Some(ours) = store.fact::<MeasuredAt>()? {
                whole.set_fact(&whole.fact()?.iter().fold(ours, MeasuredAt::joined))?;
            }
            store.fact::<Part>()?.iter().try_for_each(|part| whole.set_fact(part))?;
        }
        drop(recorder);
        whole.finish()
    }
}
