//! `suitecut replay`, and `select --filter`.

mod faults;

use serde_json::json;

use crate::landlock::{full_landlock, run_without_landlock};
use crate::support::{BINARY, Run, Sandbox, assert_has};
use crate::tools::pytest;

const LIBRARY: &str = "def double(n):\n    return n * 2\n\n\ndef half(n):\n    return n // 2\n";
const TESTS: &str = "from lib import double, half\n\n\ndef test_double():\n    assert double(2) == 4\n\n\n\
                     def test_half():\n    assert half(4) == 2\n";

fn commit(sandbox: &Sandbox, path: &str, text: &str) {
    sandbox.write(path, text);
    sandbox.shell(&format!("git add {path} && git -c user.name=t -c user.email=t@example.com commit -qm {path}"));
}

/// Its package lies under src/, and only `PYTHONPATH` leads there, as an editable install would.
fn python_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.shell("git init -q");
    commit(&sandbox, "src/lib.py", LIBRARY);
    commit(&sandbox, "tests/test_lib.py", TESTS);
    sandbox.write("suitecut.toml", "[runner]\nkind = 'pytest'\n[select]\nignore = ['*.md']\n");
    sandbox
}

fn run(sandbox: &Sandbox, arguments: &str) -> Run {
    Run::of(sandbox.command(arguments).env("PYTHONPATH", sandbox.path("src")))
}

#[test(needs("git", pytest()))]
fn each_commit_is_judged_on_a_copy_against_the_one_before() {
    let sandbox = python_project();
    commit(&sandbox, "README.md", "Doubles.\n");
    commit(&sandbox, "src/lib.py", &LIBRARY.replace("n * 2", "n * 3"));
    let replayed = run(&sandbox, "replay --commits 2 --check --json").expect_code(0).json();
    let column = |key: &str| json!([replayed["commits"][0][key], replayed["commits"][1][key]]);
    assert_eq!(column("selected"), json!([[], ["tests/test_lib.py::test_double"]]));
    assert_eq!(column("cause"), json!(["unseen", "code"]));
    assert_eq!((column("tests"), column("missed")), (json!([2, 2]), json!([[], []])));
    assert_eq!(replayed["mean_share"], 0.25);
    assert_eq!(sandbox.shell("git status --porcelain --ignored"), "?? suitecut.toml\n");
}

/// It uses a second of CPU time however busy the machine is, and sleeps for another.
const SLOW_TEST: &str = "import time\nfrom lib import half\n\n\ndef test_slow():\n    time.sleep(1)\n    \
                         end = time.process_time() + 1\n    while time.process_time() < end:\n        half(8)\n";

#[test(needs("git", pytest()))]
fn a_check_times_both_commands_and_says_when_nothing_is_saved() {
    let sandbox = python_project();
    commit(&sandbox, "tests/test_slow.py", SLOW_TEST);
    commit(&sandbox, "README.md", "Doubles.\n");
    commit(&sandbox, "src/lib.py", &LIBRARY.replace("n // 2", "n >> 1"));
    let replayed = run(&sandbox, "replay --commits 2 --check --json").expect_code(0).json();
    let column = |key: &str| [0, 1].map(|commit| replayed["commits"][commit][key].as_f64().unwrap());
    let [own, ours, upkeep] = ["own_seconds", "run_seconds", "upkeep_seconds"].map(column);
    assert!(own[0] >= 1.0 && own[1] >= 1.0, "{replayed}");
    assert!(ours[1] >= 1.0 && upkeep[1] >= 1.0, "{replayed}");
    assert_eq!(replayed["commits"][0]["selected"], json!([]));
    let is_ratio = |key: &str, sum: f64| (replayed[key].as_f64().unwrap() - sum / (own[0] + own[1])).abs() < 1e-9;
    assert!(is_ratio("cost", ours[0] + ours[1]), "{replayed}");
    assert!(is_ratio("cost_with_upkeep", ours[0] + ours[1] + upkeep[0] + upkeep[1]), "{replayed}");

    let text = run(&sandbox, "replay --commits 1 --check").expect_code(0).stdout;
    assert_has(&text, &["for keeping the store current, it saves no time"]);
    let unchecked = run(&sandbox, "replay --commits 1 --json").expect_code(0).json();
    assert_eq!(json!([unchecked["cost"], unchecked["commits"][0]["own_seconds"]]), json!([null, null]));
}

#[test(needs("git", "cc"))]
fn a_missed_failure_fails_the_check_and_a_broken_commit_saves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.shell("git init -q");
    sandbox.write(".gitignore", "/main\n");
    // git's own folder is no part of the project, so nothing can tell that this test reads it.
    commit(&sandbox, "tests.tsv", "plain\t./main\nspy\t./main && ! git log -1 --format=%s | grep -q NOTES\n");
    commit(&sandbox, "main.c", "int main(void) { return 0; }\n");
    commit(&sandbox, "NOTES.md", "None.\n");
    commit(&sandbox, "main.c", "int main(void) { return }\n");
    let config = "[runner]\ntests = 'tests.tsv'\nbuild = 'cc --coverage main.c -o main'\n[collect]\nopened = false\n\
                  [select]\nignore = ['*.md']\n";
    sandbox.write("suitecut.toml", config);
    let text = sandbox.run("replay --commits 2 --check --chart chart.html").expect_code(1).stdout;
    assert_has(&sandbox.read("chart.html"), &["NOTES.md", "could not be measured"]);
    assert_has(&text, &["and misses 1 failure", "Missed: 1 failure", "spy", "could not be measured"]);
    Sandbox::new().write("suitecut.toml", config).refuses("replay", &["git repository"]);
}

