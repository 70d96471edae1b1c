//! What the name of a context says. It is `STATIC|TEST|PHASE`, and each of the three may be absent.

use hashbrown::HashSet;

/// The contexts of one file.
pub(super) struct Contexts {
    /// The names that were given to whole runs, such as those of platforms.
    statics: HashSet<String>,
}

pub(super) struct Meaning<'a> {
    /// Empty for what ran outside any test.
    pub(super) test: &'a str,
    /// pytest-cov credits a fixture of a class, a module or the session to just one of the tests that use it.
    pub(super) is_fixture: bool,
}

/// A test's own name may hold `|` too.
fn without_phase(context: &str) -> Meaning<'_> {
    match context.rsplit_once('|') {
        Some((test, phase @ ("setup" | "run" | "teardown"))) => Meaning { test, is_fixture: phase != "run" },
        _ => Meaning { test: context, is_fixture: false },
    }
}

impl Contexts {
    /// A first part is static if it is also a context by itself, or if every context has it.
    pub(super) fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let names: HashSet<&str> = names.into_iter().filter(|name| !name.is_empty()).collect();
        let first_part = |name: &'a str| Some(without_phase(name).test.split_once('|')?.0);
        let firsts: HashSet<Option<&str>> = names.iter().map(|name| first_part(name)).collect();
        let is_static = |first: &&str| names.contains(first) || (firsts.len() == 1 && !first.contains("::"));
        Self { statics: firsts.iter().flatten().copied().filter(is_static).map(str::to_owned).collect() }
    }

    pub(super) fn meaning<'a>(&self, context: &'a str) -> Meaning<'a> {
        let (first, rest) = context.split_once('|').unwrap_or((context, ""));
        without_phase(if self.statics.contains(first) { rest } else { context })
    }
}
