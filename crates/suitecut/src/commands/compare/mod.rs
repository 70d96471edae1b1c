//! `suitecut compare`: whether the old clustering still finds the affected tests as cheaply as a new one.

mod chart;

use std::path::PathBuf;
use std::{fs, slice};

use anyhow::{Context, Result};
use serde::Serialize;
use suitecut_core::InFile;
use suitecut_core::analysis::affected::{Affected, affected};
use suitecut_core::analysis::compare::{Comparison, Retrieval, Winner, compare};
use suitecut_core::progress::Progress;
use suitecut_core::store::Store;

pub(crate) use self::chart::chart;
use self::chart::hundredths;
use super::cluster::ClusteringArgs;
use crate::console::Console;
use crate::exit::Exit;
use crate::goal::shell_word;
use crate::input::{ReadArgs, refuse_store};
use crate::summary::Summary;
use crate::versions::{self, RuleArgs, SetJson, SupplementArgs, names, no_set_text};
use crate::words::{counted, number, percent, series};

const EXAMPLES: &str = "\
Examples:
  suitecut compare old.db new.db                          keep the old clusters, or take the new?
  suitecut compare v1.db v2.db v3.db --svg retrieval.svg  each later version against the first
  suitecut compare old.db new.db --rule profile --ignore-common 90";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The store or the coverage of the version that was clustered
    old: PathBuf,
    /// Those of later versions
    #[arg(required = true)]
    new: Vec<PathBuf>,
    /// Draw the efforts and savings of each version as a bar chart
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    #[command(flatten)]
    rule: RuleArgs,
    #[command(flatten)]
    method: ClusteringArgs,
    #[command(flatten)]
    supplement: SupplementArgs,
    #[command(flatten)]
    read: ReadArgs,
}

/// One of the later versions.
struct Version {
    label: String,
    store: Store,
    affected: Affected,
    comparison: Comparison,
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    args.svg.as_deref().map(refuse_store).transpose()?;
    let options = versions::options(&args.rule, &args.supplement, args.new.len())?;
    args.rule.unused().inspect(|warning| console.warn(warning));
    let old = args.read.open(slice::from_ref(&args.old), console)?;
    let (_, old_clustering) = args.method.cluster(&old, console)?;
    let mut later = Vec::new();
    for ((path, options), label) in args.new.iter().zip(&options).zip(versions::labels(&args.new)) {
        let store = args.read.open(slice::from_ref(path), console)?;
        let affected = affected(&old, &store, options).with_context(|| format!("comparing with {}", path.display()))?;
        let comparison = compare(&old_clustering, &args.method.cluster(&store, console)?.1, &affected);
        later.push(Version { label, store, affected, comparison });
    }

    let compared: Vec<(&str, &Comparison)> = later.iter().map(|it| (it.label.as_str(), &it.comparison)).collect();
    if let Some(path) = &args.svg {
        fs::write(path, chart(&compared)? + "\n").in_file(path)?;
    }
    if console.wants_json() {
        let versions = later.iter().map(|version| VersionJson::new(&old, version)).collect();
        console.print_json(&Json { versions, conclusion: conclusion(&compared) })?;
        return Ok(Exit::Done);
    }
    let mut summary = console.summary();
    describe(&later, &mut summary);
    remarks(&old, &later, &mut summary);
    summary.heading(conclusion(&compared));
    let last = shell_word(args.new.last().unwrap_or(&args.old));
    console.print(summary.next(format!("suitecut cluster {last}"), "the new clusters"))?;
    Ok(Exit::Done)
}

fn describe(later: &[Version], summary: &mut Summary) {
    let share = |share: Option<f64>| share.map_or("-".into(), |share| percent(share, 1.0));
    let rows = |Version { label, comparison, .. }: &Version| {
        [(Winner::Old, &comparison.old), (Winner::New, &comparison.new)].map(|(age, retrieval)| {
            let (name, first) = if age == Winner::Old { ("old", true) } else { ("new", false) };
            let wins = match (comparison.affected > 0, comparison.verdict == age, comparison.verdict_as_printed == age)
            {
                (true, true, _) => "wins",
                (true, false, true) => "wins by the paper's formula",
                _ => "",
            };
            let once = |text: String| if first { text } else { String::new() };
            [
                once(label.clone()),
                once(number(comparison.affected)),
                format!("{name}: {}", number(retrieval.sizes.len())),
                number(retrieval.effort),
                format!("{:.2}", retrieval.random_effort),
                format!("{:.2}", hundredths(retrieval.saving)),
                number(retrieval.retrieved.len()),
                share(retrieval.recall),
                share(retrieval.precision),
                wins.to_owned(),
            ]
        })
    };
    summary.heading("Clusters that hold the affected tests, under the old clustering and the new");
    let headers = [
        "version",
        ">affected",
        "clusters",
        ">effort",
        ">random",
        ">saving",
        ">retrieved",
        ">recall",
        ">precision",
        "",
    ];
    summary.table(&headers, later.iter().flat_map(rows)).gap();
    summary.line(
        "Effort counts those clusters; random is the same for tests dealt at random into clusters of these sizes.",
    );
    summary.line("Retrieved are the members of clusters whose seed is affected: a first look, and no safe selection.");
}

