//! Why something in a build counts as changed.

use std::collections::HashMap;

use super::pairs::{Pairs, is_compiled_alike};
use super::steps::NativeStep;
use crate::ecosystem::native::fingerprint::{Name, Object};
use crate::model::demangle;
use crate::select::{Origin, Reason};

/// How many changed inputs of an object a reason names.
const MOST_INPUTS: usize = 3;

/// A symbol in one object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Place {
    pub(super) object: usize,
    pub(super) name: Name,
}

/// Objects and programs are those of the old build, unless a variant says otherwise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Cause {
    Changed(Place),
    /// The linker now takes that name from another object.
    Replaced(Place),
    Removed(Place),
    /// A place in the new build. Whoever used that name found it elsewhere, or not at all.
    Defined(Place),
    /// A place in the new build, where a shared library needs a name that nothing defines.
    Unresolved(Place),
    Relinked(usize),
    Restarted(usize),
    NotBuilt(usize),
}

/// Turns causes into reasons, which name files and symbols.
pub(super) struct Explainer<'a> {
    pairs: &'a Pairs<'a>,
    texts: HashMap<Name, &'a str>,
    /// The variables that the build reads, and that differ.
    variables: &'a [String],
}

impl<'a> Explainer<'a> {
    pub(super) fn new(pairs: &'a Pairs<'a>, variables: &'a [String]) -> Self {
        let texts = pairs.old.names.iter().chain(&pairs.new.names).map(|text| (Name::of(text), text.as_str()));
        Self { pairs, texts: texts.collect(), variables }
    }

    pub(super) fn name(&self, name: Name) -> String {
        match self.texts.get(&name) {
            Some(text) => demangle(text).into_owned(),
            None => "what runs at the program's start or end".into(),
        }
    }

    pub(super) fn reason(&self, cause: Cause) -> Reason {
        with_variables(self.effect(cause), self.variables)
    }

    fn effect(&self, cause: Cause) -> Reason {
        let old = |place: Place| self.pairs.old.objects[place.object].source.clone();
        let new = |place: Place| self.pairs.new.objects[place.object].source.clone();
        let step = match cause {
            Cause::Changed(place) => return self.changed(place),
            Cause::Replaced(place) => NativeStep::Replaced(self.name(place.name), old(place)),
            Cause::Removed(place) => NativeStep::Removed(old(place), self.name(place.name)),
            Cause::Defined(place) => NativeStep::Defined(new(place), self.name(place.name)),
            Cause::Unresolved(place) => NativeStep::Unresolved(new(place)),
            Cause::Relinked(program) => NativeStep::Relinked(self.program(program)),
            Cause::Restarted(program) => NativeStep::Restarted(self.program(program)),
            Cause::NotBuilt(program) => NativeStep::NotBuilt(self.program(program)),
        };
        Reason::new(Origin::Build, step)
    }

    pub(super) fn program(&self, program: usize) -> String {
        crate::source::kinds::file_name(&self.pairs.old.programs[program].path).into()
    }

    /// Names the inputs of the object that differ, or else its options.
    fn changed(&self, Place { object, name }: Place) -> Reason {
        let was = &self.pairs.old.objects[object];
        let now = self.pairs.objects[object].map(|now| &self.pairs.new.objects[now]);
        let inputs =
            now.filter(|now| is_compiled_alike(was, now)).map(|now| changed_inputs(was, now)).unwrap_or_default();
        let culprits = match inputs.len() {
            0 => return Reason::new(Origin::Build, NativeStep::Recompiled(was.source.clone(), self.name(name))),
            1..=MOST_INPUTS => inputs.join(" or "),
            _ => format!("{} or another file", inputs[..MOST_INPUTS].join(", ")),
        };
        Reason::in_file(inputs[0], NativeStep::Changed(culprits, self.name(name)))
    }
}

/// Adds the variables that may be behind a difference in the build.
pub(super) fn with_variables(why: Reason, variables: &[String]) -> Reason {
    if variables.is_empty() { why } else { why.and(NativeStep::ReadsOther(variables.join(", "))) }
}

fn changed_inputs<'a>(was: &Object, now: &'a Object) -> Vec<&'a str> {
    let changed = now.inputs.iter().filter(|(path, mark)| was.inputs.get(*path) != Some(mark));
    changed.map(|(path, _)| path.as_str()).collect()
}
