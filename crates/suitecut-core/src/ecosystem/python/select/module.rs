//! One version of a Python file, with what it imports and where it uses each word.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::imports::{self, Import};
use super::tokens::{Part, is_name, is_string, keyword, parts};
use crate::model::FileId;
use crate::syntax::{Outline, ROOT, Role, UnitId, words};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Variable,
    /// After a dot.
    Attribute,
    /// In a string that may be code, a format or a name.
    Text,
}

/// A place at which a word is read.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mention {
    pub(super) unit: UnitId,
    /// Among the unit's tokens.
    index: usize,
    pub(super) form: Form,
    pub(super) in_annotation: bool,
}

pub(super) struct Module {
    pub(super) path: String,
    /// `None` for a new file.
    pub(super) file: Option<FileId>,
    /// Whether this is the measured version, so that its lines are the store's.
    pub(super) is_stored: bool,
    pub(super) outline: Rc<Outline>,
    /// In source order, without those that only a type checker sees.
    pub(super) imports: Vec<Import>,
    mentions: OnceCell<HashMap<String, Vec<Mention>>>,
    defined: OnceCell<HashSet<String>>,
    locals: RefCell<HashMap<UnitId, HashSet<String>>>,
}

impl Module {
    pub(super) fn new(path: &str, file: Option<FileId>, is_stored: bool, outline: Rc<Outline>) -> Self {
        let mut module = Self {
            path: path.to_owned(),
            file,
            is_stored,
            outline,
            imports: Vec::new(),
            mentions: OnceCell::new(),
            defined: OnceCell::new(),
            locals: RefCell::default(),
        };
        let statements = module.outline.within(ROOT).filter(|&it| module.is_import(it) && !module.is_for_types(it));
        module.imports = statements.flat_map(|unit| imports::parse(unit, &module.tokens(unit))).collect();
        module
    }

