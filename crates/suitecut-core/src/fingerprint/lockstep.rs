//! Walks two builds of a program side by side, from its tests and its starts, to find where they part.
//!
//! This is a check of bisimulation, as in Hopcroft and Karp (1971). Two symbols with equal content have their referents
//! paired in order, so names that the compiler numbers or hashes need not agree. Nothing beneath a pair that differs
//! matters, since a process gets there only through that pair. Coverage shows who ran a measured function, so a
//! difference stops there. Any other passes on to what refers to it. The cost is linear in the pairs and their edges.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;

use super::marks::Mark;
use super::programs::{Program, Programs};
use super::unit::{Place, Symbol, Unit};
use crate::Result;
use crate::graph::reachable;

/// What a store shows of the function that begins on a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sight {
    Unmeasured,
    Measured,
    /// It is measured, and is known to differ in no other way than its text shows.
    Settled,
}

/// What may behave otherwise in a new build of one program.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Difference {
    /// Measured functions, by file and first line.
    pub(crate) functions: BTreeSet<(String, u32)>,
    /// The tests that get to a difference without running a measured function.
    pub(crate) tests: BTreeSet<String>,
    /// The same for the program's start, or else its setting differs.
    pub(crate) is_total: bool,
    /// The tests that may get to a difference in any way, whatever their coverage shows.
    pub(crate) reaching: BTreeSet<String>,
    pub(crate) start_reaches: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    /// A unit of the program, and a symbol of it.
    Own(u32, u32),
    Foreign(Mark),
}

struct Linked<'a> {
    units: Vec<&'a Unit>,
    exports: HashMap<Mark, Node>,
}

/// An old node and its partner. One without a partner is only searched for named symbols.
type Pair = (Node, Option<Node>);

struct Walk<'a, S> {
    old: Linked<'a>,
    new: Linked<'a>,
    sight: S,
    pairs: IndexSet<Pair>,
    /// By pair.
    users: Vec<Vec<usize>>,
}

/// `None` if the program is built from the same code as before.
pub(crate) fn compare(
    [(old, was), (new, now)]: [(&Programs, &Program); 2],
    sight: impl Fn(&str, u32) -> Sight,
) -> Result<Option<Difference>> {
    let is_like = |(&one, &other): (&usize, &usize)| old.units[one].is_like(&new.units[other]);
    if !was.setting.is_subset(&now.setting) {
        return Ok(Some(Difference { is_total: true, start_reaches: true, ..Difference::default() }));
    } else if was.tests == now.tests
        && was.units.len() == now.units.len()
        && was.units.iter().zip(&now.units).all(is_like)
    {
        return Ok(None);
    }
    let (old, new) = (Linked::of(old, was)?, Linked::of(new, now)?);
    let mut walk = Walk { old, new, sight, pairs: IndexSet::new(), users: Vec::new() };
    let starts = walk.roots(|unit| &unit.starts);
    let mut tests = Vec::new();
    for (name, expected) in was.tests.iter().flatten() {
        let is_kept = now.tests.as_ref().and_then(|tests| tests.get(name)) == Some(expected);
        let roots = walk.roots(|unit| unit.tests.get(name).map_or(&[], Vec::as_slice));
        tests.push((name, roots.filter(|roots| is_kept && !roots.is_empty())));
    }

    let differing = walk.explore();
    let walk = &walk;
    let users = |pair: usize| walk.users[pair].iter().copied();
    let unseen = reachable(differing.clone(), |pair| users(pair).filter(move |_| walk.measured(pair).is_none()));
    let reaching = reachable(differing, users);
    let is_unseen = |pair: &usize| unseen.contains(pair) && walk.measured(*pair).is_none();
    let is_reaching = |pair: &usize| reaching.contains(pair);
    let holds =
        |roots: &Option<Vec<usize>>, test: &dyn Fn(&usize) -> bool| roots.as_ref().is_none_or(|it| it.iter().any(test));
    let tests_where = |test| tests.iter().filter(|it| holds(&it.1, test)).map(|it| it.0.clone()).collect();
    Ok(Some(Difference {
        functions: unseen
            .iter()
            .filter_map(|&pair| walk.measured(pair))
            .map(|(file, line)| (file.into(), line))
            .collect(),
        tests: tests_where(&is_unseen),
        is_total: holds(&starts, &is_unseen),
        reaching: tests_where(&is_reaching),
        start_reaches: holds(&starts, &is_reaching),
    }))
}

