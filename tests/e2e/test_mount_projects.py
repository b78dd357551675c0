"""Projects on their way in and out: archives, staged folders and requests, through each door and to each runner."""
import contextlib
import errno
import io
import json
import os
import shutil
import sqlite3
import subprocess
import zipfile

import pytest

from crews import Embedded, Mounted, Remote
from doors import remote
from grader import Grader
from harness import SUM_C, SUM_PY, gradefs, write_tree
from https import Server
from https import certificates_fixture  # noqa: F401
from queueing import assert_clean
from sample_projects import C_WITH_MAKEFILE, PROJECTS, notebook, tarred

HELPED = {"main.py": "from lib.adder import add\nprint(add(*map(int, input().split())))\n",
          "lib/adder.py": "def add(a, b):\n    return a + b\n"}
NOTEBOOK = notebook(SUM_PY)


def zipped(files, folder=""):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(folder + name, content)
    return packed.getvalue()


def shown(g, run):
    top = g / f"runs/{run}/files"
    return {str(path.relative_to(top)): path.read_text() for path in top.rglob("*") if path.is_file()}


def hand_in_folder(g, name, files):
    write_tree(g / "queue/tmp" / name, files).rename(g / "queue/new" / name)


@pytest.fixture
def g(tmp_path):
    with Grader(tmp_path, runners=0) as grader:
        yield grader


@pytest.fixture(params=["local", "remote"])
def door(request, tmp_path, certificates):
    with contextlib.ExitStack() as stack:
        if request.param == "local":
            yield stack.enter_context(Grader(tmp_path, runners=0, max_drops=8))
        else:
            yield remote(stack, tmp_path, certificates, runners=0, max_drops=8)


def test_same_files_are_stored_alike_however_they_were_packed(door, tmp_path):
    folder = write_tree(tmp_path / "sum", HELPED | {".git/HEAD": "ref", "lib/__pycache__/adder.pyc": "x"})
    door.submit("sum.zip", zipped(HELPED, "homework/"))
    door.submit("sum.TAR.GZ", tarred(HELPED))
    door.submit("sum.a.tgz", tarred({f"./sum/{name}": text for name, text in HELPED.items()}))
    door.submit("r.json", json.dumps({"problem": "sum", "files": HELPED}))
    hand_in_folder(door, "sum.b", HELPED)
    assert gradefs("submit", door.mount, f"{folder}/").stdout == "sum: submitted\n"
    lines = door.ledger("submitted")
    assert len(lines) == 6 and len({(line["sha256"], line["language"], line["files"]) for line in lines}) == 1
    assert shown(door, "sum") == shown(door, 1) == HELPED
    assert sorted(zipfile.ZipFile(door / "runs/5/source").namelist()) == sorted(HELPED)

    door.submit("sum.zip", zipped(dict(reversed(HELPED.items()))))
    hand_in_folder(door, "sum", HELPED)
    assert len(door.list("runs")) == 6 and door.list("queue/tmp") == []


@pytest.mark.parametrize("command", [["cp", "-r"], ["cp", "-a"], ["rsync", "-a"], ["mv"]], ids=" ".join)
def test_working_folder_is_copied_with_its_links_and_litter_and_renamed_whole(door, tmp_path, command):
    litter = {f".git/objects/{i:02}/x": "x" for i in range(20)} | {"env/pyvenv.cfg": "", "env/bin/activate.py": "x"}
    folder = write_tree(tmp_path / "sum.ana", HELPED | litter)
    (folder / "env/bin/python").symlink_to("/usr/bin/python3")
    (folder / "lib/copy.txt").symlink_to("../main.py")
    subprocess.run([*command, folder, door / "queue/tmp"], check=True, timeout=120)
    assert os.readlink(door / "queue/tmp/sum.ana/lib/copy.txt") == "../main.py" and door.list("runs") == []
    subprocess.run(["mv", door / "queue/tmp/sum.ana", door / "queue/new"], check=True, timeout=120)
    assert shown(door, 1) == HELPED | {"lib/copy.txt": HELPED["main.py"]}


