//! Collects a suite as a Slurm job array, one task for each shard.
//!
//! All state lies in the folder `STORE.slurm`, which the nodes must share. A shard is done when its store is there,
//! since `sacct` needs accounting. Jobs are known by a random name that is saved before the first is submitted, so
//! however this process dies, the next finds them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::merge::merge;
use super::workflow::{Collected, Plan};
use crate::config::Project;
use crate::ecosystem::TestSuite;
use crate::hashing::name_for;
use crate::progress::Progress;
use crate::runner::Purpose;
use crate::runner::shard::list_digest;
use crate::site::{Invocation, check_stop, last_lines};
use crate::store::facts::{Baseline, Settings};
use crate::store::{Store, StoreWriter};
use crate::text::text_of;
use crate::{Error, ErrorKind, InFile, Result};

/// Slurm's default `MaxArraySize` allows no higher task number.
pub const MOST_SHARDS: u32 = 1000;
const DEFAULT_SHARDS: u32 = 16;
const ATTEMPTS: u32 = 3;
/// The pause between two looks at the queue grows with the time waited, to spare a busy controller.
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);
/// A controller that is restarted does not answer for a while.
const UNANSWERED_LOOKS: u32 = 10;

pub struct Farm {
    /// The command that collects with the same settings on a node. The flags for a shard are added to it.
    pub worker: Invocation,
    pub shards: Option<u32>,
    /// How many tests each task runs at once. By default, as many as Slurm gives it CPUs.
    pub jobs: Option<usize>,
    pub sbatch_options: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    /// Identifies the tests, the settings and the number of shards.
    key: String,
    #[serde(flatten)]
    jobs: Jobs,
}

/// How Slurm's commands find our jobs.
#[derive(Serialize, Deserialize)]
struct Jobs {
    job_name: String,
    /// The clusters that they were sent to, parted by commas. Without them, a command asks only the local one.
    clusters: Option<String>,
}

struct Array<'a> {
    farm: &'a Farm,
    folder: PathBuf,
    count: u32,
    jobs: Jobs,
    /// Whether the worker splits tests by the times in the folder.
    is_timed: bool,
    progress: &'a dyn Progress,
}

/// Like [`super::collect`]. An interrupt cancels the jobs; finished shards are kept for the next run.
pub fn collect(project: &Project, plan: &Plan, farm: &Farm, progress: &dyn Progress) -> Result<Collected> {
    require_sbatch()?;
    progress.start("Listing the tests", None);
    let mut tests = 0;
    let mut definitions = Vec::new();
    for suite in plan.suites(project) {
        let listed = TestSuite::list_only(&suite, Purpose::Measure).map_err(|error| error.in_suite(&suite.name))?;
        tests += listed.len();
        definitions.push((Settings::of(&suite)?, list_digest(&listed)?));
    }
    let count = farm.shards.unwrap_or(DEFAULT_SHARDS).min(tests.try_into().unwrap_or(u32::MAX));

    let folder = std::path::absolute(plan.output.with_added_extension("slurm"))?;
    // Its lock keeps a second run out of the folder.
    let alone = StoreWriter::create(&plan.output)?;
    let key = name_for(&(definitions, farm.worker.to_string(), count))?;
    let jobs = open_folder(&folder, key, farm, plan.times.as_deref())?;
    let array = Array { farm, folder, count, jobs, is_timed: true, progress };
    array.forget_outdated_shards(&project.root)?;
    let shards = array.run()?;
    drop(alone);
    let store = merge(&shards, &plan.output, progress)?;
    // A task that Slurm is still winding up may hold its log open.
    let _ = fs::remove_dir_all(&array.folder);
    Ok(Collected { measured: tests, store })
}

/// Runs the shards of any other worker, and gives their stores, which lie in `folder`. `key` identifies the work.
pub(crate) fn run_shards(farm: &Farm, folder: &Path, key: &str, progress: &dyn Progress) -> Result<Vec<PathBuf>> {
    require_sbatch()?;
    let count = farm.shards.unwrap_or(DEFAULT_SHARDS);
    let jobs = open_folder(folder, name_for(&(key, farm.worker.to_string(), count))?, farm, None)?;
    Array { farm, folder: folder.into(), count, jobs, is_timed: false, progress }.run()
}

fn require_sbatch() -> Result<()> {
    which::which("sbatch").map(drop).map_err(|_| {
        Error::new("`sbatch` was not found").cure("Run this on a machine from which you can submit Slurm jobs.")
    })
}

