//! `run --changed` runs only those of Rust's doctests that can reach an edit.

use std::collections::BTreeSet;

use crate::select::edit;
use crate::support::Sandbox;
use crate::tools::rust;

const LIBRARY: &str = r#"/// ```
/// assert_eq!(shop::gross(1), 21);
/// ```
pub fn gross(net: u32) -> u32 {
    net + tax()
}

#[inline(always)]
fn tax() -> u32 {
    20
}

/// ```
/// if std::env::args().count() > 9 { shop::size::<[u8; 64]>(); }
/// ```
pub fn size<T>() -> usize {
    size_of::<T>()
}

/// ```should_panic
/// shop::share(0_u32);
/// ```
pub fn share(people: impl Into<u32>) -> u32 {
    let people = people.into();
    6 / people
}

/// ```
/// fn send(_: impl Send) {}
/// fn check<T: Send>(_: fn() -> T) {}
/// check(shop::ticket);
/// ```
pub fn ticket() -> impl Sized {
    1
}

/// ```no_run
/// shop::open();
/// ```
pub fn open() {}

/// ```
/// std::process::Command::new("true").status().unwrap();
/// ```
pub fn start() {}

/// ```
/// assert!(std::fs::read_to_string("hours.txt").unwrap().contains("nine"));
/// ```
pub fn hours() {}

#[test]
fn unit() {
    size::<u8>();
}
"#;

fn measured() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n").write("hours.txt", "nine");
    sandbox.write("src/lib.rs", LIBRARY).ok("init");
    sandbox.ok("collect");
    sandbox
}

/// The items whose doctests ran after these edits to the library.
fn ran(sandbox: &Sandbox, edits: &[(&str, &str)], code: i32) -> String {
    let before = sandbox.read("src/lib.rs");
    edits.iter().for_each(|(from, to)| edit(sandbox, "src/lib.rs", from, to));
    let run = sandbox.run("run --changed").expect_code(code);
    sandbox.write("src/lib.rs", before).shell("rm -f .suitecut/last-failed");
    let printed = format!("{}{}", run.stdout, run.stderr);
    let items = printed.lines().filter_map(|line| line.strip_prefix("test src/")?.split(' ').nth(2));
    Vec::from_iter(items.collect::<BTreeSet<_>>()).join(" ")
}

const ALL: &str = "gross hours open share size start ticket";

#[test(needs(rust()))]
fn an_edit_to_a_body_runs_the_doctests_that_can_reach_it_and_those_of_unknown_reach() {
    let sandbox = measured();
    let new_test = ("#[test]", "#[test]\nfn anew() {}\n\n#[test]");
    assert_eq!(ran(&sandbox, &[("    20", "    // It has risen.\n    21"), new_test], 1), "gross open start");
    assert_eq!(ran(&sandbox, &[("6 / people", "6 + people")], 1), "open share start");
    let only_small = ("    size_of", "    const { assert!(size_of::<T>() < 8) };\n    size_of");
    assert_eq!(ran(&sandbox, &[only_small], 1), "open size start");
    assert_eq!(ran(&sandbox, &[("    20", "    // In per cent.\n    20")], 0), "");
    edit(&sandbox, "Cargo.toml", "edition", "version = '1.2.3'\nedition");
    assert_eq!(ran(&sandbox, &[("6 / people", "6 + people")], 1), "open share start");
}

#[test(needs(rust()))]
fn an_edit_to_a_doc_comment_runs_the_doctests_of_its_file() {
    let sandbox = measured();
    let till = "/// ```\n/// assert_eq!(shop::till::count(), 1);\n/// ```\npub fn count() -> u32 {\n    1\n}\n\npub fn close() {}\n";
    sandbox.write("src/till.rs", till).write("src/lib.rs", format!("{LIBRARY}pub mod till;\n")).ok("collect");
    let with = |from: &str, to: &str, code| {
        sandbox.write("src/till.rs", till.replace(from, to));
        ran(&sandbox, &[], code)
    };
    assert_eq!(with("(), 1", "(), 2", 1), "till::count");
    assert_eq!(with("pub fn close", "/// Closes.\n///\n///     panic!();\npub fn close", 1), "till::close till::count");
    assert_eq!(with("/// ```\n/// assert", "//! Money.\n/// ```\n/// assert", 0), format!("{ALL} till::count"));
}

#[test(needs(rust()))]
fn any_other_change_runs_all_doctests() {
    let sandbox = measured();
    assert_eq!(ran(&sandbox, &[("pub fn open", "fn open")], 1), ALL);
    assert_eq!(ran(&sandbox, &[("    1\n", "    std::rc::Rc::new(1)\n")], 1), ALL);
    edit(&sandbox, "Cargo.toml", "2021", "2018");
    assert_eq!(ran(&sandbox, &[("6 / people", "8 / people")], 0), ALL);
    edit(&sandbox, "Cargo.toml", "2018", "2021");
    sandbox.write("hours.txt", "ten");
    assert_eq!(ran(&sandbox, &[("6 / people", "8 / people")], 1), ALL);
}

#[test(needs(rust()))]
fn a_source_that_a_doctest_reads_counts_whole() {
    for text in [r#"include_str!("lib.rs")"#, r#"std::fs::read_to_string("src/lib.rs").unwrap()"#] {
        let sandbox = measured();
        edit(&sandbox, "src/lib.rs", r#"std::fs::read_to_string("hours.txt").unwrap()"#, text);
        sandbox.ok("collect --changed");
        assert_eq!(ran(&sandbox, &[("6 / people", "8 / people")], 0), ALL);
    }
}

#[test(needs(rust()))]
fn the_reach_follows_the_store() {
    let sandbox = measured();
    edit(&sandbox, "src/lib.rs", "6 / people", "6 / people\n        + tax()");
    sandbox.ok("collect --changed");
    sandbox.write("tests/more.rs", "#[test]\nfn more() {}\n").ok("collect --changed");
    assert_eq!(ran(&sandbox, &[("    20", "    10 + 10")], 0), "gross open share start");
}
