//! Attends the project's own command, inside which a plugin of ours asks what to leave out and tells how each test ends.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::time::Instant;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::adapter::Adapter;
use super::own_command::{Account, Order, file_in_name};
use super::pick::{News, Pick};
use super::tally::{Tally, Verdict};
use crate::model::{Outcome, TestCase};
use crate::site::Invocation;
use crate::store::definition;
use crate::{Error, InFile, Result};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Event {
    /// The plugin is loaded.
    Began {},
    /// The runner has found these tests. The plugin waits for the file `reply`, with the places of those that are to run.
    Asks {
        tests: Vec<Found>,
        reply: String,
    },
    /// The runner has found this many tests, and asks nothing.
    Counted {
        tests: usize,
    },
    /// A file of tests cannot be loaded, or fails outside its tests.
    Broken {
        name: String,
        output: String,
    },
    Started {
        name: String,
    },
    Ended(Verdict),
    /// A test that is reported as skipped has run, and failed as it is meant to.
    Expected {
        name: String,
    },
    /// The plugin has ended the process, since its results would mislead.
    Refused {
        cause: String,
        cure: String,
    },
    Closed(IgnoredAny),
    /// The project demands a share of coverage, which the plugin has switched off.
    Lifted {},
    Warning {
        message: String,
    },
}

#[derive(Deserialize)]
struct Found {
    name: String,
    #[serde(default)]
    definition: String,
}

/// What the runner has found so far.
#[derive(Default)]
struct Findings {
    names: HashSet<String>,
    /// The files that were loaded, each with whether its tests have other names now. A broken one is a test itself.
    files: HashMap<String, bool>,
    redefined: HashSet<String>,
}

/// Starts `command`, which must load the plugin in the adapter's folder, and sees it through. `cure` says what to do if it
/// does not.
pub(crate) fn attend(
    mut adapter: Adapter,
    command: &Invocation,
    root: &Path,
    order: &Order,
    cure: &str,
) -> Result<Account> {
    let mut tally = Tally::default();
    let mut findings = Findings::default();
    let (mut has_begun, mut is_threshold_lifted) = (false, false);
    let mut count = 0;
    let mut failed_as_expected = Vec::new();
    let mut last_asked = order.pick.map(|_| Instant::now());
    adapter.start(command)?;
    while adapter.finished.is_none() {
        if order.timeout.is_some_and(|limit| tally.longest_running() >= limit) {
            adapter.stop()?;
        }
        for event in adapter.relayed_news(last_asked, order.progress)? {
            match event {
                Event::Began {} => has_begun = true,
                Event::Asks { tests, reply } => {
                    last_asked = Some(Instant::now());
                    let places = order.pick.map(|pick| findings.answer(pick, tests)).unwrap_or_default();
                    let [draft, reply] = ["reply", &reply].map(|name| adapter.folder.join(name));
                    let text = serde_json::to_vec(&places).map_err(Error::wrap)?;
                    fs::write(&draft, text).and_then(|()| fs::rename(&draft, &reply)).in_file(&reply)?;
                }
                Event::Counted { tests } => count = count.max(tests),
                Event::Broken { name, output } => {
                    findings.files.insert(file_in_name(&name).into(), true);
                    tally.end(Verdict { name, outcome: Outcome::Failed, seconds: 0.0, output, run: String::new() });
                }
                Event::Started { name } => tally.start(name),
                Event::Ended(verdict) => tally.end(verdict),
                Event::Expected { name } => failed_as_expected.push(name),
                Event::Refused { cause, cure } => return Err(Error::new(cause).cure(cure)),
                Event::Closed(_) => {}
                Event::Lifted {} => is_threshold_lifted = true,
                Event::Warning { message } => order.progress.warn(&message),
            }
        }
    }
    let finished = adapter.finished.as_ref().expect("the loop ends with the process");
    if !has_begun {
        let cause = format!("`{:.500}` {} before it came to a test", command.to_string(), finished.exit);
        return Err(Error::new(cause + &adapter.last_words()).cure(cure));
    }
    if is_threshold_lifted {
        order
            .progress
            .warn("the project's threshold of coverage was not checked. Only a plain `suitecut run` can check it.");
    }
    let mut account = Account::new(Vec::new(), finished);
    if let Some(pick) = order.pick {
        let is_sound = account.failure.is_none();
        let is_gone = |test: &&TestCase| !tally.has(&test.name) && findings.lack(test, &pick.news, root, is_sound);
        account.gone = pick.wanted.iter().filter(is_gone).map(|test| test.name.clone()).collect();
    }
    // A test that ends the runner, even with exit code 0, keeps the later ones from running.
    if tally.is_amid_a_test() {
        account.failure = Some(finished.printed());
    }
    let mut results = tally.finish(adapter.cut_short(), &adapter.last_words());
    // Of such a test only the fixtures were run, or planned.
    results.retain(|result| result.outcome != Outcome::Unknown);
    account.unfinished.extend((results.len() < count).then(String::new));
    Ok(Account { results, failed_as_expected, redefined: findings.redefined.into_iter().collect(), ..account })
}

impl Findings {
    /// The places of the tests that are to run, in their order.
    fn answer(&mut self, pick: &Pick, tests: Vec<Found>) -> Vec<usize> {
        let mut places = Vec::new();
        for (place, Found { name, definition }) in tests.iter().enumerate() {
            let is_redefined =
                |is_private| pick.is_redefined(name, &definition::seal_test(name, definition, || is_private));
            let is_taken = pick.takes(name);
            if is_taken {
                places.push(place);
            } else if is_redefined(false) && is_redefined(true) {
                places.push(place);
                self.redefined.insert(name.clone());
            }
            *self.files.entry(file_in_name(name).into()).or_default() |= is_taken && !pick.knows(name);
        }
        if pick.is_ranked {
            let mut ranks = HashMap::new();
            let unit: fn(&str) -> &str = if pick.ranks_each_test { |name| name } else { file_in_name };
            pick.wanted.iter().zip(0..).for_each(|(it, rank)| _ = ranks.entry(unit(&it.name)).or_insert(rank));
            places.sort_by_key(|&place| ranks.get(unit(&tests[place].name)));
        }
        self.names.extend(tests.into_iter().map(|test| test.name));
        places
    }

    /// Whether the runner looked for a test and did not find it, and there is a reason why. `is_sound` says that it did
    /// not fail, and so came to every file.
    fn lack(&self, test: &TestCase, news: &News, root: &Path, is_sound: bool) -> bool {
        let may_differ = match news {
            News::Nowhere => false,
            News::InFiles(files) => test.file.as_ref().is_some_and(|file| files.contains(file)),
            News::Anywhere => true,
        };
        let is_deleted = || test.file.as_ref().is_some_and(|file| !root.join(file).exists());
        !self.names.contains(&test.name)
            && match self.files.get(file_in_name(&test.name)) {
                Some(&has_other_names) => may_differ || has_other_names,
                None => may_differ && (is_sound || is_deleted()),
            }
    }
}
