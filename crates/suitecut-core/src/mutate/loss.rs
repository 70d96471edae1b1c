//! How much of the suite's power a list keeps, measured on mutants that played no part in choosing it.

use std::collections::BTreeSet;

use globset::GlobSet;
use serde::{Deserialize, Serialize};

use super::experiment::{Conditions, Experiment};
use super::interval::wilson;
use super::operators::Set;
use super::population::Population;
use super::question::Question;
use super::workflow::order_by_coverage;
use crate::analysis::kills;
use crate::config::Project;
use crate::hashing::name_for;
use crate::model::{Kind, MutantStatus};
use crate::progress::Progress;
use crate::store::facts::Fact;
use crate::store::{Store, TestId};
use crate::switch::MutantId;
use crate::{Error, Result};

/// A store remembers the loss of this many lists.
const REMEMBERED: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct MeasuredLoss {
    /// How many fresh mutants compiled and were tried.
    pub tried: u32,
    /// Those among them that were not tried to the end. They count for neither the suite nor the list.
    pub undecided: u32,
    pub killed_by_suite: u32,
    pub killed_by_list: u32,
    /// The 95 % interval of the share of the suite's kills that the list keeps.
    pub low: f64,
    pub high: f64,
    pub by_output: bool,
}

/// By the name of each list, oldest first.
#[derive(Default, Serialize, Deserialize)]
struct Losses(Vec<(String, MeasuredLoss)>);

impl Fact for Losses {
    const KEY: &'static str = "losses";
}

/// Which fresh mutants to try.
#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub size: usize,
    pub seed: u64,
}

impl MeasuredLoss {
    /// The loss of exactly this list, if it has been measured.
    pub fn of(store: &Store, list: &[TestId]) -> Result<Option<Self>> {
        let Some(Losses(losses)) = store.fact()? else { return Ok(None) };
        let name = list_name(store, list)?;
        Ok(losses.into_iter().find(|(list, _)| *list == name).map(|(_, loss)| loss))
    }

    /// Output counts as a kill if it did for the store's own mutants.
    pub fn measure(
        project: &Project,
        store: &Store,
        list: &[TestId],
        sample: Sample,
        conditions: &Conditions,
        progress: &dyn Progress,
    ) -> Result<Self> {
        progress.start("Finding fresh mutants", None);
        let population = Population::find(store, &project.root, Set::Fresh, &GlobSet::empty(), progress)?;
        let known = kills::recorded(store)?;
        let by_output = conditions.by_output || known.iter().any(|finding| finding.by_output);
        let mut fresh: Vec<MutantId> = population.ids().filter(|&id| population.may_be_reached(id)).collect();
        if fresh.is_empty() {
            return Err(Error::new("the code that the tests run has no fresh mutant")
                .cure("They are made in comparisons, arithmetic and numbers in the functions of the measured code."));
        }
        fastrand::Rng::with_seed(sample.seed).shuffle(&mut fresh);
        // Some will not compile.
        fresh.truncate(sample.size.saturating_mul(2));

        let listed: BTreeSet<TestId> = list.iter().copied().collect();
        let all = order_by_coverage(store, progress)?.tests;
        let (mut order, others): (Vec<TestId>, Vec<TestId>) = all.into_iter().partition(|test| listed.contains(test));
        order.extend(others);
        let question = Question {
            built: fresh.clone(),
            open: fresh,
            enough: Some(sample.size),
            order,
            leading: listed.len(),
            ..Question::default()
        };
        let conditions = &Conditions { by_output, ..conditions.clone() };
        let folder = "fresh-mutants".into();
        let answers =
            Experiment { project, store, population: &population, conditions, folder, progress }.run(&question)?;

        let count = |status| answers.values().filter(|answer| answer.status == status).count() as u32;
        let killed_by_suite = count(MutantStatus::Killed);
        let killed_by_list =
            answers.values().filter_map(|answer| answer.witness).filter(|it| listed.contains(it)).count() as u32;
        let (low, high) = wilson(killed_by_list, killed_by_suite);
        let tried = answers.len() as u32 - count(MutantStatus::Invalid);
        Ok(Self {
            tried,
            undecided: count(MutantStatus::Undecided),
            killed_by_suite,
            killed_by_list,
            low,
            high,
            by_output,
        })
    }

    /// Replaces the store by one that knows this loss too.
    pub fn remember(self, store: &Store, list: &[TestId], progress: &dyn Progress) -> Result<()> {
        let name = list_name(store, list)?;
        let Losses(mut losses) = store.fact()?.unwrap_or_default();
        losses.retain(|(list, _)| *list != name);
        losses.push((name, self));
        losses.drain(..losses.len().saturating_sub(REMEMBERED));
        let kills = store.map_tests(Kind::Mutant, |kills| kills)?;
        let writer = store.with_mutants(store.path(), store.points(Kind::Mutant)?, &kills, progress)?;
        writer.set_fact(&Losses(losses))?;
        writer.finish().map(drop)
    }
}

/// A loss holds for a list, a suite and a version of the code.
fn list_name(store: &Store, list: &[TestId]) -> Result<String> {
    let listed: BTreeSet<TestId> = list.iter().copied().collect();
    let tests: Vec<&str> = store.tests().iter().map(|test| test.name.as_str()).collect();
    let files: BTreeSet<_> = store.files().iter().map(|file| (&file.path, file.digest)).collect();
    name_for(&(listed, tests, files))
}
