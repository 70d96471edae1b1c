//! Selection for Rust. The compiler infers types from all of a function, so no less than a function counts as changed.

use std::collections::BTreeSet;

use toml::Value;

use super::cargo::{self, Compiled, DOCTESTS};
use super::doctests::Reach;
use super::syntax::RUST;
use crate::Result;
use crate::ecosystem::Aim;
use crate::ecosystem::interface::{Inquiry, compare_programs, shown_by_programs};
use crate::model::{Flaw, Kind};
use crate::select::{
    Builds, Change, Context, Edited, Edits, FilePair, Grain, Reason, Sources, Step, Stop, Version, differs_as_toml,
    manifest_texts,
};
use crate::source::diff::FileChange;
use crate::source::kinds::file_name;
use crate::syntax::edits::Edit;
use crate::syntax::{Role, contains_any, is_listed};

/// Cargo passes the keys of `[package]` to rustc and to tests in variables that begin so.
const PACKAGE_VARIABLES: &str = "CARGO_PKG_";
/// The keys that act in no other way.
const DESCRIPTIVE_KEYS: &str = "authors categories description documentation exclude homepage include keywords license \
    license-file metadata publish readme repository rust-version version";

struct Evidence {
    builds: Builds,
    library_sources: BTreeSet<String>,
    aim: Aim,
}

fn is_package_file(path: &str) -> bool {
    ["Cargo.toml", "Cargo.lock"].contains(&file_name(path))
}

pub(super) fn examine(inquiry: &Inquiry, change: &mut Change) -> Result<()> {
    let shown = shown_by_programs(inquiry, change, is_package_file)?;
    if shown.is_empty() && !change.working_tree.files.iter().any(|it| RUST.owns(it.path())) {
        return Ok(());
    }
    compare_programs(inquiry, change, shown, |old| {
        Ok(cargo::programs(inquiry.suite, &old)?.map(|Compiled { programs: new, library_sources }| {
            let naming: fn(&str) -> (&str, &str) = |test| test.split_once(' ').unwrap_or((test, ""));
            Evidence { builds: Builds { old, new, naming, witness: Kind::Function }, library_sources, aim: inquiry.aim }
        }))
    })
}

pub(super) fn trace(context: &mut Context, version: &Version, edited: &[Edited]) -> Result<()> {
    let edits = Edits::parse(context.sources, edited);
    match version.evidence::<Evidence>() {
        Some(evidence) => evidence.select(context, version, &edits)?,
        None => {
            edits.select_confined(context, Grain::Function)?;
            edits.select_unconfined(context);
        }
    }
    edits.note(context)
}

impl Evidence {
    fn select(&self, context: &mut Context, version: &Version, edits: &Edits) -> Result<()> {
        let store = context.sources.store;
        let mut stop = Stop::AtCoverage;
        if self.builds.old.may_have_merged {
            // A function that was merged into another has no code of its own, and shows a change only by its text.
            edits.select_confined(context, Grain::Function)?;
            let is_whole_function = |(pair, edit): &(&FilePair, Edit)| {
                let mut units = edit.versions(&pair.old, &pair.new).map(|(outline, unit)| &outline[unit].traits);
                !matches!(edit, Edit::Changed { .. }) && units.all(|it| it.role == Role::Function && !it.precomputed)
            };
            if !version.explained.is_empty() || !edits.unconfined(context.sources).iter().all(is_whole_function) {
                stop = Stop::Never;
            }
        }
        let unreached = self.builds.select(context, version, stop)?;
        let is_known = |flaw: &Flaw| matches!(flaw, Flaw::CountersWrong | Flaw::CountersUnwritten);
        context
            .impact
            .vouch_for(unreached.iter().filter(|&it| store.test(it).doubts.iter().all(|it| is_known(&it.reason))));
        self.select_doctests(context, version, edits)?;
        for manifest in version.files.iter().filter(|it| file_name(it.path()) == "Cargo.toml") {
            let variables = (0..).zip(store.points(Kind::Variable)?);
            let read = variables.filter(|(_, it)| it.file.is_none() && it.name.contains(PACKAGE_VARIABLES));
            let why = Reason::of(manifest).and(Step::Used);
            context.impact.select_paths(Kind::Variable, read.map(|it| it.0), why);
            context.impact.relist |= !only_describes(manifest);
        }
        Ok(())
    }

    /// They can reach all of a library, also the generic code that no program has compiled. So they stay selected unless this
    /// vouches for them.
    fn select_doctests(&self, context: &mut Context, version: &Version, edits: &Edits) -> Result<()> {
        let sources = context.sources;
        let Some(doctests) = sources.store.find(DOCTESTS) else { return Ok(()) };
        if self.library_sources.is_empty() || !self.keeps_its_packages(sources, version)? {
            return Ok(());
        }
        let is_of_a_library =
            |file: &&FileChange| [file.path(), file.old_path()].iter().any(|it| self.library_sources.contains(*it));
        let edited = Vec::from_iter(version.files.iter().filter(is_of_a_library));
        if let Some(first) = edited.first() {
            let Some(filters) = self.reaching_doctests(sources, &edited, edits)? else { return Ok(()) };
            if !filters.is_empty() {
                context.impact.select_part(doctests, filters, Reason::of(first).and(Step::SomeCanReach));
            }
        }
        context.impact.vouch_for([doctests]);
        Ok(())
    }

    /// rustdoc's filters for those that the edits can affect. To measure them again, it takes them all.
    fn reaching_doctests(
        &self,
        sources: &Sources,
        edited: &[&FileChange],
        edits: &Edits,
    ) -> Result<Option<BTreeSet<String>>> {
        if self.aim == Aim::Measure {
            return Ok(None);
        }
        match sources.store.fact::<Reach>()? {
            Some(reach) if reach.is_of(sources, &self.builds.old)? => {
                Ok(reach.filters(&Vec::from_iter(edited.iter().map(|it| it.path())), edits, sources))
            }
            _ => Ok(None),
        }
    }

    /// Whether the manifests and the lock file still mean the same to the libraries.
    fn keeps_its_packages(&self, sources: &Sources, version: &Version) -> Result<bool> {
        let Builds { old, new, .. } = &self.builds;
        let has_same_crates = old
            .programs
            .first()
            .zip(new.programs.first())
            .is_some_and(|(was, now)| was.setting.is_subset(&now.setting));
        let mut manifests = version.files.iter().filter(|it| file_name(it.path()) == "Cargo.toml");
        if !has_same_crates || !manifests.all(only_describes) {
            return Ok(false);
        }
        if version.explained.iter().any(|it| is_package_file(it)) {
            for path in self.library_sources.iter().filter(|it| RUST.owns(it)) {
                let text = sources.id(path).map(|file| sources.store.source(file)).transpose()?.flatten();
                if text.is_none_or(|text| contains_any(&text, &[PACKAGE_VARIABLES])) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

fn only_describes(manifest: &FileChange) -> bool {
    let [old, new] = manifest_texts(manifest);
    !differs_as_toml(&old, &new, |mut table| {
        table.remove("badges");
        let retain = |package: Option<&mut Value>| {
            package
                .and_then(Value::as_table_mut)
                .into_iter()
                .for_each(|it| it.retain(|key, _| !is_listed(DESCRIPTIVE_KEYS, key)));
        };
        retain(table.get_mut("package"));
        if let Some(workspace) = table.get_mut("workspace").and_then(Value::as_table_mut) {
            retain(workspace.get_mut("package"));
            workspace.retain(|key, value| key != "metadata" && value.as_table().is_none_or(|it| !it.is_empty()));
        }
        table
    })
}
