"""Requests that are large, or that touch many runs: they stay right, and others are served meanwhile."""
import contextlib
import json
import sqlite3
import time
from collections import Counter
from datetime import datetime

import pytest

from grader import Grader
from harness import eventually
from https import Server
from https import certificates_fixture  # noqa: F401
from queueing import grade, request

RUNS = 20_000


@contextlib.contextmanager
def database(g):
    with contextlib.closing(sqlite3.connect(g.state / "gradefs.db")) as db, db:
        yield db


@pytest.fixture
def crowded(tmp_path, certificates):
    """A grader whose one real run has been copied in the database, which is far quicker than grading that many."""
    with Server(tmp_path, certificates, mount=True) as g:
        grade(g, "sum.py")
        g.stop()
        with database(g) as db:
            db.execute("CREATE TEMP TABLE copies (i)")
            db.executemany("INSERT INTO copies VALUES (?)", [[i] for i in range(2, RUNS + 1)])
            for table in ("runs", "results", "names"):
                own = {"id": "i", "run_id": "i", "name": "'sum.' || i || '.py'"}
                columns = ",".join(own.get(row[1], row[1]) for row in db.execute(f"PRAGMA table_info({table})"))
                db.execute(f"INSERT INTO {table} SELECT {columns} FROM (SELECT * FROM {table} LIMIT 1), copies")
        yield g.start()


def begin_rejudge(g):
    """Returns once its first slice is in the ledger."""
    before = (g.state / "ledger.jsonl").stat().st_size
    admin = g.client("admin").send("PUT", "/fs/queue/rejudge", "problem=sum\n")
    eventually(lambda: (g.state / "ledger.jsonl").stat().st_size > before, timeout=120)
    return admin


def rejudged(g):
    return Counter(line["run_id"] for line in g.ledger_file() if line["event"] == "rejudged")


def test_scores_of_a_large_store_show_all_that_was_committed_before_the_read(crowded):
    g = crowded
    early = g.client("admin").send("GET", "/fs/scores.csv")
    grade(g, "sum.late.py")
    table = g.read("scores.csv")
    assert len(table.splitlines()) == RUNS + 2 and "\nsum.late.py," in table
    assert len(early.reply().body.splitlines()) >= RUNS + 1
    assert (g / "scores.csv").stat().st_size == len(table)


def test_submission_is_taken_in_the_middle_of_a_long_rejudge(crowded):
    g = crowded
    admin = begin_rejudge(g)
    g.submit("sum.new.py", "pass")
    assert admin.reply().status == 200
    assert g.ledger_file()[-1]["event"] == "rejudged"
    assert g.status()["queue"]["levels"] == {"high": 0, "normal": 1, "low": RUNS, "ephemeral": 0}


@pytest.mark.parametrize("end", [Server.kill, Server.stop], ids=["crash", "stop"])
def test_long_rejudge_that_is_cut_short_is_whole_at_the_next_start(crowded, end):
    g = crowded
    begin_rejudge(g)
    end(g)
    assert 0 < len(rejudged(g)) < RUNS
    g.start()
    assert g.status()["queue"]["levels"]["low"] == RUNS
    assert rejudged(g) == Counter(range(1, RUNS + 1))


def test_long_list_with_one_unknown_run_rejudges_none(crowded):
    lines = "".join(f"{run}\n" for run in range(1, 500)) + "problem=sum\n" + "x" * 100_000
    reply = crowded.client("admin").send("PUT", "/fs/queue/rejudge", lines).reply()
    assert reply.status == 404 and len(reply.body) < 1000 and not rejudged(crowded)


@pytest.mark.parametrize("inline", [{"validator": {"name": "\x7f" * 300_000}}, {"cases": {"/" * 300_000: {}}},
                                    {"limits": {"TimeLimit": "x" * 300_000}}], ids=["validator", "case", "limit"])
def test_refusal_quotes_only_a_little_of_a_long_text(tmp_path, inline):
    with Grader(tmp_path, runners=0) as g:
        with pytest.raises(OSError):
            g.submit("long.json", request(problem=None, input={"cases": {"one": {}}, **inline}))
        assert 0 < len(g.read("queue/rejected/long.json")) < 10_000 and len(g.read("ledger")) < 20_000


def test_large_result_is_kept_though_its_runner_leaves_at_once(tmp_path, certificates):
    with Server(tmp_path, certificates, mount=True) as g:
        g.submit("sum.py", "pass")
        runner = g.client("runner-1")
        job = runner.claim({"Gradefs-Languages": "py3"})
        text = "x" * 2_000_000
        nonsense = json.dumps({"verdict": "GOOD", "compile_error": text})
        assert runner.finish(job, {"details.json": nonsense}).status == 400
        claim = g / "runners/runner-1/1.1"
        assert "verdict" in (claim / "rejected").read_text()
        (claim / "result.json").write_text(json.dumps({"verdict": "CE", "compile_error": text}))
        g.list("runners")  # The kernel sends this after the file's release.
        runner.close()
        assert g.wait("sum.py").startswith("CE") and [line["status"] for line in g.attempts()] == ["ok"]


def test_artifact_stamped_in_the_future_does_not_keep_later_ones(tmp_path):
    def grade_with_log(g, name):
        g.submit(name, "pass")
        claim = g.claim()
        (claim / "logs.txt").write_text("log")
        g.finish(claim)

    with Grader(tmp_path, runners=0) as g:
        grade_with_log(g, "sum.a.py")
    with database(g) as db:
        db.execute("UPDATE artifacts SET finished_at = finished_at * 2")
    with Grader(tmp_path, runners=0, keep_artifacts="200ms") as g:
        grade_with_log(g, "sum.b.py")
        eventually(lambda: not (g / "runs/2/logs.txt").exists(), timeout=60)


def test_run_is_stamped_when_it_arrives_and_not_after_waiting_for_an_upload(tmp_path):
    with Grader(tmp_path, runners=0) as g:
        with contextlib.suppress(OSError), (g / "problems/sum.zip").open("wb"):
            (g / "queue/new/sum.py").write_text("pass")
            time.sleep(0.5)
            assert g.status()["runs"] == 0
            upload_ended = time.time()
        eventually(lambda: g.status()["runs"] == 1)
        stamp = json.loads(g.read("runs/1/job.json"))["submitted_at"]
        assert datetime.fromisoformat(stamp.replace("Z", "+00:00")).timestamp() < upload_ended
