//! One `mutate`, from a measured store to that store with its kills.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::cost::Budget;
use super::experiment::{Conditions, Experiment};
use super::fair_sample::FairSample;
use super::operators::Set;
use super::population::Population;
use super::question::Question;
use super::shards::{self, MutantShard};
use crate::analysis::kills::{self, Finding};
use crate::analysis::order::{Order, order};
use crate::config::Project;
use crate::hashing::name_for;
use crate::matrix::{Matrix, choose_criteria};
use crate::model::{Criterion, Mutant, MutantStatus};
use crate::paths::glob_set;
use crate::progress::Progress;
use crate::store::facts::Shard;
use crate::store::{Store, TestId};
use crate::switch::MutantId;
use crate::{Error, Result};

#[derive(Debug, Clone, Default)]
pub struct Plan {
    pub conditions: Conditions,
    /// A time limit, most of which goes to finding tests that a cover lacks.
    pub budget: Option<Budget>,
    /// Keep the verdicts that `collect --changed` has carried over.
    pub changed: bool,
    /// Shuffles the mutants, so that any part of them is a fair sample.
    pub seed: u64,
    pub sample: Option<usize>,
    /// Globs for the files to mutate.
    pub include: Vec<String>,
    pub shard: Option<Shard>,
    pub output: PathBuf,
}

/// Finds a witness for each mutant, and writes the store with the kills to the plan's output.
pub fn mutate(project: &Project, store: &Store, plan: &Plan, progress: &dyn Progress) -> Result<Store> {
    store.require_whole()?;
    progress.start("Finding the mutants", None);
    let include = glob_set(&plan.include)?;
    if !include.is_empty() && !store.files().iter().any(|file| include.is_match(&file.path)) {
        return Err(Error::new(format!("no file of the project matches --include {}", plan.include.join(" or ")))
            .cure("Give its path from the project's folder, as in src/parser.c or 'src/*.c'."));
    }
    let population = Population::find(store, &project.root, Set::Choosing, &include, progress)?;
    let chosen = choose(&population, plan)?;
    let is_carried = kills::untried_tests(store).next().is_some();
    // `collect` writes no such fact, even when it carries every test over.
    let is_current = !is_carried && store.fact::<MutantShard>()?.is_some();
    let earlier = if plan.changed || is_current { kills::recorded(store)? } else { Vec::new() };
    let by_output = plan.conditions.by_output || (plan.changed && earlier.iter().any(|it| it.by_output));
    let shards = plan.shard.map_or(1, |shard| shard.count);
    let budget = plan.budget.map(|budget| budget.time(store, project.config.collect.jobs(), shards));
    let time_limit = budget.into_iter().chain(plan.conditions.time_limit).min();
    let conditions = Conditions { by_output, time_limit, ..plan.conditions.clone() };
    let mut known: BTreeMap<Mutant, Finding> = earlier.into_iter().map(|it| (it.mutant.clone(), it)).collect();

    let ours = chosen
        .iter()
        .copied()
        .zip(0..)
        .filter(|&(_, place)| plan.shard.is_none_or(|it| place % it.count + 1 == it.number));
    let ours: Vec<MutantId> = ours.map(|(id, _)| id).collect();
    let mut question = question(&population, &ours, &known, by_output, is_carried);
    question.hunts = budget.is_some();
    if !question.open.is_empty() {
        let Order { tests, covering, .. } = order_by_coverage(store, progress)?;
        question.order = tests;
        question.leading = covering;
    }
    let folder = plan.shard.map_or("mutants".into(), |shard| format!("mutants-{}-of-{}", shard.number, shard.count));
    let experiment = Experiment { project, store, population: &population, conditions: &conditions, folder, progress };
    let answers = experiment.run(&question)?;

    // What is not tried now keeps its verdict, unless the code or the tests have changed under it.
    let current: BTreeSet<&Mutant> = population.ids().map(|id| population.mutant(id)).collect();
    known.retain(|mutant, _| current.contains(mutant) || !(include.is_empty() || include.is_match(&mutant.file)));
    let settled: BTreeSet<&Mutant> = ours.iter().map(|&id| population.mutant(id)).collect();
    for finding in known.values_mut().filter(|it| is_carried && is_spared(it) && !settled.contains(&it.mutant)) {
        finding.status = MutantStatus::Undecided;
    }
    for id in chosen.iter().copied() {
        let mutant = population.mutant(id);
        let (status, witness) = match answers.get(&id) {
            Some(answer) => (answer.status, answer.witness),
            None if !population.may_be_reached(id) => (MutantStatus::NotCovered, None),
            None if known.contains_key(mutant) => continue,
            None => (MutantStatus::Undecided, None),
        };
        known.insert(
            mutant.clone(),
            Finding { mutant: mutant.clone(), status, killed_by: Vec::from_iter(witness), by_output },
        );
    }

    let status = |id: &MutantId| {
        answers.get(id).is_none_or(|answer| !answer.is_late).then(|| known[population.mutant(*id)].status)
    };
    let sample = FairSample::of(ours.iter().map(status));

    progress.start("Storing the kills", None);
    let writer = kills::write(store, &Vec::from_iter(known.into_values()), &plan.output, progress)?;
    let names: Vec<&str> = store.tests().iter().map(|test| test.name.as_str()).collect();
    let mutants: Vec<&Mutant> = chosen.iter().map(|&id| population.mutant(id)).collect();
    let mut not_mutated = shards::not_mutated(store)?;
    not_mutated.retain(|path, _| !include.is_empty() && !include.is_match(path));
    not_mutated.extend(population.not_mutated.clone());
    let run = name_for(&(names, mutants, by_output))?;
    writer.set_fact(&MutantShard { shard: plan.shard, run, sample, not_mutated })?;
    writer.finish()
}

