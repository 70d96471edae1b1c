"""A real Slurm cluster of one node. Start it only in a network namespace of its own: it takes Slurm's usual ports."""

import os
import socket
import subprocess
from pathlib import Path

from .checking import wait_until
from .running import run

CONFIG = """\
ClusterName=local
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def start(folder: Path) -> None:
    """Starts the daemons, with their state and logs in `folder`, and points Slurm's commands at them."""
    run(["ip", "link", "set", "lo", "up"])
    # With no address but 127.0.0.1, glibc looks up no name at all.
    run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"])
    for name in ("state", "spool"):
        (folder / name).mkdir()
    (folder / "slurm.conf").write_text(CONFIG.format(host=socket.gethostname().split(".")[0], folder=folder))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")

    def daemon(*command: str) -> None:
        with (folder / f"{command[0]}.log").open("w") as log:
            subprocess.Popen(command, stdout=log, stderr=log)

    run(["mungekey", "--create", "--keyfile", folder / "munge.key"])
    files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
    daemon("munged", "--foreground", f"--socket={folder}/munge.sock", "--origin=127.0.0.1", *files)
    wait_until((folder / "munge.sock").exists, f"munged listens; see {folder}")
    daemon("slurmctld", "-D")
    daemon("slurmd", "-D")
    wait_until(
        lambda: run(["sinfo", "-h", "-o", "%t"], codes=(0, 1)).strip() == "idle", f"the node is up; see {folder}"
    )


def queue(columns: str = "%i") -> list[str]:
    """One line for each task that waits or runs."""
    return run(["squeue", "--noheader", "--array", "--format", columns]).splitlines()
