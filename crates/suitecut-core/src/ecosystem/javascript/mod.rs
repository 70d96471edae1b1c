//! JavaScript and TypeScript: four runners, V8's counters, and selection by the modules that each file of tests loads.

use std::fs::Metadata;
use std::path::Path;

use self::syntax::JAVASCRIPT;
use super::interface::{Ecosystem, Inquiry, Placement, other_packages, unknown_packages};
use crate::config::SuiteConfig;
use crate::runner::RunnerKind;
use crate::select::{Change, Context, Edited, SelectionRules, Trust, Version};
use crate::site::{Site, Treatment};
use crate::source::diff::FileChange;
use crate::switch::Switches;
use crate::syntax::Language;
use crate::{InFile, Result};

mod coverage;
mod packages;
mod runner;
mod scripts;
mod select;
mod switches;
mod syntax;
#[cfg(test)]
mod tests;
mod workspace;

pub(super) struct JavaScriptEcosystem;

impl Ecosystem for JavaScriptEcosystem {
    fn runners(&self) -> &'static [&'static RunnerKind] {
        &[&runner::VITEST, &runner::JEST, &runner::MOCHA, &runner::NODE_TEST]
    }

    fn members(&self, root: &Path) -> Vec<String> {
        workspace::members(root)
    }

    fn switches(&self) -> &'static [&'static dyn Switches] {
        &[&switches::JAVASCRIPT, &switches::TYPESCRIPT, &switches::TSX]
    }

    fn examine(&self, inquiry: &Inquiry, change: &mut Change) -> Result<()> {
        let Some(measured) = inquiry.inputs_for(&JAVASCRIPT) else { return Ok(()) };
        change.other_packages.extend(
            match packages::installed_with_node(&inquiry.suite.runner()?.folder(&inquiry.suite.site.root)) {
                Ok(installed) => other_packages(&measured.installed, &installed),
                Err(error) => Some(unknown_packages(error)?),
            },
        );
        Ok(())
    }

    fn treat_installed(&self, path: &Path, about: &Metadata) -> Option<Treatment> {
        packages::treatment(path, about)
    }

    /// Node.js also looks for packages in the folders above the project.
    fn aim_at_copy(&self, original: &SuiteConfig, copy: &mut Site) -> Result<()> {
        let above = original.site.root.ancestors().skip(1).map(|it| it.join(packages::FOLDER)).find(|it| it.is_dir());
        let link = copy.root.with_file_name(packages::FOLDER);
        let is_reached = copy.root.ancestors().skip(1).any(|it| it.join(packages::FOLDER).exists());
        above.filter(|_| !is_reached).map_or(Ok(()), |above| std::os::unix::fs::symlink(above, &link).in_file(&link))
    }

    fn place_mutants(&self, _: &mut SuiteConfig, _: bool) -> Result<Placement> {
        Ok(Placement::Outside)
    }
}

impl SelectionRules for JavaScriptEcosystem {
    fn languages(&self) -> &'static [&'static Language] {
        &[&JAVASCRIPT]
    }

    fn trace(&self, context: &mut Context, _: &Version, edited: &[Edited]) -> Result<()> {
        select::files_changed(context, edited)
    }

    /// Only our own runners credit the loading of a module to every test that sees it.
    fn is_code_for(&self, trust: &Trust) -> bool {
        trust.measures(&JAVASCRIPT)
    }

    fn manifest_affects_all(&self, context: &mut Context, change: &FileChange, is_on_disk: bool) -> Result<bool> {
        Ok(!select::narrow(context, change, is_on_disk)?)
    }

    fn entry_changed(&self, context: &mut Context, change: &FileChange) -> Result<()> {
        select::entry_changed(context, change)
    }
}
