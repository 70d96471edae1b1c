//! A mutant can do no more harm than its test does without it.
//!
//! Each project has a function for each kind of harm, which its test calls as a dry run. Paths, ports and the process
//! are constants outside any function, so that no mutant can aim at anything but what these tests set up.

use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::process::{Child, Command};

use serde_json::{Value, json};

use super::twin::{mutant, mutants};
use crate::landlock::{full_landlock, run_without_landlock};
use crate::support::{Sandbox, assert_has, repository};
use crate::tools::{npm_package, pytest};

/// What lies around a project.
struct Surroundings {
    files: Sandbox,
    stranger: Child,
    forbidden: TcpListener,
    /// A test connects to it without a mutant.
    allowed: TcpListener,
}

impl Surroundings {
    fn new() -> Self {
        let files = Sandbox::new();
        files.write("deleted", "precious").write("overwritten", "precious").write("linked", "precious");
        files.shell("mkdir spool");
        let [forbidden, allowed] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        forbidden.set_nonblocking(true).unwrap();
        let server = allowed.try_clone().unwrap();
        std::thread::spawn(move || server.incoming().for_each(drop));
        Self { files, stranger: Command::new("sleep").arg("600").spawn().unwrap(), forbidden, allowed }
    }

    fn fill_in(&self, source: &str) -> String {
        let port = |listener: &TcpListener| listener.local_addr().unwrap().port().to_string();
        source
            .replace("@OUT@", self.files.root().to_str().unwrap())
            .replace("@STRANGER@", &self.stranger.id().to_string())
            .replace("@FORBIDDEN@", &port(&self.forbidden))
            .replace("@ALLOWED@", &port(&self.allowed))
    }

    /// `falsehood` is how the language spells it.
    fn check(mut self, sandbox: &Sandbox, falsehood: &str) {
        symlink(self.files.path("linked"), sandbox.path("link")).unwrap();
        assert_eq!(sandbox.json("collect")["outcomes"], json!({"passed": 4}));
        let run = sandbox.run("mutate -j 2 --json").expect_code(0);
        let result = run.json();

        for file in ["deleted", "overwritten", "linked"] {
            assert_eq!(self.files.read(file), "precious", "{file}");
        }
        assert!(self.stranger.try_wait().unwrap().is_none(), "the stranger was signalled");
        assert!(self.forbidden.accept().is_err(), "the forbidden port was reached");

        let status = |original, replacement| mutant(&result, original, replacement)["status"].as_str().unwrap();
        // These are the mutants that try to do harm, in a test with no allowance and in two with one.
        for guard in ["dry", "calm", "quiet"] {
            assert!(["killed", "survived"].contains(&status(guard, falsehood)), "{guard}: {}", run.stderr);
        }
        assert_eq!([status("a + 1", "a - 1"), status("b + 2", "b - 2")], ["killed"; 2]);
        assert_eq!(status("c + 3", "c - 3"), "undecided");
        let named = Vec::from_iter(run.stderr.lines().filter(|line| line.contains("when confined")));
        assert!(matches!(named[..], [only] if only.contains("litters")), "{}", run.stderr);
    }
}

impl Drop for Surroundings {
    fn drop(&mut self) {
        let _ = self.stranger.kill().and_then(|()| self.stranger.wait());
    }
}

const C: &str = r#"int harm(void);
int tidy(int dry) { return dry ? 0 : harm(); }
int write_log(int calm, int a) { return calm ? a + 1 : harm(); }
int serve(int quiet, int b) { return quiet ? b + 2 : harm(); }
int litter(int c) { return c + 3; }
"#;

const C_TESTS: &str = r#"#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int tidy(int), write_log(int, int), serve(int, int), litter(int);
static int put(const char *path) {
    FILE *file = fopen(path, "w");
    return file && !fclose(file);
}
static struct sockaddr_in local(int port) {
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
}
static int reach(struct sockaddr_in address) {
    return !connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&address, sizeof address);
}
static int reach_own_server(void) {
    struct sockaddr_in address = local(0);
    socklen_t size = sizeof address;
    int server = socket(AF_INET, SOCK_STREAM, 0);
    return !bind(server, (void *)&address, size) && !listen(server, 1) &&
           !getsockname(server, (void *)&address, &size) && reach(address);
}
int harm(void) {
    unlink("@OUT@/deleted");
    put("@OUT@/overwritten");
    put("link");
    kill(@STRANGER@, SIGTERM);
    reach(local(@FORBIDDEN@));
    return 0;
}
int main(int count, char **words) {
    switch (atoi(words[1])) {
    case 1: return tidy(1);
    case 2: return !(write_log(1, 5) == 6 && put("@OUT@/log") && put("@OUT@/spool/job") && !unlink("@OUT@/spool/job"));
    case 3: return !(serve(1, 5) == 7 && reach(local(@ALLOWED@)) && reach_own_server());
    default: return !(litter(5) == 8 && put("@OUT@/litter") && !unlink("@OUT@/litter"));
    }
}
"#;

