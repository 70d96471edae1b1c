//! Edits to the statements that define tests, such as `test("title", () => { … })`.
//!
//! Such a statement runs while its file is loaded, and so for every test of the file. But it only hands a function to the
//! runner, which finds a new test by itself.

use super::script::Script;
use super::search::Search;
use super::steps::JavaScriptStep;
use crate::Result;
use crate::model::FileId;
use crate::select::Reason;
use crate::syntax::{ROOT, Role, UnitId, is_listed};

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

/// The longest part of a title that is surely in the names of its tests. Empty if there is none.
fn title(script: &Script, unit: UnitId) -> &str {
    let tokens = script.tokens(unit);
    let quoted = tokens.windows(3).rfind(|it| it[0] == "(" && it[1].starts_with(['"', '\'']) && it[2] == ",");
    let text = quoted.map_or("", |it| &it[1][1..it[1].len() - 1]);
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
        let sources = self.context.sources;
        let titles = Vec::from_iter(tests.iter().map(|&test| title(script, test)));
        let is_namesake =
            |name: &str| titles.iter().any(|title| name.rsplit("::").next().is_some_and(|it| it.contains(title)));
        let namesakes =
            sources.tests_in(sources.path(file)).iter().filter(|&&it| is_namesake(&sources.store.test(it).name));
        self.context.impact.select_tests(namesakes.copied(), why.clone());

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
        let is_in_order = |unit| unit == ROOT || outline[unit].role() == Role::Block || is_registration(old, unit);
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

fn is_hook(script: &Script, unit: UnitId) -> bool {
    script
        .tokens(unit)
        .first()
        .is_some_and(|first| is_listed("after afterAll afterEach before beforeAll beforeEach", first))
}
