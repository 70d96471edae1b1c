//! Why something in a build counts as changed, and that in words.

use std::collections::HashMap;

use super::pairs::{Pairs, is_compiled_alike};
use crate::build::fingerprint::{Name, Object};
use crate::model::demangle;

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

pub(super) struct Wording<'a> {
    pairs: &'a Pairs<'a>,
    texts: HashMap<Name, &'a str>,
}

impl<'a> Wording<'a> {
    pub(super) fn new(pairs: &'a Pairs<'a>) -> Self {
        let texts = pairs.old.names.iter().chain(&pairs.new.names).map(|text| (Name::of(text), text.as_str()));
        Self { pairs, texts: texts.collect() }
    }

    pub(super) fn name(&self, name: Name) -> String {
        match self.texts.get(&name) {
            Some(text) => demangle(text).into_owned(),
            None => "what runs at the program's start or end".into(),
        }
    }

    pub(super) fn cause(&self, cause: Cause) -> String {
        let Pairs { old, new, .. } = self.pairs;
        match cause {
            Cause::Changed(place) => format!("{} changed {}", self.culprit(place.object), self.name(place.name)),
            Cause::Replaced(place) => {
                format!("{} now comes from elsewhere than {}", self.name(place.name), old.objects[place.object].source)
            }
            Cause::Removed(place) => {
                format!("{} no longer supplies {}", old.objects[place.object].source, self.name(place.name))
            }
            Cause::Defined(place) => {
                format!("{} now supplies {}", new.objects[place.object].source, self.name(place.name))
            }
            Cause::Unresolved(place) => {
                format!("{} now needs a name that nothing defines", new.objects[place.object].source)
            }
            Cause::Relinked(program) => format!("{} is linked with other options or libraries", self.program(program)),
            Cause::Restarted(program) => format!("{} has other static constructors", self.program(program)),
            Cause::NotBuilt(program) => format!("{} is no longer built", self.program(program)),
        }
    }

    pub(super) fn program(&self, program: usize) -> &'a str {
        crate::source::kinds::file_name(&self.pairs.old.programs[program].path)
    }

    /// The inputs of an object that differ, or else its options.
    fn culprit(&self, object: usize) -> String {
        let was = &self.pairs.old.objects[object];
        let now = self.pairs.objects[object].map(|now| &self.pairs.new.objects[now]);
        let inputs = now.filter(|now| is_compiled_alike(was, now)).map(|now| changed_inputs(was, now));
        match &inputs.unwrap_or_default()[..] {
            [] => format!("the command that compiles {}", was.source),
            inputs if inputs.len() > MOST_INPUTS => format!("{} or another file", inputs[..MOST_INPUTS].join(", ")),
            inputs => inputs.join(" or "),
        }
    }
}

fn changed_inputs<'a>(was: &Object, now: &'a Object) -> Vec<&'a str> {
    let changed = now.inputs.iter().filter(|(path, mark)| was.inputs.get(*path) != Some(mark));
    changed.map(|(path, _)| path.as_str()).collect()
}
