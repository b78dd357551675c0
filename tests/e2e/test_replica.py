"""A lost machine: the replica that the real Litestream keeps, and `gradefs restore`."""
import os
import shutil
import signal
import time

import pytest

from contests import FIVE_HOURS, ago, contest_files, zipped
from grader import Grader
from harness import PROBLEMS, SUM_PY, eventually, gradefs, is_running, write_tree
from replicas import caught_up, litestream, litestream_of, restore, trouble  # noqa: F401
from sites import Visitor

with_litestream = pytest.mark.usefixtures("litestream")


def plain(folder, **settings):
    """A grader with one problem, which is quick to start."""
    problems = folder / "problems"
    shutil.copytree(PROBLEMS / "sum", problems / "sum", dirs_exist_ok=True)
    return Grader(folder, problems=problems, runners=0, **settings)


def attempt_of(claim):
    return int(claim.name.split(".")[1])


def files_below(folder):
    return {path.relative_to(folder): (path.stat().st_mode, path.is_file() and path.read_bytes())
            for path in folder.rglob("*") if path.name != ".staging"}


@with_litestream
def test_restored_state_grades_its_contest_without_the_packages(tmp_path):
    replica = f"file://{tmp_path}/replica"
    people = "id,name,password\nana,Ana,correct horse\n"
    with plain(tmp_path / "old", replica=replica) as g:
        caught_up(g)
        (g / "contests/cup.zip").write_bytes(zipped(contest_files(f"start_time: {ago(hours=1)}\n{FIVE_HOURS}", people)))
        assert g.wait("cup.zip").startswith("INSTALLED")
        g.submit("sum.py", SUM_PY)
        seq = caught_up(g)
        assert f"up to date, at line {seq}" in gradefs("top", g.mount, "--once").stdout
        assert "gradefs_replica_lag_seconds 0\n" in g.read("metrics")
        last, problems, copying = g.ledger()[-1], files_below(g.state / "problems"), litestream_of(g)
        g.kill()
        eventually(lambda: not is_running(copying))
    shutil.rmtree(tmp_path / "old")

    told = restore(replica, tmp_path / "new/state")
    assert (told["seq"], told["time"], told["runs"]) == (last["seq"], last["time"], 1)
    gradefs("fsck", tmp_path / "new/state")
    assert files_below(tmp_path / "new/state/problems") == problems
    with Grader(tmp_path / "new", "--site=127.0.0.1:0", problems=None) as g:
        assert g.wait("sum.py").startswith("AC ")
        ana = Visitor(int(g.log.read_text().split("127.0.0.1:")[1].split()[0].rstrip("./")), "ana", "correct horse")
        assert ana.get("/fs/contests/cup/problems/echo/statement/en.md").body == b"Statement of echo\n"
        run = ana.send("PUT", "/fs/contests/cup/queue/new/A.py", "print(input())").reply().json["run"]
        assert int(run) == told["next_run"]
        assert ana.get("/fs/contests/cup/wait/A.py").body.startswith(b"AC")
        ana.link.close()


@with_litestream
def test_replica_is_kept_from_an_empty_grader_and_from_one_that_was_replaced(tmp_path):
    replica = tmp_path / "replica"
    with plain(tmp_path / "old", replica=replica) as old:
        old.submit("sum.py", SUM_PY)
    with plain(tmp_path / "empty", replica=replica) as g:
        assert "another grader's state" in trouble(g)
    assert restore(replica, tmp_path / "new/state")["runs"] == 1
    with plain(tmp_path / "new", replica=replica) as g:
        g.submit("sum.2.py", SUM_PY)
    with old:
        assert "out of date" in trouble(old)
    assert restore(replica, tmp_path / "third")["runs"] == 2


@with_litestream
def test_replica_is_kept_from_a_grader_on_an_older_backup(tmp_path):
    replica = tmp_path / "replica"
    with plain(tmp_path / "old", replica=replica) as old:
        gradefs("backup", old.state, tmp_path / "backup")
        old.submit("sum.py", SUM_PY)
    assert restore(tmp_path / "backup", tmp_path / "new/state")["runs"] == 0
    with plain(tmp_path / "new", replica=replica) as g:
        assert "another grader's state" in trouble(g)
    assert restore(replica, tmp_path / "third")["runs"] == 1


@with_litestream
def test_failing_replica_is_reported_stops_nothing_and_is_made_whole_again(tmp_path):
    with plain(tmp_path, replica=tmp_path / "disk/replica") as g:
        assert "No such file" in trouble(g)
        g.submit("sum.1.py", SUM_PY)
        assert "gradefs_replica_failing 1\n" in g.read("metrics") and g.status()["replica"]["lag_lines"] == 2
        (tmp_path / "disk").mkdir()
        caught_up(g)
        os.kill(litestream_of(g), signal.SIGKILL)
        g.submit("sum.2.py", SUM_PY)
        caught_up(g)
        (tmp_path / "disk/replica").rename(tmp_path / "gone")
        g.submit("sum.3.py", SUM_PY)
        caught_up(g)
    assert all(words in g.log.read_text() for words in ("by a signal", "lost its content", "written again"))
    assert restore(tmp_path / "disk/replica", tmp_path / "restored")["runs"] == 3