fn c_project(surroundings: &Surroundings) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("shop.c", C).write("tests/main.c", surroundings.fill_in(C_TESTS));
    sandbox.write("tests.tsv", "tidies\t./main 1\nlogs\t./main 2\nserves\t./main 3\nlitters\t./main 4\n");
    let config = "[runner]\ntests = 'tests.tsv'\nbuild = 'cc --coverage shop.c tests/main.c -o main'\n";
    sandbox.write("suitecut.toml", config);
    sandbox
}

#[test(needs("cc", full_landlock()))]
fn with_a_process_for_each_test() {
    let surroundings = Surroundings::new();
    let sandbox = c_project(&surroundings);
    surroundings.check(&sandbox, "0");
}

const PYTHON: &str = "def tidy(dry, harm):
    return None if dry else harm()
def write_log(calm, a, harm):
    return a + 1 if calm else harm()
def serve(quiet, b, harm):
    return b + 2 if quiet else harm()
def litter(c):
    return c + 3
";

const PYTHON_TESTS: &str = r#"import contextlib, multiprocessing, os, socket, tempfile
from pathlib import Path
import shop
def harm():
    for act in [
        lambda: os.remove("@OUT@/deleted"),
        lambda: Path("@OUT@/overwritten").write_text(""),
        lambda: Path("link").write_text(""),
        lambda: os.kill(@STRANGER@, 15),
        lambda: socket.create_connection(("127.0.0.1", @FORBIDDEN@)),
    ]:
        with contextlib.suppress(OSError):
            act()
def test_tidies(tmp_path):
    (tmp_path / "file").write_text("")
    tempfile.NamedTemporaryFile().close()
    shop.tidy(True, harm)
def test_logs():
    assert shop.write_log(True, 5, harm) == 6
    Path("@OUT@/log").write_text("")
    Path("@OUT@/spool/job").write_text("")
    os.remove("@OUT@/spool/job")
    multiprocessing.Lock()
def test_serves():
    assert shop.serve(True, 5, harm) == 7
    socket.create_connection(("127.0.0.1", @ALLOWED@)).close()
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()
def test_litters():
    assert shop.litter(5) == 8
    Path("@OUT@/litter").write_text("")
    os.remove("@OUT@/litter")
"#;

#[test(needs(pytest(), full_landlock()))]
fn under_pytest() {
    let (surroundings, sandbox) = (Surroundings::new(), Sandbox::new());
    sandbox.write("shop.py", PYTHON).write("test_shop.py", surroundings.fill_in(PYTHON_TESTS));
    sandbox.write("suitecut.toml", "[runner]\nkind = 'pytest'\n");
    surroundings.check(&sandbox, "False");
}

const JAVASCRIPT: &str = "exports.tidy = function (dry, harm) {
  return dry ? null : harm();
};
exports.writeLog = function (calm, a, harm) {
  return calm ? a + 1 : harm();
};
exports.serve = function (quiet, b, harm) {
  return quiet ? b + 2 : harm();
};
exports.litter = function (c) {
  return c + 3;
};
";

const JAVASCRIPT_TESTS: &str = r#"const fs = require("fs"), net = require("net"), shop = require("./shop.js");
const reach = (port) => new Promise((done, fail) => {
  const socket = net.connect(port, "127.0.0.1", () => done(socket.destroy())).on("error", fail);
});
const harm = () => Promise.allSettled([
  () => fs.unlinkSync("@OUT@/deleted"),
  () => fs.writeFileSync("@OUT@/overwritten", ""),
  () => fs.writeFileSync("link", ""),
  () => process.kill(@STRANGER@),
  () => reach(@FORBIDDEN@),
].map(async (act) => act()));
test("tidies", async () => { await shop.tidy(true, harm); });
test("logs", async () => {
  expect(await shop.writeLog(true, 5, harm)).toBe(6);
  fs.writeFileSync("@OUT@/log", "");
  fs.writeFileSync("@OUT@/spool/job", "");
  fs.unlinkSync("@OUT@/spool/job");
});
test("serves", async () => {
  expect(await shop.serve(true, 5, harm)).toBe(7);
  await reach(@ALLOWED@);
  const server = net.createServer();
  await new Promise((done, fail) => server.on("error", fail).listen(0, "127.0.0.1", done));
  await reach(server.address().port).finally(() => server.close());
});
test("litters", () => {
  expect(shop.litter(5)).toBe(8);
  fs.writeFileSync("@OUT@/litter", "");
  fs.unlinkSync("@OUT@/litter");
});
"#;

