//! The user's own build, in which `run` tests, and from which ours takes its options.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use path_clean::PathClean;

use super::dir::BuildDir;
use super::layout::Layout;
use super::systems::Setup;
use super::workspace::Workspace;
use crate::{Error, InFile, Result};

/// The build folder in a clone of a project that has none.
const PLAIN_BUILD: &str = "plain-build";

impl Workspace {
    /// Brings the user's own build up to date. `None` if there is none, and the project does not say how to set it up.
    pub(crate) fn update_users_build(&self) -> Result<Option<BuildDir>> {
        if let (None, Some(folder)) = (self.users_build(), self.named_build()) {
            self.system.configure_as_told(&self.users_dir(&folder), &self.runner)?;
        }
        self.existing_users_build().map(|dir| self.build(&dir).map(|()| dir)).transpose()
    }

    pub(crate) fn existing_users_build(&self) -> Option<BuildDir> {
        Some(self.users_dir(&self.users_build()?))
    }

    /// In a clone of the project, sets up a build like the user's in the original, or else with the defaults.
    pub(crate) fn configure_like(&self, original: &Self) -> Result<()> {
        let users_build = original.users_build();
        let (root, top) = (&self.layout.root, self.top_in(&self.layout.root));
        let in_clone = |folder: &PathBuf| Some(root.join(pathdiff::diff_paths(folder, &original.layout.root)?).clean());
        let mut layout = original.layout.clone();
        layout.mirror.clone_from(&self.layout.repository);
        layout.out = self.named_build().or(users_build.as_ref().and_then(in_clone)).unwrap_or(root.join(PLAIN_BUILD));
        let setup = Setup {
            layout: &layout,
            users_top: self.top_in(&original.layout.root),
            top,
            users_build: users_build.as_deref(),
            runner: &self.runner,
            shims: None,
        };
        let dir = self.users_dir(&self.system.folder(&setup));
        if !dir.folder.starts_with(self.layout.repository.parent().unwrap_or(root)) {
            return Err(Error::new("your build lies so far from the project that a clone cannot have one of its own")
                .in_file(&dir.folder)
                .cure("In `folder` under [runner], name a build inside the project, by a relative path."));
        }
        fs::create_dir_all(&dir.folder).in_file(&dir.folder)?;
        self.system.configure(&dir, &[self.system.options(&setup)?, self.config.options.clone()].concat())?;
        // Only its products show that a hand-written Makefile has a build.
        if self.users_build().is_none() { self.build(&dir) } else { Ok(()) }
    }

    /// The options that a build in this mirror would get, without our stand-ins for the compilers.
    pub(super) fn plain_options(&self, layout: &Layout) -> Result<Vec<String>> {
        let users_build = self.users_build();
        let setup = Setup {
            layout,
            users_top: self.top_in(&layout.root),
            top: self.top_in(&layout.source),
            users_build: users_build.as_deref(),
            runner: &self.runner,
            shims: None,
        };
        Ok([self.system.options(&setup)?, self.config.options.clone()].concat())
    }

    /// The ccache that the user's own build goes through.
    pub(super) fn compiler_cache(&self, layout: &Layout) -> Result<Option<PathBuf>> {
        let Ok(cache) = which::which("ccache") else { return Ok(None) };
        let variables = ["CC", "CXX", "CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER"].map(std::env::var);
        let mut settings = self.plain_options(layout)?.into_iter().chain(variables.into_iter().flatten());
        let is_named = settings.any(|setting| setting.split([' ', '=', '/']).contains("ccache"));
        Ok((is_named && std::env::var_os("CCACHE_DISABLE").is_none()).then_some(cache))
    }

    fn named_build(&self) -> Option<PathBuf> {
        self.system.named_build(&self.layout.root, &self.top_in(&self.layout.root), &self.runner)
    }

    pub(super) fn users_build(&self) -> Option<PathBuf> {
        self.system.find_build(&self.layout.root, &self.top_in(&self.layout.root), self.named_build().as_deref())
    }

    fn users_dir(&self, folder: &Path) -> BuildDir {
        let variables = self.system.variables(&self.config.options);
        BuildDir { variables, ..self.dir(&self.layout.repository, &self.layout.root, folder) }
    }
}
