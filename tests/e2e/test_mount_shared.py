"""A mount shared between users, with roles from Unix groups. The users and groups are only numbers."""
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from grader import Grader
from harness import SUM_C

ANA, BO, TUTOR, WORKER = 61001, 61002, 61003, 61004
TUTORS, WORKERS, STUDENTS = 62001, 62002, 62003
ECHO_C = '#include <stdio.h>\nint main(void) { int c; while ((c = getchar()) != EOF) putchar(c); }\n'


@pytest.fixture
def folder():
    if os.geteuid() != 0:
        pytest.skip("only root can act as other users")
    path = Path(tempfile.mkdtemp(prefix="gradefs-shared-"))
    path.chmod(0o755)
    yield path
    shutil.rmtree(path)


def as_user(g, user, script, groups=(), text=""):
    return subprocess.run(["/bin/bash", "-c", f'cd "$0" && {script}', g.mount], user=user, group=user, input=text,
                          extra_groups=list(groups), capture_output=True, text=True, timeout=120,
                          env={"PATH": "/usr/bin:/bin", "LC_ALL": "C"})


def test_by_default_only_the_owner_can_enter(folder):
    with Grader(folder, runners=0) as g:
        assert "Permission denied" in as_user(g, ANA, "ls").stderr
        assert g.state.stat().st_mode & 0o077 == 0


def test_two_users_each_drop_the_same_name_and_see_only_their_own(folder):
    with Grader(folder, "--allow-other") as g:
        drop = "cat > queue/new/sum.c && cat wait/sum.c"
        assert as_user(g, ANA, drop, text=SUM_C).stdout.startswith("AC")
        assert as_user(g, BO, drop, text=ECHO_C).stdout.startswith("WA")
        assert as_user(g, ANA, "echo secret > queue/tmp/x; cat verdicts/sum.c").stdout.startswith("AC")
        assert g.wait(f"{ANA}/sum.c").startswith("AC") and g.list("verdicts") == [str(ANA), str(BO)]

        seen = as_user(g, BO, "find . -type f | sort").stdout.split()
        assert seen == ["./README", "./results/sum.c", "./runs/2/details.json", "./runs/2/job.json",
                        "./runs/2/report.txt", "./runs/2/source", "./runs/2/state", "./runs/2/verdict",
                        "./verdicts/sum.c", "./wait/sum.c"]
        assert "2000000000" in g.read("runs/2/report.txt")
        assert "000000000" not in as_user(g, BO, "cat " + " ".join(seen)).stdout
        for path in ["runs/1/source", f"verdicts/{ANA}/sum.c", "queue/tmp/x", "ledger", "events", "scores.csv",
                     "status", "runs/2/logs.txt", "runs/2/files.zip", "problems/sum/cases/big.in", "queue/next"]:
            assert (g / path).exists() or path == "queue/tmp/x"
            done = as_user(g, BO, f"cat {path}")
            assert done.returncode == 1 and not done.stdout, path
        for script in ["echo 1 > queue/rejudge", "mkdir runners/bo", "echo x > problems/sum.zip"]:
            assert "Permission denied" in as_user(g, BO, script).stderr
        request = '{"problem":"sum","language":"c","source":"x","max_score":100}'
        assert "cannot set" in as_user(g, BO, "cat > queue/new/a.json; cat wait/a.json", text=request).stdout


def test_groups_give_roles(folder):
    with Grader(folder, "--allow-other", runners=0, frontend_group=TUTORS, runner_group=WORKERS,
                submitter_group=STUDENTS) as g:
        assert "Permission denied" in as_user(g, BO, "ls").stderr
        as_user(g, ANA, "cat > queue/new/sum.c", [STUDENTS], SUM_C)
        grade = ('mkdir runners/w && mv queue/$(cat queue/next) runners/w && cd runners/w/1.1 && '
                 'cat input/cases/small.out && echo \'{"verdict":"AC","score":1}\' > .r && mv .r result.json')
        assert as_user(g, WORKER, grade, [WORKERS]).stdout == "3\n"
        assert "Permission denied" in as_user(g, WORKER, "cat runs/1/source", [WORKERS]).stderr
        assert "Permission denied" in as_user(g, BO, "ls runners/w", [WORKERS]).stderr
        assert as_user(g, TUTOR, f"cat wait/{ANA}/sum.c", [TUTORS]).stdout.startswith("AC")
        assert "Permission denied" in as_user(g, TUTOR, "mkdir runners/t", [TUTORS]).stderr