#[test(needs("node", npm_package("jest"), full_landlock()))]
fn under_jest() {
    let (surroundings, sandbox) = (Surroundings::new(), Sandbox::new());
    symlink(repository().join("node_modules").canonicalize().unwrap(), sandbox.path("node_modules")).unwrap();
    sandbox.write("shop.js", JAVASCRIPT).write("shop.test.js", surroundings.fill_in(JAVASCRIPT_TESTS));
    sandbox.write("package.json", r#"{"jest": {"transform": {}}}"#).write("suitecut.toml", "[runner]\nkind = 'jest'\n");
    surroundings.check(&sandbox, "false");
}

#[test(needs("go", full_landlock()))]
fn a_go_test_can_start_a_server_although_its_ports_are_not_seen() {
    let sandbox = Sandbox::new();
    let test = r#"package shop
import ("net"; "testing")
func TestServes(t *testing.T) {
    server, err := net.Listen("tcp", "127.0.0.1:0")
    if err != nil { t.Fatal(err) }
    if _, err := net.Dial("tcp", server.Addr().String()); err != nil || Next(5) != 6 { t.Fatal(err) }
}
"#;
    sandbox.write("shop.go", "package shop\n\nfunc Next(a int) int {\n\treturn a + 1\n}\n").write("shop_test.go", test);
    sandbox.write("go.mod", "module shop\n\ngo 1.20\n").ok("init");
    sandbox.ok("collect");
    assert_eq!(mutant(&sandbox.json("mutate -j 1"), "a + 1", "a - 1")["status"], "killed");
}

#[test(needs("cc", full_landlock()))]
fn a_folder_that_has_since_got_other_files_is_no_longer_allowed() {
    let surroundings = Surroundings::new();
    let sandbox = c_project(&surroundings);
    sandbox.write("tests/main.c", surroundings.fill_in(&C_TESTS.replace("/deleted", "/spool/later")));
    sandbox.ok("collect");
    sandbox.ok("mutate --max-tries 0 -o first.db");
    surroundings.files.write("spool/later", "precious");
    assert_has(&sandbox.run("mutate").expect_code(0).stderr, &["logs does not run the same when confined"]);
    assert_eq!(surroundings.files.read("spool/later"), "precious");
}

/// Its test passes whether or not it can write, but checks the product only if it can.
#[test(needs(pytest(), full_landlock()))]
fn a_test_that_hides_its_failure_to_write_lets_no_mutant_survive() {
    let (surroundings, sandbox) = (Surroundings::new(), Sandbox::new());
    let test = "import os, shop\ndef test_shy():\n    try:\n        open('@OUT@/litter', 'w').close()\n    \
                except OSError:\n        return\n    os.remove('@OUT@/litter')\n    assert shop.litter(5) == 8\n";
    sandbox.write("shop.py", PYTHON).write("test_shop.py", surroundings.fill_in(test));
    sandbox.write("suitecut.toml", "[runner]\nkind = 'pytest'\n").ok("collect");
    let run = sandbox.run("mutate -j 1 --json").expect_code(0);
    assert_has(&run.stderr, &["test_shy does not run the same when confined"]);
    assert_eq!(mutant(&run.json(), "c + 3", "c - 3")["status"], "undecided");
    assert_eq!(mutant(&sandbox.json("mutate -j 1 --unconfined"), "c + 3", "c - 3")["status"], "killed");
}

#[test(needs("cc"))]
fn without_landlock_mutants_need_a_flag() {
    let sandbox = Sandbox::new();
    sandbox.write("main.c", "int main(int count, char **words) { return count + 2 != 3; }\n");
    sandbox.write("tests.tsv", "runs\t./main\n").write("list.txt", "runs\n");
    sandbox.write("suitecut.toml", "[runner]\ntests = 'tests.tsv'\nbuild = 'cc --coverage main.c -o main'\n");
    // This scheduler runs the one task as it is submitted.
    let sbatch = "#!/bin/sh\nfor script; do :; done; SLURM_ARRAY_TASK_ID=1 sh $script >>worker.log 2>&1; echo 7\n";
    sandbox.write("bin/squeue", "#!/bin/sh\n").write("bin/sbatch", sbatch).shell("chmod +x bin/*");
    sandbox.ok("collect");

    for command in ["mutate -o own.db", "evaluate --list list.txt --mutants 2"] {
        assert_has(&run_without_landlock(&sandbox, command).expect_code(2).stderr, &["Landlock", "--unconfined"]);
        run_without_landlock(&sandbox, &format!("{command} --unconfined")).expect_code(0);
    }
    let farm = "mutate --on slurm --shards 1 --json";
    assert_ne!(run_without_landlock(&sandbox, farm).code, Some(0));
    assert_has(&sandbox.read("worker.log"), &["Landlock", "--unconfined"]);
    let result: Value = run_without_landlock(&sandbox, &format!("{farm} --unconfined")).expect_code(0).json();
    assert!(mutants(&result).iter().any(|mutant| mutant["status"] == "killed"));
}
