//! The steps from a change to its impact.

use std::collections::BTreeSet;

use super::compiled::{self, Compiled};
use super::context::Context;
use super::file_pair::FilePair;
use super::files::{Rest, split_renames};
use super::impact::Impact;
use super::input::{Change, Numbering, Trust};
use super::python::{self, PythonStep};
use super::reason::{Origin, Reason, Step};
use super::rules::Rules;
use super::sources::Sources;
use super::tracing::Tracing;
use super::{loaded, manifests};
use crate::Result;
use crate::config::SelectConfig;
use crate::source::diff::FileChange;
use crate::syntax::Linking;

pub(crate) fn impact_of(change: &Change, sources: &Sources, config: &SelectConfig, trust: &Trust) -> Result<Impact> {
    let rules = Rules::new(config, sources.store)?;
    let mut context = Context::new(sources, &rules, trust);
    trace(change, &mut context)?;
    let mut impact = context.impact;
    for why in &change.other_set_up {
        impact.select_everything(why.clone());
    }
    for pattern in &config.always {
        let tests = rules.tests(pattern);
        if tests.is_empty() {
            impact.warnings.push(format!("`{pattern}` in [select] always names no measured test."));
        }
        impact.select_tests(tests, Reason::new(Origin::Standing, Step::Always));
    }
    let failed = change.last_failed.iter().filter_map(|name| sources.store.find(name));
    impact.select_tests(failed, Reason::new(Origin::Standing, Step::FailedLast));
    Ok(impact)
}

/// One version of the project, as far as it differs from the store.
struct Version<'v> {
    files: &'v [FileChange],
    numbering: &'v dyn Fn(&str) -> Numbering,
    /// It is the working tree, which tools can build and import.
    is_on_disk: bool,
    compiled: Option<&'v Compiled>,
    /// The working tree already holds what changed, as it does for `--since`.
    is_applied: bool,
}

fn trace(change: &Change, context: &mut Context) -> Result<()> {
    let compiled = change.compiled.as_ref();
    let tree =
        Version { compiled, files: &change.files, numbering: &|_| Numbering::New, is_on_disk: true, is_applied: true };
    trace_version(change, &tree, context)?;
    change.other_modes.iter().for_each(|path| context.mode_changed(path));
    let on_disk: BTreeSet<&str> = change.files.iter().map(FileChange::path).collect();
    for named in &change.named_versions {
        // The store's line numbers are those of the working tree only in files that have not changed since.
        let numbering = &|path: &str| match named.numbering {
            Numbering::Old if on_disk.contains(path) => Numbering::Neither,
            numbering => numbering,
        };
        let is_applied = named.numbering == Numbering::Old;
        let compiled = named.compiled.as_ref();
        let version = Version { files: &named.files, numbering, is_on_disk: false, compiled, is_applied };
        trace_version(change, &version, context)?;
    }
    Ok(())
}

fn trace_version(change: &Change, version: &Version, context: &mut Context) -> Result<()> {
    let files = split_renames(version.files);
    context.entries_changed(&files)?;
    let mut modules = Vec::new();
    let mut programs = Vec::new();
    let mut c_files = Vec::new();
    let mut other_metadata = change.other_metadata.clone().filter(|_| version.is_on_disk);
    for file in files.iter() {
        let numbering = (version.numbering)(file.path());
        match context.file_changed(file, numbering, version.is_on_disk || version.compiled.is_some())? {
            Rest::Source(Linking::Imports) => modules.extend(FilePair::new(file, numbering)),
            Rest::Source(Linking::Program) => programs.extend(FilePair::new(file, numbering)),
            Rest::Source(Linking::Includes) => c_files.push((file, numbering)),
            Rest::Source(Linking::Loads) => {
                FilePair::new(file, numbering).iter().try_for_each(|pair| loaded::file_changed(context, pair))?
            }
            Rest::Nothing if context.is_manifest(file.path()) && manifests::identity_differs(file) => {
                other_metadata = Some(Reason::in_file(file.path(), PythonStep::IdentityChanged(file.path().into())));
            }
            Rest::Nothing => {}
        }
    }
    compiled::trace(context, version.compiled, &c_files)?;
    if !programs.is_empty() {
        context.count_new_words(&programs);
        Tracing::new(context).trace(&programs)?;
    }
    if !modules.is_empty() || other_metadata.is_some() {
        context.count_new_words(&modules);
        let can_list = version.is_applied && context.trust.lists_by_file();
        let mut tracer = python::Tracer::new(context, &modules, can_list);
        modules.iter().try_for_each(|pair| tracer.file_changed(pair, &change.compilations))?;
        other_metadata.iter().try_for_each(|why| tracer.metadata_changed(why))?;
        tracer.finish()?;
    }
    Ok(())
}
