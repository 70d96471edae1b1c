//! Takes the fingerprints of a build, and compares those of other versions with the measured ones.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use crate::build::fingerprint::{Fingerprints, fingerprints, symbols_of};
use crate::build::{Built, Variant, Workspace};
use crate::config::{Project, WORK_FOLDER};
use crate::progress::Progress;
use crate::select::{Compiled, Numbering, Sources, used_files};
use crate::source::diff::FileChange;
use crate::source::tree::{Content, Overlay};
use crate::store::facts::Settings;
use crate::store::{Store, StoreWriter};
use crate::{ErrorKind, Result};

/// Adds the fingerprints of the build that the writer's tests ran on.
pub(crate) fn record_fingerprints(built: &Built, writer: &StoreWriter) -> Result<()> {
    let catalogue = writer.catalogue();
    let paths = catalogue.paths();
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    let programs: HashSet<&str> = built.record.links.iter().map(|link| link.output.as_str()).collect();
    let used = used_files(|kind| Ok(catalogue.points(kind)), &paths, &programs)?;
    writer.set_fact(&fingerprints(built, &used, &Fingerprints::default())?)
}

/// Builds versions of a project as the measured one was built.
pub(super) struct Compiler {
    workspace: Workspace,
    calls: bool,
    measured: Rc<Fingerprints>,
}

impl Compiler {
    /// `None` unless the store was measured on a build of ours, and the config still has one.
    pub(super) fn of(project: &Project, store: &Store, settings: Option<&Settings>) -> Result<Option<Self>> {
        let (Some(workspace), Some(settings)) = (Workspace::of(project)?, settings) else { return Ok(None) };
        Ok(store.fact()?.map(|measured| Self { workspace, calls: settings.calls, measured: Rc::new(measured) }))
    }

    /// The working tree, with other content in some files. `None` stands for an absent one.
    pub(super) fn build(&self, overlay: BTreeMap<String, Option<Vec<u8>>>, progress: &dyn Progress) -> Result<Built> {
        self.workspace.update(&Variant { overlay, calls: self.calls, ..Variant::default() }, progress)
    }

    /// For a version that is not on disk. `None` if its text is not known, or if it is an old one that does not build.
    pub(super) fn compare_named(
        &self,
        overlay: Overlay,
        numbering: Numbering,
        sources: &Sources,
        files: &mut Vec<FileChange>,
        progress: &dyn Progress,
    ) -> Result<Option<Compiled>> {
        let mut texts = BTreeMap::new();
        for (path, content) in overlay {
            match content {
                Content::Bytes(bytes) => texts.insert(path, Some(bytes)),
                Content::Absent => texts.insert(path, None),
                Content::Unknown => return Ok(None),
            };
        }
        let compared = self.build(texts, progress).and_then(|built| self.compare(&built, sources, files, progress));
        // Tests may run in this build next.
        self.build(BTreeMap::new(), progress)?;
        match compared {
            Ok(compiled) => Ok(Some(compiled)),
            Err(error) if numbering == Numbering::Old && error.kind() != ErrorKind::Interrupted => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// `built` is the latest build, and `files` are those in which its sources differ from the store's.
    ///
    /// What the build made is taken out of `files`, since the fingerprints speak for it, but for measured sources.
    pub(super) fn compare(
        &self,
        built: &Built,
        sources: &Sources,
        files: &mut Vec<FileChange>,
        progress: &dyn Progress,
    ) -> Result<Compiled> {
        progress.start("Comparing what was compiled", None);
        let store = sources.store;
        files.retain(|file| {
            !Path::new(file.path()).starts_with(WORK_FOLDER)
                || file.old.as_ref().is_some_and(|old| sources.is_measured(old.file))
        });
        let paths: Vec<&str> = store.files().iter().map(|file| file.path.as_str()).collect();
        let programs: HashSet<&str> = self.measured.programs.iter().map(|program| program.path.as_str()).collect();
        let used = used_files(|kind| Ok(store.points(kind)?.to_vec()), &paths, &programs)?;
        let new = fingerprints(built, &used, &self.measured)?;
        let (mut compiled, trial) = Compiled::new(Rc::clone(&self.measured), new, sources, files)?;
        for object in trial.objects {
            progress.check()?;
            if let Some(bytes) = built.compile_with(&built.record.compiles[object], &trial.texts)? {
                compiled.note_trial(object, symbols_of(&bytes, built));
            }
        }
        Ok(compiled)
    }
}
