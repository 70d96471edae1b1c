//! Which members of its archives a program holds. The linker takes a member when it defines a name that is missing.

use std::collections::HashSet;

use super::prints::{Binding, Name, Object};

/// An input of a link.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Input {
    Object(usize),
    Archive(Vec<usize>),
    /// The objects of a shared library, which both supply names and ask for them.
    Library(Vec<usize>),
}

#[derive(Default)]
struct Linker {
    defined: HashSet<Name>,
    missing: HashSet<Name>,
    taken: Vec<usize>,
    is_taken: HashSet<usize>,
}

/// The objects that the linker takes, in its order, and the members that it leaves.
pub(super) fn link(inputs: &[Input], objects: &[Object]) -> (Vec<usize>, Vec<usize>) {
    let mut linker = Linker { missing: HashSet::from([Name::of("main")]), ..Linker::default() };
    let mut members: Vec<usize> = Vec::new();
    for input in inputs {
        match input {
            Input::Object(object) => linker.take(*object, objects),
            Input::Archive(archive) => {
                linker.search(archive, objects);
                members.extend(archive);
            }
            Input::Library(library) => library.iter().for_each(|&object| linker.note(&objects[object])),
        }
    }
    // In a group, and with lld or mold, an earlier archive serves too.
    linker.search(&members, objects);
    members.retain(|&member| linker.is_taken.insert(member));
    (linker.taken, members)
}

impl Linker {
    fn search(&mut self, archive: &[usize], objects: &[Object]) {
        let mut is_done = false;
        while !is_done {
            is_done = true;
            for &member in archive {
                if !self.is_taken.contains(&member) && globals(&objects[member]).any(|it| self.missing.contains(&it)) {
                    self.take(member, objects);
                    is_done = false;
                }
            }
        }
    }

    fn take(&mut self, object: usize, objects: &[Object]) {
        if self.is_taken.insert(object) {
            self.taken.push(object);
            self.note(&objects[object]);
        }
    }

    fn note(&mut self, object: &Object) {
        for name in globals(object) {
            self.defined.insert(name);
            self.missing.remove(&name);
        }
        self.missing.extend(object.symbols.needed.iter().filter(|name| !self.defined.contains(name)));
    }
}

fn globals(object: &Object) -> impl Iterator<Item = Name> {
    object.symbols.defined.iter().filter(|symbol| symbol.binding != Binding::Local).map(|symbol| symbol.name)
}
