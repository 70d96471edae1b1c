//! An environment variable that a test read, or a family of them.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::job::{Job, Mark};

/// These say how the tests' tools are found or shown, and as whom they run. What they lead to is compared, such as the
/// programs that `PATH` finds.
const PLACES: &str = "_ PATH SHLVL USER USERNAME LOGNAME LNAME XDG_CACHE_HOME XDG_RUNTIME_DIR COLUMNS LINES SUITECUT_* \
    SLURM_* SSH_* CARGO_HOME CARGO_TARGET_DIR CARGO_TERM_* CARGO_INCREMENTAL RUSTUP_HOME GOCACHE GOMODCACHE GOPATH \
    GOTMPDIR PYTHONPYCACHEPREFIX PS1 PS2 PROMPT_COMMAND VIRTUAL_ENV_PROMPT";
/// These say where and in which job they run, and so differ between any two.
const JOBS: &str = "HOME PWD OLDPWD TMPDIR TMP TEMP HOSTNAME WORKSPACE \
    GITHUB_RUN_* GITHUB_SHA GITHUB_REF* GITHUB_HEAD_REF GITHUB_BASE_REF GITHUB_EVENT_* GITHUB_JOB \
    GITHUB_WORKFLOW* GITHUB_ACTION GITHUB_ACTION_* GITHUB_ACTOR* GITHUB_TRIGGERING_ACTOR GITHUB_WORKSPACE GITHUB_ENV \
    GITHUB_PATH GITHUB_OUTPUT GITHUB_STATE GITHUB_STEP_SUMMARY RUNNER_NAME RUNNER_TEMP RUNNER_TRACKING_ID \
    RUNNER_WORKSPACE CI_JOB_* CI_PIPELINE_* CI_COMMIT_* CI_MERGE_REQUEST_* CI_RUNNER_* CI_CONCURRENT_* CI_NODE_* \
    CI_PROJECT_DIR BUILD_ID BUILD_NUMBER BUILD_TAG BUILD_URL BUILD_BUILDID BUILD_BUILDNUMBER BUILD_SOURCE* JOB_NAME \
    JOB_URL EXECUTOR_NUMBER NODE_NAME GIT_COMMIT GIT_BRANCH GIT_PREVIOUS_* BRANCH_NAME CHANGE_ID CIRCLE_BUILD_* \
    CIRCLE_SHA1 CIRCLE_BRANCH CIRCLE_WORKFLOW_* CIRCLE_PULL_REQUEST* BUILDKITE_BUILD_* BUILDKITE_JOB_ID \
    BUILDKITE_COMMIT BUILDKITE_BRANCH BUILDKITE_PULL_REQUEST*";

#[derive(Serialize, Deserialize)]
pub(crate) struct Variable {
    /// A `*` at the end stands for any text.
    pub(crate) name: String,
    /// Of those that were set.
    values: BTreeMap<String, Mark>,
}

fn fits(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
}

pub(crate) fn names_the_job(name: &str) -> bool {
    JOBS.split(' ').any(|pattern| fits(pattern, name))
}

fn is_passed_over(name: &str) -> bool {
    names_the_job(name) || PLACES.split(' ').any(|pattern| fits(pattern, name))
}

impl Variable {
    /// The name under which a test is recorded that went through all variables.
    pub(crate) const ALL: &str = "*";

    /// `None` for one that is never compared.
    pub(crate) fn now(name: &str, job: &Job) -> Option<Self> {
        let set = job.variables.iter().filter(|(other, _)| fits(name, other) && !is_passed_over(other));
        let values = set.map(|(name, value)| (name.clone(), job.mark(name, value))).collect();
        (!is_passed_over(name)).then(|| Self { name: name.into(), values })
    }

    /// The names of those that are set otherwise in this job, apart from the `ignored` ones.
    pub(crate) fn changed(&self, job: &Job, ignored: &[String]) -> Vec<String> {
        let now = Self::now(&self.name, job).map_or_else(|| self.values.clone(), |now| now.values);
        let differs = |name: &&String| !Mark::is_like(self.values.get(*name).copied(), now.get(*name).copied());
        let counts = |name: &&String| !ignored.iter().any(|pattern| fits(pattern, name));
        self.values.keys().merge(now.keys()).dedup().filter(differs).filter(counts).cloned().collect()
    }
}
