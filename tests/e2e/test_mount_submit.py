"""Submitting through the mount, with the tools that people use, and what bad input gets."""
import errno
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from grader import WA
from harness import PROBLEMS, SUM_C, SUM_PY, WRONG_PY, eventually, gradefs

# $1 is the source, $2 the name in queue/new, and $G the mount.
TOOLS = {
    "cp": 'cp "$1" "$2"',
    "cp -p": 'cp -p "$1" "$2"',
    "mv from tmp": 'cp "$1" "$G/queue/tmp/x" && mv "$G/queue/tmp/x" "$2"',
    "mv from another file system": 'mv "$1" "$2"',
    "cat": 'cat "$1" > "$2"',
    "two commands": '{ head -c 20 "$1"; tail -c +21 "$1"; } > "$2"',
    "tee": 'tee "$2" < "$1" > /dev/null',
    "install": 'install -m 644 "$1" "$2"',
    "rsync": 'rsync -a "$1" "$2"',
    "shutil.copy": f'{sys.executable} -c "import shutil, sys; shutil.copy(*sys.argv[1:])" "$1" "$2"',
    "shutil.copy2": f'{sys.executable} -c "import shutil, sys; shutil.copy2(*sys.argv[1:])" "$1" "$2"',
}


def shell(g, script, *arguments, timeout=120):
    return subprocess.run(["bash", "-c", script, "bash", *arguments], env={**os.environ, "G": str(g.mount)},
                          capture_output=True, text=True, timeout=timeout)


def is_blocked(process):
    with open(f"/proc/{process.pid}/wchan") as wchan:
        return wchan.read().startswith(("request_wait_answer", "fuse_"))


def test_each_tool_submits_exactly_one_run_with_the_right_bytes(idle, tmp_path):
    """Twice each, since the second finds the first one's name still there."""
    for number, (tool, script) in enumerate([pair for pair in TOOLS.items() for _ in range(2)], 1):
        source = f"# {tool} {number}\n{SUM_PY}".encode() + b"#" * 300_000
        (tmp_path / "source").write_bytes(source)
        done = shell(idle, script, tmp_path / "source", idle / f"queue/new/sum.{tool}.py")
        assert (done.returncode, done.stderr) == (0, ""), tool
        idle.finish(idle.claim())
        assert idle.wait(f"sum.{tool}.py").endswith(f"run={number}"), tool
        assert (idle / f"runs/{number}/source").read_bytes() == source, tool
    assert len(idle.ledger("submitted")) == 2 * len(TOOLS) and not idle.ledger("rejected")
    assert idle.list("queue/new") == idle.list("queue/tmp") == []


