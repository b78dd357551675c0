"""The commands of the README, docs/start.md, docs/contests.md and docs/jury.md, as they stand there."""
import csv
import json
import os
import re
import subprocess

from grader import need_fuse
from harness import BUILD, ROOT, gradefs

SECTIONS = dict(re.findall(r"^## ([^:\n]+).*\n((?:(?!## ).*\n)*)", (ROOT / "docs/start.md").read_text(), re.M))


def follow(title, folder):
    return run_commands(SECTIONS[title], folder)


def run_commands(text, folder):
    script = "".join(re.findall(r"^    (.*\n)", text, re.M))
    done = subprocess.run(["bash", "-e", "-c", script], cwd=folder, capture_output=True, text=True, timeout=200,
                          env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def column(path, name):
    return {os.path.basename(row["name"]): row[name] for row in csv.DictReader(path.read_text().splitlines())}


def test_every_start_is_followed_here():
    assert list(SECTIONS) == ["A teacher", "A problem setter", "An organiser"]


def test_teacher_gets_marks_a_reason_and_a_page(tmp_path):
    assert "-14" in follow("A teacher", tmp_path)
    assert column(tmp_path / "marks.csv", "points") == {"ana.py": "10", "ben.py": "5"}
    assert "ben.py" in (tmp_path / "class.html").read_text()


def test_problem_setter_verifies_a_package(tmp_path):
    assert "2 passed, 0 failed" in follow("A problem setter", tmp_path)


def test_organiser_rejudges_and_keeps_a_backup(tmp_path):
    need_fuse()
    try:
        said = follow("An organiser", tmp_path)
    finally:
        gradefs("unmount", tmp_path / "g", status=None)
    assert re.search(r"max\.ben\.py.*AC.*PA", said) and "clean" in said
    kept = [json.loads(line) for line in (tmp_path / "round-1/ledger.jsonl").read_text().splitlines()]
    assert {line["name"]: line["verdict"] for line in kept if "verdict" in line} == {"max.ana.py": "AC",
                                                                                     "max.ben.py": "PA"}


def test_readme_has_three_ways_in_that_run_as_they_stand(tmp_path):
    need_fuse()
    ways = (ROOT / "README.md").read_text().split("## Three ways in")[1].split("\n## ")[0]
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "build").symlink_to(BUILD)
    try:
        said = run_commands(ways.replace("/tmp/", f"{tmp_path}/"), tmp_path)
    finally:
        gradefs("unmount", tmp_path / "g", status=None)
    assert (tmp_path / "marked/upload.csv").exists() and " passed, 0 failed" in said
    assert re.search(r"^AC 1 points=1/1 .*run=1$", said, re.M) and "Practice contest: running" in said


def test_guide_to_contests_runs_as_it_stands(tmp_path):
    need_fuse()
    guide = (ROOT / "docs/contests.md").read_text().split("## Rehearse")[0]  # that has test_rehearsal.py
    commands, scoreboard, more = guide.split("```\n")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    try:
        said = run_commands(commands + more, tmp_path)
    finally:
        gradefs("unmount", tmp_path / "g", status=None)
    assert scoreboard in said and "has not ended" in said and re.search(r"The Herons .*\?1", said)
    ranks = csv.DictReader((tmp_path / "scoreboard.csv").read_text().splitlines())
    assert [(row["id"], row["solved"]) for row in ranks] == [("foxes", "1"), ("herons", "1"), ("owls", "1"),
                                                             ("badgers", "0")]
    assert '"finalized":"2' in (tmp_path / "event-feed.ndjson").read_text()
    assert (tmp_path / "marks.csv").read_text().splitlines()[1:] == ["ana,ana,10.00,0,10.00,"]


def test_guide_for_the_jury_runs_as_it_stands(tmp_path):
    need_fuse()
    commands, changes, more = (ROOT / "docs/jury.md").read_text().split("```\n")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    try:
        said = run_commands(commands + more, tmp_path)
    finally:
        for mount in ("owls", "foxes", "g"):
            gradefs("unmount", tmp_path / mount, status=None)
    assert changes in said and "1 owls Which word wins a tie?\nThe first, as the statement says.\n" in said
    assert re.findall(r"^(\w+) \S+ points=\S+ run=(\d)$", said, re.M) == [("AC", "1"), ("AC", "2"), ("WA", "2"),
                                                                          ("AC", "2")]
    assert "Z Problem B will be rejudged.\n" in said and "\towls\tquestion\n" in said and "\nclean: " in said
