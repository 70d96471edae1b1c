//! `suitecut cluster`: groups of tests that run the same code.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use serde::Serialize;
use suitecut_core::analysis::cluster::{self, Clustering, Options};
use suitecut_core::matrix::Matrix;
use suitecut_core::model::{Criteria, Criterion};
use suitecut_core::progress::Progress;
use suitecut_core::store::Store;

use crate::console::Console;
use crate::exit::Exit;
use crate::input::{self, ByArgs, InputArgs, ListOutArgs};
use crate::summary::Summary;
use crate::versions::fraction;
use crate::words::{self, counted, number, percent};

const EXAMPLES: &str = "\
Examples:
  suitecut cluster                                 as many clusters as the coverage suggests
  suitecut cluster --ignore-common 90              finer ones, without the code that nearly all tests run
  suitecut cluster --clusters 20 --sample 3 --list-out look.txt";

const ONLY_COMMON: &str = "runs only common points";
/// A suite with fewer clusters than this is probably ruled by its start-up code.
const FEW_CLUSTERS: usize = 5;

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    method: ClusteringArgs,
    /// Choose N tests of each cluster, its seed first. Without this, --list-out writes one of each
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,
    #[command(flatten)]
    list: ListOutArgs,
    #[command(flatten)]
    input: InputArgs,
}

/// How tests are clustered.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct ClusteringArgs {
    /// Make N clusters [default: the estimate]
    #[arg(long, value_name = "N")]
    clusters: Option<NonZeroUsize>,
    /// Leave out the points that at least PCT % of the tests run
    #[arg(long, value_name = "PCT", value_parser = percentage)]
    ignore_common: Option<f64>,
    /// Pass over a seed whose coefficients are within X of a stronger one's [default: min(0.001, 1/tests)]
    #[arg(long, value_name = "X", value_parser = fraction)]
    epsilon: Option<f64>,
    #[command(flatten)]
    by: ByArgs,
}

pub(crate) fn percentage(text: &str) -> Result<f64, &'static str> {
    let value = text.trim_end_matches(['%', ' ']).parse().ok();
    value.filter(|value| (1.0..=100.0).contains(value)).ok_or("give a percentage from 1 to 100, such as 90")
}

impl ClusteringArgs {
    /// Clusters every test that has coverage, failed ones too: a cluster drops no test.
    pub(crate) fn cluster(&self, store: &Store, console: &Console) -> Result<(Matrix, Clustering)> {
        let criteria = self.by.criteria(store, cluster::default_criteria(store))?;
        ensure!(
            !criteria.contains(Criterion::Calls),
            "clustering compares sets of points, and a call sequence is not one\nUse --by line, branch or function."
        );
        console.start("Clustering", None);
        let matrix = Matrix::load_measured(store, criteria)?;
        let options = Options {
            epsilon: self.epsilon,
            clusters: self.clusters.map(usize::from),
            ignore_common: self.ignore_common,
        };
        let clustering = cluster::cluster(&matrix, &options);
        ensure!(
            !clustering.clusters.is_empty() || clustering.only_common.is_empty(),
            "--ignore-common leaves no point to cluster by\nRaise the percentage, or leave the option out."
        );
        if self.clusters.is_some_and(|wanted| clustering.clusters.len() < wanted.get()) {
            console
                .warn(&format!("the tests differ enough for only {}", counted(clustering.clusters.len(), "cluster")));
        }
        Ok((matrix, clustering))
    }
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let store = args.input.open(console)?;
    let (matrix, clustering) = args.method.cluster(&store, console)?;
    let labels = cluster::labels(&store, &matrix, &clustering)?;
    let sample_size = args.sample.map(usize::from).or(args.list.list_out.as_ref().map(|_| 1));
    let sample = sample_size.map(|size| matrix.names(&clustering.sample(&matrix, size)));
    args.list.write(sample.iter().flatten().copied())?;
    if console.wants_json() {
        console.print_json(&Json::new(&matrix, &clustering, &labels, sample))?;
        return Ok(Exit::Done);
    }

