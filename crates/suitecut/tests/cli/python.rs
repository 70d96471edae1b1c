//! What the Python tracer sees, and what the pytest runner does beyond the other runners.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::Value;
use suitecut_core::model::Kind;
use suitecut_core::store::Store;

use crate::select::edit;
use crate::support::{Run, Sandbox, assert_has, names};
use crate::tools::{pytest, python_module};

const CONFIG: &str = "[runner]\nkind = \"pytest\"\n";

/// The fixture `python`, measured once for all tests of this file.
struct Measured {
    shown: Value,
    redundant: Value,
    /// As kind, path and line.
    shared: BTreeSet<(String, String, u32)>,
    /// The lines that the second test with caches has, and does not cover.
    inherited: BTreeSet<(String, u32)>,
    /// What `twin.py` prints.
    traced_lines: String,
    /// For each file of `data` and `templates`, the tests that a change to it selects.
    selections: Vec<String>,
}

const FILE_CHANGES: [(&str, &str); 5] = [
    ("echo no > data/answer.txt", "through_c"),
    ("echo b > data/for_cat.txt", "through_cat"),
    ("rm data/theme.txt", "exists through_cat"),
    ("touch data/absent.txt", "exists through_cat"),
    ("touch templates/new.txt", "listing"),
];

static MEASURED: LazyLock<Measured> = LazyLock::new(|| {
    let sandbox = Sandbox::with_fixture("python");
    sandbox.ok("collect");
    let store = rusqlite::Connection::open(sandbox.path(".suitecut/suite.db")).unwrap();
    let mut query =
        store.prepare("SELECT kind, path, line FROM point JOIN file ON file = file.id WHERE shared").unwrap();
    let shared = query.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
    let selection = |(change, _): &(&str, &str)| {
        sandbox.shell(&format!("cp -Rp data templates .suitecut && {change}"));
        let selected = sandbox.json("select");
        sandbox.shell("rm -r data templates && mv .suitecut/data .suitecut/templates .");
        let tests = names(&selected["selected"]).into_iter();
        tests.filter_map(|name| name.strip_prefix("tests/test_files.py::test_")).collect::<Vec<_>>().join(" ")
    };
    let opened = Store::open(&sandbox.path(".suitecut/suite.db")).unwrap();
    let second = opened.find("tests/test_code.py::test_caches[2]").unwrap();
    let place = |id| {
        let point = &opened.points(Kind::Line).unwrap()[id as usize];
        (opened.file_path(point.file.unwrap()).to_owned(), point.line)
    };
    Measured {
        inherited: opened.unsteady(second, Kind::Line).unwrap().iter().map(place).collect(),
        shown: sandbox.json("show"),
        redundant: sandbox.json("redundant"),
        shared,
        traced_lines: sandbox.shell("python3 -B twin.py"),
        selections: FILE_CHANGES.iter().map(selection).collect(),
    }
});

pub(crate) fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in [("suitecut.toml", CONFIG)].iter().chain(files) {
        sandbox.write(path, text);
    }
    sandbox
}

#[test(needs(pytest()))]
fn probes_find_the_lines_that_the_interpreters_own_tracer_does() {
    let measured = &*MEASURED;
    let test = &measured.shown["tests"]["tests/test_code.py::test_statements"];
    let lines = test["lines"]["statements.py"].as_object().unwrap();
    let found: BTreeSet<&str> = lines.keys().map(String::as_str).collect();
    assert_eq!(found, measured.traced_lines.split_whitespace().collect());
    // `loops` is called twice, and its `for` begins six turns.
    assert_eq!((&lines["8"], &lines["10"]), (&2.into(), &6.into()));
    assert!(names(&test["functions"]).contains(&"nested.Box.twice"), "{test}");
}

#[test(needs(pytest()))]
fn the_arms_of_expressions_are_branches() {
    let measured = &*MEASURED;
    let groups = measured.redundant["groups"].as_array().unwrap();
    let members = |group: &'static Value| names(&group["redundant"]).into_iter().chain(group["keep"].as_str());
    let alike: BTreeSet<&str> =
        groups.iter().flat_map(members).filter_map(|name| name.strip_prefix("tests/test_code.py::")).collect();
    let with_arms: Vec<&str> = alike.into_iter().filter(|name| !name.contains("caches")).collect();
    assert_eq!(with_arms, ["test_fare[10]", "test_fare[11]"]);
}

