//! In each language, every verdict on a small project is that of the slow twin.

use serde_json::json;

use super::twin::{Twin, mutant, mutants};
use crate::javascript::project;
use crate::support::{Sandbox, assert_has};
use crate::tools::{npm_package, pytest, rust};

const C: &str = r#"#include <string.h>
#define LIMIT 10
struct pair { int low, high; };

int price(int count, int member) {
    static const int base[2] = {3, 2};
    int total = count * base[member];
    if (count >= LIMIT && member) /* a discount */
        total -= 5;
    return total;
}

long letters(const char *text) {
    const char *end = text;
    while (*end != ' ')
        end++;
    return end - text;
}

struct pair kind(struct pair range) {
    switch (range.low) {
    case 1 + 1: range.high = 7; break;
    default: range.high = range.low;
    }
    return range;
}

int unused(int a) { return -a; }
"#;

const C_DRIVER: &str = r#"#include "shop.c"
int main(int count, char **words) {
    struct pair two = {2, 0};
    switch (words[count - 1][0]) {
    case 'a': return price(2, 0) != 6;
    case 'b': return price(12, 1) != 19;
    case 'c': return price(10, 1) != 15;
    case 'd': return letters("abc d") != 3;
    default: return kind(two).high != 7;
    }
}
"#;

#[test]
fn c_with_strict_warnings() {
    let sandbox = Sandbox::new();
    let build = "cc -std=c89 -pedantic -Wall -Wextra -Werror --coverage shop_test.c -o shop";
    sandbox
        .write("shop.c", C)
        .write("shop_test.c", C_DRIVER)
        .write("tests.tsv", ["a", "b", "c", "d", "e"].map(|name| format!("{name}\t./shop {name}\n")).concat())
        .write("suitecut.toml", format!("[runner]\ntests = 'tests.tsv'\nbuild = '{build}'\n"))
        .ok("collect");
    let result = sandbox.json("mutate");
    assert_eq!(mutant(&result, "count >= LIMIT", "count > LIMIT")["killed_by"], json!(["c"]));
    assert_eq!(mutant(&result, "end - text", "end + text")["status"], "invalid");
    assert_eq!(mutant(&result, "end++;", ";")["status"], "killed");
    assert_eq!(mutant(&result, "-a", "0")["status"], "not_covered");
    assert!(mutants(&result).iter().all(|mutant| mutant["file"] == "shop.c"));
    let test = "for name in ${TEST:-a b c d e}; do ./shop $name; done";
    Twin { build: "cc -w shop_test.c -o shop", test }.check(&sandbox, &result);
}

/// The grammar takes none of these heads for that of a function.
const ODD_HEADS: &str = r#"#define API
#define UNUSED(name) name
int *larger(a, b)
int *a, *b;
{
    return *a < *b ? b : a;
}

next(n)
int n;
{
    return n + 2;
}

static API int API small(double UNUSED(x)) { return x < 1.0e-3; }

main()
{
    int one = 1, two = 2;
    return *larger(&one, &two) != two || next(one) != 3 || !small(0.0005);
}
"#;

#[test]
fn c_with_heads_in_the_old_style_or_with_macros() {
    let sandbox = Sandbox::new();
    sandbox
        .write("odd.c", ODD_HEADS)
        .write("tests.tsv", "all\t./odd\n")
        .write("suitecut.toml", "[runner]\ntests = 'tests.tsv'\nbuild = 'cc -w -std=gnu89 --coverage odd.c -o odd'\n")
        .ok("collect");
    let result = sandbox.json("mutate");
    assert_eq!(mutant(&result, "*a < *b", "*a <= *b")["status"], "survived");
    assert_eq!(mutant(&result, "*b", "((*b) - 1)")["status"], "killed");
    assert_eq!(mutant(&result, "n + 2", "n - 2")["status"], "killed");
    assert_eq!(mutant(&result, "1.0e-3", "1.0e-4")["status"], "killed");
    assert_eq!(mutant(&result, "3", "4")["status"], "killed");
    Twin { build: "cc -w -std=gnu89 odd.c -o odd", test: "./odd" }.check(&sandbox, &result);
}

