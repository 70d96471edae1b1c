//! The sentences of a triage, which the terminal and Markdown share. They hold no name or text of the user's.

use suitecut_core::triage::{Basis, Group, GroupKind, Suspect, Triage};

use crate::words::{counted, number, quoted, series};

/// So many lines of code are shown for one hunk.
const CODE_LINES: usize = 12;
/// So many of the suspects are shown, unless the user asks for all.
pub(super) const SUSPECTS_SHOWN: usize = 5;

pub(super) struct Findings<'a> {
    pub(super) triage: &'a Triage,
    /// As `StoreArgs::again`.
    pub(super) store_flag: String,
}

impl Findings<'_> {
    pub(super) fn headline(&self) -> String {
        let groups = &self.triage.groups;
        let tests = |kind| groups.iter().filter(|it| it.basis.kind() == kind).map(|it| it.tests.len()).sum::<usize>();
        let failures: usize = groups.iter().map(|group| group.tests.len()).sum();
        if failures == 0 {
            return "No test fails, so there is nothing to explain".into();
        }
        let causes = groups.iter().filter(|group| group.basis == Basis::TakenBack).count();
        let is_open = |it: &&Group| it.basis.kind() == GroupKind::Change && !it.basis.is_confirmed();
        let open: usize = groups.iter().filter(is_open).map(|group| group.tests.len()).sum();
        let facts = [
            (causes, counted(causes, "confirmed cause")),
            (open, format!("{} without a confirmed cause", number(open))),
            (tests(GroupKind::Order), format!("{} from the order", number(tests(GroupKind::Order)))),
            (tests(GroupKind::Flaky), format!("{} flaky", number(tests(GroupKind::Flaky)))),
            (tests(GroupKind::Before), format!("{} failing before", number(tests(GroupKind::Before)))),
        ];
        let facts = series(facts.into_iter().filter(|(count, _)| *count > 0).map(|(_, fact)| fact));
        format!("{} in {}: {facts}", counted(failures, "failure"), counted(groups.len(), "group"))
    }

    pub(super) fn remarks(&self) -> Vec<String> {
        let Triage { mended, hunks, runs, is_stopped, .. } = self.triage;
        let remarks = [
            (
                *runs > 0,
                format!(
                    "The change has {}. It took {} of a few tests.",
                    counted(*hunks, "hunk"),
                    counted(*runs, "run")
                ),
            ),
            (*is_stopped, "It was stopped early, so this is the best answer so far.".into()),
            (
                !mended.is_empty(),
                format!("Passing now, after an edit since the run: {}.", counted(mended.len(), "test")),
            ),
        ];
        remarks.into_iter().filter(|(holds, _)| *holds).map(|(_, remark)| remark).collect()
    }

    /// The command that makes the example fail again.
    pub(super) fn rerun(&self, group: &Group) -> Option<String> {
        let flag = |name: &String| format!(" --test{}{}", if name.starts_with('-') { '=' } else { ' ' }, quoted(name));
        let tests: String = group.after.iter().chain([&group.example]).map(flag).collect();
        let in_order = if group.after.is_empty() { "" } else { " -j 1" };
        (group.basis != Basis::NoSuchTest).then(|| format!("suitecut run{}{in_order}{tests}", self.store_flag))
    }
}

pub(super) fn title(group: &Group) -> String {
    let tests = counted(group.tests.len(), "test");
    let verb = |one: &'static str, many| if group.tests.len() == 1 { one } else { many };
    let (pass, fail) = (verb("passes", "pass"), verb("fails", "fail"));
    let hunks = match group.suspects.iter().filter(|suspect| suspect.confirmed).count() {
        1 => "this hunk".into(),
        count => format!("these {} hunks together", number(count)),
    };
    match group.basis {
        Basis::TakenBack => format!("Without {hunks}, {tests} {pass}"),
        Basis::TakenBackWithOthers => {
            format!("{tests} {pass} only when more than one cause is taken back")
        }
        Basis::FailsWithoutChange => format!("{tests} {fail}, and taking hunks back has not helped"),
        Basis::NoChange => format!("{tests} {fail}, although no file has changed"),
        Basis::Guess => format!("{tests} {fail}, and no run has confirmed why"),
        Basis::NoSuchTest => format!("{tests} of the report could not be matched to any of the project's"),
        Basis::FailsAfterOthers => format!("{tests} {pass} alone, and {fail} after other tests"),
        Basis::PassesAndFails => format!("Flaky: {tests} passed and failed on the same code"),
        Basis::FailedWhenMeasured => format!("{tests} failed already when the suite was measured"),
    }
}

pub(super) fn place(Suspect { file, line, end_line, .. }: &Suspect) -> String {
    if line == end_line { format!("{file}:{line}") } else { format!("{file}:{line}-{end_line}") }
}

pub(super) fn standing(suspect: &Suspect) -> &'static str {
    if suspect.confirmed { "confirmed" } else { "not confirmed" }
}

pub(super) fn code(suspect: &Suspect) -> Vec<String> {
    let hidden = suspect.code.len().saturating_sub(CODE_LINES);
    let more = (hidden > 0).then(|| format!(" ... and {}", counted(hidden, "more line")));
    suspect
        .code
        .iter()
        .take(CODE_LINES)
        .map(|line| format!("{:.200}", line.replace('\t', "    ")))
        .chain(more)
        .collect()
}

/// The mutant, and what it does.
pub(super) fn repair(suspect: &Suspect) -> Option<(String, String)> {
    let repair = suspect.repair.as_ref()?;
    let effect = format!("mends {} of {} tried", number(repair.mends), counted(repair.of, "test"));
    Some((format!("{:.200}", repair.change), effect))
}
