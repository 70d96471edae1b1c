//! The fingerprint of each function and each piece of data in an object.
//!
//! It covers the symbol's bytes and its relocations. What has a lasting name counts by that name. What has none, or
//! one that the compiler numbers, counts by its content: literals, jump and exception tables, a C function's statics.

use std::collections::{BTreeSet, HashMap};

use memchr::memmem;
use object::{File, Object, ObjectSection, ObjectSymbol, SymbolKind, SymbolScope, SymbolSection};

use super::asserts;
use super::prints::{Binding, Content, Name, Symbol, Symbols};
use crate::fingerprint::pieces::{self, Piece, Purpose, Target};
use crate::fingerprint::{Mark, mark, mark_of_numbers, without};

/// Names that depend on what else is in the file.
const PASSING_NAMES: [&str; 5] = [".L", "_GLOBAL__", "__tcf_", "__cxx_global_", "GCC_except_table"];

/// Reads an object, and gives the text of the names that it defines too. `root` is left out of literals.
///
/// What is no ELF object counts as one constructor, so that any change to it changes its programs.
pub(crate) fn read(bytes: &[u8], root: &[u8]) -> (Symbols, Vec<String>) {
    let read = File::parse(bytes).and_then(|file| Reader::new(&file, root)?.read());
    read.unwrap_or_else(|_| {
        let whole = Print { mark: mark(bytes), assert_lines: None, refers_to: Vec::new() };
        let defined = vec![whole.of(Name::START, Content::Code, Binding::Local)];
        (Symbols { defined, ..Symbols::default() }, Vec::new())
    })
}

struct Reader<'a, 'f> {
    file: &'f File<'a>,
    pieces: Vec<Piece<'a>>,
    /// By piece.
    own: Vec<Own<'a, 'f>>,
}

/// A piece apart from what it refers to.
struct Own<'a, 'f> {
    mark: Mark,
    assert_lines: Vec<u8>,
    /// Its symbols with a lasting name, the local ones first.
    named: Vec<(&'a str, object::Symbol<'a, 'f>)>,
}

/// A piece with all that belongs to it.
#[derive(Clone)]
struct Print {
    mark: Mark,
    assert_lines: Option<Mark>,
    refers_to: Vec<Name>,
}

impl Print {
    fn of(self, name: Name, content: Content, binding: Binding) -> Symbol {
        let Self { mark, assert_lines, refers_to } = self;
        Symbol { name, content, binding, mark, assert_lines, aliases: Vec::new(), refers_to }
    }
}

impl<'a, 'f> Reader<'a, 'f> {
    fn new(file: &'f File<'a>, root: &[u8]) -> object::Result<Self> {
        let pieces = pieces::cut(file)?;
        let own = pieces.iter().map(|piece| Own::of(piece, file, root)).collect::<object::Result<_>>()?;
        Ok(Self { file, pieces, own })
    }

    fn read(&self) -> object::Result<(Symbols, Vec<String>)> {
        let mut symbols = Symbols::default();
        let mut texts = Vec::new();
        for (piece, own) in self.own.iter().enumerate().filter(|(_, own)| !own.named.is_empty()) {
            symbols.defined.extend(self.symbols_of(piece)?);
            texts.extend(own.named.iter().map(|(text, _)| (*text).to_owned()));
        }
        for symbol in self.file.symbols().filter(ObjectSymbol::is_global) {
            let text = linked_name(&symbol)?;
            match symbol.section() {
                SymbolSection::Undefined if !symbol.is_weak() => symbols.needed.push(Name::of(text)),
                SymbolSection::Common | SymbolSection::Absolute => {
                    let mark = mark_of_numbers(&[symbol.address(), symbol.size()]);
                    let binding = if symbol.is_common() { Binding::Weak } else { Binding::Strong };
                    let print = Print { mark, assert_lines: None, refers_to: Vec::new() };
                    symbols.defined.push(print.of(Name::of(text), Content::Data, binding));
                    texts.push(text.to_owned());
                }
                _ => {}
            }
        }
        symbols.defined.extend(self.start()?);
        symbols.defined.sort_by_key(|symbol| symbol.name);
        symbols.needed.sort_unstable();
        if let Some(comment) = self.file.section_by_name(".comment") {
            symbols.compiler = mark(comment.data()?);
        }
        Ok((symbols, texts))
    }

    fn symbols_of(&self, index: usize) -> object::Result<Vec<Symbol>> {
        let piece = &self.pieces[index];
        let named = &self.own[index].named;
        let print = self.print(&[index])?;
        let content = self.content(piece)?;
        let mut symbols = Vec::new();
        for (text, found) in named {
            let binding = match found {
                _ if found.is_local() => Binding::Local,
                _ if piece.is_grouped => Binding::Inline,
                _ if found.is_weak() => Binding::Weak,
                _ => Binding::Strong,
            };
            let is_hidden = found.scope() == SymbolScope::Linkage;
            let mut symbol = print.clone().of(Name::of(text), content, binding);
            symbol.mark = mark_of_numbers(&[print.mark, found.address() - piece.start, is_hidden.into()]);
            if content == Content::CountedCode {
                symbol.aliases.extend(named.iter().filter(|other| other.0 != *text).map(|other| Name::of(other.0)));
            }
            symbols.push(symbol);
        }
        Ok(symbols)
    }

    fn content(&self, piece: &Piece) -> object::Result<Content> {
        if !piece.is_code {
            return Ok(Content::Data);
        }
        let mut functions = BTreeSet::new();
        for &index in &piece.symbols {
            let symbol = self.file.symbol_by_index(index)?;
            if symbol.kind() == SymbolKind::Text {
                functions.insert(symbol.address());
            }
        }
        let counts = piece.references.iter().any(|it| self.purpose(it.target) == Some(Purpose::Counters));
        Ok(if counts && functions.len() == 1 { Content::CountedCode } else { Content::Code })
    }