def test_refused_folder_stays_and_can_be_mended(door):
    staged = write_tree(door / "queue/tmp/draft", HELPED)
    (staged / "notes.txt").symlink_to("../../elsewhere")
    with pytest.raises(PermissionError):
        staged.rename(door / "queue/new/sum")
    assert "notes.txt" in door.wait("sum") and "leaves the project" in door.read("queue/rejected/sum")
    (staged / "notes.txt").unlink()
    (staged / "lib").rename(staged / "other")
    (staged / "other").rename(staged / "lib")
    with pytest.raises(OSError):
        staged.rmdir()
    with pytest.raises(OSError):
        staged.rename(door / "problems/sum.zip")
    staged.rename(door / "queue/tmp/again").rename(door / "queue/new/sum")
    assert shown(door, 1) == HELPED and door.list("queue/rejected") == []
    shutil.rmtree(write_tree(door / "queue/tmp/unwanted", HELPED))
    assert door.list("queue/tmp") == []


def test_mkdir_in_new_is_refused_with_the_way_out(door):
    with pytest.raises(PermissionError):
        (door / "queue/new/sum").mkdir()
    assert "queue/tmp/" in door.read("queue/rejected/sum") and door.wait("sum").startswith("REJECTED")


def test_folder_of_only_litter_is_refused_as_having_no_file(g):
    with pytest.raises(PermissionError):
        hand_in_folder(g, "sum", {".git/HEAD": "ref", "main.o": "x"})
    assert "has no file" in g.wait("sum")


def test_litter_past_the_limit_is_passed_over_but_an_own_file_is_named(tmp_path):
    with Grader(tmp_path, runners=0, max_archive="64KiB") as g:
        staged = write_tree(g / "queue/tmp/sum", {"venv/big": "x" * 900_000} | HELPED | {"data/big.csv": "x" * 70_000})
        with pytest.raises(PermissionError):
            (staged / "venv/big").read_text()
        with pytest.raises(OSError) as refusal:
            staged.rename(g / "queue/new/sum")
        assert refusal.value.errno == errno.EFBIG and "data/big.csv" in g.wait("sum")
        (staged / "data/big.csv").unlink()
        staged.rename(g / "queue/new/sum")
        assert shown(g, 1) == HELPED


@pytest.mark.parametrize("name, content, reason", [
    ("sum.zip", zipped(HELPED)[:60], "sum.zip"),
    ("sum.zip", zipped({"../main.py": SUM_PY}), "../main.py"),
    ("sum.zip", zipped({"report.pdf": "%PDF"}), "only report.pdf"),
    ("sum.ipynb", b"", "empty"),
    ("r.json", json.dumps({"problem": "sum", "files": {"main.py": 3}}), "main.py"),
    ("r.json", json.dumps({"problem": "sum", "files": HELPED, "source": SUM_PY}), "not both"),
], ids=["cut", "leaves", "no program", "empty", "not a text", "both"])
def test_bad_project_is_refused_by_name_and_makes_no_run(g, name, content, reason):
    with pytest.raises(PermissionError):
        g.submit(name, content)
    assert reason in g.wait(name) and g.list("runs") == []


def test_files_of_a_large_project_are_shown_and_a_single_source_keeps_its_paths(g):
    many = {f"data/{i}.txt": str(i) for i in range(600)}
    many |= {"data.py": SUM_PY, "data0/a b/é.txt": os.urandom(99_999).hex()}
    g.submit("sum.ana.py", SUM_PY)
    g.submit("sum.zip", zipped(many))
    assert "files" not in g.list("runs/1") and g.read("runs/1/source") == SUM_PY and shown(g, 2) == many


def test_wait_speaks_of_the_package_or_the_submission_that_came_last(g):
    package = tarred({"cases/1.in": "1 2\n", "cases/1.out": "3\n"})
    for _ in range(2):
        (g / "problems/sum.tgz").write_bytes(package)
        assert g.wait("sum.tgz").startswith("INSTALLED")
        g.submit("sum.tgz", zipped(HELPED))
        if g.list("queue/normal"):
            (g / "runners/r1").mkdir()
            (g / "runners/r1/features").write_text("project\n")
            g.finish(g.claim())
        assert g.wait("sum.tgz").startswith("AC")


