//! One object's notes, compiled into the arithmetic that turns its counters into counts of points.
//!
//! The counts are those of gcov, or of `llvm-cov gcov` for clang's files. Each block *owns* some of the lines that it
//! lists. A line that has owners counts the flow that enters them from other blocks, plus the turns of the loops among
//! them; any other line counts the executions of the blocks that list it. Compiling is linear in the notes, and a test
//! then costs a few additions for each arc of the functions that it ran.

use std::collections::BTreeMap;
use std::path::Path;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::flow::{Graph, Loops, Sums, Value};
use super::notes::{Function, Notes};
use super::records::{Damage, Decoded, TAG_ARC_COUNTS, TAG_FUNCTION, TAG_SUMMARY, Words};
use crate::Result;
use crate::formats::context::Context;
use crate::formats::sink::{Sink, branch_name};
use crate::model::{FileId, Kind};

pub(super) struct Object {
    /// By the functions' idents.
    plans: HashMap<u32, Plan>,
    files: Vec<FileId>,
    /// The functions in measured files.
    pub(super) functions: Vec<(FileId, String)>,
}

struct Plan {
    checksums: [u32; 2],
    sums: Sums,
    function: Option<(u32, Value)>,
    lines: Vec<(u32, Value)>,
    loops: Vec<(u32, Loops)>,
    branches: Vec<(u32, Value)>,
}

/// A file of the notes, and a line of it.
type Place = (u32, u32);

/// The blocks of one function at one line. A block that lists the line twice stands here twice, as it does in gcov.
#[derive(Default)]
struct Blocks {
    listing: Vec<u32>,
    owning: Vec<u32>,
    /// Those whose branches are shown at this line.
    branching: Vec<u32>,
}

fn blocks_by_line(function: &Function, from_clang: bool) -> BTreeMap<Place, Blocks> {
    let mut lines = BTreeMap::<Place, Blocks>::new();
    for runs in function.runs.chunk_by(|a, b| a.block == b.block) {
        let block = runs[0].block;
        let mut owned = None;
        let last_line = runs.iter().flat_map(|run| &run.lines).next_back();
        for run in runs {
            for line in &run.lines {
                let blocks = lines.entry((run.file, *line)).or_default();
                blocks.listing.push(block);
                blocks.owning.extend(from_clang.then_some(block));
                blocks.branching.extend((from_clang && Some(line) == last_line).then_some(block));
            }
            // gcov gives a block the highest line of each run, and still takes the last block for the exit.
            owned = run.lines.iter().max().map(|&line| (run.file, line)).or(owned);
            if let Some(place) = owned.filter(|_| !from_clang && block != 0 && block + 1 != function.blocks) {
                let blocks = lines.entry(place).or_default();
                blocks.owning.push(block);
                blocks.branching.push(block);
            }
        }
    }
    lines
}

/// What the functions of one object need to know of each other.
struct Compiler<'a> {
    notes: &'a Notes,
    context: &'a Context<'a>,
    /// For each file of the notes; `None` where it is not measured.
    files: Vec<Option<FileId>>,
    /// How many functions start at each place.
    starts: HashMap<Place, usize>,
    /// The lines that some function owns, outside those that are counted apart.
    owned: HashSet<Place>,
}

impl Compiler<'_> {
    /// Functions that start on one line, such as the instances of a template, are counted apart and then added.
    fn is_counted_apart(&self, function: &Function, place: Place) -> bool {
        is_within(function, place) && self.starts.get(&(function.file, function.start_line)) > Some(&1)
    }

    fn plan(&self, function: &Function, lines: &BTreeMap<Place, Blocks>) -> Decoded<Plan> {
        let graph = Graph::new(function.blocks, &function.arcs, !self.notes.from_clang);
        let (sums, values) = Sums::solve(&graph, self.notes.from_clang)?;
        let mut plan = Plan {
            checksums: function.checksums,
            sums,
            function: None,
            lines: Default::default(),
            loops: Default::default(),
            branches: Default::default(),
        };
        let catalogue = self.context.catalogue;
        // Summed once for each block, so that many lines of a block with many arcs stay cheap.
        let mut executions = vec![None; graph.leaving.len()];
        let mut executions_of = |block: u32, sums: &mut Sums| {
            let leaving = graph.leaving[block as usize].iter().map(|&arc| values[arc]);
            *executions[block as usize].get_or_insert_with(|| sums.sum(&leaving.collect::<Vec<_>>()))
        };
        if let Some(file) = self.files[function.file as usize].filter(|_| !function.artificial) {
            let id = catalogue.intern(Kind::Function, Some(file), function.start_line, &function.name);
            catalogue.set_end_line(id, function.end_line.unwrap_or(0));
            plan.function = Some((id, executions_of(0, &mut plan.sums)));
        }

        for (&place, blocks) in lines {
            let (Some(file), line) = (self.files[place.0 as usize], place.1) else { continue };
            let id = catalogue.intern(Kind::Line, Some(file), line, "");
            let apart = self.is_counted_apart(function, place);
            let mut terms = Vec::new();
            if !blocks.owning.is_empty() {
                let owners = blocks.owning.iter().copied().sorted_unstable().dedup().collect_vec();
                let from_outside = |&&arc: &&usize| owners.binary_search(&graph.arcs[arc].from).is_err();
                for &block in &blocks.owning {
                    terms.extend((block == 0).then(|| executions_of(0, &mut plan.sums)));
                    terms.extend(graph.entering[block as usize].iter().filter(from_outside).map(|&arc| values[arc]));
                }
                plan.loops.extend(Loops::among(&owners, &graph, &values).map(|loops| (id, loops)));
            } else if apart || !self.owned.contains(&place) {
                terms.extend(blocks.listing.iter().map(|&block| executions_of(block, &mut plan.sums)));
            }
            plan.lines.push((id, plan.sums.sum(&terms)));

            // A plain C function has its lines to itself in every object; C++ and inlined code may not.
            let alone = !apart && is_within(function, place) && !function.name.starts_with("_Z");
            let real = |block: u32| graph.leaving[block as usize].iter().filter(|&&arc| !graph.arcs[arc].fake);
            let outcomes = blocks.branching.iter().filter(|&&block| real(block).nth(1).is_some());
            for (index, &arc) in outcomes.flat_map(|&block| real(block)).enumerate() {
                let name = branch_name(index, if alone { "" } else { &function.name });
                plan.branches.push((catalogue.intern(Kind::Branch, Some(file), line, &name), values[arc]));
            }
        }
        Ok(plan)
    }
}

