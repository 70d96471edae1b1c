//! Puts the profile of each test together from the stretches of its file.
//!
//! A test covers what ran in its own stretches, while its file was loaded, and in the hooks of its groups. It inherits
//! what ran in other hooks, and what went on in an earlier test from before that.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::events::Stretch;
use super::stretches::Modules;
use crate::coverage::Recording;
use crate::model::{Doubt, Flaw, Kind, Observation, PerKind, PointSet, Profile};
use crate::runner::Memory;

const CODE: [Kind; 2] = [Kind::Line, Kind::Branch];

/// What ran outside the tests and may serve those of every file, where they all share one process.
pub(crate) struct Common<'j> {
    memory: Memory,
    /// Without the code of the file of tests that was running.
    code: Profile,
    /// By the file in which the hooks stand.
    of_groups: Vec<(&'j Path, &'j HashSet<String>, Profile)>,
    files: Option<(Profile, Vec<Doubt>)>,
}

impl<'j> Common<'j> {
    /// `all` has the stretches of each file of tests.
    pub(crate) fn new(
        all: &'j HashMap<PathBuf, Vec<Stretch>>,
        memory: Memory,
        modules: &Modules<'j>,
        recording: &mut Recording<'_>,
    ) -> Self {
        let stretches = Vec::from_iter(all.values().flatten().filter(|it| serves_all(it, memory)));
        let parts = Vec::from_iter(stretches.iter().map(|it| modules.code(it, |path| path != it.file, recording)));
        let of_hooks = stretches.iter().zip(&parts).filter(|(_, code)| code[Kind::Line].is_some());
        let of_groups = of_hooks.filter_map(|(it, code)| Some((&*it.file, it.group.as_ref()?, code.clone()))).collect();
        let files = modules.files(&stretches, modules.start_up().collect(), recording);
        parts.iter().for_each(|part| recording.recorder.add(part));
        Self { memory, code: recording.recorder.finish(), of_groups, files }
    }
}

/// A module is loaded once for the whole process. What runs before any file of tests belongs to none.
fn serves_all(stretch: &Stretch, memory: Memory) -> bool {
    memory == Memory::OfProcess
        && stretch.tests.is_empty()
        && (stretch.loaded.iter().any(|path| *path != stretch.file) || !stretch.file.is_file())
}

/// Those of one file of tests.
pub(crate) struct Profiles<'m, 'j> {
    modules: &'m Modules<'j>,
    common: &'m Common<'j>,
    stretches: &'j [Stretch],
    /// By a test's name, the places of its own stretches.
    own: HashMap<&'j str, Vec<usize>>,
    /// The code that ran outside its tests and is not common, and all that ran for each of them.
    outside: Profile,
    for_all: PerKind<PointSet>,
    /// What the hooks of each group ran, with the tests of that group.
    of_groups: Vec<(&'j HashSet<String>, Profile)>,
    /// The stretches of tests in which an earlier call went on, each with its place.
    resumed: Vec<(usize, Profile)>,
    /// What was used outside the tests.
    files: Option<(Profile, Vec<Doubt>)>,
}

impl<'m, 'j> Profiles<'m, 'j> {
    /// `all` has the stretches of each file of tests.
    pub(crate) fn new(
        file: &Path,
        all: &'j HashMap<PathBuf, Vec<Stretch>>,
        common: &'m Common<'j>,
        modules: &'m Modules<'j>,
        recording: &mut Recording<'_>,
    ) -> Self {
        let stretches = all.get(file).map_or(&[][..], Vec::as_slice);
        let own = (0..).zip(stretches).flat_map(|(place, it)| it.tests.iter().map(move |test| (test.as_str(), place)));
        let outside = Vec::from_iter(stretches.iter().filter(|it| it.tests.is_empty()));

        let is_concerned =
            |group: &HashSet<String>| stretches.iter().flat_map(|it| &it.tests).any(|it| group.contains(it));
        let foreign = common.of_groups.iter().filter(|(home, group, _)| *home != file && is_concerned(group));
        let mut of_groups = Vec::from_iter(foreign.map(|(_, group, code)| (*group, code.clone())));
        let (mut for_all, mut parts) = (PerKind::<PointSet>::default(), Vec::new());
        for stretch in &outside {
            let code = modules.code(stretch, |_| true, recording);
            match &stretch.group {
                Some(group) if code[Kind::Line].is_some() => of_groups.push((group, code.clone())),
                None => add_points(&mut for_all, &code),
                _ => {}
            }
            let is_common = serves_all(stretch, common.memory);
            if common.memory == Memory::OfProcess && stretch.group.is_none() && !is_common {
                recording.loaded(file, &code);
            }
            parts.push(if is_common { modules.code(stretch, |path| path == file, recording) } else { code });
        }
        let resumed = (0..).zip(stretches).filter(|(_, it)| it.resumed && !it.tests.is_empty());
        let resumed = resumed.map(|(place, it)| (place, modules.code(it, |_| true, recording))).collect();
        let files = modules.files(&outside, modules.installed_for(file).collect(), recording);
        parts.iter().for_each(|part| recording.recorder.add(part));
        let (own, outside) = (own.into_group_map(), recording.recorder.finish());
        Self { modules, common, stretches, own, outside, for_all, of_groups, resumed, files }
    }

    pub(crate) fn observe(&self, test: &str, recording: &mut Recording<'_>) -> Observation {
        // A test that is skipped has no stretch of its own.
        let places = self.own.get(test).map_or(&[][..], Vec::as_slice);
        let own = Vec::from_iter(places.iter().map(|&place| &self.stretches[place]));
        let code = Vec::from_iter(own.iter().map(|it| self.modules.code(it, |_| true, recording)));
        let own_files = self.modules.files(&own, Vec::new(), recording);
        let files: Option<Vec<_>> =
            [&self.common.files, &self.files, &own_files].map(Option::as_ref).into_iter().collect();

        let mut covered = self.for_all.clone();
        let of_groups = self.of_groups.iter().filter(|(group, _)| group.contains(test)).map(|it| &it.1);
        code.iter().chain(of_groups).for_each(|part| add_points(&mut covered, part));
        let earlier = self.resumed.iter().filter(|it| places.first().is_some_and(|&first| it.0 < first));

        let mut observation = Observation::named(test);
        let recorder = &mut recording.recorder;
        CODE.into_iter().for_each(|kind| recorder.measure(kind));
        code.iter()
            .chain([&self.common.code, &self.outside])
            .chain(earlier.map(|it| &it.1))
            .for_each(|part| recorder.add(part));
        // Without a whole account of its files, the test is selected by a change to any.
        for (profile, doubts) in files.into_iter().flatten() {
            recorder.add(profile);
            observation.doubts.extend(doubts.iter().cloned());
        }
        observation.profile = recorder.finish();
        for kind in CODE {
            let all = observation.profile[kind].as_ref().map(|hits| &hits.points);
            observation.inherited[kind] = all.map(|all| all - &covered[kind]).unwrap_or_default();
        }
        if own.iter().any(|stretch| stretch.is_crowded || stretch.tests.len() > 1) {
            observation.doubts.push(Flaw::Concurrent.on_all());
        }
        observation
    }
}

fn add_points(points: &mut PerKind<PointSet>, profile: &Profile) {
    for kind in CODE {
        profile[kind].iter().for_each(|hits| points[kind] |= &hits.points);
    }
}
