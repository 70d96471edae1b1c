//! What a team does after a change, without suitecut and with it. Each way has a clone of its own, so that neither finds the
//! other's builds, caches or last failures.

use super::checkout::Checkout;
use crate::change::Base;
use crate::collect::{Plan, collect};
use crate::config::Project;
use crate::model::Kind;
use crate::progress::Progress;
use crate::run::{Choice, Ran, RunPlan, run};
use crate::store::Store;
use crate::{Error, Result};

/// The folders of the two clones. Their names are equally long, since the length of a path can decide a test.
pub(super) const WHOLE: &str = "own";
pub(super) const SELECTING: &str = "cut";

/// The project's own incremental build and whole suite, with no store and no filter.
pub(super) fn run_whole(checkout: &mut Checkout, progress: &dyn Progress) -> Result<Ran> {
    checkout.configure()?;
    run(&checkout.project, None, &RunPlan::default(), progress)
}

/// As `run --changed`, from the opening of the store on.
pub(super) fn run_changed(project: &Project, progress: &dyn Progress) -> Result<Ran> {
    let store = Store::open(&project.default_store())?;
    let choice = Choice::Changed { base: Base::Store, outputs: Vec::new() };
    run(project, Some(&store), &RunPlan { choice, ..RunPlan::default() }, progress)
}

/// As `collect`, or `collect --changed`.
pub(super) fn measure(project: &Project, changed: bool, progress: &dyn Progress) -> Result<Store> {
    let plan = Plan { runner: None, output: project.default_store(), shard: None, times: None, changed };
    let store = collect(project, &plan, progress)?.store;
    refuse_the_original(&store)?;
    Ok(store)
}

/// Tests that run the user's own checkout would see no change, and so would seem never to be needed.
fn refuse_the_original(store: &Store) -> Result<()> {
    let is_of_the_copy = |path: &str| std::path::Path::new(path).is_relative();
    let mut files = store.points(Kind::Line)?.iter().filter_map(|point| point.file);
    if files.any(|file| is_of_the_copy(store.file_path(file))) {
        return Ok(());
    }
    Err(Error::new("in a copy of the project, the tests run none of the copy's code")
        .cure("Give the config and the tests' commands paths relative to the project, and a `build` command."))
}
