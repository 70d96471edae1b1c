//! Lists and measures tests in processes of their runner, and runs them on mutants.

use crate::surroundings::Unseen;
use itertools::Itertools;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::exchange::{Event, Job, LOADING, Request, results};
use super::launcher::{CURE, Launcher};
use super::mutated::Server;
use super::tool::Tool;
use crate::coverage::Meter;
use crate::ecosystem::javascript::coverage::{Common, Modules, Profiles, Stretch};
use crate::ecosystem::javascript::packages;
use crate::hook::{Hook, Journal};
use crate::locking::lock;
use crate::model::{Observation, Outcome, Output, TestCase};
use crate::runner::adapter::{Adapter, Residents};
use crate::runner::{Lister, Memory, Mutation, Observed, Opening, Purpose, Session, TestResult, file_in_name};
use crate::site::{Exit, Finished};
use crate::store::facts::Inputs;
use crate::switch::{Marks, Switchboard};
use crate::{Error, Result};

/// A start of the tool costs as much as several files of tests.
const FEWEST_FILES_MEASURED: usize = 4;
/// Jest runs all files in one process. Where V8 counts, it keeps the counters of each, and every further test is slower.
const MOST_FILES_MEASURED: usize = 8;
/// The hook's journal must hold all that they read.
const MOST_FILES_WATCHED: usize = 30;

pub(super) struct JavaScriptTests {
    root: PathBuf,
    launcher: Launcher,
    hook: Option<Hook>,
    servers: Residents<Server>,
    /// The files of tests that were measured, and that only their own tests need.
    dispensable: Mutex<BTreeSet<PathBuf>>,
}

/// A process that has done its one job.
struct Ended {
    finished: Finished,
    events: Vec<Event>,
    journal: Option<Journal>,
    adapter: Adapter,
}

impl JavaScriptTests {
    pub(super) fn new(tool: Tool, Opening { suite, config, purpose, only_lists, .. }: &Opening) -> Result<Self> {
        let measures = *purpose == Purpose::Measure && !only_lists;
        Ok(Self {
            root: suite.site.root.clone(),
            launcher: Launcher::new(tool, &suite.site, config)?,
            hook: measures.then(|| Hook::install(&[std::env::temp_dir()], false)).flatten(),
            servers: Residents::default(),
            dispensable: Mutex::default(),
        })
    }

    /// Runs the tool to its end, or until it has reported nothing for longer than a test may take.
    fn start(&self, request: &Request<'_>) -> Result<Ended> {
        let hook = self.hook.as_ref().filter(|_| request.job == Job::Measure);
        if request.job == Job::Measure {
            // Without a cache, measuring is only slower.
            let _ = std::fs::create_dir_all(&request.cache);
        }
        let mut adapter = self.launcher.start(request, |folder, command| match hook {
            Some(hook) => hook.begin_large(folder).map(|()| hook.watch(folder, command)),
            None => Ok(command),
        })?;
        let events = adapter.gather(LOADING, request.timeout, |_| false)?;
        let finished = adapter.finished.clone().expect("no event is the last");
        let journal = hook.map(|hook| hook.read(&adapter.folder, &[finished.process])).transpose()?;
        Ok(Ended { finished, events, journal, adapter })
    }

    fn file(&self, test: &TestCase) -> PathBuf {
        self.root.join(test.file.as_deref().unwrap_or(file_in_name(&test.name)))
    }

    fn relative(&self, file: &Path) -> String {
        file.strip_prefix(&self.root).unwrap_or(file).to_string_lossy().into_owned()
    }

    fn failure(&self, ended: &Ended) -> Error {
        Error::new(format!("`{}` {}{}", self.launcher.command, ended.finished.exit, ended.adapter.last_words()))
            .cure(CURE)
    }

    /// The result of each of `tests` that a process ran, or that failed with its file.
    fn results(&self, tests: &[&TestCase], ended: &Ended) -> HashMap<String, TestResult> {
        let mut results = results(&ended.events, ended.adapter.cut_short());
        for event in &ended.events {
            let Event::Broken { file, output } = event else { continue };
            for name in tests.iter().filter(|test| self.file(test) == *file).map(|test| &test.name) {
                results.insert(name.clone(), TestResult::untimed(name, Outcome::Failed, output.as_str()));
            }
        }
        results
    }

