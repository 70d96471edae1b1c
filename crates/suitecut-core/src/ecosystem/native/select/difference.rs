//! From the fingerprints of two builds to the measured functions, and the whole programs, that may behave otherwise.
//!
//! Coverage shows who ran a measured function, so a change stops there. Data and unmeasured code leave no trace, but
//! a process gets at them only through something that refers to them, so their change passes on to that. Each symbol
//! is visited once, which ends cycles, and the cost is linear in the references.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use itertools::Itertools;

use super::cause::{Cause, Place};
use super::linking;
use super::pairs::Pairs;
use crate::ecosystem::native::fingerprint::{Binding, Content, Fingerprints, Name, Symbol};

/// Functions that look a symbol up at run time, so that their callers can use any global name.
const LOOK_UPS: [&str; 2] = ["dlsym", "dlvsym"];

/// What may behave differently in the new build. Objects and programs are numbered as in the old one.
#[derive(Debug, Default)]
pub(super) struct Difference {
    /// The cause is the function's own change only if there is no other.
    pub(super) functions: BTreeMap<Place, Cause>,
    pub(super) programs: BTreeMap<usize, Cause>,
    /// Shared libraries with changed data, which a program that was not built here can read by name.
    pub(super) exporters: BTreeMap<usize, Cause>,
}

/// The programs that each object is part of.
pub(super) struct Holders {
    /// By object, ascending. This includes the programs whose link left it unused in an archive.
    programs: Vec<Vec<usize>>,
    is_in_library: Vec<bool>,
}

impl Holders {
    pub(super) fn of(build: &Fingerprints) -> Self {
        let count = build.objects.len();
        let mut holders = Self { programs: vec![Vec::new(); count], is_in_library: vec![false; count] };
        for (index, program) in build.programs.iter().enumerate() {
            for object in program.all_objects() {
                holders.programs[object].push(index);
                holders.is_in_library[object] |= program.is_library;
            }
        }
        holders
    }

    pub(super) fn holds(&self, program: usize, object: usize) -> bool {
        self.programs[object].binary_search(&program).is_ok()
    }

    /// Whether one process can have both objects. Any program may load any shared library.
    fn can_meet(&self, one: usize, other: usize) -> bool {
        self.is_in_library[one]
            || self.is_in_library[other]
            || self.programs[other].iter().any(|&program| self.holds(program, one))
    }
}

struct Walk<'a> {
    build: &'a Fingerprints,
    holders: &'a Holders,
    /// The symbols that refer to each name.
    users: HashMap<Name, Vec<Place>>,
    pending: VecDeque<(Place, Cause)>,
    seen: HashSet<Place>,
    difference: Difference,
}

/// `is_measured` says whether the store shows who ran a symbol of an old object.
pub(super) fn difference(pairs: &Pairs, holders: &Holders, is_measured: impl Fn(usize, &Symbol) -> bool) -> Difference {
    let seeds = linking::seeds(pairs);
    let has_work = !seeds.symbols.is_empty() || !seeds.new_names.is_empty();
    let mut walk = Walk {
        build: pairs.old,
        holders,
        users: if has_work { users(pairs.old) } else { HashMap::new() },
        pending: seeds.symbols.into_iter().collect(),
        seen: HashSet::new(),
        difference: Difference { programs: seeds.programs.into_iter().collect(), ..Difference::default() },
    };
    for (program, place) in seeds.new_names {
        let is_system_name = pairs.new.objects[place.object].system_names.binary_search(&place.name).is_ok();
        walk.name_defined(program, place, is_system_name);
    }
    while let Some((place, cause)) = walk.pending.pop_front() {
        let Some(symbol) = pairs.old.objects[place.object].symbols.get(place.name) else { continue };
        if symbol.content == Content::CountedCode && is_measured(place.object, symbol) {
            let known = walk.difference.functions.entry(place).or_insert(cause);
            if *known == Cause::Changed(place) {
                *known = cause;
            }
        } else if walk.seen.insert(place) {
            walk.pass_on(place, symbol, cause);
        }
    }
    walk.difference
}

fn users(build: &Fingerprints) -> HashMap<Name, Vec<Place>> {
    let places = build.symbols().map(|(object, symbol)| (Place { object, name: symbol.name }, symbol));
    places.flat_map(|(place, symbol)| symbol.refers_to.iter().map(move |&name| (name, place))).into_group_map()
}

impl Walk<'_> {
    fn pass_on(&mut self, place: Place, symbol: &Symbol, cause: Cause) {
        let holders = self.holders;
        let object = &self.build.objects[place.object];
        if symbol.binding == Binding::Local && place.name != Name::START {
            let users = self.users.get(&place.name).into_iter().flatten().filter(|user| user.object == place.object);
            self.pending.extend(users.map(|&user| (user, cause)));
            return;
        }
        self.reach_users(place.name, cause, |user| holders.can_meet(place.object, user));
        if symbol.binding == Binding::Inline {
            return;
        }
        if symbol.content == Content::Data {
            self.reach_look_ups(cause, |user| holders.can_meet(place.object, user));
        }
        // Code that is not the project's may call it or read it too.
        let is_open = symbol.content != Content::Data || object.system_names.binary_search(&place.name).is_ok();
        for &index in &holders.programs[place.object] {
            let program = &self.build.programs[index];
            if is_open && program.objects.contains(&place.object) {
                self.difference.programs.entry(index).or_insert(cause);
            } else if program.is_library {
                self.difference.exporters.entry(index).or_insert(cause);
            }
        }
    }

    /// A new definition takes the place of one in a library, or fills a weak reference.
    fn name_defined(&mut self, index: usize, place: Place, is_system_name: bool) {
        let Self { build, holders, .. } = *self;
        let program = &build.programs[index];
        let cause = Cause::Defined(place);
        let can_meet =
            |user: usize| program.is_library || holders.is_in_library[user] || program.objects.contains(&user);
        self.reach_users(place.name, cause, can_meet);
        self.reach_look_ups(cause, can_meet);
        if is_system_name {
            self.difference.programs.entry(index).or_insert(cause);
        }
    }

    fn reach_look_ups(&mut self, cause: Cause, can_meet: impl Fn(usize) -> bool) {
        for look_up in LOOK_UPS {
            self.reach_users(Name::of(look_up), cause, &can_meet);
        }
    }

    /// Passes a change on to the users of a global name.
    fn reach_users(&mut self, name: Name, cause: Cause, can_meet: impl Fn(usize) -> bool) {
        for &user in self.users.get(&name).into_iter().flatten() {
            if !self.build.objects[user.object].symbols.is_local(name) && can_meet(user.object) {
                self.pending.push_back((user, cause));
            }
        }
    }
}