#[test(needs("git", pytest()))]
fn the_filter_runs_the_selection_and_nothing_for_an_empty_one() {
    let sandbox = python_project();
    run(&sandbox, "collect").expect_code(0);
    let run_filtered = || {
        sandbox.write(".suitecut/filter", run(&sandbox, "select --filter").expect_code(0).stdout);
        sandbox.shell("PYTHONPATH=src python3 -m pytest -p no:cacheprovider -rA @.suitecut/filter")
    };
    assert!(!run_filtered().contains("PASSED"));
    sandbox.write("src/lib.py", LIBRARY.replace("n // 2", "n >> 1"));
    assert_has(&run_filtered(), &["PASSED tests/test_lib.py::test_half", " 1 passed"]);
}

/// Each file of the project, with the time of its last change.
const FILES: &str = "find . -printf '%p %C@\\n' | sort";

#[test(needs("git", pytest(), full_landlock()))]
fn an_activated_environment_is_written_only_in_the_copy() {
    let sandbox = python_project();
    sandbox.shell(
        r#"python3 -m venv --without-pip --system-site-packages .venv
        site=$(echo .venv/lib/*/site-packages)
        python3 -c 'import os, pytest; print(os.path.dirname(pytest.__path__[0]))' >$site/outer.pth
        echo $PWD/src >$site/own.pth
        printf '#!%s\nimport sys\nopen(sys.prefix + "/by-script", "w")\n' $PWD/.venv/bin/python >.venv/bin/install
        chmod +x .venv/bin/install"#,
    );
    let test = "import os, subprocess, sysconfig\ndef test_install():\n    subprocess.check_call(['install'])\n    \
                open(sysconfig.get_path('purelib') + '/client.py', 'w').close()\n    \
                open(os.environ['VIRTUAL_ENV'] + '/by-variable', 'w').close()\n";
    sandbox.write(".gitignore", ".venv\n");
    commit(&sandbox, "tests/test_install.py", test);
    commit(&sandbox, "src/lib.py", &LIBRARY.replace("n * 2", "n + n"));
    let before = sandbox.shell(FILES);
    let replayed = sandbox.shell(&format!(". .venv/bin/activate; {BINARY} replay --commits 1 --check --json"));
    assert_eq!(sandbox.shell(FILES), before);
    // A test that failed would be selected too.
    let replayed: serde_json::Value = serde_json::from_str(&replayed).unwrap();
    assert_eq!(replayed["commits"][0]["selected"], json!(["tests/test_lib.py::test_double"]));
}

#[test(needs("git", "cc", full_landlock()))]
fn no_way_back_into_the_project_can_be_written_and_caches_have_a_place() {
    let (sandbox, elsewhere) = (Sandbox::new(), Sandbox::new());
    sandbox.write("node_modules/tool/index.js", "precious").write("node_modules/.package-lock.json", "precious");
    sandbox.write(".gitignore", "/main\nnode_modules\n").write("data", "precious").shell("git init -q");
    std::os::unix::fs::symlink(sandbox.root(), elsewhere.path("back")).unwrap();
    let (root, elsewhere) = (sandbox.root().display(), elsewhere.root().display());
    let build = format!(
        "echo >node_modules/tool/index.js && echo >node_modules/.package-lock.json && mkdir -p node_modules/.cache && \
         mktemp && mkdir -p $XDG_CACHE_HOME/tool && echo >{elsewhere}/cache && \
         ! rm {root}/data && ! touch {elsewhere}/back/new && cc --coverage main.c -o main"
    );
    sandbox.write("suitecut.toml", format!("[runner]\ntests = 'tests.tsv'\nbuild = '{build}'\n"));
    commit(&sandbox, "tests.tsv", "plain\t./main\n");
    commit(&sandbox, "main.c", "int main(void) { return 0; }\n");
    commit(&sandbox, "main.c", "int main(int count, char **words) { return count - 1; }\n");
    let before = sandbox.shell(FILES);
    let mut replay = sandbox.command("replay --commits 1 --json");
    let replayed =
        Run::of(replay.env("HOME", elsewhere.to_string()).env_remove("XDG_CACHE_HOME")).expect_code(0).json();
    assert_eq!(replayed["commits"][0]["cause"], "code");
    assert_eq!(sandbox.shell(FILES), before);
}

#[test(needs("git", "cc", pytest()))]
fn without_landlock_a_replay_needs_a_flag() {
    let sandbox = python_project();
    commit(&sandbox, "README.md", "Doubles.\n");
    assert_has(&run_without_landlock(&sandbox, "replay").expect_code(2).stderr, &["Landlock", "--unconfined"]);
    run_without_landlock(&sandbox, "replay --commits 1 --unconfined").expect_code(0);
}
