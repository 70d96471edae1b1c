//! What a statement writes to, as far as its text shows.

use itertools::Itertools;

use super::effects::PURE_METHODS;
use super::module::Module;
use super::tokens::{calls, is_name};
use crate::syntax::{ROOT, Role, UnitId, depths, is_listed};

/// These change their object even where their result is used.
pub(super) const CHANGERS: &str = "add append clear discard extend insert pop popitem popleft remove setdefault update";

/// A variable and the attributes that lead on from it, up to the object that a statement changes.
pub(super) struct Write<'t> {
    pub(super) place: Vec<&'t str>,
    /// What is called on it, unless it is assigned to.
    pub(super) method: Option<&'t str>,
}

/// Whether a method writes to anything but its own variables, or to its class.
pub(super) fn writes_outside(module: &Module, method: UnitId) -> bool {
    let owner = module.tokens(method).into_iter().skip_while(|&token| token != "(").nth(1);
    let is_outside = |unit, write: &Write| !module.is_local(unit, write.place[0]) || Some(write.place[0]) == owner;
    module.outline.within(method).skip(1).any(|unit| writes(module, unit).iter().any(|it| is_outside(unit, it)))
}

/// Whether a write can change what a module's variable holds.
pub(super) fn holds_state(module: &Module, name: &str, method: Option<&str>) -> bool {
    let mut definitions = module.outline.definitions(ROOT).filter(|&it| module.bound(it) == [name]);
    // A method of a class or a function is followed as a call, and a logger only passes its messages on.
    let only_acts = |unit| module.outline[unit].role() != Role::Item || module.outline.has_token(unit, "getLogger");
    method.is_none_or(|method| is_listed(CHANGERS, method) || !definitions.any(only_acts))
}

/// What one statement may change, besides its own variables.
pub(super) fn writes(module: &Module, unit: UnitId) -> Vec<Write<'_>> {
    let tokens = module.tokens(unit);
    let depths = depths(&tokens);
    let mut found = Vec::new();
    let is_sign =
        |token: &str| token.ends_with('=') && !["==", "!=", "<=", ">=", ":="].contains(&token) && !is_name(token);
    let end = match tokens.first() {
        Some(&("del" | "global")) => tokens.len(),
        _ => (0..tokens.len()).rfind(|&it| depths[it] == 0 && is_sign(tokens[it])).unwrap_or(0),
    };
    for start in (0..end).filter(|&it| depths[it] == 0 && is_name(tokens[it])) {
        if start == 0 || ["del", "global", ",", "="].contains(&tokens[start - 1]) {
            let dotted = tokens[start..end].chunks(2).take_while_inclusive(|pair| pair.last() == Some(&"."));
            let place = Vec::from_iter(dotted.map(|pair| pair[0]));
            if tokens[0] == "global" || matches!(tokens.get(start + 1), Some(&("." | "["))) {
                found.push(Write { place, method: None });
            }
        }
    }
    for (number, call) in calls(&tokens).into_iter().enumerate().filter(|(_, it)| it.is_whole && it.path.len() > 1) {
        // A call whose result is dropped is made for its effect.
        let is_for_effect = number == 0 && end == 0 && tokens.iter().find(|&&it| it != "await") == call.path.first();
        if (is_for_effect && !is_listed(PURE_METHODS, call.last())) || is_listed(CHANGERS, call.last()) {
            found.push(Write { method: Some(call.last()), place: call.path[..call.path.len() - 1].to_vec() });
        }
    }
    found
}
