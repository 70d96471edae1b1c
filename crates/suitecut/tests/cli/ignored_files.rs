//! Generated sources and data that git ignores select tests as any other file does, and logs and bundles select none.

use crate::javascript;
use crate::select::edit;
use crate::support::{Sandbox, names};
use crate::tools::{npm_package, pytest, rust};

fn selected(sandbox: &Sandbox) -> Vec<String> {
    names(&sandbox.json("select")["selected"]).into_iter().map(String::from).collect()
}

#[track_caller]
fn assert_selects(sandbox: &Sandbox, test: &str) {
    let selected = selected(sandbox);
    assert!(selected.iter().any(|name| name.ends_with(test)), "{test} is not in {selected:?}");
}

#[track_caller]
fn assert_selects_nothing(sandbox: &Sandbox) {
    assert!(selected(sandbox).is_empty(), "{}", sandbox.ok("select --json"));
}

/// Each of `files` holds a 41 that `test` depends on.
fn check(sandbox: &Sandbox, files: &[&str], test: &str) {
    sandbox.write("old.log", "").ok("collect");
    sandbox.shell("mv old.log new.log");
    for file in files {
        let text = sandbox.read(file);
        edit(sandbox, file, "41", "42");
        assert_selects(sandbox, test);
        sandbox.write(file, text);
    }
    assert_selects_nothing(sandbox);
}

#[test(needs("go"))]
fn go_sees_ignored_sources_change_come_and_go() {
    let sandbox = Sandbox::new();
    sandbox.write("go.mod", "module shop\n\ngo 1.18\n").write(".gitignore", "*.pb.go\ngen/\n*.log\n");
    sandbox.write("gen/gen.go", "package gen\n\nconst Far = 41\n");
    sandbox.write("shop.pb.go", "package shop\n\nconst Field = 41 + base\n");
    sandbox.write("base.go", "package shop\n\nconst base = 1\n");
    sandbox.write("shop.go", "package shop\n\nimport \"shop/gen\"\n\nfunc Code() int {\n\treturn Field + gen.Far\n}\n");
    sandbox
        .write("shop_test.go", "package shop\n\nimport \"testing\"\n\nfunc TestCode(t *testing.T) { t.Log(Code()) }\n");
    sandbox.ok("init");
    check(&sandbox, &["shop.pb.go", "gen/gen.go"], "TestCode");

    // Only the ignored source leads from this name to the test.
    edit(&sandbox, "base.go", "= 1", "= 2");
    assert_selects(&sandbox, "TestCode");
    edit(&sandbox, "base.go", "= 2", "= 1");
    sandbox.write("more.pb.go", "package shop\n\nfunc init() { panic(1) }\n");
    assert_selects(&sandbox, "TestCode");
    sandbox.shell("rm more.pb.go shop.pb.go");
    assert_selects(&sandbox, "TestCode");
}

#[test(needs(rust()))]
fn rust_sees_ignored_modules_and_included_files() {
    let sandbox = Sandbox::new();
    sandbox.write("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n[lib]\ndoctest = false\n[workspace]\n");
    sandbox.write(".gitignore", "target\n.cargo\nCargo.lock\nmade*\n*.log\n");
    sandbox.write("src/made.rs", "pub const FIELD: usize = 41;\n").write("src/made_text", "41");
    sandbox.write(
        "src/lib.rs",
        "mod made;\n\n#[test]\nfn code() {\n    assert_eq!(made::FIELD.to_string(), include_str!(\"made_text\"));\n}\n",
    );
    sandbox.write(".cargo/config.toml", "[env]\nLIMIT = '41'\n").ok("init");
    check(&sandbox, &["src/made.rs", "src/made_text", ".cargo/config.toml"], "code");
    sandbox.shell("rm Cargo.lock");
    assert_selects_nothing(&sandbox);
}

#[test(needs(pytest()))]
fn python_sees_ignored_modules_data_and_new_files() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "made*\nbuild/\n*.log\n").write("suitecut.toml", "[runner]\nkind = 'pytest'");
    sandbox.write("made.py", "FIELD = 41\n").write("data/made.txt", "41").write("build/copy.py", "A = 1\n");
    sandbox.write(
        "test_it.py",
        "import os\nimport made\n\ndef test_other():\n    pass\n\ndef test_code():\n    \
         assert [open('data/' + it).read() for it in os.listdir('data')] == [str(made.FIELD)]\n",
    );
    check(&sandbox, &["made.py", "data/made.txt"], "test_code");
    sandbox.write("build/copy.py", "A = 2\n");
    assert_selects_nothing(&sandbox);
    sandbox.shell("rm -r build");
    assert_selects_nothing(&sandbox);

    sandbox.write("data/made_too.txt", "");
    assert_eq!(selected(&sandbox), ["test_it.py::test_code"]);
    sandbox.write("made_test.py", "def test_new():\n    pass\n");
    assert_selects(&sandbox, "test_new");
}

#[test(needs("node", npm_package("vitest")))]
fn javascript_sees_ignored_modules_and_passes_over_bundles() {
    let sandbox = javascript::project("runners/javascript", "vitest");
    sandbox.write(".gitignore", "made*\ndist/\n*.log\n").write("dist/calc.js", "export const a = 1;\n");
    sandbox.write("src/made.ts", "export const field = 41;\n").write("src/made.json", "41");
    let test = |name| {
        format!(
            "import {{ test }} from 'vitest';\nimport {{ field }} from '../src/made.ts';\n\
             import data from '../src/made.json';\ntest('{name}', () => {{\n  if (field !== data) throw 1;\n}});\n"
        )
    };
    sandbox.write("test/field.test.ts", test("code"));
    check(&sandbox, &["src/made.ts", "src/made.json"], "code");
    sandbox.shell("rm -r dist");
    assert_selects_nothing(&sandbox);
    sandbox.write("test/made.test.ts", test("fresh"));
    assert_selects(&sandbox, "fresh");
}

fn c_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "made*\n*.log\n/code\n").write("tests.tsv", "code\t./code\n");
    sandbox.write("made.h", "#define FIELD 41\n").write("made.inc", "41\n").write("made.c", "int far = 41;\n");
    sandbox.write(
        "main.c",
        "#include \"made.h\"\nextern int far;\nint table[] = {\n#include \"made.inc\"\n};\n\
         int main(void) {\n  return FIELD + table[0] - 2 * far;\n}\n",
    );
    sandbox
}

#[test(needs("make", "cc"))]
fn c_sees_ignored_sources_in_its_own_build() {
    let sandbox = c_project();
    sandbox.write("Makefile", "code: main.c made.c\n\t$(CC) -o $@ $^\n").write("made_unused.h", "").ok("init");
    check(&sandbox, &["made.h", "made.inc", "made.c"], "code");
    sandbox.shell("rm made_unused.h");
    assert_selects_nothing(&sandbox);
}

#[test(needs("cc"))]
fn c_sees_ignored_sources_in_the_build_of_the_user() {
    let sandbox = c_project();
    sandbox.write("suitecut.toml", "[runner]\nkind = 'commands'\ntests = 'tests.tsv'");
    sandbox.shell("cc --coverage -o code main.c made.c");
    check(&sandbox, &["made.h", "made.inc", "made.c"], "code");
}
