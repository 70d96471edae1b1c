//! Accounts for each process of a journal: whether it was seen, and whether it gave all its coverage.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use smart_default::SmartDefault;

use super::module::Module;
use super::records::{STRAYED, UNLOADING};
use crate::model::Flaw;

pub(super) const TRACER_NAME: &str = "suitecut-tracer";

/// One program in one process: from a fork or an exec to the next exec or the end.
#[derive(Clone, SmartDefault)]
pub(super) struct Image {
    /// The process and its ancestors, oldest first, each counted from the test's first process. The system numbers
    /// processes as they begin, so this order does not depend on how they are scheduled afterwards.
    pub(super) lineage: Vec<u32>,
    #[default(Path::new("").into())]
    pub(super) program: Arc<Path>,
    pub(super) section: usize,
    pub(super) traced: bool,
    /// The name that dlopen was last given, until we learn which file that was.
    pub(super) loading: Option<PathBuf>,
    pub(super) returned: bool,
    pub(super) unwound: bool,
    /// The program and the libraries that have counters.
    measured: BTreeMap<PathBuf, Arc<Module>>,
    wrote_coverage: bool,
    /// How often it wrote each .gcda file.
    writes: HashMap<PathBuf, usize>,
    forked: bool,
    replaced: bool,
}

/// A program that a process set out to run.
struct Launch {
    process: u32,
    section: usize,
    module: Option<Arc<Module>>,
    /// The parent reported it, perhaps after the child had reported itself.
    spawned: bool,
    settled: bool,
}

#[derive(Default)]
pub(super) struct Processes {
    pub(super) images: Vec<Image>,
    first: u32,
    /// The latest image of each process.
    current: HashMap<u32, usize>,
    launches: Vec<Launch>,
    /// The launch that each process has begun and not seen through.
    pending: HashMap<u32, usize>,
    through_tracer: HashSet<u32>,
    /// By the process that called `system` or `popen`, the section of each call.
    shells: HashMap<u32, Vec<usize>>,
    /// The parent and the number of each process that began with no exec that we saw, as the shell of such a call does.
    unannounced: Vec<(u32, u32)>,
    /// The children that their parents reported.
    children: HashSet<u32>,
    /// The tracer sees a measured program fork, but knows the child only once that writes its coverage.
    nameless_forks: usize,
    nameless_writers: HashSet<u32>,
    strayed: bool,
}

impl Image {
    fn new(lineage: Vec<u32>, program: &Path, section: usize) -> Self {
        Self { lineage, program: program.into(), section, ..Self::default() }
    }

    /// The few lines between a fork and its exec are the one loss that we accept: every spawn has them.
    fn only_spawned(&self) -> bool {
        self.forked && self.replaced
    }

    pub(super) fn owes_coverage(&self) -> bool {
        !self.measured.is_empty() && !self.wrote_coverage && !self.only_spawned()
    }

    fn left_early(&self) -> bool {
        let left = self.unwound || !self.returned;
        let miscounts = |module: &Arc<Module>| module.assumes_returns && (left || module.unwinds_unseen);
        self.wrote_coverage && !self.only_spawned() && self.measured.values().any(miscounts)
    }

    /// Each time that a module writes its counters, it writes every one of its files once.
    fn overwrote(&self) -> bool {
        let fewest = self.writes.values().min().copied().unwrap_or(0);
        self.writes.values().any(|&count| count > fewest * self.measured.len().max(1))
    }

    /// `is_new` says that the module is being loaded now, so that no coverage written so far can be its own.
    pub(super) fn load(&mut self, path: &Path, module: &Arc<Module>, is_new: bool) {
        if module.is_measured() {
            let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
            let is_known = self.measured.insert(path, Arc::clone(module)).is_some();
            self.wrote_coverage &= is_known || !is_new;
        }
    }
}

