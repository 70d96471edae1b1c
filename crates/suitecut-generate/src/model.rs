//! A made-up program, and the tests that run it. Each test follows from the seed and its number alone, so a larger
//! suite starts with the tests of a smaller one.

use std::ops::Range;

use fastrand::Rng;

pub(crate) const FUNCTION_LINES: u32 = 25;
pub(crate) const MODULE_FUNCTIONS: u32 = 8;

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub(crate) enum Shape {
    /// 100,000 lines, about 1,400 a test: shared start-up code, modules of skewed popularity, many duplicates
    System,
    /// 1,000,000 lines, about 30 a test, which gives tens of thousands of clusters
    Unit,
    /// 100,000 lines, about 300 a test, each line on its own and no duplicates: merging gains little
    Diverse,
}

struct Settings {
    modules: u32,
    /// Modules that every test runs whole.
    start_up: u32,
    modules_per_test: Range<u32>,
    /// The chance that a test calls a function of a module that it visits. It always calls one.
    call_chance: f64,
    longest_block: u32,
    /// The exponent of Zipf's law for the modules' popularity.
    skew: f64,
    duplicates: f64,
    near_duplicates: f64,
}

impl Shape {
    fn settings(self) -> Settings {
        let system = Settings {
            modules: 500,
            start_up: 2,
            modules_per_test: 8..19,
            call_chance: 0.6,
            longest_block: 11,
            skew: 1.0,
            duplicates: 0.1,
            near_duplicates: 0.3,
        };
        match self {
            Self::System => system,
            Self::Unit => {
                Settings { modules: 5000, start_up: 0, modules_per_test: 1..2, call_chance: 0.15, skew: 0.3, ..system }
            }
            Self::Diverse => Settings {
                start_up: 0,
                modules_per_test: 4..11,
                call_chance: 0.4,
                longest_block: 1,
                skew: 0.5,
                duplicates: 0.0,
                near_duplicates: 0.0,
                ..system
            },
        }
    }
}

/// Lines that always run together.
struct Block {
    lines: Range<u32>,
    /// The chance that a call of its function runs it.
    chance: f64,
}

pub(crate) struct Model {
    seed: u64,
    settings: Settings,
    blocks: Vec<Block>,
    /// The blocks of each function. The first is its entry.
    functions: Vec<Range<usize>>,
    /// The running sum of the popularity of the modules after the start-up code.
    popularity: Vec<f64>,
}

impl Model {
    pub(crate) fn new(shape: Shape, seed: u64) -> Self {
        let settings = shape.settings();
        let mut random = Rng::with_seed(seed);
        let mut blocks = Vec::new();
        let mut functions = Vec::new();
        for function in 0..settings.modules * MODULE_FUNCTIONS {
            let first = blocks.len();
            let end = (function + 1) * FUNCTION_LINES;
            let mut line = function * FUNCTION_LINES;
            while line < end {
                let lines = line..end.min(line + random.u32(1..=settings.longest_block));
                // Most code is ordinary; one block in five handles a rare case.
                let chance =
                    if random.u8(..5) == 0 { 0.1f64.powf(1.0 + 2.0 * random.f64()) } else { 0.2 + 0.8 * random.f64() };
                line = lines.end;
                blocks.push(Block { lines, chance: if blocks.len() == first { 1.0 } else { chance } });
            }
            functions.push(first..blocks.len());
        }
        let add_rank = |sum: &mut f64, rank: u32| {
            *sum += f64::from(rank).powf(-settings.skew);
            Some(*sum)
        };
        let popularity = (1..=settings.modules - settings.start_up).scan(0.0, add_rank).collect();
        Self { seed, settings, blocks, functions, popularity }
    }

    pub(crate) fn modules(&self) -> u32 {
        self.settings.modules
    }

    /// The lines that a test runs, ascending. Line `n` lies in function `n / FUNCTION_LINES`.
    pub(crate) fn lines(&self, test: usize) -> impl Iterator<Item = u32> {
        self.blocks_of(test).into_iter().flat_map(|block| self.blocks[block].lines.clone())
    }

    fn blocks_of(&self, test: usize) -> Vec<usize> {
        let mut random = Rng::with_seed(Rng::with_seed(self.seed ^ (test as u64 + 1) << 20).u64(..));
        let kind = if test == 0 { 1.0 } else { random.f64() };
        let mut blocks = if kind < self.settings.duplicates {
            self.blocks_of(random.usize(..test))
        } else if kind < self.settings.duplicates + self.settings.near_duplicates {
            self.vary(self.blocks_of(random.usize(..test)), &mut random)
        } else {
            self.invent(&mut random)
        };
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }

    fn invent(&self, random: &mut Rng) -> Vec<usize> {
        let mut blocks = Vec::from_iter(0..self.first_block_after_start_up());
        let total = self.popularity[self.popularity.len() - 1];
        for _ in 0..random.u32(self.settings.modules_per_test.clone()) {
            let drawn = random.f64() * total;
            let module = self.settings.start_up + self.popularity.partition_point(|&sum| sum < drawn) as u32;
            let surely = random.u32(..MODULE_FUNCTIONS);
            for function in 0..MODULE_FUNCTIONS {
                if function == surely || random.f64() < self.settings.call_chance {
                    self.call((module * MODULE_FUNCTIONS + function) as usize, &mut blocks, random);
                }
            }
        }
        blocks
    }

    /// Takes other paths through a few of a test's functions, until something differs.
    fn vary(&self, original: Vec<usize>, random: &mut Rng) -> Vec<usize> {
        let own = original.partition_point(|&block| block < self.first_block_after_start_up());
        let mut blocks = original.clone();
        for attempt in 0..20 {
            if attempt >= 2 && blocks != original {
                break;
            }
            let line = self.blocks[original[random.usize(own..original.len())]].lines.start;
            let function = (line / FUNCTION_LINES) as usize;
            blocks.retain(|block| !self.functions[function].contains(block));
            self.call(function, &mut blocks, random);
            blocks.sort_unstable();
        }
        blocks
    }

    fn call(&self, function: usize, blocks: &mut Vec<usize>, random: &mut Rng) {
        blocks.extend(self.functions[function].clone().filter(|&block| random.f64() < self.blocks[block].chance));
    }

    fn first_block_after_start_up(&self) -> usize {
        self.functions[(self.settings.start_up * MODULE_FUNCTIONS) as usize].start
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn suite(shape: Shape, seed: u64) -> Vec<Vec<u32>> {
        let model = Model::new(shape, seed);
        (0..1000).map(|test| model.lines(test).collect()).collect()
    }

    #[test]
    fn each_shape_has_its_size_and_its_duplicates() {
        for (shape, lines, distinct) in [
            (Shape::System, 1300..1500, 870..930),
            (Shape::Unit, 25..35, 800..930),
            (Shape::Diverse, 250..350, 1000..1001),
        ] {
            let suite = suite(shape, 1);
            let found = (suite.iter().map(Vec::len).sum::<usize>() / 1000, HashSet::<_>::from_iter(suite).len());
            assert!(lines.contains(&found.0) && distinct.contains(&found.1), "{shape:?}: {found:?}");
        }
    }

    #[test]
    fn the_seed_decides_the_suite() {
        assert_eq!(suite(Shape::Unit, 1), suite(Shape::Unit, 1));
        assert_ne!(suite(Shape::Unit, 1), suite(Shape::Unit, 2));
    }
}
