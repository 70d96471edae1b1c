//! One `collect`, from the list of tests to the finished store.

use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::measure::measure;
use super::{second_order, unseen};
use crate::change::{self, Assessment, Earlier, Request};
use crate::config::suites::{full_name, name_in};
use crate::config::{Project, SuiteConfig};
use crate::coverage::Instruments;
use crate::ecosystem::{self, Aim, ECOSYSTEMS, TestSuite};
use crate::hashing::name_for;
use crate::model::{Criterion, Flaw, Kind, Observation, Outcome, TestCase};
use crate::paths::{Elsewhere, Paths, SourcesConfig};
use crate::progress::{Progress, Silent};
use crate::runner::{Opening, Purpose, shard};
use crate::site::git;
use crate::store::facts::{Baseline, Cases, MeasuredAt, RunnerSettings, Settings, Shard};
use crate::store::snapshot::{Measured, snapshot};
use crate::store::suites::Joiner;
use crate::store::{Store, StoreWriter, Test};
use crate::{Error, Result};

/// What to measure, and where to put it. All other settings come from the project's config.
#[derive(Debug, Clone)]
pub struct Plan {
    /// In the place of the config's suites.
    pub runner: Option<RunnerSettings>,
    pub output: PathBuf,
    pub shard: Option<Shard>,
    /// A store whose times balance the shards.
    pub times: Option<PathBuf>,
    /// Measure only the tests that the changes since the store at `output` can affect.
    pub changed: bool,
}

pub struct Collected {
    pub store: Store,
    /// How many of its tests were run now. The others come from an interrupted run or from the earlier store.
    pub measured: usize,
}

impl Plan {
    pub(super) fn suites(&self, project: &Project) -> Vec<SuiteConfig> {
        self.runner.as_ref().map_or_else(|| project.suites(), |runner| vec![runner.applied_to(&project.suite(""))])
    }
}

/// Measures each suite in turn. Until all have succeeded, the store at the plan's output stays as it was.
pub fn collect(project: &Project, plan: &Plan, progress: &dyn Progress) -> Result<Collected> {
    let (store, measured) = collect_after(project, plan, &[], progress)?;
    Ok(Collected { store, measured: measured.len() })
}

/// The same after a run in which the tests in `failed` have failed. They stay selected even if they pass now. Also gives
/// the full names of the tests that were measured.
pub(crate) fn collect_after(
    project: &Project,
    plan: &Plan,
    failed: &[String],
    progress: &dyn Progress,
) -> Result<(Store, Vec<String>)> {
    let suites_of = |path: Option<&Path>| path.map_or(Ok(BTreeMap::new()), |path| Store::open(path)?.suites());
    let earlier = match suites_of(Some(&*plan.output).filter(|path| path.exists())) {
        // A whole measurement only takes hints from it.
        Err(_) if !plan.changed => BTreeMap::new(),
        earlier => earlier?,
    };
    let times = suites_of(plan.times.as_deref().filter(|_| plan.shard.is_some()))?;
    let suites = plan.suites(project);
    let joiner = Joiner::new(&plan.output, suites.iter().map(|suite| &suite.name))?;
    let mut writers = Vec::new();
    let mut measured = Vec::new();
    for mut suite in suites {
        let name = suite.name.clone();
        if let Some(settings) = earlier.get(&name).filter(|_| plan.changed).map(Store::fact).transpose()?.flatten() {
            fill_in(&mut suite, settings);
        }
        let path = joiner.path_for(&name);
        let settings = Settings::of(&suite)?;
        let collecting =
            Collecting { suite, settings, plan, path, earlier: earlier.get(&name), times: times.get(&name), progress };
        let (writer, tests) = collecting.run().map_err(|error| error.in_suite(&name))?;
        measured.extend(tests.iter().map(|test| full_name(&name, &test.name)));
        let failed: HashSet<&str> = failed.iter().filter_map(|test| name_in(&name, test)).collect();
        for test in writer.tests().into_iter().filter(|it| failed.contains(&*it.name) && !it.outcome.is_failure()) {
            writer
                .add(Observation { doubts: vec![Flaw::FailedUnmeasured.on_all()], ..Observation::named(test.name) })?;
        }
        writers.push((name, writer));
    }
    progress.check()?;
    Ok((joiner.finish(writers)?, measured))
}

/// What neither a flag nor the config says is taken from the settings of the earlier store.
fn fill_in(suite: &mut SuiteConfig, earlier: Settings) {
    if suite.runner.is_none() {
        *suite = earlier.runner.applied_to(suite);
    }
    suite.collect.calls.get_or_insert(earlier.calls);
    suite.collect.repeat = suite.collect.repeat.or(NonZeroU32::new(earlier.repeat));
    if suite.sources == SourcesConfig::default() {
        suite.sources = earlier.sources;
    }
}

/// The measuring of one suite.
struct Collecting<'a> {
    suite: SuiteConfig,
    settings: Settings,
    plan: &'a Plan,
    /// Of the suite's own store.
    path: PathBuf,
    earlier: Option<&'a Store>,
    times: Option<&'a Store>,
    progress: &'a dyn Progress,
}

