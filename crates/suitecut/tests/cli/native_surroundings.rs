//! What a build of C takes from beyond the project: sibling folders, variables, tools and libraries.

use serde_json::Value;

use crate::select::edit;
use crate::support::{BINARY, Sandbox, assert_has, names};

const CMAKE: &str = "cmake_minimum_required(VERSION 3.14)\nproject(app C)\nenable_testing()\n";
const COMMIT: &str = "git init -q; git add -A; git -c user.name=A -c user.email=a@example.com commit -qm first";
const SIBLINGS_FILES: &str =
    "find repo -path repo/app -prune -o -path repo/.git -prune -o -type f -exec cksum {} + | sort";
const NONE: [&str; 0] = [];

/// Runs a script in the project, with `$S` for the sandbox and with its `bin` on the PATH.
fn in_app(sandbox: &Sandbox, script: &str) -> String {
    sandbox.shell(&format!(
        "S=$(pwd -P); PATH=$S/first:$S/bin:$PATH; suitecut() {{ '{BINARY}' \"$@\"; }}; cd repo/app; {script}"
    ))
}

/// The selected tests, after these commands of the shell.
fn selected(sandbox: &Sandbox, before: &str) -> Vec<String> {
    let selection: Value =
        serde_json::from_str(&in_app(sandbox, &format!("{before}\nsuitecut select --json"))).unwrap();
    let mut tests = Vec::from_iter(names(&selection["selected"]).into_iter().map(String::from));
    tests.sort();
    tests
}

/// A program with a case for each name, which passes if its condition holds.
fn program(head: &str, cases: &[(&str, &str)]) -> String {
    let function =
        |(name, condition): &(&str, &str)| format!("static int {name}_holds(void) {{\n  return {condition};\n}}\n");
    let call = |(name, _): &(&str, &str)| format!("  if (!strcmp(argv[1], \"{name}\"))\n    return !{name}_holds();\n");
    let (functions, calls): (String, String) = cases.iter().map(|case| (function(case), call(case))).unzip();
    format!(
        "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n{head}\n{functions}\
         int main(int argc, char **argv) {{\n{calls}  return 2;\n}}\n"
    )
}

/// The tests `rate`, `limit` and `schema` each use another sibling. No file names `schemas` by its path.
fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    let head = "#include \"limit.h\"\nint rate(void);";
    let cases = [
        ("rate", "rate() == 20"),
        ("limit", "LIMIT == 5"),
        ("schema", "getc(fopen(\"..\" \"/schemas/a\", \"r\")) == 'a'"),
    ];
    sandbox.write("repo/app/main.c", program(head, &cases));
    sandbox.write("repo/common/rate.c", "int rate(void) {\n  return 20;\n}\n");
    sandbox.write("repo/include/limit.h", "#define LIMIT 5\n");
    sandbox.write("repo/schemas/a", "a").write("repo/unrelated/deep/large.c", "int unused;\n");
    sandbox
}

fn with_cmake() -> Sandbox {
    let sandbox = repository();
    // Only the build shows where this leads.
    let lists = "get_filename_component(TOP ${CMAKE_SOURCE_DIR} DIRECTORY)\nset(NAME common)\n\
        add_subdirectory(${TOP}/${NAME} common)\nadd_executable(app main.c)\ntarget_link_libraries(app rate)\n\
        set(NAME include)\ntarget_include_directories(app PRIVATE ${TOP}/${NAME})\nforeach(name rate limit schema)\n\
        add_test(NAME ${name} COMMAND app ${name} ${TOP} WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})\nendforeach()\n";
    sandbox.write("repo/app/CMakeLists.txt", format!("{CMAKE}{lists}"));
    sandbox.write("repo/common/CMakeLists.txt", "add_library(rate rate.c)\n");
    sandbox
}

fn with_make() -> Sandbox {
    let sandbox = repository();
    let rules = "app: main.c ../common/rate.o\n\t$(CC) $(CFLAGS) -I../include -o $@ $^\n";
    sandbox.write("repo/app/Makefile", rules);
    sandbox.write("repo/app/tests.tsv", "rate\t./app rate\nlimit\t./app limit\nschema\t./app schema\n");
    sandbox
}

fn collect(sandbox: &Sandbox) {
    in_app(sandbox, &format!("suitecut init; (cd ..; {COMMIT}); suitecut collect; suitecut run"));
}

