//! The steps from a change to its impact.

use std::collections::BTreeSet;

use super::impact::Impact;
use super::input::{Change, Numbering, Trust};
use super::rules::Rules;
use super::sources::Sources;
use super::tracing::Tracing;
use crate::Result;
use crate::config::SelectConfig;
use crate::source::diff::FileChange;

pub(crate) fn impact_of(change: &Change, sources: &Sources, config: &SelectConfig, trust: Trust) -> Result<Impact> {
    let rules = Rules::new(config, sources.store)?;
    let mut impact = trace(change, Tracing::new(sources, &rules, trust))?;
    for why in &change.other_set_up {
        impact.select_everything(why.clone());
    }
    for pattern in &config.always {
        let tests = rules.tests(pattern);
        if tests.is_empty() {
            impact.warnings.push(format!("`{pattern}` in [select] always names no measured test."));
        }
        impact.select_tests(tests, "the config always selects it".into());
    }
    let failed = change.last_failed.iter().filter_map(|name| sources.store.find(name));
    impact.select_tests(failed, "it failed when it last ran".into());
    Ok(impact)
}

fn trace(change: &Change, mut tracing: Tracing) -> Result<Impact> {
    tracing.files_changed(&change.files, |_| Numbering::New)?;
    change.other_modes.iter().try_for_each(|path| tracing.mode_changed(path))?;
    let on_disk: BTreeSet<&str> = change.files.iter().map(FileChange::path).collect();
    for version in &change.named_versions {
        // The store's line numbers are those of the working tree only in files that have not changed since.
        let numbering = |path: &str| match version.numbering {
            Numbering::Old if on_disk.contains(path) => Numbering::Neither,
            numbering => numbering,
        };
        tracing.files_changed(&version.files, numbering)?;
    }
    tracing.follow_names()?;
    Ok(tracing.impact)
}
