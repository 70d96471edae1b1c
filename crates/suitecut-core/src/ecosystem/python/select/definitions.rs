//! Selects tests for a statement outside functions that was added, deleted or edited, or reads a changed name.

use super::classes::{Ancestry, is_all_own};
use super::effects::{Effect, effect_of, has_decorator, impure_calls, is_plainly_decorated};
use super::module::{Form, Module};
use super::modules::Age;
use super::observed::Readers;
use super::purity::only_makes_values;
use super::steps::PythonStep;
use super::tokens::is_dunder;
use super::tracer::{Aspect, Name, Tracer, Visit};
use crate::Result;
use crate::select::{Reach, Reason, Step, points_in};
use crate::syntax::{Role, Spread, UnitId};

impl Tracer<'_, '_> {
    pub(super) fn redefine(&mut self, module: &Module, unit: UnitId, aspect: Aspect, why: &Reason) -> Result<()> {
        if !self.is_first(Visit::Redefine(module.path.clone(), module.is_stored, unit, aspect)) {
            return Ok(());
        }
        let is_function = module.outline[unit].role() == Role::Function;
        match aspect {
            Aspect::Description | Aspect::Signature if is_function && !is_plainly_decorated(module, unit) => {
                return self.redefine(module, unit, Aspect::Value, why);
            }
            Aspect::Description if module.is_class(unit) && self.ancestry(module, unit)? == Ancestry::Active => {
                return self.redefine(module, unit, Aspect::Value, why);
            }
            Aspect::Description | Aspect::Signature | Aspect::Tests | Aspect::Member => {}
            // Another name for the same object.
            Aspect::State if module.outline[unit].role() == Role::Item => return self.bind(module, unit, aspect, why),
            Aspect::State => return Ok(()),
            Aspect::Objects | Aspect::Value | Aspect::Existence => {
                let may_fail = module.outline[unit].traits.spread > Spread::Names;
                // A failure that is caught takes another way through the statement around it.
                if let Some(guard) = module.guard_around(unit).filter(|_| may_fail) {
                    return self.redefine(module, guard, Aspect::Value, why);
                }
                if may_fail {
                    self.check_import(module, why)?;
                }
                if aspect != Aspect::Objects || module.bound(unit).is_empty() {
                    self.spread(module, unit, why)?;
                }
            }
        }
        self.bind_all(module, unit, aspect, why)
    }

    fn ancestry(&mut self, module: &Module, class: UnitId) -> Result<Ancestry> {
        self.classes.ancestry(&self.modules, module, class)
    }

    /// The strongest side effect of a unit and all that it runs at import.
    pub(super) fn effect(&mut self, module: &Module, unit: UnitId) -> Result<Effect> {
        let mut effect = Effect::None;
        for inner in module.outline.definitions(unit).filter(|&it| !module.is_for_types(it)) {
            let is_pure = only_makes_values(&self.modules, module, inner)?;
            effect = effect.max(effect_of(module, inner, is_pure));
            if effect == Effect::None && module.is_class(inner) && self.ancestry(module, inner)? == Ancestry::Active {
                effect = Effect::OwnObjects;
            }
        }
        Ok(effect)
    }

    /// Selects the tests that can see what a unit does besides setting names.
    pub(super) fn spread(&mut self, module: &Module, unit: UnitId, why: &Reason) -> Result<()> {
        match self.effect(module, unit)? {
            Effect::None => return Ok(()),
            Effect::OwnObjects => self.select_importers(module, &why.and(PythonStep::RunsAtImport)),
            Effect::Anything => self.context.impact.select_everything(why.which(Step::AffectsAnyCode)),
        }
        if self.tests.is_test_module(&module.path) {
            return Ok(());
        }
        // As with `@app.route`, the effect may lie in the module whose code is called.
        for call in module.outline.definitions(unit).flat_map(|inner| impure_calls(module, inner)) {
            let Some(import) = call.root().and_then(|root| module.origin(root)) else { continue };
            if let Some(called) = self.modules.run_by(module, import).pop().map(str::to_owned) {
                self.widen(self.sources.id(&called), &why.and(PythonStep::CallsAtImport(called.clone())));
            }
        }
        Ok(())
    }

    /// Follows the names that a unit and its blocks set.
    pub(super) fn bind_all(&mut self, module: &Module, unit: UnitId, aspect: Aspect, why: &Reason) -> Result<()> {
        if module.is_for_types(unit) {
            return Ok(());
        } else if module.is_class(unit) {
            return self.class_changed(module, unit, aspect, why);
        } else if module.outline[unit].role() == Role::Function {
            self.function_changed(module, unit, aspect, why)?;
        } else {
            module.outline[unit].children.iter().try_for_each(|&inner| self.bind_all(module, inner, aspect, why))?;
        }
        self.bind(module, unit, aspect, why)
    }

    fn bind(&mut self, module: &Module, unit: UnitId, aspect: Aspect, why: &Reason) -> Result<()> {
        for name in module.bound(unit) {
            match module.class_around(unit) {
                Some(_) if aspect == Aspect::Member => {}
                Some(class) => self.member_changed(module, class, (unit, name), aspect, why)?,
                None if name == "*" => self.select_importers(module, why),
                None => self.follow(Name::Global(module.path.clone(), name.to_owned()), aspect, why),
            }
        }
        Ok(())
    }

