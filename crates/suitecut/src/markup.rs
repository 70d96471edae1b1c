//! The user's names and texts in a page or in Markdown: bounded in length, and never markup.

use crate::words::{Count, number, printable};

/// A longer text loses its middle. Parameterised tests can have whole files in their names.
const LONGEST: usize = 300;

/// A text on one line, with its control characters spelt out.
pub(crate) fn shown(text: &str) -> String {
    let text = printable(text).replace('\n', "\\n");
    let head = text.char_indices().nth(LONGEST / 2);
    let tail = text.char_indices().nth_back(LONGEST / 2 - 1);
    match head.zip(tail) {
        Some(((head, _), (tail, _))) if head < tail => format!("{}…{}", &text[..head], &text[tail..]),
        _ => text,
    }
}

/// A [`shown`] text as Markdown code, inside which nothing is a tag, a link or a mention. It is not for tables,
/// whose cells are split before code is recognised.
pub(crate) fn code_span(text: &str) -> String {
    let fence = "`".repeat(most_backticks(text) + 1);
    let space = if text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with('`') { " " } else { "" };
    format!("{fence}{space}{text}{space}{fence}")
}

/// The first few of `total` texts as Markdown code.
pub(crate) fn code_spans<'a>(texts: impl Iterator<Item = &'a String>, total: impl Count) -> String {
    let spans: Vec<String> = texts.take(3).map(|text| code_span(text)).collect();
    match total.get() - spans.len() as u64 {
        0 => spans.join(", "),
        more => format!("{} and {} more", spans.join(", "), number(more)),
    }
}

/// Lines as a block of Markdown code. No lines give no block.
pub(crate) fn code_block(language: &str, lines: &[String]) -> String {
    let text = printable(&lines.join("\n"));
    let fence = "`".repeat(most_backticks(&text).max(2) + 1);
    if lines.is_empty() { String::new() } else { format!("{fence}{language}\n{text}\n{fence}") }
}

fn most_backticks(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_name_loses_its_middle() {
        let fits = "é".repeat(LONGEST);
        assert_eq!(shown(&fits), fits);
        let cut = shown(&format!("a{fits}z"));
        assert!(cut.starts_with('a') && cut.ends_with('z') && cut.contains('…'));
        assert_eq!(cut.chars().count(), LONGEST + 1);
    }

    #[test]
    fn a_name_cannot_leave_its_code_span() {
        assert_eq!(code_span("a"), "`a`");
        assert_eq!(code_span("a``b`"), "``` a``b` ```");
        assert_eq!(code_span(&shown("a\n\n# b")), "`a\\n\\n# b`");
        assert_eq!(code_block("text", &["```".into(), "# b".into()]), "````text\n```\n# b\n````");
    }
}