    fn purpose(&self, target: Target) -> Option<Purpose> {
        match target {
            Target::Piece(piece) => Some(self.pieces[piece].purpose),
            Target::Symbol(_) | Target::Nothing => None,
        }
    }

    /// All that takes effect by itself, as one symbol.
    fn start(&self) -> object::Result<Option<Symbol>> {
        let only_starts_tools = |piece: &Piece| {
            let mut purposes = piece.references.iter().map(|reference| self.purpose(reference.target));
            !piece.references.is_empty() && purposes.all(|purpose| purpose == Some(Purpose::Tooling))
        };
        let is_start = |piece: &Piece| piece.purpose == Purpose::Start && !only_starts_tools(piece);
        let starts: Vec<usize> = (0..self.pieces.len()).filter(|&piece| is_start(&self.pieces[piece])).collect();
        if starts.is_empty() {
            return Ok(None);
        }
        Ok(Some(self.print(&starts)?.of(Name::START, Content::Code, Binding::Local)))
    }

    /// Walks from `first` through the pieces without a name. Each is listed once and referred to by its place in the
    /// list, which ends cycles.
    fn print(&self, first: &[usize]) -> object::Result<Print> {
        let mut listed = first.to_vec();
        let mut places: HashMap<usize, usize> = first.iter().copied().zip(0..).collect();
        let mut numbers = Vec::new();
        let mut assert_lines = Vec::new();
        let mut refers_to = BTreeSet::new();
        let mut next = 0;
        while let Some(&piece) = listed.get(next) {
            next += 1;
            numbers.push(self.own[piece].mark);
            assert_lines.extend(&self.own[piece].assert_lines);
            for reference in &self.pieces[piece].references {
                let target = match reference.target {
                    Target::Nothing => 0,
                    Target::Symbol(index) => {
                        let symbol = self.file.symbol_by_index(index)?;
                        let name = Name::of(linked_name(&symbol)?);
                        refers_to.insert(name);
                        name.0 ^ u64::from(symbol.is_undefined() && symbol.is_weak())
                    }
                    Target::Piece(to) if matches!(self.pieces[to].purpose, Purpose::Counters | Purpose::Tooling) => 0,
                    Target::Piece(to) => match self.own[to].named.first().filter(|_| !places.contains_key(&to)) {
                        Some((text, _)) => {
                            refers_to.insert(Name::of(text));
                            // A local name is not the global one that is spelled alike.
                            !Name::of(text).0
                        }
                        None => *places.entry(to).or_insert_with(|| {
                            listed.push(to);
                            listed.len() - 1
                        }) as u64,
                    },
                };
                numbers.extend([reference.offset, reference.kind.into(), reference.addend as u64, target]);
            }
        }
        Ok(Print {
            mark: mark_of_numbers(&numbers),
            assert_lines: (!assert_lines.is_empty()).then(|| mark(&assert_lines)),
            refers_to: Vec::from_iter(refers_to),
        })
    }
}

impl<'a, 'f> Own<'a, 'f> {
    fn of(piece: &Piece<'a>, file: &'f File<'a>, root: &[u8]) -> object::Result<Self> {
        let mut own = Self { mark: 0, assert_lines: Vec::new(), named: Vec::new() };
        if matches!(piece.purpose, Purpose::Counters | Purpose::Tooling) {
            return Ok(own);
        }
        for &index in &piece.symbols {
            let symbol = file.symbol_by_index(index)?;
            let text = linked_name(&symbol)?;
            if symbol.is_global() || (symbol.kind() != SymbolKind::Unknown && is_lasting(text)) {
                own.named.push((text, symbol));
            }
        }
        own.named.sort_by_key(|(text, symbol)| (symbol.is_global(), *text));

        let mut bytes = piece.bytes.to_vec();
        let mut shape = piece.shape;
        if piece.is_code && file.architecture() == object::Architecture::X86_64 {
            own.take_assert_lines(piece, file, &mut bytes)?;
        } else if piece.references.is_empty() && !root.is_empty() && memmem::find(&bytes, root).is_some() {
            bytes = without(&bytes, root);
            shape[0] = 0;
        }
        if piece.purpose == Purpose::Start {
            // The name holds a constructor's priority.
            bytes.extend(piece.section.as_bytes());
        }
        own.mark = mark_of_numbers(&[mark(&bytes), mark_of_numbers(&shape)]);
        Ok(own)
    }

    fn take_assert_lines(&mut self, piece: &Piece, file: &File, code: &mut [u8]) -> object::Result<()> {
        for reference in &piece.references {
            if let Target::Symbol(index) = reference.target
                && file.symbol_by_index(index)?.name()? == asserts::REPORTER
                && let Some(number) = asserts::line_number(piece.bytes, reference.offset as usize)
            {
                self.assert_lines.extend(&code[number.clone()]);
                code[number].fill(0);
            }
        }
        Ok(())
    }
}

/// The name by which others find a symbol, which is without its default version.
fn linked_name<'a>(symbol: &object::Symbol<'a, '_>) -> object::Result<&'a str> {
    let name = symbol.name()?;
    Ok(name.split_once("@@").map_or(name, |(name, _)| name))
}

fn is_lasting(local: &str) -> bool {
    let is_numbered = local.rsplit_once('.').is_some_and(|(_, end)| end.bytes().all(|byte| byte.is_ascii_digit()));
    !is_numbered && !PASSING_NAMES.iter().any(|start| local.starts_with(start))
}