/// The mutants of this run and its other shards, in the order in which they are tried.
fn choose(population: &Population, plan: &Plan) -> Result<Vec<MutantId>> {
    let mut chosen: Vec<MutantId> = population.ids().collect();
    if chosen.is_empty() {
        return Err(Error::new("the measured code has nothing to mutate").cure(
            "Functions are mutated, apart from those in test files; docs/mutating.md lists the languages. Name other \
             files with --include GLOB.",
        ));
    }
    fastrand::Rng::with_seed(plan.seed).shuffle(&mut chosen);
    chosen.truncate(plan.sample.unwrap_or(usize::MAX));
    Ok(chosen)
}

fn is_spared(finding: &Finding) -> bool {
    matches!(finding.status, MutantStatus::Survived | MutantStatus::NotCovered)
}

fn question(
    population: &Population,
    mutants: &[MutantId],
    known: &BTreeMap<Mutant, Finding>,
    by_output: bool,
    is_carried: bool,
) -> Question {
    let mut question = Question::default();
    for id in mutants.iter().copied().filter(|&id| population.may_be_reached(id)) {
        question.built.push(id);
        // A failure kills under both rules, and what spares the output spares the outcome.
        match known.get(population.mutant(id)) {
            Some(earlier) if earlier.status == MutantStatus::Invalid => _ = question.invalid.insert(id),
            Some(earlier) if earlier.status == MutantStatus::Killed && (by_output || !earlier.by_output) => {
                question.kept.extend(&earlier.killed_by);
            }
            Some(earlier) if is_spared(earlier) && (earlier.by_output || !by_output) => {
                if is_carried {
                    question.tried_before.insert(id);
                    question.open.push(id);
                }
            }
            _ => question.open.push(id),
        }
    }
    question
}

/// Every test as `order` gives it, without regard to kills.
pub(super) fn order_by_coverage(store: &Store, progress: &dyn Progress) -> Result<Order> {
    let criteria = store.criteria().without(Criterion::Calls).without(Criterion::Mutant);
    let matrix = Matrix::load(store, choose_criteria(store, &[], criteria)?)?;
    order(&matrix, &Vec::from_iter(0..store.tests().len() as TestId), &[], progress)
}
