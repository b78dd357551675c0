"""runs/ID/override and runs/ID/ignored, on a mount and on a remote one."""
import csv
import errno
import json
import subprocess

import pytest

from grader import AC, WA, Grader
from queueing import assert_clean, grade, refused, rejudge, request, running


def scores(g):
    return {row["name"]: (row["run"], row["verdict"], row["points"])
            for row in csv.DictReader(g.read("scores.csv").splitlines())}


def test_override_shows_everywhere_outlasts_a_rejudge_and_is_undone_by_rm(idle):
    g = idle
    grade(g, "sum.json", WA, request(max_score=10))
    before = {path: g.read(path) for path in ("verdicts/sum.json", "results/sum.json", "runs/1/report.txt")}
    subprocess.run(["sh", "-c", 'echo "PA 0.5 misread the statement" > "$0"', g / "runs/1/override"], check=True)
    line = "PA 0.5 points=5/10 time=0.000 memory=0 run=1"
    assert g.read("runs/1/override") == "PA 0.5 misread the statement\n"
    assert g.wait("sum.json") == g.read("verdicts/sum.json").strip() == line
    details = json.loads(g.read("results/sum.json"))
    assert (details["verdict"], details["score_exact"], details["contest_score"]) == ("PA", "1/2", 5)
    assert details["override"]["judged"] == "WA"
    assert (g / "results/sum.json").stat().st_size == len(g.read("results/sum.json"))
    assert g.read("runs/1/report.txt").startswith("PA") and "misread the statement" in g.read("runs/1/report.txt")
    assert scores(g) == {"sum.json": ("1", "PA", "5")}
    (g / "runs/1/override").unlink()
    assert {path: g.read(path) for path in before} == before

    (g / "runs/1/override").write_text("PA 1/2 again\n")
    rejudge(g, 1)
    g.finish(g.claim(), AC)
    assert g.wait("sum.json") == line and g.read("runs/1/history/1/verdict").startswith("WA")
    (g / "runs/1/override").unlink()
    assert g.wait("sum.json").startswith("AC 1") and "override" not in g.list("runs/1")
    assert all(line["by"] for line in g.ledger("overridden") + g.ledger("override_undone"))
    assert_clean(g.state)


def test_override_of_a_waiting_run_ends_the_wait_for_it(idle):
    g = idle
    g.submit("sum.py", "pass")
    with running("cat", g / "wait/sum.py", stdout=subprocess.PIPE, text=True) as reader:
        (g / "runs/1/override").write_text("AC checked by hand\n")
        assert reader.communicate(timeout=30)[0].startswith("AC 1 points=1/1 ")
    assert g.list("verdicts") == ["sum.py"] and scores(g) == {"sum.py": ("1", "AC", "1")}
    assert json.loads(g.read("runs/1/details.json"))["verdict"] == "AC" and g.list("runs/1/history") == []
    g.finish(g.claim(), WA)
    assert g.wait("sum.py").startswith("AC")


def test_bad_override_fails_the_write_changes_nothing_and_says_why(idle):
    g = idle
    grade(g, "sum.py", WA)
    (g / "runs/1/override").write_bytes(b"\xef\xbb\xbf pa\t1/3  as Windows saves it \r\n\r\n")
    ledger = g.read("ledger")
    for line, why in [("GOOD work", "no verdict"), ("PA sorry", "needs a score"), ("PA 0,5 x", "no score"),
                      ("PA 50% x", "no score"), ("PA 7 points", "no score"), ("AC 0.5 x", "is PA"), ("WA 1 x", "is AC"),
                      ("AC", "no reason"), ("JE x", "ignored"), ("", "empty"), ("AC a\nWA b", "several lines")]:
        with refused(errno.EINVAL):
            (g / "runs/1/override").write_text(line + "\n")
        assert why in g.read("runs/1/rejected")
    with refused(errno.EFBIG):
        (g / "runs/1/override").write_text("AC " + "x" * 9000 + "\n")
    assert g.read("runs/1/override") == "PA 1/3 as Windows saves it\n" and g.read("ledger") == ledger
    assert "rejected" in g.list("runs/1")
    (g / "runs/1/override").write_text("AC fine")
    assert "rejected" not in g.list("runs/1")


def test_ignored_run_counts_for_nothing_until_rm(idle):
    g = idle
    grade(g, "sum.py", WA, "# first")
    grade(g, "sum.py", AC, "# copied")
    (g / "runs/2/ignored").write_text("copied from another student\n")
    assert g.read("runs/2/ignored") == "copied from another student\n" and g.read("runs/2/state") == "ignored\n"
    assert g.wait("sum.py") == "REJECTED The jury ignores this run: copied from another student"
    assert g.list("verdicts") == [] and not (g / "results/sum.py").exists()
    assert scores(g) == {"sum.py": ("1", "WA", "0")} and "counts for nothing" in g.read("runs/2/report.txt")
    (g / "runs/2/ignored").unlink()
    assert g.wait("sum.py").startswith("AC") and scores(g) == {"sum.py": ("2", "AC", "1")}
    assert_clean(g.state)


@pytest.mark.parametrize("claimed", [False, True])
def test_unfinished_run_that_is_ignored_leaves_the_queue_and_comes_back_to_its_place(tmp_path, claimed):
    with Grader(tmp_path, runners=0) as g:
        g.submit("sum.a.py", "pass")
        g.submit("sum.b.py", "pass")
        claim = g.claim() if claimed else None
        with running("cat", g / "wait/sum.a.py", stdout=subprocess.PIPE, text=True) as reader:
            (g / "runs/1/ignored").write_text("sent by mistake\n")
            assert reader.communicate(timeout=30)[0].startswith("REJECTED")
        assert not (claim and claim.exists())
        g.kill()
        g.start()
        assert [entry.split(".")[0] for entry in g.list("queue/normal")] == ["2"]
        assert_clean(g.state)
        (g / "runs/1/ignored").unlink()
        g.finish(g.claim())
        assert g.wait("sum.a.py").startswith("AC")
        assert_clean(g.state)
