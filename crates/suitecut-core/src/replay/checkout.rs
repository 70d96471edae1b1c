//! A clone of the project's repository, in which old commits can be checked out and files edited.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::edit::Edit;
use super::ground::{Ground, cache_folder};
use super::history::Commit;
use super::installed::copy_installed;
use crate::config::{CONFIG_FILE, Project};
use crate::ecosystem::{ECOSYSTEMS, ecosystem_of, kind_of, treat_untracked};
use crate::progress::Progress;
use crate::site::git::{self, git};
use crate::site::{Mirror, Replacements, Route, Site, Treatment, create_for_copy_of, moved, remove};
use crate::{InFile, Result};

/// The clock that dates files can be this far behind the one that we read.
const CLOCK_LAG: Duration = Duration::from_millis(20);

pub(super) struct Checkout<'a> {
    original: &'a Project,
    /// The same project in the clone.
    pub(super) project: Project,
    top: PathBuf,
    /// Holds the clone and its caches.
    folder: PathBuf,
    has_build: bool,
    last_written: SystemTime,
}

impl<'a> Checkout<'a> {
    /// At first it holds the files of the user's working tree.
    pub(super) fn new(original: &'a Project, ground: &Ground, name: &str, progress: &dyn Progress) -> Result<Self> {
        let original_top = &ground.original_top;
        let folder = ground.path().join(name);
        create_for_copy_of(original_top, &folder)?;
        // Some builds and tests depend on the name of the top folder.
        let top = folder.join("clone").join(original_top.file_name().unwrap_or("project".as_ref()));
        clone(original_top, &top, progress)?;
        let inside = original.root.strip_prefix(original_top).unwrap_or(Path::new(""));
        let mut site = site_in(&folder, original_top, &top)?;
        site.root = top.join(inside).components().collect();
        for suite in original.suites() {
            ecosystem_of(kind_of(suite.runner()?)?).aim_at_copy(&suite, &mut site)?;
        }
        let project = Project { root: site.root, env: site.env, config: original.config.clone() };
        Ok(Self { original, project, top, folder, has_build: false, last_written: SystemTime::UNIX_EPOCH })
    }

    /// For a clone whose work is timed, or which cannot write in the usual caches.
    pub(super) fn with_own_caches(mut self) -> Result<Self> {
        let caches = self.folder.join("caches");
        for mut suite in self.project.suites() {
            suite.site.env = std::mem::take(&mut self.project.env);
            ECOSYSTEMS.iter().try_for_each(|ecosystem| ecosystem.keep_caches_apart(&caches, &mut suite))?;
            self.project.env = suite.site.env;
        }
        Ok(self)
    }

    /// Gives the project's own command a build to work in, unless it has one by now.
    pub(super) fn configure(&mut self) -> Result<()> {
        if !self.has_build {
            for (original, clone) in self.original.suites().iter().zip(self.project.suites()) {
                ecosystem_of(kind_of(clone.runner()?)?).configure_like(original, &clone)?;
            }
            self.has_build = true;
        }
        Ok(())
    }

    /// Checks a commit out, with the user's present config.
    pub(super) fn move_to(&mut self, commit: &Commit) -> Result<()> {
        self.write(|this| {
            git(&this.top).args(["checkout", "--quiet", "--force", "--detach", &commit.id]).output()?;
            let (config, root) = (this.original.root.join(CONFIG_FILE), &this.project.root);
            if config.exists() {
                fs::create_dir_all(root).in_file(root)?;
                // The commit may have a link there, which could lead to the user's own file.
                remove(&root.join(CONFIG_FILE))?;
                fs::copy(&config, root.join(CONFIG_FILE)).in_file(&config)?;
            }
            Ok(())
        })
    }

    pub(super) fn apply(&mut self, edit: &Edit) -> Result<()> {
        self.write(|this| edit.apply(&this.project.root))
    }

    /// The files, and the whole folders, that git does not track.
    pub(super) fn untracked(&self) -> Result<HashSet<PathBuf>> {
        Ok(git::untracked(&self.top)?.into_iter().map(|path| self.top.join(path)).collect())
    }

    /// Some caches of compiled code know a source by its size and the whole second of its last change. So no two versions
    /// are written in the same second.
    fn write(&mut self, write: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let last = self.last_written.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let next = SystemTime::UNIX_EPOCH + Duration::from_secs(last.as_secs() + 1) + CLOCK_LAG;
        std::thread::sleep(next.duration_since(SystemTime::now()).unwrap_or_default());
        write(self)?;
        self.last_written = SystemTime::now();
        Ok(())
    }
}

fn clone(original_top: &Path, top: &Path, progress: &dyn Progress) -> Result<()> {
    git(original_top)
        .args(["clone", "--quiet", "--shared", "--no-checkout", "--"])
        .args([original_top, top])
        .output()?;

    // Tests may need what the history lacks, such as generated files and data. The index tells the first checkout which of
    // the copied files to replace or remove.
    let linked = RefCell::new(Vec::new());
    let untracked = |path: &Path, about: &fs::Metadata| {
        let treatment = treat_untracked(path, about);
        linked.borrow_mut().extend((treatment == Treatment::Link).then(|| path.to_owned()));
        treatment
    };
    Mirror::default().sync(&Route { from: original_top, to: top, untracked: &untracked }, &Replacements::new())?;
    if !copy_installed(&linked.take(), original_top, top)? {
        progress.warn("the installed packages are too large to copy, so the clone links to them.");
    }
    git(top).args(["read-tree", "HEAD"]).output().map(drop)
}

/// The clone as a place to run in. Each variable that leads into the project, as an activated environment's `PATH` does,
/// leads into the clone.
fn site_in(folder: &Path, original_top: &Path, top: &Path) -> Result<Site> {
    let mut site = Site::at(top);
    for (name, value) in std::env::vars_os() {
        if let Some(value) = value.to_str().filter(|value| value.contains(&*original_top.to_string_lossy())) {
            site.env.push((name, moved(value, original_top, top).into()));
        }
    }
    // Nothing new can be made directly in a folder above the project, which the usual places for these may be.
    let mut own_folder = |variable: &str, folder: PathBuf| {
        site.set(variable, &folder);
        fs::create_dir(&folder).in_file(&folder).map(|()| folder)
    };
    // A test that changes its user can still write in the usual one, even if the clone is closed to it.
    let (temporary, usual) = (own_folder("TMPDIR", folder.with_extension("tmp"))?, std::env::temp_dir());
    fs::set_permissions(&temporary, usual.metadata().in_file(&usual)?.permissions()).in_file(&temporary)?;
    if cache_folder().is_none() {
        own_folder("XDG_CACHE_HOME", folder.join("cache"))?;
    }
    Ok(site)
}
