//! `suitecut minimize`: the cheapest suite with the same coverage.

mod args;
mod text;

use std::collections::BTreeMap;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;
use suitecut_core::analysis::minimize::{Cost, Coverers, Minimized, minimize};
use suitecut_core::matrix::Matrix;
use suitecut_core::model::Criteria;
use suitecut_core::mutate::MeasuredLoss;
use suitecut_core::progress::Progress;

use crate::console::Console;
use crate::exit::Exit;
use crate::goal::{cost_json, coverable};
use crate::input::{self, refuse_store};
use crate::loss::Loss;

pub(crate) use args::Args;

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    args.certificate.as_deref().map(refuse_store).transpose()?;
    let store = args.input.open(console)?;
    let options = args.options(&store, console)?;
    let matrix = args.by.matrix(&store, coverable(&store, &args.by.by)?, console)?;
    console.defer_interrupt();
    let found = minimize(&store, &matrix, &options, console)?;

    args.list.write(found.kept.iter().map(|&test| matrix.name(test)))?;
    if let Some(path) = &args.certificate {
        found.certificate(&store, &matrix, &options.goal)?.write(path)?;
    }
    let loss = Loss::of(&store, &matrix, found.kept.iter().copied())?;
    let fresh_mutants = MeasuredLoss::of(&store, &found.kept)?;
    if console.wants_json() {
        console.print_json(&Json { fresh_mutants, ..Json::new(&matrix, &found, loss, args.explain) })?;
    } else {
        let can_mutate = !store.settings()?.is_empty();
        let text = text::Text {
            args: &args,
            options: &options,
            matrix: &matrix,
            found: &found,
            loss: &loss,
            fresh_mutants,
            can_mutate,
        };
        console.print(&text.summary(console))?;
    }
    Ok(if console.interrupted() { Exit::Interrupted } else { Exit::Done })
}

#[derive(Serialize)]
struct Json<'a> {
    criteria: Criteria,
    kept: Vec<&'a str>,
    unit: Cost,
    cost: Value,
    cover_cost: Value,
    lower_bound: Value,
    optimal: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    most_coverage_proven: Option<bool>,
    not_judged: BTreeMap<&'a str, &'a str>,
    #[serde(flatten)]
    loss: Loss,
    #[serde(skip_serializing_if = "Option::is_none")]
    fresh_mutants: Option<MeasuredLoss>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    lost_faults: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    covered_by: Option<BTreeMap<&'a str, Vec<&'a str>>>,
}

impl<'a> Json<'a> {
    fn new(matrix: &'a Matrix, found: &'a Minimized, loss: Loss, explain: bool) -> Self {
        let covered_by = || {
            let coverers = Coverers::new(matrix, &found.kept);
            let explain = |test| (matrix.name(test), matrix.names(&coverers.of(test)));
            text::dropped(matrix, found).into_par_iter().map(explain).collect()
        };
        Self {
            criteria: matrix.criteria(),
            kept: matrix.names(&found.kept),
            unit: found.unit,
            cost: cost_json(found.unit, found.cost),
            cover_cost: cost_json(found.unit, found.cover_cost),
            lower_bound: cost_json(found.unit, found.lower_bound),
            optimal: found.is_optimal(),
            most_coverage_proven: found.shortfall.map(|shortfall| shortfall.is_best),
            not_judged: input::not_judged(matrix),
            loss,
            fresh_mutants: None,
            lost_faults: &found.lost_faults,
            covered_by: explain.then(covered_by),
        }
    }
}
