//! suitecut's own copy of the project, in which the mutants are built and the tests of one suite run.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::schema::Schema;
use crate::config::SuiteConfig;
use crate::ecosystem::{ECOSYSTEMS, Placement, TestSuite, ecosystem_of, kind_of, moved_runner, treat_untracked};
use crate::model::{FileId, Kind, TestCase};
use crate::runner::{Opening, Purpose, Session};
use crate::site::{Mirror, Replacements, Route, Scratch, create_for_copy_of, git, remove};
use crate::store::facts::Settings;
use crate::store::{Store, Test};
use crate::{Error, InFile, Result};

pub(super) struct Workshop {
    /// Aimed at the copy, unless its own build makes one.
    pub(super) suite: SuiteConfig,
    original: PathBuf,
    /// The top of the copy, which stands for that of the repository.
    copy: PathBuf,
    folder: PathBuf,
    placement: Placement,
    /// The files in which the suite measured lines. Only those are mutated here.
    measured: HashSet<String>,
    /// The copy, and how many mutants it holds.
    mirror: Option<(Mirror, usize)>,
    built: Option<(TestSuite, HashMap<String, TestCase>)>,
    outside: Option<Scratch>,
}

impl Workshop {
    /// `store` is the suite's own, `build` a command in the place of the config's, and `folder` one for all our files.
    pub(super) fn open(configured: &SuiteConfig, store: &Store, build: Option<&str>, folder: PathBuf) -> Result<Self> {
        let settings = store.fact::<Settings>()?.ok_or_else(|| {
            Error::new("this store was imported, so no runner can run its tests")
                .cure("Measure them with `suitecut collect`.")
        })?;
        let original = configured.site.root.clone();
        let mut suite = settings.applied_to(configured);
        let command = build.or(configured.runner.as_ref().and_then(|runner| runner.text("build")));
        suite.runner.iter_mut().zip(command).for_each(|(runner, command)| runner.set_text("build", command));
        let ecosystem = ecosystem_of(kind_of(suite.runner()?)?);
        let placement = ecosystem.place_mutants(&mut suite, build.is_some())?;
        let temporary = std::env::temp_dir();
        let outside =
            (placement == Placement::Outside).then(|| Scratch::new_in(&temporary).in_file(&temporary)).transpose()?;

        let mut site = suite.site.clone();
        site.set("GIT_CEILING_DIRECTORIES", &folder);
        ECOSYSTEMS.iter().try_for_each(|ecosystem| ecosystem.prepare_for_mutants(&folder, &mut site))?;
        let mut copy = folder.join("source");
        if let Some(outside) = &outside {
            let around = outside.path().join("copy");
            create_for_copy_of(&original, &around)?;
            copy = around.join("source");
        }
        if placement != Placement::OwnBuild {
            site.root = copy.iter().chain(original.iter().skip(git::top(&original).iter().count())).collect();
            ecosystem.aim_at_copy(&suite, &mut site)?;
            suite.runner = Some(moved_runner(suite.runner()?, &original, &site.root, &folder.join("tests.tsv"))?);
            suite.build = None;
        }
        suite.site = site;
        let files: HashSet<FileId> = store.points(Kind::Line)?.iter().filter_map(|point| point.file).collect();
        let measured = files.into_iter().map(|file| store.file_path(file).to_owned()).collect();
        Ok(Self { suite, original, copy, folder, placement, measured, mirror: None, built: None, outside })
    }

    /// Builds the project with these files in the place of its own, and lists its tests.
    pub(super) fn build(&mut self, schemas: &BTreeMap<String, Schema>) -> Result<()> {
        let mut sources = Replacements::new();
        let mut mutants = 0;
        for (path, schema) in schemas.iter().filter(|(path, _)| self.measured.contains(*path)) {
            sources.insert(path.clone(), Some(schema.text.clone()));
            sources.extend(schema.neighbour.clone().map(|(path, text)| (path, Some(text.into_bytes()))));
            mutants += schema.arms.len();
        }
        if self.placement != Placement::OwnBuild {
            self.lay_out(&sources, mutants)?;
        }
        let home = self.folder.join("build");
        let mut suite = TestSuite::open(&Opening {
            mutated: Some((&home, &sources)),
            ..Opening::new(&self.suite, Purpose::Mutants)?
        })?;
        let built = suite.build();
        self.mirror.iter_mut().for_each(|(mirror, _)| mirror.accept_rewrites(&self.copy));
        built?;
        let tests = if suite.session.is_resident() { Vec::new() } else { suite.list()? };
        self.built = Some((suite, tests.into_iter().map(|test| (test.name.clone(), test)).collect()));
        Ok(())
    }

    /// The folder around its copy, if that does not lie in the folder that it was given.
    pub(super) fn outside(&self) -> Option<&Path> {
        self.outside.as_ref().map(Scratch::path)
    }

    pub(super) fn session(&self) -> &dyn Session {
        &*self.built.as_ref().expect("the mutants are built before they are tried").0.session
    }

    /// A measured test as the latest build has it, if it does.
    pub(super) fn case(&self, test: &Test) -> Option<TestCase> {
        let by_name = || TestCase {
            name: test.name_in_suite().into(),
            file: test.file.as_deref().map(Into::into),
            ..TestCase::default()
        };
        if self.session().is_resident() {
            Some(by_name())
        } else {
            self.built.as_ref()?.1.get(test.name_in_suite()).cloned()
        }
    }

    fn lay_out(&mut self, sources: &Replacements, mutants: usize) -> Result<()> {
        let (top, copy) = (git::top(&self.original), &self.copy);
        // A Makefile may not know that an object depends on a header. That does no harm while mutants only go.
        let mut mirror = match self.mirror.take() {
            Some((mirror, before)) if mutants <= before => mirror,
            _ => remove(copy).map(|()| Mirror::of_project(&top, &self.original))?,
        };
        let route = Route { from: &top, to: copy, untracked: &treat_untracked };
        mirror.sync(&route, sources)?;
        mirror.link_stand_ins(&route)?;
        self.mirror = Some((mirror, mutants));
        Ok(())
    }
}