    fn token(&self, unit: UnitId, index: usize) -> &str {
        let bytes = self.outline[unit].tokens.get(index).map_or(&[][..], |token| self.outline.text(token));
        bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid())
    }

    pub(super) fn tokens(&self, unit: UnitId) -> Vec<&str> {
        (0..self.outline[unit].tokens.len()).map(|index| self.token(unit, index)).collect()
    }

    /// The token at this offset from a mention, or an empty string.
    pub(super) fn near(&self, mention: Mention, offset: isize) -> &str {
        mention.index.checked_add_signed(offset).map_or("", |index| self.token(mention.unit, index))
    }

    /// `path:line`.
    pub(super) fn location(&self, unit: UnitId) -> String {
        format!("{}:{}", self.path, self.outline[unit].lines.start())
    }

    pub(super) fn is_import(&self, unit: UnitId) -> bool {
        matches!(self.token(unit, 0), "import" | "from")
    }

    pub(super) fn is_class(&self, unit: UnitId) -> bool {
        matches!(self.token(unit, 0), "class" | "@") && self.outline.has_token(unit, "class")
    }

    pub(super) fn class_around(&self, unit: UnitId) -> Option<UnitId> {
        self.outline.around(unit).find(|&outer| self.is_class(outer))
    }

    /// The classes of this name outside functions.
    pub(super) fn classes(&self, name: &str) -> impl Iterator<Item = UnitId> {
        self.outline.definitions(ROOT).filter(move |&it| self.outline[it].traits.names == [name] && self.is_class(it))
    }

    /// The outermost `try` or `with` around a unit, which may catch what the unit raises.
    pub(super) fn guard_around(&self, unit: UnitId) -> Option<UnitId> {
        self.outline.around(unit).filter(|&outer| matches!(self.token(outer, 0), "try" | "with")).last()
    }

    /// Whether a unit is, or lies in, the first block of an `if TYPE_CHECKING`.
    pub(super) fn is_for_types(&self, unit: UnitId) -> bool {
        self.outline.outward(unit).any(|block| {
            let test = self.outline[block].parent;
            let checks_at = |index| self.token(test, index) == "TYPE_CHECKING" && self.token(test, index + 1) == ":";
            self.token(test, 0) == "if"
                && (checks_at(1) || (self.token(test, 2) == "." && checks_at(3)))
                && self.outline[test].children.first() == Some(&block)
        })
    }

    pub(super) fn has_lazy_annotations(&self) -> bool {
        self.imports.first().is_some_and(|first| first.module == "__future__")
            && self.imports.iter().any(|it| it.module == "__future__" && it.binds == "annotations")
    }

    pub(super) fn imports_of(&self, unit: UnitId) -> &[Import] {
        let rest = &self.imports[self.imports.partition_point(|import| import.unit < unit)..];
        &rest[..rest.partition_point(|import| import.unit == unit)]
    }

    /// The imports outside functions, which run when the module is imported.
    pub(super) fn top_imports(&self) -> impl Iterator<Item = &Import> {
        self.imports.iter().filter(|import| self.outline.function_around(import.unit).is_none())
    }

    /// The import that sets a variable of the module.
    pub(super) fn origin(&self, variable: &str) -> Option<&Import> {
        self.top_imports().filter(|import| import.binds == variable).last()
    }

    /// The names that a statement sets, without those of its blocks.
    pub(super) fn bound(&self, unit: UnitId) -> Vec<&str> {
        if self.is_import(unit) {
            return self.imports_of(unit).iter().map(|import| &*import.binds).collect();
        }
        let tokens = self.tokens(unit);
        let assigned = tokens.windows(2).filter(|pair| pair[1] == ":=").map(|pair| pair[0]);
        self.outline[unit].traits.names.iter().map(String::as_str).chain(assigned).collect()
    }

    /// The names that are set outside functions.
    pub(super) fn defined(&self) -> &HashSet<String> {
        let names = || self.outline.definitions(ROOT).flat_map(|unit| self.bound(unit));
        self.defined.get_or_init(|| names().map(str::to_owned).collect())
    }

    pub(super) fn mentions(&self, word: &str) -> &[Mention] {
        self.mentions.get_or_init(|| self.find_mentions()).get(word).map_or(&[], Vec::as_slice)
    }

    fn find_mentions(&self) -> HashMap<String, Vec<Mention>> {
        let mut found = HashMap::<String, Vec<Mention>>::new();
        for unit in self.outline.within(ROOT) {
            // `__all__` and an import pass a name on, which is no use of its value.
            if self.outline[unit].role() == Role::Docstring || self.is_import(unit) {
                continue;
            }
            let tokens = self.tokens(unit);
            for (index, (&token, part)) in tokens.iter().zip(parts(&tokens)).enumerate() {
                let mut note = |word: &str, form| {
                    let mention = Mention { unit, index, form, in_annotation: part == Part::Annotation };
                    found.entry(word.to_owned()).or_default().push(mention);
                };
                if is_string(token) && tokens[0] != "__all__" && may_hold_names(token) {
                    let text = token.trim_start_matches(char::is_alphabetic);
                    words(text.replace("\\n", " ").as_bytes()).for_each(|word| note(word, Form::Text));
                } else if part == Part::Label && tokens[0] == "case" {
                    // A pattern names attributes as keywords.
                    note(token, Form::Text);
                } else if is_name(token) && matches!(part, Part::Code | Part::Annotation) {
                    note(token, if index > 0 && tokens[index - 1] == "." { Form::Attribute } else { Form::Variable });
                }
            }
        }
        found
    }

    /// Whether a variable in a unit surely belongs to a function around it, and so is not the module's.
    pub(super) fn is_local(&self, unit: UnitId, word: &str) -> bool {
        let mut locals = self.locals.borrow_mut();
        let mut scopes = self.outline.around(unit).filter(|&outer| self.outline[outer].traits.scope);
        scopes.any(|scope| locals.entry(scope).or_insert_with(|| self.sure_locals(scope)).contains(word))
    }

    pub(super) fn has_parameter(&self, word: &str) -> bool {
        self.outline.functions().filter(|&function| self.outline.has_token(function, word)).any(|function| {
            let head = self.tokens(function);
            head.iter().zip(parts(&head)).any(|(&token, part)| token == word && part == Part::Parameter)
        })
    }

    fn sure_locals(&self, function: UnitId) -> HashSet<String> {
        let head = self.tokens(function);
        let parameters = head.iter().zip(parts(&head)).filter(|it| it.1 == Part::Parameter).map(|it| *it.0);
        let mut locals: HashSet<&str> = parameters.collect();
        // A pattern also names classes and constants.
        for unit in self.own_statements(function).into_iter().filter(|&it| self.outline[it].role() != Role::Case) {
            locals.extend(self.bound(unit));
        }
        for declaration in self.outline.within(function).filter(|&it| self.token(it, 0) == "global") {
            for name in self.tokens(declaration) {
                locals.remove(name);
            }
        }
        locals.into_iter().map(str::to_owned).collect()
    }

    /// The units of a function that are in no function or class inside it.
    pub(super) fn own_statements(&self, function: UnitId) -> Vec<UnitId> {
        let mut found = self.outline[function].children.clone();
        let mut next = 0;
        while let Some(&unit) = found.get(next) {
            if keyword(&self.tokens(unit)).is_none() {
                found.extend(&self.outline[unit].children);
            }
            next += 1;
        }
        found
    }
}

/// Whether a string is more than prose: a name, a path, a few of them, a format or a piece of code.
fn may_hold_names(string: &str) -> bool {
    let is_dotted = |word: &str| word.trim_matches(|it: char| !it.is_alphanumeric()).contains('.');
    string.split(' ').count() <= 3
        || string.contains(['{', '(', '[', '=', '_', '$', ';'])
        || string.contains("import ")
        || string.split(' ').any(is_dotted)
}
