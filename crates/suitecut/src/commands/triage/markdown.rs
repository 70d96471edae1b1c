//! A triage as a comment for a pull request. All text of the user's is code there, so it cannot be a tag, a link or a mention.

use suitecut_core::triage::Group;

use super::excerpt::excerpt;
use super::wording::{Findings, SUSPECTS_SHOWN, code, place, repair, standing, title};
use crate::markup::{code_block, code_span, code_spans, shown};
use crate::words::counted;

/// Forges limit the length of a comment.
const GROUPS_SHOWN: usize = 10;

pub(super) fn page(findings: &Findings<'_>) -> String {
    let groups = &findings.triage.groups;
    let mut blocks = vec![format!("## {}", findings.headline()), findings.remarks().join(" ")];
    for (number, group) in (1..).zip(groups).take(GROUPS_SHOWN) {
        blocks.push(format!("### {number}. {}", title(group)));
        blocks.extend(of_group(group));
        blocks.push(code_block("sh", findings.rerun(group).as_slice()));
    }
    if groups.len() > GROUPS_SHOWN {
        blocks.push(format!("`suitecut triage --all` lists {}.", counted(groups.len() - GROUPS_SHOWN, "more group")));
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

fn of_group(group: &Group) -> Vec<String> {
    let names = |label: &str, names: &[String]| {
        let first = Vec::from_iter(names.iter().take(3).map(|name| shown(name)));
        if names.is_empty() { String::new() } else { format!("{label}: {}", code_spans(first.iter(), names.len())) }
    };
    let mut blocks = Vec::new();
    for suspect in group.suspects.iter().take(SUSPECTS_SHOWN) {
        let repair = repair(suspect).map(|(change, effect)| format!(": {} {effect}", code_span(&shown(&change))));
        blocks.push(format!(
            "{} ({}){}",
            code_span(&shown(&place(suspect))),
            standing(suspect),
            repair.unwrap_or_default()
        ));
        blocks.push(code_block("diff", &code(suspect)));
    }
    blocks.push(names("After", &group.after));
    blocks.push(names("Tests", if group.tests.len() > 1 { &group.tests } else { &[] }));
    blocks.push(names("Example", std::slice::from_ref(&group.example)));
    blocks.push(code_block("text", &excerpt(&group.message, false)));
    blocks
}
