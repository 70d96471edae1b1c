//! Recognises a project's test runner, drafts its config, and finds what stands in the way of a measurement.

mod config_text;
mod suites;

pub use self::config_text::config_text;
pub use self::suites::{Found, find_suites};
use crate::Result;
use crate::build::systems;
use crate::config::{Project, RunnerConfig};
use crate::runner::{Problem, kind_of};

/// What must be mended before this runner can measure the project, in the order in which to mend it.
pub fn problems(project: &Project, runner: &RunnerConfig) -> Result<Vec<Problem>> {
    let kind = kind_of(runner)?;
    let Some(build) = &project.config.build else { return Ok((kind.problems)(&project.root, runner)) };
    let tools = systems::named(&build.system)?.tools(&project.root.join(&build.source));
    let missing = tools.into_iter().filter(|(tool, _)| which::which(tool).is_err());
    let mut problems: Vec<Problem> = missing
        .map(|(tool, package)| {
            Problem::new(format!("{tool} is not installed"), format!("sudo apt-get install {package}"))
        })
        .collect();
    // The other runners would only speak of a build that the user makes.
    if runner.text("tests").is_some() {
        problems.extend((kind.problems)(&project.root, runner));
    }
    Ok(problems)
}
