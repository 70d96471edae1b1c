//! An unchanged file is not read, and no change hides behind that.

use std::sync::LazyLock;
use std::time::Duration;

use crate::support::{BINARY, Sandbox, names};
use crate::tools::pytest;

const LARGE: u64 = 80 << 20;
const GIT: &str = "git -c user.name=t -c user.email=t@example.com -c protocol.file.allow=always";

/// A committed and measured project, with a large file and a small one that no test uses.
static ORIGIN: LazyLock<Sandbox> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    sandbox.write("suitecut.toml", "[runner]\nkind = 'pytest'\n").write("test_it.py", "def test_it(): pass\n");
    sandbox.write("data/small.txt", "one\ntwo\n").write("data/zz.txt", "last\n");
    sandbox.shell(&format!("truncate -s {LARGE} data/large.bin; git init -q; git add .; {GIT} commit -qm first"));
    settle();
    sandbox.ok("collect");
    sandbox
});

/// Waits until any file system would give the next write another time.
fn settle() {
    std::thread::sleep(Duration::from_millis(2100));
}

/// A fresh clone with only the store. `set_up` runs before the files are checked out.
fn clone(set_up: &str) -> Sandbox {
    let (clone, origin) = (Sandbox::new(), ORIGIN.root());
    clone.shell(&format!("git clone -q --no-checkout {origin:?} .; {set_up}; git reset -q --hard"));
    // Otherwise the last files may be of the same tick as the index.
    clone.shell("sleep 0.1; git update-index --force-write-index");
    clone.shell(&format!("mkdir .suitecut; cp {origin:?}/.suitecut/suite.db .suitecut"));
    clone
}

/// Whether `select` reads the large file, and the files that it finds changed.
fn select(sandbox: &Sandbox) -> (bool, String) {
    let counts = sandbox.shell(&format!("{BINARY:?} select --json > .suitecut/answer; grep rchar /proc/$$/io"));
    let read: u64 = counts.trim_start_matches("rchar:").trim().parse().unwrap();
    let answer: serde_json::Value = serde_json::from_str(&sandbox.read(".suitecut/answer")).unwrap();
    (read > LARGE, names(&answer["changed"]).join(" "))
}

#[test(needs(pytest(), "git"))]
fn a_file_is_known_by_its_stamp_where_it_was_measured_and_by_the_index_in_a_clone() {
    assert_eq!(select(&ORIGIN), (false, "".into()));
    let clone = clone("true");
    assert_eq!(select(&clone), (false, "".into()));
    clone.shell(&format!("echo more >> data/small.txt; {GIT} commit -qam second; rm .suitecut/digests"));
    assert_eq!(select(&clone), (false, "data/small.txt".into()));
}

#[test(needs(pytest(), "git"))]
fn without_git_a_file_is_read_once() {
    let copy = clone("true");
    copy.shell("rm -rf .git");
    settle();
    assert_eq!([select(&copy).0, select(&copy).0], [true, false]);
    copy.shell(
        "cp -p data/small.txt .suitecut; echo 'one two' > data/small.txt; touch -r .suitecut/small.txt data/small.txt",
    );
    assert_eq!(select(&copy), (false, "data/small.txt".into()));
}

#[test(needs(pytest(), "git"))]
fn a_change_that_git_does_not_show_is_found() {
    let edit = "cp -p data/small.txt .git; echo 'one two' > data/small.txt; touch -r .git/small.txt data/small.txt";
    let attribute = |what: &str| format!("mkdir -p .git/info; echo 'small.txt {what}' > .git/info/attributes");
    let filter = "git config filter.up.smudge 'tr a-z A-Z'; git config filter.up.clean 'tr A-Z a-z'";
    let filtered = format!("{filter}; {}", attribute("filter=up"));
    for (set_up, change) in [
        ("true", &*format!("git update-index --assume-unchanged data/small.txt; {edit}")),
        ("true", &format!("git update-index --skip-worktree data/small.txt; {edit}")),
        ("git config core.trustctime false", &format!("{edit}; git status")),
        (&attribute("eol=crlf"), "true"),
        (&attribute("working-tree-encoding=IBM037"), "true"),
        (&filtered, "git config --remove-section filter.up"),
        (&filtered, "rm .git/info/attributes"),
    ] {
        let clone = clone(set_up);
        clone.shell(change);
        assert_eq!(select(&clone).1, "data/small.txt", "{set_up}; {change}");
    }
}

#[test(needs(pytest(), "git"))]
fn the_index_does_not_vouch_for_a_file_of_its_own_tick() {
    let clone = clone("true");
    clone.shell("touch -r data/large.bin .git/index");
    assert_eq!(select(&clone), (true, "".into()));
}
