"""Staged rejudges, and the conditions that select runs."""
import contextlib
import errno
import json
import sqlite3
import subprocess

import pytest

from contests import Hall, Refused, contest_files, result, zipped
from grader import AC, WA, Grader
from harness import eventually, gradefs
from https import server_fixture  # noqa: F401
from queueing import assert_clean, grade, refused, rejudge, request, running

TLE = '{"verdict":"TLE","score":0}'


@pytest.fixture(name="hall")
def hall_fixture(server):
    hall = Hall(server)
    hall.install(contest_files())
    hall.judy.decide("start")
    return hall


def stage(g, lines, name="fix"):
    (g / "rejudges" / name).mkdir(exist_ok=True)
    (g / "rejudges" / name / "select").write_text(f"{lines}\n")


def apply(g, name="fix"):
    (g / "rejudges" / name / "apply").write_text("\n")


def install_echo(g, case):
    """Gives the version."""
    (g / "problems/echo.zip").write_bytes(zipped({"cases/1.in": case, "cases/1.out": case}))
    return g.wait("echo.zip").split()[1]


def version_in(job):
    return json.loads(job.read_text())["input_hash"]


def all_that_shows(g, run, name):
    files = [f"runs/{run}/{file}" for file in ("state", "verdict", "job.json", "details.json")]
    files += [f"wait/{name}", f"results/{name}", "scores.csv"]
    return [g.read(file) for file in files], g.list(f"runs/{run}/history"), g.status()["verdicts"]


def test_staged_rejudge_uses_the_mended_problem_and_shows_only_once_it_is_applied(idle):
    g = idle
    old = install_echo(g, "wrong\n")
    grade(g, "echo.a.py", WA)
    grade(g, "echo.b.py", AC)
    new = install_echo(g, "mended\n")
    before = all_that_shows(g, 1, "echo.a.py")
    stage(g, "problem=echo")
    assert g.read("rejudges/fix/state") == "judging runs=2 judged=0\n"
    assert version_in(g / "queue/low/1.2/job.json") == new != old
    with running("cat", g / "rejudges/fix/changes", stdout=subprocess.PIPE, text=True) as reader:
        claim = g.claim()
        assert version_in(claim / "job.json") == new and (claim / "input/cases/1.in").read_text() == "mended\n"
        assert all_that_shows(g, 1, "echo.a.py") == before
        (claim / "logs.txt").write_text("staged log")
        g.finish(claim, AC)
        with refused(errno.EAGAIN):
            apply(g)
        assert "not judged yet" in g.read("rejudges/fix/rejected") and reader.poll() is None
        g.finish(g.claim(), AC)
        assert reader.communicate(timeout=30)[0] == "run 1 echo.a.py: WA 0 -> AC 1\njudged=2 changed=1 ranks=0\n"
    assert g.list("rejudges/fix/runs") == ["1", "2"] and g.read("rejudges/fix/runs/1/verdict").startswith("AC 1 ")
    assert g.read("rejudges/fix/runs/1/logs.txt") == "staged log"
    assert all_that_shows(g, 1, "echo.a.py") == before
    assert_clean(g.state)

    subprocess.run(["touch", g / "rejudges/fix/apply"], check=True, timeout=60)
    assert g.read("rejudges/fix/state") == "applied\n"
    apply(g)
    assert g.wait("echo.a.py").startswith("AC 1 ") and g.read("runs/1/history/1/verdict").startswith("WA")
    assert version_in(g / "runs/1/job.json") == new and g.read("runs/1/logs.txt") == "staged log"
    assert g.status()["verdicts"]["AC"] == 2
    assert "echo.a.py" in gradefs("changes", g.mount).stdout
    (g / "rejudges/fix").rmdir()
    decisions = [line for line in g.ledger() if line["event"].startswith("rejudge")]
    assert [line["event"] for line in decisions] == [
        "rejudge_opened", "rejudge_selected", "rejudge_applied", "rejudged", "rejudged", "rejudge_removed"]
    assert all(line["by"] for line in decisions) and g.list("rejudges") == []
    assert_clean(g.state)


def test_rmdir_discards_results_waiting_runs_and_claims_and_fences_a_late_result(tmp_path):
    with Grader(tmp_path, runners=0) as g:
        for name in "abc":
            grade(g, f"sum.{name}.py", WA)
        before = all_that_shows(g, 1, "sum.a.py")
        stage(g, "verdict=WA")
        g.finish(g.claim(), json.dumps({"verdict": "CE", "score": 0, "compile_error": "large " * 50000}))
        late = g.claim()
        (g / "rejudges/fix").rmdir()
        assert all_that_shows(g, 1, "sum.a.py") == before and g.status()["queue"]["run_queue_length"] == 0
        assert_clean(g.state)
        rejudge(g, "1\n2")
        assert sorted(g.list("queue/low")) == ["1.3", "2.3"] and not late.exists()
        with contextlib.closing(sqlite3.connect(g.state / "gradefs.db")) as db:
            eventually(lambda: db.execute("SELECT count(*) FROM pieces").fetchall() == [(0,)])