    fn function_changed(&mut self, module: &Module, function: UnitId, aspect: Aspect, why: &Reason) -> Result<()> {
        if aspect == Aspect::Description {
            return Ok(());
        }
        if has_decorator(module, function, "fixture") {
            // A test gets a fixture without naming it, through `autouse` or through a plugin's fixtures.
            self.select_importers(module, &why.and(PythonStep::Fixture));
        }
        let Some(file) = module.file.filter(|_| module.is_stored) else { return Ok(()) };
        let body = Reach::new(self.sources, file, &module.outline).body(function);
        if *body.start() > module.outline[function].head_end {
            return self.select_code(file, &vec![body], why);
        }
        // The import runs this line too, so it does not tell who calls the function.
        let is_stub =
            module.outline.within(function).skip(1).all(|it| matches!(module.tokens(it)[..], [] | ["..." | "pass"]));
        if aspect == Aspect::Signature && !has_decorator(module, function, "overload") {
            self.bind(module, function, Aspect::Value, why)?;
        }
        if is_stub { Ok(()) } else { self.select_code(file, &vec![body], why) }
    }

    fn class_changed(&mut self, module: &Module, class: UnitId, aspect: Aspect, why: &Reason) -> Result<()> {
        if !self.is_first(Visit::Class(module.path.clone(), module.is_stored, class, aspect)) {
            return Ok(());
        }
        self.bind(module, class, aspect, why)?;
        match aspect {
            Aspect::Description => self.search_own_descriptions(why),
            Aspect::Signature | Aspect::Tests | Aspect::State | Aspect::Member => Ok(()),
            Aspect::Objects | Aspect::Value | Aspect::Existence => {
                self.search("__subclasses__", why)?;
                self.select_methods(module, class, why)
            }
        }
    }

    /// A test can hold an object without naming its class.
    fn select_methods(&mut self, module: &Module, class: UnitId, why: &Reason) -> Result<()> {
        self.select_class_users(module.bound(class).first().copied().unwrap_or_default(), why);
        let Some(stored) = self.modules.at(&module.path, Age::Stored)? else { return Ok(()) };
        let Some(file) = stored.file else { return Ok(()) };
        for class in stored.classes(module.bound(class).first().copied().unwrap_or_default()) {
            let methods = stored.outline.definitions(class).filter(|&it| stored.outline[it].role() == Role::Function);
            let bodies = methods.map(|method| Reach::new(self.sources, file, &stored.outline).body(method)).collect();
            self.context.impact.select_lines(points_in(self.sources, file, &bodies), why.clone());
        }
        Ok(())
    }

    fn member_changed(
        &mut self,
        module: &Module,
        class: UnitId,
        (member, name): (UnitId, &str),
        aspect: Aspect,
        why: &Reason,
    ) -> Result<()> {
        let is_function = module.outline[member].role() == Role::Function;
        if is_function && name.starts_with("test") && aspect != Aspect::Description {
            // It may take the place of a test that subclasses inherit.
            self.context.impact.select_tests(self.tests.named(name).iter().copied(), why.clone());
            self.class_changed(module, class, Aspect::Tests, why)?;
            if self.tests.is_test_module(&module.path) {
                self.follow(Name::Member(name.to_owned()), aspect, why);
                return Ok(());
            }
        }
        let ancestry = self.ancestry(module, class)?;
        if matches!(aspect, Aspect::Description | Aspect::Signature) {
            // Reading a property gives its result, and not the function.
            if !is_dunder(name) && !has_decorator(module, member, "property") && is_function {
                self.follow(Name::Member(name.to_owned()), aspect, why);
            }
            self.search_descriptions(why)?;
            return match ancestry {
                // A framework reads such a description for the classes that it serves.
                Ancestry::Active if is_function && aspect == Aspect::Description && self.sees_reads() => {
                    self.select_methods(module, class, why)
                }
                Ancestry::Active => self.redefine(module, class, Aspect::Value, why),
                Ancestry::Library if !is_function => self.redefine(module, class, Aspect::Value, why),
                _ if is_dunder(name) || !is_function => self.class_changed(module, class, aspect, why),
                _ => self.aliases_changed(module, class, name, why),
            };
        }
        self.aliases_changed(module, class, name, why)?;
        let owner = module.bound(class).first().copied().unwrap_or_default().to_owned();
        let is_private = ancestry == Ancestry::Own && name.starts_with('_');
        let has_known_users =
            self.sees_reads() && !is_private && self.select_class_users(&owner, why) != Readers::Shared;
        if has_known_users && !is_dunder(name) && is_all_own(&self.modules, module, class)? {
            self.follow(Name::MemberOf(owner, name.to_owned()), aspect, why);
            self.search("dir getmembers", why)?;
            return self.redefine(module, class, Aspect::Member, why);
        }
        if !is_dunder(name) {
            let member = if has_known_users { Name::MemberOf(owner, name.into()) } else { Name::Member(name.into()) };
            self.follow(member, aspect, why);
        }
        match ancestry {
            Ancestry::Own if !name.starts_with('_') => self.redefine(module, class, Aspect::Objects, why),
            Ancestry::Own if !is_dunder(name) => self.search("dir getmembers", why),
            _ => self.redefine(module, class, Aspect::Value, why),
        }
    }

    /// In the body of a class its members are variables.
    fn aliases_changed(&mut self, module: &Module, class: UnitId, name: &str, why: &Reason) -> Result<()> {
        for mention in module.mentions(name).iter().filter(|mention| mention.form == Form::Variable) {
            let is_in_body = module.outline.function_around(mention.unit).is_none();
            if is_in_body && !mention.in_annotation && module.class_around(mention.unit) == Some(class) {
                self.redefine(module, mention.unit, Aspect::Value, why)?;
            }
        }
        Ok(())
    }
}
