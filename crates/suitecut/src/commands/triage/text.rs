//! A triage as the terminal shows it.

use suitecut_core::triage::{Basis, Group};

use super::excerpt::excerpt;
use super::wording::{Findings, SUSPECTS_SHOWN, code, place, repair, standing, title};
use crate::summary::Summary;
use crate::words::counted;

pub(super) fn describe(findings: &Findings<'_>, summary: &mut Summary) {
    summary.heading(findings.headline());
    findings.remarks().into_iter().for_each(|remark| _ = summary.line(remark));
    let groups = &findings.triage.groups;
    let shown = summary.shown(groups.len());
    for (number, group) in (1..).zip(&groups[..shown]) {
        summary.heading(format!("{number}. {}", title(group)));
        describe_group(group, summary);
        findings.rerun(group).into_iter().for_each(|command| _ = summary.line(format!("  Rerun it: {command}")));
    }
    if shown < groups.len() {
        summary.gap().line(format!("... and {} (--all lists them)", counted(groups.len() - shown, "more group")));
    }
    if !groups.is_empty() {
        summary.next(
            format!("suitecut run --changed{}", findings.store_flag),
            "after a fix; the tests that failed run again",
        );
    }
}

fn describe_group(group: &Group, summary: &mut Summary) {
    let most = if summary.shows_all() { usize::MAX } else { SUSPECTS_SHOWN };
    for suspect in group.suspects.iter().take(most) {
        summary.line(format!("  {} ({})", place(suspect), standing(suspect)));
        // The groups of the single causes show their code.
        if group.basis != Basis::TakenBackWithOthers || group.suspects.len() == 1 {
            code(suspect).into_iter().for_each(|line| _ = summary.line(format!("    {line}")));
        }
        repair(suspect).into_iter().for_each(|(change, effect)| _ = summary.line(format!("    `{change}` {effect}")));
    }
    if group.suspects.len() > most {
        summary.line(format!("  ... and {} (--all lists them)", counted(group.suspects.len() - most, "more suspect")));
    }
    if !group.after.is_empty() {
        summary.line(format!("  After: {}", summary.few(group.after.iter().map(String::as_str))));
    }
    if summary.shows_all() {
        group.tests.iter().for_each(|test| _ = summary.line(format!("  Test: {test}")));
    }
    summary.line(format!("  Example: {}", group.example));
    excerpt(&group.message, summary.shows_all()).into_iter().for_each(|line| _ = summary.line(format!("    | {line}")));
}
