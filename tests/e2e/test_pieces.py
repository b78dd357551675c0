"""Large sources and results are stored in pieces, and a damaged page fails only those who use it."""
import contextlib
import errno
import itertools
import json
import os
import random
import signal
import sqlite3

import pytest

from grader import AC, Exited
from harness import eventually, gradefs
from https import Server
from https import certificates_fixture  # noqa: F401
from queueing import assert_clean, grade, part, refused, rejudge
from witness import bare_grader

SOURCE = random.Random(1).randbytes(500_000).hex()
OUTPUTS = random.Random(2).randbytes(700_001)
FAILURE = {"verdict": "CE", "compile_error": "x" * 300_000}


def query(g, sql):
    with contextlib.closing(sqlite3.connect(g.state / "gradefs.db")) as db, db:
        return db.execute(sql).fetchall()


def stored_in_pieces(g):
    return query(g, "SELECT total(length(data)) FROM pieces")[0][0]


def finish_with_outputs(g):
    claim = g.claim()
    (claim / "files.zip").write_bytes(OUTPUTS)
    g.finish(claim)


def test_large_files_come_back_whole_after_a_rejudge_and_a_backup(tmp_path):
    with bare_grader(tmp_path / "first") as g:
        grade(g, "sum.cat", json.dumps(FAILURE), SOURCE)
        rejudge(g, 1)
        finish_with_outputs(g)
        assert stored_in_pieces(g) > len(SOURCE) + len(OUTPUTS) + len(FAILURE["compile_error"])
        copy = bare_grader(tmp_path / "second")
        gradefs("backup", g.state, copy.state)
    assert_clean(copy.state)
    with copy as g:
        assert g.read("runs/1/source") == SOURCE and (g / "runs/1/source").stat().st_size == len(SOURCE)
        assert (g / "runs/1/files.zip").read_bytes() == OUTPUTS
        assert json.loads(g.read("runs/1/history/1/details.json"))["compile_error"] == FAILURE["compile_error"]


def test_pieces_that_no_run_has_are_swept_away(tmp_path):
    with bare_grader(tmp_path, keep_artifacts="100ms") as g:
        g.submit("sum.cat", SOURCE)
        g.submit("sum.cat", SOURCE)
        with refused(errno.EPERM):
            g.submit("none.cat", SOURCE)
        finish_with_outputs(g)
        eventually(lambda: stored_in_pieces(g) == len(SOURCE), timeout=60)
        assert g.read("runs/1/source") == SOURCE and query(g, "SELECT loose FROM large_blobs") == [(0,)]


def test_kill_between_pieces_leaves_no_run_and_no_pieces(tmp_path):
    cut_short = 0
    with bare_grader(tmp_path) as g:
        for nth in (3, 5, 7):
            g.stop()
            strace = ["strace", "-D", "-o", os.devnull, "--trace=fdatasync", f"--trace-path={g.state}/gradefs.db-wal",
                      f"--inject=fdatasync:signal=KILL:when={nth + 3}"]
            with pytest.raises((OSError, Exited)):
                # The leak check cannot run under a tracer.
                g.start(strace, {"ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":detect_leaks=0"})
                g.submit("sum.cat", SOURCE * 2)
            assert g.process.wait(timeout=60) == -signal.SIGKILL
            g.process = None
            assert_clean(g.state)
            cut_short += stored_in_pieces(g) > 0
            g.start()
            assert g.status()["runs"] == 0 and stored_in_pieces(g) == 0
    assert cut_short >= 2


@pytest.mark.parametrize("harm", ["DELETE FROM pieces WHERE start > 800000", "UPDATE large_blobs SET size = 999999",
                                  "UPDATE pieces SET data = zeroblob(length(data)) WHERE start = 0"])
def test_source_with_a_damaged_piece_is_found_by_fsck_and_never_graded(tmp_path, harm):
    with bare_grader(tmp_path) as g:
        g.submit("sum.cat", SOURCE)
        g.stop()
        query(g, harm)
        assert "runs/1/source does not match its SHA-256" in gradefs("fsck", g.state, status=1).stdout
        g.start()
        with contextlib.suppress(OSError):
            g.finish(g.claim())
        assert g.wait("sum.cat").startswith("JE ")


def test_change_that_meets_a_damaged_page_fails_alone_and_shows_in_the_status(tmp_path, certificates):
    with Server(tmp_path, certificates, mount=True) as g:
        for number in range(12):
            grade(g, f"sum.{number}.py", source=f"# run {number}\n" + "#" * 1500)
        g.stop()
        stored = bytearray((g.state / "gradefs.db").read_bytes())
        page = stored.index(b"# run 4\n") // 4096 * 4096
        stored[page:page + 4096] = bytes(4096)
        (g.state / "gradefs.db").write_bytes(stored)
        g.start()
        assert g.status()["store_error"] is None
        admin, others = g.client("admin"), [g.client("submitter") for _ in range(6)]
        for client in (admin, *others):
            client.get("/fs/status")
        for round_ in range(10):
            # They arrive while the grader is stopped, so that they tend to share a commit.
            g.process.send_signal(signal.SIGSTOP)
            for number, client in enumerate(others):
                client.send("PUT", f"/fs/queue/new/sum.new{round_}x{number}.py", "pass")
                if number == 2:
                    admin.send("PUT", "/fs/queue/rejudge", "5\n")
            g.process.send_signal(signal.SIGCONT)
            assert [client.reply().status for client in others] == [200] * len(others)
            assert b"damaged" in admin.reply().body
        assert g.status()["runs"] == 72 and len(g.ledger("submitted")) == 72
        assert "is damaged" in g.status()["store_error"]
        g.stop()
        g.start()
        assert g.client("admin").get("/fs/runs/5/source").status != 200
        assert "is damaged" in g.status()["store_error"]


def test_large_checkpoints_are_checked_and_kept(tmp_path, certificates):
    with Server(tmp_path, certificates, mount=True) as g:
        g.submit("sum.py", "pass")
        runner = g.client("runner-1")
        job = runner.claim({"Gradefs-Languages": "py3"})
        claim = g / "runners/runner-1/1.1"
        first, second = [path.stem for path in sorted((claim / "input/cases").glob("*.in"))][:2]
        padding = " " * 200_000

        def send(name):
            path = f"/run/{job['attempt_id']}/progress/"
            return runner.send("POST", path, f'{{"{name}": {part(name)}{padding}}}').reply()

        assert b"no case" in send("unknown").body and "no case" in (claim / "rejected").read_text()
        assert send(first).status == 200
        (claim / f"parts/{second}.json").write_text(part(second) + padding)
        eventually(lambda: sorted(os.listdir(claim / "parts")) == [f"{first}.json", f"{second}.json"])
        assert runner.finish(job, {"details.json": AC}).status == 200


def test_log_that_grew_during_a_long_read_shrinks_in_small_steps(tmp_path):
    with bare_grader(tmp_path) as g:
        numbers = itertools.count()

        def mebibytes_after_a_submission():
            g.submit(f"sum.{next(numbers)}.py", SOURCE)
            return (g.state / "gradefs.db-wal").stat().st_size / 2 ** 20

        with contextlib.closing(sqlite3.connect(g.state / "gradefs.db", isolation_level=None)) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT count(*) FROM runs").fetchall()
            sizes = [mebibytes_after_a_submission() for _ in range(36)]
        assert sizes[-1] > 32
        while sizes[-1] > 16:
            assert len(sizes) < 300
            sizes.append(mebibytes_after_a_submission())
        assert max(before - after for before, after in itertools.pairwise(sizes)) <= 8
