//! A kernel with Landlock, and one that seems to lack it.

use std::process::Command;

use suitecut_harness::Need;

use crate::support::{BINARY, Run, Sandbox};

/// Runs its arguments with the first call of Landlock answered as an old kernel would.
const OLD_KERNEL: &str = r"#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>
int main(int count, char **words) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 444, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {4, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) return 99;
    return execvp(words[1], words + 1);
}
";

pub(crate) fn full_landlock() -> Need {
    let probe =
        "echo 'long syscall(long, ...); int main(void) { return syscall(444, 0L, 0L, 1L) < 6; }' | cc -xc - && ./a.out";
    Need::new("Landlock of Linux 6.12", probe)
}

/// Runs suitecut as on a system without Landlock. The project's `bin` comes first on the PATH.
pub(crate) fn run_without_landlock(sandbox: &Sandbox, arguments: &str) -> Run {
    let tools = Sandbox::new();
    tools.write("old.c", OLD_KERNEL).shell("cc old.c -o old");
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = Command::new(tools.path("old"));
    Run::of(command.arg(BINARY).args(arguments.split(' ')).env("PATH", path).current_dir(sandbox.root()))
}
