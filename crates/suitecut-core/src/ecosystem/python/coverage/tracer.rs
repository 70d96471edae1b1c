//! Turns what the tracer sent into profiles.
//!
//! A test's profile is its own scope with every scope that it uses, such as a module's fixture. The points of the shared
//! scope, such as the imports before the first test, are marked as shared.

use super::packages::{Packages, package_of};
use crate::graph::reachable;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::accesses::{self, Copies};
use super::reads;
use super::scope::{Note, Scope};
use super::table::{Module, Probes};
use crate::Result;
use crate::coverage::{Meter, Recording};
use crate::hook::{Access, Hook, How, Journal, Section};
use crate::model::{Doubt, Flaw, Kind, Profile};

/// What a scope did, as far as it has been sent.
#[derive(Default)]
struct Work {
    profiles: Vec<Profile>,
    uses: BTreeSet<u32>,
    /// The modules that it imported.
    imports: BTreeSet<String>,
    doubts: BTreeSet<Flaw>,
    /// It may have used files that it does not list.
    is_blind: bool,
}

/// The scopes of one Python process, which runs many tests.
pub(crate) struct PythonTracer<'h> {
    folder: PathBuf,
    hook: Option<&'h Hook>,
    journal: Option<Journal>,
    probes: Probes,
    packages: Packages,
    works: HashMap<u32, Work>,
    /// The scopes whose points are marked as shared.
    shared: BTreeSet<u32>,
    /// The modules that those have imported since the last test.
    shared_imports: Vec<String>,
    copies: Copies,
}

impl<'h> PythonTracer<'h> {
    /// For the run that reports to `folder`.
    pub(crate) fn new(folder: &Path, hook: Option<&'h Hook>) -> Self {
        let works = HashMap::from([(Scope::SHARED, Work::default())]);
        Self {
            folder: folder.into(),
            hook,
            journal: None,
            probes: Probes::default(),
            packages: Packages::default(),
            works,
            shared: BTreeSet::new(),
            shared_imports: Vec::new(),
            copies: Copies::new(),
        }
    }

    /// Catches up with the hook, whose journal must hold a scope before that is added. It says whether the journal
    /// is whole, which it need not be while a process is writing a record or starting a program.
    pub(crate) fn read_journal(&mut self) -> Result<bool> {
        let read_before = self.journal.as_ref().map_or(0, |journal| journal.sections().len() - 1);
        self.journal = self.hook.map(|hook| hook.read(&self.folder, &[])).transpose()?;
        Ok(self.journal.iter().flat_map(Journal::sections).skip(read_before).all(|section| !section.blind))
    }

    pub(crate) fn add_module(&mut self, module: Module, recording: &mut Recording<'_>) {
        self.probes.add(module, recording);
    }

    pub(crate) fn add_scope(&mut self, scope: &Scope, meter: &mut Meter<'_>) -> Result<()> {
        let mut work = self.works.remove(&scope.number).unwrap_or_default();
        work.doubts.extend(scope.texts(Note::Doubt).map(Flaw::named));
        work.imports.extend(scope.texts(Note::Imports).map(String::from));
        self.packages.hear(scope);
        if scope.number == Scope::SHARED || self.shared.contains(&scope.number) {
            self.shared_imports.extend(scope.texts(Note::Imports).map(String::from));
        }
        let copies = scope.texts(Note::Copy).filter_map(|text| text.split_once('\n')).filter(|it| it.0 != it.1);
        self.copies.extend(copies.map(|(copy, source)| (copy.into(), source.into())));
        let unprobed = self.record_outside(scope, &mut work, meter)?;
        let outside = meter.recording.recorder.finish();
        if scope.has(Note::Loading) {
            mark_shared(&outside, &meter.recording);
        }
        meter.recording.recorder.add(&outside);
        self.probes.record(scope, &mut meter.recording.recorder);
        if meter.instruments.watches_files() {
            reads::record(scope, &mut meter.recording);
        }
        let profile = meter.recording.recorder.finish();
        scope.paths(Note::Collecting).for_each(|file| meter.recording.loaded(file, &profile));
        work.uses.extend(&scope.uses);
        if scope.number == Scope::SHARED {
            mark_shared(&profile, &meter.recording);
            self.share(&scope.uses, &meter.recording);
        } else {
            work.profiles.push(profile);
        }
        if !unprobed.is_empty() {
            work.doubts.insert(Flaw::UnprobedInterpreter);
            // That Python may be a server, which later tests use without a sign.
            unprobed.iter().for_each(|source| meter.recording.opened(source));
            mark_shared(&meter.recording.recorder.finish(), &meter.recording);
        }
        self.works.insert(scope.number, work);
        Ok(())
    }