    let mut summary = console.summary();
    describe(&matrix, &clustering, &labels, &mut summary);
    match (&sample, &args.list.list_out) {
        (Some(sample), Some(path)) => {
            summary.gap().line(format!("Wrote a sample of {} to {}.", counted(sample.len(), "test"), path.display()));
        }
        (Some(sample), None) => {
            summary.heading(format!("Sample: {}", counted(sample.len(), "test")));
            summary.list(&[""], sample.iter().map(|&name| [name.to_owned()]));
        }
        (None, _) => {}
    }
    summary.not_judged(&matrix, "in no cluster");
    if clustering.clusters.len() < FEW_CLUSTERS && args.method.clusters.or(args.sample).is_none() {
        summary.next(args.input.again("cluster --ignore-common 90 --clusters 10"), "finer clusters");
    } else if sample.is_none() {
        summary.next(args.input.again("cluster --sample 3 --list-out sample.txt"), "a few tests of each cluster");
    }
    console.print(summary.next("suitecut compare OLD NEW", "after a change: do these clusters still serve?"))?;
    Ok(Exit::Done)
}

/// The answer, and a row for each cluster.
pub(crate) fn describe(matrix: &Matrix, clustering: &Clustering, labels: &[String], summary: &mut Summary) {
    let tests: usize = clustering.groups().map(<[_]>::len).sum();
    summary.heading(format!(
        "{} in {}, by {} (the estimate is {:.2})",
        counted(tests, "test"),
        counted(clustering.clusters.len(), "cluster"),
        words::criteria(matrix.criteria()),
        clustering.estimate
    ));
    let rows = clustering.clusters.iter().zip(labels).map(|(cluster, label)| {
        let size = cluster.members.len();
        let label = if label.is_empty() { "-" } else { label };
        [number(size), percent(size as f64, tests as f64), matrix.name(cluster.seed).into(), label.into()]
    });
    summary.list(&[">tests", ">share", "seed", "set apart by"], rows);
    let remarks = [
        ("Ragbag, sharing no point with a seed", &clustering.ragbag),
        ("False seeds, too like a stronger seed", &clustering.false_seeds),
        ("In no cluster, having only common points", &clustering.only_common),
    ];
    for (remark, tests) in remarks.into_iter().filter(|(_, tests)| !tests.is_empty()) {
        summary.line(format!("{remark}: {}.", summary.few(tests.iter().map(|&test| matrix.name(test)))));
    }
}

#[derive(Serialize)]
struct Json<'a> {
    criteria: Criteria,
    estimate: f64,
    epsilon: f64,
    clusters: Vec<ClusterJson<'a>>,
    ragbag: Vec<&'a str>,
    false_seeds: Vec<&'a str>,
    not_judged: BTreeMap<&'a str, &'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sample: Option<Vec<&'a str>>,
}

#[derive(Serialize)]
struct ClusterJson<'a> {
    seed: &'a str,
    power: f64,
    decoupling: f64,
    label: &'a str,
    members: Vec<&'a str>,
}

impl<'a> Json<'a> {
    fn new(matrix: &'a Matrix, clustering: &Clustering, labels: &'a [String], sample: Option<Vec<&'a str>>) -> Self {
        let clusters = clustering.clusters.iter().zip(labels).map(|(cluster, label)| ClusterJson {
            seed: matrix.name(cluster.seed),
            power: cluster.power,
            decoupling: cluster.decoupling,
            label,
            members: matrix.names(&cluster.members),
        });
        let mut not_judged = input::not_judged(matrix);
        not_judged.extend(clustering.only_common.iter().map(|&test| (matrix.name(test), ONLY_COMMON)));
        Self {
            criteria: matrix.criteria(),
            estimate: clustering.estimate,
            epsilon: clustering.epsilon,
            clusters: clusters.collect(),
            ragbag: matrix.names(&clustering.ragbag),
            false_seeds: matrix.names(&clustering.false_seeds),
            not_judged,
            sample,
        }
    }
}
