//! Compiles single sources by a store's plan, with no configuring and no linking, in a mirror of its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::excerpts;
use super::freshness::{self, Work};
use super::layout::Layout;
use super::plan::{Costs, Options, Plan, StoredPlan};
use super::steps;
use super::workspace::{HOME, Workspace};
use super::wrapper::compile_once;
use crate::fingerprint::replaced;
use crate::hashing::{Digest, digest_file};
use crate::paths::WORK_FOLDER;
use crate::site::{Mirror, Replacements, Route, Site, lock, remove};
use crate::store::work_folder;
use crate::{InFile, Result};

/// As long as the name of the usual workspace, so that a path in an object can be turned into the measured one.
const TRIAL: &str = "trial";
const _: () = assert!(TRIAL.len() == HOME.len());
const STATE: &str = "mirror.json";

pub(crate) struct Workshop {
    pub(crate) layout: Layout,
    pub(crate) plan: Plan,
    /// The places in the plan of the compiles whose inputs have changed.
    pub(crate) stale: Vec<usize>,
    pub(crate) costs: Costs,
    site: Site,
    _alone: fs::File,
}

/// What a version of the project takes.
pub(crate) enum Need {
    Compiles(Box<Workshop>),
    Build(WholeBuild),
}

/// More has changed than the inputs of compiles.
#[derive(Default)]
pub(crate) struct WholeBuild {
    /// What has changed, as the start of a sentence.
    pub(crate) cause: String,
    /// The plan's generated texts, if they can be had.
    pub(crate) generated: BTreeMap<String, String>,
    pub(crate) costs: Costs,
}

impl Workshop {
    /// Compares the working tree, as the overlay alters it, with what the stored build was made from.
    pub(crate) fn open(workspace: &Workspace, stored: &StoredPlan, overlay: &Replacements) -> Result<Need> {
        let root = &workspace.layout.root;
        let workspace = workspace.clone().moved_to(&root.join(WORK_FOLDER).join(TRIAL));
        let Layout { repository, home, mirror: top, out, .. } = &workspace.layout;
        fs::create_dir_all(home).in_file(home)?;
        work_folder::prepare(root);
        let alone = lock(&home.join("lock"))?;
        let conditions = stored.conditions()?;
        let mut mirror = match steps::load::<Mirror>(&home.join(STATE)) {
            Some(mirror) => mirror,
            None => remove(top).map(|()| Mirror::of_project(repository, root))?,
        };
        [&home.join(STATE), out].into_iter().try_for_each(|old| remove(old))?;
        mirror.clean(top)?;
        mirror.take_siblings(&conditions.inventory);
        mirror.sync(&Route { from: repository, to: top, untracked: &workspace.treatment()? }, overlay)?;
        steps::save(&home.join(STATE), &mirror)?;

        let (layout, job) = (workspace.layout.with_mirrored(&mirror), workspace.job());
        let options = workspace.plain_options(&layout)?;
        let now = Options::of(&options, &layout)?;
        let other_option = (now != conditions.options).then(|| match now.differing(&conditions.options) {
            Some(name) => format!("the option {name} is not as in the measured build"),
            None => "the build has other options than the measured one".into(),
        });
        let whole = |cause, generated| Ok(Need::Build(WholeBuild { cause, generated, costs: conditions.costs }));
        let Some(plan) = stored.reveal(&conditions, &options, &layout)? else {
            return whole(
                other_option.unwrap_or("a setting of the measured build is not known here".into()),
                [].into(),
            );
        };
        let record = &plan.record;
        let mut changes = mirror.changes_since(top, &conditions.inventory);
        changes.undid_the_build =
            changes.edited.iter().chain(&changes.reshaped).any(|it| record.rewritten.contains(it));
        let Some(reads) = record.reads.as_ref().filter(|_| other_option.is_none()) else {
            return whole(other_option.unwrap_or("the measured build was not watched".into()), plan.generated);
        };
        if conditions.outside.par_iter().any(|file| file.has_changed(&job))
            || reads.found.iter().any(|(path, was)| path.exists() != *was)
        {
            return whole("a tool, header or library of the build has changed".into(), plan.generated);
        }
        if let Some(name) = record.variables.changed(&workspace.variables(record, &job), &job).first() {
            return whole(format!("the variable {name} of the build has changed"), plan.generated);
        }
        let is_compiled = |path: &String| record.compiles.iter().any(|compile| compile.inputs.contains_key(path));
        let unaffected = excerpts::unaffected(&layout, record, &changes.edited)?;
        if !matches!(freshness::work_for(&changes, record, &unaffected), Work::Nothing | Work::Recompile)
            || changes.edited.iter().any(|path| reads.asked.contains(path) && !is_compiled(path))
        {
            return whole("the build itself may use a file that is edited, new or gone".into(), plan.generated);
        }
        let is_stale = |&index: &usize| record.compiles[index].inputs.keys().any(|path| changes.edited.contains(path));
        let stale = (0..record.compiles.len()).filter(is_stale).collect();
        Ok(Need::Compiles(Box::new(Self {
            layout,
            plan,
            stale,
            costs: conditions.costs,
            site: workspace.site.clone(),
            _alone: alone,
        })))
    }

