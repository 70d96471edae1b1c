//! Go: `go test`, its coverage profiles, and selection by what the compiler made.

use super::interface::{Inquiry, compare_tools};
use crate::select::Change;
use std::path::Path;

use super::interface::Ecosystem;
use crate::Result;
use crate::config::SuiteConfig;
use crate::runner::RunnerKind;
use crate::select::{Context, Edited, SelectionRules, Version};
use crate::site::Site;
use crate::switch::Switches;
use crate::syntax::Language;

mod coverage;
mod object;
mod runner;
mod select;
mod switches;
mod syntax;
#[cfg(test)]
mod tests;

pub(super) struct GoEcosystem;

impl Ecosystem for GoEcosystem {
    fn runners(&self) -> &'static [&'static RunnerKind] {
        &[&runner::GO]
    }

    fn switches(&self) -> &'static [&'static dyn Switches] {
        &[&switches::GoSwitches]
    }

    fn examine(&self, inquiry: &Inquiry, change: &mut Change) -> Result<()> {
        let Some(measured) = inquiry.inputs_for(&syntax::GO) else { return Ok(()) };
        compare_tools(measured, || runner::tools(&inquiry.suite.site), change)?;
        select::examine(inquiry, change)
    }

    /// The cache holds the results of tests as well as builds.
    fn keep_caches_apart(&self, caches: &Path, clone: &mut SuiteConfig) -> Result<()> {
        clone.site.set("GOCACHE", caches.join("go-build"));
        clone.site.set("GOCACHEPROG", "");
        Ok(())
    }

    fn prepare_for_mutants(&self, _: &Path, site: &mut Site) -> Result<()> {
        site.prepend("GOFLAGS", "-gcflags=-e -vet=off -buildvcs=false");
        Ok(())
    }
}

impl SelectionRules for GoEcosystem {
    fn languages(&self) -> &'static [&'static Language] {
        &[&syntax::GO]
    }

    fn trace(&self, context: &mut Context, version: &Version, edited: &[Edited]) -> Result<()> {
        select::trace(context, version, edited)
    }
}
