//! What a statement that runs at import can change, besides the names that it sets.

use super::module::Module;
use super::tokens::{Call, calls, keyword};
use crate::syntax::{Role, UnitId, depths, is_listed};

/// Libraries whose functions and classes have no side effects.
pub(super) const PURE_LIBRARIES: &str = "abc collections contextlib contextvars dataclasses datetime decimal enum \
    fractions functools io itertools math operator pathlib platform re string struct textwrap threading types typing \
    typing_extensions weakref";
const PURE_BUILTINS: &str = "all any bool bytes chr classmethod dict enumerate float frozenset getattr hasattr int \
    isinstance len list max min object ord property range repr reversed set sorted staticmethod str sum tuple zip";
/// Methods of strings and containers, and functions of `os` and `logging`, that only give a value.
pub(super) const PURE_METHODS: &str = "abspath decode deleter dirname encode endswith format get getLogger getenv getter isdigit items \
    join keys lower replace resolve setter split splitlines startswith strip upper values";
/// Libraries whose decorators and marks affect only the test that they decorate.
const TEST_LIBRARIES: &str = "hypothesis mock pytest pytest_asyncio unittest";
/// Decorators under which a function is called as it is written, and whose result does not depend on its docstring.
const PLAIN_DECORATORS: &str = "abstractmethod classmethod deleter final getter overload override property setter \
    staticmethod";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    None,
    /// On the objects of its module, and of those that it calls.
    OwnObjects,
    /// On the state of the process.
    Anything,
}

/// The side effect of a unit's own tokens, without its children. `is_pure` says that its calls have none.
pub(super) fn effect_of(module: &Module, unit: UnitId, is_pure: bool) -> Effect {
    let tokens = module.tokens(unit);
    if module.is_import(unit) || module.outline[unit].role() == Role::Docstring || tokens.is_empty() {
        return Effect::None;
    }
    let is_definition = keyword(&tokens).is_some();
    if is_definition || module.outline[unit].role() != Role::Item || sets_only_variables(&tokens) {
        return if is_pure { Effect::None } else { Effect::OwnObjects };
    }
    let target = if tokens[0] == "del" { tokens.get(1).copied().unwrap_or_default() } else { tokens[0] };
    match module.origin(target) {
        _ if matches!(target, "pass" | "..." | "assert" | "type") && is_pure => Effect::None,
        Some(import) if import.library() == "pytest" => Effect::OwnObjects,
        None if matches!(target, "raise" | "assert") || module.defined().contains(target) => Effect::OwnObjects,
        _ => Effect::Anything,
    }
}

pub(super) fn impure_calls(module: &Module, unit: UnitId) -> Vec<Call<'_>> {
    let tokens = module.tokens(unit);
    let mut calls = calls(&tokens);
    let mut decorators = calls.iter().filter(|call| call.is_decorator).peekable();
    // The arguments of a mark are that test's data.
    if decorators.peek().is_some() && decorators.all(|call| is_from(module, call, TEST_LIBRARIES)) {
        return Vec::new();
    }
    calls.retain(|call| !is_pure(module, call));
    calls
}

fn is_pure(module: &Module, call: &Call) -> bool {
    match call.path[..] {
        _ if is_from(module, call, PURE_LIBRARIES) => true,
        _ if is_from(module, call, TEST_LIBRARIES) => call.path.contains(&"mark") || call.last() == "param",
        [name] if call.is_whole => is_listed(PURE_BUILTINS, name) && module.origin(name).is_none(),
        // `@app.get("/")` registers a function.
        _ if call.is_decorator => is_listed(PLAIN_DECORATORS, call.last()),
        _ => is_listed(PURE_METHODS, call.last()),
    }
}

fn is_from(module: &Module, call: &Call, libraries: &str) -> bool {
    call.root().and_then(|root| module.origin(root)).is_some_and(|import| is_listed(libraries, import.library()))
}

/// Whether no decorator of a function can read its docstring or its signature, or call it in another way.
pub(super) fn is_plainly_decorated(module: &Module, function: UnitId) -> bool {
    let is_plain = |call: &Call| is_listed(PLAIN_DECORATORS, call.last()) || is_from(module, call, "pytest");
    calls(&module.tokens(function)).iter().filter(|call| call.is_decorator).all(is_plain)
}

pub(super) fn has_decorator(module: &Module, function: UnitId, end: &str) -> bool {
    calls(&module.tokens(function)).iter().any(|call| call.is_decorator && call.last().ends_with(end))
}

/// `a = …`, `a, b = …` or `a: T`, but not `a.b = …`, `a[b] = …` or `a += …`.
fn sets_only_variables(tokens: &[&str]) -> bool {
    let depths = depths(tokens);
    let last_sign = (0..tokens.len()).rfind(|&it| tokens[it] == "=" && depths[it] == 0);
    tokens.get(1) == Some(&":") || last_sign.is_some_and(|end| !tokens[..end].iter().any(|&it| it == "." || it == "["))
}
