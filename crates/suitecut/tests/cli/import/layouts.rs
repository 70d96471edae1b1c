//! Which test a file stands for, and which source a path does, in the trees that build tools leave.

use serde_json::json;

use super::{keys, lcov, ran, tests};
use crate::support::{Sandbox, assert_has};

fn jacoco(class: &str, line: u32) -> String {
    let lines =
        [3, 5].map(|it| format!(r#"<line nr="{it}" mi="{}" ci="{}"/>"#, u8::from(it != line), u8::from(it == line)));
    format!(
        r#"<report><package name="shop"><sourcefile name="{class}.java">{}</sourcefile></package></report>"#,
        lines.concat()
    )
}

#[test]
fn each_folder_of_bazel_is_one_test_with_all_its_shards() {
    let sandbox = Sandbox::new();
    let passed = r#"<testsuite><testcase classname="Cart" name="Adds" time="1"/></testsuite>"#;
    let failed = r#"<testsuite><testcase classname="Cart" name="Adds"><failure/></testcase></testsuite>"#;
    for (folder, report, lines) in [
        ("lib/add_test", passed, Some(lcov(&[1]))),
        ("lib/big_test/shard_1_of_2", passed, Some(lcov(&[2]))),
        ("lib/big_test/shard_2_of_2", passed, Some(lcov(&[3]))),
        ("lib/script_test", passed, Some(String::new())),
        ("web/broken_test", failed, None),
    ] {
        sandbox.write(&format!("logs/{folder}/test.xml"), report).write(&format!("logs/{folder}/test.log"), "");
        lines.iter().for_each(|lines| _ = sandbox.write(&format!("logs/{folder}/coverage.dat"), lines));
    }
    for target in ["lib/add_test", "lib/big_test", "lib/cart"] {
        sandbox.write(&format!("logs/{target}/baseline_coverage.dat"), lcov(&[]));
    }
    assert_eq!(
        ran(&sandbox, "logs"),
        ["lib/add_test a.c:1", "lib/big_test a.c:2 a.c:3", "lib/script_test", "web/broken_test"]
    );
    assert_eq!(tests(&sandbox, "logs")["lib/big_test"]["seconds"], 2.0);
    let not_judged = json!({"lib/script_test": "no coverage recorded", "web/broken_test": "failed"});
    assert_eq!(sandbox.json("redundant logs")["not_judged"], not_judged);
}

#[test]
fn the_modules_of_a_java_build_add_up_and_find_their_sources() {
    let sandbox = Sandbox::new();
    for (test, line) in [("AddTest", 3), ("RemoveTest", 5)] {
        sandbox.write(&format!("in/{test}/core/target/site/jacoco/jacoco.xml"), jacoco("Cart", line));
        sandbox.write(&format!("in/{test}/web/target/site/jacoco/jacoco.xml"), jacoco("Page", 3));
    }
    let expected = ["AddTest shop/Cart.java:3 shop/Page.java:3", "RemoveTest shop/Cart.java:5 shop/Page.java:3"];
    assert_eq!(ran(&sandbox, "in"), expected);
    assert_eq!(ran(&sandbox, "in/AddTest in/RemoveTest"), expected);

    for source in
        ["core/src/main/java/shop/Cart.java", "web/src/main/java/shop/Cart.java", "web/src/main/java/shop/Page.java"]
    {
        sandbox.write(source, "");
    }
    assert_eq!(
        ran(&sandbox, "in")[0],
        "AddTest core/src/main/java/shop/Cart.java:3 web/src/main/java/shop/Page.java:3"
    );
}

#[test]
fn groups_of_tests_are_not_taken_for_modules() {
    let sandbox = Sandbox::new();
    for test in ["unit/A", "unit/B", "system/A"] {
        sandbox.write(&format!("in/{test}/build/reports/jacoco/test/jacocoTestReport.xml"), jacoco("Cart", 3));
    }
    assert_eq!(keys(&tests(&sandbox, "in")), ["system/A", "unit/A", "unit/B"]);
}

#[test]
fn a_relative_path_is_that_of_the_package_that_holds_the_report() {
    let sandbox = Sandbox::new();
    let trace = "SF:src/index.js\nDA:1,1\nend_of_record\n";
    for package in ["cart", "price"] {
        sandbox
            .write(&format!("packages/{package}/package.json"), "{}")
            .write(&format!("packages/{package}/src/index.js"), "");
        sandbox.write(&format!("packages/{package}/coverage/{package}.info"), trace);
        sandbox.write(&format!("copied/both/packages/{package}/coverage/lcov.info"), trace);
        sandbox.write(&format!("flat/{package}.info"), trace);
    }
    sandbox.write("copied/one/packages/cart/coverage/lcov.info", trace);
    assert_eq!(ran(&sandbox, "packages"), ["cart packages/cart/src/index.js:1", "price packages/price/src/index.js:1"]);
    let copied =
        ["both packages/cart/src/index.js:1 packages/price/src/index.js:1", "one packages/cart/src/index.js:1"];
    assert_eq!(ran(&sandbox, "copied"), copied);

    let unsure = sandbox.run("redundant flat --json").expect_code(0);
    assert_eq!(keys(&unsure.json()["not_judged"]), ["cart", "price"]);
    assert_has(&unsure.stderr, &["several folders", "--map"]);
    assert_eq!(sandbox.json("redundant flat --map src=packages/cart/src")["kept"], json!(["cart"]));
}

#[test]
fn go_names_a_source_by_the_import_path_of_its_module() {
    let sandbox = Sandbox::new();
    sandbox.write("go.mod", "module example.com/shop\n").write("tools/gen/go.mod", "module example.com/shop/gen\n");
    sandbox.write("in/a.out", "mode: set\nexample.com/shop/a.go:3.1,3.9 1 1\n");
    sandbox.write("in/b.out", "mode: set\nexample.com/shop/gen/b.go:4.1,4.9 1 1\n");
    assert_eq!(ran(&sandbox, "in"), ["a a.go:3", "b tools/gen/b.go:4"]);
}

#[test]
fn cobertura_finds_a_file_below_a_drive_or_in_one_of_its_sources() {
    let sandbox = Sandbox::new();
    let report = |sources: &str, file: &str| {
        format!(
            r#"<coverage><sources>{sources}</sources><class filename="{file}"><line number="1" hits="1"/></class></coverage>"#
        )
    };
    sandbox.write("src/a.c", "").write("lib/b.c", "");
    sandbox.write("in/drive.xml", report("<source>c:</source>", r"Build\shop\src\a.c"));
    sandbox.write("in/two.xml", report(r"<source>C:\build\shop\src</source><source>C:\build\shop\lib</source>", "b.c"));
    sandbox.write("in/relative.xml", report("<source>lib</source>", "b.c"));
    assert_eq!(
        ran(&sandbox, r"in --map 'C:\build\shop=.'"),
        ["drive src/a.c:1", "relative lib/b.c:1", "two lib/b.c:1"]
    );
}

#[test]
fn files_of_one_name_in_two_folders_are_two_tests() {
    let sandbox = Sandbox::new();
    sandbox.write("in/unit/parse.info", lcov(&[1])).write("in/unit/print.info", lcov(&[2]));
    sandbox.write("in/system/parse.info", lcov(&[3]));
    assert_eq!(ran(&sandbox, "in"), ["print a.c:2", "system/parse a.c:3", "unit/parse a.c:1"]);
}

#[test]
fn a_name_that_every_tracefile_has_is_no_test() {
    let sandbox = Sandbox::new();
    for name in ["GCOVR_report", "shop"] {
        sandbox
            .write("in/a.info", format!("TN:{name}\n{}", lcov(&[1])))
            .write("in/b.info", format!("TN:{name}\n{}", lcov(&[2])));
        assert_eq!(ran(&sandbox, "in"), ["a a.c:1", "b a.c:2"]);
    }
}