#[test]
fn code_that_cannot_be_parsed_is_named() {
    let sandbox = Sandbox::new();
    let program = "#define BEGIN {\n#define LOOP while (\nint half(int n) { return n / 2; }\n\
                   int main(int n, char **words) BEGIN\n  LOOP n < 5)\n    n += 2;\n  return half(n) - 2;\n";
    sandbox
        .write("odd.c", format!("{program}}}\n"))
        .write("tests.tsv", "all\t./odd\n")
        .write("suitecut.toml", "[runner]\ntests = 'tests.tsv'\nbuild = 'cc --coverage odd.c -o odd'\n")
        .ok("collect");
    let run = sandbox.run("mutate").expect_code(0);
    assert_has(&run.stderr, &["odd.c:", "get no mutants"]);
    assert_has(&run.stdout, &["Not mutated", "odd.c:"]);
    assert!(sandbox.json("mutate")["not_mutated"]["odd.c"].as_array().unwrap().contains(&json!(6)));
    sandbox.ok("report -o page.html");
    assert_has(&sandbox.read("page.html"), &["Not mutated"]);
}

const CPP: &str = r#"struct Text { int size; };
Text operator+(Text a, Text b) { return {a.size + b.size}; }
constexpr int twice(int n) { return n * 2; }
template <int N> int scaled(int n) { return n * N; }

int joined(int n) {
    const int width = twice(2);
    Text text = Text{n} + Text{n};
    if constexpr (sizeof(int) > 1) n = scaled<width>(text.size);
    return [&] { return n < 9; }();
}
"#;

#[test(needs("c++"))]
fn cpp_with_constant_expressions_and_overloads() {
    let sandbox = Sandbox::new();
    let build = "c++ -std=c++17 --coverage test.cpp -o text";
    sandbox
        .write("text.hpp", CPP)
        .write("test.cpp", "#include \"text.hpp\"\nint main() { return !joined(1) || joined(2); }\n")
        .write("tests.tsv", "both\t./text\n")
        .shell(build);
    sandbox.ok("collect --tests tests.tsv");
    sandbox.refuses("mutate", &["--build"]);
    let result = sandbox.json(&format!("mutate --build '{build}'"));
    assert_eq!(mutant(&result, "Text{n} + Text{n}", "Text{n} - Text{n}")["status"], "invalid");
    assert_eq!(mutant(&result, "n * N", "n / N")["status"], "killed");
    Twin { build: "c++ -std=c++17 -w test.cpp -o text", test: "./text" }.check(&sandbox, &result);
}

const PYTHON: &str = r#""""A shop."""
from __future__ import annotations


def limit(scale):
    return scale * 5


LIMIT = limit(2)


def price(count, name=None):
    name = name or ""
    if 0 < count < LIMIT and not name:
        return count
    while count > 20:
        count -= 20
    return f"{name}{count}"
"#;

const PYTHON_TESTS: &str = r#"from shop import price
def test_few(): assert price(9) == 9
def test_limit(): assert price(10) == "10"
def test_many(): assert price(45, "x") == "x5"
"#;

#[test(needs(pytest()))]
fn python_with_code_that_runs_at_import() {
    let sandbox = Sandbox::new();
    sandbox
        .write("shop.py", PYTHON)
        .write("test_shop.py", PYTHON_TESTS)
        .write("suitecut.toml", "[runner]\nkind = 'pytest'\n")
        .ok("collect");
    let result = sandbox.json("mutate -j 1");
    assert_eq!(mutant(&result, "5", "6")["killed_by"], json!(["test_shop.py::test_limit"]));
    assert_eq!(mutant(&result, "count > 20", "count >= 20")["status"], "survived");
    let test = r#"python3 -SB -c 'import sys, test_shop as t
[getattr(t, name)() for name in dir(t) if name.startswith(sys.argv[1] or "test_")]' "${TEST#*::}""#;
    Twin { build: "rm -rf __pycache__", test }.check(&sandbox, &result);
}

const RUST: &str = r#"#![forbid(unsafe_code)]
#![cfg_attr(not(test), no_std)]
pub mod shop {
    pub fn price(count: u32, member: bool) -> u32 {
        let mut total = count + count;
        if count >= 10 && member {
            total -= count;
        }
        total
    }
}
#[test]
fn few() { assert_eq!(shop::price(2, true), 4); }
#[test]
fn ten() { assert_eq!(shop::price(10, true), 10); }
"#;

#[test(needs(rust()))]
fn rust_that_forbids_unsafe_code() {
    let sandbox = Sandbox::new();
    sandbox
        .write("Cargo.toml", "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n[lib]\ndoctest = false\n")
        .write("src/lib.rs", RUST)
        .write("suitecut.toml", "[runner]\nkind = 'cargo'\n")
        .ok("collect");
    let result = sandbox.json("mutate");
    assert_eq!(mutant(&result, "count >= 10", "count > 10")["killed_by"], json!(["shop ten"]));
    assert_eq!(mutant(&result, "member", "true")["status"], "survived");
    let build = "rustc --edition 2021 --test --cap-lints allow -C prefer-dynamic -C rpath src/lib.rs -o twin";
    Twin { build, test: "./twin ${TEST#shop }" }.check(&sandbox, &result);
}

