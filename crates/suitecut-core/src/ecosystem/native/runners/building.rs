//! The build in which a session works: suitecut's own, or the user's.

use std::path::Path;

use crate::Result;
use crate::ecosystem::native::build::{BuildDir, Built, Variant, Workspace};
use crate::ecosystem::native::compiler::record_fingerprints;
use crate::paths::BuildCopy;
use crate::progress::Silent;
use crate::runner::{Opening, Purpose};
use crate::store::StoreWriter;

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

    pub(super) fn copy(&self) -> Option<Box<dyn BuildCopy>> {
        Some(Box::new(self.built.as_ref()?.layout.clone()))
    }

    pub(super) fn record(&self, writer: &StoreWriter) -> Result<()> {
        self.built.iter().try_for_each(|built| record_fingerprints(built, writer))
    }
}
