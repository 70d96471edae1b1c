//! Follows a changed name to the statements that read it.
//!
//! A variable of a module is read in that module where it is not local, through imports of it, and as an attribute of
//! the module. Code that passes the module itself around is found by `reflection`.
//!
//! A member of a class is read as an attribute of any object, since types are not known. Either may be named in a string.

use super::classes::{is_metaclass, may_derive_from};
use super::imports::Target;
use super::module::{Form, Mention, Module};
use super::modules::Age;
use super::steps::PythonStep;
use super::test_index::{is_conftest, is_read_by_pytest};
use super::tokens::is_name;
use super::tracer::{Aspect, Name, Tracer};
use crate::Result;
use crate::select::{Reach, Reason, Step, defining_file};
use crate::syntax::{Role, UnitId};

impl Tracer<'_, '_> {
    /// Follows every change, and those that it causes, until none is left or every test is selected.
    pub(crate) fn finish(mut self) -> Result<()> {
        while self.context.impact.everything.is_empty() {
            if let Some((name, aspect, why)) = self.pending.pop_front() {
                match name {
                    Name::Global(path, word) => self.follow_global(&path, &word, aspect, &why)?,
                    Name::Member(word) => self.follow_member(&word, None, aspect, &why)?,
                    Name::MemberOf(class, word) => self.follow_member(&word, Some(&class), aspect, &why)?,
                }
            } else if let Some((file, why)) = self.widened.pop_front() {
                self.select_dependents(file, &why)?;
            } else {
                break;
            }
        }
        Ok(())
    }

    fn follow_global(&mut self, path: &str, word: &str, aspect: Aspect, why: &Reason) -> Result<()> {
        if aspect == Aspect::Description {
            self.search_descriptions(why)?;
        } else if aspect != Aspect::State {
            self.follow_into_pytest(path, word, aspect, why)?;
        }
        if !matches!(aspect, Aspect::Tests | Aspect::State | Aspect::Member) {
            self.select_by_name(path, Some(word), why);
            self.search_module(path, why)?;
            self.search_fragments(word, why)?;
        }
        if matches!(word, "__getattr__" | "__dir__" | "__path__") && aspect != Aspect::Description {
            self.widen(self.sources.id(path), why);
        }
        let aliases = self.aliases(path)?;
        for module in self.modules.naming(word)? {
            for &mention in module.mentions(word) {
                let is_read = match mention.form {
                    Form::Variable => module.path == path && !module.is_local(mention.unit, word),
                    // The docstring of a module is read through the module, which `search_module` finds.
                    _ if word == "__doc__" => false,
                    Form::Attribute => {
                        let receiver = module.near(mention, -2);
                        matches!(receiver, ")" | "]") || aliases.contains(receiver) || finds_modules(&module, mention)
                    }
                    // As in `T = TypeVar("T")`.
                    Form::Text
                        if module.outline[mention.unit].role() == Role::Item
                            && module.bound(mention.unit) == [word] =>
                    {
                        false
                    }
                    Form::Text => {
                        // Who gets a module by a string that stands elsewhere is seen to.
                        let is_sign = |it: &Mention| {
                            it.form != Form::Text
                                || !self.sees_reads()
                                || module.near(*it, 0) == module.near(mention, 0)
                        };
                        let knows_module = || aliases.iter().flat_map(|alias| module.mentions(alias)).any(is_sign);
                        module.path == path || knows_module() || finds_modules(&module, mention)
                    }
                };
                if is_read {
                    self.read_at(&module, mention, word, aspect, why)?;
                }
            }
        }
        self.follow_imports(path, word, aspect, why)
    }

    /// With an `owner`, what its own methods read is left to the tests that use it.
    fn follow_member(&mut self, word: &str, owner: Option<&str>, aspect: Aspect, why: &Reason) -> Result<()> {
        self.search_fragments(word, why)?;
        self.context.impact.select_tests(self.tests.doctests_with(word).iter().copied(), why.clone());
        for module in self.modules.naming(word)? {
            for &mention in module.mentions(word) {
                if mention.form != Form::Variable
                    && !self.is_foreign(&module, mention)
                    && !owner.map_or(Ok(false), |owner| self.is_of_another(&module, mention, word, owner))?
                {
                    self.read_at(&module, mention, word, aspect, why)?;
                }
            }
        }
        Ok(())
    }

