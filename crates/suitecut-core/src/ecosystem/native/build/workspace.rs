//! Our own build of a project, and the steps that bring it up to date.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Component, Path, PathBuf};
use std::time::Instant;

use path_clean::PathClean;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::configured;
use super::dir::BuildDir;
use super::excerpts;
use super::freshness::{self, Stale, Work};
use super::layout::Layout;
use super::leftovers::is_left_over;
use super::outside::Outside;
use super::reads::Watch;
use super::record::{Compile, Reads, Record};
use super::steps::{self, COUNTERS, OBJECTS, STEPS, Steps};
use super::systems::{self, BuildSystem, Setup};
use super::variables::{Variables, steering_variables};
use super::wrapper::{self, Phase, Shims};
use crate::config::{BuildConfig, CONFIG_FILE, RunnerConfig, SuiteConfig};
use crate::paths::{WORK_FOLDER, glob_set};
use crate::progress::Progress;
use crate::site::{Inventory, Mirror, Printed, Replacements, Route, Site, Treatment, git, lock, remove};
use crate::store::work_folder;
use crate::surroundings::Job;
use crate::text::{head, text_of};
use crate::{Error, ErrorKind, InFile, Result};

/// The name of the usual workspace.
pub(crate) const HOME: &str = "build";
const STATE: &str = "state.json";

#[derive(Clone)]
pub(crate) struct Workspace {
    pub(super) layout: Layout,
    pub(super) system: &'static dyn BuildSystem,
    pub(super) config: BuildConfig,
    pub(super) runner: RunnerConfig,
    pub(super) site: Site,
    most_jobs: Option<NonZeroUsize>,
}

/// How a build differs from the usual one of the working tree.
#[derive(Debug, Clone, Default)]
pub(crate) struct Variant {
    /// By its path in the project, a file's other content, or `None` if it is to be absent.
    pub(crate) overlay: Replacements,
    /// Whether the programs report their calls.
    pub(crate) calls: bool,
    /// Without coverage, and going on after an error to report them all.
    pub(crate) plain: bool,
}

/// A build that is up to date.
#[derive(Debug, Clone)]
pub(crate) struct Built {
    pub(crate) layout: Layout,
    pub(crate) record: Record,
    pub(crate) dir: BuildDir,
    /// The compilers, and the programs that they start.
    pub(crate) toolchain: Vec<PathBuf>,
    /// What the build has made. Tests may add more.
    pub(crate) products: BTreeSet<PathBuf>,
    pub(super) inventory: Inventory,
    pub(super) outside: Outside,
    site: Site,
}

/// What a workspace remembers between commands.
#[derive(Default, Serialize, Deserialize)]
struct State {
    mirror: Mirror,
    settings: Vec<String>,
    progress: Stage,
    record: Record,
    outside: Outside,
    products: BTreeSet<PathBuf>,
    /// There is a copy of what configuring made.
    has_configured: bool,
    /// The latest build looked for a sibling folder that the mirror lacked.
    #[serde(skip)]
    missed_siblings: bool,
}

#[derive(Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Stage {
    /// Never built, interrupted, or failed before we knew all its steps.
    #[default]
    Unknown,
    /// It was finished once, and then an edit did not compile.
    Broken,
    Finished,
}

impl Workspace {
    /// `None` for a project whose coverage build the user makes, or which needs none.
    pub(crate) fn of(suite: &SuiteConfig) -> Result<Option<Self>> {
        let Some(config) = &suite.build else { return Ok(None) };
        let is_inside =
            Path::new(&config.source).components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
        if !is_inside || !suite.site.root.join(&config.source).is_dir() {
            return Err(Error::new(format!(
                "`source` under [build] is `{}`, which is no folder inside the project",
                config.source
            ))
            .in_file(suite.site.root.join(CONFIG_FILE))
            .cure("Name the folder of the main build file, relative to this file."));
        }
        Ok(Some(Self {
            layout: Layout::new(
                &git::top(&suite.site.root),
                &suite.site.root,
                &suite.site.root.join(WORK_FOLDER).join(HOME),
            ),
            system: systems::named(&config.system).in_file(suite.site.root.join(CONFIG_FILE))?,
            config: config.clone(),
            site: suite.site.clone(),
            runner: suite.runner.clone().unwrap_or_default(),
            most_jobs: suite.collect.build_jobs,
        }))
    }