fn check_siblings(sandbox: &Sandbox) {
    let before = sandbox.shell(SIBLINGS_FILES);
    collect(sandbox);
    assert_eq!(sandbox.shell(SIBLINGS_FILES), before);
    assert_eq!(in_app(sandbox, "find .suitecut -name large.c"), "");
    assert_has(&in_app(sandbox, "suitecut show --json"), &["\"../common/rate.c\""]);
    assert_eq!(selected(sandbox, "echo >> ../unrelated/deep/large.c"), NONE);

    let edits = [
        ("common/rate.c", "20", "19", "rate"),
        ("include/limit.h", "5", "6", "limit"),
        ("schemas/a", "a", "b", "schema"),
    ];
    for (file, old, new, test) in edits {
        edit(sandbox, &format!("repo/{file}"), old, new);
        assert_eq!(selected(sandbox, ""), [test]);
        assert_has(&in_app(sandbox, "suitecut select --since HEAD --json"), &[&format!("../{file}")]);
        edit(sandbox, &format!("repo/{file}"), new, old);
    }

    let other_job = "git clone -q .. $S/other/place; cd $S/other/place/app; mkdir .suitecut $S/home $S/tmp; \
        cp $S/repo/app/.suitecut/suite.db .suitecut; rm -rf $S/repo; export HOME=$S/home TMPDIR=$S/tmp GITHUB_RUN_ID=77";
    assert_eq!(selected(sandbox, other_job), NONE);
}

#[test(needs("cmake", "make", "git"))]
fn cmake_builds_with_siblings_and_its_store_holds_in_another_job() {
    check_siblings(&with_cmake());
}

#[test(needs("make", "git"))]
fn make_builds_with_siblings_and_its_store_holds_in_another_job() {
    check_siblings(&with_make());
}

#[test(needs("meson", "ninja", "git"))]
fn meson_builds_with_siblings_and_its_store_holds_in_another_job() {
    let sandbox = repository();
    let build = "project('app', 'c')\n\
        app = executable('app', 'main.c', '../common/rate.c', include_directories: '../include')\n\
        foreach name : ['rate', 'limit', 'schema']\n\
        test(name, app, args: name, workdir: meson.current_source_dir())\nendforeach\n";
    sandbox.write("repo/app/meson.build", build);
    check_siblings(&sandbox);
}

#[test(needs("make", "git"))]
fn a_header_that_only_the_compiler_finds_and_a_new_file_in_a_listed_sibling_count() {
    let sandbox = with_make();
    edit(&sandbox, "repo/app/Makefile", "-I../include", "-I.. '-DHEADER=<$(subst :,/,include:limit.h)>'");
    edit(&sandbox, "repo/app/main.c", "\"limit.h\"", "HEADER");
    edit(&sandbox, "repo/app/tests.tsv", "./app schema", "./app rate && test $(ls ../schemas | wc -l) = 1");
    collect(&sandbox);
    assert_eq!(selected(&sandbox, "touch ../schemas/b"), ["schema"]);
    assert_eq!(selected(&sandbox, "rm ../schemas/b; echo '#define LIMIT 6' > ../include/limit.h"), ["limit"]);
}

#[test(needs("make", "git"))]
fn a_siblings_macros_count_in_a_build_by_hand() {
    let sandbox = with_make();
    sandbox.write("repo/app/suitecut.toml", "[runner]\nkind = \"commands\"\ntests = \"tests.tsv\"\n");
    in_app(&sandbox, &format!("(cd ..; {COMMIT}); make CFLAGS=--coverage; suitecut collect"));
    assert_eq!(selected(&sandbox, "echo >> ../unrelated/deep/large.c"), NONE);
    assert!(selected(&sandbox, "echo '#define LIMIT 6' > ../include/limit.h").contains(&"limit".into()));
}

#[test(needs("make", "git"))]
fn a_variable_that_the_build_reads_brings_it_up_to_date_and_is_named() {
    let sandbox = Sandbox::new();
    let head = "#ifndef RATE\n#define RATE 20\n#endif";
    sandbox.write("repo/app/main.c", program(head, &[("rate", "RATE == 20"), ("other", "1")]));
    sandbox
        .write("repo/app/Makefile", "ifdef reduced\nmore = -DRATE=7\nendif\nmain: CPPFLAGS += $(more)\nmain: main.o\n");
    sandbox.write("repo/app/tests.tsv", "rate\t./main rate\nother\t./main other\n");
    collect(&sandbox);
    assert_eq!(selected(&sandbox, "export UNRELATED=1"), NONE);
    assert_eq!(selected(&sandbox, "export reduced=1"), ["rate"]);
    assert_eq!(selected(&sandbox, ""), NONE);
    for (name, value) in [("reduced", "1"), ("CFLAGS", "-DRATE=7")] {
        let script = format!("export {name}={value}; suitecut select --json; ! suitecut run --changed");
        assert_has(&in_app(&sandbox, &script), &[name]);
    }
}

