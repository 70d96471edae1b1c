//! What a store and a report must not hold: the text of ignored files, the values of variables, and unwanted sources.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use rusqlite::types::ValueRef;
use serde_json::{Value, json};

use crate::select::edit;
use crate::support::{Run, Sandbox, assert_has, names};
use crate::tools::pytest;

const STORE: &str = ".suitecut/suite.db";
const SETTINGS: &str = "def password(tries=1):\n    if tries > 73510:\n        raise ValueError('locked')\n    \
    return 'made-up-password'\n";
const TESTS: &str = "import os\nimport local_settings\nimport shop\n\n\
    def test_prints():\n    print(local_settings.password(), open('.env').read().split('=')[1])\n\n\
    def test_fails():\n    local_settings.password(99999)\n\n\
    def test_vat():\n    assert shop.vat(1) > 0\n";
const PRIVATE: [&str; 3] = ["made-up-password", "73510", "made-up-key"];

/// The file's bytes, and each of its compressed values.
fn stored(sandbox: &Sandbox, path: &str) -> String {
    let mut bytes = std::fs::read(sandbox.path(path)).unwrap();
    let store = rusqlite::Connection::open(sandbox.path(path)).unwrap();
    let mut values =
        store.prepare("SELECT data FROM source UNION SELECT data FROM output UNION SELECT value FROM meta").unwrap();
    let mut rows = values.query([]).unwrap();
    while let Some(row) = rows.next().unwrap() {
        if let ValueRef::Blob(packed) = row.get_ref(0).unwrap() {
            bytes.extend(zstd::decode_all(packed).unwrap());
        }
    }
    String::from_utf8_lossy(&bytes).into()
}

/// The page, and each of its packed parts.
fn reported(sandbox: &Sandbox, flags: &str) -> String {
    sandbox.ok(&format!("report -o .suitecut/page.html {flags}"));
    let page = sandbox.read(".suitecut/page.html");
    let mut text = page.clone();
    for part in page.split('"').filter(|part| part.starts_with("H4sI")) {
        flate2::read::GzDecoder::new(&BASE64_STANDARD.decode(part).unwrap()[..]).read_to_string(&mut text).unwrap();
    }
    text
}

#[track_caller]
fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} is there");
    }
}

fn with(sandbox: &Sandbox, variables: &[(&str, &str)], arguments: &str) -> Value {
    Run::of(sandbox.command(arguments).arg("--json").envs(variables.iter().copied())).expect_code(0).json()
}

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("local_settings.py", SETTINGS).write(".env", "KEY=made-up-key\n").write("test_shop.py", TESTS);
    sandbox
        .write("shop.py", "def vat(net):\n    return net * 2046\n")
        .write("suitecut.toml", "[runner]\nkind = 'pytest'");
    sandbox.write(".gitignore", "local_settings.py\n.env\n");
    sandbox
}

#[test(needs(pytest()))]
fn an_ignored_file_stays_out_of_sources_outputs_mutants_and_shards() {
    let sandbox = shop();
    sandbox.run("collect");
    sandbox.ok("mutate -j 1");
    let store = stored(&sandbox, STORE);
    assert_has(&store, &["net * 2046", "<$ignored:", "(not stored)"]);
    assert_lacks(&store, &PRIVATE);
    let page = reported(&sandbox, "");
    assert_has(&page, &["net * 2046", "its source is left out"]);
    assert_lacks(&page, &PRIVATE);
    let mutants = sandbox.shell("cat $(find . -name mutation-report.json)");
    assert_has(&mutants, &["net * 2046"]);
    assert_lacks(&mutants, &PRIVATE);

    sandbox.run("collect --shard 1/2 -o .suitecut/1.db");
    sandbox.run("collect --shard 2/2 -o .suitecut/2.db");
    sandbox.ok("merge .suitecut/1.db .suitecut/2.db");
    assert_lacks(&stored(&sandbox, STORE), &PRIVATE);
    assert_eq!(sandbox.json("select")["selected"], json!(["test_shop.py::test_fails"]));
    edit(&sandbox, "local_settings.py", "made-up", "other");
    assert!(names(&sandbox.json("select")["selected"]).contains(&"test_shop.py::test_prints"));
}

#[test]
fn an_import_leaves_ignored_sources_out() {
    let sandbox = Sandbox::new();
    sandbox.write("key.c", "made_up_key();\n").write("a.c", "public();\n").write(".gitignore", "key.c\n");
    sandbox.write("coverage/t.info", "SF:a.c\nDA:1,1\nend_of_record\nSF:key.c\nDA:1,1\nend_of_record\n");
    sandbox.ok("import coverage");
    for text in [stored(&sandbox, STORE), reported(&sandbox, "")] {
        assert_has(&text, &["public();"]);
        assert_lacks(&text, &["made_up_key"]);
    }
}

