//! What the runner's tools read when the tests were measured, and what its interpreter says now.

use std::collections::{BTreeMap, BTreeSet};

use crate::progress::Progress;
use crate::runner::TestSuite;
use crate::select::Step;
use crate::select::{Change, Origin, Reason};
use crate::store::StoreWriter;
use crate::store::facts::Inputs;
use crate::store::snapshot::Snapshot;
use crate::syntax::{Language, language_of};
use crate::{Error, ErrorKind, Result};

/// Adds to the snapshot what the suite's build read.
pub(crate) fn record_inputs(suite: &TestSuite, writer: &StoreWriter, progress: &dyn Progress) -> Result<()> {
    let mut snapshot: Snapshot = writer.fact()?.unwrap_or_default();
    snapshot.inputs = suite.inputs().or_else(|error| {
        let error = unless_interrupted(error)?;
        progress.warn(&format!("it is not known which files the build reads, so any may select every test: {error}"));
        Ok::<_, Error>(None)
    })?;
    writer.set_fact(&snapshot)
}

pub(super) fn unless_interrupted(error: Error) -> Result<Error> {
    if error.kind() == ErrorKind::Interrupted { Err(error) } else { Ok(error) }
}

/// Has the changed sources compiled, and compares the installed packages with the measured ones.
pub(super) fn ask(suite: &TestSuite, measured: &Inputs, change: &mut Change) -> Result<()> {
    let mut sources = BTreeMap::new();
    for file in change.files.iter().chain(change.named_versions.iter().flat_map(|version| &version.files)) {
        if let (Some(old), Some(new)) = (&file.old, &file.new)
            && language_of(file.path()).map(Language::name) == Some(&measured.language)
        {
            sources.extend([old, new].into_iter().filter_map(|side| Some((side.digest, side.bytes.as_deref()?))));
        }
    }
    let description = match suite.describe(&sources.values().copied().collect::<Vec<_>>()) {
        Ok(Some(description)) => description,
        failed => {
            let cause = failed.err().map(unless_interrupted).transpose()?;
            let cause = cause.as_ref().map_or("it is not known which interpreter runs the tests", Error::cause);
            change.other_set_up.push(Reason::new(Origin::SetUp, Step::UnknownPackages(cause.into())));
            return Ok(());
        }
    };
    change.compilations = sources.into_keys().zip(description.compilations).collect();
    change.other_set_up.extend(difference(&measured.installed, &description.installed));
    change.other_metadata = difference(&measured.editable, &description.editable);
    Ok(())
}

fn difference(measured: &BTreeSet<String>, now: &BTreeSet<String>) -> Option<Reason> {
    let added = now.difference(measured).next().cloned().map(Step::Installed);
    Some(Reason::new(Origin::SetUp, added.or_else(|| measured.difference(now).next().cloned().map(Step::Uninstalled))?))
}