#[test(needs(pytest()))]
fn measuring_changes_no_result() {
    let measured = &*MEASURED;
    for (name, test) in measured.shown["tests"].as_object().unwrap() {
        assert_eq!(test["outcome"], "passed", "{name}");
    }
}

#[test(needs(pytest()))]
fn each_process_and_thread_counts_for_its_own_test_or_puts_it_in_doubt() {
    let measured = &*MEASURED;
    let source = std::fs::read_to_string(crate::support::fixture("python/jobs.py")).unwrap();
    let jobs = source.lines().filter_map(|line| line.strip_prefix("def ")?.strip_suffix("(): pass"));
    for job in jobs.filter(|&job| job != "isolated") {
        let tests = measured.shown["tests"].as_object().unwrap().iter();
        let runners = tests.filter(|(_, test)| names(&test["functions"]).contains(&job));
        let runners: Vec<&str> = runners.filter_map(|(name, _)| name.rsplit("::test_").next()).collect();
        assert_eq!(runners, [job]);
    }
    let not_judged = measured.redundant["not_judged"].as_object().unwrap().iter();
    let in_doubt: Vec<&String> = not_judged.filter(|(_, why)| *why != "no coverage recorded").map(|it| it.0).collect();
    assert_eq!(in_doubt, ["tests/test_processes.py::test_isolated", "tests/test_processes.py::test_unprobed"]);
}

#[test(needs(pytest()))]
fn work_is_shared_only_where_a_later_test_can_get_its_result() {
    let measured = &*MEASURED;
    for file in ["caches.py", "early.py", "late.py"] {
        let source = std::fs::read_to_string(crate::support::fixture("python").join(file)).unwrap();
        for (number, line) in (1..).zip(source.lines()) {
            if let Some((_, mark)) = line.split_once("  # ") {
                // The second test gets the result, and runs the line only if that is its own work too.
                let is_shared = measured.shared.contains(&("line".into(), file.into(), number))
                    || measured.inherited.contains(&(file.into(), number));
                assert_eq!(is_shared, mark == "shared", "{file}:{number}: {line}");
            }
        }
    }
    // The second test finds `late` imported, and the import of its own file counts for each test too.
    let second = names(&measured.shown["tests"]["tests/test_code.py::test_caches[2]"]["functions"]);
    assert!(second.contains(&"answer") && second.contains(&"for_import_of_tests"), "{second:?}");
    assert!(measured.shared.contains(&("asked".into(), "asyncio.py".into(), 0)));
    let files = measured.shared.iter().filter(|(_, path, _)| !path.ends_with(".py"));
    assert_eq!(files.collect::<Vec<_>>(), Vec::<&(String, String, u32)>::new());
}

#[test(needs(pytest()))]
fn a_shims_search_for_its_version_is_no_dependency_but_its_other_questions_are() {
    let outside = Sandbox::new();
    // The PATH may lead to a real shim, which would obey the file.
    let python = outside.shell("python3 -c 'import sys; print(sys.executable)'");
    let shim = format!("#!/bin/sh\ntest -f .python-version\ntest -f local.env\nexec {:?} \"$@\"\n", python.trim());
    outside.write("python3", shim).shell("chmod +x python3");
    let config = format!("{CONFIG}command = [{:?}, '-m', 'pytest']\n", outside.path("python3"));
    let sandbox = project(&[("suitecut.toml", &config), ("test_a.py", "def test_it(): pass\n")]);
    sandbox.ok("collect");
    assert_eq!(names(&sandbox.write(".python-version", "3").json("select")["selected"]), [""; 0]);
    assert_eq!(names(&sandbox.write("local.env", "").json("select")["selected"]), ["test_a.py::test_it"]);
}

#[test(needs(pytest()))]
fn files_select_the_tests_that_read_ask_about_or_list_them() {
    let measured = &*MEASURED;
    assert_eq!(measured.selections, FILE_CHANGES.map(|(_, selected)| selected));
}