impl Processes {
    /// `started` are the processes that we ourselves started.
    pub(super) fn new(started: &[u32]) -> Self {
        let launch = |&process| Launch { process, section: 0, module: None, spawned: true, settled: false };
        Self {
            first: started.first().copied().unwrap_or(0),
            launches: started.iter().map(launch).collect(),
            ..Self::default()
        }
    }

    pub(super) fn index_of(&self, process: u32) -> Option<usize> {
        self.current.get(&process).copied()
    }

    pub(super) fn image_of(&mut self, process: u32) -> Option<&mut Image> {
        self.index_of(process).map(|index| &mut self.images[index])
    }

    /// Every process that is known by its number, and whether it ran under the tracer.
    pub(super) fn all(&self) -> BTreeMap<u32, bool> {
        let launched = self.launches.iter().map(|launch| &launch.process);
        let all = self.current.keys().chain(&self.children).chain(launched);
        all.map(|&process| (process, self.index_of(process).is_some_and(|index| self.images[index].traced))).collect()
    }

    fn lineage(&self, process: u32, parent: u32) -> Vec<u32> {
        let ancestors = self.index_of(parent).map_or(&[][..], |parent| &self.images[parent].lineage);
        [ancestors, &[process.wrapping_sub(self.first)]].concat()
    }

    fn begin(&mut self, process: u32, image: Image) {
        self.current.insert(process, self.images.len());
        self.images.push(image);
    }

    pub(super) fn start(&mut self, process: u32, parent: u32, program: &Path, section: usize, traced: bool) {
        let launch = self.pending.remove(&process);
        let before = self.index_of(process).map(|index| &self.images[index]);
        // A Go program that uses C has both the tracer and the hook.
        if launch.is_none() && before.is_some_and(|image| image.traced) {
            return;
        }
        self.unannounced.extend(launch.is_none().then_some((parent, process)));
        let lineage = match before.filter(|_| launch.is_some()) {
            Some(image) => image.lineage.clone(),
            None => self.lineage(process, parent),
        };
        let is_tracer = program.ends_with(TRACER_NAME);
        if is_tracer {
            self.through_tracer.insert(process);
        }
        if let Some(launch) = launch.map(|index| &mut self.launches[index]) {
            // A static program can exec a dynamic one, whose start must not pass for its own.
            launch.settled = traced || is_tracer || !launch.evades_hook();
        }
        self.begin(process, Image { traced, ..Image::new(lineage, program, section) });
    }

    /// `None` if the parent is unknown.
    pub(super) fn fork(&mut self, process: u32, parent: u32, section: usize) -> Option<()> {
        let lineage = self.lineage(process, parent);
        let of_parent = &self.images[self.index_of(parent)?];
        let mut image = Image::new(lineage, &of_parent.program, section);
        image.measured.clone_from(&of_parent.measured);
        image.traced = of_parent.traced;
        image.forked = true;
        self.begin(process, image);
        Some(())
    }

    /// `child` is 0 if it is unknown.
    pub(super) fn forking(&mut self, parent: u32, child: u32) {
        if child != 0 {
            self.children.insert(child);
        } else if self.image_of(parent).is_none_or(|image| !image.measured.is_empty()) {
            self.nameless_forks += 1;
        }
    }

    pub(super) fn execute(&mut self, caller: u32, process: u32, module: Option<Arc<Module>>, section: usize) {
        let spawned = caller != process;
        if !spawned {
            self.pending.insert(process, self.launches.len());
            if let Some(image) = self.image_of(process) {
                image.replaced = true;
            }
        }
        self.launches.push(Launch { process, section, module, spawned, settled: false });
    }

    pub(super) fn shelling(&mut self, process: u32, section: usize) {
        self.shells.entry(process).or_default().push(section);
    }

    pub(super) fn exec_failed(&mut self, process: u32) {
        if let Some(launch) = self.pending.remove(&process) {
            self.launches[launch].settled = true;
        }
        // GCC and clang write the counters before an exec, and the process now goes on counting.
        if let Some(image) = self.image_of(process).filter(|image| !image.forked) {
            image.wrote_coverage = false;
        }
    }

