//! The summary of `minimize`.

use suitecut_core::analysis::minimize::{Cost, Coverers, Minimized, Options};
use suitecut_core::matrix::Matrix;
use suitecut_core::model::Criterion;
use suitecut_core::mutate::MeasuredLoss;
use suitecut_core::progress::Progress;
use suitecut_core::store::TestId;

use super::args::Args;
use crate::console::Console;
use crate::goal::{cost_text, shell_word};
use crate::loss::Loss;
use crate::mutants::kept_power;
use crate::summary::Summary;
use crate::words::{self, counted, duration, number, percent};

pub(super) struct Text<'a> {
    pub(super) args: &'a Args,
    pub(super) options: &'a Options,
    pub(super) matrix: &'a Matrix,
    pub(super) found: &'a Minimized,
    pub(super) loss: &'a Loss,
    pub(super) fresh_mutants: Option<MeasuredLoss>,
    /// Whether the store says how to run its tests.
    pub(super) can_mutate: bool,
}

impl Text<'_> {
    pub(super) fn summary(&self, console: &Console) -> Summary {
        let mut summary = console.summary();
        self.answer(&mut summary);
        self.proof(&mut summary, console.interrupted());
        self.conditions(&mut summary);
        self.kept(&mut summary);
        if self.args.explain {
            self.explanations(&mut summary);
        }
        summary.not_judged(
            self.matrix,
            if self.options.goal.exclude.is_empty() { "kept" } else { "kept unless excluded" },
        );
        self.loss.describe(&mut summary);
        if !self.found.lost_faults.is_empty() {
            let faults = summary.few(self.found.lost_faults.iter().map(String::as_str));
            summary.line(format!("Known faults that are no longer detected: {faults}."));
        }
        if self.found.kept.len() < self.matrix.tests().len() {
            self.risk(&mut summary);
        }
        self.hints(&mut summary);
        summary
    }

    fn risk(&self, summary: &mut Summary) {
        summary.gap().line(match self.matrix.criteria().contains(Criterion::Mutant) {
            true if self.found.undecided_mutants > 0 => format!(
                "`mutate` has left {} undecided, and a dropped test may be the only killer of one. The list keeps the kills found so far.",
                counted(self.found.undecided_mutants, "mutant")
            ),
            true => "The list kills every mutant that the suite is known to kill. Other faults may still escape it.".into(),
            false => "Equal coverage is not equal fault detection: a dropped test may check other values.".into(),
        });
        if let Some(loss) = &self.fresh_mutants {
            summary.line(format!("Measured: this list {}.", kept_power(loss)));
        } else if self.can_mutate {
            let list = self.args.list.list_out.as_deref().map_or("FILE".into(), shell_word);
            let command = self.args.input.again(&format!("evaluate --list {list} --mutants 200"));
            summary.line(format!("What this list loses has not been measured; `{command}` does that."));
        }
        summary.line("Use the list for quick runs, and still run the whole suite before a release.");
    }

    fn answer(&self, summary: &mut Summary) {
        let tests = self.matrix.tests();
        let kept = &self.found.kept;
        let share = percent(kept.len() as f64, tests.len() as f64);
        let mut answer = format!("Keep {} of {} ({share})", number(kept.len()), counted(tests.len(), "test"));
        if tests.iter().any(|test| test.seconds.is_some()) {
            let whole = tests.iter().map(|test| Cost::Time.of(test)).sum();
            let [part, whole] = [Cost::Time.total(self.matrix, kept), whole].map(|it| cost_text(Cost::Time, it));
            answer += &format!(", which take {part} of {whole}");
        }
        summary.heading(answer);
    }

    fn proof(&self, summary: &mut Summary, interrupted: bool) {
        let Minimized { unit, cost, cover_cost, lower_bound, extra, shortfall, .. } = *self.found;
        let [cover, bound] = [cover_cost, lower_bound].map(|cost| cost_text(unit, cost));
        let criteria = words::criteria(self.matrix.criteria());
        if let Some(shortfall) = shortfall {
            summary.line(format!("The budget is too small: the cheapest cover found of all {criteria} takes {cover}."));
            summary.line(match shortfall.is_best {
                true => "Proven: no list within the budget covers more.",
                false => "This is the most coverage found within the budget; it is not proven the most.",
            });
        } else if cover_cost == lower_bound {
            summary.line(format!("Proven: the cheapest cover of the same {criteria} takes {cover}."));
        } else {
            let gap = percent((cover_cost - lower_bound) as f64, cover_cost as f64);
            let end = if interrupted { "was interrupted" } else { "reached its --time-limit" };
            summary.line(format!("Not proven cheapest: the search {end} with a cover of {cover}."));
            summary.line(format!("No cover of the same {criteria} takes under {bound}: at most {gap} more can go."));
        }
        if extra > 0 {
            summary.line(format!("Added to find other faults: {}.", counted(extra, "test")));
        } else if shortfall.is_none() && cost > cover_cost && !self.options.previous.is_empty() {
            summary.line(format!("Staying close to the last list costs {} more.", cost_text(unit, cost - cover_cost)));
        }
    }

    fn conditions(&self, summary: &mut Summary) {
        let Options { goal, previous, cost, budget, .. } = self.options;
        if goal.depth > 1 && self.found.shortfall.is_none() {
            summary.line(format!("Each point is run by {} tests, or by all that can.", goal.depth));
        }
        if goal.keep_faults && self.found.lost_faults.is_empty() {
            summary.line("Every known fault is still detected.");
        }
        for (tests, label) in [(&goal.keep, "Kept by --keep"), (&goal.exclude, "Excluded")] {
            if !tests.is_empty() {
                summary.line(format!("{label}: {}.", self.few(summary, tests)));
            }
        }
        if !previous.is_empty() {
            let stayed = previous.iter().filter(|test| self.found.kept.binary_search(test).is_ok()).count();
            let [came, went] = [self.found.kept.len(), previous.len()].map(|count| number(count - stayed));
            summary.line(format!("Since the last list: {came} in, {went} out, {} the same.", number(stayed)));
        }
        let has_some_time = self.matrix.tests().iter().any(|test| test.seconds.is_some());
        if let (None, None, true, Err(error)) = (cost, budget, has_some_time, Cost::Time.check(self.matrix)) {
            summary.line(format!("Tests were counted and not timed, because {}.", error.cause()));
        }
    }

    fn kept(&self, summary: &mut Summary) {
        let row = |&test: &TestId| {
            let test = &self.matrix.tests()[test as usize];
            [test.name.clone(), test.seconds.map(duration).unwrap_or_default()]
        };
        if !self.found.kept.is_empty() {
            summary.heading("Kept").list(&["", ">"], self.found.kept.iter().map(row));
        }
    }

    fn explanations(&self, summary: &mut Summary) {
        let dropped = dropped(self.matrix, self.found);
        let coverers = Coverers::new(self.matrix, &self.found.kept);
        let mut rows = vec![Vec::new(); dropped.len()];
        for (row, &test) in rows.iter_mut().zip(&dropped).take(summary.shown(dropped.len())) {
            row.extend([self.matrix.name(test).to_owned(), self.few(summary, &coverers.of(test))]);
        }
        let header = if self.loss.is_empty() { "covered by" } else { "covered, but for what is lost, by" };
        if !rows.is_empty() {
            summary.heading("Dropped").list(&["test", header], rows.into_iter());
        }
    }

    fn few(&self, summary: &Summary, tests: &[TestId]) -> String {
        summary.few(tests.iter().map(|&test| self.matrix.name(test)))
    }

    fn hints(&self, summary: &mut Summary) {
        let Args { input, list, certificate, goal, by, .. } = self.args;
        let criteria = if by.by.is_empty() { String::new() } else { format!(" --by {}", self.matrix.criteria()) };
        let flags = criteria + &goal.again();
        match &list.list_out {
            Some(list) if self.found.shortfall.is_none() => {
                let proof = certificate.as_ref().map(|path| format!(" --certificate {}", shell_word(path)));
                let command = format!("verify --list {}{}{flags}", shell_word(list), proof.unwrap_or_default());
                summary.next(input.again(&command), "check the list, as CI would");
            }
            Some(list) => _ = summary.next(format!("suitecut run --list {}", shell_word(list)), "run these tests"),
            None => _ = summary.next("add --list-out smoke.txt", "write the list"),
        }
        if self.can_mutate && by.by.is_empty() && !self.matrix.criteria().contains(Criterion::Mutant) {
            summary.next("suitecut mutate", "find the dropped tests that notice other faults, and keep them");
        } else if self.options.margin.is_none() && self.options.budget.is_none() {
            summary.next(input.again(&format!("minimize --margin 2{flags}")), "twice the cost, to keep more faults");
        }
    }
}

pub(super) fn dropped(matrix: &Matrix, found: &Minimized) -> Vec<TestId> {
    (0..matrix.tests().len() as TestId).filter(|test| found.kept.binary_search(test).is_err()).collect()
}
