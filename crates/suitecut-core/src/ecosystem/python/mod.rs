//! Python: pytest and unittest, a tracer of our own, and selection by what runs at import and who uses it.

use super::interface::compare_tools;
use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::Path;
use std::rc::Rc;

use self::compilation::Compilations;
use super::interface::{Ecosystem, Inquiry, other_packages, unknown_packages};
use crate::Result;
use crate::config::SuiteConfig;
use crate::runner::RunnerKind;
use crate::select::{Change, SelectionRules};
use crate::site::{Site, Treatment, remove};
use crate::switch::Switches;

mod compilation;
mod coverage;
mod import_path;
mod runner;
mod select;
mod switches;
mod syntax;
#[cfg(test)]
mod tests;

pub(crate) use select::PythonEcosystem;

impl Ecosystem for PythonEcosystem {
    fn runners(&self) -> &'static [&'static RunnerKind] {
        &[&runner::PYTEST, &runner::UNITTEST]
    }

    fn switches(&self) -> &'static [&'static dyn Switches] {
        &[&switches::PythonSwitches]
    }

    /// Has the changed sources compiled, and compares the installed packages with the measured ones.
    fn examine(&self, inquiry: &Inquiry, change: &mut Change) -> Result<()> {
        let Some(measured) = inquiry.inputs_for(&syntax::PYTHON) else { return Ok(()) };
        let mut sources = BTreeMap::new();
        for file in change.named.iter().chain([&change.working_tree]).flat_map(|version| &version.files) {
            if let (Some(old), Some(new), true) = (&file.old, &file.new, self.owns(file.path())) {
                sources.extend([old, new].into_iter().filter_map(|side| Some((side.digest, side.bytes.as_deref()?))));
            }
        }
        let pytest = runner::command(&inquiry.suite.site, inquiry.suite.runner()?);
        let description = match runner::describe(&pytest, &Vec::from_iter(sources.values().copied())) {
            Ok(description) => description,
            Err(error) => return unknown_packages(error).map(|why| change.other_set_up.push(why)),
        };
        let compilations: Rc<Compilations> = Rc::new(sources.into_keys().zip(description.compilations).collect());
        let standard = Rc::new(select::StandardModules(description.standard));
        for version in change.named.iter_mut().chain([&mut change.working_tree]) {
            version.evidence.push(standard.clone());
            version.evidence.push(compilations.clone());
        }
        change.other_packages.extend(other_packages(&measured.installed, &description.installed));
        compare_tools(measured, || Ok(description.tools), change)?;
        let other_metadata = other_packages(&measured.editable, &description.editable);
        change.working_tree.evidence.extend(other_metadata.map(|why| Rc::new(select::OtherMetadata(why)) as _));
        Ok(())
    }

    /// Django's runner finds the tests of every application below it.
    fn is_part_of_larger(&self, root: &Path, folder: &Path) -> bool {
        !["pyproject.toml", "setup.py", "manage.py"].iter().any(|name| folder.join(name).exists())
            && (runner::UNITTEST.detect)(root).is_some()
    }

    fn treat_installed(&self, path: &Path, about: &Metadata) -> Option<Treatment> {
        (about.is_dir() && path.join("pyvenv.cfg").is_file()).then_some(Treatment::Link)
    }

    fn aim_at_copy(&self, original: &SuiteConfig, copy: &mut Site) -> Result<()> {
        runner::tox::pass_variables(copy);
        runner::uv::spare_environment(copy);
        import_path::lead_into_copy(original, copy)
    }

    fn prepare_for_mutants(&self, folder: &Path, site: &mut Site) -> Result<()> {
        // Python would take the bytecode of an earlier text that has the same size and second.
        let bytecode = folder.join("bytecode");
        remove(&bytecode)?;
        // Python may start once for each mutant. Whoever wants no bytecode in the project does not mind it here.
        if std::env::var_os("PYTHONDONTWRITEBYTECODE").is_some() {
            site.set("PYTHONDONTWRITEBYTECODE", "");
            site.set("PYTHONPYCACHEPREFIX", bytecode);
        }
        Ok(())
    }
}
