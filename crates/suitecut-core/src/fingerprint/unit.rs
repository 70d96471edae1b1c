//! The code and data of one crate or package, as a graph.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::marks::{Mark, mark_of_numbers};

/// A literal may refer to literals, as a slice of texts does. Deeper ones stay symbols of their own.
const FOLDING_ROUNDS: usize = 3;

/// Where a function begins: a file of its unit, and a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Place(pub(crate) u32, pub(crate) u32);

/// A function or a piece of data: a hash of its content, what it refers to, and its place.
///
/// The numbers from that of the unit's last symbol on stand for its imports.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Symbol(pub(super) Mark, pub(super) Vec<u32>, pub(super) Option<Place>);

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Unit {
    pub(super) symbols: Vec<Symbol>,
    /// The names that it takes from other units, or from outside the project.
    pub(super) imports: Vec<Mark>,
    /// Each with whether its name stays the same when other code changes.
    pub(super) exports: Vec<(Mark, u32, bool)>,
    /// What runs or is found though nothing refers to it.
    pub(super) starts: Vec<u32>,
    /// What each test begins with.
    pub(super) tests: BTreeMap<String, Vec<u32>>,
    /// As a store names them.
    pub(super) files: Vec<String>,
}

/// A symbol as a reader of objects finds it.
#[derive(Default)]
pub(crate) struct Sketch {
    /// By which other objects find it.
    pub(crate) name: Option<Mark>,
    /// That part of its name which does not depend on the rest of the build. Literals have none.
    pub(crate) label: Option<Mark>,
    /// Of its bytes, and of the offset and kind of each reference.
    pub(crate) content: Mark,
    pub(crate) referents: Vec<Referent>,
    pub(crate) place: Option<Place>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Referent {
    /// A place among the sketches.
    Sketch(usize),
    Named {
        name: Mark,
        label: Mark,
    },
}

/// A unit while its objects are read. Its numbers are places among the sketches.
#[derive(Default)]
pub(crate) struct Draft {
    pub(crate) sketches: Vec<Sketch>,
    pub(crate) starts: Vec<usize>,
    pub(crate) tests: BTreeMap<String, Vec<usize>>,
    pub(crate) files: IndexSet<String>,
}

impl Draft {
    pub(crate) fn place(&mut self, file: String, line: u32) -> Place {
        Place(self.files.insert_full(file).0 as u32, line)
    }

    /// Adds the draft of another object of the same unit.
    pub(crate) fn append(&mut self, other: Self) {
        let first = self.sketches.len();
        let files = Vec::from_iter(other.files.into_iter().map(|file| self.files.insert_full(file).0 as u32));
        for mut sketch in other.sketches {
            for referent in &mut sketch.referents {
                if let Referent::Sketch(index) = referent {
                    *index += first;
                }
            }
            sketch.place = sketch.place.map(|Place(file, line)| Place(files[file as usize], line));
            self.sketches.push(sketch);
        }
        self.starts.extend(other.starts.iter().map(|start| first + start));
        for (name, roots) in other.tests {
            self.tests.entry(name).or_default().extend(roots.iter().map(|root| first + root));
        }
    }

    /// Keeps what its starts and tests can reach. Of a `library`, other units can reach all that has a name.
    pub(crate) fn finish(mut self, is_library: bool) -> Unit {
        let named = self.resolve();
        self.fold();
        let exports = Vec::from_iter(named.into_iter().filter(|_| is_library).collect::<BTreeMap<_, _>>());
        let roots = self.starts.iter().chain(self.tests.values().flatten()).chain(exports.iter().map(|it| &it.1));
        let mut kept: IndexSet<usize> = roots.copied().collect();
        let mut imports = IndexSet::new();
        let mut next = 0;
        while let Some(&index) = kept.get_index(next) {
            next += 1;
            for referent in &self.sketches[index].referents {
                match *referent {
                    Referent::Sketch(index) => kept.insert(index),
                    Referent::Named { name, .. } => imports.insert(name),
                };
            }
        }
        let number = |index: &usize| kept.get_index_of(index).expect("all that is reached is kept") as u32;
        let number_of = |referent: &Referent| match referent {
            Referent::Sketch(index) => number(index),
            Referent::Named { name, .. } => (kept.len() + imports.get_index_of(name).expect("it was noted")) as u32,
        };
        let symbol = |it: &Sketch| Symbol(it.content, it.referents.iter().map(number_of).collect(), it.place);
        Unit {
            symbols: kept.iter().map(|&index| symbol(&self.sketches[index])).collect(),
            exports: exports
                .iter()
                .map(|(name, index)| (*name, number(index), self.sketches[*index].label.is_some()))
                .collect(),
            starts: self.starts.iter().map(number).collect(),
            tests: self.tests.iter().map(|(name, roots)| (name.clone(), roots.iter().map(number).collect())).collect(),
            imports: imports.into_iter().collect(),
            files: self.files.into_iter().collect(),
        }
    }

    /// Looks names up among the unit's own, and lists each referent once. The labels go into the contents, so that a call
    /// of another function is a change to the caller, and none to the function that it called before.
    fn resolve(&mut self) -> HashMap<Mark, usize> {
        let named = self.sketches.iter().enumerate().rev().filter_map(|(index, it)| Some((it.name?, index)));
        let named: HashMap<Mark, usize> = named.collect();
        let labels = Vec::from_iter(self.sketches.iter().map(|sketch| sketch.label.unwrap_or_default()));
        for sketch in &mut self.sketches {
            let mut distinct = IndexSet::new();
            let mut numbers = vec![sketch.content, sketch.label.unwrap_or_default()];
            for &referent in &sketch.referents {
                let (referent, label) = match referent {
                    Referent::Sketch(index) => (referent, labels[index]),
                    Referent::Named { name, label } => {
                        named.get(&name).map_or((referent, label), |&it| (Referent::Sketch(it), labels[it]))
                    }
                };
                numbers.extend([distinct.insert_full(referent).0 as u64, label]);
            }
            sketch.content = mark_of_numbers(&numbers);
            sketch.referents = distinct.into_iter().collect();
        }
        named
    }

    /// Makes literals a part of what refers to them.
    fn fold(&mut self) {
        for _ in 0..FOLDING_ROUNDS {
            let is_literal = |sketch: &Sketch| sketch.label.is_none() && sketch.referents.is_empty();
            let literals = Vec::from_iter(self.sketches.iter().map(|it| is_literal(it).then_some(it.content)));
            let literal = |referent: &Referent| if let Referent::Sketch(at) = *referent { literals[at] } else { None };
            for sketch in self.sketches.iter_mut().filter(|it| it.referents.iter().any(|it| literal(it).is_some())) {
                let contents = sketch.referents.iter().map(|it| literal(it).unwrap_or_default());
                sketch.content = mark_of_numbers(&Vec::from_iter(contents.chain([sketch.content])));
                sketch.referents.retain(|it| literal(it).is_none());
            }
        }
    }
}
