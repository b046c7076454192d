"""A real Slurm cluster of its own: munged, slurmctld, and two one-core nodes on loopback.

As a program, it runs a command with such a cluster: python3 tests/support/cluster.py COMMAND...
"""

import contextlib
import getpass
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

NODES = ["n1", "n2"]
DAEMONS = {name: f"/usr/sbin/{name}" for name in ["munged", "slurmctld", "slurmd"]}

# The prolog gives each node its own /dev and /sys, as far as kernkit's search for GPUs goes.
PROLOG = '#!/bin/sh\necho "export KERNKIT_SYSROOT={folder}/$SLURMD_NODENAME"\n'
CONFIGURATION = """
ClusterName=kernkit
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/%n.spool
SlurmdParameters=config_overrides
TaskProlog={folder}/prolog
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
ReturnToService=2
KillWait=5
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[1]} CPUs=1
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[2]} CPUs=1
PartitionName=main Nodes=n1,n2 Default=YES PriorityTier=1
PartitionName=urgent Nodes=n1,n2 PriorityTier=2
PartitionName=closed Nodes=n1,n2 State=DOWN
"""


def wait_until(condition, seconds=90):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, f"still false after {seconds} s"
        time.sleep(0.1)
    return result


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.env = {"SLURM_CONF": str(folder / "slurm.conf")}
        self.daemons = {}

    def client(self, *command):
        result = subprocess.run(command, env=os.environ | self.env, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def jobs(self, states="all", fields="%i"):
        options = ["--noheader", "--array", f"--states={states}", f"--format={fields}"]
        return self.client("squeue", *options).splitlines()

    def active_jobs(self):
        return self.jobs("pending,running,completing")

    def start(self, name, *command):
        with open(self.folder / f"{name}.log", "a") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.daemons[name] = subprocess.Popen(
                command, env=os.environ | self.env, start_new_session=True, **streams
            )

    def stop(self, name, number=signal.SIGTERM):
        daemon = self.daemons.pop(name)
        daemon.send_signal(number)
        daemon.wait()

    def wait_for(self, condition):
        def check():
            for name, daemon in self.daemons.items():
                assert daemon.poll() is None, (self.folder / f"{name}.log").read_text()
            return condition()

        wait_until(check)

    def reset(self):
        """Leaves no job, and both nodes idle."""
        if jobs := self.active_jobs():
            self.client("scancel", "--quiet", *jobs)
        for node in NODES:
            if "down" in self.client("sinfo", "--noheader", "--nodes", node, "--format=%T"):
                self.client("scontrol", "update", f"NodeName={node}", "State=RESUME")
            if node not in self.daemons:
                self.start(node, DAEMONS["slurmd"], "-D", "-N", node)
        states = ["sinfo", "--noheader", "--Node", "--partition=main", "--format=%T"]
        self.wait_for(lambda: self.client(*states).split() == ["idle", "idle"])


def write_files(folder):
    values = {"folder": folder, "user": getpass.getuser(), "ports": free_ports(3)}
    (folder / "slurm.conf").write_text(CONFIGURATION.format(**values))
    (folder / "prolog").write_text(PROLOG.format(**values))
    (folder / "prolog").chmod(0o755)
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "state").mkdir()


@contextlib.contextmanager
def started():
    """Its folder has a short path, because socket addresses are short."""
    with tempfile.TemporaryDirectory(prefix="kk", dir="/tmp", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        folder.chmod(0o755)
        write_files(folder)
        cluster = Cluster(folder)
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ["key", "pid", "seed"]]
        files.append(f"--socket={folder}/munge.socket")
        try:
            cluster.start("munged", DAEMONS["munged"], "--foreground", *files)
            cluster.wait_for((folder / "munge.socket").exists)
            cluster.start("slurmctld", DAEMONS["slurmctld"], "-D")
            cluster.wait_for(lambda: "Running as primary" in (folder / "slurmctld.log").read_text())
            cluster.reset()
            try:
                yield cluster
            finally:
                cluster.reset()
        finally:
            for daemon in reversed([*cluster.daemons]):
                cluster.stop(daemon)


if __name__ == "__main__":
    with started() as running:
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | running.env).returncode)
