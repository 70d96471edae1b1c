//! The build in which a session works: suitecut's own, or the user's.

use std::collections::BTreeSet;
use std::path::Path;

use super::setup::has_c_sources;
use crate::Result;
use crate::ecosystem::native::build::{BuildDir, Built, Variant, Workspace, steering_variables, unseen_by_hand};
use crate::ecosystem::native::compiler::record_build;
use crate::paths::BuildCopy;
use crate::progress::{Progress, Silent};
use crate::runner::{Opening, Purpose};
use crate::store::{Store, StoreWriter};
use crate::surroundings::Unseen;

pub(super) struct Building {
    pub(super) dir: BuildDir,
    /// Set for a suite with `[build]`.
    workspace: Option<Workspace>,
    variant: Variant,
    purpose: Purpose,
    /// Our own build, once it is used.
    built: Option<Built>,
}

impl Building {
    /// `folder` holds the user's build, for a suite without `[build]`.
    pub(super) fn new(Opening { suite, config, purpose, mutated, .. }: &Opening, folder: &Path) -> Result<Self> {
        let mut workspace = Workspace::of(suite)?;
        let mut variant = Variant { calls: suite.collect.calls == Some(true), ..Variant::default() };
        if let Some((home, sources)) = *mutated {
            workspace = workspace.map(|workspace| workspace.moved_to(home));
            variant = Variant { overlay: sources.clone(), plain: true, calls: false };
        }
        Ok(Self { dir: BuildDir::new(&suite.site, folder, config), workspace, variant, purpose: *purpose, built: None })
    }

    /// Brings the build of a suite with `[build]` up to date. `run` prefers the user's own, if there is one.
    pub(super) fn update(&mut self) -> Result<()> {
        let Some(workspace) = &self.workspace else { return Ok(()) };
        self.dir = match if self.purpose == Purpose::Run { workspace.update_users_build()? } else { None } {
            Some(users) => users,
            None => self.built.insert(workspace.update(&self.variant, &Silent)?).dir.clone(),
        };
        Ok(())
    }

    /// The user's build, as it is.
    pub(super) fn users(&self) -> Option<BuildDir> {
        self.workspace.as_ref().map_or_else(|| Some(self.dir.clone()), Workspace::existing_users_build)
    }

    /// Whether it is our own, or one that the user makes for measuring.
    pub(super) fn is_for_coverage(&self) -> bool {
        self.workspace.is_none() || self.built.is_some()
    }

    pub(super) fn warn_if_ours(&self, progress: &dyn Progress) {
        if self.built.is_some() {
            progress.warn(
                "you have no build of your own, so the tests run in suitecut's, at -O0. Configure yours to test with \
                 your own flags.",
            );
        }
    }

    pub(super) fn copy(&self) -> Option<Box<dyn BuildCopy>> {
        Some(Box::new(self.built.as_ref()?.layout.clone()))
    }

    /// Of our own build, the fingerprints speak for the headers, libraries and generators from outside. They cannot show
    /// what another toolchain makes of optimised code.
    pub(super) fn unseen(&self) -> Unseen {
        let unseen = match &self.built {
            Some(built) => {
                Unseen { sources: built.sibling_sources(), files: built.toolchain.clone(), ..Unseen::default() }
            }
            None if has_c_sources(&self.dir.source) => unseen_by_hand(&self.dir),
            None => return Unseen::default(),
        };
        Unseen { variables: steering_variables().map(String::from).collect(), ..unseen }
    }

    /// `single_cases` are the tests that run one case of a framework.
    pub(super) fn record(
        &self,
        single_cases: BTreeSet<String>,
        writer: &StoreWriter,
        earlier: Option<&Store>,
    ) -> Result<()> {
        let ours = self.built.as_ref().zip(self.workspace.as_ref());
        ours.map_or(Ok(()), |ours| record_build(ours, single_cases, writer, earlier))
    }
}
