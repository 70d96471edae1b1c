//! How pytest is started, and what the Python that runs it says about its packages and about source files.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use super::framework::Framework;
use super::{signs, tox};
use crate::config::RunnerConfig;
use crate::ecosystem::python::compilation::Compilation;
use crate::site::{Invocation, Site, json_values, scratch_folder};
use crate::store::facts::Inputs;
use crate::{Error, InFile, Result, text};

const DESCRIBE: &str = include_str!("describe.py");

/// What the interpreter of a project says about itself, and about some sources.
#[derive(serde::Deserialize)]
pub(crate) struct Description {
    /// As in [`Inputs`].
    pub(crate) installed: BTreeSet<String>,
    pub(crate) tools: BTreeSet<String>,
    pub(crate) editable: BTreeSet<String>,
    /// The modules that come with Python.
    pub(crate) standard: BTreeSet<String>,
    /// One for each source.
    pub(crate) compilations: Vec<Compilation>,
}

pub(crate) fn describe(pytest: &Invocation, sources: &[&[u8]]) -> Result<Description> {
    let python = interpreter(pytest).ok_or_else(|| Error::new("the command does not show which Python it starts"))?;
    let scratch = scratch_folder()?;
    let write = |name: &str, bytes: &[u8]| {
        let path = scratch.path().join(name);
        fs::write(&path, bytes).in_file(&path).map(|()| path)
    };
    let answer = scratch.path().join("answer");
    let mut python = python.arg(write("describe.py", DESCRIBE.as_bytes())?).arg(&answer);
    for (number, source) in sources.iter().enumerate() {
        python = python.arg(write(&number.to_string(), source)?);
    }
    python.output()?;
    json_values("Python", &text::read(&answer)?)?.pop().ok_or_else(|| Error::new("Python gave no answer"))
}

pub(super) fn inputs(pytest: &Invocation, root: &Path) -> Result<Option<Inputs>> {
    if interpreter(pytest).is_none() {
        return Ok(None);
    }
    let Description { installed, tools, editable, .. } = describe(pytest, &[])?;
    // As in `-c ci.ini` or `@arguments.txt`.
    let named = pytest.args.iter().filter_map(|arg| arg.to_str()?.rsplit(['=', '@']).next());
    let files = named
        .chain(tox::SETTINGS.into_iter().filter(|_| tox::is_started_by(pytest)))
        .map(|name| pytest.folder.join(name))
        .filter(|path| path.is_file() && path.extension() != Some("py".as_ref()));
    let read = files.filter_map(|path| Some(path.canonicalize().ok()?.strip_prefix(root).ok()?.to_str()?.to_owned()));
    Ok(Some(Inputs {
        installed,
        tools,
        editable,
        read: read.collect(),
        sees_reads: true,
        ..Inputs::of_language("Python")
    }))
}

/// `None` if the command does not show which Python it starts.
pub(crate) fn interpreter(pytest: &Invocation) -> Option<Invocation> {
    if tox::is_started_by(pytest) {
        return tox::interpreter(pytest);
    }
    let with = |args: &[OsString]| Invocation { args: args.to_vec(), ..pytest.clone() };
    match pytest.args.iter().position(|arg| arg == "pytest") {
        Some(index) if index > 0 && pytest.args[index - 1] == "-m" => Some(with(&pytest.args[..index - 1])),
        // As in `uv run pytest`.
        Some(index) if pytest.args[..index].iter().any(|arg| arg == "run") => {
            Some(with(&pytest.args[..index]).arg("python"))
        }
        _ if Path::new(&pytest.program).file_name()?.to_str()?.starts_with("python") => {
            let is_unittest = |arg: &OsString| arg == "unittest" || signs::SCRIPTS.iter().any(|it| arg == it[0]);
            pytest.args.iter().any(is_unittest).then(|| with(&[]))
        }
        _ => {
            let script =
                which::which(&pytest.program).ok().filter(|path| path.ends_with("pytest"))?.canonicalize().ok()?;
            let python = script.with_file_name("python3");
            python.exists().then(|| Invocation { program: python.into(), ..with(&[]) })
        }
    }
}

/// The words that start the tests, without the config's `args`.
pub(crate) fn command(site: &Site, config: &RunnerConfig) -> Invocation {
    let folder = config.folder(&site.root);
    site.command_of(config.words("command"), &folder)
        .unwrap_or_else(|| site.command("python3", folder).args(["-m", Framework::of(config).name()]))
}