fn is_within(function: &Function, (file, line): Place) -> bool {
    file == function.file && (function.start_line..=function.end_line.unwrap_or(u32::MAX)).contains(&line)
}

impl Object {
    /// Interns the points of `notes`.
    pub(super) fn compile(notes: &Notes, context: &Context<'_>) -> Decoded<Object> {
        let files = notes.files.iter().map(|name| context.file(name, notes.folder.as_deref())).collect();
        let mut compiler = Compiler { notes, context, files, starts: HashMap::new(), owned: HashSet::new() };
        let written = || notes.functions.iter().filter(|function| !function.artificial);
        for function in written() {
            *compiler.starts.entry((function.file, function.start_line)).or_default() += 1;
        }
        let lines_of = |function: &Function| match function.artificial {
            true => BTreeMap::new(),
            false => blocks_by_line(function, notes.from_clang),
        };
        let lines: Vec<_> = notes.functions.iter().map(lines_of).collect();
        for (function, lines) in notes.functions.iter().zip(&lines) {
            for (&place, blocks) in lines {
                if !blocks.owning.is_empty() && !compiler.is_counted_apart(function, place) {
                    compiler.owned.insert(place);
                }
            }
        }
        let plan = |(function, lines): (&Function, _)| Ok((function.ident, compiler.plan(function, lines)?));
        let measured = |function: &Function| Some((compiler.files[function.file as usize]?, function.name.clone()));
        Ok(Object {
            plans: notes.functions.iter().zip(&lines).map(plan).collect::<Decoded<_>>()?,
            files: compiler.files.iter().flatten().copied().collect(),
            functions: written().filter_map(measured).collect(),
        })
    }

    /// Fails if another .gcno of the object `name` has one of these functions in another place or shape.
    pub(super) fn check_build(notes: &Notes, name: &Path, gcno: &Path, context: &Context<'_>) -> Result<()> {
        notes.functions.chunk_by(|a, b| a.file == b.file).try_for_each(|functions| {
            let written = &notes.files[functions[0].file as usize];
            let Some(file) = context.file(written, notes.folder.as_deref()) else { return Ok(()) };
            let landmark = |function: &Function| {
                let lines: Vec<_> = function.runs.iter().map(|run| &run.lines).collect();
                context.landmark((name, &function.name), (function.start_line, function.arcs.len(), lines))
            };
            context.check_build(file, &functions.iter().map(landmark).collect::<Vec<_>>(), gcno)
        })
    }

    /// Adds the records of a .gcda file, which follow its header in `words`.
    pub(super) fn count(&self, mut words: Words<'_>, major: u32, sink: &mut Sink<'_, '_>) -> Decoded<()> {
        sink.note_files(&self.files);
        [Kind::Function, Kind::Line, Kind::Branch].into_iter().for_each(|kind| sink.recorder.measure(kind));
        let mut plan = None;
        let mut values = Vec::new();
        // Every compiler ends the file with a zero tag.
        while !words.is_empty() {
            let Some(mut record) = words.record()? else { return Ok(()) };
            match record.tag {
                // An empty record stands for a function that the linker took from another object.
                TAG_FUNCTION if record.data.is_empty() => plan = None,
                TAG_FUNCTION => {
                    let ident = record.data.word()?;
                    let checksums = [record.data.word()?, record.data.word()?];
                    let known = self.plans.get(&ident).filter(|plan| plan.checksums == checksums);
                    plan = Some(known.ok_or(Damage::OtherCompile)?);
                }
                TAG_ARC_COUNTS => {
                    let Some(plan) = plan.take() else { continue };
                    if record.data.len() + record.zeros != plan.sums.counters * size_of::<i64>() {
                        return Err(Damage::OtherCompile);
                    }
                    values.clear();
                    values.extend(record.data.counters());
                    if values.iter().any(|&counter| counter != 0) {
                        plan.count(&mut values, sink);
                    }
                }
                TAG_SUMMARY if major >= 9 => sink.merged |= record.data.word()? > 1,
                _ => {}
            }
        }
        Err(Damage::Truncated)
    }
}

impl Plan {
    fn count(&self, values: &mut Vec<i64>, sink: &mut Sink<'_, '_>) {
        self.sums.evaluate(values);
        let mut add = |kind, points: &[(u32, Value)]| {
            points.iter().for_each(|&(id, value)| sink.hit(kind, id, values[value as usize]));
        };
        add(Kind::Function, self.function.as_slice());
        add(Kind::Line, &self.lines);
        add(Kind::Branch, &self.branches);
        self.loops.iter().for_each(|(id, loops)| sink.hit(Kind::Line, *id, loops.turns(values)));
    }
}