    /// Whether a member is surely not read from the class `owner` here, or only by a method that runs for that class.
    fn is_of_another(&self, module: &Module, mention: Mention, word: &str, owner: &str) -> Result<bool> {
        let receiver = if mention.form == Form::Attribute { module.near(mention, -2) } else { "" };
        let function = module.outline.function_around(mention.unit);
        if let Some(class) = function.and_then(|function| module.class_around(function)) {
            // A metaclass makes a class before any method can run for that.
            let makes_class = function.is_some_and(|it| module.bound(it) == ["__new__"]);
            let is_own = match mention.form {
                Form::Text => is_metaclass(module, class),
                _ => matches!(receiver, "self" | "cls") && module.near(mention, -3) != ".",
            };
            if is_own {
                return Ok(!makes_class);
            }
        }
        // A table of names says nothing until code that holds such an object looks one up.
        if mention.form == Form::Text && function.is_none() {
            return Ok(!module.tokens(mention.unit).iter().any(|token| is_name(token) && token.contains("attr")));
        }
        // A word that goes on with a hyphen names no member.
        let text = module.near(mention, 0);
        if mention.form == Form::Text && text.contains(word) && text.split(word).skip(1).all(|it| it.starts_with('-')) {
            return Ok(true);
        }
        let has_dot = |part: &isize| module.near(mention, 1 - 2 * part) == ".";
        let mut dotted = Vec::from_iter((1..).take_while(has_dot).map(|part| module.near(mention, -2 * part)));
        dotted.reverse();
        if receiver.is_empty() || !dotted.iter().all(|part| is_name(part)) || module.is_local(mention.unit, dotted[0]) {
            return Ok(false);
        }
        let Some(own) = self.modules.at(&module.path, Age::Stored)? else { return Ok(false) };
        let definition = self.modules.definition(own, None, &dotted)?;
        let Some((home, name)) = definition.filter(|(_, name)| name == receiver) else { return Ok(false) };
        let classes = Vec::from_iter(home.classes(&name));
        let [class] = classes[..] else { return Ok(false) };
        Ok(!may_derive_from(&self.modules, &home, class, owner)?)
    }

    /// Whether an attribute is taken straight from something that is imported from outside the project.
    fn is_foreign(&self, module: &Module, mention: Mention) -> bool {
        let receiver = module.near(mention, -2);
        mention.form == Form::Attribute
            && module.near(mention, -3) != "."
            && self.modules.is_foreign(module, receiver)
            && !module.is_local(mention.unit, receiver)
    }

    /// An import passes a name on, perhaps under another.
    fn follow_imports(&mut self, path: &str, word: &str, aspect: Aspect, why: &Reason) -> Result<()> {
        for module in self.modules.near(path)?.iter() {
            for import in &module.imports {
                let binds = match import.name.as_deref() {
                    Some("*") if word != "__doc__" => word,
                    Some(name) if name == word => &import.binds,
                    _ => continue,
                };
                if !Target::of(&import.module, &module.path).fits(path) {
                    continue;
                }
                let why = why.and(PythonStep::ImportsName(module.location(import.unit), word.into()));
                if self.skip_if_not_imported(module, &why) {
                    continue;
                } else if module.outline.function_around(import.unit).is_some() {
                    self.statement_affected(module, import.unit, aspect, &why)?;
                } else if word == "__all__" {
                    self.widen(module.file, &why);
                } else if module.class_around(import.unit).or(module.guard_around(import.unit)).is_some() {
                    self.redefine(module, import.unit, aspect, &why)?;
                } else {
                    if aspect == Aspect::Existence {
                        self.check_import(module, &why)?;
                    }
                    self.follow(Name::Global(module.path.clone(), binds.to_owned()), aspect, &why);
                }
            }
        }
        Ok(())
    }

    /// pytest finds tests, hooks and fixtures among the variables of a module.
    fn follow_into_pytest(&mut self, path: &str, word: &str, aspect: Aspect, why: &Reason) -> Result<()> {
        let is_test_module = self.tests.is_test_module(path);
        if is_test_module {
            self.context.impact.relist_files.insert(path.to_owned());
        }
        if aspect == Aspect::Tests {
            return Ok(());
        }
        let store = self.sources.store;
        let named = self.tests.named(word).iter().filter(|&&test| defining_file(store.test(test)) == Some(path));
        self.context.impact.select_tests(named.chain(self.tests.doctests_with(word)).copied(), why.clone());
        self.select_doctests(path, why);
        if !is_test_module && (word.starts_with("pytest_") || word.starts_with("collect_ignore")) {
            self.context.impact.select_everything(why.and(PythonStep::PytestReads(word.into())));
        } else if let Some(module) = self.modules.at(path, Age::Now)?.filter(|_| is_test_module || is_conftest(path)) {
            let is_fixture = self.is_imported_fixture(path, word)?;
            if is_fixture || is_read_by_pytest(word) {
                self.select_importers(&module, &why.and(PythonStep::PytestReads(word.into())));
            }
        }
        Ok(())
    }

