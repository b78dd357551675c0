"""The rehearsal of tests/bench, at a small size: a contest with faults, and the check that it ends with."""
import importlib
import os
import shutil
import subprocess
import sys

import pytest

from disks import can_mount_disks
from harness import BUILD, ROOT
from sites import Site

REHEARSAL = ROOT / "tests/bench/rehearsal"
SMALL = ["--teams=10", "--slots=12", "--runs=120", "--seconds=4", "--grading=0.2"]
AGREED = "those that the acknowledged submissions imply"


def rehearse(*arguments, status=0):
    done = subprocess.run([sys.executable, REHEARSAL, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def possible_faults():
    has_litestream = shutil.which("litestream", path=f"{BUILD}/tools/litestream/bin:{os.environ['PATH']}")
    return ",".join(["kill", "runners", "rejudge", *["disk"] * can_mount_disks(), *["loss"] * bool(has_litestream)])


def test_scoreboard_after_faults_is_what_the_acknowledged_submissions_imply():
    assert AGREED in rehearse(*SMALL, "--faults", possible_faults()).stdout


@pytest.mark.opt_in
@pytest.mark.parametrize("seed", range(1, 21))
def test_larger_contest_outlasts_every_fault(seed):
    size = ["--teams=50", "--slots=60", "--runs=600", "--seconds=10", "--grading=0.4"]
    assert AGREED in rehearse(*size, "--faults=all", f"--seed={seed}").stdout


def test_running_grader_is_rehearsed_on_only_while_it_has_no_runs(tmp_path, certificates):
    with Site(tmp_path, certificates, problems=None) as site:
        where = ["--url", site.url, "--site", site.site_url, "--certs", certificates.of("admin")]
        assert AGREED in rehearse(*SMALL, "--seconds=1", *where).stdout
        assert "new state folder" in rehearse(*SMALL, *where, status=1).stderr
        assert "only runners and rejudge" in rehearse(*where, "--faults=kill", status=2).stderr


def test_the_check_notices_what_it_is_for(monkeypatch):
    monkeypatch.syspath_prepend(REHEARSAL)
    check, plan, teams = map(importlib.import_module, ["check", "plan", "teams"])
    wrong = teams.Receipt(plan.Submission(0, "owls", "A", 0, "WA", "WA", 0, 0), 1, 60.0, 62.0)
    right = teams.Receipt(plan.Submission(1, "owls", "A", 0, "AC", "WA", 0, 0), 2, 130.0, 132.0)
    listed = [{"id": "1", "time": "1970-01-01T00:01:01Z"}, {"id": "2", "time": "1970-01-01T00:02:11Z"}]
    times = check.run_times([wrong, right], listed, (0, 0))
    cells = [{"num_judged": 2, "num_pending": 0, "solved": True, "time": "0:02:11"},
             *[{"num_judged": 0, "num_pending": 0, "solved": False}] * 11]
    board = {"rows": [{"rank": 1, "team_id": "owls", "score": {"num_solved": 1, "total_time": "0:22:00"},
                       "problems": cells}]}

    def compare(receipts, mended=False, **more):
        check.check_board(board, ["owls"], check.implied_runs(receipts, mended), times, 0, **more)

    death = {"event": "attempt", "run_id": 1, "status": "failed", "runner": "r1", "reason": "Its connection was lost."}
    abandoned = {"event": "abandoned", "run_id": 1}
    check.check_abandoned([death] * 3 + [abandoned], {"r1"})
    compare([wrong, right])
    assert check.survivors([wrong, right], check.Loss(100.0, {2})) == [wrong]
    for reason, doubt in [
            ("final scoreboard", lambda: compare([right])),
            ("final scoreboard", lambda: compare([wrong, right], mended=True)),
            ("frozen scoreboard", lambda: compare([wrong, right], freeze=100_000)),
            ("are gone", lambda: check.run_times([wrong, right], listed[:1], (0, 0))),
            ("nobody was told", lambda: check.run_times([wrong], listed, (0, 0))),
            ("when they were sent", lambda: check.run_times([wrong, right], listed, (5, 6))),
            ("before the time", lambda: check.survivors([wrong, right], check.Loss(100.0, {1}))),
            ("without cause", lambda: check.check_abandoned([death] * 2 + [abandoned], {"r1"})),
            ("without cause", lambda: check.check_abandoned([death] * 3 + [abandoned], {"r2"})),
            ("Run ids", lambda: check.check_numbers([wrong, right._replace(run=1)], [])),
            ("Attempts", lambda: check.check_numbers([wrong], [[1, 1, 0, 63.0], [1, 1, 0, 64.0]])),
            ("another's source", lambda: check.check_numbers([wrong], [[1, 1, 1, 63.0]]))]:
        with pytest.raises(check.Failed, match=reason):
            doubt()
