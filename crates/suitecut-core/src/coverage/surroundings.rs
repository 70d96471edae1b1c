//! Makes points of the variables and the outside files that tests use. Each is looked at once in a run.

use crate::site::is_scratch;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use serde::Serialize;

use super::leftovers::belongs_to_a_tool;
use crate::hook::How;
use crate::locking::lock;
use crate::model::{Catalogue, FileId, Kind};
use crate::paths::Paths;
use crate::store::facts::written_since;
use crate::surroundings::{Job, Outside, Spelling, Variable, spelled_names};
use crate::text;

/// What describes the machine or the moment, and so differs between any two jobs.
const OF_THE_MACHINE: &str = "/proc /sys /dev /run /var/run /etc/hosts /etc/hostname /etc/resolv.conf /etc/machine-id \
    /etc/mtab /etc/passwd /etc/group /etc/ld.so.cache";
const LARGEST_SCRIPT: u64 = 1 << 20;

type Points = Vec<(Kind, u32)>;

pub(crate) struct Surroundings<'a> {
    job: Job,
    paths: &'a Paths,
    catalogue: &'a Catalogue,
    /// What was written after this is the tests' own.
    pub(crate) began: SystemTime,
    known: Mutex<HashMap<(PathBuf, How), Points>>,
    /// Whether a folder of the repository holds installed packages.
    installed: Mutex<HashMap<PathBuf, bool>>,
}

impl<'a> Surroundings<'a> {
    pub(super) fn new(paths: &'a Paths, catalogue: &'a Catalogue, began: SystemTime) -> Self {
        let job = Job::new(paths.root(), paths.top());
        Self { job, paths, catalogue, began, known: Mutex::default(), installed: Mutex::default() }
    }

    /// Whether a path is no source of the repository: it lies beyond that, or among installed packages.
    pub(crate) fn is_outside(&self, path: &Path) -> bool {
        let mut installed = lock(&self.installed);
        let mut is_installed = |folder: &Path| match installed.get(folder) {
            Some(&known) => known,
            None => *installed
                .entry(folder.into())
                .or_insert(folder.ends_with("node_modules") || folder.join("pyvenv.cfg").is_file()),
        };
        let mut folders = path
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(self.paths.top()) && !self.paths.root().starts_with(folder));
        !path.starts_with(self.paths.top()) || folders.any(&mut is_installed)
    }

    /// The points for a use of a variable, or of a path that [`Self::is_outside`].
    pub(super) fn points(&self, path: &Path, how: How) -> Points {
        let key = (path.to_owned(), how);
        if let Some(known) = lock(&self.known).get(&key) {
            return known.clone();
        }
        let points = match how {
            How::Variable => Vec::from_iter(self.variable(&path.to_string_lossy(), None)),
            _ => self.of_file(path, how),
        };
        lock(&self.known).insert(key, points.clone());
        points
    }

    /// With a file and a line, the point stands for a mention of the variable there.
    pub(crate) fn variable(&self, name: &str, place: Option<(FileId, u32)>) -> Option<(Kind, u32)> {
        Variable::now(name, &self.job).map(|variable| self.intern(Kind::Variable, &variable, place))
    }

    /// For a file whether it is there or not.
    pub(crate) fn file(&self, path: &Path) -> (Kind, u32) {
        self.intern(Kind::Outside, &Outside::at(path, &self.job), None)
    }

    /// For a path in a folder of `PATH`: whichever program is found under its name.
    pub(crate) fn program(&self, path: &Path) -> Option<(Kind, u32)> {
        // What the project's own programs do is known from their coverage.
        let is_foreign = |name: &&str| self.job.find_program(name).is_none_or(|found| self.is_outside(&found));
        let name = self.job.program_name(path).filter(is_foreign)?;
        Some(self.intern(Kind::Outside, &Outside::program(name, &self.job), None))
    }

    fn intern(&self, kind: Kind, state: &impl Serialize, place: Option<(FileId, u32)>) -> (Kind, u32) {
        let name = serde_json::to_string(state).expect("a state holds only texts and numbers");
        (kind, self.catalogue.intern(kind, place.map(|it| it.0), place.map_or(0, |it| it.1), &name))
    }

    fn of_file(&self, path: &Path, how: How) -> Points {
        if !self.is_steady(path, how) {
            return Vec::new();
        }
        let mut points = Vec::from_iter(self.program(path));
        let is_found_by_name =
            self.job.program_name(path).and_then(|name| self.job.find_program(name)).as_deref() == Some(path);
        let is_read = matches!(how, How::Read | How::Ran) && path.is_file();
        if (is_read && !is_found_by_name)
            || (how == How::Listed && !self.job.is_around(path))
            || (how == How::Missing && !path.exists() && self.job.program_name(path).is_none())
        {
            points.push(self.file(path));
        }
        if is_read && text::head(path, 2).is_ok_and(|head| head == b"#!") {
            let script = text::head(path, LARGEST_SCRIPT).unwrap_or_default();
            points.extend(
                spelled_names(&script, Spelling::Script).into_iter().filter_map(|it| self.variable(it.1, None)),
            );
        }
        points
    }

    /// What the tests themselves, suitecut or a tool's cache hold is no input.
    fn is_steady(&self, path: &Path, how: How) -> bool {
        let is_ours = path.ancestors().any(is_scratch) || std::env::current_exe().is_ok_and(|ours| ours == path);
        let is_fresh = path.metadata().is_ok_and(|about| written_since(&about, self.began));
        let is_cached = how != How::Ran && belongs_to_a_tool(path);
        !(is_ours || is_fresh || is_cached || OF_THE_MACHINE.split(' ').any(|it| path.starts_with(it)))
    }
}
