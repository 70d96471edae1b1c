//! Reads the tokens of one statement: which words it uses, and what it calls.

use crate::syntax::{depths, is_listed};

const KEYWORDS: &str = "and as assert async await case class def del elif else except for from if import in is lambda \
    not or raise return while with yield";

pub(super) fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first == '_' || first.is_alphabetic()) && !is_string(token)
}

pub(super) fn is_string(token: &str) -> bool {
    token.trim_start_matches(char::is_alphabetic).starts_with(['"', '\''])
}

pub(super) fn is_dunder(word: &str) -> bool {
    word.starts_with("__") && word.ends_with("__")
}

/// The index of `def` or `class`. Decorators stand before it.
pub(super) fn keyword(tokens: &[&str]) -> Option<usize> {
    tokens.iter().position(|&token| token == "def" || token == "class")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Code,
    /// The name of a definition, an assigned variable or a keyword argument. It is not read.
    Label,
    Parameter,
    /// With its `:` or `->`.
    Annotation,
}

pub(super) fn parts(tokens: &[&str]) -> Vec<Part> {
    let depths = depths(tokens);
    let mut parts = vec![Part::Code; tokens.len()];
    for (index, pair) in tokens.windows(2).enumerate() {
        if pair[1] == "=" && is_name(pair[0]) && (index == 0 || tokens[index - 1] != ".") {
            parts[index] = Part::Label;
        }
    }
    match keyword(tokens) {
        Some(keyword) if keyword + 1 < tokens.len() => {
            parts[keyword + 1] = Part::Label;
            // A lambda's commas and colon would read as the function's.
            if tokens[keyword] == "def" && !tokens[keyword..].contains(&"lambda") {
                mark_signature(&tokens[keyword..], &depths[keyword..], &mut parts[keyword..]);
            }
        }
        _ if tokens.len() > 2 && tokens[1] == ":" && !["try", "else", "lambda"].contains(&tokens[0]) => {
            let end = (0..tokens.len()).find(|&it| tokens[it] == "=" && depths[it] == 0).unwrap_or(tokens.len());
            parts[0] = Part::Label;
            parts[1..end.max(1)].fill(Part::Annotation);
        }
        _ => {}
    }
    parts
}

fn mark_signature(tokens: &[&str], depths: &[usize], parts: &mut [Part]) {
    let Some(open) = (0..tokens.len()).find(|&it| tokens[it] == "(" && depths[it] == 0) else { return };
    let close = (open + 1..tokens.len()).find(|&it| depths[it] == 0).unwrap_or(tokens.len());
    let mut part = Part::Parameter;
    for index in open + 1..tokens.len() {
        part = match (tokens[index], depths[index]) {
            (",", 1) if index < close => Part::Parameter,
            ("=", 1) if index < close => Part::Code,
            (":", 1) | ("->", 0) => Part::Annotation,
            _ if index == close || index + 1 == tokens.len() => Part::Code,
            _ => part,
        };
        if part != Part::Code {
            parts[index] = part;
        }
    }
}

/// What a statement calls, or applies as a decorator.
pub(super) struct Call<'t> {
    /// Its dotted name, or as much of the end of it as is one.
    pub(super) path: Vec<&'t str>,
    /// The path starts at a variable, and not at the result of an expression.
    pub(super) is_whole: bool,
    pub(super) is_decorator: bool,
}

impl<'t> Call<'t> {
    pub(super) fn root(&self) -> Option<&'t str> {
        self.path.first().copied().filter(|_| self.is_whole)
    }

    pub(super) fn last(&self) -> &'t str {
        self.path.last().copied().unwrap_or_default()
    }
}

pub(super) fn calls<'t>(tokens: &[&'t str]) -> Vec<Call<'t>> {
    let keyword = keyword(tokens);
    let mut calls = Vec::new();
    for (index, &token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1).copied();
        if matches!(token, ")" | "]") && next == Some("(") && keyword.is_none_or(|it| index < it) {
            calls.push(Call { path: Vec::new(), is_whole: false, is_decorator: false });
        }
        if !is_name(token) || next == Some(".") || is_listed(KEYWORDS, token) || keyword.map(|it| it + 1) == Some(index)
        {
            continue;
        }
        let mut start = index;
        while start >= 2 && tokens[start - 1] == "." && is_name(tokens[start - 2]) {
            start -= 2;
        }
        let before = start.checked_sub(1).map(|it| tokens[it]);
        let is_decorator = before == Some("@") && keyword.is_some_and(|it| index < it);
        if is_decorator || next == Some("(") {
            let path = tokens[start..=index].iter().copied().step_by(2).collect();
            calls.push(Call { path, is_whole: before != Some("."), is_decorator });
        }
    }
    calls
}

/// The dotted names of a class's bases. A keyword such as `metaclass` counts as the first part of its value.
pub(super) fn bases<'t>(tokens: &[&'t str]) -> Vec<Vec<&'t str>> {
    let head = &tokens[keyword(tokens).unwrap_or(0)..];
    let depths = depths(head);
    let open = (0..head.len()).find(|&it| head[it] == "(" && depths[it] == 0).unwrap_or(head.len());
    let listed: Vec<&str> = (open..head.len()).filter(|&it| depths[it] == 1).map(|it| head[it]).collect();
    let names = |base: &[&'t str]| base.iter().copied().filter(|token| is_name(token)).collect::<Vec<_>>();
    listed.split(|&token| token == ",").map(names).filter(|names| !names.is_empty()).collect()
}
