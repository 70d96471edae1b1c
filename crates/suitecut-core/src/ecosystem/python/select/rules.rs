//! How `select` hands changes to Python's rules.

use std::collections::BTreeSet;

use super::manifests;
use super::steps::PythonStep;
use super::tracer::Tracer;
use crate::Result;
use crate::ecosystem::python::compilation::Compilations;
use crate::ecosystem::python::syntax::PYTHON;
use crate::select::{Build, Context, Edited, Reason, SelectionRules, Sources, Trust, Version};
use crate::source::diff::FileChange;
use crate::source::kinds::file_name;
use crate::syntax::Language;

pub(crate) struct PythonEcosystem;

/// Evidence that the project's own installed name or version is not the measured one.
pub(crate) struct OtherMetadata(pub(crate) Reason);

/// The names of the modules that come with Python.
pub(crate) struct StandardModules(pub(crate) BTreeSet<String>);

impl SelectionRules for PythonEcosystem {
    fn languages(&self) -> &'static [&'static Language] {
        &[&PYTHON]
    }

    fn trace(&self, context: &mut Context, version: &Version, edited: &[Edited]) -> Result<()> {
        let is_read = |path| context.trust.measures(&PYTHON) && self.is_manifest(context.sources, path);
        let renamed = version.files.iter().rfind(|it| is_read(it.path()) && manifests::identity_differs(it));
        let other_metadata = renamed
            .map(|it| Reason::in_file(it.path(), PythonStep::IdentityChanged(it.path().into())))
            .or_else(|| Some(version.evidence::<OtherMetadata>()?.0.clone()));
        let modules = context.parse(edited);
        if modules.is_empty() && other_metadata.is_none() {
            return Ok(());
        }
        context.count_new_words(&modules);
        let can_list = version.is_applied() && context.trust.measures(&PYTHON);
        let mut tracer = Tracer::new(context, &modules, can_list);
        tracer.standard = version.evidence::<StandardModules>().map(|it| it.0.clone());
        modules
            .iter()
            .try_for_each(|pair| tracer.file_changed(pair, version.evidence().unwrap_or(&Compilations::new())))?;
        other_metadata.iter().try_for_each(|why| tracer.metadata_changed(why))?;
        tracer.finish()
    }

    /// No compiler takes in a module, so under another runner a test must open it to run it.
    fn may_run_unopened(&self, trust: &Trust) -> bool {
        matches!(trust.build, Build::Unknown) || trust.measures(&PYTHON)
    }

    /// A manifest counts only if measured code lies under its folder, which leaves out those of example projects.
    fn is_manifest(&self, sources: &Sources, path: &str) -> bool {
        (PYTHON.is_manifest)(path) && sources.is_any_measured_under(&path[..path.len() - file_name(path).len()])
    }

    fn manifest_affects_all(&self, _: &mut Context, change: &FileChange, _: bool) -> Result<bool> {
        Ok(manifests::differs(change))
    }
}