    /// How long these compiles took when they were measured.
    pub(crate) fn seconds(&self, compiles: &[usize]) -> f64 {
        compiles.iter().map(|&index| self.plan.record.compiles[index].cost.compiling).sum()
    }

    /// Lays out what the compiles need of the build.
    pub(crate) fn prepare(&self) -> Result<()> {
        for (path, text) in self.plan.generated.iter().filter(|_| !self.stale.is_empty()) {
            self.write(path, self.local(text).as_bytes())?;
        }
        let mut folders = self.stale.iter().map(|&index| self.on_disk(&self.plan.record.compiles[index].folder));
        folders.try_for_each(|folder| fs::create_dir_all(&folder).in_file(&folder))
    }

    /// The object of each of these compiles if some files had other texts, with the inputs that it read. `None` for one
    /// that does not compile.
    pub(crate) fn compile(&self, compiles: &[usize], texts: &BTreeMap<String, Vec<u8>>) -> Result<Vec<Option<Made>>> {
        let originals = texts.keys().map(|path| Ok((path, fs::read(self.on_disk(path)).in_file(path)?)));
        let originals: Vec<_> = originals.collect::<Result<_>>()?;
        texts.iter().try_for_each(|(path, text)| self.write(path, text))?;
        let made = compiles.par_iter().map(|&index| {
            let compile = &self.plan.record.compiles[index];
            let command = Vec::from_iter(compile.measured_command.iter().map(|word| self.local(word)));
            compile_once(&self.site, &command, &self.on_disk(&compile.folder))
        });
        let made: Result<Vec<_>> = made.collect();
        originals.iter().try_for_each(|(path, text)| self.write(path, text))?;
        let [trial, usual] = [TRIAL, HOME].map(|name| format!("{WORK_FOLDER}/{name}"));
        let input = |path: &Path| Some((self.layout.stored(path).replacen(&trial, &usual, 1), digest_file(path).ok()?));
        let finish = |(object, inputs): (Vec<u8>, Vec<PathBuf>)| Made {
            object: replaced(&object, trial.as_bytes(), usual.as_bytes()),
            inputs: inputs
                .iter()
                .filter(|path| path.starts_with(&self.layout.home))
                .filter_map(|it| input(it))
                .collect(),
        };
        Ok(made?.into_iter().map(|made| made.map(finish)).collect())
    }

    /// Where a path of the measured build lies here.
    pub(crate) fn on_disk(&self, stored: &str) -> PathBuf {
        self.layout.on_disk(&self.local(stored))
    }

    fn local(&self, text: &str) -> String {
        self.layout.local(&text.replace(&format!("{WORK_FOLDER}/{HOME}"), &format!("{WORK_FOLDER}/{TRIAL}")))
    }

    /// The copy may be a link to one of the user's files.
    fn write(&self, stored: &str, bytes: &[u8]) -> Result<()> {
        let path = self.on_disk(stored);
        remove(&path)?;
        fs::create_dir_all(path.parent().unwrap_or(&path)).and_then(|()| fs::write(&path, bytes)).in_file(&path)
    }
}

pub(crate) struct Made {
    pub(crate) object: Vec<u8>,
    pub(crate) inputs: BTreeMap<String, Digest>,
}
