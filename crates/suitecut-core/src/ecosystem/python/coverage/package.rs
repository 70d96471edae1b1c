//! Puts our Python code where a run can import it.

use crate::site::git;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::hashing::name_for;
use crate::hook::Hook;
use crate::paths::WORK_FOLDER;
use crate::runner::adapter::{Files, write_files};
use crate::site::Invocation;
use crate::{InFile, Result};

/// Where the tracer keeps modules with probes, in the work folder.
const CACHE: &str = "python";
pub(crate) const SITECUSTOMIZE: (&str, &str) = ("sitecustomize.py", include_str!("sitecustomize.py"));

const TRACER: Files = &[
    SITECUSTOMIZE,
    ("suitecut_tracer/__init__.py", include_str!("suitecut_tracer/__init__.py")),
    ("suitecut_tracer/auditing.py", include_str!("suitecut_tracer/auditing.py")),
    ("suitecut_tracer/children.py", include_str!("suitecut_tracer/children.py")),
    ("suitecut_tracer/compiling.py", include_str!("suitecut_tracer/compiling.py")),
    ("suitecut_tracer/environment.py", include_str!("suitecut_tracer/environment.py")),
    ("suitecut_tracer/extensions.py", include_str!("suitecut_tracer/extensions.py")),
    ("suitecut_tracer/frameless.py", include_str!("suitecut_tracer/frameless.py")),
    ("suitecut_tracer/importers.py", include_str!("suitecut_tracer/importers.py")),
    ("suitecut_tracer/journal.py", include_str!("suitecut_tracer/journal.py")),
    ("suitecut_tracer/ledger.py", include_str!("suitecut_tracer/ledger.py")),
    ("suitecut_tracer/loading.py", include_str!("suitecut_tracer/loading.py")),
    ("suitecut_tracer/nodes.py", include_str!("suitecut_tracer/nodes.py")),
    ("suitecut_tracer/packages.py", include_str!("suitecut_tracer/packages.py")),
    ("suitecut_tracer/reading.py", include_str!("suitecut_tracer/reading.py")),
    ("suitecut_tracer/probes.py", include_str!("suitecut_tracer/probes.py")),
    ("suitecut_tracer/scopes.py", include_str!("suitecut_tracer/scopes.py")),
    ("suitecut_tracer/scripts.py", include_str!("suitecut_tracer/scripts.py")),
    ("suitecut_tracer/system.py", include_str!("suitecut_tracer/system.py")),
    ("suitecut_tracer/tracer.py", include_str!("suitecut_tracer/tracer.py")),
    ("suitecut_tracer/work.py", include_str!("suitecut_tracer/work.py")),
    ("suitecut_tracer/translators.py", include_str!("suitecut_tracer/translators.py")),
];

/// Makes a program search `folder` for modules first.
pub(crate) fn search_first(folder: &Path, program: Invocation) -> Invocation {
    let mut search = OsString::from(folder);
    if let Some(others) = program.variable("PYTHONPATH").filter(|others| !others.is_empty()) {
        search.push(":");
        search.push(others);
    }
    program.env("PYTHONPATH", search)
}

/// Makes every Python that searches `folder` for modules report there. With the hook, all that `program` starts do.
pub(crate) fn install_tracer(
    program: Invocation,
    root: &Path,
    folder: &Path,
    hook: Option<&Hook>,
) -> Result<Invocation> {
    write_files(TRACER, folder)?;
    for name in ["modules", "processes"] {
        fs::create_dir(folder.join(name)).in_file(folder)?;
    }
    let cache = root.join(WORK_FOLDER).join(CACHE);
    // Without it, each process only compiles its modules anew.
    let _ = fs::create_dir_all(&cache);
    let top = git::top(&root.canonicalize().in_file(root)?);
    let version = name_for(&TRACER)?;
    let settings = [top.as_os_str().as_bytes(), cache.as_os_str().as_bytes(), version.as_bytes()].join(&0);
    fs::write(folder.join("settings"), settings).in_file(folder)?;
    fs::write(folder.join("numbering"), "").in_file(folder)?;

    let Some(hook) = hook else { return Ok(program) };
    hook.begin_for_many_tests(folder)?;
    hook.lend_python_path(folder, folder)?;
    Ok(hook.watch(folder, program))
}
