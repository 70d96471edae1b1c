//! One version of a JavaScript file, read by the tokens of its statements.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::rc::Rc;

use itertools::Itertools;

use crate::syntax::{Outline, ROOT, Role, UnitId, depths, is_listed};

/// These change their object even where their result is used.
const CHANGERS: &str = "add clear delete fill pop push reverse set shift sort splice unshift";
/// Calling or making these does nothing but give a value.
const PURE: &str = "Array Error Map RegExp Set String Symbol WeakMap WeakSet bind create for freeze keys";
/// The roots of calls that only check or print.
const CHECKS: &str = "assert console expect expectTypeOf";

pub(super) struct Script {
    pub(super) outline: Rc<Outline>,
}

/// An `import` or `export` with a list: the module, and each name with what it is called here or outside.
pub(super) type Link<'t> = (Option<&'t str>, Vec<(&'t str, &'t str)>);

pub(super) fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_' || first == '$')
}

/// How the statements start that may leave no trace as control passes them.
const ONLY_DECLARING: &str = "; abstract async declare function interface type";

fn is_assignment(token: &str) -> bool {
    let compares = ["==", "===", "!=", "!==", "<=", ">="].contains(&token);
    (token.ends_with('=') && !compares && token.len() <= 4 && !is_name(token)) || token == "++" || token == "--"
}

impl Script {
    pub(super) fn tokens(&self, unit: UnitId) -> Vec<&str> {
        self.outline.texts(unit).map(|text| str::from_utf8(text).unwrap_or_default()).collect()
    }

    /// The lines of which a test runs some if it comes to a unit. A block's first line may also run without the block.
    pub(super) fn telling_lines(&self, unit: UnitId) -> RangeInclusive<u32> {
        let outline = &self.outline;
        let is_passed_through =
            |&it: &UnitId| self.tokens(it).first().is_some_and(|first| !is_listed(ONLY_DECLARING, first));
        match &outline[unit].children[..] {
            all @ [first, .., last] | all @ [first @ last]
                if outline[unit].role() == Role::Block && all.iter().any(is_passed_through) =>
            {
                *outline[*first].lines.start()..=*outline[*last].lines.end()
            }
            _ => outline[unit].lines.clone(),
        }
    }

    /// Its tokens after `export`, and whether that was there.
    fn declaration(&self, unit: UnitId) -> (Vec<&str>, bool) {
        let tokens = self.tokens(unit);
        let is_exported = tokens.first() == Some(&"export");
        let rest = tokens.into_iter().skip_while(|token| is_listed("export async abstract", token));
        (rest.collect(), is_exported)
    }

    /// The statement of the top level that a unit is or lies in.
    pub(super) fn top(&self, unit: UnitId) -> UnitId {
        self.outline.outward(unit).find(|&it| self.outline[it].parent == ROOT).unwrap_or(ROOT)
    }

    /// The names that a declaration sets, and whether it exports them.
    pub(super) fn declared(&self, unit: UnitId) -> (Vec<&str>, bool) {
        let (tokens, is_exported) = self.declaration(unit);
        let names = match tokens[..] {
            ["function", "*", name, ..] | ["function" | "class" | "enum", name, ..] => vec![name],
            ["const" | "let" | "var", ..] => {
                let (depths, mut is_value, mut names) = (depths(&tokens), false, Vec::new());
                for (&token, depth) in tokens.iter().zip(depths).skip(1) {
                    is_value = if depth == 0 && (token == "=" || token == ",") { token == "=" } else { is_value };
                    names.extend((!is_value && is_name(token)).then_some(token));
                }
                names
            }
            _ => Vec::new(),
        };
        (names, is_exported)
    }

