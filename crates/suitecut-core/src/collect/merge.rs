//! Joins stores into the one that a single run would have made, or says why they do not belong together.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::workflow::check_coverage;
use crate::ecosystem::ECOSYSTEMS;
use crate::fingerprint::Programs;
use crate::hashing::Digest;
use crate::model::{FileId, Kind, Recorder};
use crate::paths::{Elsewhere, Paths};
use crate::progress::Progress;
use crate::store::facts::{Baseline, Cases, MeasuredAt, Part, Settings, Shard, Withheld};
use crate::store::snapshot::Snapshot;
use crate::store::suites::Joiner;
use crate::store::{Copier, Store, StoreWriter, TestId};
use crate::{Error, InFile, Result};

const SAME_BUILD: &str = "Collect every shard on one build, or on builds of the same sources with the same flags, \
                          made at the same path.";
/// How many missing shards are named.
const NAMED: usize = 100;

/// What the stores so far agree on, for one suite.
#[derive(Default)]
struct Whole<'a> {
    tests: usize,
    /// The first store, which the others are held against.
    first: Option<(&'a Path, Option<Part>, Option<Settings>)>,
    runners_differ: bool,
    shards: BTreeMap<u32, &'a Path>,
    objects: BTreeMap<String, (String, &'a Path)>,
    files: BTreeMap<String, File<'a>>,
    measured: HashSet<String>,
    elsewhere: Vec<Elsewhere>,

    cases: Cases,
    times: Vec<Option<MeasuredAt>>,
    snapshot: Option<Snapshot>,
    withheld: Withheld,
}

struct File<'a> {
    digest: Digest,
    first_in: &'a Path,
    differs_in: Option<&'a Path>,
    has_text: bool,
}

/// Merges all the shards of one run, or whole stores that share no test. Only one input is open at a time.
pub fn merge(inputs: &[PathBuf], output: &Path, progress: &dyn Progress) -> Result<Store> {
    let (present, absent): (Vec<&PathBuf>, Vec<&PathBuf>) = inputs.iter().partition(|input| input.exists());
    let mut suites = BTreeMap::<String, Whole>::new();
    progress.start("Checking", Some(present.len() as u64));
    for input in &present {
        for (name, store) in Store::open(input)?.suites()? {
            suites.entry(name).or_default().admit(input, &store).in_file(input)?;
        }
        progress.advance(1);
        progress.check()?;
    }
    for (name, whole) in &suites {
        whole.check_sources().and_then(|()| whole.check_complete(&absent)).map_err(|error| error.in_suite(name))?;
    }
    absent.iter().try_for_each(|input| Store::open(input).map(drop))?;

    progress.start("Merging", Some(suites.values().map(|whole| whole.tests as u64).sum()));
    let joiner = Joiner::new(output, suites.keys())?;
    let mut writers = Vec::new();
    for (name, mut whole) in suites {
        let writer = StoreWriter::create(&joiner.path_for(&name))?;
        for input in &present {
            let Some(store) = Store::open(input)?.suites()?.remove(&name) else { continue };
            copy_tests(&store, &writer, progress).in_file(input)?;
            whole.copy_sources(&store, &writer)?;
            store.fact::<Programs>()?.iter().try_for_each(|programs| writer.set_fact(programs))?;
            ECOSYSTEMS.iter().try_for_each(|ecosystem| ecosystem.merge_facts(&store, &writer))?;
        }
        whole.write_facts(&writer)?;
        writers.push((name, writer));
    }
    joiner.finish(writers)
}

impl<'a> Whole<'a> {
    fn admit(&mut self, input: &'a Path, store: &Store) -> Result<()> {
        let part = store.fact::<Part>()?;
        let settings = store.fact::<Settings>()?;
        let (first, first_part, first_settings) = self.first.get_or_insert((input, part.clone(), settings.clone()));
        let refuse =
            |cause: &str, cure| Err(Error::new(format!("this store and {} {cause}", first.display())).cure(cure));
        let same_times = "Give every shard the same earlier store with --times, or none.";
        match (&part, &first_part) {
            (Some(ours), Some(theirs)) if ours.list != theirs.list => {
                return refuse("come from different test lists", "Collect every shard from the same list of tests.");
            }
            (Some(ours), Some(theirs)) if ours.shard.count != theirs.shard.count => {
                return refuse("come from different numbers of shards", "Give every shard the same N in --shard K/N.");
            }
            (Some(ours), Some(theirs)) if ours.split != theirs.split => {
                return refuse("split the tests differently, because they knew different times", same_times);
            }
            (Some(_), None) | (None, Some(_)) => {
                return refuse("are a shard and a whole store", "Merge the shards of one run by themselves.");
            }
            _ => {}
        }
        if settings.as_ref().zip(first_settings.as_ref()).is_some_and(|(ours, theirs)| !ours.records_like(theirs)) {
            return refuse("were collected with different settings", "Give each the same --calls, --repeat and globs.");
        }
        self.runners_differ |= part.is_none() && settings != *first_settings;
        if let Some(Part { shard, .. }) = part
            && let Some(other) = self.shards.insert(shard.number, input)
        {
            return Err(Error::new(format!("shard {shard} is given twice: it is also in {}", other.display()))
                .cure("Give each shard once."));
        }
        self.cases.0.extend(store.fact::<Cases>()?.unwrap_or_default().0);
        self.withheld.0.extend(store.withheld_sources()?.0);
        self.tests += store.tests().len();
        self.times.push(store.fact()?);
        self.elsewhere.extend(store.fact()?);
        if let Some(snapshot) = store.fact()? {
            self.snapshot.get_or_insert_default().join(snapshot);
        }

        self.admit_build(input, store)
    }

