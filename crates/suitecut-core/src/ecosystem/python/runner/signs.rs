//! What a project's files show of how its Python tests are run.

use std::path::Path;

use crate::site::{Invocation, walk};
use crate::text::text_of;

const PYTEST_CONFIGS: [&str; 5] = ["pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"];

pub(super) fn pytest_settings(root: &Path) -> String {
    PYTEST_CONFIGS.map(|name| text_of(root.join(name))).concat()
}

pub(super) fn has_python_tests(root: &Path) -> bool {
    let is_test = |name: &str| name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py"));
    pytest_settings(root).contains("pytest")
        || walk(root, 4).any(|path| path.file_name().is_some_and(|it| is_test(&it.to_string_lossy())))
}

pub(super) fn own_python(root: &Path) -> Option<&'static str> {
    [".venv/bin/python", "venv/bin/python"].into_iter().find(|python| root.join(python).exists())
}

/// Each with the words that make it run the tests.
pub(super) const SCRIPTS: [&[&str]; 3] = [&["manage.py", "test"], &["runtests.py"], &["tests/runtests.py"]];

pub(super) fn script(root: &Path) -> Option<&'static [&'static str]> {
    let starts_it = |text: String| (text.contains("django") || text.contains("unittest")) && !text.contains("pytest");
    SCRIPTS.into_iter().find(|words| starts_it(text_of(root.join(words[0]))))
}

/// pytest runs such tests too, so it is taken wherever the project shows a sign of it.
pub(super) fn uses_unittest(root: &Path) -> bool {
    let is_test = |name: &str| name.starts_with("test") && name.ends_with(".py") || name == "conftest.py";
    let files =
        Vec::from_iter(walk(root, 4).filter(|path| path.file_name().is_some_and(|it| is_test(&it.to_string_lossy()))));
    let needs_pytest = |path: &Path| path.ends_with("conftest.py") || text_of(path).contains("import pytest");
    if files.is_empty() || pytest_settings(root).contains("pytest") || files.iter().any(|path| needs_pytest(path)) {
        return false;
    }
    let recipes = ["tox.ini", "Makefile", "noxfile.py"].map(|name| root.join(name));
    let mut recipes = recipes.into_iter().chain(walk(&root.join(".github/workflows"), 1));
    let lacks_pytest =
        || Invocation::new(own_python(root).unwrap_or("python3"), root).args(["-c", "import pytest"]).output().is_err();
    script(root).is_some()
        || recipes.any(|path| text_of(path).contains("-m unittest"))
        || (files.iter().any(|path| text_of(path).contains("unittest")) && lacks_pytest())
}
