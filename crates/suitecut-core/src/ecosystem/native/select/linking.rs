//! What differs in each program, given which definition of a name its linker picks.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::cause::{Cause, Place};
use super::pairs::{Pairs, is_compiled_alike};
use crate::ecosystem::native::fingerprint::{Binding, Fingerprints, Name, Program, Symbol};

/// The differences themselves, before they are followed to the code that they reach.
#[derive(Default)]
pub(super) struct Seeds {
    /// Old symbols that no longer hold as they were.
    pub(super) symbols: BTreeSet<(Place, Cause)>,
    /// For an old program, a place in the new build that supplies a name which the program did not define.
    pub(super) new_names: Vec<(usize, Place)>,
    /// Old programs that may behave otherwise whatever a test runs of them.
    pub(super) programs: Vec<(usize, Cause)>,
}

/// The objects that define each global name.
struct Definers<'a> {
    build: &'a Fingerprints,
    by_name: HashMap<Name, Vec<usize>>,
}

/// A program, with the place of each object in its link.
struct Link<'a> {
    program: &'a Program,
    definers: &'a Definers<'a>,
    ranks: HashMap<usize, usize>,
}

pub(super) fn seeds(pairs: &Pairs) -> Seeds {
    let mut seeds = Seeds::default();
    let mut definers = None;
    for (index, was) in pairs.old.programs.iter().enumerate() {
        let Some(now) = pairs.programs[index].map(|now| &pairs.new.programs[now]) else {
            seeds.programs.push((index, Cause::NotBuilt(index)));
            continue;
        };
        if was.options != now.options || (was.libraries.is_some() && was.libraries != now.libraries) {
            seeds.programs.push((index, Cause::Relinked(index)));
        }
        if !starting(was, pairs.old).map(|object| pairs.objects[object]).eq(starting(now, pairs.new).map(Some)) {
            seeds.programs.push((index, Cause::Restarted(index)));
        }
        let names = names_in_question(was, now, pairs, &mut seeds);
        if !names.is_empty() {
            let [old, new] = &*definers.get_or_insert_with(|| [pairs.old, pairs.new].map(Definers::of));
            let links = [Link::new(was, old), Link::new(now, new)];
            names.into_iter().for_each(|name| compare_name(index, name, &links, pairs, &mut seeds));
            if now.is_library {
                seeds.programs.extend(unresolved(&links).map(|place| (index, Cause::Unresolved(place))));
            }
        }
    }
    seeds
}

/// The objects that take effect by themselves, in the order in which they do.
fn starting(program: &Program, build: &Fingerprints) -> impl Iterator<Item = usize> {
    program.objects.iter().copied().filter(|&object| build.objects[object].symbols.get(Name::START).is_some())
}

/// The names that may mean something else in this program. Local symbols that changed go straight to `seeds`.
fn names_in_question(was: &Program, now: &Program, pairs: &Pairs, seeds: &mut Seeds) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    for object in was.all_objects() {
        let Some(partner) = pairs.objects[object] else { continue };
        for &name in &pairs.differing[object] {
            names.insert(name);
            // What referred to a local symbol that is gone has changed itself.
            if pairs.old.objects[object].symbols.is_local(name) && pairs.new.objects[partner].symbols.is_local(name) {
                let place = Place { object, name };
                seeds.symbols.insert((place, Cause::Changed(place)));
            }
        }
    }
    let is_kept =
        |old: &[usize], new: &[usize]| old.iter().map(|&it| pairs.objects[it]).eq(new.iter().copied().map(Some));
    if !is_kept(&was.objects, &now.objects) || !is_kept(&was.spare_objects, &now.spare_objects) {
        let old = was.all_objects().map(|object| &pairs.old.objects[object]);
        let new = now.all_objects().map(|object| &pairs.new.objects[object]);
        names.extend(old.chain(new).flat_map(|object| &object.symbols.defined).map(|symbol| symbol.name));
    }
    names
}

fn compare_name(program: usize, name: Name, [old, new]: &[Link; 2], pairs: &Pairs, seeds: &mut Seeds) {
    let was = old.chosen(name);
    let now = new.chosen(name);
    // All copies of an inline definition mean the same, so a first one changes nothing.
    if let Some((object, _)) = now.filter(|(object, symbol)| new.holds(*object) && symbol.binding != Binding::Inline)
        && !was.is_some_and(|(object, _)| old.holds(object))
    {
        seeds.new_names.push((program, Place { object, name }));
    }
    let Some((object, before)) = was else { return };
    let place = Place { object, name };
    let cause = match now {
        None if before.binding == Binding::Inline && !new.needs(name) => return,
        None => Cause::Removed(place),
        Some((partner, after)) => {
            let holders = [&pairs.old.objects[object], &pairs.new.objects[partner]];
            let is_same = is_compiled_alike(holders[0], holders[1]) && pairs.is_same_code(before, after);
            let uses_locals = || before.refers_to.iter().any(|&name| holders[0].symbols.is_local(name));
            match pairs.objects[object] == Some(partner) {
                true if is_same => return,
                true => Cause::Changed(place),
                false if is_same && before.binding == Binding::Inline && !uses_locals() => return,
                false => Cause::Replaced(place),
            }
        }
    };
    seeds.symbols.insert((place, cause));
}

/// A shared library links with names missing, and then fails to load.
fn unresolved([old, new]: &[Link; 2]) -> Option<Place> {
    let missing: HashSet<Name> = old.missing().map(|place| place.name).collect();
    new.missing().find(|place| !missing.contains(&place.name))
}

impl<'a> Definers<'a> {
    fn of(build: &'a Fingerprints) -> Self {
        let global = build.symbols().filter(|(_, symbol)| symbol.binding != Binding::Local);
        Self { build, by_name: global.map(|(object, symbol)| (symbol.name, object)).into_group_map() }
    }
}

impl<'a> Link<'a> {
    fn new(program: &'a Program, definers: &'a Definers<'a>) -> Self {
        Self { program, definers, ranks: program.all_objects().zip(0..).collect() }
    }

    fn holds(&self, object: usize) -> bool {
        self.ranks[&object] < self.program.objects.len()
    }

    /// The first strong definition, or else the first of any kind. A spare member's counts only if there is no other.
    fn chosen(&self, name: Name) -> Option<(usize, &'a Symbol)> {
        let objects = self.definers.by_name.get(&name)?.iter().filter(|object| self.ranks.contains_key(object));
        let symbols = objects.filter_map(|&it| Some((it, self.definers.build.objects[it].symbols.get(name)?)));
        symbols.min_by_key(|(object, it)| (!self.holds(*object), it.binding != Binding::Strong, self.ranks[object]))
    }

    fn needs(&self, name: Name) -> bool {
        let objects = &self.definers.build.objects;
        self.program.objects.iter().any(|&object| objects[object].symbols.needed.binary_search(&name).is_ok())
    }

    /// The needed names that neither the build nor the system defines.
    fn missing(&self) -> impl Iterator<Item = Place> {
        self.program.objects.iter().flat_map(move |&index| {
            let object = &self.definers.build.objects[index];
            let is_missing = move |name: &&Name| {
                !self.definers.by_name.contains_key(name) && object.system_names.binary_search(name).is_err()
            };
            object.symbols.needed.iter().filter(is_missing).map(move |&name| Place { object: index, name })
        })
    }
}