    fn admit_build(&mut self, input: &'a Path, store: &Store) -> Result<()> {
        for (path, digest) in store.fact::<Baseline>()?.unwrap_or_default().objects {
            let (known, other) = self.objects.entry(path.clone()).or_insert((digest.clone(), input));
            if *known != digest {
                return Err(different_builds(&path, other));
            }
        }
        let measured: HashSet<FileId> = store.points(Kind::Line)?.iter().filter_map(|point| point.file).collect();
        self.measured.extend(measured.into_iter().map(|file| store.file_path(file).to_owned()));
        for (file, digest) in store.files().iter().filter_map(|file| Some((file, file.digest?))) {
            let first = File { digest, first_in: input, differs_in: None, has_text: false };
            let known = self.files.entry(file.path.clone()).or_insert(first);
            known.differs_in = known.differs_in.or((known.digest != digest).then_some(input));
        }
        Ok(())
    }

    fn check_sources(&self) -> Result<()> {
        let mut measured = self.files.iter().filter(|(path, _)| self.measured.contains(*path));
        let refusal =
            |(path, file): (&String, &File<'_>)| Some(different_builds(path, file.first_in).in_file(file.differs_in?));
        measured.find_map(refusal).map_or(Ok(()), Err)
    }

    fn check_complete(&self, absent: &[&PathBuf]) -> Result<()> {
        let count = self.first.as_ref().and_then(|(_, part, _)| part.as_ref()).map_or(0, |part| part.shard.count);
        let missing: Vec<u32> = (1..=count).filter(|number| !self.shards.contains_key(number)).collect();
        let Some(first) = missing.first() else { return Ok(()) };
        let named: Vec<String> =
            missing.iter().take(NAMED).map(|&number| Shard { number, count }.to_string()).collect();
        let cause = match missing.len() {
            1 => format!("shard {} is missing", named[0]),
            ..=NAMED => format!("shards {} are missing", named.join(", ")),
            all => format!("shards {} and {} more are missing", named.join(", "), all - NAMED),
        };
        let error = Error::incomplete(cause).cure(format!(
            "Collect what is missing, as with `suitecut collect --shard {first}/{count}`, and merge again."
        ));
        Err(absent.iter().fold(error, Error::in_file))
    }

    fn write_facts(self, writer: &StoreWriter) -> Result<()> {
        if let Some((_, _, Some(settings))) = &self.first {
            check_coverage(&writer.tests(), settings)?;
            let paths = Paths::new(Path::new("/"), &settings.sources)?;
            self.elsewhere.into_iter().for_each(|elsewhere| paths.remember(elsewhere));
            paths.settle(writer.catalogue());
            writer.set_fact(&self.cases)?;
            if !self.runners_differ {
                writer.set_fact(settings)?;
            }
        }
        if let Some(Some(measured)) = self.times.into_iter().reduce(|all, next| Some(all?.joined(&next?))) {
            writer.set_fact(&measured)?;
        }
        writer.set_fact(&self.withheld)?;
        self.snapshot.iter().try_for_each(|snapshot| writer.set_fact(snapshot))?;

        let objects = self.objects.into_iter().map(|(path, (digest, _))| (path, digest)).collect();
        writer.set_fact(&Baseline { objects, ..Baseline::default() })
    }

    /// A file that differed between the shards is left unknown, so that `select` takes it for changed.
    fn copy_sources(&mut self, store: &Store, writer: &StoreWriter) -> Result<()> {
        for (id, file) in (0..).map(FileId).zip(store.files()) {
            let known = self.files.get_mut(&file.path);
            let Some(known) = known.filter(|known| known.differs_in.is_none() && !known.has_text) else { continue };
            match store.shareable_source(id)?.filter(|_| !self.withheld.0.contains(&file.path)) {
                Some(bytes) => writer.add_source(&file.path, &bytes).map(|()| known.has_text = true)?,
                None => writer.add_source_digest(&file.path, known.digest)?,
            }
        }
        Ok(())
    }
}

fn different_builds(path: &str, other: &Path) -> Error {
    Error::new(format!("this store and {} come from different builds: {path} differs", other.display()))
        .cure(SAME_BUILD)
}

fn copy_tests(store: &Store, writer: &StoreWriter, progress: &dyn Progress) -> Result<()> {
    if let Some(twice) = store.tests().iter().find(|test| writer.contains(&test.name)) {
        return Err(Error::new(format!("duplicate test name `{}`: an earlier store has it too", twice.name))
            .cure("Merge only stores that share no test."));
    }
    let copier = Copier::new(store, writer)?;
    (0..store.tests().len() as TestId).into_par_iter().with_min_len(64).try_for_each_init(
        || Recorder::new(writer.catalogue()),
        |recorder, test| {
            progress.check()?;
            writer.add(copier.observation(test, recorder)?)?;
            progress.advance(1);
            Ok(())
        },
    )
}
