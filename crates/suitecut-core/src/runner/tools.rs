//! The tools that runners depend on: their versions, and the steps of a build.

use std::path::Path;

use super::kind::Problem;
use crate::site::Invocation;
use crate::{Error, Result};

/// Runs a step of the build, and gives the data that it prints.
pub(crate) fn build(step: &Invocation) -> Result<String> {
    step.data().map_err(unbuilt)
}

pub(crate) fn unbuilt(error: Error) -> Error {
    error.cure("Mend the build, then run this command again.")
}

/// The first version number that a tool prints, as major and minor.
fn version(tool: &Invocation) -> Option<(u32, u32)> {
    let said = tool.output().ok()?;
    let mut numbers = said[said.find(|c: char| c.is_ascii_digit())?..].split(|c: char| !c.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

/// A problem if the tool does not answer, or with a version below `least`.
pub(crate) fn lacking(name: &str, tool: &Invocation, least: (u32, u32), installation: &str) -> Option<Problem> {
    let problem = match version(tool) {
        Some(found) if found >= least => return None,
        Some((major, minor)) => {
            format!("{name} is version {major}.{minor}, and {}.{} or later is needed", least.0, least.1)
        }
        None => format!("{name} is not installed"),
    };
    Some(Problem::new(problem, installation))
}

pub(crate) fn quoted(word: impl AsRef<Path>) -> String {
    shlex::try_quote(&word.as_ref().to_string_lossy()).unwrap_or_default().into_owned()
}