    /// Another build of the same project, in this folder.
    pub(crate) fn moved_to(self, home: &Path) -> Self {
        Self { layout: Layout::new(&self.layout.repository, &self.layout.root, home), ..self }
    }

    /// A build whose mirror holds only the project, as if that were the top of its repository.
    pub(crate) fn without_siblings(self) -> Self {
        Self { layout: Layout::new(&self.layout.root, &self.layout.root, &self.layout.home), ..self }
    }

    /// The file with all that the latest build printed.
    fn log(&self) -> PathBuf {
        self.layout.home.join("log")
    }

    /// Makes the build equal to a clean one of the working tree, as the variant alters it.
    pub(crate) fn update(&self, variant: &Variant, progress: &dyn Progress) -> Result<Built> {
        let home = &self.layout.home;
        fs::create_dir_all(home).in_file(home)?;
        work_folder::prepare(&self.layout.root);
        let _alone = lock(&home.join("lock"))?;
        let mut state = self.state()?;
        // Whatever stops us from here on leaves a workspace of which nothing is assumed.
        remove(&home.join(STATE))?;
        let built = loop {
            let built = self.advance(&mut state, variant, progress);
            let is_interrupted = built.as_ref().is_err_and(|error| error.kind() == ErrorKind::Interrupted);
            if std::mem::take(&mut state.missed_siblings) {
                state.progress = Stage::Unknown;
                if !is_interrupted {
                    continue;
                }
            }
            break built;
        };
        steps::save(&home.join(STATE), &state)?;
        built
    }

    /// A mirror of which nothing is known may hold links to the user's folders, and so is removed.
    fn state(&self) -> Result<State> {
        let Layout { repository, root, home, mirror, .. } = &self.layout;
        let fresh = Mirror::of_project(repository, root);
        match steps::load::<State>(&home.join(STATE)) {
            Some(state) if state.mirror.project() == fresh.project() => Ok(state),
            _ => remove(mirror).map(|()| State { mirror: fresh, ..State::default() }),
        }
    }

    pub(super) fn job(&self) -> Job {
        Job::new(&self.layout.root, &self.layout.repository)
    }

    /// Those that a build with this record reads, as they are set now.
    pub(super) fn variables(&self, record: &Record, job: &Job) -> Variables {
        let own = record.reads.iter().flat_map(|reads| &reads.read).map(|path| self.layout.on_disk(path));
        let is_script = |path: &&PathBuf| path.is_file() && head(path, 2).is_ok_and(|head| head == b"#!");
        let scripts = record.reads.iter().flat_map(|reads| reads.outside.keys()).filter(is_script).cloned();
        Variables::now(record.reads.as_ref().map(|reads| &reads.variables), own.chain(scripts), job)
    }

    /// What the mirror gets of the files that git does not track.
    pub(super) fn treatment(&self) -> Result<impl Fn(&Path, &fs::Metadata) -> Treatment> {
        let copied = glob_set(&self.config.copy)?;
        Ok(move |path: &Path, about: &fs::Metadata| {
            let is_named = copied.is_match(self.layout.name_of(path));
            if is_named || !is_left_over(&self.layout.root, path, about) { Treatment::Copy } else { Treatment::Skip }
        })
    }

    /// Whether it has been built, so that most objects will come from its cache.
    pub(crate) fn is_warm(&self) -> bool {
        self.layout.home.join(STATE).exists()
    }

    /// All that lies in the build folder, or among the sources without being one.
    fn additions(&self, state: &State) -> BTreeSet<PathBuf> {
        let tops = state.mirror.additions(&self.layout.mirror).into_iter().chain([self.layout.out.clone()]);
        tops.flat_map(|top| WalkDir::new(top).follow_root_links(false)).flatten().map(DirEntry::into_path).collect()
    }

