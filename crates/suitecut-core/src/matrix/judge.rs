//! Which criteria are in use, and which tests cannot be judged by them.

use std::borrow::Cow;

use crate::model::{Criteria, Criterion, Outcome};
use crate::store::{Store, Test, TestId};
use crate::{Error, Result};

pub(super) const NO_COVERAGE: &str = "no coverage recorded";

/// A test that is never dropped and never stands in for another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NotJudged {
    pub test: TestId,
    pub reason: Cow<'static, str>,
}

/// The criteria asked for, if the store has them all; or, if none was asked for, `default`.
pub fn choose_criteria(store: &Store, asked: &[Criterion], default: Criteria) -> Result<Criteria> {
    let available = store.criteria();
    if let Some(lacking) = asked.iter().find(|&&criterion| !available.contains(criterion)) {
        let has = if available.is_empty() { "none".into() } else { available.to_string() };
        return Err(Error::new(format!("the input lacks the criterion `{lacking}` (it has: {has})"))
            .cure(lacking.how_to_record()));
    }
    let chosen = if asked.is_empty() { default } else { asked.iter().copied().collect() };
    if chosen.is_empty() {
        return Err(Error::new("the input has no coverage that this command can use")
            .cure("Record it with `suitecut collect`, or give coverage files with one record for each test."));
    }
    Ok(chosen)
}

/// Why a test's measurements cannot be relied on, if they cannot.
pub(super) fn distrust(test: &Test, criteria: Criteria) -> Option<Cow<'static, str>> {
    match test.outcome {
        Outcome::Passed | Outcome::Unknown => {}
        Outcome::Timeout => return Some("timed out".into()),
        outcome => return Some(outcome.name().into()),
    }
    let doubt = test.doubts.iter().find(|doubt| doubt.criterion.is_none_or(|criterion| criteria.contains(criterion)));
    doubt.map(|doubt| doubt.to_string().into()).or_else(|| missing(test, criteria))
}

/// What was not measured for a test, if anything.
pub(super) fn missing(test: &Test, criteria: Criteria) -> Option<Cow<'static, str>> {
    // Most tests are tried on few mutants or on none, so beside coverage, unknown kills count as none.
    let coverage = criteria.without(Criterion::Mutant);
    let criteria = if coverage.is_empty() { criteria } else { coverage };
    let lacking = criteria.iter().find(|&criterion| !test.has(criterion))?;
    Some(match lacking.kind() {
        _ if !criteria.iter().any(|criterion| test.has(criterion)) => NO_COVERAGE.into(),
        Some(kind) => format!("no {} recorded", kind.plural()).into(),
        None => "no call sequence recorded".into(),
    })
}
