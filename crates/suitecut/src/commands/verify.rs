//! `suitecut verify`: checks a list's coverage, and a bound, without the solver.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::Value;
use suitecut_core::analysis::goal::{Cost, Goal};
use suitecut_core::analysis::verify::{Certificate, Flaw, Gaps, gaps};
use suitecut_core::matrix::Matrix;
use suitecut_core::model::Criteria;
use suitecut_core::store::{Store, TestId};

use crate::console::Console;
use crate::exit::Exit;
use crate::goal::{GoalArgs, cost_json, cost_text, coverable, read_list, shell_word};
use crate::input::{self, ByArgs, InputArgs};
use crate::loss::Loss;
use crate::summary::Summary;
use crate::words::{self, counted};

const EXAMPLES: &str = "\
Exits with 1 if the list loses coverage, lacks a test that is not judged, or if the certificate is wrong.

Examples:
  suitecut verify --list smoke.txt                           guard a smoke suite in CI
  suitecut verify --list smoke.txt --certificate proof.json  also check that no list is cheaper";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The tests to check, one name a line
    #[arg(long, value_name = "FILE")]
    list: PathBuf,
    /// A proof from `suitecut minimize --certificate`; the list must then also meet the goal stated in it
    #[arg(long, value_name = "FILE")]
    certificate: Option<PathBuf>,
    #[command(flatten)]
    goal: GoalArgs,
    #[command(flatten)]
    by: ByArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let certificate = args.certificate.as_deref().map(Certificate::read).transpose()?;
    let store = args.input.open(console)?;
    let list = read_list(&store, &args.list)?;
    let matrix = args.matrix(&store, certificate.as_ref(), console)?;

    let mut goal = args.goal.goal(&store)?;
    // The certificate may make the goal stricter. It may not excuse a loss, so its exclusions are left out.
    if let Some(Ok(stated)) = certificate.as_ref().map(|certificate| certificate.goal(&store)) {
        let depth = goal.depth.max(stated.depth);
        let keep_faults = goal.keep_faults || stated.keep_faults;
        goal = Goal { depth, keep_faults, keep: stated.keep, ..goal };
    }
    let verification = Verification {
        gaps: gaps(&store, &matrix, &goal, &list)?,
        flaw: certificate.as_ref().map_or(Ok(None), |certificate| certificate.flaw(&store, &matrix, &list))?,
        loss: Loss::of(&store, &matrix, list.iter().copied())?,
        matrix: &matrix,
        list: &list,
        certificate,
    };
    if console.wants_json() {
        console.print_json(&verification.json())?;
    } else {
        let mut summary = console.summary();
        verification.describe(&mut summary, &goal);
        args.hint(&mut summary, verification.passes());
        console.print(&summary)?;
    }
    Ok(if verification.passes() { Exit::Done } else { Exit::CheckFailed })
}

impl Args {
    fn matrix(&self, store: &Store, certificate: Option<&Certificate>, console: &Console) -> Result<Matrix> {
        let by = ByArgs { by: certificate.map_or(&self.by.by, |certificate| &certificate.criteria).clone() };
        let [asked, used] = [&self.by, &by].map(|it| it.by.iter().copied().collect::<Criteria>());
        ensure!(asked.is_empty() || asked == used, "the certificate is for {used}, not {asked}\nLeave out --by.");
        by.matrix(store, coverable(store, &by.by)?, console)
    }

    fn hint(&self, summary: &mut Summary, passes: bool) {
        let list = shell_word(&self.list);
        if passes {
            summary.next(format!("suitecut run --list {list}"), "run these tests");
        } else {
            let proof = self.certificate.as_ref().map(|path| format!(" --certificate {}", shell_word(path)));
            let flags = proof.unwrap_or_default() + &self.goal.again();
            summary.next(self.input.again(&format!("minimize --previous {list} --list-out {list}{flags}")), "renew it");
        }
    }
}

struct Verification<'a> {
    matrix: &'a Matrix,
    list: &'a [TestId],
    gaps: Gaps,
    loss: Loss,
    certificate: Option<Certificate>,
    flaw: Option<Flaw>,
}

