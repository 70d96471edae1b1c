//! Takes the fingerprints of a build, and compares those of other versions with the measured ones.
//!
//! If only the inputs of compiles have changed, those are compiled by the store's plan. Any other change takes the build.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::rc::Rc;

use super::build::{Built, Need, StoredPlan, Variant, WholeBuild, Workshop, Workspace};
use super::fingerprint::{Fingerprints, fingerprints, recompiled, symbols_of};
use super::select::{Compiled, NativeStep, Registrations, used_files};
use super::syntax::is_native;
use crate::ecosystem::interface::{Aim, Inquiry};
use crate::paths::WORK_FOLDER;
use crate::select::{Numbering, Origin, Reason, Version};
use crate::site::Replacements;
use crate::source::diff::FileChange;
use crate::source::tree::Content;
use crate::store::facts::Cases;
use crate::store::{Store, StoreWriter};
use crate::surroundings::Job;
use crate::{InFile, Result};
use itertools::Itertools;

/// The part of the suite's time that comparing may take. The tests were timed without optimisation and with counters, and
/// some of them will be selected, so that is about what a selection can save.
const SHARE_OF_SUITE: f64 = 0.2;
/// How much longer than usual the start and end of a process may take.
const SPREAD_OF_OVERHEAD: f64 = 2.0;
/// What is spent in any case, in seconds. Whoever asks for a selection alone wants it exact.
const LEAST_FOR_RUN: f64 = 0.5;
const LEAST_FOR_SELECT: f64 = 30.0;

/// Adds the fingerprints and the plan of the build that the writer's tests ran on.
pub(crate) fn record_build(
    (built, workspace): (&Built, &Workspace),
    single_cases: BTreeSet<String>,
    writer: &StoreWriter,
    earlier: Option<&Store>,
) -> Result<()> {
    let earlier: Fingerprints = Store::fact_or_default(earlier)?;
    let catalogue = writer.catalogue();
    let paths = catalogue.paths();
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    let programs: HashSet<&str> = built.record.links.iter().map(|link| link.output.as_str()).collect();
    let used = used_files(|kind| Ok(catalogue.points(kind)), &paths, &programs)?;
    writer.set_fact(&Fingerprints { single_cases, ..fingerprints(built, &used, &earlier)? })?;
    StoredPlan::of(built, workspace)?.iter().try_for_each(|plan| writer.set_fact(plan))
}

/// Builds versions of a project as the measured one was built.
pub(super) struct Compiler {
    workspace: Workspace,
    calls: bool,
    measured: Rc<Fingerprints>,
    plan: Option<StoredPlan>,
    suite_seconds: f64,
    /// The seconds that comparing may take.
    allowance: f64,
}

/// How a version is compiled.
pub(super) enum Way {
    ByPlan(Box<Workshop>),
    /// With the texts that the measured build had generated.
    Built(Box<Built>, BTreeMap<String, String>),
    /// It would take this many seconds. With a cause, it would take the whole build.
    TooDear(f64, Option<String>),
}

/// How a version was compared.
pub(super) enum Compared {
    ByPlan,
    Built,
    Not(Reason),
}

type Texts = BTreeMap<String, Vec<u8>>;

/// Each case of a program was measured in a process of its own, whose start and end its runner pays only once. Most cases
/// take no longer than that.
fn suite_seconds(store: &Store) -> Result<f64> {
    let Cases(wholes) = store.fact()?.unwrap_or_default();
    let timed = store.tests().iter().filter_map(|it| Some((wholes.get(&it.name).unwrap_or(&it.name), it.seconds?)));
    let of_program = |mut times: Vec<f64>| {
        times.sort_by(f64::total_cmp);
        let overhead = times[times.len() / 4];
        overhead + times.iter().map(|seconds| (seconds - SPREAD_OF_OVERHEAD * overhead).max(0.0)).sum::<f64>()
    };
    Ok(timed.into_group_map().into_values().map(of_program).sum())
}

impl Compiler {
    /// `None` unless the store was measured on a build of ours, and the config still has one.
    pub(super) fn of(inquiry: &Inquiry) -> Result<Option<Self>> {
        let store = inquiry.sources.store;
        let (Some(workspace), Some(settings)) = (Workspace::of(inquiry.suite)?, inquiry.settings) else {
            return Ok(None);
        };
        let Some(measured) = store.fact::<Fingerprints>()? else { return Ok(None) };
        let suite_seconds = suite_seconds(store)?;
        let least = if inquiry.aim == Aim::Run { LEAST_FOR_RUN } else { LEAST_FOR_SELECT };
        Ok(Some(Self {
            // The paths in the mirror must be those that were measured.
            workspace: if measured.variables.is_some() { workspace } else { workspace.without_siblings() },
            calls: settings.calls,
            measured: Rc::new(measured),
            plan: if inquiry.aim == Aim::Measure { None } else { store.fact()? },
            allowance: if inquiry.aim == Aim::Measure {
                f64::INFINITY
            } else {
                least.max(SHARE_OF_SUITE * suite_seconds)
            },
            suite_seconds,
        }))
    }

