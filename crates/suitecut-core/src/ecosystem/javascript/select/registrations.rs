//! Edits to the statements that define tests, such as `test("title", () => { … })`.
//!
//! Such a statement runs while its file is loaded, and so for every test of the file. But it only hands a function to the
//! runner, which finds a new test by itself.

use super::script::Script;
use super::search::Search;
use super::steps::JavaScriptStep;
use crate::Result;
use crate::model::{FileId, Kind, PointSet};
use crate::select::Reason;
use crate::syntax::{ROOT, Role, UnitId, depths, is_listed};

const TESTS: &str = "it specify test xit xtest";
const GROUPS: &str = "context describe suite xdescribe";

pub(super) fn is_registration(script: &Script, unit: UnitId) -> bool {
    let is_one = |first: &&str| is_listed(TESTS, first) || is_listed(GROUPS, first);
    let tokens = script.tokens(unit);
    script.outline[unit].role() == Role::Statement && tokens.first().is_some_and(is_one) && !tokens.contains(&"only")
}

fn is_test(script: &Script, unit: UnitId) -> bool {
    is_registration(script, unit) && is_listed(TESTS, script.tokens(unit)[0])
}

/// The test that a unit is or lies in.
pub(super) fn test_around(script: &Script, unit: UnitId) -> Option<UnitId> {
    script.outline.outward(unit).filter(|&it| is_test(script, it)).last()
}

/// Which of a registration's tokens is its title.
fn title_token(tokens: &[&str]) -> Option<usize> {
    let depths = depths(tokens);
    let is_title = |at: usize| matches!(tokens[at - 1..], ["(", text, ",", ..] if text.starts_with(['"', '\'']));
    (1..tokens.len()).rfind(|&at| depths[at] == 1 && is_title(at))
}

/// The longest part of a title that is surely in the names of its tests. Empty if there is none.
fn title(script: &Script, unit: UnitId) -> &str {
    let tokens = script.tokens(unit);
    let text = title_token(&tokens).map_or("", |at| &tokens[at][1..tokens[at].len() - 1]);
    text.split(['%', '$', '\\']).next().unwrap_or_default().trim()
}

impl Search<'_, '_> {
    /// For a registration that is new, gone or edited. Says whether that tells which tests it concerns.
    pub(super) fn select_registered(
        &mut self,
        file: FileId,
        script: &Script,
        unit: UnitId,
        is_old: bool,
        why: &Reason,
    ) -> Result<bool> {
        let outline = &script.outline;
        let tests = Vec::from_iter(outline.within(unit).filter(|&it| test_around(script, it) == Some(it)));
        if tests.iter().any(|&test| title(script, test).is_empty()) || (is_old && outline[unit].children.is_empty()) {
            return Ok(false);
        }
        // A title may come to mean another test, and one that was skipped has run no line.
        self.select_titled(file, &Vec::from_iter(tests.iter().map(|&test| title(script, test))), why)?;

        // The body of a group runs before any test does.
        let is_early = |&it: &UnitId| {
            outline[it].role() != Role::Block
                && outline.around(it).all(|outer| {
                    !outline.within(unit).contains(&outer)
                        || outline[outer].role() == Role::Block
                        || (is_registration(script, outer) && !is_test(script, outer))
                })
        };
        for early in outline.within(unit).filter(is_early) {
            if !is_registration(script, early) && !is_hook(script, early) && !script.written(early, unit).is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A file of tests that imports this one has its tests too. Says whether any test has such a title.
    fn select_titled(&mut self, file: FileId, titles: &[&str], why: &Reason) -> Result<bool> {
        let mut is_found = false;
        let sources = self.context.sources;
        let is_namesake =
            |name: &str| titles.iter().any(|title| name.split_once("::").is_some_and(|it| it.1.contains(title)));
        for (id, _) in (0..).zip(sources.store.tests()).filter(|(_, test)| is_namesake(&test.name)) {
            let loads = |lines: PointSet| sources.lines(file).all().iter().any(|&(_, point)| lines.contains(point));
            if sources.tests_in(sources.path(file)).contains(&id)
                || sources.store.set(id, Kind::Line)?.is_some_and(loads)
            {
                self.context.impact.select_tests([id], why.clone());
                is_found = true;
            }
        }
        Ok(is_found)
    }

    /// A test whose body is one expression shares its line with the call that defines it, which runs for all tests of
    /// the file. Selects it by its title, if the token `at` lies in such a body, and says whether it does.
    pub(super) fn select_short_test(
        &mut self,
        file: FileId,
        script: &Script,
        unit: UnitId,
        at: usize,
        why: &Reason,
    ) -> Result<bool> {
        let (tokens, title) = (script.tokens(unit), title(script, unit));
        let is_in_body = title_token(&tokens).and_then(|it| tokens.get(it..at)).is_some_and(|it| it.contains(&"=>"));
        let is_at_top = script.outline.around(unit).all(|it| is_in_order(script, it) && !is_test(script, it));
        let has_tests = !self.context.sources.tests_in(self.context.sources.path(file)).is_empty();
        let is_known = is_test(script, unit) && is_in_body && is_at_top && has_tests && !title.is_empty();
        // A wrapper that is called `test` may give its tests other titles.
        Ok(is_known && self.select_titled(file, &[title], why)?)
    }

    /// Selects the tests that may run after this place in a file of tests. `next` is the first unit after it.
    pub(super) fn select_later(
        &mut self,
        file: FileId,
        old: &Script,
        parent: UnitId,
        next: UnitId,
        why: &Reason,
    ) -> Result<()> {
        let why = why.and(JavaScriptStep::RunsLater);
        let outline = &old.outline;
        let is_in_order = |unit| is_in_order(old, unit);
        if !outline.outward(parent).all(is_in_order) {
            // A function or a loop may define its tests several times over.
            return self.select_loaders(file, &why);
        }
        for unit in next..outline.within(ROOT).end {
            let is_late = outline[unit].role() != Role::Block && outline.around(unit).all(is_in_order);
            match test_around(old, unit) {
                Some(test) if test == unit => {
                    match outline[unit].children.last().and_then(|&it| outline[it].children.first()) {
                        Some(&first) => self.select_statement(file, old, first, &why)?,
                        None => self.select_loaders(file, &why)?,
                    }
                }
                // It may define tests in some other way.
                None if is_late && !is_registration(old, unit) && !is_hook(old, unit) && !old.only_declares(unit) => {
                    self.select_loaders(file, &why)?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Whether what lies in a unit runs once, in its place.
fn is_in_order(script: &Script, unit: UnitId) -> bool {
    unit == ROOT || script.outline[unit].role() == Role::Block || is_registration(script, unit)
}

fn is_hook(script: &Script, unit: UnitId) -> bool {
    script
        .tokens(unit)
        .first()
        .is_some_and(|first| is_listed("after afterAll afterEach before beforeAll beforeEach", first))
}
