//! What we add to the command line of Jest or Vitest. The other tools are joined through the environment.

use std::path::Path;

use super::exchange::{Job, Request};
use super::tool::Tool;

/// `own` is the project's command line. Both tools refuse some options if they are given twice, so its options stay.
pub(super) fn arguments(tool: Tool, request: &Request<'_>, adapters: &Path, own: &str) -> Vec<String> {
    let has = |options: &[&str]| own.split([' ', '=', '\'', '"']).any(|word| options.contains(&word));
    let adapter = |option: &str, name: &str| format!("{option}={}", adapters.join(name).display());
    let is_own_run = request.job == Job::Run;
    let is_whole_run = is_own_run && !request.asks;
    let mut words = Vec::new();
    let mut add = |is_needed: bool, word: String| words.extend(is_needed.then_some(word));
    if let Some(jobs) = request.jobs.filter(|_| tool.has_plugins()) {
        add(!has(&["--maxWorkers", "--max-workers", "-w", "--runInBand", "-i"]), format!("--maxWorkers={jobs}"));
    }
    match tool {
        Tool::Jest => {
            add(!is_whole_run && !has(&["--passWithNoTests"]), "--passWithNoTests".into());
            add(true, adapter("--testRunner", "jest-runner.cjs"));
            add(!is_whole_run && !has(&["--filter"]), adapter("--filter", "jest-filter.cjs"));
            let is_ranked = !request.ranked_files.is_empty();
            add(is_ranked && !has(&["--testSequencer"]), adapter("--testSequencer", "jest-sequencer.cjs"));
            add(request.job == Job::Measure, adapter("--runner", "jest-in-turn.cjs"));
            add(request.job == Job::Serve, adapter("--runner", "jest-server.cjs"));
            add(!is_own_run && !has(&["--watchman", "--no-watchman"]), "--watchman=false".into());
            add(!is_own_run && !has(&["--bail", "-b"]), "--bail=0".into());
            // A part of the suite cannot meet a threshold of coverage, and the tool's counters would disturb ours.
            add(!request.keeps_coverage, "--coverage=false".into());
            let has_threshold = has(&["--coverageThreshold"]);
            add(request.keeps_coverage && !is_whole_run && !has_threshold, "--coverageThreshold={}".into());
        }
        // Our reporter makes all other settings.
        Tool::Vitest => {
            add(!has(&["--run"]), "--run".into());
            add(true, adapter("--reporter", "vitest-reporter.mjs"));
        }
        Tool::Mocha => add(!is_own_run && !has(&["--bail", "-b"]), "--no-bail".into()),
        Tool::NodeTest => {}
    }
    words
}

/// Node.js takes options only before the files. The hook can tell those apart only while they run in turn.
pub(super) fn concurrency_of_node(request: &Request<'_>) -> Option<String> {
    let jobs = if request.job == Job::Measure { Some(1) } else { request.jobs };
    jobs.map(|jobs| format!("--test-concurrency={jobs}"))
}