    /// Builds the working tree as the overlay alters it, unless the plan will do.
    pub(super) fn begin(&self, overlay: &Replacements, inquiry: &Inquiry) -> Result<Way> {
        match self.plan.as_ref().map(|plan| Workshop::open(&self.workspace, plan, overlay)).transpose()? {
            Some(Need::Compiles(workshop)) => {
                let seconds = workshop.seconds(&workshop.stale);
                Ok(if seconds > self.allowance { Way::TooDear(seconds, None) } else { Way::ByPlan(workshop) })
            }
            Some(Need::Build(whole)) => self.build(overlay, whole, inquiry),
            None => self.build(overlay, WholeBuild::default(), inquiry),
        }
    }

    fn build(&self, overlay: &Replacements, whole: WholeBuild, inquiry: &Inquiry) -> Result<Way> {
        let WholeBuild { cause, generated, costs } = whole;
        let seconds = if self.workspace.is_warm() { costs.warm } else { costs.cold };
        if seconds > self.allowance {
            return Ok(Way::TooDear(seconds, Some(cause)));
        }
        let variant = Variant { overlay: overlay.clone(), calls: self.calls, plain: false };
        Ok(Way::Built(Box::new(self.workspace.update(&variant, inquiry.progress)?), generated))
    }

    /// For a version that is not on disk. It stays as it is if its text is not known, or if it is an old one that does not
    /// build.
    pub(super) fn compare_named(&self, version: &mut Version, inquiry: &Inquiry) -> Result<Option<Compared>> {
        let mut texts = BTreeMap::new();
        for (path, content) in version.overlay.clone().unwrap_or_default() {
            match content {
                Content::Bytes(bytes) => texts.insert(path, Some(bytes)),
                Content::Absent => texts.insert(path, None),
                Content::Unknown => return Ok(None),
            };
        }
        let compared = self.begin(&texts, inquiry).and_then(|way| self.compare(way, &texts, version, inquiry));
        if !matches!(compared, Ok(Compared::ByPlan | Compared::Not(_))) {
            // Tests may run in this build next.
            self.build(&Replacements::new(), WholeBuild::default(), inquiry)?;
        }
        compared.map(Some).or_else(|error| {
            if version.numbering == Numbering::Old { error.unless_interrupted().map(|_| None) } else { Err(error) }
        })
    }

    /// What the build made is taken out of the version's files, since the fingerprints speak for it, but for measured
    /// sources that it has made anew.
    pub(super) fn compare(
        &self,
        way: Way,
        overlay: &Replacements,
        version: &mut Version,
        inquiry: &Inquiry,
    ) -> Result<Compared> {
        let Inquiry { sources, progress, .. } = inquiry;
        progress.start("Comparing what was compiled", None);
        version.files.retain(|file| {
            let is_measured = file.old.as_ref().is_some_and(|old| sources.is_measured(old.file));
            !Path::new(file.path()).starts_with(WORK_FOLDER) || (is_measured && matches!(way, Way::Built(..)))
        });
        let (compiled, compared) = match way {
            Way::TooDear(seconds, cause) => {
                let (origin, cause) = cause.map_or((Origin::Build, String::new()), |it| (Origin::SetUp, it + ", so "));
                let step = NativeStep::TooDear(cause, seconds.ceil() as u64, self.suite_seconds.ceil() as u64);
                return Ok(Compared::Not(Reason::new(origin, step)));
            }
            Way::Built(built, generated) => {
                (self.compare_built(&built, &generated, &version.files, inquiry)?, Compared::Built)
            }
            Way::ByPlan(workshop) => match self.compare_by_plan(&workshop, &version.files, inquiry)? {
                Some(compiled) => (compiled, Compared::ByPlan),
                None => {
                    let cause = "only the build can tell what becomes of an edited source".into();
                    let whole = WholeBuild { cause, costs: workshop.costs, ..WholeBuild::default() };
                    return self.compare(self.build(overlay, whole, inquiry)?, overlay, version, inquiry);
                }
            },
        };
        version.evidence.push(Rc::new(compiled));
        version.is_built = true;
        Ok(compared)
    }