    fn advance(&self, state: &mut State, variant: &Variant, progress: &dyn Progress) -> Result<Built> {
        let stage = std::mem::take(&mut state.progress);
        let untracked = &self.treatment()?;
        let route = Route { from: &self.layout.repository, to: &self.layout.mirror, untracked };
        let changes = state.mirror.sync(&route, &variant.overlay)?;
        let flags = wrapper::added_flags(variant.plain, variant.calls, &self.config.flags);
        let shims = Shims::install(&self.layout.home, &flags)?;
        let users_build = self.users_build();
        let setup = Setup {
            layout: &self.layout.with_mirrored(&state.mirror),
            users_top: self.top_in(&self.layout.root),
            top: self.top_in(&self.layout.source),
            users_build: users_build.as_deref(),
            runner: &self.runner,
            shims: Some(&shims),
        };
        let options = [self.system.options(&setup)?, self.config.options.clone()].concat();
        let mut dir = self.dir(&self.layout.mirror, &self.layout.source, &self.system.folder(&setup));
        dir.env.extend(shims.environment()?);
        dir.variables = self.system.variables(&options);

        let settings = self.settings(&dir, &options, &flags);
        let job = self.job();
        let variables = self.variables(&state.record, &job);
        let other_variables = state.record.variables.changed(&variables, &job);
        let steers_compiler = |name: &String| steering_variables().any(|it| it == name);
        if stage != Stage::Unknown
            && (other_variables.iter().any(steers_compiler) || state.outside.has_other_toolchain(&job))
        {
            remove(&self.layout.home.join(OBJECTS))?;
        }
        let is_as_before = stage != Stage::Unknown
            && state.settings == settings
            && dir.folder.is_dir()
            && other_variables.is_empty()
            && !state.outside.has_changed(&state.record, &job);
        state.settings = settings;
        let is_complete = || state.record.links.iter().all(|link| self.layout.on_disk(&link.output).exists());
        let unaffected = excerpts::unaffected(&self.layout, &state.record, &changes.edited)?;
        let mut work = match freshness::work_for(&changes, &state.record, &unaffected) {
            _ if !is_as_before => Work::StartOver,
            Work::Nothing if stage == Stage::Broken || !is_complete() => Work::Recompile,
            work => work,
        };

        let mut building = BuildDir { keep_going: variant.plain, log: Some(self.log()), ..dir.clone() };
        if work == Work::Recompile && !variant.plain {
            // A test must not find what an earlier version of it has left.
            self.additions(state).difference(&state.products).try_for_each(|left| remove(left))?;
        }
        if work != Work::Nothing {
            let cache = self.compiler_cache(setup.layout)?.filter(|_| !variant.plain);
            building.env.extend(cache.map(|cache| (wrapper::CACHE.into(), cache.into())));
            progress.start("Building", None);
            remove(&self.log())?;
        }
        if work == Work::Recompile && !self.recompile(state, &building)? {
            work = Work::StartOver;
        }
        let clean = |state: &mut State| {
            let home = &self.layout.home;
            [&self.layout.out, &home.join(STEPS), &home.join(COUNTERS)].into_iter().try_for_each(|old| remove(old))?;
            state.mirror.clean(&self.layout.mirror)?;
            state.mirror.sync(&route, &variant.overlay).map(drop)
        };
        if work == Work::Rebuild && state.has_configured {
            clean(state)?;
            state.has_configured = configured::restore(&self.layout);
        }
        if work == Work::Rebuild && state.has_configured {
            let earlier = state.record.reads.take();
            self.build_all(state, &building, Watch::begin(&self.layout)?, earlier)?;
        } else if matches!(work, Work::Rebuild | Work::StartOver) {
            clean(state)?;
            self.start_over(state, &building, &options)?;
        }
        state.progress = Stage::Finished;
        if work != Work::Nothing {
            state.products = self.additions(state);
        }
        state.mirror.link_stand_ins(&route)?;
        let layout = self.layout.with_mirrored(&state.mirror);
        Ok(Built {
            layout,
            record: state.record.clone(),
            dir,
            toolchain: state.outside.toolchain(),
            products: state.products.clone(),
            inventory: state.mirror.inventory(&self.layout.mirror),
            outside: state.outside.clone(),
            site: self.site.clone(),
        })
    }

