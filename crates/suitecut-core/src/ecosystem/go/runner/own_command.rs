//! Starts `go test -json` once for each module, on the packages and tests that a run needs.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use path_clean::PathClean;

use super::flags::Flags;
use super::modules;
use super::packages::{self, Linked};
use super::report::Report;
use super::toolchain::Toolchain;
use crate::Result;
use crate::runner::{Account, LONGEST_ARGUMENT, News, Opening, Order, Pick};
use crate::site::Invocation;

/// The minor versions of Go 1 that brought `go list -json=FIELDS` and `go test -skip`.
const WITH_FIELDS: u32 = 19;
const WITH_SKIP: u32 = 20;

struct Module {
    go: Invocation,
    patterns: Vec<String>,
    filter: Option<String>,
}

pub(super) fn run(Opening { suite, config, .. }: &Opening, order: &Order) -> Result<Account> {
    let site = &suite.site;
    let Toolchain { minor, flags: goflags, .. } = Toolchain::of(site)?;
    let flags = Flags::new(config.words("args")).with_defaults(&goflags);
    let module =
        |(folder, patterns): (PathBuf, _)| Module { go: modules::go_in(site, &folder), patterns, filter: None };
    let mut modules = modules::by_module(&flags, &site.root).into_iter().map(module).collect_vec();
    let mut account = Account::default();
    if let Some(pick) = order.pick {
        account.gone = narrow(&mut modules, &flags, minor, pick, &site.root)?;
    }
    // Go's cache of results does not see all that selects a test, such as a script or a program that the test starts.
    let has_count = flags.program.iter().any(|it| it.starts_with("-test.count="));
    let uncached = order.pick.filter(|pick| !pick.wanted.is_empty() && !has_count).map(|_| "-count=1");
    for Module { go, patterns, filter } in modules.into_iter().filter(|module| !module.patterns.is_empty()) {
        // Of two settings the later one holds. So the user's `-p` does, and so does our `-skip`, which includes theirs.
        let go_test = go.args(["test", "-json"]).args(order.jobs.map(|jobs| format!("-p={jobs}"))).args(patterns);
        let go_test = go_test.args(uncached).args(&flags.options).args(filter).args(&flags.ending);
        let mut report = Report::new(&flags, order);
        let finished = go_test.follow_lines(|stream, line| report.hear(stream, line))?;
        account.join(report.into_account(&finished));
    }
    Ok(account.without_repeats())
}

/// Leaves each module the packages that have a test to run or are built from an edited file, and gives it a filter.
/// Returns the wanted tests that no source defines any more.
fn narrow(modules: &mut [Module], flags: &Flags, minor: u32, pick: &Pick, root: &Path) -> Result<Vec<String>> {
    let survey = |module: &Module| packages::survey(&module.go, &flags.build, &module.patterns, minor >= WITH_FIELDS);
    let surveys: Vec<Vec<Linked>> = modules.iter().map(survey).collect::<Result<_>>()?;
    let all = || surveys.iter().flatten();

    let edited = pick.edited.iter().flatten().map(|path| root.join(path).clean()).collect_vec();
    // Any package may depend on a file that lies in none, such as a header of C.
    let is_traced = pick.edited.is_some() && edited.iter().all(|file| all().any(|it| it.may_be_built_from(file)));
    // A package that the patterns leave out is compiled only for those that import it.
    let spares_importers = pick.spares_importers && edited.iter().all(|file| all().any(|it| it.holds(file)));
    let is_affected =
        |it: &Linked, file: &PathBuf| if spares_importers { it.holds(file) } else { it.may_be_built_from(file) };
    let must_build = |it: &Linked| !is_traced || it.is_broken || edited.iter().any(|file| is_affected(it, file));

    let ranks: HashMap<&str, usize> = pick.wanted.iter().map(|test| test.name.as_str()).zip(0..).collect();
    let rank = |package: &Linked| package.tests().filter_map(|(name, _)| ranks.get(&*name).copied()).min();
    let has_news = |package: &Linked| pick.news != News::Nowhere && package.tests().any(|(name, _)| pick.takes(&name));
    for (module, packages) in modules.iter_mut().zip(&surveys) {
        let mut needed =
            packages.iter().filter(|it| rank(it).is_some() || has_news(it) || must_build(it)).collect_vec();
        module.filter = filter(&needed, pick, flags, minor);
        if pick.is_ranked {
            needed.sort_by_cached_key(|package| rank(package).unwrap_or(usize::MAX));
        }
        if needed.len() < packages.len() || (pick.is_ranked && needed.len() > 1) {
            module.patterns = needed.iter().map(|package| package.import_path.clone()).collect();
        }
    }

    let defined: HashSet<String> = all().flat_map(Linked::tests).map(|(name, _)| name).collect();
    let is_gone = |name: &&str| pick.news != News::Nowhere && !defined.contains(*name);
    Ok(ranks.into_keys().filter(is_gone).map(String::from).collect())
}

/// A filter cannot tell packages apart, so the namesakes of a wanted test run too. Where none can be given, all do.
fn filter(packages: &[&Linked], pick: &Pick, flags: &Flags, minor: u32) -> Option<String> {
    let functions = |are_taken: bool| -> BTreeSet<&str> {
        let tests = packages.iter().flat_map(|package| package.tests());
        tests.filter(|(name, _)| pick.takes(name) == are_taken).map(|(_, function)| function).collect()
    };
    let taken = functions(true);
    let spared = &functions(false) - &taken;
    if spared.is_empty() {
        return None;
    }
    let own = flags.skip.iter().filter(|own| !own.is_empty()).map(|own| format!("|{own}")).join("");
    let skip = (minor >= WITH_SKIP).then(|| format!("-skip={}{own}", any_of(spared)));
    let only = flags.only.is_none().then(|| format!("-run={}", any_of(taken)));
    skip.into_iter().chain(only).find(|filter| filter.len() < LONGEST_ARGUMENT)
}

/// The regular expression for these test functions.
pub(super) fn any_of(functions: BTreeSet<&str>) -> String {
    format!("^({})$", functions.into_iter().map(regex::escape).join("|"))
}