#[test(needs("make", "git"))]
fn a_variable_that_one_test_reads_selects_that_test() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/app/main.c", program("", &[("mode", "!getenv(\"SHOP_MODE\")"), ("other", "1")]));
    sandbox
        .write("repo/app/Makefile", "main: main.o\n")
        .write("repo/app/level.sh", "#!/bin/sh\ntest -z \"$SHOP_LEVEL\"\n");
    sandbox.write("repo/app/tests.tsv", "mode\t./main mode\nother\t./main other\nlevel\t./main other && sh level.sh\n");
    collect(&sandbox);
    assert_eq!(selected(&sandbox, "export SHOP_MODE=1"), ["mode"]);
    assert_eq!(selected(&sandbox, "export SHOP_LEVEL=1"), ["level"]);
}

#[test(needs("make", "git", "ar"))]
fn what_the_build_takes_from_outside_selects_by_its_effect() {
    let sandbox = Sandbox::new();
    let head = "#include <limit.h>\n#include \"made.h\"";
    sandbox.write("repo/app/main.c", program(head, &[("limit", "LIMIT == 5"), ("made", "MADE == 1")]));
    sandbox.write("repo/app/vat.c", "int vat(void);\nint main(void) {\n  return vat() != 20;\n}\n");
    let rules = "all: main vat\nmain: made.h main.c\n\tcc -o $@ main.c\nmade.h:\n\tgenerate > $@\nvat: vat.c\n\tcc -o $@ vat.c -lvat\n";
    sandbox.write("repo/app/Makefile", rules);
    sandbox.write("repo/app/tests.tsv", "limit\t./main limit\nmade\t./main made\nvat\t./vat\n");
    let tools = "export CPATH=$S/include LIBRARY_PATH=$S/lib; mkdir -p $S/first $S/bin $S/include $S/lib
        tool() { printf '#!/bin/sh\\n%s\\n' \"$2\" > $S/$1; chmod +x $S/$1; }
        generator() { tool $1/generate \"echo '#define MADE $2'\"; }
        header() { echo \"#define LIMIT $1\" > $S/include/limit.h; }
        library() { echo \"int vat(void) { return $1; }\" | cc -xc -c -o $S/vat.o -; ar rcsD $S/lib/libvat.a $S/vat.o; }";
    in_app(
        &sandbox,
        &format!("{tools}; generator bin 1; header 5; library 20; tool bin/lint true; suitecut init; suitecut collect"),
    );

    let after = |script: &str| selected(&sandbox, &format!("{tools}; {script}"));
    assert_eq!(after("tool bin/lint false"), NONE);
    assert_eq!(after("header 6"), ["limit"]);
    assert_eq!(after("header 5; library 19"), ["vat"]);
    assert_eq!(after("library 20; generator bin 2"), ["made"]);
    assert_eq!(after("generator bin 1"), NONE);
    assert_eq!(after("generator first 2"), ["made"]);
    assert_eq!(after("rm $S/first/generate"), NONE);
    assert_eq!(after("tool first/cc \"exec $(command -v cc) -Dvat=rand \\\"\\$@\\\"\""), ["limit", "made", "vat"]);
}

#[test(needs("cmake", "make", "git", "ar"))]
fn a_header_and_a_static_library_from_outside_count_in_a_build_by_hand() {
    let sandbox = Sandbox::new();
    let lists = "add_executable(app main.c)\ntarget_link_libraries(app vat)\nadd_test(NAME vat COMMAND app vat)\n";
    sandbox.write("repo/app/CMakeLists.txt", format!("{CMAKE}{lists}"));
    sandbox.write("repo/app/main.c", program("#include <vat.h>", &[("vat", "vat() == RATE")]));
    sandbox.write("repo/app/suitecut.toml", "[runner]\nkind = \"ctest\"\nfolder = \"build\"\n");
    let tools = "export CPATH=$S/system LIBRARY_PATH=$S/system; mkdir -p $CPATH
        header() { printf 'int vat(void);\\n#define RATE %s\\n' $1 > $CPATH/vat.h; }
        library() { echo \"int vat(void) { return $1; }\" | cc -xc -c -o $S/vat.o -; ar rcsD $CPATH/libvat.a $S/vat.o; }";
    let build = "cmake -B build -DCMAKE_C_FLAGS=--coverage; cmake --build build";
    in_app(&sandbox, &format!("{tools}; header 20; library 20; {build}; suitecut collect"));

    let after = |script: &str| selected(&sandbox, &format!("{tools}; {script}"));
    assert_eq!(after("header 19"), ["vat"]);
    assert_eq!(after("header 20; library 19"), ["vat"]);
    assert_eq!(after("library 20"), NONE);
}
