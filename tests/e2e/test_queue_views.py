"""Rejudging, and what shows the queue's work: events, scores.csv, status, inotify and `gradefs changes`."""
import contextlib
import csv
import errno
import json
import os
import select
import subprocess

from grader import AC, WA, Grader
from harness import eventually, gradefs, write_tree
from queueing import GONE, drop_all, finish_all, grade, refused, rejudge, request, running

HALF = '{"verdict":"PA","score":0.5}'


def test_fresh_submission_goes_first_during_a_rejudge_of_2000(idle):
    drop_all(idle, [(f"sum.{i}.py", "pass") for i in range(idle.crowd - 1)])
    finish_all(idle)
    rejudge(idle, "problem=sum")
    assert idle.status()["queue"]["levels"]["low"] == idle.crowd
    for run in (1, 2, 3):
        claim = idle.claim()
        assert claim.name == f"{run}.2"
        idle.finish(claim)
        idle.submit(f"sum.fresh{run}.py", "pass")
        assert idle.claim().name == f"{idle.crowd + run}.1"


def test_rejudge_keeps_the_old_result_until_the_new_one_and_then_in_history(idle):
    grade(idle, "sum.a.py", WA)
    with (idle / "verdicts/sum.a.py").open() as opened_before:
        for serial, (line, result) in enumerate([("1", HALF), ("sum.a.py", AC), ("\ufeffProblem=SUM\r\n\r", WA)], 1):
            old = idle.read("verdicts/sum.a.py")
            rejudge(idle, line)
            assert idle.list("queue/low") == [f"1.{serial + 1}"] and idle.read("verdicts/sum.a.py") == old
            with running("cat", idle / "wait/sum.a.py", stdout=subprocess.PIPE, text=True) as waiter:
                assert not select.select([waiter.stdout], [], [], 0.05)[0]
                idle.finish(idle.claim(), result)
                assert waiter.stdout.read() == idle.read("verdicts/sum.a.py") != old
            assert idle.read(f"runs/1/history/{serial}/verdict") == old
        assert opened_before.read().startswith("WA")
    assert idle.list("runs/1/history") == ["1", "2", "3"] and idle.list("runs") == ["1"]
    assert {verdict: count for verdict, count in idle.status()["verdicts"].items() if count} == {"WA": 1}


def test_rejudge_with_an_unknown_line_does_nothing(idle):
    grade(idle, "sum.a.py")
    for unknown in ("2", "sum.b.py", "problem=nothing"):
        with refused(errno.ENOENT, errno.EINVAL):
            rejudge(idle, f"1\n{unknown}")
    assert idle.ledger("rejudged") == [] and idle.read("runs/1/state") == "final\n"


def test_refused_rejudge_is_explained_in_the_log(tmp_path):
    with Grader(tmp_path, runners=0) as g:
        with refused(errno.ENOENT):
            rejudge(g, "sum.nobody.py")
        assert 'There is no run "sum.nobody.py"' in g.log.read_text()


def test_rejudge_fences_the_attempt_in_flight_and_moves_to_the_new_version(idle, tmp_path):
    def install(answer):
        folder = write_tree(tmp_path / "echo", {"cases/1.in": "1\n", "cases/1.out": answer})
        subprocess.run(["tar", "-czf", idle / "problems/echo.tar.gz", "-C", folder, "."], check=True)
        assert idle.wait("echo.tar.gz").startswith("INSTALLED")

    install("old\n")
    idle.submit("echo.py", "pass")
    install("new\n")
    stale = idle.claim()
    assert (stale / "input/cases/1.out").read_text() == "old\n"
    rejudge(idle, "problem=echo")
    with refused(*GONE):
        idle.finish(stale)
    assert (idle.claim() / "input/cases/1.out").read_text() == "new\n"
    assert [line["reason"] for line in idle.ledger("attempt")] == ["The run was rejudged."]


