//! One process of Jest or Vitest that does one job and ends.

use super::exchange::{Event, Exchange, LOADING, Request};
use super::tool::Launcher;
use crate::Result;
use crate::hook::{Hook, Journal};
use crate::process::Finished;

pub(super) struct Session {
    pub(super) finished: Finished,
    pub(super) events: Vec<Event>,
    pub(super) journal: Option<Journal>,
    _exchange: Exchange,
}

impl Session {
    /// Runs the tool to its end, or until it has reported nothing for longer than a test may take.
    pub(super) fn run(launcher: &Launcher, request: &Request<'_>, hook: Option<&Hook>) -> Result<Self> {
        let exchange = Exchange::new()?;
        exchange.put(request)?;
        let mut command = launcher.invocation(request, &exchange);
        if let Some(hook) = hook {
            hook.begin_large(&exchange.folder)?;
            command = hook.watch(&exchange.folder, command);
        }
        let finished = command.run_watching(&mut exchange.is_lively(LOADING, request.timeout))?;
        let journal = hook.map(|hook| hook.read(&exchange.folder, &[finished.process])).transpose()?;
        Ok(Self { finished, events: exchange.events()?, journal, _exchange: exchange })
    }
}
