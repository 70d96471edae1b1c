//! Compares the walk with a slow twin, which unfolds each test's graph as a tree.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use super::{Draft, Packed, Program, Programs, Referent, Sight, Sketch, compare};

const SYMBOLS: usize = 7;
const TESTS: usize = 3;

/// By symbol: its content, and what it refers to. The first ones are tests.
type Graph = Vec<(u64, Vec<usize>)>;

fn graph() -> impl Strategy<Value = Graph> {
    prop::collection::vec((0..2u64, prop::collection::vec(TESTS..SYMBOLS, 0..3)), SYMBOLS)
}

/// The symbols lie in the object in another order for each `turn`, as under other hashes.
fn built(graph: &Graph, turn: usize) -> Programs {
    let at = |symbol: usize| (symbol + turn) % SYMBOLS;
    let mut draft = Draft::default();
    for symbol in (0..SYMBOLS).map(|place| (place + SYMBOLS - turn) % SYMBOLS) {
        let (content, referents) = &graph[symbol];
        let referents = referents.iter().map(|&it| Referent::Sketch(at(it))).collect();
        let place = Some(draft.place("code".into(), symbol as u32));
        draft.sketches.push(Sketch { name: None, label: Some(symbol as u64 + 1), content: *content, referents, place });
    }
    draft.tests = (0..TESTS).map(|test| (test.to_string(), vec![at(test)])).collect();
    let tests: BTreeMap<String, u64> = draft.tests.keys().map(|name| (name.clone(), 0)).collect();
    Programs {
        units: vec![Packed::new(0, draft.finish(false)).unwrap()],
        programs: vec![Program { units: vec![0], tests: Some(tests), ..Program::default() }],
        may_have_merged: false,
    }
}

/// For each way from a symbol to one that differs, the last measured symbol on it.
fn witnesses(
    graphs: [&Graph; 2],
    measured: &[bool],
    symbol: usize,
    last: Option<usize>,
    depth: usize,
) -> BTreeSet<Option<usize>> {
    let last = Some(symbol).filter(|&it| measured[it]).or(last);
    if graphs[0][symbol] != graphs[1][symbol] {
        return [last].into();
    }
    let next = graphs[0][symbol].1.iter().filter(|_| depth < 2 * (SYMBOLS - TESTS));
    next.flat_map(|&next| witnesses(graphs, measured, next, last, depth + 1)).collect()
}

#[test]
fn the_walk_finds_what_unfolding_does() {
    let edits = prop::collection::vec(prop::bool::weighted(0.2), SYMBOLS);
    let cases = (graph(), graph(), edits, prop::collection::vec(any::<bool>(), SYMBOLS), 0..SYMBOLS);
    proptest!(crate::testing::seeded(256), |((old, other, edited, measured, turn) in cases)| {
        let new: Graph = (0..SYMBOLS).map(|it| if edited[it] { &other[it] } else { &old[it] }.clone()).collect();
        let (was, now) = (built(&old, 0), built(&new, turn));
        let sight = |_: &str, line: u32| if measured[line as usize] { Sight::Measured } else { Sight::Unmeasured };
        let found = compare([(&was, &was.programs[0]), (&now, &now.programs[0])], sight).unwrap().unwrap_or_default();

        let of_tests = Vec::from_iter((0..TESTS).map(|test| witnesses([&old, &new], &measured, test, None, 0)));
        let tests = |holds: fn(&BTreeSet<Option<usize>>) -> bool| {
            BTreeSet::from_iter((0..TESTS).filter(|&test| holds(&of_tests[test])).map(|test| test.to_string()))
        };
        let functions = BTreeSet::from_iter(of_tests.iter().flatten().flatten().map(|&it| ("code".into(), it as u32)));
        prop_assert_eq!(found.functions, functions);
        prop_assert_eq!(found.tests, tests(|it| it.contains(&None)));
        prop_assert_eq!(found.reaching, tests(|it| !it.is_empty()));
    });
}
