//! A copy of the project, in which some hunks can be taken back. It stays for the next triage, with its builds.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::bench::HunkSet;
use super::hunks::Change;
use crate::config::Project;
use crate::ecosystem::{ECOSYSTEMS, Placement, ecosystem_of, kind_of, languages, moved_runner, treat_untracked};
use crate::graph::reachable;
use crate::paths::WORK_FOLDER;
use crate::select::Sources;
use crate::site::git::{self, git};
use crate::site::{Mirror, Route, Scratch, Site, create_for_copy_of, lock, remove, write_whole};
use crate::source::kinds::is_tool_folder;
use crate::store::{Store, work_folder};
use crate::{InFile, Result};

/// What the copy holds. It is there only while no triage runs, so after a crash the copy is made anew.
const STATE: &str = "mirror.json";

pub(super) struct Lab<'a> {
    /// The copy.
    pub(super) project: Project,
    change: &'a Change,
    /// The tops of the repository and of its copy.
    tops: [PathBuf; 2],
    folder: PathBuf,
    mirror: Mirror,
    /// The hunks that are taken back now. `None` if the copy is not known to be whole.
    version: Option<HunkSet>,
    /// For each changed header, the files that include it.
    includers: BTreeMap<String, BTreeSet<String>>,
    _outside: Option<Scratch>,
    _alone: File,
}

