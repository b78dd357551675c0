"""What users stored with a release opens whole: its state folder, its batch folder and its certificates.
released/make.py says what each archive holds."""
import base64
import contextlib
import csv
import json
import sqlite3
import subprocess
from pathlib import Path

import pytest

from batches import batch, has, parse
from harness import SUM_PY, eventually, gradefs
from https import NETWORK_ERRORS, Certificates, Server
from queueing import assert_clean, rejudge

ARCHIVES = sorted(Path(__file__).with_name("released").glob("*.tar.gz"))


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name.split(".")[0])
def old(request, tmp_path):
    subprocess.run(["tar", "-xzf", request.param, "--no-same-owner", "-C", tmp_path], check=True)
    return tmp_path


def recorded(old, name):
    return json.loads((old / f"{name}.json").read_text())


def serve(old, **options):
    return Server(old, Certificates.existing(old / "certs"), **{"mount": True, "problems": None, **options})


def stop_cleanly(old):
    """Moves the commits of the -wal file into the database, as a clean stop does."""
    with contextlib.closing(sqlite3.connect(old / "state/gradefs.db")) as db:
        db.execute("PRAGMA wal_checkpoint")


def as_known(now, then):
    """A JSON value without the members that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_known(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [as_known(*pair) for pair in zip(now, then)]
    return now


def assert_reads_the_same(path, now, then):
    """Members, columns and fields may be added, and a report may be reworded. Nothing else may differ."""
    if isinstance(then, dict):
        assert now == base64.b64decode(then["base64"]), path
    elif path.endswith(("job.json", "details.json")) or path.startswith("results/"):
        assert as_known(json.loads(now), json.loads(then)) == json.loads(then), path
    elif path == "scores.csv":
        rows_now, rows_then = (list(csv.reader(text.splitlines())) for text in (now.decode(), then))
        assert [row[:len(rows_then[0])] for row in rows_now] == rows_then
    elif path.endswith("/verdict") or path.startswith("verdicts/"):
        assert now.decode().split()[:len(then.split())] == then.split(), path
    elif path.endswith("report.txt"):
        assert now.decode().splitlines()[0] == then.splitlines()[0], path
    else:
        assert now.decode() == then, path


def assert_tree_is_as_it_was(server, old):
    shown, ana = recorded(old, "shown"), server.client("ana")
    for path, then in shown["admin"].items():
        assert_reads_the_same(path, (server / path).read_bytes(), then)
    for path, then in shown["ana"].items():
        assert_reads_the_same(path, ana.get(f"/fs/{path}").body, then)
    assert ana.get("/fs/runs/1/source").status in (403, 404)


@pytest.mark.parametrize("crashed", [True, False], ids=["after a crash", "after a stop"])
def test_every_path_of_a_released_state_reads_as_it_did(old, crashed):
    if not crashed:
        stop_cleanly(old)
    with serve(old) as server:
        assert_tree_is_as_it_was(server, old)
        assert server.client("frontend").get(f"/submission/source/{'0123456789abcdef' * 2}/").body == SUM_PY.encode()
    assert_clean(old / "state")


def test_released_state_is_checked_and_backed_up_without_being_changed(old):
    stop_cleanly(old)
    before = (old / "state/gradefs.db").read_bytes()
    runs = len(recorded(old, "graded"))
    assert gradefs("fsck", old / "state").stdout.startswith(f"clean: runs={runs} ")
    assert "plain.py" in gradefs("changes", old / "state", status=None).stdout
    gradefs("backup", old / "state", old / "backup")
    assert (old / "state/gradefs.db").read_bytes() == before
    assert_clean(old / "backup")
    with serve(old, state=old / "backup") as server:
        assert_tree_is_as_it_was(server, old)


def test_released_runs_are_graded_as_the_release_graded_them_and_the_ledger_goes_on(old):
    graded, ledger = recorded(old, "graded"), (old / "state/ledger.jsonl").read_bytes()
    with serve(old, runners=1) as server:
        rejudge(server, "problem=plain\nproblem=factors")
        for run in graded:
            eventually(lambda: server.read(f"runs/{run}/state") == "final\n", timeout=200)
        assert {run: server.read(f"runs/{run}/verdict").split()[:3] for run in graded} == graded

        # The same bytes under the same name are still the same run, and anything else gets the next id.
        server.submit("sum.c", server.read("runs/1/source"))
        server.submit("sum.new.py", SUM_PY)
        assert "run=1" in server.wait("sum.c").split()
        assert f"run={len(graded) + 1}" in server.wait("sum.new.py").split()
    assert (old / "state/ledger.jsonl").read_bytes().startswith(ledger)
    assert_clean(old / "state")


def test_released_batch_folder_is_read_resumed_and_committed(old):
    work, then = old / "batch", recorded(old, "batch")
    for command in ("scan", "ledger"):
        assert as_known(batch(command, work), parse(then[command])) == parse(then[command])
    assert gradefs("batch", "export", work).stdout == then["export"]
    has(batch("run", work, "--run-id=tuesday", "--resume"), status="ok", skipped=["a", "b"], done=["c"])
    assert parse((work / "out/total.json").read_text()) == parse(then["total"])
    has(batch("commit", work, "--run-id=monday"), appended=False, lines=1)
    has(batch("commit", work, "--run-id=tuesday"), appended=True, lines=2)


def test_released_certificates_keep_their_roles_and_their_authority_goes_on(old):
    with serve(old, mount=False) as server:
        assert server.client("runner").claim()["attempt_id"]
        assert server.client("ana").get("/grader/status/").status == 403
        assert server.client("frontend-new").get("/grader/status/").status == 200
        with contextlib.suppress(*NETWORK_ERRORS):
            assert server.client("gone").get("/grader/status/").status == 403