def test_wait_never_prints_the_previous_runs_verdict(mounted, tmp_path):
    g = mounted(runners=1)
    (tmp_path / "0").write_text(SUM_C)
    (tmp_path / "1").write_text(SUM_C.replace("a + b", "a * b + 100"))
    count = max(g.crowd // 10, 40)
    script = f'for i in $(seq 0 {count - 1}); do cp "$1/$((i % 2))" $G/queue/new/sum.c && cat $G/wait/sum.c; done'
    lines = [line.split() for line in shell(g, script, tmp_path, timeout=220).stdout.splitlines()]
    assert [(line[0], line[-1]) for line in lines] == [("WA" if i % 2 else "AC", f"run={i + 1}") for i in range(count)]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_signal_ends_a_blocked_reader(idle, number):
    idle.submit("sum.py", SUM_PY)
    # Tests that a shell started in the background would hand an ignored SIGINT on.
    with subprocess.Popen(["env", "--default-signal", "cat", idle / "wait/sum.py"]) as cat:
        eventually(lambda: is_blocked(cat))
        cat.send_signal(number)
        assert cat.wait(timeout=20) == -number
    assert idle.read("runs/1/state").startswith("waiting")


def test_same_file_twice_is_one_run(idle):
    for _ in range(2):
        (idle / "queue/new/sum.py").write_text(SUM_PY)
    idle.finish(idle.claim())
    (idle / "queue/new/sum.py").write_text(SUM_PY)
    assert idle.wait("sum.py") == "AC 1 points=1/1 time=0.000 memory=0 run=1"
    assert idle.list("runs") == ["1"] and len(idle.ledger("submitted")) == 1


def test_verdict_is_hidden_while_its_name_is_open_and_an_open_one_keeps_its_version(idle):
    idle.submit("sum.py", SUM_PY)
    idle.finish(idle.claim())
    with (idle / "verdicts/sum.py").open() as old:
        with (idle / "queue/new/sum.py").open("w") as new:
            assert not (idle / "results/sum.py").exists() and idle.list("verdicts") == []
            new.write(WRONG_PY)
        idle.finish(idle.claim(), WA)
        assert idle.wait("sum.py").startswith("WA")
        assert os.fstat(old.fileno()).st_size == len(line := old.read()) and line.startswith("AC")


def test_drop_that_is_removed_before_its_close_brings_the_verdict_back(idle):
    idle.submit("sum.py", SUM_PY)
    idle.finish(idle.claim())
    with (idle / "queue/new/sum.py").open("w") as file:
        file.write(WRONG_PY)
        (idle / "queue/new/sum.py").unlink()
    assert idle.wait("sum.py").endswith("run=1") and idle.list("verdicts") == ["sum.py"]


def test_name_points_to_the_drop_that_was_opened_last(idle):
    with (idle / "queue/new/sum.py").open("w") as first:
        first.write(WRONG_PY)
        (idle / "queue/new/sum.py").write_text(SUM_PY)
        eventually(lambda: idle.list("runs") == ["1"])
    idle.finish(idle.claim())
    idle.finish(idle.claim(), WA)
    assert idle.wait("sum.py").endswith("run=1") and idle.read("runs/2/source") == WRONG_PY


def test_names_as_people_type_them(idle):
    names = ["sum.Ana María.py", "SUM.upper.PY", "sum.v1.2.cpp17-gcc", "sum.=cmd().c", 'sum.a,"b".cc']
    for name in names:
        idle.submit(name, "source")
        idle.finish(idle.claim())
    jobs = [json.loads(idle.read(f"runs/{run}/job.json")) for run in range(1, 6)]
    assert [job["language"] for job in jobs] == ["py3", "py3", "cpp17-gcc", "c11-gcc", "cpp20-gcc"]
    assert {job["problem"] for job in jobs} == {"sum"} and sorted(idle.list("verdicts")) == sorted(names)


def test_request_in_json_sets_the_terms(mounted):
    g = mounted(runners=1)
    request = {"problem": "sum", "language": "c11-gcc", "source": (PROBLEMS / "sum/tests/pa.c").read_text(),
               "max_score": 30, "user": "ana", "Contest": "week 1"}
    g.submit("a.json", "\ufeff" + json.dumps(request, indent=1).replace("\n", "\r\n"))
    g.submit("b.json", json.dumps({**request, "score_mode": "all_or_nothing"}))
    assert g.wait("a.json").startswith("PA 0.5 points=15/30 ") and g.wait("b.json").startswith("WA 0 points=0/30 ")
    assert json.loads(g.read("results/a.json"))["score_exact"] == "1/2"
    assert "a.json,,ana,week 1,sum,c11-gcc,1,PA,0.5,15,30," in g.read("scores.csv")


GOOD = {"problem": "sum", "language": "py3", "source": SUM_PY}
REFUSED = [
    ("sun.py", SUM_PY, 'Did you mean "sum"? The problems are: factors, mean, sum.'),
    ("sum.txt", SUM_PY, ".cpp"),
    ("sum", SUM_PY, ".py"),
    ("sum.empty.py", "", "is empty"),
    ("sum.big.py", "#" * 2049, "2KiB"),
    ("sum." + "x" * 200 + ".py", SUM_PY, "200 bytes"),
    ("sum.\x1b[2J.py", SUM_PY, "control character"),
    ("broken.json", '{"problem": "sum",\n}', "line 2"),
    ("deep.json", '{"a":' + "[" * 70 + "]" * 70 + "}", "64 levels"),
    ("utf16.json", json.dumps(GOOD).encode("utf-16"), "UTF-16"),
    ("language.json", json.dumps({**GOOD, "language": "cobol"}), "c11-gcc"),
    ("slip.json", json.dumps({**GOOD, "max_scor": 5}), '"max_score"'),
    ("members.json", json.dumps({**{f"problem{i}": 0 for i in range(100)}, **GOOD}), "100 members"),
    ("values.json", json.dumps({**GOOD, "x": [{}] * 100_000}), "100000 JSON values"),
    ("points.json", json.dumps({**GOOD, "max_score": -1}), '"max_score"'),
    ("long.json", json.dumps({**GOOD, "source": "#" * 2049}), "2KiB"),
]


@pytest.mark.parametrize("strict", [False, True], ids=["drop", "rename"])
def test_bad_input_makes_no_run_and_says_what_to_change(mounted, strict):
    g = mounted(runners=0, max_source="2KiB")
    for name, content, reason in REFUSED:
        content = content if isinstance(content, bytes) else content.encode()
        try:
            g.submit(name, content) if strict else (g / "queue/new" / name).write_bytes(content)
            assert not strict and (name.endswith(".json") or not content), name
        except OSError as error:
            assert error.errno in (errno.EFBIG, errno.EPERM if strict else errno.EINVAL), name
        assert g.wait(name) == "REJECTED " + g.read(f"queue/rejected/{name}").rstrip("\n")
        assert reason.replace("2KiB", "2 KiB") in g.wait(name).replace("2KiB", "2 KiB")
    assert g.list("runs") == [] and len(g.ledger("rejected")) == len(g.list("queue/rejected")) == len(REFUSED)
    assert len(g.list("queue/tmp")) == (len(REFUSED) if strict else 0)


def test_accepted_drop_clears_the_refusal(idle):
    (idle / "queue/new/sum.py").write_text("")
    assert idle.wait("sum.py").startswith("REJECTED")
    idle.submit("sum.py", SUM_PY)
    idle.finish(idle.claim())
    assert idle.wait("sum.py").startswith("AC") and idle.list("queue/rejected") == []


@pytest.mark.parametrize("script", [
    'exec 3> "$1"; echo "print(" >&3; kill -9 $$',
    '{ sh -c \'echo "print("; kill -9 $$\'; true; } > "$1"',
    'exec 3> "$1"; echo "print(" >&3; exit 3',
], ids=["killed", "killed child", "failed"])
def test_writer_that_dies_half_way_submits_nothing(idle, script):
    shell(idle, script, idle / "queue/new/sum.py")
    assert "cut short" in idle.wait("sum.py") and idle.list("runs") == []


def test_writer_that_starts_other_programs_is_not_taken_for_dying(idle):
    with (idle / "queue/new/sum.py").open("w") as file:
        file.write(SUM_PY[:5])
        file.flush()
        subprocess.run(["true"], close_fds=False, check=True)
        file.write(SUM_PY[5:])
    assert (idle.claim() / "source").read_text() == SUM_PY


def test_editors_and_file_managers_own_files_are_never_submitted(idle):
    for name in [".sum.py.swp", "sum.py~", "#sum.py#", ".DS_Store", "._sum.py", "4913", "sum.py.swp", "Thumbs.db"]:
        (idle / "queue/new" / name).write_text(SUM_PY)
        assert idle.read(f"queue/new/{name}") == SUM_PY
        (idle / "queue/new" / name).unlink()
    idle.submit("sum.real.py", SUM_PY)
    assert [line["name"] for line in idle.ledger() if line["event"] != "problem"] == ["sum.real.py"]


def test_file_that_was_handed_in_cannot_change(idle):
    with (idle / "queue/tmp/x").open("wb", buffering=0) as file:
        file.write(SUM_PY.encode())
        (idle / "queue/tmp/x").rename(idle / "queue/new/sum.py")
        with pytest.raises(PermissionError):
            file.write(b"more")
    assert idle.read("runs/1/source") == SUM_PY


def test_unfinished_files_and_blocked_readers_are_capped(mounted):
    g = mounted(runners=0, max_drops=3, max_readers=2)
    g.submit("sum.py", SUM_PY)
    for number in range(3):
        (g / f"queue/tmp/{number}").write_text("x")
    with pytest.raises(BlockingIOError):
        (g / "queue/tmp/3").write_text("x")
    readers = [subprocess.Popen(["cat", g / "wait/sum.py"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
               for _ in range(3)]
    eventually(lambda: any(reader.poll() for reader in readers))
    (g / "queue/tmp/0").unlink()
    g.finish(g.claim())
    assert sorted(reader.communicate(timeout=30)[0][:2] for reader in readers) == [b"", b"AC", b"AC"]


def test_unknown_name_is_not_there_and_the_rest_is_read_only(idle):
    idle.submit("sum.py", SUM_PY)
    idle.finish(idle.claim())
    with pytest.raises(FileNotFoundError):
        idle.wait("sum.nobody.py")
    for path in ["ledger", "status", "new", "verdicts/sum.py", "runs/1/source", "problems/sum/settings.json"]:
        with pytest.raises(PermissionError):
            (idle / path).write_text("x")
    for path in ["ledger", "verdicts/sum.py"]:
        with pytest.raises(PermissionError):
            (idle / path).unlink()


def test_files_have_true_sizes_so_that_copies_are_whole(mounted, tmp_path):
    g = mounted(runners=1)
    g.submit("sum.py", WRONG_PY)
    g.wait("sum.py")
    shutil.copytree(g / "runs/1", tmp_path / "copy")
    assert sorted(os.listdir(tmp_path / "copy")) == [
        "details.json", "files.zip", "history", "job.json", "logs.txt", "report.txt", "source", "state", "verdict"]
    for path in [*(g / "runs/1").glob("*.*"), g / "ledger", g / "README", g / "scores.csv", g / "results/sum.py"]:
        assert path.stat().st_size == len(path.read_bytes()) > 0, path


def test_long_listing_is_whole_and_in_order(idle):
    names = [f"sum.{number:04}.py" for number in range(1100)]
    for name in names:
        (idle / "queue/new" / name).write_text(SUM_PY)
    eventually(lambda: idle.status()["runs"] == len(names))
    assert idle.list("wait") == names
    assert idle.list("runs") == [str(run) for run in range(1, 1101)]
    assert idle.list("queue/normal") == [f"{run}.1" for run in range(1, 1101)]


def test_submit_command_reports_each_file(mounted, tmp_path):
    g = mounted(runners=1, max_source="1KiB", max_request="1KiB", max_output_source="1KiB")
    for name, text in {"ana.py": SUM_PY, "sum.bo.py": WRONG_PY, "notes.txt": "x", "big.py": "#" * 100_000}.items():
        (tmp_path / name).write_text(text)
    files = [tmp_path / name for name in ["ana.py", "notes.txt", "absent.py", "big.py", "sum.bo.py"]]
    done = gradefs("submit", g.mount, *files, "--problem", "sum", "--wait", status=3)
    assert [line.split()[:2] for line in done.stdout.splitlines()] == [["sum.ana.py:", "AC"], ["sum.bo.py:", "WA"]]
    refusals = done.stderr.splitlines()
    assert "known extension" in refusals[0] and "No such file" in refusals[1] and "larger than" in refusals[2]
    assert g.list("queue/new") == []
    assert "no gradefs" in gradefs("submit", tmp_path, files[0], status=3).stderr
