//! Fingerprints of what GCC and clang really make.

use std::collections::BTreeSet;
use std::process::Command;

use super::members::{self, Input};
use super::options::significant;
use super::prints::{Content, Name, Object, Symbols};
use super::symbols::read as read_symbols;
use crate::model::demangle;
use crate::testing::object_of;

/// A text in the source, what replaces it, and the symbols whose fingerprints must then differ.
type Case<'a> = (&'a str, &'a str, &'a str);

const C: &str = r#"#include <assert.h>
int puts(const char *);
int greet(void) { return puts("hello"); }
int part(void) { return puts("goodbye" + 4); }
int leave(void) { return puts("goodbye"); }
int count(void) { static int calls = 1; return calls++; }
int checked(int n) { assert(n > 0); return n; }
int here(void) { return __LINE__; }
double scale(double x) { return x * 2.5; }
int pick(int n) { switch (n) { case 1: return 5; case 2: return 7; case 3: return 1; case 4: return 9; case 5: n++; } return n; }
const char *const names[] = {"one", "two"};
const char *name(int n) { return names[n]; }
int ring(void) { static void *self[] = {&self, (void *)8}; return self[1] != 0; }
const char *file(void) { return __FILE__; }
"#;

const CPP: &str = r#"int risky();
struct Base { virtual int one() { return 1; } virtual int two() { return 2; } };
struct Leaf : Base { int one() override { return 11; } };
Base *make() { return new Leaf; }
int guarded() { try { return risky(); } catch (int) { return 0; } }
int passing() { return risky(); }
static int seed = risky() + 1;
"#;

fn symbols(compiler: &str, file: &str, text: &str) -> (Symbols, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let object = object_of(compiler, &folder.path().join(file), text);
    read_symbols(&object, folder.path().as_os_str().as_encoded_bytes())
}

/// Each version is compiled in a folder of its own, which must not matter either.
fn check(compiler: &str, file: &str, text: &str, cases: &[Case]) {
    let (old, mut texts) = symbols(compiler, file, text);
    // GCC's pointer to a caught type comes and goes with the handler.
    texts.retain(|text| !text.starts_with("DW.ref."));
    for (from, to, expected) in cases {
        assert!(text.contains(from), "{from}");
        let (new, _) = symbols(compiler, file, &text.replacen(from, to, 1));
        let differs = |name: Name| old.get(name).map(|it| it.mark) != new.get(name).map(|it| it.mark);
        let texts = texts.iter().filter(|text| differs(Name::of(text))).map(|text| demangle(text).into_owned());
        let changed: BTreeSet<String> = texts.chain(differs(Name::START).then(|| "start".into())).collect();
        // GCC keeps the initialisers of a file in a function with a name, and clang does not.
        let changed = changed.iter().map(|it| if it.starts_with("__static_init") { "start" } else { it });
        // clang names a C function's statics after it, and GCC numbers them.
        let changed: BTreeSet<&str> = changed.filter_map(|it| it.split('.').next()).collect();
        assert_eq!(Vec::from_iter(changed).join(" "), *expected, "{compiler}: {from:?} to {to:?}");
    }
}

#[test(needs("gcc"))]
fn a_c_symbol_of_gcc_changes_with_its_own_code_and_literals_alone() {
    check_c("gcc");
}

#[test(needs("clang"))]
fn a_c_symbol_of_clang_changes_with_its_own_code_and_literals_alone() {
    check_c("clang");
}

