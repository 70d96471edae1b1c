//! The part of a failure's output that is worth showing.

use lazy_regex::regex;

const MOST_LINES: usize = 14;
/// Some runners begin with what went wrong, and others end with it.
const FIRST_LINES: usize = 6;

pub(super) fn excerpt(message: &str, is_whole: bool) -> Vec<String> {
    let plain = regex!(r"\x1b\[[0-9;]*m").replace_all(message, "").replace('\t', "    ");
    let is_foreign_frame =
        |line: &str| regex!(r"^\s*at .*(node_modules/|node:|<anonymous>)|^<frozen |^self = <").is_match(line);
    let lines =
        plain.lines().map(str::trim_end).filter(|line| is_whole || !(line.is_empty() || is_foreign_frame(line)));
    let mut lines = Vec::from_iter(lines.map(|line| if is_whole { line.to_owned() } else { format!("{line:.200}") }));
    if lines.len() > MOST_LINES && !is_whole {
        lines.splice(FIRST_LINES..lines.len() - (MOST_LINES - FIRST_LINES), ["...".to_owned()]);
    }
    lines
}
