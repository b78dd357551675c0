"""A database that is damaged or has lost commits: what a start, other users, a backup and `recover` make of it."""
import errno
import json
import os
import shutil
import signal
import subprocess

import pytest

from grader import WA, Grader
from harness import GRADEFS, eventually, gradefs
from queueing import assert_clean, finish_all, grade, refused, rejudge, running

RUNS = 12
PAGE = 4096


def grader(state):
    return Grader(state.parent, state=state, runners=0, cgroups="off")


@pytest.fixture(scope="module")
def killed(tmp_path_factory):
    """A state whose run 1 is in the database and in a backup. Its result and the other runs are in the -wal file."""
    folder = tmp_path_factory.mktemp("killed")
    with grader(folder / "state") as g:
        g.submit("sum.1.py", "pass")
    gradefs("backup", folder / "state", folder / "backup")
    with grader(folder / "state") as g:
        g.finish(g.claim())
        for number in range(2, RUNS + 1):
            g.submit(f"sum.{number}.py", "pass")
        g.kill()
    return folder


@pytest.fixture
def state(killed, tmp_path):
    return shutil.copytree(killed / "state", tmp_path / "state")


@pytest.fixture
def restored(killed, tmp_path):
    return shutil.copytree(killed / "backup", tmp_path / "restored")


def flip(path, fraction):
    data = bytearray(path.read_bytes())
    data[int(len(data) * fraction)] ^= 1
    path.write_bytes(data)


def tear_ledger(state):
    """As when a power cut has also left zeros in the ledger's unsynced end."""
    lines = (state / "ledger.jsonl").read_bytes().splitlines(keepends=True)
    (state / "ledger.jsonl").write_bytes(b"".join([*lines[:5], *(bytes(len(line)) for line in lines[5:8]), *lines[8:]]))
    (state / "gradefs.db-wal").unlink()


LOSSES = {
    "a bit in the log": lambda state: flip(state / "gradefs.db-wal", 0.5),
    "a bit in its header": lambda state: flip(state / "gradefs.db-wal", 0),
    "the log cut": lambda state: os.truncate(state / "gradefs.db-wal", 100_000),
    "the log removed": lambda state: (state / "gradefs.db-wal").unlink(),
    "and the ledger torn": tear_ledger,
    "the database removed": lambda state: [path.unlink() for path in state.glob("gradefs.db*")],
}


def assert_goes_on_from(state, next_run):
    with grader(state) as g:
        kept = len(g.list("runs"))
        assert g.status()["runs"] == kept
        finish_all(g)
        grade(g, "sum.next.py", WA)
        assert f"run={next_run}" in g.wait("sum.next.py").split()
        assert not (g / f"runs/{next_run - 1}").exists()
        with refused(errno.ENOENT):
            rejudge(g, next_run - 1)
        rejudge(g, next_run)
        g.finish(g.claim())
        assert g.status()["runs"] == kept + 1
        assert g.ledger("lost")[-1]["last_run_id"] == next_run - 1
    assert "sum.next.py" in gradefs("changes", state).stdout
    assert_clean(state)
    return kept


@pytest.mark.parametrize("loss", LOSSES)
def test_start_stops_when_commits_are_lost_and_recover_reuses_no_id(state, loss):
    LOSSES[loss](state)
    ledger = (state / "ledger.jsonl").read_bytes()
    for _ in range(2):
        assert "gradefs recover" in gradefs(*grader(state).arguments, status=3, timeout=60).stderr
    assert "gradefs recover" in gradefs("fsck", state, status=1).stdout

    told = gradefs("recover", state).stdout
    assert told.endswith(f" next_run={RUNS + 1}\n")
    assert f"Run {RUNS} (sum.{RUNS}.py) is lost." in told
    assert [path.read_bytes() for path in state.glob("ledger.jsonl.lost-*")] == [ledger]
    assert gradefs("recover", state).stdout == f"recovered: lost_lines=0 next_run={RUNS + 1}\n"
    kept = assert_goes_on_from(state, RUNS + 1)
    if loss != "and the ledger torn":
        assert told.count("must be submitted again") == RUNS - kept


def test_damaged_log_outlives_a_refused_start_and_recover(state):
    flip(state / "gradefs.db-wal", 0.5)
    log = (state / "gradefs.db-wal").read_bytes()
    gradefs(*grader(state).arguments, status=3, timeout=60)
    gradefs("recover", state)
    assert [path.read_bytes() for path in state.glob("gradefs.db-wal.lost-*")] == [log]


def test_log_that_is_put_back_after_a_refused_start_loses_nothing(state, tmp_path):
    (state / "gradefs.db-wal").rename(tmp_path / "log")
    gradefs(*grader(state).arguments, status=3, timeout=60)
    (tmp_path / "log").rename(state / "gradefs.db-wal")
    with grader(state) as g:
        assert g.status()["runs"] == RUNS
    assert_clean(state)