@with_litestream
@pytest.mark.parametrize("part", ["database", "problems"])
def test_replica_that_has_lost_one_part_is_made_whole_again(tmp_path, part):
    with plain(tmp_path, replica=tmp_path / "replica") as g:
        caught_up(g)
        (tmp_path / "replica" / part).rename(tmp_path / "gone")
        eventually(lambda: "lost its content" in g.log.read_text())
        g.submit("sum.py", SUM_PY)
        caught_up(g)
    assert restore(tmp_path / "replica", tmp_path / "restored")["runs"] == 1


@with_litestream
def test_lasting_complaint_of_litestream_is_logged_once(tmp_path):
    (tmp_path / "file").touch()
    with plain(tmp_path, replica=tmp_path / "file") as g:
        assert "not a directory" in trouble(g)
    assert g.log.read_text().count("not a directory") == 1  # the stop has tried again


def test_restore_fills_the_empty_folder_that_a_link_names(tmp_path):
    with plain(tmp_path) as g:
        g.submit("sum.py", SUM_PY)
    (tmp_path / "disk").mkdir()
    (tmp_path / "link").symlink_to("disk")
    assert restore(g.state, tmp_path / "link")["runs"] == 1
    assert (tmp_path / "link").is_symlink() and (tmp_path / "disk/gradefs.db").exists()


def test_restore_refuses_a_mount_point_and_tells_the_way_out(tmp_path):
    with plain(tmp_path) as g:
        assert "folder inside it" in gradefs("restore", g.state, g.mount, status=3).stderr


@with_litestream
def test_replica_misses_no_commit_while_the_log_starts_over(tmp_path):
    with plain(tmp_path, replica=tmp_path / "replica", log_level="debug") as g:
        caught_up(g)
        runs, deadline = 0, time.monotonic() + 120
        while g.log.read_text().count("Commits were held") < 2:
            assert time.monotonic() < deadline
            runs += 1
            g.submit(f"sum.{runs}.py", f"# {os.urandom(25000).hex()}")
            time.sleep(0.002)
    assert "not being written" not in g.log.read_text()
    assert restore(tmp_path / "replica", tmp_path / "restored")["runs"] == runs


def test_missing_litestream_is_reported_and_stops_nothing(tmp_path):
    empty = write_tree(tmp_path, {"bin/.keep": ""}) / "bin"
    (empty / "fusermount3").symlink_to(shutil.which("fusermount3"))
    g = plain(tmp_path, replica=tmp_path / "replica")
    try:
        g.start(env={"PATH": str(empty)})
        g.submit("sum.py", SUM_PY)
        assert "Install Litestream" in trouble(g) and "Install Litestream" in g.log.read_text()
        assert "Trouble" in gradefs("top", g.mount, "--once").stdout
    finally:
        g.close()
    told = gradefs("restore", empty, tmp_path / "new", env={**os.environ, "PATH": str(empty)}, status=4).stderr
    assert "Install Litestream" in told


def test_restored_backup_uses_no_run_id_or_attempt_number_again(tmp_path):
    with plain(tmp_path / "old") as g:
        g.submit("sum.final.py", SUM_PY)
        g.finish(g.claim())
        g.submit("sum.waiting.py", SUM_PY)
        gradefs("backup", g.state, tmp_path / "backup")
        g.finish(g.claim())
        g.submit("sum.lost.py", SUM_PY)
        (g / "queue/rejudge").write_text("problem=sum\n")
        used = max(attempt_of(g.claim(f"r{i}")) for i in range(3))

    done = gradefs("restore", tmp_path / "backup", tmp_path / "new/state", "--ledger", g.state / "ledger.jsonl")
    assert "Run 3 (sum.lost.py) is lost" in done.stdout
    with plain(tmp_path / "new") as g:
        assert attempt_of(claim := g.claim()) > used + 100
        g.finish(claim)
        (g / "queue/rejudge").write_text("1\n")
        assert attempt_of(claim := g.claim()) > used + 100
        g.finish(claim)
        g.submit("sum.new.py", SUM_PY)
        assert g.ledger("submitted")[-1]["run_id"] > 100000 and attempt_of(g.claim()) == 1
    gradefs("fsck", g.state)


@with_litestream
def test_restore_refuses_what_it_cannot_use_and_leaves_nothing(tmp_path):
    write_tree(tmp_path, {"empty/.keep": "", "taken/file": ""})
    assert "not a folder" in gradefs("restore", tmp_path / "none", tmp_path / "new", status=3).stderr
    assert "The replica has no" in gradefs("restore", tmp_path / "empty", tmp_path / "new", status=3).stderr
    assert "exists already" in gradefs("restore", tmp_path / "empty", tmp_path / "taken", status=3).stderr
    assert sorted(os.listdir(tmp_path)) == ["empty", "taken"]
