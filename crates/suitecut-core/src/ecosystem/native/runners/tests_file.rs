//! The file of plain commands: `name<TAB>shell command` on each line.
//!
//! Blank lines and `#` comments are skipped. A header that names the columns `name` and `command` allows what a
//! spreadsheet saves: a title above it, other columns in any order, and commas or semicolons in the place of tabs.

use std::collections::HashMap;

use crate::model::TestCase;
use crate::{Error, Result, text};

const NAME_TITLES: [&str; 6] = ["name", "test", "tests", "testname", "testcase", "testid"];
const COMMAND_TITLES: [&str; 5] = ["command", "commands", "cmd", "shellcommand", "commandline"];
/// How many lines a title may take.
const TITLE_LINES: usize = 5;
const LAYOUT: &str = "Write each test as its name, a tab, and its shell command. Start remarks with #.";

#[derive(Clone, Copy)]
struct Columns {
    separator: u8,
    name: usize,
    command: usize,
    count: usize,
}

pub(super) fn parse(text: &str) -> Result<Vec<TestCase>> {
    let is_empty = |line: &str| line.chars().all(|c| c.is_whitespace() || c == ',' || c == ';');
    let lines: Vec<_> =
        text::numbered_lines(text).filter(|(_, line)| !is_empty(line) && !line.trim_start().starts_with('#')).collect();
    let (columns, rows) = match find_header(&lines) {
        Some((index, columns)) => (Some(columns), &lines[index + 1..]),
        None => (None, &lines[..]),
    };
    let mut tests = Vec::new();
    let mut first_lines = HashMap::new();
    for &(number, line) in rows {
        let test = parse_row(line, columns).map_err(|error| error.at_line(number).cure(LAYOUT))?;
        if let Some(first) = first_lines.insert(test.name.clone(), number) {
            return Err(Error::new(format!("duplicate test name `{:.200}`, also on line {first}", test.name))
                .at_line(number)
                .cure("Give each test a name of its own."));
        }
        tests.push(test);
    }
    if tests.is_empty() { Err(Error::new("the file lists no tests").cure(LAYOUT)) } else { Ok(tests) }
}

/// No line that could be a test is ever taken for a title.
fn find_header(lines: &[(u64, &str)]) -> Option<(usize, Columns)> {
    let (index, columns) = (0..).zip(lines).take(TITLE_LINES + 1).find_map(|(index, (_, line))| {
        b"\t,;".iter().find_map(|&separator| Columns::of_header(line, separator)).map(|columns| (index, columns))
    })?;
    let is_title = |&(_, line): &(u64, &str)| parse_row(line, Some(columns)).is_err();
    lines[..index].iter().all(is_title).then_some((index, columns))
}

impl Columns {
    fn of_header(line: &str, separator: u8) -> Option<Self> {
        let plain = |cell: &str| cell.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let titles: Vec<String> = line.split(char::from(separator)).map(plain).collect();
        let find = |known: &[&str]| titles.iter().position(|title| known.contains(&title.as_str()));
        Some(Self { separator, name: find(&NAME_TITLES)?, command: find(&COMMAND_TITLES)?, count: titles.len() })
    }

    fn cells(self, line: &str) -> Result<Vec<String>> {
        if self.separator == b'\t' {
            return Ok(line.splitn(self.count, '\t').map(String::from).collect());
        }
        let mut reader =
            csv::ReaderBuilder::new().delimiter(self.separator).has_headers(false).from_reader(line.as_bytes());
        let record = reader.records().next().transpose().map_err(Error::new)?.unwrap_or_default();
        if record.iter().skip(self.count).any(|cell| !cell.trim().is_empty()) {
            return Err(Error::new("this row has more cells than the header")
                .cure("Put a command that holds the separator in double quotes, or separate the columns with tabs."));
        }
        Ok(record.iter().map(String::from).collect())
    }
}

fn parse_row(line: &str, columns: Option<Columns>) -> Result<TestCase> {
    let (columns, line) = match columns {
        Some(columns) => (columns, line),
        None => (Columns { separator: b'\t', name: 0, command: 1, count: 2 }, line.trim_start_matches(' ')),
    };
    let cells = columns.cells(line)?;
    let [mut name, mut command] =
        [columns.name, columns.command].map(|index| cells.get(index).map_or("", |cell| cell.trim()).to_owned());
    if columns.separator == b'\t' {
        // The shell has a use for quotes too, so they go only where a spreadsheet must have put them.
        let bare_name = unquoted(&name);
        let by_spreadsheet = |bare: &String| bare_name.is_some() || bare.contains(['"', ',']);
        command = unquoted(&command).filter(by_spreadsheet).unwrap_or(command);
        name = bare_name.unwrap_or(name);
    }
    match () {
        () if cells.len() == 1 && columns.separator == b'\t' => Err(no_tab(line)),
        () if name.is_empty() => Err(Error::new("this test has no name")),
        () if command.is_empty() => Err(Error::new(format!("the test `{name:.200}` has no command"))),
        () if line.contains('\0') => Err(Error::new("this line holds a NUL byte").cure("Save the file as UTF-8.")),
        () => Ok(TestCase { name, command, ..TestCase::default() }),
    }
}

fn unquoted(cell: &str) -> Option<String> {
    let inner = cell.strip_prefix('"')?.strip_suffix('"')?;
    (!inner.replace("\"\"", "").contains('"')).then(|| inner.replace("\"\"", "\""))
}

fn no_tab(line: &str) -> Error {
    let found = match line.trim().chars().find(|c| " ,;".contains(*c)) {
        Some(' ') => ", only spaces",
        Some(',') => ", only a comma (commas need the header `name,command`)",
        Some(_) => ", only a semicolon (semicolons need the header `name;command`)",
        None => "",
    };
    Error::new(format!("there is no tab between the test's name and its command{found}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(text: &str) -> Vec<(String, String)> {
        parse(text).unwrap().into_iter().map(|test| (test.name, test.command)).collect()
    }

    #[test]
    fn a_saved_table_reads_like_a_clean_file() {
        let clean = pairs("a b\t./p \"x\"; ./p 1,2\nc\t\"./my p\" 1\n");
        assert_eq!(clean[1].1, "\"./my p\" 1");
        for saved in [
            "# smoke\r\n\r\n a b \t\t./p \"x\"; ./p 1,2\t\r\t\rc\t\"./my p\" 1",
            "Our tests\t\nName\tCommand\na b\t\"./p \"\"x\"\"; ./p 1,2\"\nc\t\"\"\"./my p\"\" 1\"\n",
            "COMMAND;Owner;Test name\n\"./p \"\"x\"\"; ./p 1,2\";;a b\n;;\n\"\"\"./my p\"\" 1\";me;c\n",
        ] {
            assert_eq!(pairs(saved), clean, "{saved}");
        }
    }

    #[test]
    fn a_test_above_a_row_that_looks_like_a_header_is_kept() {
        assert_eq!(pairs("a\t./a\ntest\t./cmd\n").len(), 2);
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        let message = |text| parse(text).unwrap_err().to_string();
        assert!(message("a\t./a\nb  ./b").starts_with("line 2: there is no tab"));
        assert!(message("a\t./a\n\na\t./b").starts_with("line 3: duplicate test name `a`, also on line 1"));
        assert!(message("a\t").starts_with("line 1: the test `a` has no command"));
        assert!(message("# none").starts_with("the file lists no tests"));
    }
}
