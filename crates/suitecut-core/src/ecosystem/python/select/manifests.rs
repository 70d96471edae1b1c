//! The parts of a manifest that can matter to a test. Much of `pyproject.toml` is for linters and package indexes.

use std::collections::HashSet;

use toml::{Table, Value};

use crate::select::{differs_as_toml, manifest_texts};
use crate::source::diff::FileChange;
use crate::source::kinds::file_name;

/// The tables of `pyproject.toml` that count, besides those under `tool` whose names start with `pytest`.
const PYPROJECT: [&str; 8] = [
    "project.scripts",
    "project.gui-scripts",
    "project.entry-points",
    "tool.maturin",
    "tool.poetry.plugins",
    "tool.poetry.scripts",
    "tool.setuptools.ext-modules",
    "tool.setuptools.package-dir",
];
const IDENTITY: [&str; 4] = ["project.name", "project.version", "tool.poetry.name", "tool.poetry.version"];

/// Whether two versions of a manifest may differ in what tests do.
pub(super) fn differs(change: &FileChange) -> bool {
    let name = file_name(change.path());
    let [old, new] = manifest_texts(change);
    match name {
        _ if !change.is_known() => true,
        "pyproject.toml" => differs_as_toml(&old, &new, pyproject_parts),
        "setup.cfg" | "tox.ini" => ini_lines(&old, is_for_pytest) != ini_lines(&new, is_for_pytest),

        // That these exist at all decides where a project starts.
        _ if change.old.is_none() || change.new.is_none() => true,
        "pytest.ini" | ".pytest.ini" => ini_lines(&old, |_| true) != ini_lines(&new, |_| true),

        _ => true,
    }
}

/// Whether the name or version that a Python project is installed under differs.
pub(super) fn identity_differs(change: &FileChange) -> bool {
    let [old, new] = manifest_texts(change);
    match file_name(change.path()) {
        "pyproject.toml" => differs_as_toml(&old, &new, |table| IDENTITY.map(|key| find(&table, key))),
        "setup.cfg" => ini_lines(&old, |it| it == "[metadata]") != ini_lines(&new, |it| it == "[metadata]"),
        _ => false,
    }
}

fn pyproject_parts(table: Table) -> (Vec<Option<Value>>, Table) {
    let mut tools = table.get("tool").and_then(Value::as_table).cloned().unwrap_or_default();
    tools.retain(|name, _| name.starts_with("pytest"));
    (PYPROJECT.iter().map(|key| find(&table, key)).collect(), tools)
}

fn find(table: &Table, dotted: &str) -> Option<Value> {
    let mut keys = dotted.split('.');
    let first = table.get(keys.next()?)?;
    keys.try_fold(first, |value, key| value.get(key)).cloned()
}

fn is_for_pytest(section: &str) -> bool {
    section.contains("pytest") || section.contains("entry_points")
}

/// The lines of the wanted sections, without comments. pytest reads the whole file, so a line that it would refuse counts.
fn ini_lines<'t>(text: &'t str, is_wanted: impl Fn(&str) -> bool) -> Vec<&'t str> {
    let (mut sections, mut names) = (HashSet::new(), HashSet::new());
    let mut is_inside = true;
    let counts = |line: &&'t str| {
        let is_sound = if let Some(head) = line.strip_prefix('[') {
            names.clear();
            let section = head.split(['#', ';']).next().and_then(|it| it.trim_end().strip_suffix(']'));
            is_inside = section.is_none() || is_wanted(line);
            section.is_some_and(|section| !section.is_empty() && sections.insert(section))
        } else if line.starts_with(char::is_whitespace) {
            !names.is_empty()
        } else {
            line.split_once(['=', ':']).is_some_and(|(name, _)| names.insert(name.trim_end()))
        };
        is_inside || !is_sound
    };
    let lines = text.lines().map(str::trim_end);
    lines.filter(|it| !it.is_empty() && !it.trim_start().starts_with(['#', ';'])).filter(counts).collect()
}
