//! Measures each of several suites in turn, into one store.

use std::fs;
use std::path::Path;

use super::workflow::{Collected, Plan, collect};
use crate::config::{Project, WORK_FOLDER};
use crate::hashing::name_for;
use crate::progress::Progress;
use crate::store::facts::Settings;
use crate::store::suites::{SuiteStores, join};
use crate::store::{Store, StoreWriter, is_store};
use crate::{Error, InFile, Result};

/// Like [`collect`], for a project with `[[suite]]` tables. With `changed`, each suite starts from what `output` has of it.
pub fn collect_suites(project: &Project, output: &Path, changed: bool, progress: &dyn Progress) -> Result<Collected> {
    let earlier = (changed && is_store(output)).then(|| Store::open(output)).transpose()?;
    let earlier: SuiteStores = earlier.map(|store| store.fact()).transpose()?.flatten().unwrap_or_default();
    // Its lock also keeps a second run out of the folder, in which an interrupted suite resumes.
    let writer = StoreWriter::create(output)?;
    let folder = project.root.join(WORK_FOLDER).join(format!("suites-{:.8}", name_for(&output)?));
    fs::create_dir_all(&folder).in_file(&folder)?;

    let mut stores = Vec::new();
    let mut measured = 0;
    for (name, suite) in project.suites() {
        let path = folder.join(format!("{name}.db"));
        let is_known = earlier.unpack(name, &path)?.is_some();
        let settings = Settings::new(&suite.config.runner.clone().unwrap_or_default(), &suite.config);
        let collected = collect(&suite, &Plan { changed: is_known, ..Plan::new(settings, path) }, progress);
        let collected = collected.map_err(|error: Error| error.in_suite(name))?;
        measured += collected.measured;
        stores.push((name, collected.store));
    }
    progress.start("Joining the suites", None);
    let store = join(&stores, writer, progress)?;
    fs::remove_dir_all(&folder).in_file(&folder)?;
    Ok(Collected { store, measured })
}