impl<'a> Lab<'a> {
    /// Each suite of `original` must have its runner.
    pub(super) fn open(original: &Project, store: &Store, change: &'a Change) -> Result<Self> {
        work_folder::prepare(&original.root);
        let mut folder = original.root.join(WORK_FOLDER).join("triage");
        let alone = lock(&folder.with_extension("lock"))?;
        let mut outside = None;
        if must_lie_outside(original, change)? {
            let scratch = outside.insert(Scratch::new_in(&std::env::temp_dir()).in_file(std::env::temp_dir())?);
            folder = scratch.path().join("triage");
        }
        let state = fs::read(folder.join(STATE)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let (top, mirror): (PathBuf, Option<(PathBuf, Mirror)>) = (git::top(&original.root), state);
        let mirror = mirror.filter(|(made_in, _)| *made_in == folder).map(|(_, mirror)| mirror);
        remove(&if mirror.is_some() { folder.join(STATE) } else { folder.clone() })?;
        if mirror.is_none() {
            create_for_copy_of(&original.root, &folder)?;
        }
        // Some builds and tests depend on the name of the top folder.
        let copy = folder.join("source").join(top.file_name().unwrap_or("project".as_ref()));
        let root = copy.iter().chain(original.root.iter().skip(top.iter().count())).collect();
        let mut lab = Self {
            project: Project { root, ..original.clone() },
            change,
            mirror: mirror.unwrap_or_else(|| Mirror::of_project(&top, &original.root)),
            tops: [top, copy],
            folder,
            version: None,
            includers: includers(store, change)?,
            _outside: outside,
            _alone: alone,
        };
        // A build tool knows whether its own folder is up to date. Of anything else that was left here, nobody does.
        let left = lab.mirror.additions(&lab.tops[1]).into_iter();
        left.filter(|path| !(path.is_dir() && is_tool_folder(path))).try_for_each(|path| remove(&path))?;
        lab.take_back(&HunkSet::new())?;
        lab.add_repository()?;
        lab.aim(original)?;
        Ok(lab)
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Has the suites build and test the copy.
    fn aim(&mut self, original: &Project) -> Result<()> {
        let mut site = Site { root: self.project.root.clone(), env: original.env.clone() };
        ECOSYSTEMS.iter().try_for_each(|ecosystem| ecosystem.prepare_for_mutants(&self.folder, &mut site))?;
        let config = &mut self.project.config;
        for (number, runner) in config.runner.iter_mut().chain(&mut config.suite).enumerate() {
            *runner =
                moved_runner(runner, &original.root, &site.root, &self.folder.join(format!("tests-{number}.tsv")))?;
        }
        for suite in original.suites() {
            ecosystem_of(kind_of(suite.runner()?)?).aim_at_copy(&suite, &mut site)?;
        }
        self.project.env = site.env;
        for (suite, copy) in original.suites().iter().zip(self.project.suites()) {
            ecosystem_of(kind_of(suite.runner()?)?).configure_like(suite, &copy)?;
        }
        Ok(())
    }

    /// Without a repository of its own, git would find the user's from here.
    fn add_repository(&self) -> Result<()> {
        let [top, copy] = &self.tops;
        let repository = copy.join(".git");
        remove(&repository)?;
        if top.join(".git").exists() {
            // Only the tests that ask git need this to work.
            let _ = git(top).args(["clone", "--quiet", "--bare", "--shared", "--"]).args([top, &repository]).output();
            let _ = git(copy).args(["--git-dir=.git", "config", "core.bare", "false"]).output();
            let _ = git(copy).args(["--git-dir=.git", "read-tree", "HEAD"]).output();
            fs::create_dir_all(&repository).in_file(&repository)?;
        }
        Ok(())
    }

    /// Waits until no file is dated in the future, which to `collect` would be an edit made while it measures.
    pub(super) fn settle(&self) {
        let dates = self.change.files.iter().filter_map(|file| self.project.root.join(&file.path).metadata().ok());
        let ahead = dates.filter_map(|about| about.modified().ok()?.duration_since(SystemTime::now()).ok());
        std::thread::sleep(ahead.max().unwrap_or_default());
    }

    /// Says whether that has changed any file.
    pub(super) fn take_back(&mut self, hunks: &HunkSet) -> Result<bool> {
        if self.version.as_ref() == Some(hunks) {
            return Ok(false);
        }
        if self.version.take().is_some() {
            self.mirror.accept_rewrites(&self.tops[1]);
        }
        let root = &self.project.root;
        let written = |path: &str| root.join(path).metadata().and_then(|it| it.modified()).ok();
        let scripts = self.change.files.iter().filter(|it| languages().of(&it.path).is_some_and(|it| it.is_script));
        let before = Vec::from_iter(scripts.filter_map(|file| Some((&file.path, written(&file.path)?))));

        let route = Route { from: &self.tops[0], to: &self.tops[1], untracked: &treat_untracked };
        let edited = self.mirror.sync(&route, &self.change.without(hunks))?.edited;
        self.mirror.link_stand_ins(&route)?;

        let date = |path: &str, time| File::open(root.join(path)).and_then(|file| file.set_modified(time));
        // Some caches of compiled code know a source by its size and the whole second of its last change.
        for (path, before) in before.into_iter().filter(|(path, _)| edited.contains(*path)) {
            date(path, SystemTime::now().max(before + Duration::from_secs(1))).in_file(path)?;
        }
        // A Makefile may not know that an object depends on a header. An includer may be taken back itself.
        for path in edited.iter().filter_map(|path| self.includers.get(path)).flatten() {
            let _ = date(path, SystemTime::now());
        }
        self.version = Some(hunks.clone());
        Ok(true)
    }
}

impl Drop for Lab<'_> {
    /// If this fails, the next triage makes a new copy.
    fn drop(&mut self) {
        if self.version.is_some() {
            self.mirror.accept_rewrites(&self.tops[1]);
            let state = serde_json::to_vec(&(&self.folder, &self.mirror)).unwrap_or_default();
            let _ = write_whole(&self.folder.join(STATE), &state, 0o600);
        }
    }
}

/// Also refuses a project whose changed code cannot be built in a copy.
fn must_lie_outside(project: &Project, change: &Change) -> Result<bool> {
    let needs_build = change.files.iter().any(|file| languages().of(&file.path).is_some_and(|it| !it.is_script));
    let mut is_outside = false;
    for mut suite in project.suites() {
        match ecosystem_of(kind_of(suite.runner()?)?).place_mutants(&mut suite, false) {
            Ok(placement) => is_outside |= placement == Placement::Outside,
            Err(error) if needs_build => return Err(error),
            Err(_) => {}
        }
    }
    Ok(is_outside)
}

fn includers(store: &Store, change: &Change) -> Result<BTreeMap<String, BTreeSet<String>>> {
    let is_header = |path: &&str| languages().of(path).is_some_and(|language| (language.is_header)(path));
    let headers = Vec::from_iter(change.files.iter().map(|file| &*file.path).filter(is_header));
    if headers.is_empty() {
        return Ok(BTreeMap::new());
    }
    let sources = Sources::new(store, languages())?;
    let index = sources.index()?;
    let all = |header: &str| reachable(index.includers(header), |file| index.includers(sources.path(file)));
    let paths = |header| all(header).into_iter().map(|file| sources.path(file).to_owned());
    let inside =
        |header| paths(header).filter(|path| Path::new(path).is_relative() && !path.starts_with("..")).collect();
    Ok(headers.into_iter().map(|header| (header.to_owned(), inside(header))).collect())
}