    /// Measures tests in one process, and gives those in the files that it never came to.
    fn measure_some(&self, tests: &[TestCase], meter: &mut Meter<'_>, observed: Observed<'_>) -> Result<Vec<TestCase>> {
        let (wholes, named): (Vec<&TestCase>, Vec<&TestCase>) = tests.iter().partition(|test| test.is_whole_file());
        let memory = self.launcher.tool.memory();
        let homes: BTreeSet<PathBuf> = tests.iter().map(|test| self.file(test)).collect();
        let is_repeating = meter.instruments.is_repeating;
        let spared_files = lock(&self.dispensable).difference(&homes).filter(|_| is_repeating).cloned().collect();
        let mut ended = self.start(&Request {
            tests: named.iter().map(|test| test.name.as_str()).collect(),
            is_ordered: is_repeating,
            whole_files: wholes.iter().map(|test| self.file(test)).collect(),
            // What one file loads is there for the tests of all others, so only a run that is just compared does without.
            files: (memory == Memory::OfFile).then_some(homes),
            spared_files,
            timeout: meter.instruments.timeout,
            ..Request::new(Job::Measure, &self.root)
        })?;
        let listed = self.listed(&ended.events);
        if memory == Memory::OfProcess {
            lock(&self.dispensable).extend(listed.iter().filter_map(|test| Some(self.root.join(test.file.as_ref()?))));
        }
        // In the order in which they ran, and then those that the process has not come to.
        let mut unlisted: HashSet<&str> = tests.iter().map(|test| &*test.name).collect();
        let is_whole: HashSet<&str> = wholes.iter().map(|whole| &*whole.name).collect();
        let is_asked = |test: &&TestCase| unlisted.contains(&*test.name) || is_whole.contains(file_in_name(&test.name));
        let found = Vec::from_iter(listed.iter().filter(is_asked));
        for test in &found {
            unlisted.remove(&*test.name);
            unlisted.remove(file_in_name(&test.name));
        }
        let tests = Vec::from_iter(found.into_iter().chain(tests.iter().filter(|test| unlisted.contains(&*test.name))));
        let mut results = self.results(&tests, &ended);
        let mut sources = Vec::new();
        let mut stretches: HashMap<PathBuf, Vec<Stretch>> = HashMap::new();
        let mut finished = HashSet::new();
        for event in std::mem::take(&mut ended.events) {
            match event {
                Event::Source(source) => sources.push(source),
                Event::Stretch(stretch) => stretches.entry(stretch.file.clone()).or_default().push(stretch),
                Event::Closed { file } => _ = finished.insert(file),
                _ => {}
            }
        }
        if results.is_empty() && ended.finished.exit != Exit::Code(0) {
            return Err(self.failure(&ended));
        }
        if ended.finished.exit != Exit::Code(0) && results.values().all(|result| !result.outcome.is_failure()) {
            meter.instruments.run_failed(self.launcher.tool.name(), results.keys().cloned().collect(), &ended.finished);
        }

        let modules = Modules::new(sources, &stretches, ended.journal.as_ref(), &mut meter.recording);
        let common = Common::new(&stretches, memory, &modules, &mut meter.recording);
        let mut unreached = Vec::new();
        let mut profiles = HashMap::new();
        for test in tests {
            let file = self.file(test);
            let Some(result) = results.remove(&test.name) else {
                unreached.extend((!finished.contains(&file)).then(|| test.clone()));
                continue;
            };
            let of_file = profiles
                .entry(file)
                .or_insert_with_key(|file| Profiles::new(file, &stretches, &common, &modules, &mut meter.recording));
            observed(Observation {
                file: test.file.clone(),
                outcome: result.outcome,
                seconds: Some(result.seconds),
                command: Some(test.command.clone()),
                outputs: vec![Output::new(&result.output)],
                ..of_file.observe(&test.name, &mut meter.recording)
            })?;
        }
        Ok(unreached)
    }

    /// Loads these files of tests, or all, and skips all that it finds. A file that cannot be loaded is a test of its own.
    fn load(&self, files: Option<BTreeSet<PathBuf>>) -> Result<Vec<TestCase>> {
        let ended = self.start(&Request { files, ..Request::new(Job::List, &self.root) })?;
        let is_any_broken = ended.events.iter().any(|event| matches!(event, Event::Broken { .. }));
        if ended.finished.exit != Exit::Code(0) && !is_any_broken {
            return Err(self.failure(&ended));
        }
        Ok(self.listed(&ended.events))
    }

