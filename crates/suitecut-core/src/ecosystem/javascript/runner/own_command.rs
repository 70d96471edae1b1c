//! Runs Jest or Vitest as the project does, with adapters that only leave tests out and report the others.

use itertools::Itertools;

use super::exchange::{Job, Request};
use super::launcher::{CURE, Launcher};
use super::tool::Tool;
use crate::Result;
use crate::runner::{Account, Opening, Order, Pick, attend};

pub(super) fn run(tool: Tool, Opening { suite, config, .. }: &Opening, order: &Order) -> Result<Account> {
    let root = &suite.site.root;
    let ranked = order.pick.filter(|pick| pick.is_ranked).into_iter().flat_map(|pick| &pick.wanted);
    let asks_for_coverage = |word: &String| word.starts_with("--coverage") || word.starts_with("--collectCoverage");
    let request = Request {
        asks: order.pick.is_some(),
        keeps_coverage: order.pick.is_none() || config.words("args").iter().any(asks_for_coverage),
        spared_files: order.pick.into_iter().flat_map(Pick::spared_files).map(|file| root.join(file)).collect(),
        ranked_files: ranked.filter_map(|test| test.file.as_ref()).unique().map(|file| root.join(file)).collect(),
        deadline: order.unix_deadline(),
        jobs: order.jobs,
        ..Request::new(Job::Run, root)
    };
    let (adapter, command) = Launcher::new(tool, &suite.site, config)?.prepare(&request)?;
    attend(adapter, &command, root, order, CURE)
}
