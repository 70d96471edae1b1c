//! Which objects and programs of two builds correspond, and in which names two objects differ.

use std::collections::{HashSet, VecDeque};
use std::hash::Hash;

use itertools::Itertools;

use crate::ecosystem::native::build::is_in_cache;
use crate::ecosystem::native::fingerprint::{Fingerprints, Name, Object, REPORTER as ASSERT_REPORTER, Symbol};

pub(super) struct Pairs<'a> {
    pub(super) old: &'a Fingerprints,
    pub(super) new: &'a Fingerprints,
    /// For each old object, the new one.
    pub(super) objects: Vec<Option<usize>>,
    /// For each old program, the new one.
    pub(super) programs: Vec<Option<usize>>,
    /// For each old object, the names that differ in the new one, or that only one of the two has.
    pub(super) differing: Vec<Vec<Name>>,
    /// The project handles failed asserts itself, and so can see their line numbers.
    handles_asserts: bool,
}

impl<'a> Pairs<'a> {
    pub(super) fn new(old: &'a Fingerprints, new: &'a Fingerprints) -> Self {
        let handlers = [ASSERT_REPORTER.to_owned(), format!("__wrap_{ASSERT_REPORTER}")];
        let mut pairs = Self {
            old,
            new,
            objects: pair_objects(old, new),
            programs: pair(&old.programs, &new.programs, |program| &program.path),
            differing: Vec::new(),
            handles_asserts: handlers.iter().any(|handler| new.names.contains(handler)),
        };
        for (was, now) in old.objects.iter().zip(&pairs.objects) {
            let differing = now.map(|now| pairs.differing_names(was, &new.objects[now]));
            pairs.differing.push(differing.unwrap_or_default());
        }
        pairs
    }

    pub(super) fn is_same_code(&self, was: &Symbol, now: &Symbol) -> bool {
        was.mark == now.mark
            && was.content == now.content
            && was.binding == now.binding
            && (was.assert_lines == now.assert_lines || !self.handles_asserts)
    }

    fn differing_names(&self, was: &Object, now: &Object) -> Vec<Name> {
        let is_kept = |symbol: &&Symbol| {
            is_compiled_alike(was, now)
                && now.symbols.get(symbol.name).is_some_and(|now| self.is_same_code(symbol, now))
        };
        let changed = was.symbols.defined.iter().filter(|symbol| !is_kept(symbol));
        let added = now.symbols.defined.iter().filter(|symbol| was.symbols.get(symbol.name).is_none());
        changed.chain(added).map(|symbol| symbol.name).collect()
    }
}

pub(super) fn is_compiled_alike(was: &Object, now: &Object) -> bool {
    let is_seen = !(was.may_hide_code || now.may_hide_code) || was.inputs == now.inputs;
    is_seen && was.options == now.options && was.symbols.compiler == now.symbols.compiler
}

/// A command that compiles and links at once leaves its object in our cache, under a name that depends on the options
/// and on where the checkout lies. Such an object is known by its program instead.
fn pair_objects(old: &Fingerprints, new: &Fingerprints) -> Vec<Option<usize>> {
    let mut partners = pair(&old.objects, &new.objects, |object| (&object.source, &object.output));
    let taken: HashSet<usize> = partners.iter().flatten().copied().collect();
    let was = left_in_cache(old, |object| partners[object].is_none());
    let now = left_in_cache(new, |object| !taken.contains(&object));
    for (left, partner) in was.iter().zip(pair(&was, &now, |left| left.1)) {
        partners[left.0] = partner.map(|partner| now[partner].0);
    }
    partners
}

/// Each object with its program and its source.
fn left_in_cache(build: &Fingerprints, is_left: impl Fn(usize) -> bool) -> Vec<(usize, (&str, &str))> {
    let held = build.programs.iter().flat_map(|program| program.objects.iter().map(move |&object| (object, program)));
    let left = held.filter(|&(object, _)| is_left(object) && is_in_cache(&build.objects[object].output));
    left.unique_by(|it| it.0).map(|(object, it)| (object, (&*it.path, &*build.objects[object].source))).collect()
}

/// For each old item, the new one with its key. Items of one key are paired in their order.
fn pair<'a, T, K: Eq + Hash>(old: &'a [T], new: &'a [T], key: impl Fn(&'a T) -> K) -> Vec<Option<usize>> {
    let mut waiting = new.iter().map(&key).zip(0..).into_grouping_map().collect::<VecDeque<_>>();
    old.iter().map(|item| waiting.get_mut(&key(item))?.pop_front()).collect()
}