def test_restored_backup_skips_the_ids_of_a_newer_ledger(state, restored):
    told = gradefs("recover", restored, "--ledger", state / "ledger.jsonl").stdout.splitlines()
    assert told[0] == "Run 1 (sum.1.py) has lost its result, AC. It must be graded again."
    assert told[1:-1] == [f"Run {n} (sum.{n}.py) is lost. It must be submitted again." for n in range(2, RUNS + 1)]
    assert assert_goes_on_from(restored, RUNS + 1) == 1


def test_restored_backup_skips_to_a_given_id_and_never_goes_back(restored):
    assert gradefs("recover", restored, "--last-run=5000").stdout.endswith("next_run=5001\n")
    assert gradefs("recover", restored, "--last-run=7").stdout.endswith("next_run=5001\n")
    assert_goes_on_from(restored, 5001)
    gradefs("recover", restored, "--last-run=6000")
    with grader(restored) as g:
        g.submit("sum.later.py", "pass")
        assert (sorted(g.list("runs")), g.status()["runs"]) == (["1", "5001", "6001"], 3)


def test_recover_refuses_what_it_cannot_use_and_changes_nothing(state, restored, tmp_path):
    before = (restored / "ledger.jsonl").read_bytes()
    other = tmp_path / "other.jsonl"
    other.write_text(json.dumps({"seq": 1, "time": "2001-01-01T00:00:00Z", "event": "submitted", "run_id": 9}) + "\n")
    assert "another grader's" in gradefs("recover", restored, "--ledger", other, status=3).stderr
    assert "no line of a ledger" in gradefs("recover", restored, "--ledger", state / "lock", status=3).stderr
    assert "No such file" in gradefs("recover", restored, "--ledger", tmp_path / "none", status=3).stderr
    assert "not a state folder" in gradefs("recover", tmp_path / "none", status=3).stderr
    gradefs("recover", restored, "--last-run=-1", status=2)
    assert gradefs("recover", restored).stdout == "recovered: lost_lines=0 next_run=2\n"
    assert (restored / "ledger.jsonl").read_bytes() == before and not (tmp_path / "none").exists()


def test_bad_page_fails_only_the_requests_that_need_it(tmp_path):
    state = tmp_path / "state"
    with grader(state) as g:
        for number in range(1, 21):
            grade(g, f"sum.{number}.py", source=f"# source {number}." + " " * 1000)
    database = bytearray((state / "gradefs.db").read_bytes())
    at = database.rindex(b"# source 8.") // PAGE * PAGE
    database[at:at + PAGE] = bytes(PAGE)
    (state / "gradefs.db").write_bytes(database)
    with grader(state) as g:
        for number in range(3):
            with refused(errno.EIO):
                g.read("runs/8/source")
            grade(g, f"sum.new{number}.py")
            with refused(errno.EIO):
                rejudge(g, "8")
            assert g.wait(f"sum.new{number}.py").startswith("AC ")


def alter_case(state):
    next(state.glob("problems/*/cases/small.out")).write_text("0\n")


def alter_source(state):
    with grader(state) as g:
        g.submit("sum.marked.py", "# a+b")
    (state / "gradefs.db").write_bytes((state / "gradefs.db").read_bytes().replace(b"# a+b", b"# a-b"))


@pytest.mark.parametrize("damage, fault", [(alter_case, "/state/problems/"), (alter_source, "does not match its SHA"),
                                           (LOSSES["a bit in the log"], "lost work that was acknowledged")],
                         ids=["a case", "a source", "the log"])
def test_backup_does_not_call_a_damaged_copy_good(state, tmp_path, damage, fault):
    damage(state)
    for ending in ("kept as", "exists already"):
        said = gradefs("backup", state, tmp_path / "backups/monday", status=1).stderr
        assert fault in said and ending in said and "holds everything" not in said
        assert os.listdir(tmp_path / "backups") == ["monday.damaged"]


def paused_backup(state, destination):
    """A backup that stops itself at its first copy of a problem's file, by when its database is whole."""
    return running("strace", "-D", "-o", os.devnull, "-e", "trace=sendfile", "-e", "inject=sendfile:signal=STOP:when=1",
                   GRADEFS, "backup", state, destination, env={**os.environ, "LSAN_OPTIONS": "detect_leaks=0"},
                   stderr=subprocess.DEVNULL)


def await_pause(process):
    eventually(lambda: os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WNOHANG))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_interrupted_backup_leaves_no_copy_and_a_running_one_is_left_alone(restored, tmp_path, number):
    backups = tmp_path / "backups"
    (backups / ".monday.backup").mkdir(parents=True)
    (backups / ".monday.backup/gradefs.db").write_text("somebody's own")
    with paused_backup(restored, backups / "monday") as process:
        await_pause(process)
        gradefs("backup", restored, backups / "tuesday")
        assert len(list(backups.glob(".monday.*/gradefs.db"))) == 2
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        assert process.wait(timeout=60) == -number
    if number == signal.SIGKILL:
        gradefs("backup", restored, backups / "wednesday")
        shutil.rmtree(backups / "wednesday")
    assert sorted(os.listdir(backups)) == [".monday.backup", "tuesday"]
