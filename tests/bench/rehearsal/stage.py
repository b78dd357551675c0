"""A grader of the rehearsal's own, on loopback, which faults can be done to."""
import contextlib
import os
import re
import shutil
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

from check import Loss
from wire import Door, Failed

sys.path.append(str(Path(__file__).resolve().parents[2] / "e2e"))
from disks import Disk, can_mount_disks  # noqa: E402
from harness import BUILD, gradefs  # noqa: E402
from https import Certificates  # noqa: E402
from sites import Site  # noqa: E402

DISK_MIB, DISK_KIB_PER_RUN = 64, 40

# Where tests/setup puts it.
os.environ["PATH"] = f"{BUILD}/tools/litestream/bin:{os.environ['PATH']}"


def lacks(fault: str) -> str | None:
    """What this machine lacks for that fault."""
    if fault == "disk" and not can_mount_disks():
        return "root, and loop devices"
    if fault == "loss" and not shutil.which("litestream"):
        return "Litestream"
    return None


class Stage:
    def __init__(self, stack: contextlib.ExitStack, folder: Path, faults: list[str], runs: int) -> None:
        state, self.replica = folder / "state", folder / "replica"
        if "disk" in faults:
            self.disk = Disk(folder, "tmpfs", DISK_MIB + runs * DISK_KIB_PER_RUN // 1024)
            stack.callback(self.disk.close)
            state = self.disk.path / "state"
        certificates = Certificates(folder / "certs")
        # Every client is at one address, as in a hall behind one router.
        self.grader = Site(folder, certificates, state=state, problems=None, cache=folder / "cache",
                           max_connections=100_000, site_certificate=certificates.folder / "server.pem",
                           site_key=certificates.folder / "server-key.pem",
                           **({"replica": self.replica} if "loss" in faults else {}))
        stack.enter_context(self.grader)
        authority = certificates.folder / "ca.pem"
        self.site = Door(self.grader.site_url, authority)
        self.admin = Door(self.grader.url, authority, certificates.of("admin"))
        self.runner = Door(self.grader.url, authority, certificates.of("runner"))
        self.earlier_peak = 0.0

    def peak_mib(self) -> float:
        """The most resident memory that any of its daemons has had."""
        status = Path(f"/proc/{self.grader.process.pid}/status").read_text()
        return max(self.earlier_peak, int(status.split("VmHWM:")[1].split()[0]) / 1024)

    def check(self) -> None:
        process = self.grader.process
        if process and process.poll() is not None:
            raise Failed(f"The grader exited with {process.returncode}:\n{self.grader.log.read_text()[-4000:]}")

    def kill(self) -> None:
        self.earlier_peak = self.peak_mib()
        self.grader.kill()

    def start(self) -> None:
        self.grader.start()

    def lose_and_restore(self) -> tuple[Loss, list[dict[str, Any]]]:
        """With the grader down. Also gives the ledger's lines that were lost."""
        ledger = self.grader.ledger_file()
        shutil.rmtree(self.grader.state)
        report = gradefs("restore", self.replica, self.grader.state).stdout
        seq, time = re.search(r"seq=(\d+) time=(\S+)", report).groups()
        lost = ledger[int(seq):]
        runs = {line["run_id"] for line in lost if line["event"] == "submitted"}
        return Loss(datetime.fromisoformat(time).timestamp(), runs), lost

    def check_state(self) -> None:
        report = gradefs("fsck", self.grader.state, status=None)
        if report.returncode != 0:
            raise Failed(f"The state folder is not sound:\n{report.stdout}{report.stderr}")