    /// Whether running a statement does nothing but set the names that it declares.
    pub(super) fn only_declares(&self, unit: UnitId) -> bool {
        let (tokens, _) = self.declaration(unit);
        let depths = depths(&tokens);
        let is_call = |at: usize| {
            let callee = tokens[at - 1];
            let end = (at + 1..tokens.len()).find(|&it| depths[it] <= depths[at]).unwrap_or(tokens.len());
            // The body of a method is no token of this statement.
            let is_head =
                tokens[..at].iter().rev().take(3).any(|&it| it == "function") || tokens.get(end + 1) == Some(&"=>");
            (is_name(callee) || callee == ")" || callee == "]") && !is_head && !is_listed(PURE, callee)
        };
        let acts = |at: usize| match tokens[at] {
            "(" => is_call(at),
            "`" => is_name(tokens[at - 1]) && tokens[..at].iter().filter(|&&it| it == "`").count() % 2 == 0,
            "await" | "delete" | "yield" | "@" | "++" | "--" => true,
            "=" => depths[at] == 0 && !matches!(tokens[at.saturating_sub(2)], "const" | "let" | "var" | ","),
            _ => false,
        };
        match tokens.first().copied() {
            Some("function") => true,
            Some("class") => {
                let body = (0..tokens.len()).find(|&it| tokens[it] == "{" && depths[it] == 0).unwrap_or(0);
                let is_field = |at: usize| tokens[at] == "static" && !matches!(tokens.get(at + 2), Some(&"("));
                !(1..body).any(acts) && !(body..tokens.len()).any(|at| is_field(at) || tokens[at] == "@")
            }
            // All that follows the first arrow of a lone function runs only when it is called.
            Some("const" | "let" | "var") => {
                let arrow = (0..tokens.len()).find(|&it| tokens[it] == "=>" && depths[it] == 0);
                let is_lone = |&arrow: &usize| !(arrow..tokens.len()).any(|it| tokens[it] == "," && depths[it] == 0);
                !(1..arrow.filter(is_lone).unwrap_or(tokens.len())).any(acts)
            }
            _ => false,
        }
    }

