//! One `run`: choose the tests, and take each suite through its own command.

use std::time::Instant;

use super::budget;
use super::choice::Chooser;
use super::execution::{record, start};
use super::plan::RunPlan;
use super::results::{Ran, Unrun};
use super::update::run_and_update;
use crate::Result;
use crate::config::Project;
use crate::progress::Progress;
use crate::store::Store;

/// What the runners print goes to [`Progress::relay`].
pub fn run(project: &Project, store: Option<&Store>, plan: &RunPlan, progress: &dyn Progress) -> Result<Ran> {
    let (mut shares, selection) = Chooser { project, store, plan, progress }.choose()?;
    if let Some(store) = store.filter(|_| plan.budget.is_some() && !plan.keep_order) {
        budget::likeliest_first(&mut shares, store, progress)?;
    }
    let deadline = plan.budget.and_then(|budget| Instant::now().checked_add(budget));
    let mut ran = Ran { selection, ..Ran::default() };
    if let Some(store) = store.filter(|_| plan.update) {
        return run_and_update(project, store, &shares, &mut ran, progress).map(|()| ran);
    }
    for mut share in shares {
        share.is_whole |= plan.shadow && share.suite.runner()?.words("skip").is_empty();
        let account = start(&share, store, plan.shadow, deadline, progress);
        let account = account.map_err(|error| error.in_suite(&share.suite.name))?;
        let is_late = deadline.is_some_and(|deadline| Instant::now() >= deadline);
        record(&share, account, plan.shadow, if is_late { Unrun::OverBudget } else { Unrun::Lost }, &mut ran)?;
    }
    Ok(ran)
}
