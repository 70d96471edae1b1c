//! The comparison of builds against a slow twin, on random programs.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::cause::Place;
use super::difference::{Holders, difference};
use super::pairs::Pairs;
use crate::ecosystem::native::fingerprint::{Binding, Content, Fingerprints, Name, Object, Program, Symbol, Symbols};
use crate::testing::seeded;

const NAMES: u64 = 8;
const OBJECTS: usize = 3;
/// Those below are local wherever they are defined, as a compiler never turns a reference from one kind to the other.
const FIRST_GLOBAL: u64 = 3;

/// Whether it is a measured function, its binding if global, its mark, and its references.
type Draft = Option<(bool, Binding, u64, BTreeSet<u64>)>;

fn drafts() -> impl Strategy<Value = Vec<Draft>> {
    let binding = prop::sample::select(&[Binding::Strong, Binding::Weak][..]);
    let draft = (any::<bool>(), binding, 0..2u64, prop::collection::btree_set(1..=NAMES, 0..3));
    prop::collection::vec(prop::option::weighted(0.6, draft), OBJECTS * NAMES as usize)
}

fn build(drafts: &[Draft], order: &[usize]) -> Fingerprints {
    let mut objects = Vec::new();
    for (index, drafts) in drafts.chunks(NAMES as usize).enumerate() {
        let mut defined = Vec::new();
        for (name, draft) in (1..).zip(drafts) {
            let Some((is_function, binding, code, references)) = draft else { continue };
            let is_known = |&&it: &&u64| it >= FIRST_GLOBAL || drafts[it as usize - 1].is_some();
            let refers_to: Vec<Name> = references.iter().filter(is_known).map(|&name| Name(name)).collect();
            defined.push(Symbol {
                name: Name(name),
                content: if *is_function { Content::CountedCode } else { Content::Data },
                binding: if name < FIRST_GLOBAL { Binding::Local } else { *binding },
                mark: refers_to.iter().fold(*code, |mark, name| mark | 2 << name.0),
                assert_lines: None,
                aliases: Vec::new(),
                refers_to,
            });
        }
        let symbols = Symbols { defined, ..Symbols::default() };
        objects.push(Object { source: index.to_string(), symbols, ..Object::default() });
    }
    let programs = vec![Program { objects: order.to_vec(), ..Program::default() }];
    Fingerprints { objects, programs, ..Fingerprints::default() }
}

/// What a name means to an object.
fn resolve(build: &Fingerprints, from: usize, name: Name) -> Option<(usize, &Symbol)> {
    let defined = |object: usize| Some((object, build.objects[object].symbols.get(name)?));
    let mut all = build.programs[0].objects.iter().filter_map(|&object| defined(object));
    match name.0 < FIRST_GLOBAL {
        true => defined(from),
        false => all.clone().find(|it| it.1.binding == Binding::Strong).or(all.next()),
    }
}

/// Whether two symbols differ, or anything that they lead to other than through a function, to this depth.
fn differs(builds: [&Fingerprints; 2], [was, now]: [Option<(usize, &Symbol)>; 2], depth: usize) -> bool {
    let (Some(was), Some(now)) = (was, now) else { return was.is_some() != now.is_some() };
    let leads_to_other = |&name: &Name| {
        let targets = [resolve(builds[0], was.0, name), resolve(builds[1], now.0, name)];
        !targets[0].is_some_and(|it| it.1.content == Content::CountedCode) && differs(builds, targets, depth - 1)
    };
    was != now || (depth > 0 && was.1.refers_to.iter().any(leads_to_other))
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn finds_each_function_that_a_search_from_every_function_finds(
        old in drafts(),
        other in drafts(),
        edits in prop::collection::vec(0..OBJECTS * NAMES as usize, 0..3),
        order in prop::sample::select(vec![vec![0, 1, 2], vec![0, 1, 2], vec![2, 0, 1], vec![0, 2]]),
    ) {
        let mut new = old.clone();
        edits.iter().for_each(|&edit| new[edit] = other[edit].clone());
        let [old, new] = [build(&old, &[0, 1, 2]), build(&new, &order)];
        let found = difference(&Pairs::new(&old, &new), &Holders::of(&old), |_, _| true);

        let mut expected = BTreeSet::new();
        let mut linked = BTreeSet::new();
        for (object, name) in (0..OBJECTS).flat_map(|object| (1..=NAMES).map(move |name| (object, Name(name)))) {
            let was = resolve(&old, object, name);
            if was.is_some_and(|it| it.0 == object && it.1.content == Content::CountedCode) {
                let now = resolve(&new, object, name);
                // Whatever led to a local function that is gone has changed itself.
                if name.0 >= FIRST_GLOBAL || (now.is_some() && order.contains(&object)) {
                    linked.insert(Place { object, name });
                    expected.extend(differs([&old, &new], [was, now], NAMES as usize).then_some(Place { object, name }));
                }
            }
        }
        let found: BTreeSet<Place> = found.functions.into_keys().filter(|place| linked.contains(place)).collect();
        prop_assert!(found.is_superset(&expected), "{found:?} lacks some of {expected:?}");
        // Only where several definitions compete may it take more.
        let definers = |name| old.objects.iter().filter(|it| it.symbols.get(Name(name)).is_some()).count();
        if old == new || (FIRST_GLOBAL..=NAMES).all(|name| definers(name) <= 1) {
            prop_assert_eq!(found, expected);
        }
    }
}
