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

/// Those of one file of tests.
pub(crate) struct Profiles<'m, 'j> {
    modules: &'m Modules<'j>,
    stretches: &'j [Stretch],
    /// By a test's name, the places of its own stretches.
    own: HashMap<&'j str, Vec<usize>>,
    /// The code that ran outside the tests, and the part of it that ran for all of them.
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
        memory: Memory,
        modules: &'m Modules<'j>,
        recording: &mut Recording<'_>,
    ) -> Self {
        let stretches = all.get(file).map_or(&[][..], Vec::as_slice);
        let own = (0..).zip(stretches).flat_map(|(place, it)| it.tests.iter().map(move |test| (test.as_str(), place)));
        // A module is loaded once for the whole process. What runs before any file of tests belongs to none.
        let serves_others = |it: &&Stretch| !it.file.is_file() || it.loaded.iter().any(|path| *path != it.file);
        let others = all.iter().filter(|(other, _)| memory == Memory::OfProcess && *other != file);
        let foreign = others.flat_map(|(_, stretches)| stretches).filter(serves_others);
        let outside = Vec::from_iter(stretches.iter().chain(foreign).filter(|it| it.tests.is_empty()));

        let (mut for_all, mut of_groups, mut parts) = (PerKind::<PointSet>::default(), Vec::new(), Vec::new());
        for stretch in &outside {
            let code = modules.code(stretch, |path| path == file || path != stretch.file, recording);
            match &stretch.group {
                Some(group) if code[Kind::Line].is_some() => of_groups.push((group, code.clone())),
                None if stretch.file == file => add_points(&mut for_all, &code),
                _ => {}
            }
            parts.push(code);
        }
        let resumed = (0..).zip(stretches).filter(|(_, it)| it.resumed && !it.tests.is_empty());
        let resumed = resumed.map(|(place, it)| (place, modules.code(it, |_| true, recording))).collect();
        let files = modules.files(&outside, modules.inputs_of(file).collect(), recording);
        parts.iter().for_each(|part| recording.recorder.add(part));
        let (own, outside) = (own.into_group_map(), recording.recorder.finish());
        Self { modules, stretches, own, outside, for_all, of_groups, resumed, files }
    }

    pub(crate) fn observe(&self, test: &str, recording: &mut Recording<'_>) -> Observation {
        // A test that is skipped has no stretch of its own.
        let places = self.own.get(test).map_or(&[][..], Vec::as_slice);
        let own = Vec::from_iter(places.iter().map(|&place| &self.stretches[place]));
        let code = Vec::from_iter(own.iter().map(|it| self.modules.code(it, |_| true, recording)));
        let files = self.files.as_ref().zip(self.modules.files(&own, Vec::new(), recording));

        let mut covered = self.for_all.clone();
        let of_groups = self.of_groups.iter().filter(|(group, _)| group.contains(test)).map(|it| &it.1);
        code.iter().chain(of_groups).for_each(|part| add_points(&mut covered, part));
        let earlier = self.resumed.iter().filter(|it| places.first().is_some_and(|&first| it.0 < first));

        let mut observation = Observation::named(test);
        let recorder = &mut recording.recorder;
        CODE.into_iter().for_each(|kind| recorder.measure(kind));
        code.iter().chain([&self.outside]).chain(earlier.map(|it| &it.1)).for_each(|part| recorder.add(part));
        // Without a whole account of its files, the test is selected by a change to any.
        for (profile, doubts) in files.iter().flat_map(|(outside, own)| [*outside, own]) {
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
