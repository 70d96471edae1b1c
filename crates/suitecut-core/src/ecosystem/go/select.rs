//! Selection for Go. The body of a function decides nothing about other code, so an edit there needs no build.

use std::collections::BTreeSet;

use super::runner;
use super::syntax::GO;
use crate::Result;
use crate::ecosystem::interface::{Inquiry, compare_programs, shown_by_programs};
use crate::model::Kind;
use crate::select::{Builds, Change, Context, Edited, Edits, Grain, Numbering, Stop, Version};
use crate::source::kinds::file_name;
use crate::syntax::edits::Edit;
use crate::syntax::{Outline, ROOT, Role, UnitId, is_listed};

/// A declaration can hide one of these from code that is not edited.
const PREDECLARED: &str = "any append bool byte cap clear close comparable complex complex64 complex128 copy delete error \
    false float32 float64 imag int int8 int16 int32 int64 iota len make max min new nil panic print println real recover \
    rune string true uint uint8 uint16 uint32 uint64 uintptr";

fn is_module_file(path: &str) -> bool {
    ["go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt"].contains(&file_name(path))
}

pub(super) fn examine(inquiry: &Inquiry, change: &mut Change) -> Result<()> {
    let files = &change.working_tree.files;
    let edited = Vec::from_iter(files.iter().filter(|it| GO.owns(it.path())).map(|it| (it, Numbering::New)));
    let is_in_place = edited.iter().all(|(it, _)| it.is_known() && it.old_path() == it.path());
    let is_confined = is_in_place && Edits::parse(inquiry.sources, &edited).unconfined(inquiry.sources).is_empty();
    let shown = shown_by_programs(inquiry, change, is_module_file)?;
    if is_confined && shown.is_empty() {
        return Ok(());
    }
    compare_programs(inquiry, change, shown, |old| {
        let new = runner::programs(&inquiry.suite.site, inquiry.suite.runner()?.words("args"), &old)?;
        Ok(new.map(|new| Builds {
            old,
            new,
            naming: |test| test.rsplit_once('.').unwrap_or_default(),
            witness: Kind::Line,
        }))
    })
}

pub(super) fn trace(context: &mut Context, version: &Version, edited: &[Edited]) -> Result<()> {
    let edits = Edits::parse(context.sources, edited);
    edits.select_confined(context, Grain::Statement)?;
    let is_settled = !version.explained.iter().any(|it| is_module_file(it)) && leaves_code_alone(&edits, context);
    let builds = version.evidence::<Builds>().filter(|_| context.trust.measures(&GO));
    // Only a build has shown that no other package used a name which is gone.
    context.impact.reaches_importers |=
        !is_settled || (builds.is_none() && !edits.unconfined(context.sources).is_empty());
    context.impact.reaches_importers |= may_wrap_printf(&edits);
    match builds {
        Some(builds) if is_settled => {
            builds.select(context, version, Stop::AtEdits)?;
        }
        Some(builds) => _ = builds.select(context, version, Stop::AtCoverage)?,
        None => edits.select_unconfined(context),
    }
    edits.check_generators(context);
    if context.trust.measures(&GO) {
        // A test that has written an empty profile has run nothing but its own code.
        let tests = (0..).zip(context.sources.store.tests());
        context
            .impact
            .vouch_for(tests.filter(|(_, it)| it.doubts.is_empty() && it.sets[Kind::Line].is_some()).map(|it| it.0));
    }
    edits.note(context)
}

/// `go test` vets the calls of a variadic function as those of `printf`, if its body hands the arguments on to that.
fn may_wrap_printf(edits: &Edits) -> bool {
    edits.all().any(|(pair, edit)| {
        let mut around = pair.old.outward(edit.parent(&pair.old));
        around.any(|unit| pair.old[unit].role() == Role::Function && pair.old.has_token(unit, "..."))
    })
}

/// Whether the measured functions that have no edit still mean the same, given that the project compiles. That holds if
/// names only come or go. Their code may differ all the same, since the compiler inlines.
fn leaves_code_alone(edits: &Edits, context: &Context) -> bool {
    let mut names = [BTreeSet::new(), BTreeSet::new()];
    for (pair, edit) in edits.unconfined(context.sources) {
        if (GO.is_never_measured)(pair.path) {
            continue;
        }
        let parent = &pair.old[edit.parent(&pair.old)];
        let versions = || edit.versions((0, &*pair.old), (1, &*pair.new));
        if versions().all(|((_, outline), unit)| outline[unit].role() == Role::Import) {
            let [old, new] = [&pair.old, &pair.new].map(|outline| imports(outline));
            if old.is_subset(&new) || new.is_subset(&old) {
                continue;
            }
        }
        let is_plain = |((_, outline), unit): ((usize, &Outline), UnitId)| match outline[unit].role() {
            // A method has its receiver's type among its names.
            Role::Function => outline[unit].traits.names.len() == 1,
            role => role == Role::Item && !outline[unit].traits.names.is_empty() || outline.has_token(unit, "package"),
        };
        if matches!(edit, Edit::Changed { .. }) || parent.role() != Role::Group || !versions().all(is_plain) {
            return false;
        }
        versions().for_each(|((side, outline), unit)| names[side].extend(outline[unit].traits.names.clone()));
    }
    names[0].is_disjoint(&names[1]) && !names.iter().flatten().any(|name| is_listed(PREDECLARED, name))
}

/// The tokens of each line of imports.
fn imports(outline: &Outline) -> BTreeSet<Vec<&[u8]>> {
    let tokens =
        outline.definitions(ROOT).filter(|&it| outline[it].role() == Role::Import).flat_map(|it| &outline[it].tokens);
    let tokens = Vec::from_iter(tokens.filter(|it| !matches!(outline.text(it), b"import" | b"(" | b")")));
    tokens.chunk_by(|a, b| a.line == b.line).map(|line| line.iter().map(|it| outline.text(it)).collect()).collect()
}
