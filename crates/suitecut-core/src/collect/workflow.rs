//! One `collect`, from the list of tests to the finished store.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::measure::measure;
use crate::config::Project;
use crate::coverage::Instruments;
use crate::hashing::name_for;
use crate::model::{Criterion, Outcome, TestCase};
use crate::paths::{Elsewhere, Paths};
use crate::progress::Progress;
use crate::runner::{self, Next, Purpose, shard};
use crate::store::facts::{Baseline, Cases, MeasuredAt, Settings, Shard};
use crate::store::snapshot::{Measured, snapshot};
use crate::store::{Store, StoreWriter, Test};
use crate::{Error, Result, change};

/// What to measure, and where to put it. The time limit and the number of jobs come from the project's config.
#[derive(Debug, Clone)]
pub struct Plan {
    pub settings: Settings,
    pub output: PathBuf,
    pub shard: Option<Shard>,
    /// A store whose times balance the shards.
    pub times: Option<PathBuf>,
    /// Measure only the tests that the changes since the store at `output` can affect.
    pub changed: bool,
}

impl Plan {
    pub fn new(settings: Settings, output: PathBuf) -> Self {
        Self { settings, output, shard: None, times: None, changed: false }
    }
}

pub struct Collected {
    pub store: Store,
    /// How many of its tests were run now. The others come from an interrupted run or from the earlier store.
    pub measured: usize,
}

/// Measures a suite. Until it succeeds, the store at the plan's output stays as it was.
pub fn collect(project: &Project, plan: &Plan, progress: &dyn Progress) -> Result<Collected> {
    let paths = Paths::new(&project.root, &plan.settings.sources)?;
    progress.start("Building and listing the tests", None);
    let mut suite = runner::open(&plan.settings.runner.config(), project)?;
    suite.variant.calls = plan.settings.calls;
    suite.prepare(Next::Measure { watches_files: plan.settings.opened });
    let mut tests = suite.build_and_list(Purpose::Measure)?;
    let paths = paths.built_in(suite.built().map(|built| Box::new(built.layout.clone()) as _));
    let cases = Cases::among(&tests);
    let times = plan.times.as_deref().filter(|_| plan.shard.is_some()).map(Store::open).transpose()?;
    let part = plan.shard.map(|shard| shard::keep(shard, &mut tests, times.as_ref())).transpose()?;

    let writer = if plan.changed {
        carry_over(project, plan, &tests, progress)?
    } else {
        let writer = resume(project, plan, &tests, progress)?;
        let done: HashSet<String> = writer.tests().into_iter().filter(is_settled).map(|test| test.name).collect();
        tests.retain(|test| !done.contains(&test.name));
        writer
    };
    tests.retain(|test| !(plan.changed && writer.contains(&test.name)));

    let instruments = Instruments::new(&plan.settings, project.config.collect.timeout(), &paths, &writer, progress)?;
    measure(&suite, &tests, project.config.collect.jobs(), &instruments, &writer)?;
    let began = suite.began().unwrap_or(instruments.began);
    drop(instruments);

    let baseline: Baseline = writer.fact()?.unwrap_or_default();
    if let Err(error) = check(&project.root, plan, &baseline, &writer, progress) {
        writer.discard()?;
        return Err(error);
    }
    progress.start("Storing the sources", None);
    for path in snapshot(&project.root, &writer, Measured::JustNow(began))? {
        progress.warn(&format!("{path} changed while the tests ran, so its text is not stored."));
    }
    change::record_inputs(&suite, &writer, progress)?;
    change::record_set_up(&project.root, &plan.settings, &baseline, &writer)?;
    if let Some(built) = suite.built() {
        change::record_fingerprints(built, &writer)?;
    }
    writer.set_fact(&plan.settings)?;
    writer.set_fact(&cases)?;
    writer.set_fact(&MeasuredAt::at(began).in_checkout(&project.root))?;
    match part {
        // Which folder all objects share is known only once the shards are merged.
        Some(part) => writer.set_fact(&part)?,
        None => {
            paths.settle(writer.catalogue());
            writer.set_fact(&Elsewhere::default())?;
            writer.set_fact(&Baseline { objects: baseline.objects, ..Baseline::default() })?;
        }
    }
    progress.check()?;
    Ok(Collected { store: writer.finish()?, measured: tests.len() })
}

/// Takes up an interrupted run of the same tests, unless something that it measured has changed.
fn resume(project: &Project, plan: &Plan, tests: &[TestCase], progress: &dyn Progress) -> Result<StoreWriter> {
    let key = name_for(&(&project.root, &plan.settings, project.config.collect.timeout(), shard::list_digest(tests)?))?;
    let writer = StoreWriter::resume(&plan.output, &key)?;
    let baseline: Baseline = writer.fact()?.unwrap_or_default();
    let Some(path) = baseline.change(&project.root) else { return Ok(writer) };
    progress.warn(&format!("{path} has changed since the interrupted run, so every test is run again."));
    writer.discard()?;
    StoreWriter::resume(&plan.output, &key)
}

/// Whatever ended the last run may have killed a test first, and a build without coverage may have been mended.
fn is_settled(test: &Test) -> bool {
    test.outcome == Outcome::Timeout || (test.outcome != Outcome::Crashed && test.has(Criterion::Line))
}

/// A writer that holds the earlier store's tests that no change can affect.
fn carry_over(project: &Project, plan: &Plan, tests: &[TestCase], progress: &dyn Progress) -> Result<StoreWriter> {
    let writer = StoreWriter::create(&plan.output)?;
    let old = plan.output.exists().then(|| Store::open(&plan.output)).transpose()?;
    match old {
        // Format 1 has no such fact. Its tests lack branches and files that are recorded now, and would seem not to use them.
        Some(old) if old.fact::<MeasuredAt>()?.is_none() => {
            progress.warn("the store was made by an earlier release, which measured less, so every test is run.");
        }
        Some(old) if old.fact::<Settings>()?.as_ref() == Some(&plan.settings) => {
            change::carry_over(project, &old, tests, &writer, progress)?;
            let measured: Baseline = old.fact()?.unwrap_or_default();
            writer.set_fact(&measured.renewed(&project.root))?;
        }
        Some(_) => progress.warn("the store was made with other settings, so every test is run."),
        None => progress.warn("there is no earlier store, so every test is run."),
    }
    Ok(writer)
}

/// Refuses a result that must not replace a store.
fn check(root: &Path, plan: &Plan, baseline: &Baseline, writer: &StoreWriter, progress: &dyn Progress) -> Result<()> {
    if let Some(gcno) = baseline.rebuilt_objects(root).next() {
        return Err(Error::new("two builds are mixed: this object was rebuilt or removed while the tests ran")
            .in_file(gcno)
            .cure("Finish the build first, and then run the command again."));
    }
    let tests = writer.tests();
    if plan.settings.calls
        && tests.iter().any(|it| it.has(Criterion::Line))
        && tests.iter().all(|it| it.calls.is_none())
    {
        progress.warn("no call sequence was recorded. That takes C or C++ built with -finstrument-functions.");
    }
    match check_coverage(&tests, &plan.settings) {
        // The tests with coverage may all lie in other shards; `merge` will know.
        Err(error) if plan.shard.is_some() => progress.warn(error.cause()),
        checked => checked?,
    }
    Ok(())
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
