//! The statements that can get at a name, a docstring or a module without spelling its name.

use std::rc::Rc;

use super::imports::module_name;
use super::module::{Form, Mention, Module};
use super::modules::{Age, Modules};
use super::steps::PythonStep;
use super::test_index::is_conftest;
use super::tokens::{is_dunder, is_string};
use super::tracer::{Aspect, Fragment, Tracer, Visit};
use crate::Result;
use crate::select::Reason;
use crate::syntax::{UnitId, words};

/// Built-ins through which code can reach the variables of its own module.
const OWN_MODULE: &str = "eval exec globals locals modules vars";
pub(super) const IMPORTERS: &str = "__import__ entry_points import_module importorskip iter_modules load_module \
    reload run_module run_path spec_from_file_location walk_packages";
const DESCRIPTION_READERS: &str = "__annotations__ __defaults__ __doc__ __kwdefaults__ get_annotations \
    get_type_hints getdoc getfullargspec help pydoc signature testmod";
/// Functions and attributes that look objects up by a computed name.
const FINDERS: &str = "__dict__ __subclasses__ dir getattr getmembers globals hasattr vars";
const METADATA_READERS: &str = "distribution get_distribution metadata version";

impl Tracer<'_, '_> {
    /// Selects the statements that use one of these words as code, and are wanted.
    fn select_users(
        &mut self,
        list: &'static str,
        why: &Reason,
        wanted: impl Fn(&Self, &Module, Mention) -> bool,
    ) -> Result<()> {
        for word in list.split(' ') {
            for module in self.modules.naming(word)? {
                for &mention in module.mentions(word) {
                    if is_operation(&module, mention, word) && wanted(self, &module, mention) {
                        self.select_user(&module, mention.unit, word, why)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn select_user(&mut self, module: &Module, unit: UnitId, word: &str, why: &Reason) -> Result<()> {
        let why = why.and(PythonStep::Reflection(module.location(unit), word.into()));
        self.statement_affected(module, unit, Aspect::Value, &why)
    }

    pub(super) fn search(&mut self, list: &'static str, why: &Reason) -> Result<()> {
        if self.is_first(Visit::Search(list)) { self.select_users(list, why, |_, _, _| true) } else { Ok(()) }
    }

    /// Selects the code that reads the project's installed name or version.
    pub(crate) fn metadata_changed(&mut self, why: &Reason) -> Result<()> {
        self.select_users(METADATA_READERS, why, |_, _, _| true)
    }

    /// Selects the tests that read descriptions, and code that reads those of objects which it finds by itself.
    pub(super) fn search_descriptions(&mut self, why: &Reason) -> Result<()> {
        if !self.is_first(Visit::Search(DESCRIPTION_READERS)) {
            return Ok(());
        }
        self.select_users(DESCRIPTION_READERS, why, |tracer, module, mention| {
            let function = module.outline.function_around(mention.unit).unwrap_or(mention.unit);
            let is_inside = |it: &&Mention| module.outline.within(function).contains(&it.unit);
            let finds = |word| module.mentions(word).iter().filter(is_inside).any(|&it| may_find(module, it));
            tracer.tests.is_test_module(&module.path) || is_conftest(&module.path) || FINDERS.split(' ').any(finds)
        })
    }

    /// Selects the code that reads the description of an object's own class.
    pub(super) fn search_own_descriptions(&mut self, why: &Reason) -> Result<()> {
        if !self.is_first(Visit::Search("self")) {
            return Ok(());
        }
        self.select_users(DESCRIPTION_READERS, why, |_, module, mention| {
            let subject = module.near(mention, if is_dunder(module.near(mention, 0)) { -2 } else { 2 });
            matches!(subject, "self" | "cls" | "type" | "__class__" | ")")
                || module.outline.has_token(mention.unit, "__class__")
        })
    }

    /// Selects the code that holds a module as an object, and so can read any name in it.
    pub(super) fn search_module(&mut self, path: &str, why: &Reason) -> Result<()> {
        if !self.is_first(Visit::Reflection(path.to_owned())) {
            return Ok(());
        }
        if let Some(own) = self.modules.at(path, Age::Stored)? {
            let is_own = |mention: Mention, word| {
                let has_object = word == "vars" && own.near(mention, 2) != ")";
                let is_other = word == "modules" && !own.outline.has_token(mention.unit, "__name__");
                is_operation(&own, mention, word) && !has_object && !is_other
            };
            for word in OWN_MODULE.split(' ') {
                for &mention in own.mentions(word).iter().filter(|&&mention| is_own(mention, word)) {
                    self.select_user(&own, mention.unit, word, why)?;
                }
            }
        }
        for alias in self.aliases(path)?.iter() {
            for module in self.modules.naming(alias)? {
                let is_imported = module.imports.iter().any(|it| it.binds == *alias || it.binds == "*");
                for &mention in module.mentions(alias) {
                    let is_module = match mention.form {
                        Form::Variable => is_imported && !self.modules.is_foreign(&module, alias),
                        Form::Attribute => module.near(mention, -2) != "self",
                        Form::Text => module.near(mention, -2) == "modules",
                    };
                    if is_module && is_held(&module, mention) {
                        self.select_holder(&module, mention.unit, alias, why)?;
                    }
                }
            }
        }
        if self.tests.is_test_module(path) || is_conftest(path) || self.sees_reads() {
            return Ok(());
        }
        self.select_users(IMPORTERS, why, |_, module, mention| may_import(module, mention, module_name(path)))
    }

    /// A module that pytest is to give to doctests is read by their texts, which either spell a name or look for it.
    fn select_holder(&mut self, module: &Module, unit: UnitId, alias: &str, why: &Reason) -> Result<()> {
        if !matches!(module.tokens(unit)[..], ["doctest_namespace", "[", _, "]", "=", _]) {
            return self.select_user(module, unit, alias, why);
        }
        let why = why.and(PythonStep::Reflection(module.location(unit), alias.into()));
        let words = FINDERS.split(' ').chain(["eval", "help"]);
        self.context.impact.select_tests(words.flat_map(|word| self.tests.doctests_with(word)).copied(), why);
        Ok(())
    }

    /// Selects the statements that may compute this name, such as `getattr(self, "visit_" + kind)`.
    pub(super) fn search_fragments(&mut self, name: &str, why: &Reason) -> Result<()> {
        let fragments = match self.fragments.clone() {
            Some(known) => known,
            None => Rc::clone(self.fragments.insert(find_fragments(&self.modules)?.into())),
        };
        for Fragment { text, module, unit } in fragments.iter() {
            if (text.ends_with('_') && name.starts_with(text)) || (text.starts_with('_') && name.ends_with(text)) {
                self.select_user(module, *unit, text, why)?;
            }
        }
        Ok(())
    }
}

fn find_fragments(modules: &Modules) -> Result<Vec<Fragment>> {
    let mut fragments = Vec::new();
    for finder in ["getattr", "hasattr"] {
        for module in modules.naming(finder)? {
            let computing = module.mentions(finder).iter().filter(|&&it| may_find(&module, it));
            let mut functions: Vec<UnitId> =
                computing.filter_map(|it| module.outline.function_around(it.unit)).collect();
            functions.dedup();
            for unit in functions.into_iter().flat_map(|function| module.outline.within(function)) {
                let tokens = module.tokens(unit);
                let places = (0..tokens.len()).filter(|&place| !is_whole_name(&tokens, place));
                let strings =
                    places.map(|place| tokens[place]).filter(|token| is_string(token) && !token.contains(' '));
                let pieces =
                    strings.flat_map(|it| words(it.as_bytes())).filter(|it| !is_dunder(it) && it.contains('_'));
                let fragment = |text: &str| Fragment { text: text.to_owned(), module: Rc::clone(&module), unit };
                fragments.extend(pieces.map(fragment));
            }
        }
    }
    Ok(fragments)
}

/// Whether one of the `FINDERS` may give an object that is not spelled. Wrappers use them to copy a function's attributes.
fn may_find(module: &Module, mention: Mention) -> bool {
    match (module.near(mention, 0), &module.tokens(mention.unit)[..]) {
        ("getattr" | "hasattr", _) => {
            let is_spelled = module.near(mention, 3) == "," && module.near(mention, 4).starts_with(['"', '\'']);
            !is_spelled || !matches!(module.near(mention, 5), "," | ")")
        }
        (_, [_, ".", "__dict__", ".", "update", "(", _, ".", "__dict__", ")"]) => false,
        _ => true,
    }
}

/// Whether a string is looked up as it stands, as in `hasattr(it, "_name")` and `"_name" in it.__dict__`.
fn is_whole_name(tokens: &[&str], place: usize) -> bool {
    let (before, after) = (&tokens[..place], &tokens[place + 1..]);
    let is_argument = matches!((before, after), ([.., "getattr" | "hasattr", "(", _, ","], ["," | ")", ..]));
    let is_key = matches!(before, [.., "if" | "and" | "or"])
        && matches!(after.strip_prefix(&["not"]).unwrap_or(after), ["in", _, ".", "__dict__", ..]);
    tokens[place].starts_with(['"', '\'']) && (is_argument || is_key)
}

/// Whether a word is called, or is one of Python's own attributes. A variable may be named like it.
pub(super) fn is_operation(module: &Module, mention: Mention, word: &str) -> bool {
    match mention.form {
        _ if is_dunder(word) => true,
        Form::Text => false,
        _ if word == "modules" => module.near(mention, -2) == "sys",
        _ => module.near(mention, 1) == "(" || word == "pydoc",
    }
}

/// Whether a call that imports by name may mean this module.
pub(super) fn may_import(module: &Module, call: Mention, name: &str) -> bool {
    let argument = module.near(call, 2);
    let is_literal = argument.starts_with(['"', '\'']) && matches!(module.near(call, 3), "," | ")");
    !is_literal || words(argument.as_bytes()).any(|word| word == name)
}

/// Whether a module is taken as an object, and not just asked for a member that is spelled.
fn is_held(module: &Module, mention: Mention) -> bool {
    match module.near(mention, 1) {
        "." => is_dunder(module.near(mention, 2)) && !matches!(module.near(mention, 2), "__version__" | "__name__"),
        "(" => false,
        // As in `getattr(module, "name")` and `monkeypatch.setattr(module, "name", value)`.
        "," if module.near(mention, 2).starts_with(['"', '\'']) => {
            !module.tokens(mention.unit).iter().any(|&token| token.ends_with("attr") || token == "object")
        }
        _ => true,
    }
}
