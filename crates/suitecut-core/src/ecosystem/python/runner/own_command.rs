//! Runs the tests as the project does, with a plugin that only leaves tests out and reports the others.

use super::events::{Coverage, Job, Request, Running};
use super::process::Launcher;
use crate::Result;
use crate::runner::{Account, Opening, Order, Pick, attend};

pub(super) fn run(opening: &Opening, order: &Order) -> Result<Account> {
    let launcher = Launcher::new(opening);
    let spared_files = order.pick.map(Pick::spared_files).unwrap_or_default();
    let asks_for_coverage = opening.config.words("args").iter().any(|word| word.starts_with("--cov"));
    let request = Request {
        job: Job::Run,
        coverage: match order.pick {
            None => Coverage::AsSet,
            Some(_) if asks_for_coverage => Coverage::WithoutThreshold,
            Some(_) => Coverage::Off,
        },
        running: Running {
            asks: order.pick.is_some(),
            spared_files: spared_files.iter().map(|file| launcher.root.join(file)).collect(),
            jobs: order.jobs,
            is_timed: order.timeout.is_some(),
            deadline: order.unix_deadline(),
        },
        ..Request::default()
    };
    let (adapter, command) = launcher.prepare(&request)?;
    attend(adapter, &command, &launcher.root, order, launcher.framework.cure())
}