def test_folder_is_staged_and_renamed_over_https(tmp_path, certificates):
    with Server(tmp_path, certificates) as server:
        ana = server.client("ana", "submitter")
        assert ana.send("PUT", "/fs/queue/tmp/sum/main.py", "x").reply().status == 404
        for folder in ("sum", "sum/lib"):
            assert ana.post(f"/fs/queue/tmp/{folder}?mkdir").status == 200
        for name, text in HELPED.items():
            assert ana.send("PUT", f"/fs/queue/tmp/sum/{name}", text).reply().status == 200
        assert server.client("bob", "submitter").get("/fs/queue/tmp/sum/main.py").status == 404
        assert ana.post("/fs/queue/tmp/sum?rename=queue/tmp/sum/lib/").status == 403
        assert ana.post("/fs/queue/tmp/sum?rename=queue/new/").json["run"] == "1"
        assert ana.send("PUT", "/fs/queue/new/sum?folder", zipped(HELPED)).reply().json["run"] == "1"
        assert ana.send("PUT", "/fs/queue/new/sum.zip", zipped(HELPED)).reply().json["run"] == "2"
        assert ana.get("/fs/runs/1/files/lib/adder.py").body.decode() == HELPED["lib/adder.py"]
        assert server.client("bob").get("/fs/runs/1/files/lib/adder.py").status == 404


def test_project_goes_only_to_a_runner_that_announces_what_it_needs(tmp_path, certificates):
    with Server(tmp_path, certificates, mount=True) as g:
        g.submit("sum.made.zip", zipped(C_WITH_MAKEFILE))
        g.submit("sum.ipynb", NOTEBOOK)
        g.submit("r.json", json.dumps({"problem": "sum", "language": "py3", "files": {"sum.py": SUM_PY}}))
        (g / "queue/rejudge").write_text("problem=sum\n")
        g.stop()
        g.start()
        released = {"Gradefs-Languages": "py3,c11-gcc"}
        assert g.client("runner-1").get("/run/request/?wait=0", released).status == 204
        (g / "runners/old").mkdir()
        with pytest.raises(OSError):
            entry = g.list("queue/normal")[0]
            (g / "queue/normal" / entry).rename(g / "runners/old" / entry)
        assert "feature project" in g.read("runs/2/state") and "project" in g.status()["queue"]["no_runner"]
        claims = [g.client("runner-2").claim(released | {"Gradefs-Features": "project"}) for _ in range(2)]
        assert [job["run_id"] for job in claims] == [2, 3] and "feature make" in g.read("runs/1/state")


@pytest.mark.parametrize("kind", [Embedded, Mounted, Remote])
def test_projects_are_accepted_as_a_zip_and_as_a_folder_by_each_kind_of_runner(tmp_path, kind):
    projects = {label: files for label, (files, _) in PROJECTS.items()}
    with contextlib.ExitStack() as stack:
        g = kind(stack, tmp_path).g
        for label, files in projects.items():
            (g / f"queue/new/sum.{label}.zip").write_bytes(zipped(files))
            hand_in_folder(g, f"sum.{label}", files)
        g.submit("sum.ipynb", NOTEBOOK)
        names = ["sum.ipynb", *(f"sum.{label}{end}" for label in projects for end in ("", ".zip"))]
        assert {name: g.wait(name).split()[0] for name in names} == dict.fromkeys(names, "AC")
        g.submit("sum.two.zip", zipped({"one.py": SUM_PY, "other.c": SUM_C}))
        assert g.wait("sum.two.zip").startswith("CE") and "one.py and other.c" in g.read("results/sum.two.zip")


def test_fsck_and_backup_know_projects(g, tmp_path):
    g.submit("sum.zip", zipped(HELPED))
    gradefs("backup", g.state, tmp_path / "copy")
    assert_clean(tmp_path / "copy")
    with Grader(tmp_path / "second", state=tmp_path / "copy", runners=0) as restored:
        assert shown(restored, 1) == HELPED
    with contextlib.closing(sqlite3.connect(tmp_path / "copy/gradefs.db")) as db, db:
        db.execute("DELETE FROM projects")
    assert "number of files" in gradefs("fsck", tmp_path / "copy", status=1).stdout
