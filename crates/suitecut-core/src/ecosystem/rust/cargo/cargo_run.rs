//! Starts `cargo test` on the tests that a run needs.

use std::collections::{BTreeSet, HashSet};

use cargo_metadata::{Metadata, Package};
use itertools::Itertools;

use super::flags::Flags;
use super::report::{Report, Showing};
use super::workspace::{self, DOCTESTS, TestTarget, program_of};
use crate::Result;
use crate::runner::arguments::{Argument, words_of};
use crate::runner::{Account, LONGEST_ARGUMENT, News, Opening, Order, Pick};

/// Only cargo's errors say whose report its output holds, so both must come through one pipe.
const IN_ONE_STREAM: &str = r#"exec cargo "$@" 2>&1"#;

/// What is added to the user's arguments, before `--` and after it.
#[derive(Default)]
struct Start {
    targets: Vec<String>,
    filter: Vec<String>,
}

impl Start {
    fn unfiltered(flag: &str) -> Self {
        Self { targets: vec![flag.into()], filter: Vec::new() }
    }
}

pub(super) fn run(Opening { suite, config, .. }: &Opening, order: &Order) -> Result<Account> {
    let flags = Flags::new(config.words("args"), false);
    let folder = config.folder(&suite.site.root);
    let metadata = workspace::metadata_if_sound(&suite.site.command("cargo", &folder), &flags)?;
    let starts = match (order.pick, &metadata) {
        (Some(pick), Some(metadata)) => starts(pick, &flags, metadata)?,
        _ => vec![Start::default()],
    };

    let (own, harness, showing) = with_reporter(&flags);
    let mut cargo_test = suite.site.command("sh", &folder).args(["-c", IN_ONE_STREAM, "sh", "test"]).args(own);
    if let Some(jobs) = order.jobs {
        cargo_test = cargo_test.env("RUST_TEST_THREADS", jobs.to_string());
    }
    let mut account = Account::default();
    for Start { targets, filter } in starts {
        let start = cargo_test.clone().args(targets).arg("--").args(&harness).args(filter);
        let mut report = Report::new(metadata.as_ref(), showing, order);
        let finished = start.follow_lines(|_, line| report.hear(line))?;
        let is_built = report.is_built();
        account.join(report.into_account(&finished)?);
        if !is_built {
            break;
        }
    }
    Ok(account)
}

/// The words before `--` and after it, such that cargo names each program and the harness each test. What the user
/// asked not to see is left out afterwards.
fn with_reporter(flags: &Flags) -> (Vec<String>, Vec<String>, Showing) {
    let is_quiet = |it: &Argument<'_>| {
        it.is_one_of("q quiet") || (it.flag == "format" && it.value().is_some_and(|format| format == "terse"))
    };
    let (own, harness) = (flags.arguments(), flags.harness_arguments());
    let formats = own.iter().filter(|it| it.flag == "message-format").filter_map(Argument::value).join(",");
    let showing = Showing { messages: formats.contains("json"), is_quiet: own.iter().chain(&harness).any(is_quiet) };
    let format = match &*formats {
        _ if showing.messages => &formats,
        "short" => "json-render-diagnostics,json-diagnostic-short",
        _ => "json-render-diagnostics",
    };
    let mut words = words_of(&own, |it| !is_quiet(it) && !it.is_one_of("message-format no-fail-fast"));
    // Without `--no-fail-fast`, one failure would keep the tests of all later programs from running.
    words.extend(
        [&format!("--message-format={format}"), "--config=term.quiet=false", "--no-fail-fast"].map(String::from),
    );
    (words, words_of(&harness, |it| !is_quiet(it)), showing)
}

/// One start is enough, unless something must be spared that no filter can name, or must not be given a filter.
fn starts(pick: &Pick, flags: &Flags, metadata: &Metadata) -> Result<Vec<Start>> {
    // Without a list, a filter could hit a new test.
    if pick.news != News::Nowhere || flags.only_doctests || flags.has("no-run") {
        return Ok(vec![Start::default()]);
    }
    let targets = workspace::test_targets(metadata)?;
    let known: HashSet<&str> = pick.wanted.iter().chain(&pick.spared).map(|test| program_of(&test.name)).collect();
    let wanted = pick.wanted.iter().map(|test| program_of(&test.name)).unique().collect_vec();
    let is_edited = pick.edited.as_ref().is_none_or(|edited| !edited.is_empty());
    // An edit to a comment may have added the first doctest.
    let runs_doctests = pick.takes(DOCTESTS) && (pick.knows(DOCTESTS) || is_edited) && !flags.picks_targets;
    let has_doctests = |package: &Package| package.targets.iter().any(|target| target.doctest);
    if wanted.is_empty() && !(runs_doctests && metadata.packages.iter().any(has_doctests)) {
        return Ok(vec![Start::unfiltered("--no-run")]);
    }

    // A harness of the project's own may refuse our filter, or take it to mean that nothing is to run.
    let takes_filter = targets.iter().all(|target| target.has_harness || !known.contains(&*target.id));
    let filter = Filter::new(pick, flags);
    let whole = filter.words(|_| true, !flags.picks_targets).filter(|_| takes_filter);
    let spares_doctests = pick.knows(DOCTESTS) && !runs_doctests;
    let of_doctests = filter.of_doctests();
    let in_parts =
        whole.is_none() || spares_doctests || !of_doctests.is_empty() || (pick.is_ranked && wanted.len() > 1);
    // `--doc` fails on packages without a library.
    let can_name_doctests =
        !workspace::has_doctests_off(metadata) && (pick.knows(DOCTESTS) || metadata.packages.iter().all(has_doctests));
    let can_part = !flags.picks_targets && (can_name_doctests || !wanted.contains(&DOCTESTS));
    let parts = (in_parts && can_part).then(|| parts(&wanted, &known, &targets, &filter)).flatten();
    let Some(mut parts) = parts else {
        return Ok(vec![Start { targets: Vec::new(), filter: whole.unwrap_or_default() }]);
    };
    if is_edited {
        parts.insert(0, Start::unfiltered("--no-run"));
    }
    if runs_doctests && can_name_doctests {
        parts.push(Start { filter: of_doctests, ..Start::unfiltered("--doc") });
    }
    Ok(parts)
}

