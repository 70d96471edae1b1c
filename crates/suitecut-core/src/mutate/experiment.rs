//! Builds mutants in a copy of the project, and finds out which tests kill them.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::compile::Compiler;
use super::cost;
use super::freshness::require_unchanged;
use super::journal::{Entry, Journal};
use super::own_copy::OwnCopy;
use super::population::Population;
use super::question::{Answer, Answers, Question};
use super::reach::{self, Reach};
use super::rehearsal::rehearse;
use super::search::side_by_side;
use super::trial::{Shared, TriedTest, Worker};
use super::workshop::Workshop;
use crate::analysis::affected::Masks;
use crate::config::Project;
use crate::hashing::name_for;
use crate::hook::Screen;
use crate::locking::lock;
use crate::model::{Kind, MutantStatus, Outcome, Point, PointSet};
use crate::paths::WORK_FOLDER;
use crate::progress::Progress;
use crate::site::{Locks, Scratch, gaps_in_confinement, require_confinement};
use crate::store::{Store, work_folder};
use crate::switch::{MutantId, Switchboard};
use crate::{Error, InFile, Result};

/// Building more copies may take this share of the time that the mutants will.
const COPIES_SHARE: f64 = 0.1;

/// How mutants are built and tried.
#[derive(Debug, Clone, Default)]
pub struct Conditions {
    /// A change in a test's steady, masked output kills too.
    pub by_output: bool,
    /// Counted from the end of the build.
    pub time_limit: Option<Duration>,
    /// How many tests beyond the kept ones are tried on one mutant.
    pub most_tries: Option<usize>,
    /// A shell command that builds the project, in the place of the config's.
    pub build: Option<String>,
    /// Mutants run with all the rights of the user.
    pub unconfined: bool,
}

pub(super) struct Experiment<'a> {
    pub(super) project: &'a Project,
    pub(super) store: &'a Store,
    pub(super) population: &'a Population,
    pub(super) conditions: &'a Conditions,
    /// The name of its folder under `.suitecut`.
    pub(super) folder: String,
    pub(super) progress: &'a dyn Progress,
}

