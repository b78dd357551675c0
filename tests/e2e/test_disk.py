"""The disk under the state folder loses power, or fills up. Each test mounts a small disk of its own."""
import contextlib
import errno
import os
import random
import re
import shutil
import signal
import time

import pytest

from crews import Embedded, Mounted, Remote
from disks import Disk
from grader import AC, Grader
from harness import PROBLEMS, SUM_PY, children, eventually, gradefs, is_running
from queueing import assert_clean, grade, refused, rejudge
from witness import Witness, bare_grader


@pytest.fixture
def disk(request, tmp_path):
    with contextlib.closing(Disk(tmp_path, getattr(request, "param", "ext4"))) as mounted:
        yield mounted


def test_power_loss_under_load_loses_nothing_acknowledged(disk, tmp_path):
    moments = random.Random(1)
    with bare_grader(tmp_path, state=disk.path / "state") as g:
        witness = Witness(g)
        for _ in range(8):
            with witness.busy() as expect_failures:
                time.sleep(moments.uniform(0, 0.1))
                expect_failures()
                # The daemon stops in the same instant as its disk.
                g.process.send_signal(signal.SIGSTOP)
                os.waitid(os.P_PID, g.process.pid, os.WSTOPPED)
                disk.cut_power()
            disk.power_on()
            assert_clean(g.state)
            g.start()
        witness.finish_and_verify()


def test_uploaded_problem_and_backup_outlive_a_power_loss(disk, tmp_path):
    package = shutil.make_archive(tmp_path / "sum", "zip", PROBLEMS / "sum")
    with Grader(tmp_path, state=disk.path / "state", problems=None, runners=0) as g:
        shutil.copyfile(package, g / "problems/sum.zip")
        assert g.wait("sum.zip").startswith("INSTALLED")
        for state in (g.state, disk.path / "backup"):
            if state != g.state:
                gradefs("backup", g.state, state)
            disk.cut_power()
            g.kill()
            disk.power_on()
            assert gradefs("fsck", state).stdout == "clean: runs=0 lines=1 blobs=0 versions=1\n"
            g.start()
        assert g.read("problems/sum/cases/small.in") == (PROBLEMS / "sum/cases/small.in").read_text()


def fill_for_good(disk, g):
    """The grader answers a full disk by giving back the room that its log took, so that is filled too."""
    for _ in range(2):
        disk.fill()
        g.status()


@pytest.mark.parametrize("disk", ["ext4", "tmpfs"], indirect=True)
def test_full_disk_refuses_writes_serves_reads_and_recovers_by_itself(disk, tmp_path):
    with bare_grader(tmp_path, state=disk.path / "state") as g:
        grade(g, "sum.old.py")
        g.submit("sum.running.py", "pass")
        claim = g.claim()
        views = ["ledger", "scores.csv", "verdicts/sum.old.py", "results/sum.old.py", "runs/2/source"]
        before = [g.read(view) for view in views]
        with (g / "queue/new/sum.old.py").open("w") as opened_in_time:
            opened_in_time.write("# another\n")
            fill_for_good(disk, g)
        assert g.wait("sum.old.py").startswith("REJECTED") and "disk" in g.wait("sum.old.py")
        for write in (lambda: g.submit("sum.new.py", "pass"), lambda: (g / "queue/new/sum.new.py").write_text("pass"),
                      lambda: (g / "problems/new.zip").write_text("zip"), lambda: rejudge(g, 1),
                      lambda: g.finish(claim, AC)):
            with refused(errno.ENOSPC):
                write()
        assert [g.read(view) for view in views] == before and g.read("runs/2/state") == "running\n"
        assert "full" in g.status()["store_error"] and "gradefs_store_failing 1\n" in g.read("metrics")
        assert_clean(g.state)

        disk.make_room()
        g.finish(claim)
        grade(g, "sum.new.py")
        assert [g.wait(f"sum.{name}.py").split()[-1] for name in ("running", "new")] == ["run=2", "run=3"]
        assert g.status()["store_error"] is None and "gradefs_store_failing 0\n" in g.read("metrics")
    assert_clean(g.state)


