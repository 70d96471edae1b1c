//! `suitecut affected`: the tests that a change affected, from measurements before and after it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::slice;

use anyhow::Result;
use serde::Serialize;
use suitecut_core::analysis::affected::{Affected, Change, Options, Rule, affected};
use suitecut_core::progress::Progress;
use suitecut_core::store::Store;

use crate::console::Console;
use crate::exit::Exit;
use crate::goal::shell_word;
use crate::input::{ListOutArgs, ReadArgs};
use crate::summary::Summary;
use crate::versions::{self, RuleArgs, SetJson, SupplementArgs, names, names_where, no_set_text};
use crate::words::{counted, number, percent};

const EXAMPLES: &str = "\
Examples:
  suitecut affected old.db new.db                      tests that run a changed line or print something else
  suitecut affected old.db new.db --rule profile --alpha 0.1
  suitecut affected old.db new.db --mask 'took \\d+ ms'
  suitecut affected lcov-1/ lcov-2/ --diff fix.patch --old-output out-1/ --new-output out-2/

Both versions must have been measured. To choose tests before they run, use `suitecut select`.";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The store or the coverage of the version before the change
    old: PathBuf,
    /// That of the version after it
    new: PathBuf,
    #[command(flatten)]
    rule: RuleArgs,
    #[command(flatten)]
    list: ListOutArgs,
    #[command(flatten)]
    supplement: SupplementArgs,
    #[command(flatten)]
    read: ReadArgs,
}

#[derive(Serialize)]
struct Json<'a> {
    rule: Rule,
    #[serde(flatten)]
    set: SetJson<'a>,
    traversing: BTreeMap<&'a str, f64>,
    varying: Vec<&'a str>,
    not_judged: BTreeMap<&'a str, &'static str>,
    changed_files: &'a [String],
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let options = versions::options(&args.rule, &args.supplement, 1)?.remove(0);
    args.rule.unused().inspect(|warning| console.warn(warning));
    let old = args.read.open(slice::from_ref(&args.old), console)?;
    let new = args.read.open(slice::from_ref(&args.new), console)?;
    console.start("Comparing the versions", None);
    let found = affected(&old, &new, &options)?;
    if found.no_set.is_none() {
        args.list.write(names_where(&new, &found, |test| test.affected))?;
    } else if let Some(path) = &args.list.list_out {
        console.warn(&format!("{} was not written, since no set of tests meets the thresholds", path.display()));
    }

    if console.wants_json() {
        let name = |test: &Change| new.test(test.new).name.as_str();
        let tests = found.tests.iter();
        console.print_json(&Json {
            rule: options.rule,
            set: SetJson::new(&old, &new, &found),
            traversing: tests.clone().filter(|it| it.traversal > 0.0).map(|it| (name(it), it.traversal)).collect(),
            varying: names_where(&new, &found, |test| test.varying),
            not_judged: tests.filter_map(|test| Some((name(test), test.missing?))).collect(),
            changed_files: &found.changed_files,
        })?;
        return Ok(Exit::Done);
    }
    let mut summary = console.summary();
    answer(&found, &options, &mut summary);
    list_tests(&new, &found, options.rule, &mut summary);
    remarks([&old, &new], &found, options.rule, &mut summary);
    let compare = format!("suitecut compare {} {}", shell_word(&args.old), shell_word(&args.new));
    console.print(summary.next(compare, "the clusters that hold them, and whether to re-cluster"))?;
    Ok(Exit::Done)
}

fn answer(found: &Affected, options: &Options, summary: &mut Summary) {
    let all = found.tests.len();
    let chosen = found.chosen().count();
    summary.heading(match found.no_set {
        Some(no_set) => format!("No set of tests meets the thresholds: {}", no_set_text(no_set)),
        None => {
            format!("Affected: {} of {} ({})", number(chosen), counted(all, "test"), percent(chosen as f64, all as f64))
        }
    });
    match found.changed_files.as_slice() {
        [] => summary.line("No file that a test runs has changed."),
        files => summary.line(format!("Changed: {}.", summary.few(files.iter().map(String::as_str)))),
    };
    let revealing = found.tests.iter().filter(|test| test.revealing).count();
    let sign = if options.ignore_output { "exit status" } else { "output or exit status" };
    summary.line(format!("Revealing, with another {sign}: {}.", counted(revealing, "test")));
    if options.rule != Rule::Any && chosen > 0 {
        let mean = found.chosen().map(|test| test.traversal).sum::<f64>() / chosen as f64;
        let held = number(found.chosen().filter(|test| test.revealing).count());
        summary.line(format!("The set holds {held} of them, and its mean is {mean:.3} (--alpha {}).", options.alpha));
    }
}

/// The revealing ones first, then by falling δt.
fn list_tests(new: &Store, found: &Affected, rule: Rule, summary: &mut Summary) {
    let mut chosen: Vec<&Change> = found.chosen().collect();
    chosen.sort_by(|a, b| b.revealing.cmp(&a.revealing).then(b.traversal.total_cmp(&a.traversal)));
    let row = |test: &Change| {
        let remark = if test.revealing { "revealing" } else { test.missing.unwrap_or_default() };
        [new.test(test.new).name.clone(), percent(test.traversal, 1.0), remark.to_owned()]
    };
    let measure = if rule == Rule::Profile { ">lines that differ" } else { ">in changed lines" };
    if !chosen.is_empty() {
        summary.gap().list(&["test", measure, ""], chosen.into_iter().map(row));
    }
}

fn remarks([old, new]: [&Store; 2], found: &Affected, rule: Rule, summary: &mut Summary) {
    let unknown = if rule == Rule::Any { "Counted as affected, for lack of data" } else { "Lacking data in a version" };
    let remarks = [
        ("Only in the old version", names(old, &found.only_old)),
        ("Only in the new version", names(new, &found.only_new)),
        (unknown, names_where(new, found, |test| test.missing.is_some())),
        ("Compared by the steady words of an output that varies", names_where(new, found, |test| test.varying)),
        ("Counted as changed throughout, for lack of their text", found.unread_files.iter().map(|it| &**it).collect()),
    ];
    summary.gap();
    for (remark, names) in remarks.into_iter().filter(|(_, names)| !names.is_empty()) {
        summary.line(format!("{remark}: {}.", summary.few(names.into_iter())));
    }
}
