//! Takes the fingerprints of a build, and compares those of other versions with the measured ones.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use super::build::{Built, Variant, Workspace};
use super::fingerprint::{Fingerprints, fingerprints, symbols_of};
use super::select::{Compiled, used_files};
use crate::Result;
use crate::ecosystem::interface::Inquiry;
use crate::paths::WORK_FOLDER;
use crate::select::{Numbering, Version};
use crate::site::Replacements;
use crate::source::tree::Content;
use crate::store::{Store, StoreWriter};
use crate::surroundings::Job;

/// Adds the fingerprints of the build that the writer's tests ran on.
pub(crate) fn record_fingerprints(built: &Built, writer: &StoreWriter, earlier: Option<&Store>) -> Result<()> {
    let earlier: Fingerprints = earlier.map(Store::fact).transpose()?.flatten().unwrap_or_default();
    let catalogue = writer.catalogue();
    let paths = catalogue.paths();
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    let programs: HashSet<&str> = built.record.links.iter().map(|link| link.output.as_str()).collect();
    let used = used_files(|kind| Ok(catalogue.points(kind)), &paths, &programs)?;
    writer.set_fact(&fingerprints(built, &used, &earlier)?)
}

/// Builds versions of a project as the measured one was built.
pub(super) struct Compiler {
    workspace: Workspace,
    calls: bool,
    measured: Rc<Fingerprints>,
}

impl Compiler {
    /// `None` unless the store was measured on a build of ours, and the config still has one.
    pub(super) fn of(inquiry: &Inquiry) -> Result<Option<Self>> {
        let (Some(workspace), Some(settings)) = (Workspace::of(inquiry.suite)?, inquiry.settings) else {
            return Ok(None);
        };
        Ok(inquiry.sources.store.fact()?.map(|measured: Fingerprints| Self {
            // The paths in the mirror must be those that were measured.
            workspace: if measured.variables.is_some() { workspace } else { workspace.without_siblings() },
            calls: settings.calls,
            measured: Rc::new(measured),
        }))
    }

    pub(super) fn build(&self, overlay: Replacements, inquiry: &Inquiry) -> Result<Built> {
        self.workspace.update(&Variant { overlay, calls: self.calls, plain: false }, inquiry.progress)
    }

    /// For a version that is not on disk. It stays as it is if its text is not known, or if it is an old one that does not
    /// build.
    pub(super) fn compare_named(&self, version: &mut Version, inquiry: &Inquiry) -> Result<()> {
        let mut texts = BTreeMap::new();
        for (path, content) in version.overlay.clone().unwrap_or_default() {
            match content {
                Content::Bytes(bytes) => texts.insert(path, Some(bytes)),
                Content::Absent => texts.insert(path, None),
                Content::Unknown => return Ok(()),
            };
        }
        let compared = self.build(texts, inquiry).and_then(|built| self.compare(&built, version, inquiry));
        // Tests may run in this build next.
        self.build(BTreeMap::new(), inquiry)?;
        compared.or_else(|error| {
            if version.numbering == Numbering::Old { error.unless_interrupted().map(drop) } else { Err(error) }
        })
    }

    /// `built` is the latest build, and of this version.
    ///
    /// What the build made is taken out of the version's files, since the fingerprints speak for it, but for measured
    /// sources.
    pub(super) fn compare(
        &self,
        built: &Built,
        version: &mut Version,
        Inquiry { sources, progress, .. }: &Inquiry,
    ) -> Result<()> {
        progress.start("Comparing what was compiled", None);
        let store = sources.store;
        version.files.retain(|file| {
            !Path::new(file.path()).starts_with(WORK_FOLDER)
                || file.old.as_ref().is_some_and(|old| sources.is_measured(old.file))
        });
        let paths: Vec<&str> = store.files().iter().map(|file| file.path.as_str()).collect();
        let programs: HashSet<&str> = self.measured.programs.iter().map(|program| program.path.as_str()).collect();
        let used = used_files(|kind| Ok(store.points(kind)?.to_vec()), &paths, &programs)?;
        let new = fingerprints(built, &used, &self.measured)?;
        let job = Job::new(&built.layout.root, &built.layout.repository);
        let variables =
            self.measured.variables.iter().flat_map(|it| it.changed(&built.record.variables, &job)).collect();
        let (mut compiled, trial) = Compiled::new(Rc::clone(&self.measured), new, sources, &version.files, variables)?;
        for object in trial.objects {
            progress.check()?;
            if let Some(bytes) = built.compile_with(&built.record.compiles[object], &trial.texts)? {
                compiled.note_trial(object, symbols_of(&bytes, built));
            }
        }
        version.evidence.push(Rc::new(compiled));
        version.is_built = true;
        Ok(())
    }
}
