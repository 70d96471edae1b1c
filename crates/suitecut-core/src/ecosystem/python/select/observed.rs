//! Selects the tests that were seen to take something from a module without spelling it, as frameworks do.

use super::module::Module;
use super::steps::PythonStep;
use super::tracer::Tracer;
use crate::ecosystem::python::coverage::Read;
use crate::model::{FileId, Kind};
use crate::select::{Build, Reason};

/// Who made a read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Readers {
    Nobody,
    Tests,
    /// Code outside the tests, or one test for those after it.
    Shared,
}

impl Tracer<'_, '_> {
    /// Otherwise the coverage is imported or old, and reflection has to be told by its words.
    pub(super) fn sees_reads(&self) -> bool {
        self.sources.knows_asked && matches!(&self.context.trust.build, Build::Reads(inputs) if inputs.sees_reads)
    }

    pub(super) fn select_readers(&mut self, file: Option<FileId>, read: Read, why: &Reason) -> Readers {
        let name = read.name();
        let Some(point) = self.sources.read(file, &name) else { return Readers::Nobody };
        self.context.impact.select_paths(Kind::Asked, [point.id], why.clone());
        self.context.impact.select_unwatched(Kind::Asked, why);
        if point.is_shared { Readers::Shared } else { Readers::Tests }
    }

    /// Selects the tests that get a module by its name, or this of its variables. Says whether there are any.
    pub(super) fn select_by_name(&mut self, path: &str, variable: Option<&str>, why: &Reason) -> bool {
        let Some(file) = self.sources.id(path) else { return false };
        let mut is_found = false;
        for read in [variable.map_or(Read::Module, Read::Variable), Read::Variables] {
            let readers = self.select_readers(Some(file), read, &why.and(PythonStep::GetsByName(path.into())));
            if readers == Readers::Shared {
                self.context.impact.select_everything(why.and(PythonStep::KeptByName(path.into())));
            }
            is_found |= readers != Readers::Nobody;
        }
        is_found
    }

    /// Selects the tests for which a method of this class ran, be that its own or an inherited one.
    pub(super) fn select_class_users(&mut self, class: &str, why: &Reason) -> Readers {
        self.select_readers(None, Read::Class(class), &why.and(PythonStep::UsesClass(class.into())))
    }

    pub(super) fn select_signature_readers(&mut self, module: &Module, function: &str, why: &Reason) {
        let why = why.and(PythonStep::ReadsSignature(function.into()));
        if module.file.is_some() && self.select_readers(module.file, Read::Signature(function), &why) == Readers::Shared
        {
            self.select_importers(module, &why);
        }
    }
}