def test_changes_lists_whose_verdict_or_score_a_rejudge_changed(tmp_path):
    with Grader(tmp_path, runners=0) as g:
        grade(g, "sum.same.py", AC)
        grade(g, "sum.Ana María.py", WA)
        grade(g, "b.json", HALF, source=request(user="=1+1\x1b"))
        assert gradefs("changes", g.mount).stdout == ""
        rejudge(g, "problem=sum")
        assert "still being rejudged: 3" in gradefs("changes", g.mount).stderr
        for result in (AC, AC, '{"verdict":"PA","score":0.75}'):
            g.finish(g.claim(), result)
        assert [line.split() for line in gradefs("changes", g.mount, "--problem", "sum").stdout.splitlines()[1:]] == [
            ["2", "sum.Ana", "María.py", "WA", "0", "AC", "1"], ["3", "b.json", "PA", "0.5", "PA", "0.75", r"=1+1\x1b"]]
        rejudge(g, 2)
        g.finish(g.claim(), AC)
    [change] = map(json.loads, gradefs("changes", g.state, "--json").stdout.splitlines())
    assert change.items() >= dict(run_id=3, old_verdict="PA", old_score=0.5, verdict="PA", score=0.75).items()
    rows = list(csv.DictReader(gradefs("changes", g.state, "--csv", "--all").stdout.splitlines()))
    assert [(row["run_id"], row["old_score"], row["score"]) for row in rows] == [("2", "0", "1"), ("3", "0.5", "0.75")]
    assert not rows[1]["user"].startswith("=")
    assert "no ledger" in gradefs("changes", g.mount, status=3).stderr
    assert '"smu"' in gradefs("changes", g.state, "--problem", "smu", status=3).stderr


def test_events_stream_the_ledger_from_the_moment_of_opening(idle):
    grade(idle, "sum.before.py")
    known = len(idle.read("ledger"))
    with (idle / "events").open() as events, running("head", "-n4", stdin=events, stdout=subprocess.PIPE) as reader:
        grade(idle, "sum.a.py")
        grade(idle, "sum.b.py")
        assert reader.stdout.read().decode() == idle.read("ledger")[known:]


def test_events_can_be_polled(idle):
    with contextlib.ExitStack() as stack, select.epoll() as poller:
        events = os.open(idle / "events", os.O_RDONLY | os.O_NONBLOCK)
        stack.callback(os.close, events)
        poller.register(events, select.EPOLLIN)
        for name in ("sum.a.py", "sum.b.py"):
            assert poller.poll(0.05) == []
            with refused(errno.EAGAIN):
                os.read(events, 4096)
            idle.submit(name, "pass")
            assert poller.poll(30) == [(events, select.EPOLLIN)]
            assert json.loads(os.read(events, 4096))["name"] == name


def test_scores_have_one_row_per_name_from_its_newest_final_run(idle):
    def scores():
        table = csv.DictReader(idle.read("scores.csv").splitlines())
        return [(row["name"], row["run"], row["points"]) for row in table]

    grade(idle, 'sum.a,"b".py', WA)
    grade(idle, "x.json", HALF, source=request(max_score=40))
    idle.submit('sum.a,"b".py', "better")
    assert scores() == [('sum.a,"b".py', "1", "0"), ("x.json", "2", "20")]
    idle.finish(idle.claim(), AC)
    rejudge(idle, "1\n2")
    idle.finish(idle.claim(), HALF)
    idle.finish(idle.claim(), AC)
    assert scores() == [('sum.a,"b".py', "3", "1"), ("x.json", "2", "40")]
    assert (idle / "scores.csv").stat().st_size == len(idle.read("scores.csv"))


def test_status_is_live(idle):
    grade(idle, "sum.done.py", WA)
    idle.submit("sum.running.py", "pass")
    idle.submit("sum.waiting.py", "pass")
    idle.claim("r2")
    status = idle.status()
    queue = status["queue"]
    assert status.items() >= dict(status="ok", embedded_runner=False, runs=3).items() and status["verdicts"]["WA"] == 1
    assert [(claim["name"], claim["id"]) for claim in queue["running"]] == [("r2", 2)]
    assert (queue["runners"], queue["run_queue_length"], queue["runner_queue_length"]) == (["r1", "r2"], 1, 0)
    assert status["ledger"] == {"seq": len(idle.ledger()), "size": len(idle.read("ledger"))}


def test_inotify_fires_once_for_each_verdict_and_result(tmp_path):
    with Grader(tmp_path, runners=0) as g, running(
            "inotifywait", "-m", "-e", "moved_to", "--format", "%w%f", g / "verdicts", g / "results",
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watcher:
        assert "Watches established.\n" in iter(watcher.stderr.readline, "")
        names = [f"sum.{i}.py" for i in range(30)]
        for name in names:
            grade(g, name)
        rejudge(g, 1)
        g.finish(g.claim(), WA)
        grade(g, "sum.end.py")
        expected = [f"{g.mount}/{folder}/{name}\n" for name in [*names, names[0], "sum.end.py"]
                    for folder in ("verdicts", "results")]
        assert [watcher.stdout.readline() for _ in expected] == expected
        assert eventually(lambda: g.read("verdicts/sum.0.py")).startswith("WA") and len(g.list("verdicts")) == 31
