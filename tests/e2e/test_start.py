"""The commands of docs/start.md, as they stand there."""
import csv
import os
import re
import subprocess

from grader import need_fuse
from harness import BUILD, ROOT, gradefs

SECTIONS = dict(re.findall(r"^## ([^:\n]+).*\n((?:(?!## ).*\n)*)", (ROOT / "docs/start.md").read_text(), re.M))


def follow(title, folder):
    script = "".join(re.findall(r"^    (.*\n)", SECTIONS[title], re.M))
    done = subprocess.run(["bash", "-e", "-c", script], cwd=folder, capture_output=True, text=True, timeout=200,
                          env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def column(path, name):
    return {os.path.basename(row["name"]): row[name] for row in csv.DictReader(path.read_text().splitlines())}


def test_every_start_is_followed_here():
    assert list(SECTIONS) == ["A teacher", "A problem setter", "A contest administrator"]


def test_teacher_gets_marks_a_reason_and_a_page(tmp_path):
    assert "-14" in follow("A teacher", tmp_path)
    assert column(tmp_path / "marks.csv", "points") == {"ana.py": "10", "ben.py": "5"}
    assert "ben.py" in (tmp_path / "class.html").read_text()


def test_problem_setter_verifies_a_package(tmp_path):
    assert "2 passed, 0 failed" in follow("A problem setter", tmp_path)


def test_contest_administrator_rejudges_and_keeps_a_backup(tmp_path):
    need_fuse()
    try:
        said = follow("A contest administrator", tmp_path)
    finally:
        gradefs("unmount", tmp_path / "g", status=None)
    assert re.search(r"max\.ben\.py.*AC.*PA", said) and "clean" in said
    assert column(tmp_path / "scores.csv", "verdict") == {"max.ana.py": "AC", "max.ben.py": "PA"}
