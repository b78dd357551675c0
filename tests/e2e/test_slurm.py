"""The Slurm recipe on a one-node cluster of the test's own.

The cluster and the grader live in a network namespace that has only loopback. The cluster sees no cgroups, and neither
the machine's own Slurm nor its munge."""
import contextlib
import getpass
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from grader import Tree
from harness import BUILD, ROOT, eventually, write_tree
from https import Certificates, Server

pytestmark = [pytest.mark.opt_in, pytest.mark.timeout(900),
              pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("slurmd"),
                                 reason="needs root, and the packages of: tests/setup slurm")]

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
KillWait=1
NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=all Nodes=node Default=YES State=UP
"""
NAMESPACE = """
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # Slurm resolves nothing on a machine whose only address is 127.0.0.1
hostname localhost
mount -t tmpfs tmpfs /sys/fs/cgroup
mount -t tmpfs tmpfs /run
echo ready
exec cat
"""

CASES = 12
SLOW = "import time\ntime.sleep(1)\nprint(input())\n"


class Cluster:
    def __init__(self, stack, folder):
        self.stack, self.folder = stack, folder
        write_tree(folder, {"slurm.conf": CONFIGURATION.format(folder=folder, user=getpass.getuser()),
                            "cgroup.conf": "CgroupPlugin=cgroup/v1\nCgroupAutomount=no\n", "munge.key": os.urandom(128),
                            "state/.keep": "", "spool/.keep": ""})
        (folder / "munge.key").chmod(0o600)
        self.environment = {**os.environ, "SLURM_CONF": f"{folder}/slurm.conf", "PATH": f"{BUILD}:{os.environ['PATH']}"}
        holder = stack.enter_context(subprocess.Popen(
            ["unshare", "--net", "--uts", "--mount", "sh", "-ec", NAMESPACE], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, text=True))
        assert holder.stdout.readline() == "ready\n"
        self.on_network = ["nsenter", f"--target={holder.pid}", "--net"]
        self.inside = [*self.on_network, "--uts", "--mount", f"--wd={folder}"]

    def daemon(self, *command):
        with (self.folder / f"{command[0]}.log").open("w") as log:
            process = self.stack.enter_context(subprocess.Popen(
                [*self.inside, *command], env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log))
        self.stack.callback(process.terminate)

    def __call__(self, *command):
        return subprocess.run([*self.inside, *map(str, command)], env=self.environment, stdout=subprocess.PIPE,
                              text=True, check=True, timeout=120).stdout.strip()

    def start(self):
        self.daemon("munged", "--foreground", *(f"--{option}={self.folder}/munge.{suffix}" for option, suffix in [
            ("socket", "socket"), ("key-file", "key"), ("pid-file", "pid"), ("seed-file", "seed")]))
        eventually((self.folder / "munge.socket").exists)
        self.daemon("slurmctld", "-D")
        self.daemon("slurmd", "-D", "-N", "node")
        self.await_answer("idle", "sinfo", "--noheader", "--format=%T")
        self.stack.callback(self.await_no_jobs)
        self.stack.callback(self, "scancel", "--partition=all")
        return self

    def await_answer(self, answer, *command):
        eventually(lambda: self(*command) == answer or time.sleep(0.5), timeout=180)

    def await_no_jobs(self):
        self.await_answer("", "squeue", "--noheader")


@pytest.fixture
def cluster(tmp_path):
    """munge wants a folder that anyone can enter. Its logs are kept in the test's own."""
    with tempfile.TemporaryDirectory(prefix="gradefs-slurm-") as name, contextlib.ExitStack() as stack:
        os.chmod(name, 0o755)
        stack.callback(lambda: [shutil.copy(log, tmp_path) for log in Path(name).glob("*.log")])
        yield Cluster(stack, Path(name)).start()


def test_task_cancelled_in_the_middle_of_a_run_loses_nothing(cluster, tmp_path):
    cases = {f"echo/{number:02}.{kind}": f"{number}\n" for number in range(CASES) for kind in ("in", "out")}
    problems = write_tree(tmp_path / "problems", {**cases, "echo/settings.json": '{"Limits": {"TimeLimit": "2s"}}'})
    certificates = Certificates(tmp_path / "certs")
    with contextlib.closing(Server(tmp_path, certificates, mount=True, problems=problems)) as g:
        g.start(prefix=cluster.on_network)
        sources = {"echo.slow-1.py": SLOW, "echo.slow-2.py": SLOW,
                   **{f"echo.{number}.py": "print(input())" for number in range(6)}}
        for name, source in sources.items():
            g.submit(name, source)
        job = cluster("sbatch", "--parsable", "--array=1-3", ROOT / "examples/deploy/runners.sbatch", g.url,
                      certificates.of("runner-fleet"), "--idle-time=2s")

        def halfway():
            return [claim for claim in Tree.status(g)["queue"]["running"] if claim["cases_done"] >= 1]
        eventually(lambda: len(halfway()) == 2, timeout=300)
        cluster("scancel", f"{job}_1")
        cluster.await_no_jobs()

        assert cluster("squeue", "--noheader", "--array", "--states=all", "--sort=i", "--format=%T").split() == [
            "CANCELLED", "COMPLETED", "COMPLETED"]
        assert [g.read(f"verdicts/{name}")[:4] for name in sources] == ["AC 1"] * len(sources)
        attempts = g.ledger("attempt")
    assert sorted(line["name"] for line in attempts if line["status"] == "ok") == sorted(sources)
    lost, resumed = [line for line in attempts if "skipped" in line]
    assert (lost["status"], resumed["status"], lost["run_id"]) == ("failed", "ok", resumed["run_id"])
    assert 0 < len(lost["done"]) < CASES and resumed["skipped"] == lost["done"] and resumed["cases_done"] == CASES
