//! `suitecut why FILE:LINE`.

use std::path::Path;

use anyhow::{Result, bail};
use serde_json::json;
use suitecut_core::config::Project;
use suitecut_core::model::{Criterion, FileId};
use suitecut_core::select::{self, LineTests};
use suitecut_core::store::Store;
use suitecut_core::text;

use super::args::Args;
use crate::console::Console;
use crate::words::{counted, duration, quoted, series};

pub(super) fn explain(
    args: &Args,
    project: &Project,
    store: &Store,
    typed: &str,
    line: u32,
    console: &Console,
) -> Result<()> {
    let file = find_file(project, store, typed)?;
    let path = store.file_path(file);
    let now = std::fs::read(project.root.join(path)).ok();
    let LineTests { tests, measured_line, lines, shared, noisy } =
        select::tests_of_line(store, file, now.as_deref(), line, suitecut_core::ecosystem::languages())?;
    let unmeasured: Vec<&str> =
        store.tests().iter().filter(|it| !it.has(Criterion::Line)).map(|it| &*it.name).collect();
    let tests = tests.iter().map(|&test| store.test(test));
    if console.wants_json() {
        let tests: Vec<&str> = tests.map(|test| &*test.name).collect();
        return console.print_json(&json!({
            "file": path, "line": line, "tests": tests, "measured_lines": lines, "shared": shared, "noisy": noisy,
            "not_measured": unmeasured,
        }));
    }

    let mut summary = console.summary();
    summary.heading(match tests.len() {
        _ if lines.is_empty() => format!("{path}:{line} has no measured code"),
        0 => format!("No test runs {path}:{line}"),
        count => format!("{path}:{line} is run by {}", counted(count, "test")),
    });
    if measured_line != line {
        summary.line(format!("It was line {measured_line} when it was measured."));
    }
    if lines.iter().any(|&it| it != measured_line) {
        summary.line(format!("Its statement is counted on line {}.", series(lines.iter().map(u32::to_string))));
    }
    if shared {
        summary.line("It also runs outside any test, as at import, so other tests can depend on it.");
    }
    if noisy {
        summary.line("It runs in some runs of a test and not in others, so this list may be short.");
    }
    if !unmeasured.is_empty() {
        summary.line(format!("Not measured, so not known: {}.", summary.few(unmeasured.iter().copied())));
    }
    match tests.clone().next() {
        Some(first) => {
            let rows =
                tests.map(|it| [it.name.clone(), it.outcome.to_string(), it.seconds.map_or("-".into(), duration)]);
            summary.gap().list(&["test", "outcome", ">time"], rows);
            summary.next(format!("suitecut why {}{}", quoted(&first.name), args.store.again()), "one test's fate")
        }
        None => summary.next(format!("suitecut select{}", args.store.again()), "after an edit, the tests to run"),
    };
    console.print(&summary)
}

/// The file at this path from the current folder or the root, or else the only one whose path ends so.
fn find_file(project: &Project, store: &Store, typed: &str) -> Result<FileId> {
    let files = || (0..).map(FileId).zip(store.files().iter().map(|file| file.path.as_str()));
    let here = Path::new(typed).canonicalize().ok();
    let from_here = files().find(|(_, path)| here.as_ref() == Some(&project.root.join(path)));
    let typed = typed.trim_start_matches("./");
    if let Some((file, _)) = from_here.or_else(|| files().find(|&(_, path)| path == typed)) {
        return Ok(file);
    }
    match files().filter(|(_, path)| Path::new(path).ends_with(typed)).collect::<Vec<_>>()[..] {
        [(file, _)] => Ok(file),
        [(_, first), (_, second), ..] => bail!("`{typed}` can be {first} or {second}\nGive more of its path."),
        [] => {
            let meant = text::closest(typed, files().map(|(_, path)| path));
            let hint =
                meant.map_or("Give its path from the project's root.".into(), |it| format!("Did you mean `{it}`?"));
            bail!("the store has no file `{typed}`\n{hint}")
        }
    }
}
