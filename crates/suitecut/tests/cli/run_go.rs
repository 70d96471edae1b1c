//! `run` through `go test`, whose order, verdict and messages are kept.

use serde_json::json;

use crate::select::edit;
use crate::support::{Sandbox, assert_has, names};

const SHOP: &str = "package shop

var tax = 20

func Total(n int) int {
	return n + tax
}

func Quote(n int) int {
	tax = 0
	n = Total(n)
	tax = 20 // back
	return n
}

func Name() string {
	return \"shop\"
}
";

const TESTS: &str = r#"package shop

import "testing"

func TestQuote(t *testing.T) {
	if Quote(5) != 5 {
		t.Fail()
	}
}

func TestTotal(t *testing.T) {
	if Total(5) != 25 {
		t.Errorf("the total is %d", Total(5))
	}
}

func TestName(t *testing.T) {
	t.Run("good", func(t *testing.T) { Name() })
	t.Run("other", func(t *testing.T) { Name() })
}
"#;

const TOOL: &str = "package tool\n\nimport \"shop\"\n\nfunc Sum() int {\n\treturn shop.Total(1)\n}\n";

fn project(args: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("go.mod", "module shop\n\ngo 1.18\n").write("shop.go", SHOP).write("shop_test.go", TESTS);
    sandbox.write("tool/tool.go", TOOL).write("suitecut.toml", format!("[runner]\nkind = \"go\"\nargs = [{args}]\n"));
    sandbox
}

fn measured(args: &str) -> Sandbox {
    let sandbox = project(args);
    sandbox.ok("collect");
    sandbox
}

#[test(needs("go"))]
fn tests_share_their_process_and_fail_in_the_words_of_go() {
    let sandbox = measured("");
    edit(&sandbox, "shop.go", "\ttax = 20 // back\n", "");
    let ran = sandbox.run("run").expect_code(1);
    assert_has(&ran.stdout, &["--- FAIL: TestTotal", "shop_test.go:13: the total is 5", "FAIL\tshop"]);
    assert!(!ran.stdout.contains("=== RUN"), "{}", ran.stdout);
    assert_eq!(names(&sandbox.run("run --json").expect_code(1).json()["failed"]), ["shop.TestTotal"]);
}

#[test(needs("go"))]
fn parallel_tests_run_side_by_side() {
    let sandbox = project(r#""-parallel", "2", "-timeout", "60s""#);
    let tests = "package shop\nimport \"testing\"\nvar met = make(chan int)
        func TestGives(t *testing.T) { t.Parallel(); met <- 1 }\nfunc TestTakes(t *testing.T) { t.Parallel(); <-met }\n";
    assert_eq!(names(&sandbox.write("shop_test.go", tests).json("run")["ran"]).len(), 2);
}

#[test(needs("go"))]
fn a_selection_runs_alone_and_with_the_tests_that_are_new() {
    let sandbox = measured("");
    edit(&sandbox, "shop.go", "\"shop\"", "\"store\"");
    assert_eq!(names(&sandbox.json("run --changed")["ran"]), ["shop.TestName"]);
    sandbox.write("tool/tool_test.go", "package tool\nimport \"testing\"\nfunc TestQuote(t *testing.T) { t.Fail() }\n");
    assert_eq!(names(&sandbox.run("run --changed --json").expect_code(1).json()["failed"]), ["shop/tool.TestQuote"]);
}

#[test(needs("go"))]
fn a_package_without_tests_must_still_build() {
    let sandbox = measured("");
    edit(&sandbox, "tool/tool.go", "shop.Total(1)", "shop.Name()");
    let ran = sandbox.run("run --changed").expect_code(1);
    assert_has(&(ran.stdout + &ran.stderr), &["tool.go:6"]);
}

#[test(needs("go"))]
fn the_callers_of_a_new_wrapper_of_printf_are_vetted() {
    let sandbox = project("");
    let say = "package shop\n\nimport \"fmt\"\n\nfunc Say(format string, words ...any) string {\n\treturn fmt.Sprint(format)\n}\n";
    let caller = "package tool\nimport (\"shop\"; \"testing\")\nfunc Greet() { shop.Say(\"%d\", \"you\") }\nfunc TestNothing(*testing.T) {}\n";
    sandbox.write("say.go", say).write("tool/tool_test.go", caller).ok("collect");
    sandbox.ok("run");
    edit(&sandbox, "say.go", "Sprint(format)", "Sprintf(format, words...)");
    let ran = sandbox.run("run --changed").expect_code(1);
    assert_has(&(ran.stdout + &ran.stderr), &["wrong type"]);
}

#[test(needs("go"))]
fn code_that_does_not_compile_is_reported_by_its_error() {
    let sandbox = measured("");
    edit(&sandbox, "shop.go", "\nfunc Name", "\nvar broken int = \"a\"\n\nfunc Name");
    let said = sandbox.run("run --changed").expect_code(1).stdout;
    assert_has(&said, &["The command failed and reported no test", "exited with code 1\n  # shop", "cannot use \"a\""]);
}

#[test(needs("go"))]
fn a_test_that_go_does_not_report_is_lost_and_a_deleted_one_is_not() {
    let sandbox = measured("");
    edit(&sandbox, "shop_test.go", "TestTotal", "TestSum");
    assert!(names(&sandbox.json("run --changed")["ran"]).contains(&"shop.TestSum"));
    sandbox.write("shop_test.go", format!("{TESTS}\nfunc TestMain(m *testing.M) {{}}\n"));
    assert_eq!(names(&sandbox.run("run --changed --json").expect_code(3).json()["not_run"]).len(), 3);
    sandbox.write(".suitecut/list", "shop.TestName").run("run --list .suitecut/list").expect_code(3);
}

#[test(needs("go"))]
fn the_users_filter_holds_beside_ours() {
    let sandbox = project(r#""-run", "Name/good|Quote", "-v", "-count=2", "-coverprofile", ".suitecut/own.out""#);
    edit(
        &sandbox,
        "shop_test.go",
        "\"other\", func(t *testing.T) { Name()",
        "\"other\", func(t *testing.T) { t.Fail()",
    );
    sandbox.ok("collect");
    let shown = sandbox.json("show")["tests"].take();
    let outcomes = Vec::from_iter(shown.as_object().unwrap().iter().map(|(name, test)| (&**name, &test["outcome"])));
    assert_eq!(outcomes, [("shop.TestName", &json!("passed")), ("shop.TestQuote", &json!("passed"))]);
    edit(&sandbox, "shop.go", "\"shop\"", "\"store\"");
    let printed = sandbox.ok("run --changed");
    assert_eq!(printed.matches("=== RUN   TestName/good").count(), 2, "{printed}");
    assert_has(&sandbox.read(".suitecut/own.out"), &["shop/shop.go"]);
}

#[test(needs("go"))]
fn a_test_that_hangs_is_ended_at_the_users_limit() {
    let sandbox = project("");
    let tests =
        "package shop\nimport (\"testing\"; \"time\")\nfunc TestHangs(t *testing.T) { time.Sleep(time.Hour) }\n";
    let ran = sandbox.write("shop_test.go", tests).run("run --timeout 1 --json").expect_code(1).json();
    assert_eq!(names(&ran["failed"]), ["shop.TestHangs"]);
}