def test_status_says_that_the_disk_is_full_before_any_write_has_failed(disk, tmp_path):
    with bare_grader(tmp_path, state=disk.path / "state") as g:
        fill_for_good(disk, g)
        assert "full" in g.status()["store_error"] and "gradefs_store_failing 1\n" in g.read("metrics")
        disk.make_room()
        assert g.status()["store_error"] is None


def test_submissions_that_fill_the_disk_leave_room_for_a_result(disk, tmp_path):
    with bare_grader(tmp_path, state=disk.path / "state") as g:
        witness = Witness(g)
        (disk.path / "spare").write_bytes(bytes(1 << 20))
        fill_for_good(disk, g)
        (disk.path / "spare").unlink()
        with refused(errno.ENOSPC):
            while True:
                witness.submit()
        witness.grade()
        disk.make_room()
        witness.finish_and_verify()


def test_source_that_does_not_fit_is_refused_before_it_can_fail_a_commit(disk, tmp_path):
    with bare_grader(tmp_path, state=disk.path / "state") as g:
        (g / "queue/tmp/big").write_text("#" * 1_000_000)
        (disk.path / "spare").write_bytes(bytes(600 << 10))
        fill_for_good(disk, g)
        (disk.path / "spare").unlink()
        with refused(errno.ENOSPC):
            (g / "queue/tmp/big").rename(g / "queue/new/sum.big.py")
        assert [line["name"] for line in g.ledger("rejected")] == ["sum.big.py"]
        grade(g, "sum.small.py")


@pytest.mark.parametrize("kind", [Embedded, Mounted, Remote])
def test_runners_carry_on_when_there_is_room_again_and_the_wait_costs_no_attempt(disk, tmp_path, kind):
    with contextlib.ExitStack() as stack:
        crew = kind(stack, tmp_path, state=disk.path / "state", max_attempts=1)
        g = crew.g
        eventually(lambda: g.status()["queue"]["runner_queue_length"] == 2, timeout=120)
        with contextlib.ExitStack() as pause:
            for pid in map(crew.pid, g.list("runners")):
                os.kill(pid, signal.SIGSTOP)
                pause.callback(os.kill, pid, signal.SIGCONT)
            g.submit("sum.py", SUM_PY)
            fill_for_good(disk, g)
        eventually(lambda: "gradefs.db is full" in g.status()["store_error"], timeout=120)
        disk.make_room()
        assert g.wait("sum.py").startswith("AC 1 ")
    assert_clean(g.state)


def test_runner_whose_cache_is_full_takes_no_more_runs_until_there_is_room(disk, tmp_path):
    with Grader(tmp_path, cache=disk.path / "cache") as g:
        eventually(lambda: g.status()["queue"]["runner_queue_length"] == 1, timeout=120)
        disk.fill()
        names = [f"sum.{label}.py" for label in "abc"]
        for name in names:
            g.submit(name, SUM_PY)
        eventually(lambda: "takes no work" in g.log.read_text() or g.ledger("abandoned"))
        assert ["No space left" in line["reason"] for line in g.ledger("attempt")] == [True]
        disk.make_room()
        assert [g.wait(name).split()[0] for name in names] == ["AC"] * 3


def test_embedded_runner_that_waits_for_room_ends_with_its_daemon(disk, tmp_path):
    with Grader(tmp_path, cache=disk.path / "cache") as g:
        eventually(lambda: g.status()["queue"]["runner_queue_length"] == 1, timeout=120)
        disk.fill()
        g.submit("sum.py", SUM_PY)
        eventually(lambda: "takes no work" in g.log.read_text())
        helpers = children(g.process.pid)
        g.kill()
        eventually(lambda: not any(map(is_running, helpers)))


def test_start_or_backup_on_a_full_disk_says_so_and_harms_nothing(disk, tmp_path):
    with bare_grader(tmp_path, state=disk.path / "state") as g:
        grade(g, "sum.py")
        g.stop()
        disk.fill()
        assert "is full" in gradefs(*g.arguments, status=4).stderr
        assert re.search("is full|No space", gradefs("backup", g.state, disk.path / "backup", status=4).stderr)
        gradefs("backup", g.state, tmp_path / "elsewhere")
        assert_clean(g.state)
        assert sorted(os.listdir(disk.path)) == ["ballast", "lost+found", "state"]
        disk.make_room()
        assert g.start().wait("sum.py").startswith("AC 1 ")