    pub(super) fn count(&mut self, process: u32, file: &Path, flags: u64) {
        self.strayed |= flags & STRAYED != 0;
        let Some(image) = self.image_of(process) else {
            self.nameless_writers.insert(process);
            return;
        };
        // A library that is closed writes only its own counters.
        let is_partial = flags & UNLOADING != 0;
        image.wrote_coverage |= !is_partial || image.measured.len() == 1;
        if !is_partial && file.extension().is_some_and(|extension| extension == "gcda") {
            *image.writes.entry(file.to_owned()).or_default() += 1;
        }
    }

    fn unseen_launches(&self) -> impl Iterator<Item = &Launch> {
        self.launches.iter().filter(|launch| {
            let reported = self.current.contains_key(&launch.process)
                && (!launch.evades_hook() || self.through_tracer.contains(&launch.process));
            !(launch.settled || (launch.spawned && reported))
        })
    }

    /// The sections of all shells of each process that has started more of them than have reported.
    fn unseen_shells(&self) -> impl Iterator<Item = usize> {
        let spawned: HashSet<u32> = self.launches.iter().filter(|it| it.spawned).map(|it| it.process).collect();
        let reported = self.unannounced.iter().filter(|(_, child)| !spawned.contains(child)).counts_by(|it| it.0);
        let unseen = self.shells.iter().filter(move |(parent, all)| reported.get(parent) < Some(&all.len()));
        unseen.flat_map(|(_, sections)| sections.iter().copied())
    }

    /// Whether a program that takes the hook has not got it, as when its user is not the real one. All that it starts then lacks
    /// the hook too, and may lose its coverage unnoticed.
    fn lost_the_hook(&self) -> bool {
        let is_lost = |launch: &Launch| !(launch.evades_hook() || (launch.spawned && launch.process == self.first));
        self.unseen_launches().any(is_lost) || self.unseen_shells().next().is_some()
    }

    /// The sections in which a program began that ran out of sight.
    pub(super) fn blind_sections(&self) -> impl Iterator<Item = usize> {
        let is_blind = |image: &&Image| {
            let makes_path_calls = image.measured.values().any(|module| module.makes_path_calls);
            image.loading.is_some() || (makes_path_calls && !image.traced)
        };
        let of_images = self.images.iter().filter(is_blind).map(|image| image.section);
        self.unseen_launches().map(|launch| launch.section).chain(self.unseen_shells()).chain(of_images)
    }

    /// Whether measured code ran in a process that measured code had started.
    pub(super) fn has_measured_descendants(&self) -> bool {
        let measured = || self.images.iter().filter(|image| !image.measured.is_empty() && !image.only_spawned());
        measured().any(|child| measured().any(|it| !std::ptr::eq(it, child) && child.lineage.starts_with(&it.lineage)))
    }

    pub(super) fn gaps(&self) -> Vec<Flaw> {
        let is_measured = |launch: &Launch| launch.module.as_ref().is_some_and(|module| module.is_measured());
        let forks_owe = self.nameless_forks > self.nameless_writers.len();
        let loaded_unknown = self.images.iter().any(|image| image.loading.is_some());
        let gaps = [
            (Flaw::CountersInBuildTree, self.strayed),
            (Flaw::CountersUnwritten, forks_owe || self.images.iter().any(Image::owes_coverage)),
            (Flaw::UnwatchedCode, loaded_unknown || self.unseen_launches().any(is_measured)),
            (Flaw::UnwatchedProcess, self.lost_the_hook()),
            (Flaw::CountersOverwritten, self.images.iter().any(Image::overwrote)),
            (Flaw::CountersWrong, self.images.iter().any(Image::left_early)),
        ];
        gaps.into_iter().filter(|&(_, holds)| holds).map(|(gap, _)| gap).collect()
    }
}

impl Launch {
    fn evades_hook(&self) -> bool {
        self.module.as_ref().is_some_and(|module| module.evades_hook)
    }
}
