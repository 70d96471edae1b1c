//! A project whose environment uv keeps.

use std::path::Path;

use toml::{Table, Value};

use crate::site::{Invocation, Site, git};
use crate::text::text_of;

/// How uv starts pytest here. `None` unless the project has a lock file with pytest in it, and uv is installed.
pub(super) fn draft(root: &Path) -> Option<Vec<String>> {
    let top = git::top(root);
    // The members of a workspace share the lock file at its top.
    let mut locks =
        root.ancestors().take_while(|folder| folder.starts_with(&top)).map(|it| text_of(it.join("uv.lock")));
    locks.find(|lock| lock.lines().any(|line| line == "name = \"pytest\""))?;
    Invocation::new("uv", root).arg("--version").output().ok()?;
    let manifest: Table = text_of(root.join("pyproject.toml")).parse().ok()?;
    let option = option_for_pytest(&Value::Table(manifest)).into_iter().flatten();
    Some(["uv".into(), "run".into()].into_iter().chain(option).chain(["pytest".into()]).collect())
}

/// The option that makes uv install pytest, if it would not do so by default.
fn option_for_pytest(manifest: &Value) -> Option<[String; 2]> {
    let at = |keys: &[&str]| keys.iter().try_fold(manifest, |value, key| value.get(key));
    let groups = at(&["dependency-groups"]);
    let has_pytest = |list: &Value| asks_for_pytest(list, groups, 0);
    let by_default = match at(&["tool", "uv", "default-groups"]) {
        Some(Value::Array(names)) => names.iter().filter_map(Value::as_str).collect(),
        Some(_) => groups.and_then(Value::as_table).into_iter().flat_map(Table::keys).map(String::as_str).collect(),
        None => vec!["dev"],
    };
    let always = [at(&["project", "dependencies"]), at(&["tool", "uv", "dev-dependencies"])];
    if by_default.into_iter().map(|name| groups?.get(name)).chain(always).flatten().any(has_pytest) {
        return None;
    }
    let choices = [("--group", groups), ("--extra", at(&["project", "optional-dependencies"]))];
    choices.into_iter().find_map(|(option, lists)| {
        let fitting = lists?.as_table()?.iter().filter(|(_, list)| has_pytest(list));
        let (name, _) = fitting.min_by_key(|(name, _)| !name.starts_with("test"))?;
        Some([option.into(), name.clone()])
    })
}

/// Whether a list of requirements has pytest or one of its plugins, itself or through a group that it includes.
fn asks_for_pytest(list: &Value, groups: Option<&Value>, depth: usize) -> bool {
    // Groups may include each other.
    const DEEPEST: usize = 4;
    list.as_array().into_iter().flatten().any(|item| match item {
        Value::String(requirement) => requirement.to_lowercase().starts_with("pytest"),
        _ => {
            let included = item.get("include-group").and_then(Value::as_str).and_then(|name| groups?.get(name));
            depth < DEEPEST && included.is_some_and(|list| asks_for_pytest(list, groups, depth + 1))
        }
    })
}

/// A copy of the project shares the user's environment, which uv must not point at the copy.
pub(crate) fn spare_environment(copy: &mut Site) {
    copy.set("UV_NO_SYNC", "1");
}
