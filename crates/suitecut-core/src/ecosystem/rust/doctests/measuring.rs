//! Measures the doctests, as one test.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use path_clean::PathClean;

use super::linked::{Linked, ROLE};
use crate::coverage::{CoverageSource, Recording};
use crate::hook::Access;
use crate::locking::lock;
use crate::model::{Doubt, Flaw, Outcome};
use crate::site::{Invocation, walk};
use crate::{Error, InFile, Result};

const NOTES: &str = "doctests";

/// What a session has learnt of the doctests.
#[derive(Default)]
pub(in crate::ecosystem::rust) struct Notes {
    /// As rustdoc lists them.
    pub(in crate::ecosystem::rust) names: Vec<String>,
    /// `None` until they are measured.
    pub(super) programs: Mutex<Option<Vec<Linked>>>,
}

/// They leave no coverage. But what rustdoc and they read is watched, and what they are linked with is noted.
pub(in crate::ecosystem::rust) struct Doctests<'a> {
    /// The folder of the measured build.
    pub(in crate::ecosystem::rust) target: &'a Path,
    pub(in crate::ecosystem::rust) library_sources: &'a BTreeSet<PathBuf>,
    /// The value of `--target`.
    pub(in crate::ecosystem::rust) platform: Option<String>,
    pub(in crate::ecosystem::rust) notes: &'a Notes,
}

impl Doctests<'_> {
    /// The project's own, and ours.
    fn rustdoc_flags(&self, folder: &Path) -> Option<String> {
        let config = cargo_config2::Config::load_with_cwd(folder).ok()?;
        let platform = self.platform.as_deref().or_else(|| config.host_triple().ok())?;
        let mut flags = config.rustdocflags(platform).ok()?.unwrap_or_default();
        flags.push("-Cinstrument-coverage");
        flags.encode().ok()
    }
}

impl CoverageSource for Doctests<'_> {
    /// Before 1.89, cargo gives doctests no runner. There are then no notes, and all of them run.
    fn attach(&self, mut cargo: Invocation, folder: &Path) -> Result<Invocation> {
        let Some(flags) = self.rustdoc_flags(&cargo.folder) else { return Ok(cargo) };
        let notes = folder.join(NOTES);
        std::fs::create_dir_all(&notes).in_file(&notes)?;
        let runner = toml::Value::try_from((std::env::current_exe()?, ROLE, notes)).map_err(Error::wrap)?;
        cargo.args.insert(1, format!(r#"--config=target."cfg(all())".runner={runner}"#).into());
        Ok(cargo.env("CARGO_ENCODED_RUSTDOCFLAGS", flags))
    }

    fn read(&mut self, folder: &Path, _: Outcome, _: &mut Recording<'_>) -> Result<Vec<Doubt>> {
        let notes = walk(&folder.join(NOTES), 1).filter_map(|path| std::fs::read(path).ok());
        *lock(&self.notes.programs) = Some(notes.filter_map(|it| serde_json::from_slice(&it).ok()).collect());
        Ok(vec![Flaw::Doctest.on_all()])
    }

    fn is_of_a_build(&self, Access { path, program, .. }: &Access) -> bool {
        // The manifests count by their effect, and the libraries by their edits.
        let is_manifest = path.ends_with("Cargo.toml") || path.ends_with("Cargo.lock");
        let is_compiler = program.ends_with("rustdoc") || program.ends_with("rustc");
        let is_library = || path.extension() == Some("rs".as_ref()) && self.library_sources.contains(&path.clean());
        let in_temporary = path.strip_prefix(std::env::temp_dir()).unwrap_or(Path::new(""));
        is_manifest
            || (is_compiler && is_library())
            || path.starts_with(self.target)
            || in_temporary.as_os_str().as_encoded_bytes().starts_with(b"rustdoctest")
    }
}
