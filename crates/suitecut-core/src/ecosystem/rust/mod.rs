//! Rust: `cargo test` and nextest, LLVM's source-based coverage, and selection by what the compiler made.

use super::interface::{Inquiry, compare_tools};
use crate::select::Change;
use std::ffi::OsString;
use std::path::Path;

use super::interface::Ecosystem;
use crate::Result;
use crate::config::SuiteConfig;
use crate::runner::RunnerKind;
use crate::select::{Context, Edited, SelectionRules, Version, differs_apart_from};
use crate::site::{Site, git, write_whole};
use crate::source::diff::FileChange;
use crate::source::kinds::file_name;
use crate::switch::Switches;
use crate::syntax::Language;

mod cargo;
mod coverage;
mod doctests;
mod object;
mod select;
mod switches;
mod syntax;
#[cfg(test)]
mod tests;

/// The switches use `unsafe`, and trip lints that a project may deny.
const WITHOUT_LINTS: &[u8] = b"#!/bin/sh\nexec \"$@\" --cap-lints allow\n";

pub(super) struct RustEcosystem;

impl Ecosystem for RustEcosystem {
    fn runners(&self) -> &'static [&'static RunnerKind] {
        &[&cargo::CARGO, &cargo::NEXTEST]
    }

    fn switches(&self) -> &'static [&'static dyn Switches] {
        &[&switches::RustSwitches]
    }

    fn examine(&self, inquiry: &Inquiry, change: &mut Change) -> Result<()> {
        let Some(measured) = inquiry.inputs_for(&syntax::RUST) else { return Ok(()) };
        let site = &inquiry.suite.site;
        compare_tools(measured, || cargo::tools(site, &inquiry.suite.runner()?.folder(&site.root)), change)?;
        select::examine(inquiry, change)
    }

    fn is_part_of_larger(&self, root: &Path, _: &Path) -> bool {
        root.join("Cargo.toml").exists()
    }

    /// A variable or a config file may name one target folder for all checkouts. One in the clone stays, since tests may
    /// know its path.
    fn keep_caches_apart(&self, caches: &Path, clone: &mut SuiteConfig) -> Result<()> {
        let folder = clone.runner()?.folder(&clone.site.root);
        let target = cargo::target_folder(&clone.site, &folder);
        if target.is_none_or(|target| !target.starts_with(git::top(&clone.site.root))) {
            clone.site.set("CARGO_TARGET_DIR", caches.join("target"));
        }
        Ok(())
    }

    fn stand_in(&self, role: &str, arguments: &[OsString]) -> Option<Result<u8>> {
        (role == doctests::ROLE).then(|| doctests::stand_in(arguments))
    }

    fn prepare_for_mutants(&self, folder: &Path, site: &mut Site) -> Result<()> {
        let wrapper = folder.join("rustc-wrapper");
        write_whole(&wrapper, WITHOUT_LINTS, 0o755)?;
        site.set("RUSTC_WORKSPACE_WRAPPER", wrapper);
        site.set("CARGO_TARGET_DIR", folder.join("target"));
        // A backtrace, and the debug information behind it, cost more than most tests.
        site.set("CARGO_PROFILE_DEV_DEBUG", "0");
        site.set("RUST_BACKTRACE", "0");
        Ok(())
    }
}

impl SelectionRules for RustEcosystem {
    fn languages(&self) -> &'static [&'static Language] {
        &[&syntax::RUST]
    }

    fn trace(&self, context: &mut Context, version: &Version, edited: &[Edited]) -> Result<()> {
        select::trace(context, version, edited)
    }

    fn manifest_affects_all(&self, _: &mut Context, change: &FileChange, _: bool) -> Result<bool> {
        let is_edited = change.old.is_some() && change.new.is_some();
        Ok(!is_edited || file_name(change.path()) != "Cargo.toml" || differs_apart_from(change, &["badges"]))
    }
}
