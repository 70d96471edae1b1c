//! The README and the docs say what the product does.

use std::fs;
use std::path::PathBuf;

use crate::select::{BUILD_C, edit};
use crate::support::{Sandbox, repository};

/// Each page with its text.
fn pages() -> Vec<(PathBuf, String)> {
    let root = repository();
    let mut paths: Vec<PathBuf> = fs::read_dir(root.join("docs")).unwrap().map(|it| it.unwrap().path()).collect();
    paths.retain(|path| path.is_file());
    paths.sort();
    paths
        .into_iter()
        .chain([root.join("README.md")])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn blocks<'a>(text: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    text.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Figures and their units vary with the compiler and the machine.
fn wording(line: &str) -> Vec<&str> {
    line.split(|c: char| !c.is_alphabetic()).filter(|word| !["", "s", "ms"].contains(word)).collect()
}

#[test]
fn each_command_at_a_prompt_works_in_the_demo_and_prints_the_lines_below_it() {
    let sandbox = Sandbox::new();
    sandbox.ok("demo .");
    for (path, text) in pages() {
        for step in blocks(&text, "console").flat_map(|block| block.split("$ suitecut ").skip(1)) {
            let (command, shown) = step.split_once('\n').unwrap();
            let printed = sandbox.ok(command);
            for line in shown.lines() {
                let is_printed = printed.lines().any(|it| wording(it) == wording(line));
                assert!(is_printed, "{}: `{command}` does not print {line:?}, but:\n{printed}", path.display());
            }
        }
    }
}

#[test]
fn each_flag_and_each_sample_file_is_accepted() {
    let sandbox = Sandbox::new();
    let help = |command: &str| sandbox.run(&format!("{command} --help")).stdout;
    for (path, text) in pages() {
        for call in text.split("suitecut ").skip(1).filter_map(|rest| rest.split(['\n', '`', '&', '#', '|']).next()) {
            let mut words = call.split(' ').take_while(|&word| word != "--");
            let command = words.next().unwrap();
            for flag in words.filter(|word| word.starts_with("--") && command.chars().all(char::is_lowercase)) {
                assert!(help(command).contains(flag), "{}: `{command}` has no {flag}", path.display());
            }
        }
        for config in blocks(&text, "toml") {
            Sandbox::new().write("suitecut.toml", config).write("line.tsv", "a\t1\n").ok("show line.tsv");
        }
        for table in blocks(&text, "csv") {
            assert_eq!(sandbox.write("table.csv", table).json("minimize table.csv")["kept"][0], "login");
        }
    }
}

#[test]
fn the_workflow_for_ci_fails_on_a_fault_in_each_event() {
    let page = fs::read_to_string(repository().join("docs/ci.md")).unwrap();
    let script = page.split("- run: |\n").nth(1).and_then(|rest| rest.split("      - ").next()).unwrap();
    let sandbox = Sandbox::with_fixture("select/c");
    sandbox.write("tests.tsv", "low\ttest $(./calc clamp -5) = 0\n");
    sandbox.write("suitecut.toml", format!("[runner]\ntests = 'tests.tsv'\nbuild = '{BUILD_C}'\n"));
    let program = env!("CARGO_BIN_EXE_suitecut");
    let passes =
        |event| sandbox.succeeds(&format!("suitecut() {{ '{program}' \"$@\"; }}; GITHUB_EVENT_NAME={event}\n{script}"));
    let events = ["pull_request", "merge_group", "schedule", "push"];
    assert_eq!(events.map(passes), [true; 4]);
    assert!(sandbox.path(".suitecut/suite.db").exists());
    edit(&sandbox, "calc.c", "return 0;", "return 1;");
    assert_eq!(events.map(passes), [false; 4]);
}

#[test]
fn each_link_leads_somewhere() {
    let anchor = |heading: &str| {
        let kept = heading.chars().filter(|&c| c.is_alphanumeric() || c == ' ' || c == '-');
        kept.collect::<String>().trim().to_lowercase().replace(' ', "-")
    };
    for (path, text) in pages() {
        for link in text.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_section =
                || fs::read_to_string(&target).unwrap().lines().any(|it| it.starts_with('#') && anchor(it) == section);
            assert!(target.exists() && (section.is_empty() || has_section()), "{}: {link}", path.display());
        }
    }
}
