//! Selects in each of several suites by itself.

use super::request::{Request, select_with_changes};
use crate::config::Project;
use crate::config::suites::name_in;
use crate::model::TestCase;
use crate::process::scratch_folder;
use crate::progress::Progress;
use crate::select::Selection;
use crate::store::Store;
use crate::store::suites::SuiteStores;
use crate::{Error, Result};

/// The tests that can fail because of the change.
pub fn select(project: &Project, store: &Store, request: &Request, progress: &dyn Progress) -> Result<Selection> {
    let suites = project.suites();
    let unmeasured = |cause: String| Error::new(cause).in_file(store.path()).cure("Run `suitecut collect`.");
    if suites.is_empty() {
        if store.has_suites() {
            return Err(unmeasured("this store is of several suites, and the config has no [[suite]]".into()));
        }
        return Ok(select_with_changes(project, store, request, progress)?.0);
    }

    let stores: SuiteStores = store.fact()?.unwrap_or_default();
    let scratch = scratch_folder()?;
    let mut selections = Vec::new();
    for (name, suite) in suites {
        let own_store = stores.unpack(name, &scratch.path().join(name))?;
        let own_store = own_store.ok_or_else(|| unmeasured(format!("the suite `{name}` has not been measured")))?;
        let own_test = |test: &TestCase| Some(TestCase { name: name_in(name, &test.name)?.into(), ..test.clone() });
        let tests: Option<Vec<TestCase>> = request.tests.map(|tests| tests.iter().filter_map(own_test).collect());
        let request = Request { tests: tests.as_deref(), ..request.clone() };
        let selected = select_with_changes(&suite, &own_store, &request, progress);
        selections.push((name, selected.map_err(|error| error.in_suite(name))?.0));
    }
    Ok(Selection::of_suites(selections, store))
}