    /// Records the files that a scope used and the C code that it ran. Gives the sources that ran without probes.
    fn record_outside(&mut self, scope: &Scope, work: &mut Work, meter: &mut Meter<'_>) -> Result<Vec<PathBuf>> {
        let sections = self.sections_of(scope);
        let is_blind = sections.as_ref().is_none_or(|sections| sections.iter().any(|section| section.blind));
        work.is_blind |= is_blind;
        // pytest itself may run out of sight, and then only the files are unknown.
        if is_blind && sections.is_some() && scope.number != Scope::SHARED && !self.works[&Scope::SHARED].is_blind {
            work.doubts.insert(Flaw::UnwatchedProcess);
        }
        let sections = sections.unwrap_or_default();
        let leader = self.journal.as_ref().and_then(|journal| Some(journal.sections().get(1)?.process));
        let sorted = accesses::sort(scope, &sections, leader, &self.copies, meter.recording.instruments);
        work.doubts.extend(meter.recording.accessed(&sorted.data).map(|doubt| doubt.reason));

        let mut has_counters = false;
        for section in &scope.sections {
            let counters = self.folder.join(format!("counters.{section}"));
            if counters.exists() {
                has_counters = true;
                work.doubts.extend(meter.read_counters(&counters)?.into_iter().map(|doubt| doubt.reason));
            }
        }
        // The first section has pytest itself, whose libraries write their counters between the tests.
        let owes_counters = sections.iter().any(|section| section.lacks_coverage && !section.label.is_empty())
            || (!has_counters && sorted.data.iter().any(|access| self.starts_counting(access)));
        if owes_counters {
            work.doubts.insert(Flaw::CountersLate);
        }
        self.record_kept(scope, &sorted.kept, &mut meter.recording);
        Ok(sorted.unprobed)
    }

    /// A package's files count for those who import it. All else that the process has read may serve any later test.
    fn record_kept(&mut self, scope: &Scope, kept: &[Access], recording: &mut Recording<'_>) {
        for Access { path, how, .. } in kept.iter().filter(|access| access.how != How::Wrote) {
            for point @ (kind, id) in recording.points_outside(path, *how) {
                match package_of(path).filter(|_| kind == Kind::Outside) {
                    Some(package) if self.packages.add_file(package, id) => {}
                    Some(_) => recording.recorder.hit(kind, id, 1),
                    None => recording.share(point),
                }
            }
        }
        let surroundings = &recording.instruments.surroundings;
        let sought = scope.paths(Note::Sought).filter(|path| package_of(path).is_some());
        sought.for_each(|path| recording.share(surroundings.file(path)));
    }

    /// `None` if the hook did not see the marks that part them.
    fn sections_of(&self, scope: &Scope) -> Option<Vec<&Section>> {
        let all = self.journal.as_ref()?.sections();
        let is_ended = |number: usize| all.get(number + 1).is_some_and(|next| next.label.parse() == Ok(number + 1));
        scope.sections.iter().sorted_unstable().map(|&number| is_ended(number).then(|| &all[number])).collect()
    }

    fn starts_counting(&self, access: &Access) -> bool {
        let module = || self.hook.and_then(|hook| hook.module(&access.path));
        access.how == How::Ran && module().is_some_and(|module| module.writes_gcda)
    }

    /// What shared work relies on is shared too.
    fn share(&mut self, scopes: &[u32], recording: &Recording<'_>) {
        for number in self.used_by(scopes) {
            if self.shared.insert(number) {
                self.shared_imports.extend(self.works.get(&number).into_iter().flat_map(|work| work.imports.clone()));
                let profiles = self.works.get(&number).into_iter().flat_map(|work| &work.profiles);
                profiles.for_each(|profile| mark_shared(profile, recording));
            }
        }
    }

    /// These scopes, and all that they use.
    fn used_by(&self, scopes: &[u32]) -> BTreeSet<u32> {
        reachable(scopes.iter().copied(), |number| {
            self.works.get(&number).into_iter().flat_map(|work| work.uses.iter().copied())
        })
    }

    /// The profile of the test that owns a scope, which is then forgotten.
    pub(crate) fn take_test(&mut self, scope: u32, recording: &mut Recording<'_>) -> (Profile, Vec<Doubt>) {
        let used = self.used_by(&[scope]);
        // The packages that all tests share load further files as they run.
        let shared = self.packages.share(&std::mem::take(&mut self.shared_imports));
        shared.iter().for_each(|id| recording.share((Kind::Outside, id)));
        let (_, own) = self.packages.behind(used.iter().filter_map(|it| self.works.get(it)).flat_map(|it| &it.imports));
        let recorder = &mut recording.recorder;
        own.iter().for_each(|id| recorder.hit(Kind::Outside, id, 1));
        for kind in Kind::CODE {
            recorder.measure(kind);
        }
        let mut doubts = BTreeSet::new();
        let mut is_blind = false;
        for work in used.iter().chain(&[Scope::SHARED]).filter_map(|number| self.works.get(number)) {
            work.profiles.iter().for_each(|profile| recorder.add(profile));
            doubts.extend(work.doubts.iter().cloned());
            is_blind |= work.is_blind;
        }
        let mut profile = recorder.finish();
        if is_blind {
            Kind::PATHS.into_iter().for_each(|kind| profile[kind] = None);
        }
        self.works.remove(&scope);
        (profile, doubts.into_iter().map(Flaw::on_all).collect())
    }
}

fn mark_shared(profile: &Profile, recording: &Recording<'_>) {
    for (kind, hits) in profile.iter() {
        for id in hits.iter().flat_map(|hits| &hits.points) {
            recording.recorder.catalogue().mark_shared(kind, id);
        }
    }
}
