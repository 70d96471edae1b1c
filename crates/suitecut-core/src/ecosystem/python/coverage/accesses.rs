//! Sorts what the hook saw during a scope: data, the search for code, and signs of Python that ran without the tracer.

use crate::coverage::Instruments;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::scope::{Note, Scope};
use crate::coverage::python_source;
use crate::hook::{Access, How, Section};

/// pytest looks for these by itself, and selection has rules of its own for them.
const PYTESTS_OWN: &str = "conftest.py __init__.py pytest.toml .pytest.toml pytest.ini .pytest.ini pyproject.toml \
                           tox.ini setup.cfg setup.py";

#[derive(Default)]
pub(super) struct Sorted {
    pub(super) data: Vec<Access>,
    /// The uses of variables and outside files by the process that runs all tests, which may keep what it has read.
    pub(super) kept: Vec<Access>,
    /// The sources that a Python without the tracer loaded, such as one started with `-I`, `-E` or `-S`.
    pub(super) unprobed: Vec<PathBuf>,
}

/// By the path of an installed package, the sources that it is a copy of.
pub(super) type Copies = BTreeMap<PathBuf, PathBuf>;

pub(super) fn sort(
    scope: &Scope,
    sections: &[&Section],
    leader: Option<u32>,
    copies: &Copies,
    instruments: &Instruments,
) -> Sorted {
    let root = instruments.root();
    let used: HashSet<&Path> = scope.paths(Note::Opened).chain(scope.paths(Note::Listed)).collect();
    let dismissed: HashSet<&Path> = scope.paths(Note::Dismissed).collect();
    let mut sorted = Sorted::default();
    // Plugins ask git for a label for their reports.
    let only_labels = scope.number == Scope::SHARED && scope.texts(Note::Spawned).eq(["library"]);
    let accesses = sections.iter().flat_map(|section| without_choice_of_python(section, root));
    for access in accesses.filter(|access| !(only_labels && access.program.ends_with("git"))) {
        let of_source =
            copies.iter().find_map(|(copy, source)| Some(source.join(access.path.strip_prefix(copy).ok()?)));
        let of_source = of_source.map(|path| Access { path: path.components().collect(), ..access.clone() });
        let access = of_source.as_ref().unwrap_or(access);
        let path = access.path.as_path();
        let by_python = is_python(&access.program);
        if access.how == How::Variable || is_installed(path) || instruments.surroundings.is_outside(path) {
            let is_kept = Some(access.process) == leader && !used.contains(path);
            let is_searched = by_python && access.how == How::Listed && !used.contains(path);
            if !is_searched && !is_compared_otherwise(path) {
                if is_kept { &mut sorted.kept } else { &mut sorted.data }.push(access.clone());
            }
            continue;
        }
        let is_heard = used.contains(path) || dismissed.contains(path);
        let is_dismissed = dismissed.contains(path) && access.how != How::Ran;
        if let Some(source) = python_source(path).filter(|_| path.extension().is_some_and(|it| it == "pyc")) {
            // Python asks for the bytecode of each module that it imports, and the tracer for none.
            if !is_heard && (access.how == How::Missing || (by_python && access.how == How::Read)) {
                sorted.unprobed.push(source);
            }
        } else if is_dismissed && access.how == How::Read && !path.starts_with(root) && !is_source(path) {
            // Selection compares only the settings that lie in the project.
            sorted.data.extend((!is_compared_otherwise(path) && scope.number == Scope::SHARED).then(|| access.clone()));
        } else if by_python && !is_heard && access.how == How::Read && is_source(path) {
            sorted.unprobed.push(access.path.clone());
        } else if !by_python || used.contains(path) || !(is_dismissed || is_search(access, scope)) {
            sorted.data.push(access.clone());
        }
    }
    for (kind, how) in [(Note::Opened, How::Read), (Note::Listed, How::Listed)] {
        // The tracer hears of an attempt, and the journal has those that failed.
        for (path, real) in scope.paths(kind).filter_map(|path| Some((path, path.canonicalize().ok()?))) {
            sorted.data.extend([Access::of(path, how), Access::of(&real, how)]);
        }
    }
    sorted.data.extend(scope.paths(Note::Sought).map(|path| Access::of(path, How::Missing)));
    sorted.data.extend(scope.paths(Note::Variable).map(|name| Access::of(name, How::Variable)));
    sorted.data.retain(|access| !is_cache_of_hypothesis(&access.path));
    sorted
}

/// Hypothesis keeps there what it has worked out from sources that it reads anyway. Only its examples steer a test.
fn is_cache_of_hypothesis(path: &Path) -> bool {
    let mut inside = path.iter().skip_while(|name| *name != ".hypothesis");
    inside.next().is_some() && inside.next().is_none_or(|name| name != "examples")
}

/// Leaves out how a launcher, such as pyenv's shim, looks for the file that chooses the Python for pytest.
///
/// That would count as shared by all tests, although `select` asks the chosen Python itself whether it is another.
/// Whatever else a launcher uses can change the tests in ways that nothing compares, so it stays.
fn without_choice_of_python<'s>(section: &'s Section, root: &Path) -> impl Iterator<Item = &'s Access> {
    let is_by_launcher = |access: &&Access| section.label.is_empty() && !is_python(&access.program);
    let (launch, rest) = section.accesses.split_at(section.accesses.iter().take_while(is_by_launcher).count());
    let is_choice = move |access: &Access| {
        matches!(access.how, How::Asked | How::Missing)
            && (access.path == root || access.path.ends_with(".python-version"))
    };
    launch.iter().filter(move |access| !is_choice(access)).chain(rest)
}

/// While it starts and collects, pytest asks about every source and folder, and for its settings.
fn is_search(access: &Access, scope: &Scope) -> bool {
    let path = &access.path;
    match access.how {
        _ if path.iter().any(|name| name == "__pycache__" || name == ".pytest_cache") => true,
        How::Asked | How::Missing if scope.has(Note::Searching) => true,
        _ if scope.number != Scope::SHARED => false,
        How::Asked => is_source(path) || path.is_dir(),
        How::Missing => PYTESTS_OWN.split(' ').any(|name| path.ends_with(name)),
        _ => false,
    }
}

/// Python reads these of every package, used or not. `describe.py` says what they amount to.
fn is_compared_otherwise(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ["entry_points.txt", "pyvenv.cfg"].contains(&&*name) || name.ends_with(".pth") || name.starts_with("__editable__")
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "py")
}

fn is_installed(path: &Path) -> bool {
    let is_library = |name: &str| name.starts_with("python3.") || name.ends_with("-packages");
    path.parent().is_some_and(|folder| folder.iter().filter_map(|name| name.to_str()).any(is_library))
        && path.iter().any(|name| name == "lib" || name == "lib64")
}

fn is_python(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("python") || name.starts_with("pypy")
}