    /// Has the build system make again what is stale. `false` if only a clean build can tell.
    fn recompile(&self, state: &mut State, dir: &BuildDir) -> Result<bool> {
        let stale = Stale::find(&Steps::read(&self.layout.home)?);
        stale.remove(&self.layout)?;
        let earlier = state.record.reads.take();
        let watch = Watch::begin(&self.layout)?;
        let built = self.build(&self.in_phase(dir, Phase::Build, &watch));
        state.mirror.accept_rewrites(&self.layout.mirror);
        state.record.reads = self.end_watch(state, watch, earlier);
        let steps = Steps::read(&self.layout.home)?;
        match built {
            Ok(()) => {
                self.remember(state, &steps);
                Ok(stale.is_mended(&steps))
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
            Err(error) if steps.compiles.iter().any(|compile| wrapper::has_failed(&compile.object)) => {
                state.progress = Stage::Broken;
                Err(self.explain(error))
            }
            // The build may only have missed something that we removed.
            Err(_) => Ok(false),
        }
    }

    fn start_over(&self, state: &mut State, dir: &BuildDir, options: &[String]) -> Result<()> {
        fs::create_dir_all(&dir.folder).in_file(&dir.folder)?;
        let watch = Watch::begin(&self.layout)?;
        let began = Instant::now();
        if let Err(error) = self.system.configure(&self.in_phase(dir, Phase::Configure, &watch), options) {
            state.mirror.accept_rewrites(&self.layout.mirror);
            self.end_watch(state, watch, None);
            return Err(self.explain(error));
        }
        state.record.seconds_to_configure = began.elapsed().as_secs_f64();
        state.has_configured = state.mirror.is_untouched(&self.layout.mirror)
            && configured::keep(&self.layout, &state.mirror.additions(&self.layout.mirror))?;
        self.build_all(state, dir, watch, Some(Reads::default()))?;
        let taken = excerpts::taken(&self.layout, &state.record)?;
        remove(&self.layout.home.join(excerpts::TRACE))?;
        if let Some(reads) = &mut state.record.reads {
            reads.excerpts = taken;
        }
        if !state.record.links.iter().any(|link| link.ran) {
            state.has_configured = false;
            configured::forget(&self.layout)?;
        }
        Ok(())
    }

    /// Builds in a workspace that is only configured. `earlier` must hold what configuring read, unless `watch` saw that.
    fn build_all(&self, state: &mut State, dir: &BuildDir, watch: Watch, earlier: Option<Reads>) -> Result<()> {
        let home = &self.layout.home;
        let built = self.build(&self.in_phase(dir, Phase::Build, &watch));
        state.mirror.accept_rewrites(&self.layout.mirror);
        let reads = self.end_watch(state, watch, earlier);
        built.map_err(|error| self.explain(error))?;

        let steps = Steps::read(home)?;
        let has_unlisted_inputs = steps.compiles.iter().any(|compile| compile.inputs.incomplete);
        state.record.reads = reads.filter(|_| !has_unlisted_inputs);
        self.remember(state, &steps);
        let used: HashSet<&Path> = steps.compiles.iter().filter_map(|compile| compile.object.parent()).collect();
        let cached = fs::read_dir(home.join(OBJECTS)).into_iter().flatten().flatten().map(|folder| folder.path());
        cached.filter(|folder| !used.contains(folder.as_path())).try_for_each(|folder| remove(&folder))
    }

    /// Has the mirror take in the siblings that the build missed. Without a watch, that may be any.
    fn end_watch(&self, state: &mut State, watch: Watch, earlier: Option<Reads>) -> Option<Reads> {
        let seen = watch.end(&self.layout, &self.job(), earlier);
        state.missed_siblings |= match seen.sought {
            Some(sought) => state.mirror.add_missed(&self.layout.repository, &sought),
            None => state.mirror.add_all(),
        };
        seen.reads
    }

    pub(super) fn build(&self, dir: &BuildDir) -> Result<()> {
        match self.runner.text("build").filter(|command| !command.is_empty()) {
            Some(command) => dir.step(&dir.invocation("/bin/sh", "").args(["-c", command])),
            None => self.system.build(dir),
        }
    }

    fn remember(&self, state: &mut State, steps: &Steps) {
        let layout = self.layout.with_mirrored(&state.mirror);
        let reads = state.record.reads.take();
        let seconds_to_configure = state.record.seconds_to_configure;
        state.record =
            Record { reads, rewritten: state.mirror.rewritten(), seconds_to_configure, ..steps.record(&layout) };
        let job = self.job();
        state.record.variables = self.variables(&state.record, &job);
        state.outside = Outside::of(steps, &state.record, &layout, &job);
    }

    /// The folder of the main build file, in the project or in its mirror.
    pub(super) fn top_in(&self, sources: &Path) -> PathBuf {
        sources.join(&self.config.source).clean()
    }

    pub(super) fn dir(&self, repository: &Path, source: &Path, folder: &Path) -> BuildDir {
        let site = Site { root: source.into(), env: self.site.env.clone() };
        BuildDir {
            repository: repository.into(),
            config: self.config.clone(),
            most_jobs: self.most_jobs,
            ..BuildDir::new(&site, folder, &self.runner)
        }
    }

    fn in_phase(&self, dir: &BuildDir, phase: Phase, watch: &Watch) -> BuildDir {
        let mut dir = dir.clone();
        dir.env.extend(watch.environment());
        dir.env.extend([
            phase.variable(),
            ("GCOV_PREFIX".into(), self.layout.home.join(COUNTERS).into()),
            ("GCOV_PREFIX_STRIP".into(), "0".into()),
        ]);
        dir
    }

    /// All that shapes the build besides the files and the variables.
    fn settings(&self, dir: &BuildDir, options: &[String], flags: &[String]) -> Vec<String> {
        let runner = (&dir.runner_args, &dir.skip, &dir.test_target, self.runner.text("build"));
        let ours = format!("{:?}", (env!("CARGO_PKG_VERSION"), &dir.folder, &self.config, runner));
        options.iter().chain(flags).cloned().chain([ours]).collect()
    }

    /// Names the user's files in the place of their copies, which are not the ones to edit.
    fn explain(&self, error: Error) -> Error {
        if error.kind() == ErrorKind::Interrupted {
            return error;
        }
        let cause = error.cause().replace(&format!("{}/", self.layout.source.display()), "");
        let to_top = self.layout.name_of(&self.layout.repository);
        let cause = cause.replace(&format!("{}/", self.layout.mirror.display()), &format!("{to_top}/"));
        let log = self.log();
        Error::new(format!("the build failed: {cause}")).caused_by(Printed(text_of(&log))).cure(format!(
            "All its output is in {}. If your own build works, give ours the same options under [build] in \
             {CONFIG_FILE}; docs/building.md says how.",
            log.strip_prefix(&self.layout.root).unwrap_or(&log).display()
        ))
    }
}

/// Whether a stored path is that of an object in the usual workspace's cache.
pub(crate) fn is_in_cache(stored: &str) -> bool {
    Path::new(stored).starts_with(Path::new(WORK_FOLDER).join(HOME).join(OBJECTS))
}

impl Built {
    /// The files in the repository's other folders that the build read.
    pub(crate) fn sibling_sources(&self) -> Vec<PathBuf> {
        let compiled = self.record.compiles.iter().flat_map(|compile| compile.inputs.keys());
        let read: BTreeSet<&String> = compiled.chain(self.record.reads.iter().flat_map(|reads| &reads.read)).collect();
        let copies = read.into_iter().filter(|path| path.starts_with("../")).map(|path| self.layout.on_disk(path));
        let originals = copies.map(|copy| self.layout.in_project(&copy));
        originals.filter(|path| !path.starts_with(&self.layout.home) && path.is_file()).collect()
    }