impl Collecting<'_> {
    /// Gives the suite's store, and the tests that were run. The store is not finished, so that its checkpoints outlive
    /// an interrupt of a later suite.
    fn run(&self) -> Result<(StoreWriter, Vec<TestCase>)> {
        let Self { suite, settings, plan, progress, .. } = self;
        let (root, progress) = (&suite.site.root, *progress);
        let paths = Paths::new(root, &settings.sources)?.in_repository(git::top(root));
        progress.start("Building and listing the tests", None);
        let mut session = TestSuite::open(&Opening::new(suite, Purpose::Measure)?)?;
        session.build()?;
        let has_second_order = session.session.memory().is_some();
        let assessment = if plan.changed { self.assess()? } else { has_second_order.then(|| self.hints()).flatten() };
        let mut tests = match &assessment {
            Some(assessment) if plan.changed && plan.shard.is_none() => assessment.list_to_measure(&mut session)?,
            _ if plan.shard.is_none() && settings.repeat == 1 => session.list_coarsely()?,
            _ => session.list()?,
        };
        let paths = paths.built_in(session.session.build_copy());
        let cases = Cases::among(&tests);
        let part = plan.shard.map(|shard| shard::keep(shard, &mut tests, self.times)).transpose()?;

        let mut earlier = None;
        let writer = if plan.changed {
            earlier = assessment.as_ref().map(|assessment| Earlier::new(assessment, &tests)).transpose()?;
            self.carry_over(earlier.as_ref(), &tests)?
        } else {
            self.resume(&tests)?
        };
        if writer.test_count() > 0 && !plan.changed && tests.iter().all(TestCase::is_whole_file) {
            // The interrupted run may have ended amid a file.
            tests = session.list()?;
        }
        let done = writer.tests().into_iter().filter(|test| plan.changed || is_settled(test));
        let done: HashSet<String> = done.map(|test| test.name).collect();
        // An interrupted run has not compared the orders.
        let resumed = (!plan.changed && !done.is_empty()).then(|| tests.clone());
        tests.retain(|test| !done.contains(&test.name));

        let mut instruments = Instruments::new(settings, suite.collect.timeout(), &paths, &writer, progress)?;
        let began = session.session.began().unwrap_or(instruments.began);
        instruments.surroundings.began = began;
        let reported = measure(&*session.session, &tests, suite.collect.jobs(), &instruments, &writer)?;
        let (runner, compared) = (&*session.session, resumed.as_ref().unwrap_or(&reported));
        if !plan.changed {
            // Whole files have become their tests by now.
            earlier = assessment.as_ref().and_then(|assessment| Earlier::new(assessment, compared).ok());
        }
        let earlier = earlier.filter(|_| has_second_order && !compared.is_empty());
        let settled = match earlier.map(|earlier| earlier.recall(compared, &writer)).transpose() {
            // A whole measurement is the cure for a damaged store.
            Err(_) if !plan.changed => HashSet::new(),
            settled => settled?.unwrap_or_default(),
        };
        second_order::compare(runner, compared, &settled, suite.collect.jobs(), &mut instruments, &writer)?;
        unseen::record(&session.session.unseen()?, &instruments, writer.catalogue());
        drop(instruments);

        let baseline: Baseline = writer.fact()?.unwrap_or_default();
        if let Err(error) = self.check(&baseline, &writer) {
            writer.discard()?;
            return Err(error);
        }
        progress.start("Storing the sources", None);
        for path in snapshot(root, &writer, Measured::JustNow(began), ecosystem::languages())? {
            progress.warn(&format!("{path} changed while the tests ran, so its text is not stored."));
        }
        session.record(&writer, self.earlier.filter(|_| plan.changed), progress)?;
        ECOSYSTEMS.iter().try_for_each(|ecosystem| ecosystem.record(suite, &writer))?;
        writer.set_fact(settings)?;
        writer.set_fact(&cases)?;
        writer.set_fact(&MeasuredAt::at(began).in_checkout(root))?;
        match part {
            // Which folder all objects share is known only once the shards are merged.
            Some(part) => writer.set_fact(&part)?,
            None => {
                paths.settle(writer.catalogue());
                writer.set_fact(&Elsewhere::default())?;
                writer.set_fact(&Baseline { objects: baseline.objects, ..Baseline::default() })?;
            }
        }
        tests.retain(|test| !test.is_whole_file());
        Ok((writer, reported.into_iter().chain(tests).unique_by(|test| test.name.clone()).collect()))
    }

    /// Takes up an interrupted run of the same tests, unless something that it measured has changed.
    fn resume(&self, tests: &[TestCase]) -> Result<StoreWriter> {
        let root = &self.suite.site.root;
        let key = name_for(&(root, &self.settings, self.suite.collect.timeout(), shard::list_digest(tests)?))?;
        let writer = StoreWriter::resume(&self.path, &key)?;
        let baseline: Baseline = writer.fact()?.unwrap_or_default();
        let Some(path) = baseline.change(root) else { return Ok(writer) };
        self.progress.warn(&format!("{path} has changed since the interrupted run, so every test is run again."));
        writer.discard()?;
        StoreWriter::resume(&self.path, &key)
    }

    /// What has changed since the earlier store, if that one's tests can be carried over.
    fn assess(&self) -> Result<Option<Assessment<'_>>> {
        match self.comparable()? {
            Ok(old) => change::assess(&self.suite, old, &Request::default(), Aim::Measure, self.progress).map(Some),
            Err(hindrance) => {
                self.progress.warn(&format!("{hindrance}, so every test is run."));
                Ok(None)
            }
        }
    }

    /// The same for a whole measurement, which can do without it.
    fn hints(&self) -> Option<Assessment<'_>> {
        let old = self.comparable().ok()?.ok().filter(|_| self.plan.shard.is_none())?;
        change::assess(&self.suite, old, &Request::default(), Aim::Measure, &Silent).ok()
    }

    /// The earlier store, or why nothing can be taken from it.
    fn comparable(&self) -> Result<Result<&Store, &'static str>> {
        Ok(match self.earlier {
            // Its tests lack the variables and files that are recorded now, and would seem not to use them.
            Some(old) if old.points(Kind::Variable)?.iter().all(|point| point.name.is_empty()) => {
                Err("the store was made by an earlier release, which measured less")
            }
            Some(old) if old.fact::<Settings>()?.as_ref() == Some(&self.settings) => Ok(old),
            Some(_) => Err("the store was made with other settings"),
            None => Err("there is no earlier store"),
        })
    }

    /// A writer that holds the earlier store's tests that no change can affect.
    fn carry_over(&self, earlier: Option<&Earlier>, tests: &[TestCase]) -> Result<StoreWriter> {
        let writer = StoreWriter::create(&self.path)?;
        let Some((earlier, old)) = earlier.zip(self.earlier) else { return Ok(writer) };
        earlier.carry_over(tests, &writer, self.progress)?;
        let measured: Baseline = old.fact()?.unwrap_or_default();
        writer.set_fact(&measured.renewed(&self.suite.site.root))?;
        Ok(writer)
    }

    /// Refuses a result that must not replace a store.
    fn check(&self, baseline: &Baseline, writer: &StoreWriter) -> Result<()> {
        let Self { settings, plan, progress, .. } = self;
        if let Some(object) = baseline.rebuilt_objects(&self.suite.site.root).next() {
            return Err(Error::new("two builds are mixed: this object was rebuilt or removed while the tests ran")
                .in_file(object)
                .cure("Finish the build first, and then run the command again."));
        }
        let tests = writer.tests();
        if settings.calls && tests.iter().any(|it| it.has(Criterion::Line)) && tests.iter().all(|it| it.calls.is_none())
        {
            progress.warn("no call sequence was recorded. That takes C or C++ built with -finstrument-functions.");
        }
        match check_coverage(&tests, settings) {
            // The tests with coverage may all lie in other shards; `merge` will know.
            Err(error) if plan.shard.is_some() => progress.warn(error.cause()),
            checked => checked?,
        }
        Ok(())
    }
}