/// Takes up the folder of an earlier run with this key, or makes a new one.
fn open_folder(folder: &Path, key: String, farm: &Farm, times: Option<&Path>) -> Result<Jobs> {
    let clusters = farm.clusters();
    let state = folder.join("run.json");
    match fs::read(&state).ok().and_then(|bytes| serde_json::from_slice::<Saved>(&bytes).ok()) {
        Some(saved) if saved.key == key && saved.jobs.clusters == clusters => return Ok(saved.jobs),
        Some(saved) => {
            saved.jobs.cancel();
            fs::remove_dir_all(folder).in_file(folder)?;
        }
        None => {}
    }
    fs::create_dir_all(folder).in_file(folder)?;
    // Every task must split by the same times, even if that store is replaced meanwhile.
    let copy = folder.join("times.db");
    match times {
        Some(times) => Store::open(times).and_then(|_| fs::copy(times, &copy).in_file(&copy)).map(drop)?,
        None => StoreWriter::create(&copy)?.finish().map(drop)?,
    }
    let saved = Saved { key, jobs: Jobs { job_name: format!("suitecut-{:016x}", fastrand::u64(..)), clusters } };
    fs::write(&state, serde_json::to_vec(&saved).map_err(Error::new)?).in_file(&state)?;
    Ok(saved.jobs)
}

impl Farm {
    /// The value of sbatch's `--clusters`, `-M` or `SBATCH_CLUSTERS`.
    fn clusters(&self) -> Option<String> {
        let mut clusters = std::env::var("SBATCH_CLUSTERS").ok();
        let mut options = self.sbatch_options.iter();
        while let Some(option) = options.next() {
            if ["-M", "--clusters", "--cluster"].contains(&option.as_str()) {
                clusters = options.next().cloned();
            } else if let Some(value) =
                ["-M", "--clusters=", "--cluster="].iter().find_map(|it| option.strip_prefix(it))
            {
                clusters = Some(value.into());
            }
        }
        clusters
    }
}

impl Jobs {
    fn cancel(&self) -> bool {
        let cancel_on = |cluster: Option<&str>| {
            let scancel = Invocation::new("scancel", "/").args(["--name", &self.job_name]);
            scancel.args(cluster.map(|cluster| format!("--clusters={cluster}"))).despite_interrupt().output().is_ok()
        };
        // scancel takes one cluster at a time.
        match &self.clusters {
            Some(clusters) => clusters.split(',').filter(|&cluster| !cancel_on(Some(cluster))).count() == 0,
            None => cancel_on(None),
        }
    }
}