    /// The object that one compile would give if some of the project's files had other content. `None` if they do not
    /// compile. The build stays as it is.
    pub(crate) fn compile_with(
        &self,
        compile: &Compile,
        overlay: &BTreeMap<String, Vec<u8>>,
    ) -> Result<Option<Vec<u8>>> {
        let home = &self.layout.home;
        let _alone = lock(&home.join("lock"))?;
        let Some(mut state) = steps::load::<State>(&home.join(STATE)) else { return Ok(None) };
        // If we are killed now, the stamps of the copies tell the next update to restore them.
        let mut originals = Vec::new();
        for (path, bytes) in overlay {
            let copy = self.layout.on_disk(path);
            let Ok(about) = fs::symlink_metadata(&copy) else { continue };
            // Behind a stand-in lies the user's own file.
            if about.is_file()
                && copy.canonicalize().is_ok_and(|real| real.starts_with(home.canonicalize().unwrap_or(home.clone())))
            {
                originals.push((copy.clone(), fs::read(&copy).in_file(&copy)?, about.modified().in_file(&copy)?));
                fs::write(&copy, bytes).in_file(&copy)?;
            }
        }
        let object = wrapper::compile_again(&self.site, &compile.object);
        for (copy, bytes, modified) in originals {
            fs::write(&copy, bytes).and_then(|()| fs::File::open(&copy)?.set_modified(modified)).in_file(&copy)?;
        }
        state.mirror.accept_rewrites(&self.layout.mirror);
        steps::save(&home.join(STATE), &state)?;
        object
    }
}
