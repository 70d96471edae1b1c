//! Import statements, and the files that they may mean.

use crate::source::kinds::file_name;
use crate::syntax::UnitId;

/// One of the things that a statement imports.
#[derive(Debug, Clone)]
pub(super) struct Import {
    pub(super) unit: UnitId,
    /// As written, with the dots of a relative import.
    pub(super) module: String,
    /// What `from` takes out of the module. It may be `*`.
    pub(super) name: Option<String>,
    /// The variable that it sets.
    pub(super) binds: String,
}

pub(super) fn parse(unit: UnitId, tokens: &[&str]) -> Vec<Import> {
    let Some(keyword) = tokens.iter().position(|&token| token == "import") else { return Vec::new() };
    let from = (tokens[0] == "from").then(|| tokens[1..keyword].concat());
    let listed: Vec<&str> = tokens[keyword + 1..].iter().copied().filter(|&it| it != "(" && it != ")").collect();
    let mut imports = Vec::new();
    for entry in listed.split(|&token| token == ",").filter(|entry| !entry.is_empty()) {
        let (target, binds) = match entry {
            [target @ .., "as", alias] => (target.concat(), (*alias).to_owned()),
            _ => (entry.concat(), entry[0].to_owned()),
        };
        imports.push(match &from {
            Some(module) => Import { unit, module: module.clone(), name: Some(target), binds },
            None => Import { unit, module: target, name: None, binds },
        });
    }
    imports
}

impl Import {
    /// The first part of an absolute name, such as `os`.
    pub(super) fn library(&self) -> &str {
        self.module.split('.').next().unwrap_or_default()
    }

    /// The dotted names of the modules that it runs, outermost first. The last may be no module, but a name in one.
    pub(super) fn chain(&self) -> Vec<String> {
        let dots = self.module.len() - self.module.trim_start_matches('.').len();
        let mut dotted = self.module[..dots].to_owned();
        let mut chain = Vec::from_iter((dots > 0).then(|| dotted.clone()));
        let name = self.name.as_deref().filter(|&name| name != "*");
        for part in self.module[dots..].split('.').filter(|part| !part.is_empty()).chain(name) {
            if !dotted.is_empty() && !dotted.ends_with('.') {
                dotted.push('.');
            }
            dotted.push_str(part);
            chain.push(dotted.clone());
        }
        chain
    }
}

/// A file's path without `.py`, or that of its package.
pub(super) fn stem(path: &str) -> &str {
    match path.strip_suffix("__init__.py").filter(|_| file_name(path) == "__init__.py") {
        Some(package) => package.trim_end_matches('/'),
        None => path.strip_suffix(".py").unwrap_or(path),
    }
}

/// The last part of the name by which a file is imported.
pub(super) fn module_name(path: &str) -> &str {
    file_name(stem(path))
}

/// What a dotted name in the file `importer` says about the [`stem`] of its module.
pub(super) enum Target {
    Exactly(String),
    /// Any folder may be on the search path.
    EndingIn(String),
}

impl Target {
    pub(super) fn of(dotted: &str, importer: &str) -> Self {
        let rest = dotted.trim_start_matches('.');
        if rest.len() == dotted.len() {
            return Self::EndingIn(rest.replace('.', "/"));
        }
        let mut parts: Vec<&str> = importer.split('/').collect();
        parts.truncate(parts.len().saturating_sub(dotted.len() - rest.len()));
        parts.extend(rest.split('.').filter(|part| !part.is_empty()));
        Self::Exactly(parts.join("/"))
    }

    pub(super) fn name(&self) -> &str {
        let (Self::Exactly(path) | Self::EndingIn(path)) = self;
        file_name(path)
    }

    pub(super) fn fits(&self, path: &str) -> bool {
        match self {
            Self::Exactly(wanted) => stem(path) == wanted,
            Self::EndingIn(end) => stem(path).strip_suffix(end).is_some_and(|it| it.is_empty() || it.ends_with('/')),
        }
    }
}