fn c_code_counts_for_the_test_that_runs_it(compiler: &str) {
    let source = "int one(void) { return 1; }\nint two(void) { return 2; }\nint main(void) { return 0; }\n";
    let tests = "import ctypes, subprocess\nlibrary = ctypes.CDLL('./library.so')\n\
                 def test_one(): assert library.one() == 1\n\
                 def test_two(): assert library.two() == 2\n\
                 def test_main(): subprocess.run(['./program'], env={}, check=True)\n";
    let sandbox = project(&[("numbers.c", source), ("test_c.py", tests)]);
    sandbox.shell(&format!("{compiler} --coverage -fPIC -c numbers.c"));
    sandbox.shell(&format!("{compiler} --coverage numbers.o -o program"));
    sandbox.shell(&format!("{compiler} --coverage -shared numbers.o -o library.so"));
    sandbox.ok("collect");
    let shown = sandbox.json("show");
    for (line, name) in (1..).zip(["one", "two", "main"]) {
        let lines = &shown["tests"][format!("test_c.py::test_{name}")]["lines"]["numbers.c"];
        assert_eq!(lines, &serde_json::json!({ line.to_string(): 1 }), "{compiler}, {name}");
    }
    assert_eq!(sandbox.json("redundant")["not_judged"], serde_json::json!({}), "{compiler}");
}

#[test(needs(pytest(), "gcc"))]
fn c_code_of_gcc_counts_for_the_test_that_runs_it_as_a_library_or_as_a_program() {
    c_code_counts_for_the_test_that_runs_it("gcc");
}

#[test(needs(pytest(), "clang"))]
fn c_code_of_clang_counts_for_the_test_that_runs_it_as_a_library_or_as_a_program() {
    c_code_counts_for_the_test_that_runs_it("clang");
}

#[test(needs(pytest(), "cc"))]
fn a_library_that_one_test_loads_serves_the_others_too() {
    let tests = "import ctypes\n\
                 def test_a_loads(): ctypes.CDLL('./library.so', ctypes.RTLD_GLOBAL)\n\
                 def test_b_uses(): assert ctypes.CDLL(None).one() == 1\n";
    let files = [("test_c.py", tests), ("one.c", "int one(void) { return 1; }\n")];
    let sandbox = project(&files);
    sandbox.shell("cc -shared -fPIC one.c -o library.so");
    sandbox.ok("collect");
    sandbox.shell("sed 's/1/2/' one.c | cc -shared -fPIC -xc - -o library.so");
    assert_eq!(names(&sandbox.run("run --changed --json").expect_code(1).json()["failed"]), ["test_c.py::test_b_uses"]);
}

#[test(needs(pytest()))]
fn a_name_that_comes_to_mean_another_test_is_selected() {
    // A service decides, because a file or a variable would be observed and select the whole module.
    let tests = "import pytest, socket\n\
                 with socket.socket(socket.AF_UNIX) as client: swapped = client.connect_ex(SERVICE) == 0\n\
                 class Base:\n    def test_it(self): pass\n\
                 class Other:\n    def test_it(self): pass\n\
                 class TestChild(Other if swapped else Base): pass\n\
                 @pytest.mark.parametrize('case', [(1,), (2,)][::-1 if swapped else 1])\n\
                 def test_numbered(case): pass\n\
                 def test_plain(): pass\n";
    let outside = Sandbox::new();
    let tests = tests.replace("SERVICE", &format!("{:?}", outside.path("swap")));
    let sandbox = project(&[("test_ids.py", &tests)]);
    sandbox.ok("collect");
    let _service = std::os::unix::net::UnixListener::bind(outside.path("swap")).unwrap();
    // A file is loaded only if something has changed for it.
    edit(&sandbox, "test_ids.py", "def test_plain", "def test_new(): pass\ndef test_plain");
    let ran = ["TestChild::test_it", "test_numbered[case0]", "test_numbered[case1]", "test_new"];
    assert_eq!(names(&sandbox.json("run --changed")["ran"]), ran.map(|name| format!("test_ids.py::{name}")));
}

#[test(needs(pytest()))]
fn an_outside_file_counts_when_it_appears_hidden_or_beside_what_a_test_writes() {
    let outside = Sandbox::new();
    outside.write("listed/old", "");
    outside.write("busy/old", "");
    let (listed, busy) = (outside.path("listed"), outside.path("busy"));
    let tests = format!(
        "import os\n\
         def test_lists(): assert os.listdir({listed:?}) == ['old']\n\
         def test_looks():\n    open(os.path.join({busy:?}, 'log'), 'w').close()\n    \
         assert not os.path.exists(os.path.join({busy:?}, 'settings'))\n"
    );
    let sandbox = project(&[("test_it.py", &tests)]);
    sandbox.ok("collect");
    assert!(names(&sandbox.json("select")["selected"]).is_empty());
    outside.write("listed/.hidden", "");
    assert_eq!(names(&sandbox.json("select")["selected"]), ["test_it.py::test_lists"]);
    outside.write("busy/settings", "");
    assert_eq!(names(&sandbox.json("select")["selected"]), ["test_it.py::test_lists", "test_it.py::test_looks"]);
}

