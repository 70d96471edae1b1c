//! Compares the variables and the outside files that the tests used with those of this job.

use rayon::prelude::*;
use serde::de::DeserializeOwned;

use crate::config::SuiteConfig;
use crate::model::{Kind, Point};
use crate::paths::glob_set;
use crate::select::{Change, Sources};
use crate::site::git;
use crate::surroundings::{Job, Outside, Variable};
use crate::{Error, Result};

pub(super) fn compare(suite: &SuiteConfig, sources: &Sources, change: &mut Change) -> Result<()> {
    let root = &suite.site.root;
    let job = Job::new(root, &git::top(root));
    // A blank point is one of another suite.
    let is_own = |point: &Point| !point.name.is_empty();
    for (id, point) in (0..).zip(sources.store.points(Kind::Variable)?).filter(|it| is_own(it.1)) {
        let variable: Variable = state(point)?;
        for name in variable.changed(&job, &suite.select.ignore_variables) {
            if variable.name != Variable::ALL || is_mentioned(&name, sources)? {
                change.variables.push((id, name));
            }
        }
    }
    let home = std::env::home_dir().unwrap_or_default();
    let in_full = |glob: &String| {
        glob.strip_prefix("~/")
            .map_or(glob.clone(), |rest| format!("{}/{rest}", globset::escape(&home.to_string_lossy())))
    };
    let ignored = glob_set(&Vec::from_iter(suite.select.ignore_outside.iter().map(in_full)))?;
    let changed = |(id, point): (usize, &Point)| {
        let file: Outside = state(point)?;
        let path = file.has_changed(&job).then(|| file.path(&job));
        let path = path.map(|path| path.strip_prefix(root).unwrap_or(&path).to_string_lossy().into_owned());
        let worded =
            |path| if file.is_found_on_path() { format!("the program that PATH finds, {path},") } else { path };
        Ok(path.filter(|path| !ignored.is_match(path)).map(|path| (id as u32, worded(path))))
    };
    let points = sources.store.points(Kind::Outside)?.par_iter().enumerate().filter(|it| is_own(it.1));
    change.outside = points.map(changed).filter_map(Result::transpose).collect::<Result<_>>()?;
    // Ids depend on the order in which the tests were measured, and the order of the reasons must not.
    change.variables.sort_by(|a, b| a.1.cmp(&b.1));
    change.outside.sort_by(|a, b| a.1.cmp(&b.1));
    Ok(())
}

fn state<T: DeserializeOwned>(point: &Point) -> Result<T> {
    serde_json::from_str(&point.name).map_err(Error::wrap)
}

/// Code that goes through all variables looks for a name, for the field of a class of settings, or for a prefix.
fn is_mentioned(name: &str, sources: &Sources) -> Result<bool> {
    let index = sources.index()?;
    let prefixes = name.match_indices('_').flat_map(|(at, _)| [&name[..at], &name[..=at]]).filter(|it| it.len() > 1);
    let is_word = |word: &str| !index.naming(word).is_empty();
    let is_small_word = |word: &str| (word == name || word.ends_with('_')) && is_word(&word.to_lowercase());
    Ok(prefixes.chain([name]).any(|word| is_word(word) || is_small_word(word)))
}