/// Names the wanted programs by cargo's flags. `None` if a flag would also start one that cargo leaves out by itself.
fn parts(wanted: &[&str], known: &HashSet<&str>, targets: &[TestTarget], filter: &Filter) -> Option<Vec<Start>> {
    let flag_of = |id: &&str| Some(targets.iter().find(|target| target.id == *id)?.flag.as_str());
    let flags: Vec<&str> = wanted.iter().filter(|id| **id != DOCTESTS).map(flag_of).collect::<Option<_>>()?;
    let named = |flag: &str| targets.iter().filter(|target| target.flag == flag).collect_vec();
    let mut groups: Vec<(bool, Vec<&str>)> = Vec::new();
    for flag in flags.into_iter().unique() {
        if !named(flag).iter().all(|target| target.is_always_tested || known.contains(&*target.id)) {
            return None;
        }
        let has_harness = named(flag).iter().all(|target| target.has_harness);
        match groups.iter_mut().find(|group| group.0 == has_harness && !filter.pick.is_ranked) {
            Some((_, group)) => group.push(flag),
            None => groups.push((has_harness, vec![flag])),
        }
    }
    let start = |(has_harness, flags): (bool, Vec<&str>)| {
        let programs: HashSet<&str> = flags.iter().flat_map(|flag| named(flag)).map(|it| it.id.as_str()).collect();
        let words = has_harness.then(|| filter.words(|program| programs.contains(program), false)).flatten();
        Start { targets: flags.into_iter().map(String::from).collect(), filter: words.unwrap_or_default() }
    };
    Some(groups.into_iter().map(start).collect())
}

/// The arguments that make Rust's own harness leave tests out. It cannot tell programs apart, so the namesakes of a
/// wanted test run too.
struct Filter<'a> {
    pick: &'a Pick,
    /// The user has filters, of any kind and of the kind that names tests to run.
    has_filters: bool,
    has_names: bool,
    is_exact: bool,
}

impl<'a> Filter<'a> {
    fn new(pick: &'a Pick, flags: &Flags) -> Self {
        let harness = flags.harness_arguments();
        let has = |flag: &str| harness.iter().any(|it| it.flag == flag);
        let has_names = has("") || flags.arguments().iter().any(|it| it.flag.is_empty());
        Self { pick, has_filters: has_names || has("skip"), has_names, is_exact: has("exact") }
    }

    /// Empty if all are to run. Our filters would widen the user's own.
    fn of_doctests(&self) -> Vec<String> {
        let fits = |words: &&BTreeSet<String>| words.iter().map(String::len).sum::<usize>() < LONGEST_ARGUMENT;
        let words = self.pick.parts.get(DOCTESTS).filter(fits).filter(|_| !self.has_names && !self.is_exact);
        words.into_iter().flatten().cloned().collect()
    }

    /// `None` if there are no words that are sure to leave all wanted tests in.
    fn words(&self, is_started: impl Fn(&str) -> bool, with_doctests: bool) -> Option<Vec<String>> {
        let [wanted, spared] = [&self.pick.wanted, &self.pick.spared].map(|tests| {
            let parted = tests.iter().filter_map(|test| test.name.split_once(' '));
            BTreeSet::from_iter(parted.filter(|(program, _)| is_started(program)).map(|(_, path)| path))
        });
        let mut spared = &spared - &wanted;
        if spared.is_empty() {
            return Some(Vec::new());
        }
        // `--exact` would change what the user's filters mean. Without it, a name also matches all that contain it.
        let is_by_parts_of_names = self.has_filters && !self.is_exact;
        if is_by_parts_of_names {
            let wanted = wanted.iter().join(" ");
            spared.retain(|path| !wanted.contains(path));
        }
        let skip = spared.iter().map(|path| format!("--skip={path}")).collect_vec();
        let skip = (!(is_by_parts_of_names && with_doctests)).then_some(skip);
        let may_name = !(is_by_parts_of_names || self.has_names || with_doctests || wanted.is_empty());
        let only = may_name.then(|| wanted.into_iter().map(String::from).collect_vec());
        let mut words =
            skip.into_iter().chain(only).find(|it| it.iter().map(String::len).sum::<usize>() < LONGEST_ARGUMENT)?;
        words.extend((!self.has_filters && !self.is_exact).then(|| "--exact".into()));
        Some(words)
    }
}