#[test(needs(pytest(), python_module("xdist")))]
fn run_fails_when_pytest_does_and_keeps_to_the_jobs_that_are_asked_for() {
    let test = "import os\ndef test_it():\n    open(f'pids/{os.getpid()}', 'w').close()\n\
                def test_other(): pass\n";
    let hook = "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n";
    let files = [("test_a.py", test), ("test_b.py", test), ("conftest.py", hook), ("pids/.keep", "")];
    let sandbox = project(&files);
    sandbox.ok("run");
    assert_eq!(sandbox.shell("ls pids | wc -l; rm pids/*").trim(), "1");
    assert_eq!(names(&sandbox.json("run -j 2")["ran"]).len(), 4);
    assert_eq!(sandbox.shell("ls pids | wc -l").trim(), "2");

    edit(&sandbox, "conftest.py", "session.exitstatus = 0", "session.exitstatus = 1  # A leak.");
    assert_has(&sandbox.run("run").expect_code(1).stdout, &["(pytest session)"]);
}

#[test(needs(pytest(), python_module("pytest_cov"), python_module("xdist")))]
fn other_plugins_keep_their_options_and_a_threshold_holds_for_the_whole_suite() {
    let settings = "[pytest]\naddopts = -n 2 --cov=calc --cov-fail-under=90\n";
    let calc = "def used():\n    return 1\ndef unused():\n    return 2\n";
    let tests = "import calc\ndef test_a(): calc.used()\ndef test_b(): pass\n";
    let files =
        [("pytest.ini", settings), ("calc.py", calc), ("test_calc.py", tests), ("list", "test_calc.py::test_b")];
    let sandbox = project(&files);
    sandbox.ok("collect");
    assert_eq!(sandbox.json("show")["tests"]["test_calc.py::test_a"]["lines"]["calc.py"]["2"], 1);
    let warns =
        || sandbox.run("run --list list").expect_code(0).stderr.contains("threshold of coverage was not checked");
    assert!(warns());
    assert_has(&sandbox.run("run").expect_code(1).stdout, &["(pytest session)", "90"]);
    edit(&sandbox, "pytest.ini", " --cov-fail-under=90", "");
    assert!(!warns());
    sandbox.write(".coveragerc", "[report]\nfail_under = 90\n");
    assert!(warns());
}