def test_run_without_a_result_is_staged_once_it_has_one(tmp_path):
    with Grader(tmp_path, runners=0) as g:
        old = install_echo(g, "wrong\n")
        g.submit("echo.a.py", "pass")
        g.submit("echo.b.py", "pass")
        new = install_echo(g, "mended\n")
        stage(g, "problem=echo")
        (g / "runs/2/ignored").write_text("a duplicate\n")
        claim = g.claim()
        assert version_in(claim / "job.json") == old
        (claim / "parts/1.json").write_text('{"name": "1", "verdict": "WA", "score": 0}')
        eventually(lambda: g.list(claim / "parts"))
        g.finish(claim, WA)
        claim = g.claim()
        assert version_in(claim / "job.json") == new and g.list(claim / "parts") == []
        g.finish(claim, AC)
        assert g.read("rejudges/fix/changes").startswith("run 1 echo.a.py: WA 0 -> AC 1\n")
        apply(g)
        (g / "runs/2/ignored").unlink()
        assert version_in(g.claim() / "job.json") == new
        assert_clean(g.state)


def test_staged_run_gives_way_to_a_rejudge_and_is_judged_again_only_for_a_reason(tmp_path):
    with Grader(tmp_path, runners=0, max_attempts=1) as g:
        install_echo(g, "first\n")
        for name in "abc":
            grade(g, f"echo.{name}.py", WA)
        (g / "runs/3/override").write_text("AC by hand\n")
        stage(g, "problem=echo")
        for verdict in (AC, '{"verdict":"JE","score":0}', TLE):
            g.finish(g.claim(), verdict)
        assert g.read("rejudges/fix/changes").splitlines()[1:3] == [
            "run 2 echo.b.py: WA 0 -> JE 0", "run 3 echo.c.py: WA 0 -> TLE 0 (its override stays)"]
        with refused(errno.EEXIST):
            stage(g, "2", "other")
        assert "selected in rejudges/fix" in g.read("rejudges/other/rejected")
        stage(g, "problem=echo")
        assert g.list("queue/low") == ["2.3"]
        g.finish(g.claim(), AC)
        install_echo(g, "second\n")
        assert "changed since 3 of them" in g.read("rejudges/fix/changes")
        rejudge(g, "1")
        g.finish(g.claim(), TLE)
        apply(g)
        assert [g.wait(f"echo.{name}.py").split()[0] for name in "abc"] == ["TLE", "AC", "AC"]
        assert_clean(g.state)


def test_conditions_select_runs_and_a_bad_line_selects_none(tmp_path):
    with Grader(tmp_path, runners=0) as g:
        grade(g, "sum.a.py", WA)
        grade(g, "sum.b.c", TLE)
        grade(g, "c.json", TLE, request(contest="spring cup"))
        grade(g, "sum.d.py", AC)
        for lines, runs in {"verdict=TLE": "23", "problem=SUM verdict=wa, ac": "14", "language=py Verdict=TLE": "3",
                            "contest=spring cup problem=sum": "3", "\ufeffsum.a.py\r\n\r\n 2 \r": "12",
                            "verdict=CE": ""}.items():
            stage(g, lines)
            assert "".join(g.list("rejudges/fix/runs")) == runs
            (g / "rejudges/fix").rmdir()
        for line, reason in {"99": "no run", "problem=nope": "no problem", "verdict=SLOW": "no verdict",
                             "verdict=": "no verdict", "contest=fall": "no contest", "language=cobol": "no language",
                             "problem=sum colour=red": "no condition", "verdict=WA verdict=AC": "twice",
                             "team=owls": "needs a contest"}.items():
            with refused(errno.EINVAL, errno.ENOENT):
                stage(g, f"1\n{line}")
            assert reason in g.read("rejudges/fix/rejected")
        assert g.read("rejudges/fix/state") == "empty runs=0 judged=0\n"
        with refused(errno.EINVAL):
            apply(g)
        for name in ("two words", ".hidden", "x" * 65):
            with refused(errno.EINVAL, errno.EACCES):
                (g / "rejudges" / name).mkdir()
        rejudge(g, "verdict=TLE language=c")
        assert [line["run_id"] for line in g.ledger("rejudged")] == [2]


def seen_by(person, run):
    """But for the moment of reading."""
    board = person.json("scoreboard.json")
    feed = [{**json.loads(line), "token": None} for line in person.read("event-feed.ndjson").splitlines()]
    files = [f"runs/{run}/{name}" for name in ("state", "verdict", "job.json", "details.json")] + ["wait/A.py"]
    return board["rows"], feed, [person.read(file) for file in files], person.list(""), person.list(f"runs/{run}")


