//! The packages of a workspace of npm, Yarn or pnpm.

use std::path::Path;

use globset::GlobBuilder;
use lazy_regex::regex_captures;
use serde_json::Value;

use super::packages::MANIFEST;
use crate::site::walk;
use crate::text::text_of;

/// As in `packages/@scope/group/name`.
const DEPTH: usize = 4;

/// Their folders, relative to the root. None, unless that is the top of a workspace.
pub(super) fn members(root: &Path) -> Vec<String> {
    let patterns = patterns(root);
    let fits = |pattern: &str, folder: &str| {
        let glob =
            GlobBuilder::new(pattern.trim_start_matches("./").trim_end_matches('/')).literal_separator(true).build();
        glob.is_ok_and(|glob| glob.compile_matcher().is_match(folder))
    };
    let is_member = |folder: &String| {
        let last = patterns.iter().rfind(|pattern| fits(pattern.trim_start_matches('!'), folder));
        last.is_some_and(|pattern| !pattern.starts_with('!'))
    };
    let manifests = walk(root, if patterns.is_empty() { 0 } else { DEPTH + 1 }).filter(|path| path.ends_with(MANIFEST));
    let folders = manifests.filter_map(|path| Some(path.parent()?.strip_prefix(root).ok()?.to_str()?.to_owned()));
    folders.filter(|folder| !folder.is_empty()).filter(is_member).collect()
}

fn patterns(root: &Path) -> Vec<String> {
    let manifest: Value = serde_json::from_str(&text_of(root.join(MANIFEST))).unwrap_or_default();
    let listed = manifest["workspaces"].as_array().or(manifest["workspaces"]["packages"].as_array());
    let mut patterns = Vec::from_iter(listed.into_iter().flatten().filter_map(Value::as_str).map(String::from));

    let settings = text_of(root.join(super::packages::WORKSPACE_OF_PNPM));
    let list = regex_captures!(r"(?m)^packages:(.*(?:\n(?:[ \t#-].*|\r?$))*)", &settings).map_or("", |it| it.1);
    let items = list.lines().flat_map(|line| line.split('#').next().unwrap_or_default().split(','));
    let items = items.map(|item| item.trim().trim_start_matches("- ").trim_matches([' ', '[', ']', '"', '\'']));
    patterns.extend(items.filter(|item| !item.is_empty()).map(String::from));
    patterns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_list_as_each_package_manager_has_it() {
        for (file, text) in [
            (MANIFEST, r#"{"workspaces": ["./libs/*", "!libs/old"]}"#),
            (MANIFEST, r#"{"workspaces": {"packages": ["libs/a/"]}}"#),
            (
                "pnpm-workspace.yaml",
                "packages:\r\n  # All.\r\n\r\n  - 'libs/*'\r\n  - \"!**/old\"\r\nother:\r\n  - tool\r\n",
            ),
            ("pnpm-workspace.yaml", "packages: [libs/a, none]\n"),
        ] {
            let root = tempfile::tempdir().unwrap();
            for folder in ["libs/a", "libs/a/example", "libs/old", "tool"] {
                std::fs::create_dir_all(root.path().join(folder)).unwrap();
                std::fs::write(root.path().join(folder).join(MANIFEST), "{}").unwrap();
            }
            std::fs::write(root.path().join(file), text).unwrap();
            assert_eq!(members(root.path()), ["libs/a"], "{text}");
        }
    }
}