    /// `None` if only the build can tell, as when a source does not compile.
    fn compare_by_plan(
        &self,
        workshop: &Workshop,
        files: &[FileChange],
        inquiry: &Inquiry,
    ) -> Result<Option<Compiled>> {
        let registrations = self.registrations(files, Vec::new(), inquiry)?;
        workshop.prepare()?;
        let made = workshop.compile(&workshop.stale, &registrations.texts)?;
        let Some(made) = made.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
        let Some(new) = recompiled(&self.measured, workshop, &made)? else { return Ok(None) };
        let store = inquiry.sources.store;
        let (mut compiled, trial) =
            Compiled::new(Rc::clone(&self.measured), new, inquiry.sources, files, Vec::new(), registrations)?;
        compiled.may_have_other_tests =
            if inquiry.aim == Aim::Run { compiled.has_differences() } else { compiled.may_have_other_cases(store)? };

        let mut spent = workshop.seconds(&workshop.stale);
        let mut tried = Vec::new();
        for object in trial.objects.into_iter().filter(|object| workshop.stale.contains(object)) {
            let seconds = workshop.seconds(&[object]);
            if self.is_worth(seconds, &mut spent, compiled.seconds_at_stake(object, store)?, inquiry) {
                tried.push(object);
            }
        }
        let texts = if tried.is_empty() { Texts::new() } else { trial.texts };
        for (object, reverted) in tried.iter().zip(workshop.compile(&tried, &texts)?) {
            let now = &made[workshop.stale.partition_point(|stale| stale < object)];
            reverted.iter().for_each(|it| compiled.note_trial(*object, &it.object, &now.object, &workshop.layout.root));
        }
        Ok(Some(compiled))
    }

    fn compare_built(
        &self,
        built: &Built,
        generated: &BTreeMap<String, String>,
        files: &[FileChange],
        inquiry: &Inquiry,
    ) -> Result<Compiled> {
        let Inquiry { sources, progress, .. } = inquiry;
        let (store, root) = (sources.store, &built.layout.root);
        let paths: Vec<&str> = store.files().iter().map(|file| file.path.as_str()).collect();
        let programs: HashSet<&str> = self.measured.programs.iter().map(|program| program.path.as_str()).collect();
        let used = used_files(|kind| Ok(store.points(kind)?.to_vec()), &paths, &programs)?;
        let mut new = fingerprints(built, &used, &self.measured)?;

        let read = |path: &String| std::fs::read(built.layout.on_disk(path)).ok();
        let now = Vec::from_iter(
            generated.iter().filter_map(|(path, old)| Some((path, built.layout.local(old), read(path)?))),
        );
        let remade = now.iter().filter(|it| it.1.as_bytes() != it.2).map(|it| (&**it.0, [it.1.as_bytes(), &*it.2]));
        let registrations = self.registrations(files, remade.collect(), inquiry)?;
        let mut spent = 0.0;
        for (object, compile) in new.objects.iter_mut().zip(&built.record.compiles) {
            progress.check()?;
            if registrations.texts.keys().any(|path| compile.inputs.contains_key(path))
                && let Some(bytes) = built.compile_with(compile, &registrations.texts)?
            {
                object.symbols = symbols_of(&bytes, root);
                spent += compile.cost.compiling;
            }
        }

        let job = Job::new(root, &built.layout.repository);
        let variables =
            self.measured.variables.iter().flat_map(|it| it.changed(&built.record.variables, &job)).collect();
        let (mut compiled, trial) =
            Compiled::new(Rc::clone(&self.measured), new, sources, files, variables, registrations)?;
        for object in trial.objects {
            progress.check()?;
            let compile = &built.record.compiles[object];
            if self.is_worth(compile.cost.compiling, &mut spent, compiled.seconds_at_stake(object, store)?, inquiry)
                && let Some(reverted) = built.compile_with(compile, &trial.texts)?
            {
                compiled.note_trial(object, &reverted, &std::fs::read(&compile.object).in_file(&compile.object)?, root);
            }
        }
        Ok(compiled)
    }

    /// Whether to spend these seconds on a trial, which may spare tests that take `at_stake`.
    fn is_worth(&self, seconds: f64, spent: &mut f64, at_stake: f64, inquiry: &Inquiry) -> bool {
        let pays = inquiry.aim != Aim::Run || *spent + seconds <= LEAST_FOR_RUN || seconds <= SHARE_OF_SUITE * at_stake;
        let is_worth = pays && *spent + seconds <= self.allowance;
        *spent += if is_worth { seconds } else { 0.0 };
        is_worth
    }

    /// A test that is carried into a new store must keep the names of its functions, and some frameworks number them.
    fn registrations<'f>(
        &self,
        files: &'f [FileChange],
        mut edits: Vec<(&'f str, [&'f [u8]; 2])>,
        inquiry: &Inquiry,
    ) -> Result<Registrations> {
        if inquiry.aim == Aim::Measure {
            return Ok(Registrations::default());
        }
        let is_edit = |file: &&FileChange| file.old.is_some() && file.new.is_some() && file.old_path() == file.path();
        let sources = files.iter().filter(is_edit).filter(|file| file.is_known() && is_native(file.path()));
        edits.extend(sources.map(|file| (file.path(), file.texts())));
        Registrations::find(&edits, inquiry.sources, &self.measured)
    }
}