#[test(needs(pytest()))]
fn no_source_leaves_out_the_mutants_that_survive_are_killed_or_are_lost() {
    let sandbox = shop();
    sandbox.run("collect");
    sandbox.ok("mutate -j 1");
    sandbox.write(".suitecut/list", "test_shop.py::test_prints\n");
    for flags in ["", "--list .suitecut/list"] {
        assert_has(&reported(&sandbox, flags), &["net * 2046"]);
        assert_lacks(&reported(&sandbox, &format!("{flags} --no-source")), &["net * 2046", "net / 2046"]);
    }
}

#[test(needs(pytest()))]
fn outputs_compare_without_the_values_of_variables() {
    let sandbox = Sandbox::new();
    sandbox.write("suitecut.toml", "[runner]\nkind = 'pytest'").write(
        "test_it.py",
        "import os\nfrom os import environ as env\n\n\
         def test_token():\n    print(env['TOKEN'], env['CI'], 'pid', os.getpid())\n\n\
         def test_run():\n    print(env['GITHUB_RUN_ID'])\n\n\
         def test_mode():\n    print(env['MODE'])\n\n\
         def test_edited():\n    print(env['TOKEN'], 'one')\n",
    );
    let job = |run, mode| [("TOKEN", "made-up-token"), ("CI", "true"), ("GITHUB_RUN_ID", run), ("MODE", mode)];
    with(&sandbox, &job("111222333", "fast-mode"), "collect -o old.db");
    edit(&sandbox, "test_it.py", "'one'", "'two'");
    with(&sandbox, &job("444555666", "slow-mode"), "collect -o new.db");
    let store = stored(&sandbox, "old.db");
    assert_has(&store, &["> true pid"]);
    assert_lacks(&store, &["made-up-token", "111222333", "fast-mode"]);
    for variables in [&[][..], &job("444555666", "slow-mode")] {
        let found = with(&sandbox, variables, r"affected old.db new.db --mask 'pid \d+'");
        assert_eq!(names(&found["revealing"]), ["test_it.py::test_edited", "test_it.py::test_mode"]);
    }
}

#[test(needs("cmake", "make"))]
fn what_cmake_took_from_the_environment_is_not_stored_and_only_a_real_change_is_an_edit() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.c",
        "#include <stdio.h>\n#include <stdlib.h>\nint main(void) {\n  if (getenv(\"KEY\"))\n    puts(getenv(\"KEY\"));\n}\n",
    );
    sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nenable_testing()\nadd_executable(p main.c)\n\
         target_compile_options(p PRIVATE --coverage)\ntarget_link_options(p PRIVATE --coverage)\n\
         set(LICENCE $ENV{TOKEN} CACHE STRING \"\")\nadd_test(NAME key COMMAND p --key=$ENV{TOKEN})\n\
         set_tests_properties(key PROPERTIES ENVIRONMENT KEY=$ENV{TOKEN})\n\
         add_test(NAME id COMMAND p $ENV{BUILD_ID})\n",
    );
    sandbox.write("suitecut.toml", "[runner]\nkind = 'ctest'\nfolder = 'build'\n[select]\nignore = ['notes']");
    let configure = |token, id| sandbox.shell(&format!("TOKEN={token} BUILD_ID={id} cmake -B build"));
    configure("made-up-token", "111222333");
    with(&sandbox, &[("BUILD_ID", "111222333")], "collect");
    assert_lacks(&stored(&sandbox, STORE), &["made-up-token", "111222333"]);

    // A new file has the tests listed again.
    sandbox.write("notes", "");
    let selected = || with(&sandbox, &[("BUILD_ID", "444555666")], "select")["selected"].clone();
    assert_eq!(selected(), json!([]));
    configure("made-up-token", "444555666");
    assert_eq!(selected(), json!([]));
    configure("another-token", "444555666");
    assert_eq!(selected(), json!(["key"]));
}

#[test(needs("git", pytest()))]
fn the_work_folder_ignores_itself_whichever_command_makes_it() {
    let sandbox = shop();
    sandbox.write("m/line.tsv", "a\t1 2\n").shell("git init -q");
    for command in ["collect", "collect -o other.db", "run", "import m", "merge other.db"] {
        sandbox.shell("rm -rf .suitecut");
        sandbox.run(command);
        assert!(sandbox.path(".suitecut").is_dir(), "{command}");
        assert_eq!(sandbox.shell("git status --porcelain .suitecut"), "", "{command}");
    }
}

#[test]
fn a_copy_of_an_older_store_leaves_out_what_that_should_not_have_held() {
    let sandbox = Sandbox::with_fixture("stores/v2");
    let old = sandbox.shell("find . -name '*.db'");
    let old = old.trim();
    let files = suitecut_core::store::Store::open(&sandbox.path(old)).unwrap();
    let (id, file) =
        (0..).zip(files.files()).find(|(_, file)| file.text.is_some() && file.path.ends_with(".c")).unwrap();
    let text = String::from_utf8(files.source(suitecut_core::model::FileId(id)).unwrap().unwrap()).unwrap();
    sandbox.ok(&format!("merge {old} -o whole.db"));
    assert_has(&stored(&sandbox, "whole.db"), &[&text]);
    sandbox.write(".gitignore", &file.path).ok(&format!("merge {old} -o without.db"));
    assert_lacks(&stored(&sandbox, "without.db"), &[&text]);
}
