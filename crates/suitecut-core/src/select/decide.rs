//! The steps from a change to its impact.

use super::surroundings;
use std::collections::BTreeSet;

use super::change::{Change, Numbering, Trust, Version};
use super::config::ConfigRules;
use super::context::Context;
use super::files::{Files, split_renames};
use super::impact::Impact;
use super::reason::{Origin, Reason, Step};
use super::rules::{Edited, SelectionRules};
use super::sources::Sources;
use crate::Result;
use crate::config::SelectConfig;
use crate::source::diff::FileChange;
use crate::syntax::Language;

pub(crate) fn impact_of(
    change: &Change,
    sources: &Sources,
    config: &SelectConfig,
    trust: &Trust,
    all_rules: &[&'static dyn SelectionRules],
) -> Result<Impact> {
    let rules = ConfigRules::new(config, sources.store)?;
    let mut context = Context::new(sources, &rules, trust);
    for why in &change.other_set_up {
        context.impact.select_everything(why.clone());
    }
    trace(change, &mut Files { context: &mut context, all_rules })?;
    surroundings::trace(change, &mut context)?;
    let mut impact = context.impact;
    impact.is_same_build = is_same_build(change, sources, trust);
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

/// For a runner that compiles its language and tells what else its build reads. A change to that selects every test.
fn is_same_build(change: &Change, sources: &Sources, trust: &Trust) -> bool {
    let is_compiled = |language: &Language| !language.is_script;
    let is_code = |path: &str| sources.languages.of(path).is_some_and(is_compiled) || sources.is_path_measured(path);
    let files = change.named.iter().chain([&change.working_tree]).flat_map(|version| &version.files);
    sources.languages.0.iter().any(|&language| is_compiled(language) && trust.measures(language))
        && !files.flat_map(|file| [file.old_path(), file.path()]).any(is_code)
        && change.working_tree.explained.is_empty()
        && change.variables.is_empty()
        && change.outside.is_empty()
}

fn trace(change: &Change, files: &mut Files) -> Result<()> {
    trace_version(&change.working_tree, &BTreeSet::new(), files)?;
    change.other_modes.iter().for_each(|path| files.mode_changed(path));
    let edited_since: BTreeSet<&str> = change.working_tree.files.iter().map(FileChange::path).collect();
    change.named.iter().try_for_each(|version| trace_version(version, &edited_since, files))
}

fn trace_version(version: &Version, edited_since: &BTreeSet<&str>, files: &mut Files) -> Result<()> {
    if version.overlay.is_none() || !version.files.is_empty() {
        files.context.impact.vouched.push(Default::default());
    }
    let changes = split_renames(&version.files, files.context.sources.languages);
    files.entries_changed(&changes)?;
    let mut sources = Vec::new();
    for change in changes.iter() {
        // The store's line numbers are those of the working tree only in files that have not changed since.
        let numbering = match version.numbering {
            Numbering::Old if edited_since.contains(change.path()) => Numbering::Neither,
            numbering => numbering,
        };
        if files.file_changed(change, numbering, version)? {
            sources.push((change, numbering));
        }
    }
    for rules in files.all_rules {
        let own: Vec<Edited> = sources.iter().copied().filter(|(change, _)| rules.owns(change.path())).collect();
        rules.trace(files.context, version, &own)?;
    }
    Ok(())
}