impl Verification<'_> {
    fn passes(&self) -> bool {
        self.gaps.is_empty() && self.flaw.is_none()
    }

    fn missing(&self) -> impl ExactSizeIterator<Item = &str> {
        self.gaps.missing.iter().map(|&test| self.matrix.name(test))
    }

    fn describe(&self, summary: &mut Summary, goal: &Goal) {
        let list = counted(self.list.len(), "test");
        let criteria = words::criteria(self.matrix.criteria());
        let Gaps { uncovered, shallow, lost_faults, missing } = &self.gaps;
        summary.heading(match (self.gaps.is_empty(), &self.flaw) {
            (false, _) => format!("Failed: the list of {list} falls short"),
            (true, Some(_)) => "Failed: the list holds, but the certificate does not".to_owned(),
            (true, None) if self.loss.is_empty() => format!("Passed: the list of {list} keeps all {criteria}"),
            (true, None) => format!("Passed: the list of {list} loses only what excluded tests alone run"),
        });
        if *uncovered > 0 {
            summary.line(format!("Not run by the list: {}.", counted(*uncovered, "point")));
        }
        if *shallow > 0 {
            summary.line(format!(
                "Run by fewer than {} tests, though more can: {}.",
                goal.depth,
                counted(*shallow, "point")
            ));
        }
        if !lost_faults.is_empty() {
            summary
                .line(format!("Known faults not detected: {}.", summary.few(lost_faults.iter().map(String::as_str))));
        }
        if !missing.is_empty() {
            summary.line(format!("Missing, though not judged or kept by --keep: {}.", summary.few(self.missing())));
            summary.line("Add these tests to the list, or give them up with --exclude-list.");
        }
        if let Some(certificate) = &self.certificate {
            self.describe_bound(summary, certificate);
        }
        summary.not_judged(self.matrix, "needed in the list");
        self.loss.describe(summary);
    }

    fn describe_bound(&self, summary: &mut Summary, certificate: &Certificate) {
        if let Some(flaw) = &self.flaw {
            summary.heading("The certificate is rejected").line(format!("It is altered or for other data: {flaw}."));
            return;
        }
        let Certificate { cost: unit, lower_bound, solver_bound, ref keep, ref exclude, .. } = *certificate;
        let cost = unit.total(self.matrix, self.list);
        let text = |cost| cost_text(unit, cost);
        summary.heading(format!("The certificate proves that no cover takes under {}", text(lower_bound)));
        for (tests, label) in [(keep, "with"), (exclude, "without")].into_iter().filter(|it| !it.0.is_empty()) {
            summary.line(format!("That holds for lists {label} {}.", summary.few(tests.iter().map(String::as_str))));
        }
        if self.is_optimal(certificate) {
            summary.line("The list takes just that, so it is optimal.");
        } else {
            summary.line(format!("The list takes {}.", text(cost)));
        }
        if solver_bound > lower_bound {
            let [all, rest] = [solver_bound, solver_bound - lower_bound].map(text);
            summary
                .line(format!("The solver's bound is {all}. The last {rest} of it came from its search, unchecked."));
        }
    }

    fn is_optimal(&self, certificate: &Certificate) -> bool {
        self.passes() && certificate.cost.total(self.matrix, self.list) == certificate.lower_bound
    }

    fn json(&self) -> Json<'_> {
        let bound = |certificate: &Certificate| {
            let unit = certificate.cost;
            let if_valid = |bound| self.flaw.is_none().then(|| cost_json(unit, bound));
            BoundJson {
                valid: self.flaw.is_none(),
                flaw: self.flaw.as_ref().map(Flaw::to_string),
                unit,
                cost: cost_json(unit, unit.total(self.matrix, self.list)),
                proven_bound: if_valid(certificate.lower_bound),
                solver_bound: if_valid(certificate.solver_bound),
                optimal: self.is_optimal(certificate),
            }
        };
        Json {
            passed: self.passes(),
            criteria: self.matrix.criteria(),
            loss: &self.loss,
            below_depth: self.gaps.shallow,
            lost_faults: &self.gaps.lost_faults,
            missing: self.missing().collect(),
            not_judged: input::not_judged(self.matrix),
            certificate: self.certificate.as_ref().map(bound),
        }
    }
}

#[derive(Serialize)]
struct Json<'a> {
    passed: bool,
    criteria: Criteria,
    #[serde(flatten)]
    loss: &'a Loss,
    below_depth: u64,
    lost_faults: &'a [String],
    missing: Vec<&'a str>,
    not_judged: BTreeMap<&'a str, &'a str>,
    certificate: Option<BoundJson>,
}

#[derive(Serialize)]
struct BoundJson {
    valid: bool,
    flaw: Option<String>,
    unit: Cost,
    cost: Value,
    proven_bound: Option<Value>,
    solver_bound: Option<Value>,
    optimal: bool,
}
