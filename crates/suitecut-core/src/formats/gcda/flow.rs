//! The count of every arc of a flow graph, from the counters of the arcs outside a spanning tree.
//!
//! Flow into a block equals flow out of it, so a block with one unknown arc determines that arc (Knuth and Stevenson,
//! "Optimal measurement points for program frequency counts", 1973). The order in which blocks become solvable depends
//! on the graph alone. It is found once, in time linear in the arcs, and kept as a list of sums to replay for each test.

use super::notes::Arc;
use super::records::{Damage, Decoded};

/// The index of a number in the list that [`Sums::evaluate`] extends: the counters, then one number for each sum.
pub(super) type Value = u32;

/// The arcs at each block, as indices into the function's arcs.
pub(super) struct Graph<'a> {
    pub(super) arcs: &'a [Arc],
    pub(super) entering: Vec<Vec<usize>>,
    /// By rising destination, the order in which gcov lists branches.
    pub(super) leaving: Vec<Vec<usize>>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(blocks: u32, arcs: &'a [Arc], sorted: bool) -> Self {
        let mut entering = vec![Vec::new(); blocks as usize];
        let mut leaving = entering.clone();
        for (index, arc) in arcs.iter().enumerate() {
            entering[arc.to as usize].push(index);
            leaving[arc.from as usize].push(index);
        }
        if sorted {
            leaving.iter_mut().for_each(|out| out.sort_by_key(|&arc| arcs[arc].to));
        }
        Graph { arcs, entering, leaving }
    }
}

/// A straight-line program in which each step adds some earlier values and subtracts others.
pub(super) struct Sums {
    pub(super) counters: usize,
    operands: Vec<Value>,
    /// How many operands each step adds, and how many it then subtracts.
    steps: Vec<(u32, u32)>,
    /// clang has no arcs for calls that never return, and its tools drop the sign that this can leave.
    drop_signs: bool,
}

impl Sums {
    /// Plans the solution of `graph`, and gives the value of each arc.
    pub(super) fn solve(graph: &Graph<'_>, drop_signs: bool) -> Decoded<(Sums, Vec<Value>)> {
        let mut sums = Sums { counters: 0, operands: Vec::new(), steps: Vec::new(), drop_signs };
        let mut values = vec![None; graph.arcs.len()];
        let mut unknown = vec![0_usize; graph.entering.len()];
        for (value, arc) in values.iter_mut().zip(graph.arcs) {
            if arc.counted {
                *value = Some(sums.counters as Value);
                sums.counters += 1;
            } else {
                unknown[arc.from as usize] += 1;
                unknown[arc.to as usize] += 1;
            }
        }

        // Flow is not conserved at the entry and the exit, blocks 0 and 1.
        let mut solvable: Vec<usize> = (2..unknown.len()).filter(|&block| unknown[block] == 1).collect();
        while let Some(block) = solvable.pop() {
            let entering = &graph.entering[block];
            let leaving = &graph.leaving[block];
            let Some(&arc) = entering.iter().chain(leaving).find(|&&arc| values[arc].is_none()) else { continue };
            let Arc { from, to, .. } = graph.arcs[arc];
            let (opposite, beside) = if from as usize == block { (entering, leaving) } else { (leaving, entering) };
            let known = |arcs: &[usize]| arcs.iter().filter_map(|&arc| values[arc]).collect::<Vec<_>>();
            values[arc] = Some(sums.difference(&known(opposite), &known(beside)));
            for end in [from as usize, to as usize] {
                unknown[end] -= 1;
                if end >= 2 && unknown[end] == 1 {
                    solvable.push(end);
                }
            }
        }
        let values = values.into_iter().collect::<Option<_>>();
        Ok((sums, values.ok_or(Damage::Inconsistent("a function's counters do not determine its flow"))?))
    }

    pub(super) fn sum(&mut self, added: &[Value]) -> Value {
        self.difference(added, &[])
    }

    fn difference(&mut self, added: &[Value], subtracted: &[Value]) -> Value {
        if let ([only], []) = (added, subtracted) {
            return *only;
        }
        self.operands.extend(added.iter().chain(subtracted));
        self.steps.push((added.len() as u32, subtracted.len() as u32));
        (self.counters + self.steps.len() - 1) as Value
    }

    /// Appends the result of each step to `values`, which holds the counters.
    pub(super) fn evaluate(&self, values: &mut Vec<i64>) {
        let mut operands = self.operands.as_slice();
        for &(added, subtracted) in &self.steps {
            let (added, rest) = operands.split_at(added as usize);
            let (subtracted, rest) = rest.split_at(subtracted as usize);
            operands = rest;
            let total = |terms: &[Value]| terms.iter().fold(0_i64, |sum, &at| sum.wrapping_add(values[at as usize]));
            let result = total(added).wrapping_sub(total(subtracted));
            values.push(if self.drop_signs { result.wrapping_abs() } else { result });
        }
    }
}

/// The arcs among the blocks of one line, where they hold a cycle: a loop written on one line.
pub(super) struct Loops {
    /// For each block of the line, its arcs as (destination, index into `arcs`).
    leaving: Vec<Vec<(usize, usize)>>,
    arcs: Vec<Value>,
}