impl Array<'_> {
    fn store(&self, number: u32) -> PathBuf {
        self.folder.join(format!("shard-{number}.db"))
    }

    /// The store of each shard. An interrupt cancels the jobs.
    fn run(&self) -> Result<Vec<PathBuf>> {
        self.see_through().inspect_err(|error| {
            if error.kind() == ErrorKind::Interrupted && !self.jobs.cancel() {
                let message = format!("the jobs could not be cancelled. Run `scancel --name {}`.", self.jobs.job_name);
                self.progress.warn(&message);
            }
        })?;
        Ok((1..=self.count).map(|number| self.store(number)).collect())
    }

    fn forget_outdated_shards(&self, root: &Path) -> Result<()> {
        for path in (1..=self.count).map(|number| self.store(number)).filter(|path| path.exists()) {
            let holds =
                |suite: &Store| suite.fact::<Baseline>().is_ok_and(|it| it.unwrap_or_default().change(root).is_none());
            if !Store::open(&path).and_then(|store| store.suites()).is_ok_and(|suites| suites.values().all(holds)) {
                fs::remove_file(&path).in_file(&path)?;
            }
        }
        Ok(())
    }

    /// Submits whatever is neither done nor queued, until all is done or out of attempts.
    fn see_through(&self) -> Result<()> {
        let began = Instant::now();
        let mut attempts = BTreeMap::<u32, u32>::new();
        let mut shown = None;
        // A file server may show a store later than Slurm shows the end of its task, so a shard gets two looks.
        let mut lost_before: BTreeSet<u32> = (1..=self.count).collect();
        loop {
            let queued = self.queue()?;
            let open = self.open_shards()?;
            self.show(&queued, &open, &mut shown);
            if open.is_empty() {
                return Ok(());
            }
            let lost: BTreeSet<u32> = open.iter().copied().filter(|number| !queued.contains_key(number)).collect();
            let (spent, due): (Vec<u32>, Vec<u32>) =
                lost.intersection(&lost_before).partition(|number| attempts.get(number) == Some(&ATTEMPTS));
            if spent.len() == open.len() {
                return Err(self.failure(&spent));
            }
            let again: Vec<u32> = due.iter().copied().filter(|number| attempts.contains_key(number)).collect();
            if !again.is_empty() {
                self.progress.warn(&format!("submitting lost or failed shards again: {}", ranges(&again)));
            }
            self.submit(&due)?;
            due.iter().for_each(|&number| *attempts.entry(number).or_default() += 1);
            lost_before = &lost - &due.into_iter().collect();
            pause((began.elapsed() / 20).clamp(SHORTEST_PAUSE, LONGEST_PAUSE))?;
        }
    }

    /// Listing the folder, unlike asking for each file, makes NFS look again.
    fn open_shards(&self) -> Result<BTreeSet<u32>> {
        let entries = fs::read_dir(&self.folder).in_file(&self.folder)?;
        let present: BTreeSet<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
        Ok((1..=self.count).filter(|&number| !present.contains(&self.store(number))).collect())
    }

    /// Whether each task that Slurm still has is waiting.
    fn queue(&self) -> Result<BTreeMap<u32, bool>> {
        // Users set such variables to filter or reshape what they see.
        let habits =
            std::env::vars_os().map(|(name, _)| name).filter(|name| name.to_string_lossy().starts_with("SQUEUE_"));
        let squeue = Invocation::new("squeue", "/").without(habits);
        let squeue = squeue.args(["--noheader", "--all", "--array", "--format=%K %t", "--name", &self.jobs.job_name]);
        // Its answer then has a heading for each cluster, which is passed over below.
        let squeue = squeue.args(self.jobs.clusters.iter().map(|clusters| format!("--clusters={clusters}")));
        let mut answer = squeue.output();
        for look in 1..UNANSWERED_LOOKS {
            if answer.is_ok() {
                break;
            }
            pause(SHORTEST_PAUSE * look)?;
            answer = squeue.output();
        }
        let answer =
            answer.map_err(|error| error.cure("Once Slurm answers, the same command takes up the jobs again."))?;
        let tasks = answer.lines().filter_map(|line| line.trim().split_once(' '));
        Ok(tasks.filter_map(|(number, state)| Some((number.parse().ok()?, state == "PD"))).collect())
    }

    fn show(&self, queued: &BTreeMap<u32, bool>, open: &BTreeSet<u32>, shown: &mut Option<[usize; 3]>) {
        let waiting = queued.values().filter(|&&waits| waits).count();
        let state @ [running, _, done] = [queued.len() - waiting, waiting, self.count as usize - open.len()];
        if shown.replace(state) != Some(state) {
            self.progress.start(&format!("Shards ({running} running, {waiting} waiting)"), Some(self.count.into()));
            self.progress.advance(done as u64);
        }
    }

    fn submit(&self, numbers: &[u32]) -> Result<()> {
        if numbers.is_empty() {
            return Ok(());
        }
        let script = self.folder.join("task.sh");
        let folder = self.folder.to_string_lossy();
        let jobs = self.farm.jobs.map_or(r#""${SLURM_CPUS_ON_NODE:-1}""#.into(), |jobs| jobs.to_string());
        let times = if self.is_timed { r#" --times "$folder/times.db""# } else { "" };
        // A second submission has a task count of its own, so the number of shards is written out.
        let text = format!(
            "#!/bin/sh\nfolder={}\nexec {} -j {jobs} --shard \"$SLURM_ARRAY_TASK_ID/{}\"{times} \
             -o \"$folder/shard-$SLURM_ARRAY_TASK_ID.db\"\n",
            shlex::try_quote(&folder).map_err(Error::new)?,
            self.farm.worker,
            self.count,
        );
        fs::write(&script, text).in_file(&script)?;
        // Of two equal options the later wins: users may change the first of ours, but not the others.
        let sbatch = Invocation::new("sbatch", &self.farm.worker.folder)
            .args(self.farm.jobs.map(|jobs| format!("--cpus-per-task={jobs}")))
            .args(&self.farm.sbatch_options)
            .args([format!("--job-name={}", self.jobs.job_name), format!("--array={}", ranges(numbers))])
            .args([format!("--output={}/shard-%a.log", folder.replace('%', "%%")), "--open-mode=append".into()])
            .arg(format!("--chdir={}", self.farm.worker.folder.display()))
            .arg(script);
        sbatch.output().map(drop).map_err(|error| error.cure("Check the options after `--`, which go to sbatch."))
    }

    fn failure(&self, numbers: &[u32]) -> Error {
        let log = self.folder.join(format!("shard-{}.log", numbers[0]));
        let said = last_lines(&text_of(&log));
        let cause =
            format!("no result after {ATTEMPTS} attempts for shard {} of {}{said}", ranges(numbers), self.count);
        Error::incomplete(cause).in_file(log).cure(
            "Check that the nodes share this folder, the build and the suitecut binary. The same command submits \
             only what is missing.",
        )
    }
}

fn pause(length: Duration) -> Result<()> {
    let end = Instant::now() + length;
    while Instant::now() < end {
        check_stop()?;
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}

/// Ascending numbers as `1-4,7`.
fn ranges(numbers: &[u32]) -> String {
    let spell = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(spell).collect::<Vec<_>>().join(",")
}
