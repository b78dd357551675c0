"""Starting, stopping and restarting the daemon, and its configuration file."""
import hashlib
import os
import signal
import subprocess

import pytest

from grader import Grader, need_fuse
from harness import BUILD, PROBLEMS, ROOT, SUM_PY, WRONG_PY, children, eventually, gradefs, is_running, write_tree


@pytest.fixture
def mnt(tmp_path):
    """A mount point for a daemon in the background."""
    need_fuse()
    yield tmp_path / "mnt"
    gradefs("unmount", tmp_path / "mnt", status=None)


def mount(mnt, *arguments, **options):
    return gradefs("mount", mnt, "--state", mnt.with_name("state"), "--runners", 1, *arguments, **options)


def daemon_pid(mnt):
    return int((mnt.with_name("state") / "lock").read_text())


def test_demo_shows_seven_real_verdicts_and_unmounts(tmp_path):
    need_fuse()
    done = subprocess.run([ROOT / "examples/demo"], capture_output=True, text=True, timeout=220,
                          env={**os.environ, "GRADEFS_BUILD": str(BUILD), "TMPDIR": str(tmp_path)})
    assert done.returncode == 0, done.stderr
    lines = done.stdout.splitlines()
    verdicts = [lines[at + 1].split()[0] for at, line in enumerate(lines) if line.startswith("$ cat $G/wait/")]
    assert verdicts == ["AC", "PA", "WA", "TLE", "MLE", "RTE", "CE"]
    assert done.stdout.count('"event":"attempt"') == 7 and os.listdir(tmp_path) == []


def test_mount_returns_when_it_works_and_unmount_when_all_is_gone(mnt):
    assert mount(mnt, "--problems", PROBLEMS).stderr == ""
    (mnt / "queue/new/sum.py").write_text(SUM_PY)
    assert (mnt / "wait/sum.py").read_text().startswith("AC")
    assert "already" in gradefs("mount", mnt, "--state", mnt.with_name("other"), "--runners", 0, status=4).stderr
    assert "Another gradefs" in gradefs("mount", mnt.with_name("2"), "--state", mnt.with_name("state"), status=4).stderr
    pid = daemon_pid(mnt)
    helpers = children(pid)
    gradefs("unmount", mnt)
    assert not is_running(pid) and os.listdir(mnt) == []
    eventually(lambda: not any(map(is_running, helpers)))
    assert "no gradefs" in gradefs("unmount", mnt, status=3).stderr


@pytest.mark.parametrize("with_helpers", [False, True], ids=["daemon", "daemon and fusermount3"])
def test_mounting_again_after_a_kill_just_works(mnt, with_helpers):
    mount(mnt, "--problems", PROBLEMS)
    (mnt / "queue/new/sum.py").write_text(SUM_PY)
    verdict = (mnt / "wait/sum.py").read_text()
    pid = daemon_pid(mnt)
    helpers = children(pid)
    for helper in helpers if with_helpers else []:
        with open(f"/proc/{helper}/comm") as name:
            if name.read().startswith("fusermount"):
                os.kill(helper, signal.SIGKILL)
    os.kill(pid, signal.SIGKILL)
    mount(mnt)
    assert (mnt / "verdicts/sum.py").read_text() == verdict
    eventually(lambda: not any(map(is_running, helpers)))
    assert (mnt / "problems/sum").is_dir()


def test_verdicts_survive_a_restart_and_unfinished_runs_are_graded_after_it(tmp_path):
    with Grader(tmp_path, runners=0) as g:
        for name, source in {"sum.done.py": WRONG_PY, "sum.claimed.py": SUM_PY, "sum.waiting.py": WRONG_PY}.items():
            g.submit(name, source)
        g.finish(g.claim())
        g.claim()
        (g / "queue/tmp/staged").write_text("x")
        before = g.read("ledger")
    with Grader(tmp_path, runners=1) as g:
        assert [g.wait(f"sum.{label}.py")[:2] for label in ("done", "claimed", "waiting")] == ["AC", "AC", "WA"]
        assert g.list("queue/tmp") == [] and g.read("ledger").startswith(before)
        hashes = ["0" * 64] + [hashlib.sha256(line.encode()).hexdigest() for line in g.read("ledger").splitlines()]
        assert [(line["seq"], line["prev"]) for line in g.ledger()] == list(enumerate(hashes[:-1], 1))
        assert g.read("ledger") == (g.state / "ledger.jsonl").read_text()


