//! Asks the Python that runs pytest what is installed, and what it makes of source files.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use crate::process::{Invocation, json_values, scratch_folder};
use crate::runner::interface::Description;
use crate::store::facts::Inputs;
use crate::{InFile, Result, text};

const DESCRIBE: &str = include_str!("describe.py");

/// `None` if the command does not show which Python it starts.
pub(super) fn describe(pytest: &Invocation, sources: &[&[u8]]) -> Result<Option<Description>> {
    let Some(python) = interpreter(pytest) else { return Ok(None) };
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
    Ok(json_values("Python", &text::read(&answer)?)?.pop())
}

pub(super) fn inputs(pytest: &Invocation, root: &Path) -> Result<Option<Inputs>> {
    let Some(Description { installed, editable, .. }) = describe(pytest, &[])? else { return Ok(None) };
    // As in `-c ci.ini` or `@arguments.txt`.
    let named = pytest.args.iter().filter_map(|arg| arg.to_str()?.rsplit(['=', '@']).next());
    let files = named
        .map(|name| pytest.folder.join(name))
        .filter(|path| path.is_file() && path.extension() != Some("py".as_ref()));
    let read = files.filter_map(|path| Some(path.canonicalize().ok()?.strip_prefix(root).ok()?.to_str()?.to_owned()));
    Ok(Some(Inputs { installed, editable, read: read.collect(), ..Inputs::of_language("Python") }))
}

fn interpreter(pytest: &Invocation) -> Option<Invocation> {
    let with = |args: &[OsString]| Invocation { args: args.to_vec(), ..pytest.clone() };
    match pytest.args.iter().position(|arg| arg == "pytest") {
        Some(index) if index > 0 && pytest.args[index - 1] == "-m" => Some(with(&pytest.args[..index - 1])),
        // As in `uv run pytest`.
        Some(index) if pytest.args[..index].iter().any(|arg| arg == "run") => {
            Some(with(&pytest.args[..index]).arg("python"))
        }
        _ => {
            let script =
                which::which(&pytest.program).ok().filter(|path| path.ends_with("pytest"))?.canonicalize().ok()?;
            let python = script.with_file_name("python3");
            python.exists().then(|| Invocation { program: python.into(), ..with(&[]) })
        }
    }
}