    /// The tests, and the whole files, that a process has named.
    fn listed(&self, events: &[Event]) -> Vec<TestCase> {
        let mut listed = Vec::new();
        let mut indispensable = HashSet::new();
        for event in events {
            match event {
                Event::Listed { name, file } => listed.push((file, name.clone())),
                Event::Found { file } | Event::Broken { file, .. } => listed.push((file, self.relative(file))),
                Event::Indispensable { file } => _ = indispensable.insert(file),
                _ => {}
            }
        }
        if self.launcher.tool.memory() == Memory::OfFile {
            listed.sort_by(|a, b| a.0.cmp(b.0));
        }
        // Two of Jest's projects may run one file.
        let listed = listed.into_iter().unique_by(|(_, name)| name.clone());
        // Only a file that some test is known to lie in can be spared.
        let case = |(index, (file, name)): (usize, (&PathBuf, String))| TestCase {
            name,
            index,
            file: (!indispensable.contains(file)).then(|| self.relative(file)),
            ..TestCase::default()
        };
        listed.enumerate().map(case).collect()
    }
}

impl Lister for JavaScriptTests {
    fn list(&mut self) -> Result<Vec<TestCase>> {
        self.load(None)
    }

    fn list_files(&mut self, files: &BTreeSet<String>) -> Result<Option<Vec<TestCase>>> {
        let files = BTreeSet::from_iter(files.iter().map(|file| self.root.join(file)));
        if files.is_empty() { Ok(Some(Vec::new())) } else { self.load(Some(files)).map(Some) }
    }

    fn list_whole_files(&mut self) -> Result<Option<Vec<TestCase>>> {
        let ended = self.start(&Request::new(Job::Find, &self.root))?;
        Ok(Some(self.listed(&ended.events)).filter(|files| !files.is_empty()))
    }

    fn unseen(&self) -> Result<Unseen> {
        Ok(Unseen::variables(&["NODE_*"]))
    }

    fn inputs(&self) -> Result<Option<Inputs>> {
        let scripts = self.relative(&self.launcher.command.folder.join(packages::MANIFEST));
        let read = BTreeSet::from_iter((!self.launcher.is_direct()).then_some(scripts));
        let installed = packages::installed_with_node(&self.launcher.command.folder)?;
        Ok(Some(Inputs { read, installed, ..Inputs::of_language("JavaScript") }))
    }
}

impl Session for JavaScriptTests {
    /// No file is split, since its tests share their modules.
    fn batches<'t>(&self, mut tests: &'t [TestCase], jobs: usize) -> Vec<&'t [TestCase]> {
        if self.launcher.tool.memory() == Memory::OfProcess {
            return vec![tests];
        }
        let sizes: Vec<usize> = tests.chunk_by(|a, b| a.file == b.file).map(<[_]>::len).collect();
        let most_files = if self.launcher.has_jest_load_modules() { MOST_FILES_MEASURED } else { MOST_FILES_WATCHED };
        let files_each = sizes.len().div_ceil(jobs.max(1)).clamp(FEWEST_FILES_MEASURED, most_files);
        sizes.chunks(files_each).filter_map(|files| tests.split_off(..files.iter().sum::<usize>())).collect()
    }

    /// After a test that crashes or hangs, another process takes the rest.
    fn measure(&self, batch: &[TestCase], meter: &mut Meter<'_>, observed: Observed<'_>) -> Result<()> {
        let mut waiting = batch.to_vec();
        while !waiting.is_empty() {
            let unreached = self.measure_some(&waiting, meter, observed)?;
            waiting = if unreached == waiting { Vec::new() } else { unreached };
        }
        Ok(())
    }

    fn memory(&self) -> Option<Memory> {
        Some(self.launcher.tool.memory())
    }

    fn run_mutated(&self, tests: &[&TestCase], mutation: Mutation) -> Result<Vec<TestResult>> {
        self.servers.with(mutation.board, |server| server.run(&self.launcher, &self.root, tests, mutation))
    }

    fn is_resident(&self) -> bool {
        true
    }

    fn start_up(&self, board: &Switchboard) -> Result<Marks> {
        self.servers.with(board, |server| server.start_up(&self.launcher, &self.root, board).cloned())
    }
}