#[test(needs(pytest()))]
fn run_reports_each_ending_under_a_name_that_needs_quoting_or_differs_each_time() {
    let tests = "import os, pytest, random\n\
                 @pytest.mark.parametrize('_', [random.random()])\ndef test_unsteady(_): pass\n\
                 @pytest.mark.parametrize('_', ['\"\\\\'])\ndef test_größe(_): print('\"said\"'); assert False\n\
                 @pytest.mark.parametrize('_', range(1000))\ndef test_many(_): pass\n\
                 def test_skips(): pytest.skip()\n\
                 def test_dies(): os._exit(0)\n";
    let sandbox = project(&[("test_a.py", tests)]);
    let result = sandbox.run("run --json").expect_code(1).json();
    assert_eq!(names(&result["failed"]), ["test_a.py::test_dies", r#"test_a.py::test_größe["\\]"#]);
    assert_eq!(names(&result["ran"]).len(), 1004);
}

#[test(needs(pytest()))]
fn tests_that_pytest_finds_and_does_not_run_are_lost_and_a_deleted_one_is_not() {
    let sandbox = project(&[("test_a.py", "def test_one(): pass\ndef test_two(): pass\n")]);
    sandbox.ok("collect");
    for option in ["--collect-only", "--setup-plan"] {
        let ran = sandbox.write("pytest.ini", format!("[pytest]\naddopts = {option}\n")).run("run --changed --json");
        assert_eq!(names(&ran.expect_code(3).json()["not_run"]), ["test_a.py::test_one", "test_a.py::test_two"]);
    }
    sandbox.write("pytest.ini", "[pytest]\naddopts = -q\n");
    sandbox.write("conftest.py", "def pytest_runtest_protocol(item):\n    return item.name == 'test_two' or None\n");
    assert_eq!(names(&sandbox.run("run --changed --json").expect_code(3).json()["not_run"]), ["test_a.py::test_two"]);
    sandbox.write("test_a.py", "def test_one(): pass\n").ok("run --changed");
}

#[test(needs(pytest()))]
fn of_the_folder_of_hypothesis_only_the_examples_count() {
    let tests = "open('.hypothesis/constants/a').read()\n\
                 def test_drawn(): open('.hypothesis/examples/b').read()\n\
                 def test_other(): pass\n";
    let sandbox = project(&[("test_a.py", tests), (".hypothesis/constants/a", "1"), (".hypothesis/examples/b", "1")]);
    sandbox.ok("collect");
    sandbox.write(".hypothesis/constants/a", "2").write(".hypothesis/examples/b", "2");
    assert_eq!(names(&sandbox.json("select")["selected"]), ["test_a.py::test_drawn"]);
}

#[test(needs(pytest()))]
fn a_long_reason_gives_every_step() {
    let sandbox = Sandbox::new();
    let chain: String = (1..12).map(|step| format!("STEP_{step} = STEP_{} + 1\n", step - 1)).collect();
    sandbox.write("steps.py", format!("STEP_0 = 0\n{chain}\n\ndef last():\n    return STEP_11\n"));
    sandbox.write("test_steps.py", "from steps import last\n\n\ndef test_last():\n    assert last() == 11\n");
    sandbox.write("suitecut.toml", CONFIG).ok("collect");
    edit(&sandbox, "steps.py", "STEP_0 = 0", "STEP_0 = 1");
    let reasons = sandbox.json("select")["reasons"].to_string();
    (0..12).for_each(|step| assert_has(&reasons, &[&format!("STEP_{step}")]));
}

#[test(needs(pytest()))]
fn the_tracer_shows_in_no_traceback_warning_or_stack() {
    let (sandbox, seen) = (Sandbox::with_fixture("python_frames"), Sandbox::new());
    let frames = || seen.shell("tail -n +1 ./*; rm ./*");
    sandbox.shell(&format!("SEEN={:?} python3 -m pytest", seen.root()));
    let plain = frames();
    Run::of(sandbox.command("collect").env("SEEN", seen.root())).expect_code(0);
    assert_eq!(frames(), plain);
    assert_has(&plain, &["ModuleNotFoundError", "curious.py", "at exit"]);
    let shown = sandbox.json("show");
    for (test, file) in [("test_script[pass]", "script.py"), ("test_import[exec]", "curious.py")] {
        assert!(shown["tests"][format!("test_frames.py::{test}")]["lines"][file].is_object(), "{test}");
    }
}

#[test(needs(pytest()))]
fn a_module_for_doctests_and_a_wrapper_s_copying_are_no_search_for_names() {
    let conftest = "import pytest, shop\n@pytest.fixture(autouse=True)\n\
                    def names(doctest_namespace):\n    doctest_namespace['shop'] = shop\n";
    let shop = "import inspect\n_TAX = 1\n\
                def label(f):\n    inspect.signature(f)\n    return '_'.join('ab') if hasattr(f, '__name__') else ''\n\
                def gross(net: int):\n    return net + _TAX\n";
    let sandbox = project(&[
        ("pytest.ini", "[pytest]\naddopts = --doctest-glob=*.txt\n"),
        ("conftest.py", conftest),
        ("shop.py", shop),
        ("test_shop.py", "import shop\ndef test_label(): shop.label(len)\ndef test_gross(): shop.gross(1)\n"),
        ("spells.txt", ">>> shop._TAX\n1\n"),
        ("seeks.txt", ">>> getattr(shop, '_T' + 'AX')\n1\n"),
        ("idles.txt", ">>> 1\n1\n"),
    ]);
    sandbox.ok("collect");
    edit(&sandbox, "shop.py", "_TAX = 1", "_TAX = 2");
    edit(&sandbox, "shop.py", "net: int", "net: float");
    let wanted = ["seeks.txt::seeks.txt", "spells.txt::spells.txt", "test_shop.py::test_gross"];
    assert_eq!(names(&sandbox.json("select")["selected"]), wanted);
}