fn remarks(old: &Store, later: &[Version], summary: &mut Summary) {
    for Version { label, store, affected, comparison } in later {
        if let Some(no_set) = affected.no_set {
            summary.line(format!("{label}: no set of tests meets the thresholds: {}.", no_set_text(no_set)));
        }
        for (age, tests) in [("old", names(old, &affected.only_old)), ("new", names(store, &affected.only_new))] {
            if !tests.is_empty() {
                summary.line(format!("{label}: only in the {age} version: {}.", summary.few(tests.into_iter())));
            }
        }
        let unclustered = comparison.old.unclustered.max(comparison.new.unclustered);
        if unclustered > 0 {
            summary.line(format!("{label}: affected but in no cluster: {}.", counted(unclustered, "test")));
        }
    }
}

/// The sentence that says whether to re-cluster. A series goes by its last version that affects a test.
pub(crate) fn conclusion(compared: &[(&str, &Comparison)]) -> String {
    let telling: Vec<_> = compared.iter().filter(|(_, comparison)| comparison.affected > 0).collect();
    let Some((last, Comparison { old, new, verdict, .. })) = telling.last() else {
        return "Keep the old clustering: there is no set of affected tests that would speak for a new one.".into();
    };
    let reason = match verdict {
        _ if new.unclustered > old.unclustered => {
            format!("the new clusters lack {}", counted(new.unclustered, "affected test"))
        }
        _ if old.effort != new.effort => {
            format!("the affected tests lie in {} of the old clusters and in {} of the new", old.effort, new.effort)
        }
        Winner::New => "the effort is the same, and the new clusters save more against random ones".into(),
        Winner::Old => "the effort is the same, and the new clusters save no more against random ones".into(),
    };
    let advice = if *verdict == Winner::New { "Re-cluster" } else { "Keep the old clustering" };
    if compared.len() == 1 {
        return format!("{advice}: {reason}.");
    }
    let winners: Vec<&str> = telling.iter().filter(|(_, it)| it.verdict == Winner::New).map(|it| it.0).collect();
    let tally = match winners.len() {
        0 => "for no version".into(),
        count @ 5.. => format!("for {count} of {} versions", telling.len()),
        _ => format!("for {}", series(winners)),
    };
    format!("A new clustering wins {tally}. {advice} at {last}: {reason}.")
}

#[derive(Serialize)]
struct Json<'a> {
    versions: Vec<VersionJson<'a>>,
    conclusion: String,
}

#[derive(Serialize)]
struct VersionJson<'a> {
    name: &'a str,
    #[serde(flatten)]
    set: SetJson<'a>,
    old: Retrieval<&'a str>,
    new: Retrieval<&'a str>,
    verdict: Winner,
    verdict_as_printed: Winner,
}

impl<'a> VersionJson<'a> {
    fn new(old: &'a Store, Version { label, store, affected, comparison }: &'a Version) -> Self {
        Self {
            name: label,
            set: SetJson::new(old, store, affected),
            old: named(old, comparison.old.clone()),
            new: named(store, comparison.new.clone()),
            verdict: comparison.verdict,
            verdict_as_printed: comparison.verdict_as_printed,
        }
    }
}

/// With the names of the retrieved tests in the place of their ids.
fn named(store: &Store, retrieval: Retrieval) -> Retrieval<&str> {
    let Retrieval { sizes, effort, random_effort, saving, recall, precision, revealing_recall, unclustered, .. } =
        retrieval;
    let retrieved = names(store, &retrieval.retrieved);
    Retrieval { sizes, effort, random_effort, saving, retrieved, recall, precision, revealing_recall, unclustered }
}