impl Loops {
    /// `blocks` must be sorted and distinct. `None` if no cycle lies within them.
    pub(super) fn among(blocks: &[u32], graph: &Graph<'_>, values: &[Value]) -> Option<Loops> {
        let inner = |block: u32| {
            let arcs = graph.leaving[block as usize].iter();
            arcs.filter_map(|&arc| Some((blocks.binary_search(&graph.arcs[arc].to).ok()?, values[arc])))
        };
        // Every cycle has an arc that does not lead to a higher block.
        blocks.iter().enumerate().find(|&(from, &block)| inner(block).any(|(to, _)| to <= from))?;
        let mut loops = Loops { leaving: vec![Vec::new(); blocks.len()], arcs: Vec::new() };
        for (from, &block) in blocks.iter().enumerate() {
            for (to, value) in inner(block) {
                loops.leaving[from].push((to, loops.arcs.len()));
                loops.arcs.push(value);
            }
        }
        Some(loops)
    }

    /// How often the line's loops went round: cancels cycles, lowest block first as gcov does, until none is left.
    /// Each cancellation empties an arc, so the cost is at most quadratic in the line's arcs.
    pub(super) fn turns(&self, values: &[i64]) -> i64 {
        let mut left: Vec<i64> = self.arcs.iter().map(|&value| values[value as usize]).collect();
        let mut is_head = vec![false; self.leaving.len()];
        for (from, arcs) in self.leaving.iter().enumerate() {
            arcs.iter().filter(|&&(to, arc)| to <= from && left[arc] > 0).for_each(|&(to, _)| is_head[to] = true);
        }
        let mut turns = 0_i64;
        for head in (0..is_head.len()).filter(|&block| is_head[block]) {
            while let Some(cycle) = self.cycle_through(head, &left) {
                let least = cycle.iter().map(|&arc| left[arc]).min().unwrap_or_default();
                cycle.iter().for_each(|&arc| left[arc] -= least);
                turns = turns.wrapping_add(least);
            }
        }
        turns
    }

    /// The first cycle, depth first, of arcs with flow left that passes through `head` and no lower block.
    fn cycle_through(&self, head: usize, left: &[i64]) -> Option<Vec<usize>> {
        let mut seen = vec![false; self.leaving.len()];
        let mut stack = vec![self.leaving[head].iter()];
        let mut path = Vec::new();
        while let Some(arcs) = stack.last_mut() {
            match arcs.find(|&&(to, arc)| to >= head && left[arc] > 0 && !seen[to]) {
                Some(&(to, arc)) => {
                    path.push(arc);
                    if to == head {
                        return Some(path);
                    }
                    seen[to] = true;
                    stack.push(self.leaving[to].iter());
                }
                None => {
                    stack.pop();
                    path.pop();
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Walks from the entry to the exit through a random graph and counts every arc on the way.
    fn walked_graph(seed: u64) -> (u32, Vec<Arc>, Vec<i64>) {
        let mut random = fastrand::Rng::with_seed(seed);
        let blocks = random.u32(3..20);
        let mut ends = vec![(0, 2)];
        for block in 2..blocks {
            ends.push((block, if block + 1 == blocks { 1 } else { block + 1 }));
            ends.extend((0..random.u32(0..3)).map(|_| (block, random.u32(1..blocks))));
        }
        let mut counts = vec![0; ends.len()];
        for _ in 0..random.u32(0..5) {
            let mut block = 0;
            while block != 1 {
                let choices: Vec<_> = (0..ends.len()).filter(|&arc| ends[arc].0 == block).collect();
                let arc = if random.bool() { choices[0] } else { random.choice(choices).unwrap() };
                counts[arc] += 1;
                block = ends[arc].1;
            }
        }
        // A random spanning tree, with the entry and the exit as one block.
        let mut part: Vec<u32> = (0..blocks).map(|block| block.max(1)).collect();
        let mut arcs: Vec<_> = ends.iter().map(|&(from, to)| Arc { from, to, counted: true, fake: false }).collect();
        let mut order: Vec<_> = (0..arcs.len()).collect();
        random.shuffle(&mut order);
        for arc in order {
            let a = part[arcs[arc].from as usize];
            let b = part[arcs[arc].to as usize];
            arcs[arc].counted = a == b;
            part.iter_mut().filter(|part| **part == a).for_each(|part| *part = b);
        }
        (blocks, arcs, counts)
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn solved_counts_equal_those_of_the_walk(seed: u64) {
            let (blocks, arcs, counts) = walked_graph(seed);
            let (sums, arc_values) = Sums::solve(&Graph::new(blocks, &arcs, true), false).unwrap();
            let mut values = arcs.iter().zip(&counts).filter(|(arc, _)| arc.counted).map(|(_, &n)| n).collect();
            sums.evaluate(&mut values);
            prop_assert_eq!(arc_values.iter().map(|&at| values[at as usize]).collect::<Vec<_>>(), counts);
        }
    }

    #[test]
    fn nested_loops_on_one_line_add_their_turns() {
        // An outer loop of 3 turns through blocks 2 and 3, around an inner loop of 12 through 3 and 4.
        let ends = [(0, 2), (2, 3), (3, 4), (4, 3), (3, 2), (2, 1)];
        let arcs = ends.map(|(from, to)| Arc { from, to, counted: true, fake: false });
        let graph = Graph::new(5, &arcs, true);
        let values = [0, 1, 2, 3, 4, 5];
        assert_eq!(Loops::among(&[2, 3, 4], &graph, &values).unwrap().turns(&[1, 3, 12, 12, 3, 1]), 15);
        assert!(Loops::among(&[2, 4], &graph, &values).is_none());
    }
}