#[test(needs(rust()))]
fn survivors_come_with_a_word_on_the_doctests_that_were_not_tried() {
    let library = "/// ```\n/// assert_eq!(shop::twice(2), 4);\n/// ```\npub fn twice(n: u32) -> u32 {\n    n + n\n}\n\
                   #[test]\nfn runs() {\n    twice(1);\n}\n";
    let sandbox = Sandbox::new();
    sandbox
        .write("Cargo.toml", "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n")
        .write("src/lib.rs", library)
        .write("suitecut.toml", "[runner]\nkind = 'cargo'\n")
        .ok("collect");
    assert_has(&sandbox.ok("mutate"), &["n + n -> n - n", "1 test without measured lines could not be tried"]);
}

const GO: &str = "package shop

func Price(count int, member bool) int {
\tif count >= 10 && member {
\t\tcount--
\t}
\treturn count + count
}
";

const GO_TESTS: &str = r#"package shop
import "testing"
func TestFew(t *testing.T) { if Price(2, true) != 4 { t.Fail() } }
func TestTen(t *testing.T) { if Price(10, true) != 18 { t.Fail() } }
"#;

#[test(needs("go"))]
fn go() {
    let sandbox = Sandbox::new();
    sandbox
        .write("go.mod", "module shop\n\ngo 1.16\n")
        .write("shop.go", GO)
        .write("shop_test.go", GO_TESTS)
        .write("suitecut.toml", "[runner]\nkind = 'go'\n")
        .ok("collect");
    let result = sandbox.json("mutate");
    assert_eq!(mutant(&result, "count >= 10", "count > 10")["killed_by"], json!(["shop.TestTen"]));
    assert_eq!(mutant(&result, "member", "true")["status"], "survived");
    Twin { build: "go test -vet=off -c -o twin", test: r#"./twin -test.run "${TEST#shop.}""# }.check(&sandbox, &result);
}

/// Without semicolons, where a switch could join two lines.
const TYPESCRIPT: &str = r#"const limit = (scale: number) => scale * 5
const LIMIT = limit(2)

export function price(count: number, name?: string) {
  const notes: string[] = []
  name && notes.push(name)
  if (count === LIMIT) notes.push("ten")
  else while (count > 20) count -= 20
  return `${notes}${count}`
}
"#;

const TYPESCRIPT_TESTS: &str = r#"import { price } from "../src/calc"
test("ten", () => expect(price(10)).toBe("ten10"))
test("many", () => expect(price(45, "x")).toBe("x5"))
"#;

const TYPESCRIPT_TWIN: &str = r#"const { equal } = require("assert");
globalThis.expect = (value) => ({ toBe: (other) => equal(value, other) });
globalThis.test = (name, body) => [name, ""].includes(process.argv[2]) && body();
"#;

fn typescript(tool: &str, flags: &str) -> serde_json::Value {
    let sandbox = project("runners/javascript", tool);
    sandbox.write("src/calc.ts", TYPESCRIPT).write("test/calc.test.ts", TYPESCRIPT_TESTS).ok("collect");
    let result = sandbox.json(&format!("mutate -j 1 {flags}"));
    assert!(!sandbox.path(".suitecut/mutants/source").exists(), "the tool would find the tests of that copy");
    sandbox.write("twin.cjs", TYPESCRIPT_TWIN);
    let build = "node_modules/.bin/esbuild --bundle test/calc.test.ts --outfile=bundle.cjs";
    Twin { build, test: r#"node -r ./twin.cjs bundle.cjs "${TEST#*::}""# }.check(&sandbox, &result);
    result
}

#[test(needs("node", npm_package("jest"), npm_package("esbuild")))]
fn typescript_under_jest() {
    let result = typescript("jest", "");
    assert_eq!(mutant(&result, "5", "6")["killed_by"], json!(["test/calc.test.ts::ten"]));
    assert_eq!(mutant(&result, "count -= 20", ";")["status"], "killed");
    assert_eq!(mutant(&result, "count > 20", "count >= 20")["status"], "survived");
}

/// Vitest starts a process for each run, so a sample has to do.
#[test(needs("node", npm_package("vitest"), npm_package("esbuild")))]
fn typescript_under_vitest() {
    let result = typescript("vitest", "--sample 6");
    assert!(mutants(&result).iter().any(|mutant| mutant["status"] == "killed"));
}
