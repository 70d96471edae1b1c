//! The parts of a manifest that can matter to a test. Much of `pyproject.toml` is for linters and package indexes.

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

/// The lines of the wanted sections, without comments. pytest reads the whole file, so a line that is no setting counts.
fn ini_lines(text: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<&str> {
    let mut kept = Vec::new();
    let mut is_inside = true;
    for line in text.lines().map(str::trim_end).filter(|it| !it.is_empty() && !it.trim_start().starts_with(['#', ';']))
    {
        if line.starts_with('[') {
            is_inside = is_wanted(line) || !line.contains(']');
        }
        if is_inside || !(line.starts_with([' ', '\t', '[']) || line.contains(['=', ':'])) {
            kept.push(line);
        }
    }
    kept
}
