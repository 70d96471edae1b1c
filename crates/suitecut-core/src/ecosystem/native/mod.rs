//! C and C++: their build systems and test frameworks, and selection by what the compiler made.
//!
//! Any test may start a program that was built with `--coverage`, so `coverage` reads those counters for all runners.

use std::ffi::OsString;
use std::path::Path;
use std::rc::Rc;

use self::build::systems::recipes;
use self::build::{StoredPlan, wrapper};
use self::compiler::{Compared, Compiler, Way};
use self::select::NativeStep;
use super::interface::{Aim, Ecosystem, Inquiry, Placement};
use crate::Result;
use crate::config::SuiteConfig;
use crate::runner::{Problem, RunnerKind};
use crate::select::{Change, Context, Edited, Origin, Reason, SelectionRules, Version};
use crate::site::{Replacements, Site};
use crate::store::{Store, StoreWriter};
use crate::switch::Switches;
use crate::syntax::Language;

mod build;
mod cases;
mod compiler;
mod fingerprint;
mod runners;
mod select;
mod set_up;
mod switches;
mod syntax;
#[cfg(test)]
mod tests;

pub(crate) use fingerprint::Fingerprints;

pub(super) struct NativeEcosystem;

impl Ecosystem for NativeEcosystem {
    fn runners(&self) -> &'static [&'static RunnerKind] {
        runners::RUNNERS
    }

    fn switches(&self) -> &'static [&'static dyn Switches] {
        &[&switches::C, &switches::CPP]
    }

    fn has_own_builds(&self) -> bool {
        true
    }

    fn problems(&self, suite: &SuiteConfig, kind: &RunnerKind) -> Result<Vec<Problem>> {
        let (root, runner) = (&suite.site.root, suite.runner()?);
        let mut problems =
            suite.build.as_ref().map_or(Ok(Vec::new()), |build| runners::setup::missing_tools(root, build))?;
        // The other runners would only speak of a build that the user makes.
        if suite.build.is_none() || runner.text("tests").is_some() {
            problems.extend((kind.problems)(root, runner));
        }
        Ok(problems)
    }

    fn is_part_of_larger(&self, _: &Path, folder: &Path) -> bool {
        !runners::setup::starts_a_build(folder)
    }

    fn record(&self, suite: &SuiteConfig, writer: &StoreWriter) -> Result<()> {
        set_up::record_set_up(suite, writer)
    }

    fn merge_facts(&self, shard: &Store, whole: &StoreWriter) -> Result<()> {
        shard.fact::<StoredPlan>()?.iter().try_for_each(|plan| whole.set_fact(plan))?;
        let Some(ours) = shard.fact::<Fingerprints>()? else { return Ok(()) };
        let Some(mut known) = whole.fact::<Fingerprints>()? else { return whole.set_fact(&ours) };
        known.add_files_of(ours);
        whole.set_fact(&known)
    }

    fn generate_sources(&self, inquiry: &Inquiry, change: &mut Change) -> Result<()> {
        if let Some(compiler) = Compiler::of(inquiry)? {
            let way = compiler.begin(&Replacements::new(), inquiry)?;
            change.working_tree.evidence.push(Rc::new((compiler, way)));
        }
        Ok(())
    }

    fn examine(&self, inquiry: &Inquiry, change: &mut Change) -> Result<()> {
        let mut other_set_up = Vec::new();
        if let Some((compiler, way)) = change.working_tree.take_evidence::<(Compiler, Way)>() {
            change.keeps_configuration = matches!(way, Way::ByPlan(_) | Way::TooDear(_, None));
            let mut all = vec![compiler.compare(way, &Replacements::new(), &mut change.working_tree, inquiry)?];
            for version in change.named.iter_mut().filter(|it| it.files.iter().any(|file| it.names(file))) {
                all.extend(compiler.compare_named(version, inquiry)?);
            }
            // Listing would take the build that was just spared.
            change.leaves_listing_to_runner = match all[0] {
                Compared::ByPlan => inquiry.aim == Aim::Run,
                Compared::Built => false,
                Compared::Not(_) => true,
            };
            change
                .other_set_up
                .extend(all.into_iter().filter_map(|it| if let Compared::Not(why) = it { Some(why) } else { None }));
        } else if inquiry.settings.is_some() {
            other_set_up.extend(set_up::difference(inquiry, &change.working_tree.files)?);
        }
        other_set_up.extend(inquiry.snapshot.outdated.first().cloned().map(NativeStep::Outdated));
        change.other_set_up.extend(other_set_up.into_iter().map(|step| Reason::new(Origin::SetUp, step)));
        Ok(())
    }

    fn keep_caches_apart(&self, caches: &Path, clone: &mut SuiteConfig) -> Result<()> {
        clone.site.set("CCACHE_DIR", caches.join("ccache"));
        clone.site.set("CCACHE_TEMPDIR", caches.join("ccache/tmp"));
        clone.site.set("CCACHE_REMOTE_STORAGE", "");
        Ok(())
    }

    fn configure_like(&self, original: &SuiteConfig, clone: &SuiteConfig) -> Result<()> {
        runners::setup::configure_like(original, clone)
    }

    fn place_mutants(&self, suite: &mut SuiteConfig, has_build_command: bool) -> Result<Placement> {
        runners::setup::place_mutants(suite, has_build_command)
    }

    fn prepare_for_mutants(&self, _: &Path, site: &mut Site) -> Result<()> {
        site.prepend("GNUMAKEFLAGS", "-k");
        Ok(())
    }

    /// Our own builds put this program in the place of the compiler, and of make's shell.
    fn stand_in(&self, role: &str, arguments: &[OsString]) -> Option<Result<u8>> {
        match role {
            wrapper::ROLE => Some(wrapper::run(arguments)),
            recipes::ROLE => Some(recipes::run(arguments)),
            _ => None,
        }
    }
}

impl SelectionRules for NativeEcosystem {
    fn languages(&self) -> &'static [&'static Language] {
        &[&syntax::C, &syntax::CPP]
    }

    fn trace(&self, context: &mut Context, version: &Version, edited: &[Edited]) -> Result<()> {
        select::trace(context, version, edited)
    }
}