    pub(super) fn link(&self, unit: UnitId) -> Option<Link<'_>> {
        let tokens = self.tokens(unit);
        let is_link = matches!(tokens[..], ["import", next, ..] if next != "(" && next != ".")
            || matches!(tokens[..], ["export", "{" | "*", ..]);
        let source = tokens.iter().copied().find(|token| token.starts_with(['"', '\''])).filter(|_| is_link);
        let end = tokens.iter().position(|&token| Some(token) == source).map_or(tokens.len(), |at| at.max(2) - 1);
        let mut names = Vec::new();
        let mut is_in_list = false;
        for entry in tokens.get(1..end).filter(|_| is_link)?.split_inclusive(|&it| is_listed(", { }", it)) {
            match *entry {
                [name, "as", alias, ..] => names.push((name, alias)),
                [name, ..] if is_name(name) => names.push((if is_in_list { name } else { "default" }, name)),
                ["*", ..] => names.push(("*", "*")),
                _ => {}
            }
            is_in_list |= entry.last() == Some(&"{");
        }
        Some((source, names))
    }

    pub(super) fn exports(&self) -> BTreeSet<&str> {
        let exporting = self.outline[ROOT].children.iter().filter(|&&unit| self.declaration(unit).1);
        let names = |&unit: &UnitId| {
            self.link(unit).map_or_else(|| self.declared(unit).0, |link| link.1.iter().map(|it| it.1).collect())
        };
        exporting.flat_map(names).collect()
    }

    /// The variables that hold a whole module, each with the quoted name of that module.
    pub(super) fn namespaces(&self) -> BTreeSet<(&str, &str)> {
        let mut found = BTreeSet::new();
        for unit in self.outline.within(ROOT) {
            let tokens = self.tokens(unit);
            let loads = |rest: &[&str]| {
                matches!(rest, ["require" | "import", "(", _, ")"] | ["require" | "import", "(", _, ")", ";" | ",", ..])
            };
            for at in 0..tokens.len() {
                match tokens[at..] {
                    ["*", "as", name, _, source, ..] => _ = found.insert((name, source)),
                    [name, "=", "await", ref rest @ ..] | [name, "=", ref rest @ ..]
                        if is_name(name) && loads(rest) =>
                    {
                        found.insert((name, rest[2]));
                    }
                    _ => {}
                }
            }
        }
        found
    }

    /// The variables from outside `scope` whose values one statement within it may change, and those that it calls only
    /// for an effect.
    pub(super) fn written(&self, unit: UnitId, scope: UnitId) -> Vec<&str> {
        let tokens = self.tokens(unit);
        let first = tokens.iter().copied().find(|&it| it != "await" && it != "void");
        let is_action = self.outline[unit].role() == Role::Statement && tokens.contains(&"(");
        let called = first.filter(|&it| {
            is_action && is_name(it) && !is_listed("break continue do for if return switch throw try while", it)
        });
        let mut roots = self.assigned(unit, scope);
        roots.extend(called.filter(|name| self.is_from_outside(name, unit, scope)));
        roots
    }

    /// The same without those that it only calls.
    pub(super) fn assigned(&self, unit: UnitId, scope: UnitId) -> Vec<&str> {
        let tokens = self.tokens(unit);
        let depths = depths(&tokens);
        // The variable at which the chain of members that ends before this token begins.
        let root = |end: usize| {
            let is_inner = |it: usize| {
                depths[it] > depths[end]
                    || is_listed(". ?. [ ]", tokens[it])
                    || (it > 0 && is_listed(". ?.", tokens[it - 1]))
            };
            let start = (0..end).rev().find(|&it| !is_inner(it))?;
            Some(tokens[start])
                .filter(|&it| is_name(it) && (start == 0 || !is_listed("const let var", tokens[start - 1])))
        };
        let mut roots = Vec::new();
        for (at, &token) in tokens.iter().enumerate() {
            let next = tokens.get(at + 1).copied().filter(|&it| is_name(it));
            if token == "delete" && next.is_some() || (token == "++" || token == "--") && next.is_some() {
                roots.extend(next);
            } else if is_assignment(token)
                || (token == "(" && at > 1 && tokens[at - 2] == "." && is_listed(CHANGERS, tokens[at - 1]))
            {
                roots.extend(root(at));
            }
        }
        roots.retain(|name| self.is_from_outside(name, unit, scope));
        roots
    }

    fn is_from_outside(&self, name: &str, unit: UnitId, scope: UnitId) -> bool {
        name != "this" && !is_listed(CHECKS, name) && !self.is_local(name, unit, scope)
    }

    /// Whether a variable of the module stands for something of another one.
    pub(super) fn imports(&self, name: &str) -> bool {
        self.outline[ROOT].children.iter().any(|&unit| match self.link(unit) {
            Some((source, names)) => source.is_some() && names.iter().any(|it| it.1 == name),
            None => self.outline.has_token(unit, "require") && self.declared(unit).0.contains(&name),
        })
    }

    /// The part of a top-level statement in which a unit lies, such as a method's body, and the other parts that this one
    /// may lead to as members.
    pub(super) fn members_reached(&self, unit: UnitId) -> Vec<UnitId> {
        let (outline, top) = (&self.outline, self.top(unit));
        let (parts, tokens) = (&outline[top].children, self.tokens(top));
        // What stands before a part, back to the part or the field before it, has its name.
        let names_of = |place: usize| {
            let start = place.checked_sub(1).map_or(0, |before| *outline[parts[before]].lines.end());
            let lines = start..=*outline[parts[place]].lines.start();
            let head = tokens.windows(2).zip(&outline[top].tokens).filter(|(_, token)| lines.contains(&token.line));
            let own = head.rev().take_while(|(pair, token)| pair[0] != ";" || token.line == *lines.end());
            let named = own.filter(|(pair, _)| is_listed("( : =", pair[1]));
            named.map(move |(pair, _)| (pair[0], parts[place])).collect_vec()
        };
        let by_name = (0..parts.len()).flat_map(names_of).into_group_map();
        let mut reached = Vec::from_iter(outline.outward(unit).find(|&it| outline[it].parent == top));
        let mut next = 0;
        while let Some(&part) = reached.get(next) {
            let words = Vec::from_iter(outline.within(part).flat_map(|it| self.tokens(it)));
            // A computed member, or `this` in other hands, may lead to any part.
            if words.windows(2).any(|pair| pair[0] == "this" && !is_listed(". ?. ;", pair[1])) {
                return parts.clone();
            }
            for name in words.windows(2).filter(|pair| is_listed(". ?.", pair[0])).map(|pair| pair[1]) {
                let named = by_name.get(name).into_iter().flatten().copied();
                reached.extend(named.filter(|part| !reached.contains(part)).collect_vec());
            }
            next += 1;
        }
        reached
    }

    /// Whether a name is declared around a unit, within `scope`.
    fn is_local(&self, name: &str, unit: UnitId, scope: UnitId) -> bool {
        let is_parameter = |unit: UnitId| {
            let tokens = self.tokens(unit);
            let depths = depths(&tokens);
            let is_in_head = |at: usize| {
                let open = (0..at).rev().find(|&it| tokens[it] == "(" && depths[it] < depths[at]);
                let close = open.and_then(|open| (at..tokens.len()).find(|&it| depths[it] <= depths[open]));
                let is_function = open.is_some_and(|open| {
                    tokens[..open].iter().rev().take(2).any(|it| is_listed("function catch for", it))
                });
                tokens.get(at + 1) == Some(&"=>")
                    || is_function
                    || close.is_some_and(|it| tokens.get(it + 1) == Some(&"=>"))
            };
            (0..tokens.len()).any(|at| tokens[at] == name && is_in_head(at))
        };
        let mut around = self.outline.outward(unit).take_while(|it| self.outline.within(scope).contains(it));
        around.any(|it| {
            is_parameter(it) || self.outline[it].children.iter().any(|&child| self.declared(child).0.contains(&name))
        })
    }

    /// The names that a statement calls.
    pub(super) fn callees(&self, unit: UnitId) -> Vec<&str> {
        self.tokens(unit).windows(2).filter(|pair| pair[1] == "(" && is_name(pair[0])).map(|pair| pair[0]).collect()
    }
}