def test_contests_jury_sees_ranks_change_and_a_team_sees_nothing_until_it_is_applied(hall):
    run = hall.ana.submit("A.py")
    hall.judge(result(True, False))
    hall.fay.submit("A.py")
    hall.judge(AC)
    hall.fay.submit("B.py")
    hall.judge(WA)
    before = seen_by(hall.ana, run)
    token = json.loads(hall.ana.read("event-feed.ndjson").splitlines()[-1])["token"]
    hall.judy.mkdir("rejudges/fix")
    hall.judy.write("rejudges/fix/select", "problem=A verdict=WA\nfoxes/A.py")
    assert seen_by(hall.ana, run) == before
    hall.judge(AC)
    hall.judge(TLE)
    hall.judy.write("announcements", "Lunch")
    news = hall.ana.read(f"feed/{token}")
    assert "Lunch" in news and "judgements" not in news
    before = seen_by(hall.ana, run)
    hall.restart()
    assert hall.judy.read("rejudges/fix/changes").splitlines() == [
        "run 1 cup/owls/A.py: PA 0.5 -> AC 1", "run 2 cup/foxes/A.py: AC 1 -> TLE 0", "rank cup/owls: 2 -> 1",
        "rank cup/foxes: 1 -> 2", "judged=2 changed=2 ranks=2"]
    assert hall.judy.json("rejudges/fix/changes.json")["runs"][0] == {
        "run": 1, "owner": "cup/owls", "name": "A.py", "contest": "cup", "team": "owls", "problem": "echo",
        "old_verdict": "PA", "old_score": 0.5, "verdict": "AC", "score": 1, "overridden": False, "ignored": False}
    assert seen_by(hall.ana, run)[::2] == before[::2]
    assert {hall.ana.ask("GET", path).status for path in ("rejudges/", "rejudges/fix/", "rejudges/none/")} == {403}
    hall.judy.write("rejudges/fix/apply", "")
    assert hall.ana.ranking() == [("owls", 1), ("foxes", 0)] and hall.ana.read("wait/A.py").startswith("AC")
    hall.judy.remove("rejudges/fix")
    assert_clean(hall.server.state)


def test_same_score_from_other_subtasks_is_a_change(hall):
    hall.ana.submit("A.py")
    hall.judge(result(True, False))
    hall.judy.mkdir("rejudges/fix")
    hall.judy.write("rejudges/fix/select", "owls/A.py")
    hall.judge(result(False, True))
    assert "PA 0.5 -> PA 0.5 (from other subtasks)\n" in hall.judy.read("rejudges/fix/changes")


def test_contests_jury_reaches_only_its_own_runs(hall):
    admin = hall.at_top("admin")
    outside = admin.submit("sum.py")
    inside = hall.fay.submit("B.py")
    hall.judy.mkdir("rejudges/mine")
    for line in (str(outside), "sum.py", "problem=sum", "contest=other", "team=hawks"):
        with pytest.raises(Refused, match="There is no"):
            hall.judy.write("rejudges/mine/select", line)
    with pytest.raises(Refused, match="403"):
        hall.at_top("judy").mkdir("rejudges/top")
    admin.mkdir("rejudges/top")
    admin.write("rejudges/top/select", "contest=cup problem=b team=fay")
    assert admin.list("rejudges/top/runs") == [f"{inside}/"]
    assert admin.list("rejudges") == ["top/"] and "top/" not in hall.judy.list("rejudges")


def test_contest_is_not_final_while_a_rejudge_is_staged_and_then_takes_no_decision_until_that_is_undone(hall):
    run = hall.ana.submit("A.py")
    hall.judge(WA)
    hall.judy.decide("end")
    for person, where in [(hall.judy, ""), (hall.at_top("admin"), " in the top's rejudges/")]:
        person.mkdir("rejudges/forgotten")
        person.write("rejudges/forgotten/select", f"{run}")
        hall.judge(AC)
        with pytest.raises(Refused, match=f'"forgotten"{where} is not applied'):
            hall.judy.decide("finalize")
        person.remove("rejudges/forgotten")
    hall.judy.mkdir("rejudges/late")
    hall.judy.decide("finalize")
    for person, path, text in [(hall.judy, "rejudges/late/select", f"{run}"),
                               (hall.judy, f"runs/{run}/override", "AC why"),
                               (hall.judy, f"runs/{run}/ignored", "why"), (hall.judy, "announcements", "Bye"),
                               (hall.at_top("admin"), "queue/rejudge", f"{run}"),
                               (hall.at_top("admin"), "queue/rejudge", "contest=cup")]:
        with pytest.raises(Refused, match="cup is final"):
            person.write(path, text)
    hall.judy.decide("undo finalize")
    hall.judy.write("rejudges/late/select", f"{run}")
    hall.judge(AC)
    hall.judy.write("rejudges/late/apply", "")
    hall.judy.decide("finalize")
    assert hall.judy.ranking()[0] == ("owls", 1)
