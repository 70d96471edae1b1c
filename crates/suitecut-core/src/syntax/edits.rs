//! The edits between two outlines of a file, and where its untouched lines went.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::outline::Outline;
use super::unit::{ROOT, Role, Unit, UnitId};
use crate::source::diff::matching;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edit {
    /// The unit's own tokens differ, and so all that is inside it counts as changed.
    Changed {
        old: UnitId,
        new: UnitId,
    },
    Deleted(UnitId),
    /// `new` stands before the child number `index` of the old unit `parent`.
    Inserted {
        parent: UnitId,
        index: usize,
        new: UnitId,
    },
}

impl Edit {
    pub(crate) fn old(self) -> Option<UnitId> {
        match self {
            Self::Changed { old, .. } | Self::Deleted(old) => Some(old),
            Self::Inserted { .. } => None,
        }
    }

    /// The unit of the old outline that the edit lies in.
    pub(crate) fn parent(self, old: &Outline) -> UnitId {
        match self {
            Self::Changed { old: unit, .. } | Self::Deleted(unit) => old[unit].parent,
            Self::Inserted { parent, .. } => parent,
        }
    }

    /// The old function whose body holds the edit.
    pub(crate) fn function(self, old: &Outline) -> Option<UnitId> {
        old.outward(self.parent(old)).find(|&unit| old[unit].role() == Role::Function)
    }

    /// The edit's old and new unit, where it has them, each with its version of the file.
    pub(crate) fn versions<T>(self, old: T, new: T) -> impl Iterator<Item = (T, UnitId)> {
        [(old, self.old()), (new, self.now())].into_iter().filter_map(|(version, unit)| Some((version, unit?)))
    }

    pub(crate) fn now(self) -> Option<UnitId> {
        match self {
            Self::Changed { new, .. } | Self::Inserted { new, .. } => Some(new),
            Self::Deleted(_) => None,
        }
    }
}

pub(crate) struct Comparison<'a> {
    pub(crate) old: &'a Outline,
    pub(crate) new: &'a Outline,
    pub(crate) edits: Vec<Edit>,
    /// The pairs of units whose own tokens are equal.
    pub(crate) kept: Vec<(UnitId, UnitId)>,
}

impl<'a> Comparison<'a> {
    pub(crate) fn new(old: &'a Outline, new: &'a Outline) -> Self {
        let mut comparison = Self { old, new, edits: Vec::new(), kept: Vec::new() };
        comparison.compare(ROOT, ROOT);
        comparison
    }

    /// The edits in the bodies of two functions whose heads differ.
    pub(crate) fn inside(old: &'a Outline, new: &'a Outline, was: UnitId, now: UnitId) -> Self {
        let mut comparison = Self { old, new, edits: Vec::new(), kept: vec![(was, now)] };
        old[was].children.iter().zip(&new[now].children).for_each(|(&old, &new)| comparison.compare(old, new));
        comparison
    }

    fn compare(&mut self, old: UnitId, new: UnitId) {
        let was = &self.old[old];
        let now = &self.new[new];
        if was.whole == now.whole {
            self.kept.extend(self.old.within(old).zip(self.new.within(new)));
        } else if was.own != now.own || was.role() != now.role() {
            self.edits.push(Edit::Changed { old, new });
        } else {
            self.kept.push((old, new));
            if was.is_list() {
                self.compare_lists(old, new);
            } else {
                was.children.iter().zip(&now.children).for_each(|(&old, &new)| self.compare(old, new));
            }
        }
    }

    /// Pairs the children that are equal, then those between them that begin alike or have the same name.
    fn compare_lists(&mut self, parent: UnitId, new_parent: UnitId) {
        let Self { old, new, .. } = *self;
        let before = &old[parent].children;
        let after = &new[new_parent].children;
        let wholes =
            |outline: &Outline, units: &[UnitId]| units.iter().map(|&it| outline[it].whole).collect::<Vec<_>>();
        let mut pairs = Vec::new();
        let mut next = (0, 0);
        let end = (before.len(), after.len());
        for equal in matching(&wholes(old, before), &wholes(new, after)).chain([end]) {
            let alike = matching(&identities(old, &before[next.0..equal.0]), &identities(new, &after[next.1..equal.1]));
            pairs.extend(alike.map(|(from, to)| (next.0 + from, next.1 + to)).chain([equal]));
            next = (equal.0 + 1, equal.1 + 1);
        }
        next = (0, 0);
        for (from, to) in pairs {
            self.edits.extend(before[next.0..from].iter().map(|&unit| Edit::Deleted(unit)));
            self.edits.extend(after[next.1..to].iter().map(|&new| Edit::Inserted { parent, index: next.0, new }));
            if (from, to) != end {
                self.compare(before[from], after[to]);
            }
            next = (from + 1, to + 1);
        }
    }

    /// The new number of each old line that has exactly the tokens that it had, in the same statements.
    pub(crate) fn moved_lines(&self) -> HashMap<u32, u32> {
        if self.old.is_renumbered || self.new.is_renumbered {
            return HashMap::new();
        }
        let old_counts = tokens_by_line(self.old);
        let new_counts = tokens_by_line(self.new);
        let mut together = HashMap::<(u32, u32), usize>::new();
        for &(old, new) in &self.kept {
            for (was, now) in self.old[old].tokens.iter().zip(&self.new[new].tokens) {
                *together.entry((was.line, now.line)).or_default() += 1;
            }
        }
        let gap =
            |counts: &BTreeMap<u32, usize>, line: u32| counts.range(line + 1..).next().map_or(1, |it| it.0 - line);
        let functions = self.old.functions();
        let inside: HashSet<u32> =
            functions.flat_map(|it| *self.old[it].lines.start()..*self.old[it].lines.end()).collect();
        let counts_gaps = self.old.language.counts_blank_lines;
        let mut moved = HashMap::new();
        for ((old, new), count) in together {
            let old_gap = gap(&old_counts, old);
            let new_gap = gap(&new_counts, new);
            let gap_matters = old_gap != new_gap && counts_gaps && inside.contains(&old);
            if count == old_counts[&old] && count == new_counts[&new] && !gap_matters {
                moved.extend((old..).zip(new..).take(if old_gap == new_gap { old_gap as usize } else { 1 }));
            }
        }
        moved
    }
}

/// For each unit, a key that survives edits inside it: its role, and its names or else its own tokens.
fn identities<'a>(outline: &'a Outline, units: &[UnitId]) -> Vec<(Role, &'a [String], u64)> {
    let identity = |unit: &'a Unit| match unit.role() {
        Role::Group | Role::Function | Role::Item | Role::Prototype if !unit.traits.names.is_empty() => {
            (unit.role(), &unit.traits.names[..], 0)
        }
        Role::Docstring => (Role::Docstring, &[][..], 0),
        role => (role, &[][..], unit.own),
    };
    units.iter().map(|&unit| identity(&outline[unit])).collect()
}

fn tokens_by_line(outline: &Outline) -> BTreeMap<u32, usize> {
    let mut counts = BTreeMap::new();
    for token in outline.within(ROOT).flat_map(|unit| &outline[unit].tokens) {
        *counts.entry(token.line).or_default() += 1;
    }
    counts
}