    /// A statement of a stored module reads a name that changed.
    fn read_at(&mut self, module: &Module, mention: Mention, word: &str, aspect: Aspect, why: &Reason) -> Result<()> {
        let is_base = module.is_class(mention.unit) && !mention.in_annotation;
        let is_in_function = module.outline.function_around(mention.unit).is_some();
        let can_tell = match aspect {
            Aspect::Tests => is_base,
            Aspect::Description => escapes(module, mention),
            Aspect::Signature => escapes(module, mention) || expects_type_error(module, mention.unit),
            Aspect::Member => is_base || (is_in_function && mention.form != Form::Text),
            Aspect::State => {
                is_in_function || module.bound(mention.unit).len() == 1 && module.class_around(mention.unit).is_none()
            }
            Aspect::Objects | Aspect::Value | Aspect::Existence => true,
        };
        if !can_tell {
            return Ok(());
        }
        let why = why.and(Step::Uses(module.location(mention.unit), word.into()));
        let aspect = match aspect {
            Aspect::Member | Aspect::State if mention.in_annotation => return Ok(()),
            _ if mention.in_annotation => Aspect::Description,
            Aspect::Description | Aspect::Signature if is_base => aspect,
            Aspect::Tests | Aspect::Objects | Aspect::Member | Aspect::State => aspect,
            _ => Aspect::Value,
        };
        let is_evaluated = mention.in_annotation && mention.form != Form::Text && !module.has_lazy_annotations();
        if is_evaluated
            && module.outline.function_around(mention.unit).is_none()
            && !self.skip_if_not_imported(module, &why)
        {
            self.check_import(module, &why)?;
        }
        self.statement_affected(module, mention.unit, aspect, &why)
    }

    /// A statement of a stored module may now do something else.
    pub(super) fn statement_affected(
        &mut self,
        module: &Module,
        unit: UnitId,
        aspect: Aspect,
        why: &Reason,
    ) -> Result<()> {
        if self.skip_if_not_imported(module, why) {
            return Ok(());
        }
        let Some(function) = module.outline.function_around(unit) else {
            let is_run = !self.is_never_run(module, module.outline[unit].parent)?;
            return if is_run { self.redefine(module, unit, aspect, why) } else { Ok(()) };
        };
        let is_visible =
            module.file.is_some_and(|file| Reach::new(self.sources, file, &module.outline).is_visible(function));
        if self.may_be_cached(module, function) || !is_visible {
            self.bind_all(module, function, Aspect::Value, why)?;
        }
        match module.file.filter(|_| matches!(aspect, Aspect::State | Aspect::Member)) {
            // What it did outside the tests is over, or has made objects whose users are known.
            Some(file) => self
                .context
                .select_code(file, &Reach::new(self.sources, file, &module.outline).unit(unit), why)
                .map(drop),
            None => self.select_statement(module, unit, why),
        }
    }
}

/// Whether a function or class is taken as an object, and not just called, compared with, or asked for a member.
fn escapes(module: &Module, mention: Mention) -> bool {
    let is_checked = module.near(mention, -1) == "," && matches!(module.near(mention, -4), "isinstance" | "issubclass");
    match module.near(mention, 1) {
        _ if mention.in_annotation || is_checked || matches!(module.near(mention, -1), "except" | "raise") => false,
        _ if mention.form == Form::Text => true,
        "(" => false,
        "." => module.near(mention, 2).starts_with("__"),
        _ => true,
    }
}

/// A call that failed for its arguments ran no line of the function.
fn expects_type_error(module: &Module, unit: UnitId) -> bool {
    let mut around = module.outline.outward(unit);
    around.any(|it| ["TypeError", "Exception"].iter().any(|error| module.outline.has_token(it, error)))
}

/// Whether the function around a mention may take any module out of those that are loaded.
fn finds_modules(module: &Module, mention: Mention) -> bool {
    let function = module.outline.function_around(mention.unit).unwrap_or(mention.unit);
    let mut finders =
        ["modules", "getmodule", "__globals__", "f_globals"].iter().flat_map(|word| module.mentions(word));
    finders.any(|finder| finder.form != Form::Text && module.outline.within(function).contains(&finder.unit))
}