impl<'a> Linked<'a> {
    fn of(build: &'a Programs, program: &Program) -> Result<Self> {
        let units: Vec<&Unit> = program.units.iter().map(|&unit| build.units[unit].unit()).collect::<Result<_>>()?;
        let mut exports = HashMap::new();
        for (index, unit) in units.iter().enumerate().rev() {
            exports.extend(unit.exports.iter().map(|&(name, symbol, _)| (name, Node::Own(index as u32, symbol))));
        }
        Ok(Self { units, exports })
    }

    fn symbol(&self, node: Node) -> Option<&'a Symbol> {
        if let Node::Own(unit, symbol) = node {
            Some(&self.units[unit as usize].symbols[symbol as usize])
        } else {
            None
        }
    }

    fn place(&self, node: Node) -> Option<(&'a str, u32)> {
        let (Node::Own(unit, _), Place(file, line)) = (node, self.symbol(node)?.2?) else { return None };
        Some((&self.units[unit as usize].files[file as usize], line))
    }

    fn referents(&self, node: Node) -> Vec<Node> {
        let (Node::Own(index, _), Some(symbol)) = (node, self.symbol(node)) else { return Vec::new() };
        let unit = self.units[index as usize];
        let referent = |&number: &u32| match (number as usize).checked_sub(unit.symbols.len()) {
            None => Node::Own(index, number),
            Some(import) => *self.exports.get(&unit.imports[import]).unwrap_or(&Node::Foreign(unit.imports[import])),
        };
        symbol.1.iter().map(referent).collect()
    }

    fn roots(&self, of: impl Fn(&Unit) -> &[u32]) -> Vec<Node> {
        self.units.iter().zip(0..).flat_map(|(unit, at)| of(unit).iter().map(move |&it| Node::Own(at, it))).collect()
    }

    /// The lasting ones.
    fn names(&self) -> HashMap<Node, Mark> {
        let units = self.units.iter().zip(0..);
        units
            .flat_map(|(unit, at)| {
                unit.exports.iter().filter(|it| it.2).map(move |&(name, it, _)| (Node::Own(at, it), name))
            })
            .collect()
    }
}

impl<'a, S: Fn(&str, u32) -> Sight> Walk<'a, S> {
    /// `None` if the two builds do not have the same number of them.
    fn roots(&mut self, of: impl Fn(&Unit) -> &[u32]) -> Option<Vec<usize>> {
        let (was, now) = (self.old.roots(&of), self.new.roots(&of));
        (was.len() == now.len())
            .then(|| was.into_iter().zip(now).map(|(was, now)| self.add((was, Some(now)))).collect())
    }

    fn add(&mut self, pair: Pair) -> usize {
        let (index, is_new) = self.pairs.insert_full(pair);
        self.users.extend(is_new.then(Vec::new));
        index
    }

    fn sight(&self, node: Node) -> Sight {
        self.old.place(node).map_or(Sight::Unmeasured, |(file, line)| (self.sight)(file, line))
    }

    fn measured(&self, pair: usize) -> Option<(&'a str, u32)> {
        let (was, _) = self.pairs[pair];
        self.old.place(was).filter(|_| self.sight(was) != Sight::Unmeasured)
    }

    /// Pairs all that the roots can reach, and gives the pairs that differ.
    fn explore(&mut self) -> Vec<usize> {
        let mut differing = Vec::new();
        let mut names = None;
        let mut next = 0;
        while let Some(&(was, now)) = self.pairs.get_index(next) {
            let referents = self.old.referents(was);
            let content = |linked: &Linked, node| linked.symbol(node).map(|symbol| (symbol.0, symbol.1.len()));
            let partners: Vec<Option<Node>> = match now {
                Some(now) if matches!(was, Node::Foreign(_)) && was == now => Vec::new(),
                Some(now) if content(&self.old, was).is_some_and(|it| Some(it) == content(&self.new, now)) => {
                    self.new.referents(now).into_iter().map(Some).collect()
                }
                Some(_) if self.sight(was) != Sight::Settled => {
                    differing.push(next);
                    Vec::new()
                }
                _ => {
                    let names = names.get_or_insert_with(|| self.old.names());
                    referents.iter().map(|it| self.new.exports.get(names.get(it)?).copied()).collect()
                }
            };
            for pair in referents.into_iter().zip(partners) {
                let index = self.add(pair);
                self.users[index].push(next);
            }
            next += 1;
        }
        differing
    }
}