def test_stop_ends_blocked_readers(tmp_path):
    with Grader(tmp_path, runners=0) as g:
        g.submit("sum.py", SUM_PY)
        with (g / "events").open() as events, (g / "wait/sum.py").open() as wait:
            readers = [subprocess.Popen(["cat"], stdin=file, stderr=subprocess.DEVNULL) for file in (events, wait)]
    assert readers[0].wait(timeout=30) in (0, 1) and readers[1].wait(timeout=30) == 1


def test_bad_package_in_the_folder_is_reported_and_sighup_reads_the_folder_again(mnt, tmp_path):
    folder = write_tree(tmp_path / "problems", {"good/1.in": "1", "good/1.out": "1", "bad/1.in": "1", "README": ""})
    assert '"bad" is not installed' in mount(mnt, "--problems", folder).stderr
    assert os.listdir(mnt / "problems") == ["good"] and os.listdir(mnt / "queue/rejected") == ["bad"]
    write_tree(folder, {"bad/1.out": "1"})
    os.kill(daemon_pid(mnt), signal.SIGHUP)
    eventually(lambda: os.listdir(mnt / "problems") == ["bad", "good"])
    assert os.listdir(mnt / "queue/rejected") == []


@pytest.mark.parametrize("cases", ["", "cases/"])
def test_folder_of_problems_may_be_one_problem(mnt, tmp_path, cases):
    mount(mnt, "--problems", f"{write_tree(tmp_path / 'one', {f'{cases}1.in': '1', f'{cases}1.out': '1'})}/")
    assert os.listdir(mnt / "problems") == ["one"]


@pytest.mark.parametrize("setting", ["problems", "contests"])
def test_missing_folder_is_refused_by_its_settings_name(tmp_path, setting):
    folders = ["--state", tmp_path / "state", f"--{setting}", tmp_path / "gone"]
    said = gradefs("mount", tmp_path / "mnt", *folders, status=None)
    assert said.returncode and f"The setting {setting} " in said.stderr and "No such file" in said.stderr


def test_mount_that_would_hide_its_own_state_is_refused(tmp_path):
    assert "would hide the state" in gradefs("mount", tmp_path, "--state", tmp_path / "state", status=2).stderr


def test_configuration_file_as_windows_saves_it(mnt, tmp_path):
    text = f"\ufeff# mine\r\n\r\nProblems = {PROBLEMS}\r\nMAX-SOURCE=1 KiB \r\n"
    mount(mnt, "--config", write_tree(tmp_path, {"g.conf": text}) / "g.conf")
    with pytest.raises(OSError, match="too large"):
        (mnt / "queue/new/sum.py").write_text("#" * 1025)


@pytest.mark.parametrize("line, message", [
    ("max_sorce = 1MiB", 'no setting "max_sorce". Did you mean "max_source"?'),
    ("max_source = 1MB", 'max_source is "1MB", but must be a size'),
    ("start_deadline = 10", 'start_deadline is "10", but must be a time with its unit'),
    ("max_attempts = 0", "max_attempts is 0, but must be at least 1"),
    ("scoring = fair", "omegaup or published"),
    ("runners 4", "key = value"),
    ("[queue]\nrunners = 4", "no section [queue]"),
])
def test_unknown_key_or_bad_value_is_refused_by_name(tmp_path, line, message):
    write_tree(tmp_path, {"g.conf": line + "\n"})
    done = mount(tmp_path / "mnt", "--config", tmp_path / "g.conf", status=3)
    assert message in done.stderr and "g.conf" in done.stderr and not (tmp_path / "state").exists()


def test_max_name_leaves_room_for_the_embedded_runners_names(tmp_path):
    done = gradefs("serve", "-f", "--state", tmp_path, "--runners", 1, "--set", "max_name=6", status=2)
    assert "at least 16" in done.stderr