impl Experiment<'_> {
    pub(super) fn run(&self, question: &Question) -> Result<Answers> {
        self.run_with(question, |reach, workers| question.answer(self.store, reach, workers))
    }

    /// `answer` decides the mutants that compile, once each test has had its first run.
    pub(super) fn run_with(
        &self,
        question: &Question,
        answer: impl FnOnce(Reach, &mut [Worker<'_>]) -> Result<Answers>,
    ) -> Result<Answers> {
        let suites = self.store.suites()?;
        suites.values().try_for_each(|suite| require_unchanged(&self.project.root, suite))?;
        if question.open.is_empty() {
            return Ok(Answers::new());
        }
        let masks = self.conditions.by_output.then(|| Masks::new(&self.project.config.output.mask)).transpose()?;
        let temporary = self.prepare_confinement()?;
        let (folder, _alone) = self.take_folder()?;
        let seconds = cost::estimate(self.store, self.population, question.enough_of(&question.open))?;
        let jobs = self.project.config.collect.jobs() as f64;
        if question.enough.is_none() {
            self.progress.foresee(
                cost::duration(seconds / jobs),
                seconds / cost::suite_seconds(self.store),
                self.conditions.time_limit,
            );
        }
        let began = Instant::now();
        let mut workshops = self.workshops(&folder)?;
        let mut journal = Journal::open(&folder.join("journal.jsonl"), &self.key(question)?)?;
        let built = self.build(question, &folder, &mut workshops, &mut journal)?;
        let allowed_seconds = self.conditions.time_limit.map_or(f64::MAX, |limit| limit.as_secs_f64() * jobs);
        let copies = (COPIES_SHARE * seconds.min(allowed_seconds) / began.elapsed().as_secs_f64()) as usize;

        let (invalid, open): (Vec<MutantId>, Vec<MutantId>) =
            question.open.iter().partition(|id| journal.memo.invalid.contains(id));
        let open = question.enough_of(&open);
        let outside = workshops.iter().filter_map(Workshop::outside).chain(temporary.iter().map(Scratch::path));
        let ours = std::iter::once(&*folder).chain(outside);
        let screens = open.iter().any(|&id| self.population.facts(id).screens);
        let shared = Shared {
            tests: self.tests(question, open, &workshops)?,
            population: self.population,
            workshops: &workshops,
            masks,
            journal: Mutex::new(journal),
            locks: Locks::default(),
            ours: ours.map(Path::to_owned).collect(),
            temporary: temporary.as_ref().map(|it| it.path().into()),
            screen: screens.then(|| Screen::install(&[std::env::temp_dir(), folder.clone()])).flatten(),
            most_tries: self.conditions.most_tries.unwrap_or(usize::MAX),
            deadline: Mutex::new(self.conditions.time_limit.and_then(|limit| Instant::now().checked_add(limit))),
            progress: self.progress,
        };
        let mut answers: Answers = invalid.into_iter().map(|id| (id, Answer::plain(MutantStatus::Invalid))).collect();
        let mut workers = self.first_runs(&shared, &folder)?;
        let Some(reach) = Reach::gather(self.store, self.population, open, &mut workers[0])? else {
            reach::warn_of_unfinished(&shared);
            answers.extend(open.iter().map(|&id| (id, Answer::LATE)));
            return Ok(answers);
        };
        self.give_copies(&mut workers, copies, &built)?;
        answers.extend(answer(reach, &mut workers)?);
        reach::warn_of_untrusted(&shared);
        Ok(answers)
    }

    fn workshops(&self, folder: &Path) -> Result<Vec<Workshop>> {
        let open = |(name, store): (&String, &Store)| {
            let own = if name.is_empty() { folder.to_owned() } else { folder.join(format!("suite-{name}")) };
            Workshop::open(&self.project.suite(name), store, self.conditions.build.as_deref(), own)
                .map_err(|error| error.in_suite(name))
        };
        self.store.suites()?.iter().map(open).collect()
    }

    /// Builds up to `most` more copies. Only a confined run has seen what a test needs outside its copy.
    fn give_copies(&self, workers: &mut [Worker<'_>], most: usize, built: &[MutantId]) -> Result<()> {
        let shared = workers[0].shared;
        let numbers = Vec::from_iter((1..workers.len()).take(most));
        let Some(temporary) = shared.temporary.as_ref().filter(|_| !numbers.is_empty()) else { return Ok(()) };
        self.progress.start("Building a copy for each job", None);
        let folder = &shared.ours[0];
        let schemas = self.population.schemas(built, &board_path(folder, 0));
        let build = |number: &usize| -> Result<OwnCopy> {
            let own = folder.join(format!("copy-{number}"));
            std::fs::create_dir_all(&own).in_file(&own)?;
            let mut workshops = self.workshops(&own)?;
            workshops.iter_mut().try_for_each(|workshop| workshop.build(&schemas))?;
            let case = |test: &TriedTest| Some((test.id, workshops[test.workshop].case(self.store.test(test.id))?));
            let cases = shared.tests.iter().filter_map(case).collect();
            OwnCopy::new(workshops, cases, temporary.join(number.to_string()))
        };
        // A worker whose copy does not build goes on in the first one.
        let attempt =
            |(): &mut (), number: &usize| build(number).map(Some).or_else(|it| it.unless_interrupted().map(|_| None));
        let copies = side_by_side(&numbers, &mut vec![(); numbers.len()], attempt)?;
        workers.iter_mut().for_each(|worker| worker.is_among_copies = true);
        workers.iter_mut().skip(1).zip(copies).for_each(|(worker, copy)| worker.own_copy = copy);
        Ok(())
    }

    /// Makes the tests' temporary folder, unless the user wants no confinement.
    fn prepare_confinement(&self) -> Result<Option<Scratch>> {
        if self.conditions.unconfined {
            return Ok(None);
        }
        require_confinement("a mutant could delete or overwrite any of your files")?;
        if let Some(gaps) = gaps_in_confinement() {
            self.progress
                .warn(&format!("this kernel confines the writes of mutants, but cannot keep them from {gaps}."));
        }
        let parent = std::env::temp_dir();
        Scratch::new_in(&parent).in_file(&parent).map(Some)
    }

    /// Its folder, and the lock that keeps a second run out of that.
    fn take_folder(&self) -> Result<(PathBuf, File)> {
        let folder = self.project.root.join(WORK_FOLDER).join(&self.folder);
        work_folder::prepare(&self.project.root);
        std::fs::create_dir_all(&folder).in_file(&folder)?;
        let lock = File::create(folder.join("lock")).in_file(&folder)?;
        if matches!(lock.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
            return Err(Error::new("another suitecut is trying mutants here")
                .in_file(&folder)
                .cure("Wait until it ends."));
        }
        Ok((folder.canonicalize().in_file(&folder)?, lock))
    }

    /// Changes with anything that could change the result of a run.
    fn key(&self, question: &Question) -> Result<String> {
        let mutants: Vec<_> = question.built.iter().map(|&id| (id, self.population.mutant(id))).collect();
        let tests: Vec<_> =
            self.store.tests().iter().map(|it| (&it.name, &it.command, it.outcome, it.seconds)).collect();
        let files: Vec<_> = self.store.files().iter().map(|file| (&file.path, file.digest)).collect();
        let Conditions { by_output, build, unconfined, .. } = self.conditions;
        name_for(&(
            env!("CARGO_PKG_VERSION"),
            mutants,
            tests,
            files,
            by_output,
            build,
            unconfined,
            &self.project.config.output.mask,
        ))
    }

    fn board(&self, folder: &Path, number: usize) -> Result<Switchboard> {
        let ids = self.population.ids();
        let comparable = ids.clone().filter(|&id| self.population.edit(id).is_comparable).collect();
        Switchboard::create(board_path(folder, number), *ids.end(), comparable)
    }

    /// Returns the mutants that compile.
    fn build(
        &self,
        question: &Question,
        folder: &Path,
        workshops: &mut [Workshop],
        journal: &mut Journal,
    ) -> Result<Vec<MutantId>> {
        let board = self.board(folder, 0)?;
        let is_valid = |id: &MutantId| !question.invalid.contains(id) && !journal.memo.invalid.contains(id);
        let wanted: Vec<MutantId> = question.built.iter().copied().filter(is_valid).collect();
        let mut compiler =
            Compiler { population: self.population, workshops, board: board.path(), progress: self.progress };
        journal.add(Entry::Invalid(compiler.build(&wanted)?))?;
        Ok(wanted.into_iter().filter(|id| !journal.memo.invalid.contains(id)).collect())
    }

    /// The tests that may reach an open mutant and can kill it, in the order of the question.
    fn tests(&self, question: &Question, open: &[MutantId], workshops: &[Workshop]) -> Result<Vec<TriedTest>> {
        let points: PointSet = open.iter().flat_map(|&id| self.population.function_points(id)).collect();
        let is_shared = open.iter().any(|&id| self.population.is_shared(id));
        let reaches = self.store.map_tests(Kind::Line, |lines| is_shared || !lines.is_disjoint(&points))?;

        // Code that runs unmeasured, as in a global set-up, counts as read.
        let files: BTreeSet<&str> = open.iter().map(|&id| &*self.population.mutant(id).file).collect();
        let is_mutated = |point: &Point| point.file.is_some_and(|file| files.contains(self.store.file_path(file)));
        let read: PointSet =
            (0..).zip(self.store.points(Kind::Opened)?).filter(|it| is_mutated(it.1)).map(|it| it.0).collect();
        let reads = self.store.map_tests(Kind::Opened, |opened| !opened.is_disjoint(&read))?;

        let mut tests = Vec::new();
        for &id in &question.order {
            let test = self.store.test(id);
            let can_kill =
                test.outcome == Outcome::Passed || (self.conditions.by_output && test.outcome == Outcome::Failed);
            let is_its = |it: &Workshop| it.suite.name.is_empty() || test.suite.as_deref() == Some(&it.suite.name);
            if let Some(workshop) = workshops.iter().position(is_its)
                && (can_kill || question.failing.contains(&id))
                && reaches[id as usize].is_some_and(|it| it || reads[id as usize] == Some(true))
            {
                tests.push(TriedTest::new(id, test, workshop, workshops[workshop].case(test)));
            }
        }
        Ok(tests)
    }

    /// Gives each test its first run. A process without the variable uses board 0, so if there is such a process, one
    /// worker must do everything there.
    fn first_runs<'s>(&self, shared: &'s Shared<'s>, folder: &Path) -> Result<Vec<Worker<'s>>> {
        let worker = |number| Ok(Worker::new(shared, self.board(folder, number)?));
        let jobs = self.project.config.collect.jobs();
        if !self.conditions.unconfined {
            // The boards are made anew below, so no mutant is ever on for a process that a rehearsal leaves behind.
            let numbers = if jobs > 1 { 1..=jobs } else { 0..=0 };
            rehearse(&mut numbers.map(worker).collect::<Result<Vec<_>>>()?)?;
        }
        if jobs > 1 && !lock(&shared.journal).memo.needs_one_board {
            let stray = self.board(folder, 0)?;
            let mut workers = (1..=jobs).map(worker).collect::<Result<Vec<_>>>()?;
            reach::run_each_once(&mut workers, Some(&stray))?;
            if !stray.read()?.attached {
                return Ok(workers);
            }
            shared.record(Entry::NeedsOneBoard)?;
            self.progress.warn("a test starts programs without its environment, so mutants are tried one at a time.");
        }
        let mut workers = vec![worker(0)?];
        reach::run_each_once(&mut workers, None)?;
        Ok(workers)
    }
}

fn board_path(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("board-{number}"))
}