/// Whatever ended the last run may have killed a test first, and a build without coverage may have been mended.
fn is_settled(test: &Test) -> bool {
    test.outcome == Outcome::Timeout || (test.outcome != Outcome::Crashed && test.has(Criterion::Line))
}

/// Fails if no test has coverage, although one lived to write it.
pub(super) fn check_coverage(tests: &[Test], settings: &Settings) -> Result<()> {
    let ended = || tests.iter().filter(|test| !matches!(test.outcome, Outcome::Crashed | Outcome::Timeout));
    let Some(first) = ended().next() else { return Ok(()) };
    if tests.iter().any(|test| test.has(Criterion::Line) || test.has(Criterion::Function)) {
        return Ok(());
    }
    let mut error = Error::new("no test wrote any coverage");
    if let Some(doubt) = first.doubts.first().filter(|_| ended().all(|test| !test.doubts.is_empty())) {
        error = Error::new(format!("no test's coverage could be read: {doubt}"))
            .cure("Let each program end through exit(), and keep GCOV_PREFIX in its environment.");
    } else if ended().all(|test| test.outcome == Outcome::Failed) {
        let code = first.exit_code.map(|code| format!(" with exit code {code}")).unwrap_or_default();
        error = Error::new(format!("no test passed or wrote any coverage; `{}` failed{code}", first.name))
            .cure("Try that test by hand. With --tests, the commands run from the current folder.");
    } else if !(settings.sources.include.is_empty() && settings.sources.exclude.is_empty()) {
        error = error.cure("Check the include and exclude globs, and that the build has --coverage.");
    }
    error = error.cure("Compile and link the programs under test with --coverage, and run the command again.");
    Err(settings.tests_file().into_iter().fold(error, Error::in_file))
}