fn check_c(compiler: &str) {
    check(
        compiler,
        "a.c",
        C,
        &[
            (
                "int greet",
                "int added(int n) { static int s; assert(n); return puts(\"a new one\") + s; } int greet",
                "",
            ),
            ("hello", "a longer hello", "greet"),
            ("puts(\"goodbye\")", "puts(\"goodbyE\")", "leave"),
            ("\"goodbye\" + 4", "\"goodbyE\" + 4", "part"),
            ("calls = 1", "calls = 2", "count"),
            ("int greet", "\n\nint greet", "here"),
            ("n > 0", "n > 1", "checked"),
            ("2.5", "2.75", "scale"),
            ("case 1: return 5; case 2", "case 2: return 5; case 1", "pick"),
            ("\"two\"", "\"deux\"", "names"),
            ("(void *)8", "(void *)0", "ring"),
            ("int greet", "__attribute__((constructor)) static void first(void) {} int greet", "start"),
            ("int greet", "__attribute__((section(\"cases\"))) int entry = 1; int greet", "start"),
        ],
    );
}

#[test(needs("g++"))]
fn a_cpp_symbol_of_gcc_changes_with_its_tables() {
    check_cpp("g++");
}

#[test(needs("clang++"))]
fn a_cpp_symbol_of_clang_changes_with_its_tables() {
    check_cpp("clang++");
}

fn check_cpp(compiler: &str) {
    check(
        compiler,
        "a.cpp",
        CPP,
        &[
            ("return 11;", "return 12;", "Leaf::one()"),
            ("11; }", "11; } int two() override { return 22; }", "vtable for Leaf"),
            ("catch (int)", "catch (long)", "guarded()"),
            ("passing()", "passing() noexcept", "passing()"),
            ("risky() + 1", "risky() + 2", "start"),
        ],
    );
}

#[test]
fn what_is_no_object_counts_as_a_whole() {
    let [one, other] = [b"BC\xc0\xde1", b"BC\xc0\xde2"].map(|bytes| read_symbols(bytes, b"").0);
    assert_ne!(one.get(Name::START).unwrap().mark, other.get(Name::START).unwrap().mark);
    assert_eq!(one.get(Name::START).unwrap().content, Content::Code);
}

#[test]
fn the_members_taken_from_an_archive_are_those_that_the_linker_takes() {
    let sources = [
        "int a(void); int mocked(void) { return 0; } __attribute__((weak)) int idle(void);
         int main(void) { return a() + (idle != 0); }",
        "int b(void) { return 0; }",
        "int b(void), mocked(void); int a(void) { return b() + mocked(); }",
        "int mocked(void) { return 1; }",
        "int idle(void) { return 0; }",
    ];
    let folder = tempfile::tempdir().unwrap();
    let mut objects = Vec::new();
    for (index, text) in sources.iter().enumerate() {
        let text = format!("{text} const char mark{index}[] = \"holds {index}\";");
        let object = object_of("cc", &folder.path().join(format!("{index}.c")), &text);
        objects.push(Object { symbols: read_symbols(&object, b"").0, ..Object::default() });
    }
    let script = "ar rc lib.a 1.o 2.o 3.o 4.o && cc --coverage 0.o lib.a -o app";
    assert!(Command::new("sh").args(["-c", script]).current_dir(&folder).status().unwrap().success());
    let program = std::fs::read(folder.path().join("app")).unwrap();
    let is_held = |index: &usize| memchr::memmem::find(&program, format!("holds {index}").as_bytes()).is_some();

    let (taken, spare) = members::link(&[Input::Object(0), Input::Archive(vec![1, 2, 3, 4])], &objects);
    assert_eq!((&taken[..], &spare[..]), (&[0, 2, 1][..], &[3, 4][..]));
    assert!(taken.iter().all(is_held) && !spare.iter().any(is_held));
}

#[test]
fn options_count_unless_the_object_shows_them() {
    let command =
        "cc -O2 -Wall -DA -D B -D _FORTIFY_SOURCE=2 -I x -Iy -g3 -Wl,-z,now -ffast-math a.o -lm -Xlinker -wrap";
    let command: Vec<String> = command.split(' ').map(str::to_owned).collect();
    assert_eq!(significant(&command).join(" "), "cc -O2 _FORTIFY_SOURCE=2 -Wl,-z,now -ffast-math -lm -Xlinker -wrap");
}
