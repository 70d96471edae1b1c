//! What the name of a context says.

/// The test in a context, and its phase if pytest-cov has added one. A test's own name may hold `|` too.
pub(super) fn split_phase(context: &str) -> (&str, Option<&str>) {
    match context.rsplit_once('|') {
        Some((test, phase @ ("setup" | "run" | "teardown"))) => (test, Some(phase)),
        _ => (context, None),
    }
}
