"""Collects and mutates the demo through a real Slurm on loopback, with a killed task, its own death and Ctrl-C.

It needs root and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
"""

import re
import signal
import subprocess
from pathlib import Path

from scripts.support import slurm
from scripts.support.checking import enter_namespaces, expect, profiles, wait_until
from scripts.support.places import fresh, suitecut
from scripts.support.running import ask, run

COLLECT = ["collect", "--tests", "gated.tsv", "--calls"]
# Kills its task if told to. Else it says which task runs it, and waits for as long as the file `hold` exists.
GATE = '[ -z "$POISON" ] || kill -KILL $PPID; '
GATE += 'echo "$SLURM_JOB_ID $PPID" > task.tmp; mv task.tmp task; while [ -e hold ]; do sleep 0.1; done; '


class Demo:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        run([suitecut(), "demo", folder])
        tests = [line for line in (folder / "tests.tsv").read_text().splitlines() if not line.startswith("#")]
        tests[20] = tests[20].replace("\t", "\t" + GATE, 1)
        (folder / "gated.tsv").write_text("\n".join(tests))
        run([suitecut(), *COLLECT, "-o", "local.db"], folder)

    def submit(self, *sbatch_options: str) -> subprocess.Popen[str]:
        farm = ["-o", "farm.db", "--on", "slurm", "--shards", "4", "--", *sbatch_options]
        pipe = subprocess.PIPE
        return subprocess.Popen([suitecut(), *COLLECT, *farm], cwd=self.folder, stdout=pipe, stderr=pipe, text=True)

    def submit_and_hold(self, *sbatch_options: str) -> subprocess.Popen[str]:
        """A run with one task that is stuck in a test."""
        for name in ("task", "farm.db"):
            (self.folder / name).unlink(missing_ok=True)
        (self.folder / "hold").touch()
        collect = self.submit(*sbatch_options)
        wait_until((self.folder / "task").exists, "a task reaches the gate")
        return collect

    def finish(self, collect: subprocess.Popen[str]) -> str:
        """Opens the gate, checks the result, and returns the run's warnings."""
        (self.folder / "hold").unlink(missing_ok=True)
        _, warnings = collect.communicate(timeout=180)
        expect(collect.returncode == 0, f"collect exited with {collect.returncode}:\n{warnings}")
        expect(profiles(self.folder / "farm.db") == profiles(self.folder / "local.db"), "the profiles differ")
        found = [run([suitecut(), "redundant", store, "--json"], self.folder) for store in ("farm.db", "local.db")]
        expect(len({result.count('"keep"') for result in found}) == 1, "the call sequences differ")
        return warnings


def jobs_so_far() -> int:
    return len(run(["squeue", "--noheader", "--array", "--states=all"]).splitlines())


def a_killed_task_is_submitted_again(demo: Demo) -> None:
    collect = demo.submit_and_hold("--comment=passed on")
    expect(set(slurm.queue("%k")) == {"passed on"}, "an option did not reach sbatch")
    _, worker = (demo.folder / "task").read_text().split()
    run(["kill", "-KILL", worker])
    expect("submitting lost or failed shards again" in demo.finish(collect), "the lost shard was not reported")


def a_killed_run_takes_up_its_jobs_again(demo: Demo) -> None:
    wait_until(lambda: not slurm.queue(), "the queue is empty")
    before = jobs_so_far()
    collect = demo.submit_and_hold()
    collect.kill()
    collect.communicate()
    demo.finish(demo.submit())
    expect(jobs_so_far() == before + 4, "shards were submitted twice")


def ctrl_c_cancels_the_jobs(demo: Demo) -> None:
    collect = demo.submit_and_hold()
    collect.send_signal(signal.SIGINT)
    collect.communicate(timeout=60)
    expect(collect.returncode == 130, f"collect exited with {collect.returncode}")
    wait_until(lambda: not slurm.queue(), "the jobs are cancelled")
    expect(not (demo.folder / "farm.db").exists(), "an interrupted run left a store")
    demo.finish(demo.submit())


def a_shard_that_keeps_failing_is_named(demo: Demo) -> None:
    collect = demo.submit("--export=ALL,POISON=1")
    _, error = collect.communicate(timeout=180)
    expect(collect.returncode == 3 and re.search(r"shard \d of 4", error), f"it said:\n{error}")


def mutants_get_the_verdicts_of_a_local_run(demo: Demo) -> None:
    run([suitecut(), "collect", "--tests", "tests.tsv", "-o", "plain.db"], demo.folder)
    mutate = ["mutate", "--store", "plain.db", "--by-output", "--sample", "6", "--max-tries", "20", "-o", "kills.db"]

    def statuses(*where: str) -> list[str]:
        return [mutant["status"] for mutant in ask(*mutate, *where, cwd=demo.folder)["mutants"]]

    farmed = statuses("--on", "slurm", "--shards", "2")
    expect("killed" in farmed and farmed == statuses(), f"the farm's verdicts are {farmed}")


def several_suites_are_measured_together(demo: Demo) -> None:
    suites = [f"[[suite]]\nname = '{name}'\ntests = 'tests.tsv'\n" for name in ("one", "two")]
    (demo.folder / "suitecut.toml").write_text("".join(suites))
    run([suitecut(), "collect", "-o", "here.db"], demo.folder)
    run([suitecut(), "collect", "-o", "there.db", "--on", "slurm", "--shards", "2"], demo.folder)
    expect(profiles(demo.folder / "there.db") == profiles(demo.folder / "here.db"), "the profiles differ")


def main() -> None:
    enter_namespaces("--net")
    slurm.start(fresh("slurm", "cluster"))
    demo = Demo(fresh("slurm", "demo"))
    for check in (
        a_killed_task_is_submitted_again,
        a_killed_run_takes_up_its_jobs_again,
        ctrl_c_cancels_the_jobs,
        a_shard_that_keeps_failing_is_named,
        mutants_get_the_verdicts_of_a_local_run,
        several_suites_are_measured_together,
    ):
        check(demo)
        print("ok:", check.__name__.replace("_", " "), flush=True)


if __name__ == "__main__":
    main()
